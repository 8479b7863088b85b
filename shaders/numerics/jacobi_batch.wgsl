// A workgroup for each matrix: loads it, diagonalises it, and stores its eigenpairs in rising order.
// A small matrix is kept in workgroup memory, and a larger one in a scratch buffer.
//
// The file that includes this one has the bindings 1 and 2. It declares `MAX_JACOBI_PAIRS`, half of the largest side;
// `load`, which gives an entry of the batch; and `store`, which takes a matrix's eigenvalues and then its eigenvectors.

#include "common/dispatch.wgsl"
#include "numerics/jacobi.wgsl"

const JACOBI_THREADS = 256u;
// The largest even side whose matrix and vectors fit in 16 KiB as f64.
const MAX_WORKGROUP_SIDE = 30u;

// Where one matrix is kept, followed by its eigenvectors as rows.
struct JacobiMatrices {
    // Always even. An odd matrix gets a row and a column of zeros, which no rotation touches.
    side: u32,
    // The index in `scratch` at which the matrix starts.
    offset: u32,
}

struct Batch {
    side: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> batch: Batch;
// The matrices and eigenvectors that do not fit in workgroup memory.
@group(0) @binding(3) var<storage, read_write> scratch: array<real>;

var<workgroup> workgroup_entries: array<real, 2u * MAX_WORKGROUP_SIDE * MAX_WORKGROUP_SIDE>;
// Each eigenvalue's position in rising order.
var<workgroup> ranks: array<u32, 2u * MAX_JACOBI_PAIRS>;

fn entry(squares: JacobiMatrices, row: u32, column: u32) -> real {
    if squares.side <= MAX_WORKGROUP_SIDE {
        return workgroup_entries[row * squares.side + column];
    }
    return scratch[squares.offset + row * squares.side + column];
}

fn set_entry(squares: JacobiMatrices, row: u32, column: u32, value: real) {
    if squares.side <= MAX_WORKGROUP_SIDE {
        workgroup_entries[row * squares.side + column] = value;
    } else {
        scratch[squares.offset + row * squares.side + column] = value;
    }
}

fn synchronise(squares: JacobiMatrices) {
    workgroupBarrier();
    if squares.side > MAX_WORKGROUP_SIDE {
        storageBarrier();
    }
}

// The built-ins are separate arguments, since a `Thread`, which holds the lane, would not be uniform at the barriers.
@compute @workgroup_size(JACOBI_THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let n = batch.side;
    let matrix = unfold(group);
    if matrix >= batch.count {
        return;
    }

    // Load the matrix, and start the eigenvectors as the identity.
    let side = n + n % 2u;
    let squares = JacobiMatrices(side, 2u * matrix * side * side);
    for (var item = lane; item < side * side; item += JACOBI_THREADS) {
        let at = vec2(item / side, item % side);
        let input = load((matrix * n + min(at.x, n - 1u)) * n + min(at.y, n - 1u));
        set_entry(squares, at.x, at.y, select(real(), input, all(at < vec2(n))));
        set_entry(squares, side + at.x, at.y, real(f32(at.x == at.y)));
    }
    diagonalise(squares, lane);

    // Sort by counting the eigenvalues that come before each. Equal ones keep their order.
    if lane < n {
        let eigenvalue = entry(squares, lane, lane);
        var rank = 0u;
        for (var other = 0u; other < n; other++) {
            let value = entry(squares, other, other);
            rank += u32(value < eigenvalue || (value == eigenvalue && other < lane));
        }
        ranks[lane] = rank;
        store(matrix, rank, eigenvalue);
    }
    workgroupBarrier();
    for (var item = lane; item < n * n; item += JACOBI_THREADS) {
        store(matrix, n * (1u + ranks[item / n]) + item % n, entry(squares, side + item / n, item % n));
    }
}
