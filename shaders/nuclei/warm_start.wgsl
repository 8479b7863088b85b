// One workgroup diagonalises a Hamiltonian by Jacobi's method. The matrix is first rotated by the last iteration's
// eigenvectors, which leaves few sweeps to do.
//
// The file that includes this one declares what `numerics/jacobi.wgsl` needs, with room for a third square below the
// matrix and the eigenvectors. It also declares three buffers of reals: `matrices`; `levels`, for the eigenvalues in no
// order; and `vectors`, for the eigenvectors as rows.

#include "numerics/jacobi.wgsl"

// The squares, by their order.
const MATRIX = 0u;
const VECTORS = 1u;
const SPARE = 2u;

// Where one Hamiltonian lies in the buffers.
struct Eigenproblem {
    // In the squares, an odd side gets a row and a column of zeros, which no rotation touches.
    side: u32,
    first_level: u32,
    first_entry: u32,
}

// The row and the column of an entry of a square.
fn place_of(squares: JacobiMatrices, item: u32) -> vec2<u32> {
    return vec2(item / squares.side, item % squares.side);
}

fn set_square_entry(squares: JacobiMatrices, square: u32, at: vec2<u32>, value: real) {
    set_entry(squares, square * squares.side + at.x, at.y, value);
}

// An entry of the product of two squares.
fn product_entry(squares: JacobiMatrices, left: u32, right: u32, at: vec2<u32>) -> real {
    var sum = real(0.0);
    for (var inner = 0u; inner < squares.side; inner++) {
        sum += entry(squares, left * squares.side + at.x, inner) * entry(squares, right * squares.side + inner, at.y);
    }
    return sum;
}

// Loads the last iteration's eigenvectors, or the identity if it `is_first`. One step towards the nearest orthogonal
// matrix undoes the rounding of earlier iterations.
fn load_vectors(squares: JacobiMatrices, problem: Eigenproblem, is_first: bool, lane: u32) {
    let items = squares.side * squares.side;
    for (var item = lane; item < items; item += JACOBI_THREADS) {
        let at = place_of(squares, item);
        var value = real(f32(at.x == at.y));
        if !is_first && all(at < vec2(problem.side)) {
            value = vectors[problem.first_entry + at.x * problem.side + at.y];
        }
        set_square_entry(squares, SPARE, at, value);
        set_square_entry(squares, VECTORS, at.yx, value);
    }
    synchronise(squares);
    for (var item = lane; item < items; item += JACOBI_THREADS) {
        let at = place_of(squares, item);
        let overlap = product_entry(squares, SPARE, VECTORS, at);
        set_square_entry(squares, MATRIX, at, 1.5 * real(f32(at.x == at.y)) - 0.5 * overlap);
    }
    synchronise(squares);
    for (var item = lane; item < items; item += JACOBI_THREADS) {
        let at = place_of(squares, item);
        set_square_entry(squares, VECTORS, at, product_entry(squares, MATRIX, SPARE, at));
    }
    synchronise(squares);
}

// Loads the Hamiltonian, as it is in the basis of the eigenvectors that have been loaded.
fn load_matrix(squares: JacobiMatrices, problem: Eigenproblem, lane: u32) {
    let items = squares.side * squares.side;
    for (var item = lane; item < items; item += JACOBI_THREADS) {
        let at = place_of(squares, item);
        var value = real(0.0);
        if all(at < vec2(problem.side)) {
            value = matrices[problem.first_entry + at.x * problem.side + at.y];
        }
        set_square_entry(squares, MATRIX, at, value);
    }
    synchronise(squares);
    for (var item = lane; item < items; item += JACOBI_THREADS) {
        let at = place_of(squares, item);
        set_square_entry(squares, SPARE, at.yx, product_entry(squares, VECTORS, MATRIX, at));
    }
    synchronise(squares);
    for (var item = lane; item < items; item += JACOBI_THREADS) {
        let at = place_of(squares, item);
        set_square_entry(squares, MATRIX, at, product_entry(squares, VECTORS, SPARE, at));
    }
}

// Replaces the problem's eigenpairs. The last ones are of no use if it `is_new`. Every thread must call this, once.
fn solve_from_last_vectors(squares: JacobiMatrices, problem: Eigenproblem, is_new: bool, lane: u32) {
    // The levels are zero before a stepper's first solve.
    load_vectors(squares, problem, is_new || levels[problem.first_level] == 0.0, lane);
    load_matrix(squares, problem, lane);
    diagonalise(squares, lane);

    for (var item = lane; item < problem.side * problem.side; item += JACOBI_THREADS) {
        vectors[problem.first_entry + item] = entry(squares, squares.side + item / problem.side, item % problem.side);
    }
    for (var level = lane; level < problem.side; level += JACOBI_THREADS) {
        levels[problem.first_level + level] = entry(squares, level, level);
    }
}
