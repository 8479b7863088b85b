// Gathers what the finer level hands down, `x`, as a level's right-hand side, and smooths once from zero.

#include "multigrid/operator.wgsl"

@group(0) @binding(5) var<storage, read_write> rhs: array<f32>;
@group(0) @binding(6) var<storage, read_write> rough: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    let gathered = product(row);
    rhs[row] = gathered;
    rough[row] = coefficients[row].relaxation * gathered;
}
