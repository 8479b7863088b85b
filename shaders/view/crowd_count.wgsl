// Counts the particles in each cell.

#include "view/crowd.wgsl"

@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle < crowd.count {
        atomicAdd(&counts[cell_at(place_of(particle))], 1u);
    }
}
