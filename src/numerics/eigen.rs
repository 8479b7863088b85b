//! The lowest eigenpairs of `L x = lambda M x`, by shift-invert block Lanczos.
//!
//! Each connected part is solved by itself, since no Krylov method finds hundreds of equal zeros.

use std::ops::{Div, Mul};

use anyhow::{Result, anyhow, ensure};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par, Side};
use rayon::prelude::*;

use super::cholesky::Pattern;
use super::random::uniform_signed;
use crate::geometry::{Cancelled, Laplacian, Progress};

/// The number of Lanczos vectors that advance together. A symmetry can repeat an eigenvalue up to five times.
const BLOCK_SIZE: usize = 6;
/// The largest residual of a converged pair, relative to its eigenvalue. The eigenvalue's error is about its square.
const RESIDUAL_TOLERANCE: f64 = 1e-4;
/// Eigenvalues that differ by less than this fraction count as one that is repeated.
const CLUSTER_WIDTH: f64 = 2e-4;

/// About how many basis vectors Lanczos's method needs for `count` pairs to converge.
fn expected_basis_size(count: usize) -> usize {
    const VECTORS_PER_PAIR: usize = 3;
    const EXTRA_VECTORS: usize = 30;
    VECTORS_PER_PAIR * count + EXTRA_VECTORS
}

/// Eigenpairs of a Laplacian.
pub struct Modes {
    /// The eigenvalues in rising order, with a zero for each connected part.
    pub values: Vec<f64>,
    /// The eigenvectors, one in each column, scaled so that `x' M x = 1`.
    pub vectors: Mat<f64>,
}

impl Modes {
    /// The eigenpairs of a connected Laplacian, with the first replaced by its exact value: zero, and a constant.
    pub(super) fn with_exact_first(mut self, laplacian: &Laplacian) -> Self {
        self.values[0] = 0.0;
        self.vectors.col_mut(0).fill((1.0 / laplacian.area()).sqrt());
        self
    }

    /// Keeps the first `count` pairs, in a basis that does not depend on the solver.
    ///
    /// A solver may return any sign of a vector, and any rotation of the vectors that share an eigenvalue. Each such
    /// cluster is rotated until its products with fixed random vectors are triangular, with a positive diagonal.
    pub fn in_standard_basis(mut self, count: usize) -> Self {
        const SAMPLED_ROWS: usize = 512;
        let rows = self.vectors.nrows();
        let sampled: Vec<usize> = (0..rows).step_by(rows.div_ceil(SAMPLED_ROWS)).collect();

        let mut rest = self.vectors.as_mut();
        let mut clusters = Vec::new();
        for values in self.values.chunk_by(|low, high| high - low < CLUSTER_WIDTH * high) {
            let (cluster, later) = rest.split_at_col_mut(values.len());
            clusters.push(cluster);
            rest = later;
        }
        clusters.into_par_iter().for_each(|mut vectors| {
            let size = vectors.ncols();
            let products = Mat::from_fn(size, size, |vector, probe| -> f64 {
                let term = |&row: &usize| vectors[(row, vector)] * uniform_signed([1, 0], [row as u32, probe as u32]);
                sampled.iter().map(term).sum()
            });
            let factors = products.qr();
            let signs = faer::Col::from_fn(size, |index| factors.R()[(index, index)].signum());
            let rotated = &vectors * (factors.compute_Q() * signs.as_diagonal());
            vectors.copy_from(rotated);
        });

        self.values.truncate(count);
        self.vectors.truncate(rows, self.values.len());
        self.vectors.col_mut(0).iter_mut().for_each(|value| *value = value.abs());
        self
    }
}

/// The `count` lowest eigenpairs of `laplacian`, or all if it has fewer. `solve` finds those of one connected part.
pub fn lowest_modes(
    laplacian: &Laplacian,
    count: usize,
    mut solve: impl FnMut(&Laplacian, usize) -> Result<Modes>,
) -> Result<Modes> {
    let labels = laplacian.component_labels();
    let mut rows: Vec<u32> = (0..laplacian.rows() as u32).collect();
    rows.sort_by_key(|&row| labels[row as usize]);
    let mut parts: Vec<&[u32]> = rows.chunk_by(|&a, &b| labels[a as usize] == labels[b as usize]).collect();
    if parts.len() == 1 {
        return solve(laplacian, count);
    }

    // Every part has a zero eigenvalue. So only `count` parts are needed, and each leaves one place to every other.
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts.truncate(count);
    let count_per_part = count + 1 - parts.len();
    let solve_part = |part: &&[u32]| solve(&laplacian.restricted(part), count_per_part);
    let part_modes: Vec<Modes> = parts.iter().map(solve_part).collect::<Result<_>>()?;
    Ok(merge_lowest(&parts, &part_modes, laplacian.rows(), count))
}

/// The `count` lowest of the modes of all parts, as vectors over all `row_count` rows. `parts` lists each part's rows.
fn merge_lowest(parts: &[&[u32]], part_modes: &[Modes], row_count: usize, count: usize) -> Modes {
    let eigenvalue = |&(part, mode): &(usize, usize)| part_modes[part].values[mode];
    let mut lowest = Vec::new();
    for (part, modes) in part_modes.iter().enumerate() {
        lowest.extend((0..modes.values.len()).map(|mode| (part, mode)));
    }
    lowest.sort_by(|a, b| eigenvalue(a).total_cmp(&eigenvalue(b)));
    lowest.truncate(count);

    let mut vectors = Mat::zeros(row_count, lowest.len());
    for (column, &(part, mode)) in lowest.iter().enumerate() {
        for (&row, &value) in parts[part].iter().zip(part_modes[part].vectors.col(mode).iter()) {
            vectors[(row as usize, column)] = value;
        }
    }
    Modes { values: lowest.iter().map(eigenvalue).collect(), vectors }
}

/// The eigenvalues of a symmetric matrix in rising order, and its eigenvectors as columns.
pub fn symmetric_eigen(matrix: MatRef<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(|_| anyhow!("an eigenproblem did not converge"))?;
    Ok((eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned()))
}

/// The `count` lowest eigenpairs of a Laplacian with one connected part.
///
/// It works with `B = sqrt(M) (L + shift M)^-1 sqrt(M)`, which is symmetric and has the wanted pairs at its top.
pub fn by_lanczos(laplacian: &Laplacian, count: usize, progress: Progress) -> Result<Modes> {
    let rows = laplacian.rows();
    let count = count.min(rows);
    let shift = 1.0 / laplacian.area();
    if count == 1 {
        return Ok(Modes { values: vec![0.0], vectors: Mat::full(rows, 1, shift.sqrt()) });
    }

    let sqrt_mass: Vec<f64> = laplacian.mass.iter().map(|mass| mass.sqrt()).collect();
    let cholesky = Pattern::of(laplacian)?.factorise(1.0, |row| shift * laplacian.mass[row])?;
    let apply = |mut columns: Mat<f64>| {
        scale_rows(&mut columns, &sqrt_mass, f64::mul);
        cholesky.solve_columns(columns.as_mut());
        scale_rows(&mut columns, &sqrt_mass, f64::mul);
        columns
    };
    let (highest_values, mut vectors) = if rows < 2 * expected_basis_size(count) {
        highest_by_dense_solve(apply, rows, count)?
    } else {
        highest_by_lanczos(apply, rows, count, progress)?
    };

    scale_rows(&mut vectors, &sqrt_mass, f64::div);
    let values = highest_values.iter().map(|value| (1.0 / value - shift).max(0.0)).collect();
    Ok(Modes { values, vectors }.with_exact_first(laplacian))
}

/// Replaces each entry of `matrix` by `operation` of the entry and its row's factor.
fn scale_rows(matrix: &mut Mat<f64>, factors: &[f64], operation: impl Fn(f64, f64) -> f64) {
    for column in 0..matrix.ncols() {
        for (value, &factor) in matrix.col_as_slice_mut(column).iter_mut().zip(factors) {
            *value = operation(*value, factor);
        }
    }
}

/// The `count` highest eigenpairs of the symmetric operator `apply`, in falling order, from its whole matrix.
fn highest_by_dense_solve(
    apply: impl Fn(Mat<f64>) -> Mat<f64>,
    rows: usize,
    count: usize,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let (values, vectors) = symmetric_eigen(apply(Mat::identity(rows, rows)).as_ref())?;
    let highest_values = values.into_iter().rev().take(count).collect();
    Ok((highest_values, vectors.reverse_cols().subcols(0, count).to_owned()))
}

/// The `count` highest eigenpairs of the symmetric operator `apply`, in falling order, by block Lanczos with full
/// reorthogonalisation.
fn highest_by_lanczos(
    apply: impl Fn(Mat<f64>) -> Mat<f64>,
    rows: usize,
    count: usize,
    progress: Progress,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let expected_size = expected_basis_size(count);
    let random = Mat::from_fn(rows, BLOCK_SIZE, |row, column| uniform_signed([0, 0], [row as u32, column as u32]));
    let mut block = random.qr().compute_thin_Q();
    let mut basis_entries: Vec<f64> = Vec::with_capacity(rows * expected_size);
    // The lower half of the operator projected onto the basis. It is block tridiagonal.
    let mut projected = Mat::zeros(0, 0);
    loop {
        for column in 0..BLOCK_SIZE {
            basis_entries.extend(block.col_as_slice(column));
        }
        let size = basis_entries.len() / rows;
        ensure!(progress(size as f32 / expected_size as f32), Cancelled);

        // The next block: first the three-term recurrence, then a second pass against the whole basis.
        let basis = MatRef::from_column_major_slice(&basis_entries, rows, size);
        let image = apply(block);
        let last_two_blocks = basis.get(.., size.saturating_sub(2 * BLOCK_SIZE)..);
        block = orthonormal_to(basis, orthonormal_to(last_two_blocks, image.clone()));

        let last_block = size - BLOCK_SIZE;
        let coupling = block.transpose() * &image;
        projected.resize_with(size + BLOCK_SIZE, size, |_, _| 0.0);
        projected.get_mut(last_block..size, last_block..).copy_from(basis.get(.., last_block..).transpose() * &image);
        projected.get_mut(size.., last_block..).copy_from(&coupling);

        // Convergence is tested at every second block, from three quarters of the expected size on.
        let is_test_due = 4 * size >= 3 * expected_size && size.is_multiple_of(2 * BLOCK_SIZE);
        let is_exhausted = size + 2 * BLOCK_SIZE > rows;
        if !is_test_due && !is_exhausted {
            continue;
        }

        let (values, vectors) = symmetric_eigen(projected.get(..size, ..))?;
        let ritz_values: Vec<f64> = values.into_iter().rev().take(count).collect();
        let ritz_coefficients = vectors.reverse_cols().subcols(0, count);
        let residuals = &coupling * ritz_coefficients.get(last_block.., ..);
        let has_converged = residuals
            .col_iter()
            .zip(&ritz_values)
            .all(|(residual, value)| residual.norm_l2() <= RESIDUAL_TOLERANCE * value);
        if has_converged || is_exhausted {
            return Ok((ritz_values, basis * ritz_coefficients.to_owned()));
        }
    }
}

/// Removes from `columns` their components along the orthonormal `basis`, and orthonormalises what is left.
fn orthonormal_to(basis: MatRef<f64>, mut columns: Mat<f64>) -> Mat<f64> {
    let overlaps = basis.transpose() * &columns;
    matmul(&mut columns, Accum::Add, basis, &overlaps, -1.0, Par::Seq);
    columns.qr().compute_thin_Q()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn rings_have_their_exact_pairs_of_eigenvalues_by_either_method() {
        // The first ring is solved by Lanczos, and the second densely.
        let lengths = [900u32, 70];
        let ring =
            |first: u32, length: u32| (0..length).map(move |node| ([first + node, first + (node + 1) % length], 1.0));
        let laplacian = Laplacian::new(
            vec![2.0; 970],
            &ring(0, lengths[0]).chain(ring(lengths[0], lengths[1])).collect::<Vec<_>>(),
        );
        let exact = |length: u32| (0..length).map(move |wave| 1.0 - (TAU * f64::from(wave) / f64::from(length)).cos());
        let mut expected: Vec<f64> = lengths.into_iter().flat_map(exact).collect();
        expected.sort_by(f64::total_cmp);

        let Modes { values, vectors } =
            lowest_modes(&laplacian, 40, |part, count| by_lanczos(part, count, &|_| true)).unwrap();
        assert_eq!(values.len(), 40);
        for (mode, (found, expected)) in values.iter().zip(expected).enumerate() {
            assert!((found - expected).abs() <= 1e-7 * expected, "{mode}: {found} {expected}");
        }
        assert!((2.0 * vectors.transpose() * &vectors - Mat::<f64>::identity(40, 40)).norm_max() < 1e-9);
    }
}
