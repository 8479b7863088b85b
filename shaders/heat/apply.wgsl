// Ends a step by adding its increment.
#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> increment: array<f32>;
@group(0) @binding(2) var<storage, read_write> u: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row < rows {
        u[row] = flushed(u[row] + increment[row]);
    }
}
