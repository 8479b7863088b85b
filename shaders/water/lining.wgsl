// Gives each of the obstacles' fixed particles the compression that the water round it would have at its place.

#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> places: array<vec4<f32>>;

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
            let end = min(starts[cells.y], starts[cells.x] + LONGEST_RUN);
            for (var index = starts[cells.x]; index < end; index++) {
                let other = places[index];
                sums += weighted_compression(other, position - other.xyz);
            }
        }
    }
    places[own] = vec4(position, select(0.0, sums.y / sums.x, sums.x > 0.0));
}
