// Calls the including file's `visit` for each neighbour of a particle: from its list, or else by a search.
//
// A team of four threads works for each particle, and each takes one entry of a row. Consecutive entries lie close
// together in memory, so this is a third faster than a thread for each particle.

#include "water/list_layout.wgsl"

const TEAM_SIZE = 4u;

@group(0) @binding(5) var<storage, read> lists: array<u32>;

var<workgroup> team_parts: array<vec4<f32>, GROUP_SIZE>;
// The thread's index in its team.
var<private> member: u32;

// Returns the index of the thread's team in the whole dispatch.
fn join_team(thread: Thread) -> u32 {
    member = thread.lane % TEAM_SIZE;
    return item_index(thread) / TEAM_SIZE;
}

// The sum of `part` over the thread's team. Every thread of the workgroup must call this, with a barrier between calls.
fn team_sum(lane: u32, part: vec4<f32>) -> vec4<f32> {
    team_parts[lane] = part;
    workgroupBarrier();
    let first = lane - member;
    return (team_parts[first] + team_parts[first + 1u]) + (team_parts[first + 2u] + team_parts[first + 3u]);
}

fn anchored_piston() -> f32 {
    return clock.listed_piston;
}

fn search_run(centre: vec3<f32>, start: u32, end: u32, view: u32) {
    for (var slot = start + member; slot < end; slot += TEAM_SIZE) {
        if is_near(centre, slot, view) != 0u {
            visit(entry_of(slot, view), view != 0u);
        }
    }
}

fn list_entry(row: u32, column: u32, index: u32) -> u32 {
    return lists[(row * arrays.list_columns + column) * TEAM_SIZE + index];
}

// It takes two rows at a time and has no branch, so that their loads overlap. More would need too many registers.
fn visit_rows(particle: u32, first_row: u32, last_row: u32, is_wall: bool) {
    let column = item_of_particle(particle);
    for (var row = first_row; row <= last_row; row += 2u) {
        let first = list_entry(row, column, member);
        let second = select(particle, list_entry(min(row + 1u, last_row), column, member), row < last_row);
        visit(first, is_wall);
        visit(second, is_wall);
    }
}

// Visits the thread's share of the neighbours of `particle`, which may include the particle itself.
fn visit_neighbours(particle: u32) {
    let column = item_of_particle(particle);
    var rows = vec2(0u, UNLISTED);
    if column < arrays.list_columns {
        rows = vec2(list_entry(0u, column, 0u), list_entry(0u, column, 1u));
    }

    if rows.y != UNLISTED {
        visit_rows(particle, 1u, rows.x, false);
        visit_rows(particle, rows.x + 1u, rows.y, true);
        return;
    }
    var view = 0u;
    loop {
        search_view(particle, view);
        view = next_view(particle, view);
        if view == 0u {
            break;
        }
    }
}
