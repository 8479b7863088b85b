// Multiplies `x` by a sparse matrix that need not be square.

#include "common/dispatch.wgsl"
#include "numerics/sliced.wgsl"

@group(0) @binding(3) var<uniform> rows: u32;
@group(0) @binding(4) var<storage, read_write> gathered: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    gathered[row] = product(row);
}
