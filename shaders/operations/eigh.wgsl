// The eigenpairs of a batch of matrices, which come and go in the shader's own precision.

#include "numerics/jacobi_batch.wgsl"

// Half of the largest side.
const MAX_JACOBI_PAIRS = 48u;

@group(0) @binding(1) var<storage, read> matrices: array<real>;
// For each matrix: its eigenvalues, and then its eigenvectors one after another.
@group(0) @binding(2) var<storage, read_write> result: array<real>;

fn load(index: u32) -> real {
    return matrices[index];
}

fn store(matrix: u32, index: u32, value: real) {
    result[matrix * batch.side * (batch.side + 1u) + index] = value;
}
