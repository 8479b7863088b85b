// Starts a step: the right-hand side from the values in `x`, and the first two iterates of the increment.

#include "fields/system.wgsl"

@group(0) @binding(7) var<storage, read_write> rhs: array<f32>;
@group(0) @binding(8) var<storage, read_write> latest: array<f32>;
@group(0) @binding(9) var<storage, read_write> previous: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= system.rows {
        return;
    }
    var sum = inflow(row, 0u);
    if system.remainder_offset != 0u {
        sum += inflow(row, system.remainder_offset);
    }
    let first_iterate = free[row] * flush_to_zero(sum / (1.0 + mass_ratio_of(row)));
    rhs[row] = first_iterate;
    latest[row] = first_iterate;
    previous[row] = 0.0;
}
