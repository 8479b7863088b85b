// One Chebyshev iteration. `x` is the latest estimate of the increment; the one before it becomes the next.

#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"
#include "numerics/sliced.wgsl"

@group(0) @binding(3) var<uniform> rows: u32;
@group(0) @binding(4) var<storage, read> free: array<f32>;
@group(0) @binding(5) var<uniform> factor: f32;
@group(0) @binding(6) var<storage, read> drive: array<f32>;
@group(0) @binding(7) var<storage, read> mass_share: array<f32>;
@group(0) @binding(8) var<storage, read_write> before: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    let residual = drive[row] + inflow(row) - mass_share[row] * x[row];
    before[row] = free[row] * flushed(before[row] + factor * (x[row] - before[row] + residual));
}
