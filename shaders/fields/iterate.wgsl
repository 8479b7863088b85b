// One Chebyshev iteration. `x` is the latest iterate of the increment; `previous` is overwritten with the next.

#include "fields/system.wgsl"

@group(0) @binding(7) var<storage, read> rhs: array<f32>;
@group(0) @binding(8) var<storage, read_write> previous: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= system.rows {
        return;
    }
    let mass_ratio = mass_ratio_of(row);
    let residual = rhs[row] + (inflow(row, 0u) - mass_ratio * x[row]) / (1.0 + mass_ratio);
    previous[row] = free[row] * flush_to_zero(previous[row] + iteration.factor * (x[row] - previous[row] + residual));
}
