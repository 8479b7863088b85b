// Starts a step: the right-hand side from the values in `x`, and the first two estimates of the increment.

#include "fields/system.wgsl"

@group(0) @binding(7) var<storage, read_write> drive: array<f32>;
@group(0) @binding(8) var<storage, read_write> latest: array<f32>;
@group(0) @binding(9) var<storage, read_write> before: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= sheet.rows {
        return;
    }
    var sum = inflow(row, 0u);
    if sheet.first_remainder != 0u {
        sum += inflow(row, sheet.first_remainder);
    }
    let flow = free[row] * flushed(sum / (1.0 + inertia_of(row)));
    drive[row] = flow;
    latest[row] = flow;
    before[row] = 0.0;
}
