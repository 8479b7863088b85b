// Gives each of the obstacles' fixed particles the compression that the water round it would have at its place.
// Trusted: its loops and indices are those of `water/neighbours.wgsl`.

#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> places: array<vec4<f32>>;

fn share_of(index: u32, position: vec3<f32>) -> vec2<f32> {
    return weighted_compression(places[index], position - places[index].xyz);
}

// Four at a time, so that their loads overlap.
fn sum_run(position: vec3<f32>, start: u32, end: u32) -> vec2<f32> {
    var sums = vec2(0.0);
    var index = start;
    for (; index + 4u <= end; index += 4u) {
        sums += share_of(index, position) + share_of(index + 1u, position);
        sums += share_of(index + 2u, position) + share_of(index + 3u, position);
    }
    for (; index < end; index++) {
        sums += share_of(index, position);
    }
    return sums;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if item_index(thread) >= constants.fixed_count || clock.running == 0u {
        return;
    }
    let own = constants.count + item_index(thread);
    let position = places[own].xyz;
    let grid = constants.grid;
    let first = cell_coordinates(grid, position - grid.radius);
    let last = cell_coordinates(grid, position + grid.radius);
    var sums = vec2(0.0);
    for (var y = first.y; y <= last.y; y++) {
        for (var z = first.z; z <= last.z; z++) {
            let cells = run_near(grid, position, y, z);
            sums += sum_run(position, starts[cells.x], min(starts[cells.y], starts[cells.x] + LONGEST_RUN));
        }
    }
    places[own] = vec4(position, select(0.0, sums.y / sums.x, sums.x > 0.0));
}
