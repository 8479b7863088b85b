// Lists every particle's neighbours, and moves the sorted water back to where a step starts from.

#include "water/list_layout.wgsl"

@group(0) @binding(5) var<storage, read_write> lists: array<vec4<u32>>;
@group(0) @binding(6) var<storage, read> sorted_positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> sorted_velocities: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read_write> positions: array<vec4<f32>>;
@group(0) @binding(9) var<storage, read_write> velocities: array<vec4<u32>>;

var<private> own: u32;
var<private> entry_count: u32;
// The entries of the row that is being filled. They enter from the right.
var<private> row_entries: vec4<u32>;

fn anchored_piston() -> f32 {
    return clock.piston_anchor;
}

fn write_row() {
    let row = entry_count / 4u;
    if row < arrays.list_rows {
        lists[row * arrays.list_columns + item_of_particle(own)] = row_entries;
    }
    row_entries = vec4(own);
}

fn append(entry: u32) {
    if entry != own {
        row_entries = vec4(row_entries.yzw, entry);
        entry_count++;
        if entry_count % 4u == 0u {
            write_row();
        }
    }
}

// Candidates are marked first and appended afterwards, which keeps the threads of a warp together.
fn search_run(centre: vec3<f32>, start: u32, end: u32, view: u32) {
    for (var block = start; block < end; block += 32u) {
        let count = min(end - block, 32u);
        var marks = 0u;
        // Four loads overlap. Those past the end repeat the last, and their marks are cleared below.
        for (var bit = 0u; bit < count; bit += 4u) {
            let slots = min(vec4(block + bit) + vec4(0u, 1u, 2u, 3u), vec4(end - 1u));
            let low = is_near(centre, slots.x, view) | (is_near(centre, slots.y, view) << 1u);
            let high = is_near(centre, slots.z, view) | (is_near(centre, slots.w, view) << 1u);
            marks |= (low | (high << 2u)) << bit;
        }
        for (marks &= 0xffffffffu >> (32u - count); marks != 0u; marks &= marks - 1u) {
            append(entry_of(block + firstTrailingBit(marks), view));
        }
    }
}

// Writes any row that is not full, and returns the number of rows so far.
fn finish_rows() -> u32 {
    if entry_count % 4u != 0u {
        entry_count += 4u - entry_count % 4u;
        write_row();
    }
    return entry_count / 4u;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if is_idle_in_sort(item_index(thread)) {
        return;
    }
    own = particle_of_item(item_index(thread));
    if !is_boundary_particle(own) {
        if own >= cell_starts[constants.grid.cell_count] {
            positions[own] = vec4(vec3(NOWHERE), 0.0);
            return;
        }
        positions[own] = sorted_positions[own];
        velocities[own] = sorted_velocities[own];
    }
    if item_of_particle(own) >= arrays.list_columns {
        return;
    }

    row_entries = vec4(own);
    search_view(own, 0u);
    let water_rows = finish_rows();
    for (var view = next_view(own, 0u); view != 0u; view = next_view(own, view)) {
        search_view(own, view);
    }
    let all_rows = finish_rows();
    lists[item_of_particle(own)] = vec4(water_rows, select(UNLISTED, all_rows, all_rows < arrays.list_rows), 0u, 0u);
}
