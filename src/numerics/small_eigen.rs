//! The eigenpairs of a small symmetric matrix, on the stack: Householder's reflections, then QR with Wilkinson's shift.
//!
//! `faer` is made for large matrices, and takes three times as long at a side of 16.
//! Rows are added with explicit SIMD, since the compiler would vectorise across them. No result depends on the width.

use std::array::from_fn;

use anyhow::Result;
use faer::MatRef;
use pulp::{Simd, WithSimd};

use super::eigen::symmetric_eigen;
use super::simd::MAX_LANES;

/// The limit on QR steps for each eigenvalue. Two are usually enough.
const MAX_QR_STEPS_PER_VALUE: usize = 30;
/// A smaller entry counts as zero, since a product of four would underflow. The rounding errors in a matrix of low
/// rank shrink that far.
const NEGLIGIBLE: f64 = 1e-70;

/// The eigenvalues of the symmetric `matrix` in rising order, each with its eigenvector.
///
/// Returns `None` if the squares of the entries are not finite, or if the iteration does not converge.
/// Nothing is scaled, so a matrix whose entries are near [`NEGLIGIBLE`] is out of range too.
pub fn eigenpairs<const N: usize>(matrix: [[f64; N]; N]) -> Option<[(f64, [f64; N]); N]> {
    leading_eigenpairs(matrix, N)
}

/// The eigenpairs of the first `side` rows and columns of `matrix`, whose other entries must be zero. They come first
/// in the result, which is otherwise as that of [`eigenpairs`].
fn leading_eigenpairs<const N: usize>(matrix: [[f64; N]; N], side: usize) -> Option<[(f64, [f64; N]); N]> {
    struct Problem<const N: usize>([[f64; N]; N], usize);
    impl<const N: usize> WithSimd for Problem<N> {
        type Output = Option<[(f64, [f64; N]); N]>;
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
            solve(simd, self.0, self.1)
        }
    }
    const { assert!(N.is_multiple_of(MAX_LANES / 2), "a row must fill whole registers") };
    pulp::Arch::new().dispatch(Problem(matrix, side))
}

/// Writes `vector` as the column `index` of `vectors`.
pub fn set_column(vectors: &mut [f64], side: usize, index: usize, vector: &[f64]) {
    for (row, &entry) in vectors.chunks_exact_mut(side).zip(vector) {
        row[index] = entry;
    }
}

/// Replaces a matrix of a side up to `N` by its eigenvectors. It is left as it was if the iteration fails.
fn solve_small<const N: usize>(matrix: &mut [f64], values: &mut [f64]) -> Option<()> {
    let side = values.len();
    let mut padded = [[0.0; N]; N];
    for (padded, row) in padded.iter_mut().zip(matrix.chunks_exact(side)) {
        padded[..side].copy_from_slice(row);
    }
    let pairs = leading_eigenpairs(padded, side)?;
    if pairs.iter().any(|(value, _)| value.is_nan()) {
        return None;
    }
    for (index, (value, vector)) in pairs[..side].iter().enumerate() {
        values[index] = *value;
        set_column(matrix, side, index, vector);
    }
    Some(())
}

/// Replaces a symmetric matrix of any side by a matrix whose columns are its eigenvectors, and fills in their `values`
/// in rising order. The matrix is stored by rows. Its scale must suit [`eigenpairs`].
pub fn diagonalise(matrix: &mut [f64], values: &mut [f64]) -> Result<()> {
    let side = values.len();
    let solved = match side {
        ..=8 => solve_small::<8>(matrix, values),
        9..=16 => solve_small::<16>(matrix, values),
        17..=24 => solve_small::<24>(matrix, values),
        25..=32 => solve_small::<32>(matrix, values),
        33..=48 => solve_small::<48>(matrix, values),
        49..=64 => solve_small::<64>(matrix, values),
        65..=80 => solve_small::<80>(matrix, values),
        81..=96 => solve_small::<96>(matrix, values),
        _ => None,
    };
    if solved.is_none() {
        let (found, vectors) = symmetric_eigen(MatRef::from_column_major_slice(matrix, side, side))?;
        for (index, value) in found.iter().enumerate() {
            values[index] = *value;
            set_column(matrix, side, index, vectors.col_as_slice(index));
        }
    }
    Ok(())
}

#[inline(always)]
fn solve<S: Simd, const N: usize>(simd: S, matrix: [[f64; N]; N], side: usize) -> Option<[(f64, [f64; N]); N]> {
    if !matrix[..side].iter().map(|row| dot(row, row)).sum::<f64>().is_finite() {
        return None;
    }

    let mut reduced = Tridiagonal::of(simd, matrix, side);
    for _ in 0..MAX_QR_STEPS_PER_VALUE * N {
        // Work on the last block that has not yet split. With none left, the matrix is diagonal.
        let Some(last_coupled) = (0..side - 1).rfind(|&row| reduced.is_coupled(row)) else {
            let mut order: [usize; N] = from_fn(|row| row);
            order[..side].sort_by(|&a, &b| reduced.diagonal[a].total_cmp(&reduced.diagonal[b]));
            return Some(order.map(|row| (reduced.diagonal[row], reduced.basis[row])));
        };
        let first = (0..last_coupled).rfind(|&row| !reduced.is_coupled(row)).map_or(0, |row| row + 1);
        reduced.qr_step(first, last_coupled + 1);
    }
    None
}

/// A symmetric matrix expressed in a `basis`, of orthonormal rows, in which it is tridiagonal.
struct Tridiagonal<const N: usize> {
    diagonal: [f64; N],
    /// The entry that joins each row to the next.
    off_diagonal: [f64; N],
    basis: [[f64; N]; N],
}

impl<const N: usize> Tridiagonal<N> {
    /// Reduces `matrix` by Householder's reflections.
    #[inline(always)]
    fn of<S: Simd>(simd: S, mut matrix: [[f64; N]; N], side: usize) -> Self {
        let mut off_diagonal = [0.0; N];
        let mut basis = [[0.0; N]; N];
        for (index, row) in basis.iter_mut().enumerate() {
            row[index] = 1.0;
        }

        for next in 1..side {
            // The reflection `I - normal normal^T` folds what the row has beyond the diagonal into one entry.
            let mut normal = matrix[next - 1];
            normal[..next].fill(0.0);
            let length = dot(&normal, &normal).sqrt().copysign(normal[next]);
            if length.abs() < NEGLIGIBLE {
                continue;
            }
            off_diagonal[next - 1] = -length;
            normal[next] += length;
            let scale = 1.0 / (length * normal[next]).sqrt();
            normal = normal.map(|entry| scale * entry);

            let mut image = linear_combination(simd, &matrix[next..side], &normal[next..]);
            let overlap = dot(&image, &normal);
            add_scaled(simd, &mut image, -0.5 * overlap, &normal);
            let basis_image = linear_combination(simd, &basis[next..side], &normal[next..]);
            for row in next..side {
                add_scaled(simd, &mut matrix[row], -normal[row], &image);
                add_scaled(simd, &mut matrix[row], -image[row], &normal);
                add_scaled(simd, &mut basis[row], -normal[row], &basis_image);
            }
        }
        Self { diagonal: from_fn(|row| matrix[row][row]), off_diagonal, basis }
    }

    /// Whether the entry that joins `row` to the next is too large to neglect.
    #[inline(always)]
    fn is_coupled(&self, row: usize) -> bool {
        let rounding = f64::EPSILON * (self.diagonal[row].abs() + self.diagonal[row + 1].abs());
        self.off_diagonal[row].abs() > rounding.max(NEGLIGIBLE)
    }

    /// One implicit QR step on the coupled rows `first..=last`. Each Givens rotation leaves a bulge, which the next one
    /// moves down.
    #[inline(always)]
    fn qr_step(&mut self, first: usize, last: usize) {
        let Self { diagonal, off_diagonal, basis } = self;
        let half_gap = 0.5 * (diagonal[last - 1] - diagonal[last]);
        let square = off_diagonal[last - 1].powi(2);
        let shift = diagonal[last] - square / (half_gap + (half_gap * half_gap + square).sqrt().copysign(half_gap));

        let mut pivot = diagonal[first] - shift;
        let mut bulge = off_diagonal[first];
        for row in first..last {
            let length = (pivot * pivot + bulge * bulge).sqrt();
            let cosine = pivot / length;
            let sine = bulge / length;
            if row > first {
                off_diagonal[row - 1] = length;
            }
            let update = sine * (diagonal[row + 1] - diagonal[row]) + 2.0 * cosine * off_diagonal[row];
            diagonal[row] += sine * update;
            diagonal[row + 1] -= sine * update;
            off_diagonal[row] = cosine * update - off_diagonal[row];
            pivot = off_diagonal[row];
            bulge = sine * off_diagonal[row + 1];
            off_diagonal[row + 1] *= cosine;

            let (above, below) = basis.split_at_mut(row + 1);
            for (upper, lower) in above[row].iter_mut().zip(&mut below[0]) {
                (*upper, *lower) = (cosine * *upper + sine * *lower, cosine * *lower - sine * *upper);
            }
        }
    }
}

#[inline(always)]
fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Adds `weight * row` to `sum`.
#[inline(always)]
fn add_scaled<S: Simd, const N: usize>(simd: S, sum: &mut [f64; N], weight: f64, row: &[f64; N]) {
    for (sum, &entries) in S::as_mut_simd_f64s(sum).0.iter_mut().zip(S::as_simd_f64s(row).0) {
        *sum = simd.add_f64s(*sum, simd.mul_f64s(simd.splat_f64s(weight), entries));
    }
}

/// The sum of `rows`, each multiplied by its weight.
#[inline(always)]
fn linear_combination<S: Simd, const N: usize>(simd: S, rows: &[[f64; N]], weights: &[f64]) -> [f64; N] {
    let mut sum = [0.0; N];
    for (row, &weight) in rows.iter().zip(weights) {
        add_scaled(simd, &mut sum, weight, row);
    }
    sum
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::numerics::random::in_unit_cube;

    const SIDE: usize = 16;

    /// Checks the eigenvalues, residuals and orthogonality for the matrix whose lower triangle `entry` gives.
    fn assert_solves(name: &str, entry: impl Fn(usize, usize) -> f64) {
        let matrix: [[f64; SIDE]; SIDE] = from_fn(|row| from_fn(|column| entry(row.max(column), row.min(column))));
        let (expected, _) =
            symmetric_eigen(Mat::from_fn(SIDE, SIDE, |row, column| matrix[row][column]).as_ref()).unwrap();
        let tolerance = 1e-13 * expected[0].abs().max(expected[SIDE - 1].abs());
        let pairs = eigenpairs(matrix).unwrap();
        for (index, (value, vector)) in pairs.iter().enumerate() {
            assert!((value - expected[index]).abs() <= tolerance, "{name}: {value} is not {}", expected[index]);
            let mut residual = linear_combination(pulp::Scalar::new(), &matrix, vector);
            add_scaled(pulp::Scalar::new(), &mut residual, -value, vector);
            assert!(dot(&residual, &residual).sqrt() <= tolerance, "{name}: vector {index}");
            for (other, (_, other_vector)) in pairs.iter().enumerate() {
                assert!((dot(vector, other_vector) - f64::from(index == other)).abs() < 1e-13, "{name}");
            }
        }
    }

    #[test]
    fn eigenpairs_agree_with_faer_on_random_graded_and_degenerate_matrices() {
        for seed in 0..50 {
            let random = |row, column| f64::from(in_unit_cube([seed, 0], (row * SIDE + column) as u32).x) - 0.5;
            assert_solves("random", random);
            assert_solves("graded", |row, column| random(row, column) * 0.3f64.powi((row + column) as i32));
            assert_solves("sparse", |row, column| (1.2 * random(row, column)).round());
            assert_solves("nearly the identity", |row, column| f64::from(row == column) + 1e-14 * random(row, column));
        }
        assert_solves("zero", |_, _| 0.0);
        assert_solves("rank one", |_, _| 1.0);
        assert_solves("a chain with no diagonal", |row, column| f64::from(row == column + 1));
    }

    #[test]
    fn a_matrix_beyond_the_range_of_floats_has_no_solution() {
        for entry in [f64::NAN, f64::INFINITY, 1e200] {
            assert!(eigenpairs([[entry; SIDE]; SIDE]).is_none());
        }
    }
}
