// Counting sort, first pass: how many particles each cell holds.

#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> counts: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if is_idle(particle) {
        return;
    }
    atomicAdd(&counts[cell_of(constants.grid, places[particle].xyz)], 1u);
}
