// Starts a step: the right-hand side from the values in `x`, and the first two estimates of the increment.

#include "common/dispatch.wgsl"
#include "numerics/sliced.wgsl"

@group(0) @binding(3) var<uniform> rows: u32;
@group(0) @binding(4) var<storage, read> free: array<f32>;
@group(0) @binding(5) var<storage, read_write> drive: array<f32>;
@group(0) @binding(6) var<storage, read_write> latest: array<f32>;
@group(0) @binding(7) var<storage, read_write> before: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    let flow = free[row] * inflow(row);
    drive[row] = flow;
    latest[row] = flow;
    before[row] = 0.0;
}
