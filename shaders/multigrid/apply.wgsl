// Multiplies the search direction `x` by the system's matrix.

#include "multigrid/operator.wgsl"

@group(0) @binding(5) var<storage, read_write> image: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    image[row] = image_at(row);
}
