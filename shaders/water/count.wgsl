// Counting sort, first pass: how many particles each cell holds.

#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> cell_counts: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if is_idle(particle) {
        return;
    }
    atomicAdd(&cell_counts[cell_of(constants.grid, positions[particle].xyz)], 1u);
}
