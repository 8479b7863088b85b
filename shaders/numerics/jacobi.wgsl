// One workgroup diagonalises one symmetric matrix by Jacobi rotations. The indices pair off as in a round-robin
// tournament, so that all rotations of a round are independent.
//
// The file that includes this one declares `JACOBI_THREADS`, `MOST_PAIRS`, and a `struct Squares` with an even `side`.
// Its `entry` and `set_entry` reach the rows of the matrix, and after those the eigenvectors. Its
// `synchronise` is the barrier for the memory that they use. The entries' squares must fit in a `real`.

#include "numerics/real.wgsl"

const MOST_SWEEPS = 40u;

// Each rotation's sine, and the tangent of half its angle.
var<workgroup> rotations: array<vec2<real>, MOST_PAIRS>;
var<workgroup> pairs: array<vec2<u32>, MOST_PAIRS>;
var<workgroup> largest_bits: atomic<u32>;
var<workgroup> sweeps_with_rotations: atomic<u32>;
var<workgroup> goes_on: bool;

// In Rutishauser's form, which loses nothing to a small angle.
fn rotated(values: vec2<real>, rotation: vec2<real>) -> vec2<real> {
    return values + rotation.x * vec2(-values.y - rotation.y * values.x, values.x - rotation.y * values.y);
}

fn choose_rotation(squares: Squares, round: u32, index: u32, sweep: u32) {
    let last = squares.side - 1u;
    let pair = vec2((round + index) % last, select((round + last - index) % last, last, index == 0u));
    let coupling = entry(squares, pair.x, pair.y);
    var rotation = vec2<real>();
    if abs(coupling) > EPSILON * real(bitcast<f32>(atomicLoad(&largest_bits))) {
        // From the cosine of twice the angle, which takes the fewest roots and divisions.
        let half_gap = 0.5 * (entry(squares, pair.y, pair.y) - entry(squares, pair.x, pair.x));
        let scale = 0.5 * inverseSqrt(half_gap * half_gap + coupling * coupling);
        let squared_cosine = 0.5 + abs(half_gap) * scale;
        let secant = inverseSqrt(squared_cosine);
        let sine = select(coupling, -coupling, half_gap < 0.0) * scale * secant;
        rotation = vec2(sine, sine / (1.0 + squared_cosine * secant));
        atomicStore(&sweeps_with_rotations, sweep + 1u);
    }
    pairs[index] = pair;
    rotations[index] = rotation;
}

// Where the rows of one pair cross the columns of another, in the matrix and in the vectors.
fn rotate_blocks(squares: Squares, down: u32, across: u32) {
    let rows = pairs[down];
    let columns = pairs[across];
    let vector_rows = squares.side + rows;
    let first = vec2(entry(squares, rows.x, columns.x), entry(squares, rows.y, columns.x));
    let second = vec2(entry(squares, rows.x, columns.y), entry(squares, rows.y, columns.y));
    let first_vectors = vec2(entry(squares, vector_rows.x, columns.x), entry(squares, vector_rows.y, columns.x));
    let second_vectors = vec2(entry(squares, vector_rows.x, columns.y), entry(squares, vector_rows.y, columns.y));

    let turned_first = rotated(first, rotations[down]);
    let turned_second = rotated(second, rotations[down]);
    let upper = rotated(vec2(turned_first.x, turned_second.x), rotations[across]);
    let lower = rotated(vec2(turned_first.y, turned_second.y), rotations[across]);
    set_entry(squares, rows.x, columns.x, upper.x);
    set_entry(squares, rows.x, columns.y, select(upper.y, real(), down == across));
    set_entry(squares, rows.y, columns.x, select(lower.x, real(), down == across));
    set_entry(squares, rows.y, columns.y, lower.y);

    let new_first = rotated(first_vectors, rotations[down]);
    let new_second = rotated(second_vectors, rotations[down]);
    set_entry(squares, vector_rows.x, columns.x, new_first.x);
    set_entry(squares, vector_rows.y, columns.x, new_first.y);
    set_entry(squares, vector_rows.x, columns.y, new_second.x);
    set_entry(squares, vector_rows.y, columns.y, new_second.y);
}

// Every thread calls this once, with both squares set. It leaves the eigenvalues on the diagonal, in no order.
fn diagonalise(squares: Squares, lane: u32) {
    let half = squares.side / 2u;
    synchronise(squares);
    for (var item = lane; item < squares.side * squares.side; item += JACOBI_THREADS) {
        atomicMax(&largest_bits, bitcast<u32>(f32(abs(entry(squares, 0u, item)))));
    }
    synchronise(squares);
    for (var sweep = 0u; sweep < MOST_SWEEPS; sweep++) {
        for (var round = 0u; round + 1u < squares.side; round++) {
            if lane < half {
                choose_rotation(squares, round, lane, sweep);
            }
            synchronise(squares);
            for (var item = lane; item < half * half; item += JACOBI_THREADS) {
                rotate_blocks(squares, item / half, item % half);
            }
            synchronise(squares);
        }
        if lane == 0u {
            goes_on = atomicLoad(&sweeps_with_rotations) > sweep;
        }
        if !workgroupUniformLoad(&goes_on) {
            break;
        }
    }
}
