// Diagonalises each Hamiltonian by Jacobi's method, with a workgroup for each. The matrix is first rotated by the last
// iteration's eigenvectors, which leaves few sweeps to do.

#include "nuclei/pass.wgsl"
#include "numerics/jacobi.wgsl"

const JACOBI_THREADS = 64u;
const MAX_JACOBI_PAIRS = BASIS_SIZE / 2u;
const ENTRIES = BASIS_SIZE * BASIS_SIZE;
// The offsets of the three square matrices in `scratch`.
const MATRIX = 0u;
const VECTORS = ENTRIES;
const SPARE = 2u * ENTRIES;
// The strides of the rows and the columns of a product's right factor.
const NOT_TRANSPOSED = vec2(BASIS_SIZE, 1u);
const TRANSPOSED = vec2(1u, BASIS_SIZE);

struct JacobiMatrices {
    side: u32,
}

@group(0) @binding(4) var<storage, read> matrices: array<real>;
// The eigenvalues, in no order. They are zero before the first solve.
@group(0) @binding(5) var<storage, read_write> levels: array<real>;
// The eigenvectors, as rows.
@group(0) @binding(6) var<storage, read_write> vectors: array<real>;

var<workgroup> scratch: array<real, 3u * ENTRIES>;

fn entry(squares: JacobiMatrices, row: u32, column: u32) -> real {
    return scratch[row * BASIS_SIZE + column];
}

fn set_entry(squares: JacobiMatrices, row: u32, column: u32, value: real) {
    scratch[row * BASIS_SIZE + column] = value;
}

fn synchronise(squares: JacobiMatrices) {
    workgroupBarrier();
}

fn identity(item: u32) -> real {
    return real(f32(item / BASIS_SIZE == item % BASIS_SIZE));
}

// Multiplies two matrices in `scratch`. `product`, `left` and `right` are offsets there.
fn multiply(lane: u32, product: u32, left: u32, right: u32, strides: vec2<u32>) {
    workgroupBarrier();
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        var sum = real(0.0);
        for (var inner = 0u; inner < BASIS_SIZE; inner++) {
            let left_entry = scratch[left + item / BASIS_SIZE * BASIS_SIZE + inner];
            let right_entry = scratch[right + dot(vec2(inner, item % BASIS_SIZE), strides)];
            sum += left_entry * right_entry;
        }
        scratch[product + item] = sum;
    }
    workgroupBarrier();
}

// Loads the last iteration's eigenvectors, or the identity before the first solve.
// One step towards the nearest orthogonal matrix undoes the rounding of earlier iterations.
fn load_vectors(matrix: u32, lane: u32) {
    let is_first = levels[matrix * BASIS_SIZE] == 0.0;
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        scratch[SPARE + item] = select(vectors[matrix * ENTRIES + item], identity(item), is_first);
    }
    multiply(lane, MATRIX, SPARE, SPARE, TRANSPOSED);
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        scratch[MATRIX + item] = 1.5 * identity(item) - 0.5 * scratch[MATRIX + item];
    }
    multiply(lane, VECTORS, MATRIX, SPARE, NOT_TRANSPOSED);
}

@compute @workgroup_size(JACOBI_THREADS)
fn main(thread: Thread) {
    let lane = thread.lane;
    let matrix = range.first * MATRICES_PER_NUCLEUS + group_index(thread);
    if !workgroup_uniform(lane, is_active(matrix / MATRICES_PER_NUCLEUS)) {
        return;
    }
    load_vectors(matrix, lane);
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        scratch[MATRIX + item] = matrices[matrix * ENTRIES + item];
    }
    multiply(lane, SPARE, VECTORS, MATRIX, NOT_TRANSPOSED);
    multiply(lane, MATRIX, SPARE, VECTORS, TRANSPOSED);
    diagonalise(JacobiMatrices(BASIS_SIZE), lane);

    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        vectors[matrix * ENTRIES + item] = scratch[VECTORS + item];
    }
    if lane < BASIS_SIZE {
        levels[matrix * BASIS_SIZE + lane] = scratch[MATRIX + lane * (BASIS_SIZE + 1u)];
    }
}
