// One Chebyshev iteration. `x` is the latest estimate of the increment; the one before it becomes the next.

#include "fields/system.wgsl"

@group(0) @binding(7) var<storage, read> drive: array<f32>;
@group(0) @binding(8) var<storage, read_write> before: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= sheet.rows {
        return;
    }
    let inertia = inertia_of(row);
    let residual = drive[row] + (inflow(row, 0u) - inertia * x[row]) / (1.0 + inertia);
    before[row] = free[row] * flushed(before[row] + iteration.factor * (x[row] - before[row] + residual));
}
