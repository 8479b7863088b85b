// A level's result: one damped Jacobi sweep from its rough estimate `x`.

#include "multigrid/operator.wgsl"

@group(0) @binding(5) var<storage, read> rhs: array<f32>;
@group(0) @binding(6) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    result[row] = x[row] + coefficients[row].relaxation * (rhs[row] - image_at(row));
}
