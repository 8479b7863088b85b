// The residual that a level hands down. `x` is its rough estimate.

#include "multigrid/operator.wgsl"

@group(0) @binding(5) var<storage, read> rhs: array<f32>;
@group(0) @binding(6) var<storage, read_write> handed_down: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    handed_down[row] = coefficients[row].openness * (rhs[row] - image_at(row));
}
