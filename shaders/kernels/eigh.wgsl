// The eigenpairs of a batch of f32 matrices, stored in a form that is the same in either precision.

#include "numerics/jacobi_batch.wgsl"

// Half of the largest side.
const MAX_JACOBI_PAIRS = 25u;
// The sign, the exponent and the leading bits of an f32.
const HEAD_MASK = 0xffff0000u;

@group(0) @binding(1) var<storage, read> matrices: array<f32>;
// For each matrix: its eigenvalues and its eigenvectors rounded to f32, and then the rounding error of each.
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

fn load(index: u32) -> real {
    return real(matrices[index]);
}

// `value` minus its nearest f32. Mesa 25 simplifies `real(f32(value))` to `value`, so the f32 is widened in two parts.
fn rounding_error(value: real) -> f32 {
    let rounded = f32(value);
    let head = bitcast<f32>(bitcast<u32>(rounded) & HEAD_MASK);
    let tail = rounded - head;
    return f32(value - (real(head) + real(tail)));
}

// Writes `value` to the result of `matrix`, as an f32 in the first half and its rounding error in the second.
fn store(matrix: u32, index: u32, value: real) {
    let half_length = batch.side * (batch.side + 1u);
    result[2u * matrix * half_length + index] = f32(value);
    result[(2u * matrix + 1u) * half_length + index] = rounding_error(value);
}
