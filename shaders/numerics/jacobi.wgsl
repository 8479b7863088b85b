// One workgroup diagonalises one symmetric matrix by Jacobi rotations. The indices pair off as in a round-robin
// tournament, so that all rotations of a round are independent.
//
// The file that includes this one decides where the data lie. It declares:
// - `JACOBI_THREADS`, the size of the workgroup, and `MAX_JACOBI_PAIRS`, half of the largest side;
// - `struct JacobiMatrices`, a handle to the matrix and its eigenvectors, with an even `side`;
// - `entry` and `set_entry`, in which the first `side` rows are the matrix and the next `side` are the eigenvectors;
// - `synchronise`, the barrier for the memory that those use.
// The square of every entry must fit in a `real`.

#include "numerics/real.wgsl"

const MAX_JACOBI_SWEEPS = 40u;

// Each rotation's sine, and the tangent of half its angle.
var<workgroup> rotations: array<vec2<real>, MAX_JACOBI_PAIRS>;
// The two indices that each rotation of this round mixes.
var<workgroup> pairs: array<vec2<u32>, MAX_JACOBI_PAIRS>;
// The largest magnitude in the matrix, as the bits of an f32. Those order as the magnitudes do.
var<workgroup> max_magnitude_bits: atomic<u32>;
var<workgroup> sweeps_with_rotations: atomic<u32>;
var<workgroup> needs_another_sweep: bool;

// Applies a plane rotation to two values, in Rutishauser's form, which loses no accuracy at a small angle.
fn rotated(values: vec2<real>, rotation: vec2<real>) -> vec2<real> {
    return values + rotation.x * vec2(-values.y - rotation.y * values.x, values.x - rotation.y * values.y);
}

// Stores the pair numbered `index` in this round, and the rotation that zeroes its off-diagonal entry. An entry that is
// already negligible gets the identity.
fn choose_rotation(squares: JacobiMatrices, round: u32, index: u32, sweep: u32) {
    let last = squares.side - 1u;
    let pair = vec2((round + index) % last, select((round + last - index) % last, last, index == 0u));
    let off_diagonal = entry(squares, pair.x, pair.y);
    var rotation = vec2<real>();
    if abs(off_diagonal) > EPSILON * real(bitcast<f32>(atomicLoad(&max_magnitude_bits))) {
        // From the cosine of twice the angle, which takes the fewest roots and divisions.
        let half_gap = 0.5 * (entry(squares, pair.y, pair.y) - entry(squares, pair.x, pair.x));
        let scale = 0.5 * inverseSqrt(half_gap * half_gap + off_diagonal * off_diagonal);
        let squared_cosine = 0.5 + abs(half_gap) * scale;
        let secant = inverseSqrt(squared_cosine);
        let sine = select(off_diagonal, -off_diagonal, half_gap < 0.0) * scale * secant;
        rotation = vec2(sine, sine / (1.0 + squared_cosine * secant));
        atomicStore(&sweeps_with_rotations, sweep + 1u);
    }
    pairs[index] = pair;
    rotations[index] = rotation;
}

// Rotates the 2 by 2 block where the rows of one pair cross the columns of another: from both sides in the matrix, and
// from the left in the eigenvectors.
fn rotate_blocks(squares: JacobiMatrices, row_pair: u32, column_pair: u32) {
    let rows = pairs[row_pair];
    let columns = pairs[column_pair];
    let vector_rows = squares.side + rows;
    let first = vec2(entry(squares, rows.x, columns.x), entry(squares, rows.y, columns.x));
    let second = vec2(entry(squares, rows.x, columns.y), entry(squares, rows.y, columns.y));
    let first_vectors = vec2(entry(squares, vector_rows.x, columns.x), entry(squares, vector_rows.y, columns.x));
    let second_vectors = vec2(entry(squares, vector_rows.x, columns.y), entry(squares, vector_rows.y, columns.y));

    let rotated_first = rotated(first, rotations[row_pair]);
    let rotated_second = rotated(second, rotations[row_pair]);
    let upper = rotated(vec2(rotated_first.x, rotated_second.x), rotations[column_pair]);
    let lower = rotated(vec2(rotated_first.y, rotated_second.y), rotations[column_pair]);
    set_entry(squares, rows.x, columns.x, upper.x);
    set_entry(squares, rows.x, columns.y, select(upper.y, real(), row_pair == column_pair));
    set_entry(squares, rows.y, columns.x, select(lower.x, real(), row_pair == column_pair));
    set_entry(squares, rows.y, columns.y, lower.y);

    let new_first = rotated(first_vectors, rotations[row_pair]);
    let new_second = rotated(second_vectors, rotations[row_pair]);
    set_entry(squares, vector_rows.x, columns.x, new_first.x);
    set_entry(squares, vector_rows.y, columns.x, new_first.y);
    set_entry(squares, vector_rows.x, columns.y, new_second.x);
    set_entry(squares, vector_rows.y, columns.y, new_second.y);
}

// Sweeps until no rotation is needed, and leaves the eigenvalues on the diagonal, in no order. Every thread calls this
// once, after the matrix and the initial eigenvectors have been set.
fn diagonalise(squares: JacobiMatrices, lane: u32) {
    let pair_count = squares.side / 2u;
    if lane == 0u {
        atomicStore(&max_magnitude_bits, 0u);
        atomicStore(&sweeps_with_rotations, 0u);
    }
    synchronise(squares);
    for (var item = lane; item < squares.side * squares.side; item += JACOBI_THREADS) {
        atomicMax(&max_magnitude_bits, bitcast<u32>(f32(abs(entry(squares, 0u, item)))));
    }
    synchronise(squares);

    for (var sweep = 0u; sweep < MAX_JACOBI_SWEEPS; sweep++) {
        for (var round = 0u; round + 1u < squares.side; round++) {
            if lane < pair_count {
                choose_rotation(squares, round, lane, sweep);
            }
            synchronise(squares);
            for (var item = lane; item < pair_count * pair_count; item += JACOBI_THREADS) {
                rotate_blocks(squares, item / pair_count, item % pair_count);
            }
            synchronise(squares);
        }
        if lane == 0u {
            needs_another_sweep = atomicLoad(&sweeps_with_rotations) > sweep;
        }
        if !workgroupUniformLoad(&needs_another_sweep) {
            break;
        }
    }
}
