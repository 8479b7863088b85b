// A workgroup for each matrix. It turns the matrix by the last iteration's eigenvectors, which leaves few sweeps to do.

#include "nuclei/pass.wgsl"
#include "numerics/jacobi.wgsl"

const JACOBI_THREADS = 64u;
const MOST_PAIRS = SIDE / 2u;
const ENTRIES = SIDE * SIDE;
// Where three squares start in workgroup memory.
const MATRIX = 0u;
const VECTORS = ENTRIES;
const SPARE = 2u * ENTRIES;
// How far apart the right factor's rows and columns lie.
const AS_IT_IS = vec2(SIDE, 1u);
const TRANSPOSED = vec2(1u, SIDE);

struct Squares {
    side: u32,
}

@group(0) @binding(4) var<storage, read> matrices: array<real>;
// In no order. They are zero before the first solve.
@group(0) @binding(5) var<storage, read_write> levels: array<real>;
// As rows.
@group(0) @binding(6) var<storage, read_write> vectors: array<real>;

var<workgroup> near: array<real, 3u * ENTRIES>;

fn entry(squares: Squares, row: u32, column: u32) -> real {
    return near[row * SIDE + column];
}

fn set_entry(squares: Squares, row: u32, column: u32, value: real) {
    near[row * SIDE + column] = value;
}

fn synchronise(squares: Squares) {
    workgroupBarrier();
}

fn identity(item: u32) -> real {
    return real(f32(item / SIDE == item % SIDE));
}

fn multiply(lane: u32, product: u32, left: u32, right: u32, strides: vec2<u32>) {
    workgroupBarrier();
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        var sum = real(0.0);
        for (var inner = 0u; inner < SIDE; inner++) {
            sum += near[left + item / SIDE * SIDE + inner] * near[right + dot(vec2(inner, item % SIDE), strides)];
        }
        near[product + item] = sum;
    }
    workgroupBarrier();
}

// One step towards the nearest orthogonal matrix undoes the rounding of earlier iterations.
fn load_vectors(matrix: u32, lane: u32) {
    let is_first = levels[matrix * SIDE] == 0.0;
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        near[SPARE + item] = select(vectors[matrix * ENTRIES + item], identity(item), is_first);
    }
    multiply(lane, MATRIX, SPARE, SPARE, TRANSPOSED);
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        near[MATRIX + item] = 1.5 * identity(item) - 0.5 * near[MATRIX + item];
    }
    multiply(lane, VECTORS, MATRIX, SPARE, AS_IT_IS);
}

@compute @workgroup_size(JACOBI_THREADS)
fn main(thread: Thread) {
    let lane = thread.lane;
    let matrix = share.first * MATRICES + group_index(thread);
    if !for_whole_group(lane, takes_part(matrix / MATRICES)) {
        return;
    }
    load_vectors(matrix, lane);
    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        near[MATRIX + item] = matrices[matrix * ENTRIES + item];
    }
    multiply(lane, SPARE, VECTORS, MATRIX, AS_IT_IS);
    multiply(lane, MATRIX, SPARE, VECTORS, TRANSPOSED);
    diagonalise(Squares(SIDE), lane);

    for (var item = lane; item < ENTRIES; item += JACOBI_THREADS) {
        vectors[matrix * ENTRIES + item] = near[VECTORS + item];
    }
    if lane < SIDE {
        levels[matrix * SIDE + lane] = near[MATRIX + lane * (SIDE + 1u)];
    }
}
