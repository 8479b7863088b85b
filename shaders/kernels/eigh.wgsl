// A workgroup for each matrix: loads it, diagonalises it, and stores its eigenpairs in rising order.
#include "numerics/jacobi.wgsl"

const JACOBI_THREADS = 256u;
const MOST_PAIRS = 25u;
// The largest even side whose matrix and vectors fit in 16 KiB as f64.
const LARGEST_NEAR_SIDE = 30u;

// The matrix, and then its eigenvectors as rows.
struct Squares {
    // Even. An odd matrix gets a row and a column of zeros, which no rotation touches.
    side: u32,
    // Its place in `spill`.
    first: u32,
}

// The side, and the number of matrices.
@group(0) @binding(0) var<uniform> counts: vec2<u32>;
@group(0) @binding(1) var<storage, read> matrices: array<f32>;
// For each matrix: its eigenvalues and its eigenvectors rounded to f32, and then what rounding took from each.
@group(0) @binding(2) var<storage, read_write> result: array<f32>;
// The squares that do not fit in workgroup memory.
@group(0) @binding(3) var<storage, read_write> spill: array<real>;

var<workgroup> near: array<real, 2u * LARGEST_NEAR_SIDE * LARGEST_NEAR_SIDE>;
var<workgroup> ranks: array<u32, 2u * MOST_PAIRS>;

fn entry(squares: Squares, row: u32, column: u32) -> real {
    if squares.side <= LARGEST_NEAR_SIDE {
        return near[row * squares.side + column];
    }
    return spill[squares.first + row * squares.side + column];
}

fn set_entry(squares: Squares, row: u32, column: u32, value: real) {
    if squares.side <= LARGEST_NEAR_SIDE {
        near[row * squares.side + column] = value;
    } else {
        spill[squares.first + row * squares.side + column] = value;
    }
}

fn synchronise(squares: Squares) {
    workgroupBarrier();
    if squares.side > LARGEST_NEAR_SIDE {
        storageBarrier();
    }
}

fn store(matrix: u32, index: u32, value: real) {
    let length = counts.x * (counts.x + 1u);
    result[2u * matrix * length + index] = f32(value);
    result[(2u * matrix + 1u) * length + index] = f32(value - real(f32(value)));
}

// The built-ins are apart, since a struct that holds the lane would not count as uniform at the barriers.
@compute @workgroup_size(JACOBI_THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let n = counts.x;
    let matrix = group.y * groups.x + group.x;
    if matrix >= counts.y {
        return;
    }
    let side = n + n % 2u;
    let squares = Squares(side, 2u * matrix * side * side);
    for (var item = lane; item < side * side; item += JACOBI_THREADS) {
        let place = vec2(item / side, item % side);
        let given = matrices[(matrix * n + min(place.x, n - 1u)) * n + min(place.y, n - 1u)];
        set_entry(squares, place.x, place.y, real(select(0.0, given, all(place < vec2(n)))));
        set_entry(squares, side + place.x, place.y, real(f32(place.x == place.y)));
    }
    diagonalise(squares, lane);

    if lane < n {
        let own = entry(squares, lane, lane);
        var rank = 0u;
        for (var other = 0u; other < n; other++) {
            let value = entry(squares, other, other);
            rank += u32(value < own || (value == own && other < lane));
        }
        ranks[lane] = rank;
        store(matrix, rank, own);
    }
    workgroupBarrier();
    for (var item = lane; item < n * n; item += JACOBI_THREADS) {
        store(matrix, n * (1u + ranks[item / n]) + item % n, entry(squares, side + item / n, item % n));
    }
}
