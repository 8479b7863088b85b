// Counts the particles in each cell.

#include "view/liquid_grid.wgsl"

@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle < grid.particle_count {
        atomicAdd(&counts[cell_index(grid_position(particle))], 1u);
    }
}
