//! The lowest eigenpairs of `L x = lambda M x`, by shift-invert block Lanczos.
//!
//! Each connected part is solved by itself, since no Krylov method finds hundreds of equal zeros.

use anyhow::{Result, anyhow, ensure};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par, Side};

use super::cholesky::Pattern;
use super::random::signed_unit;
use crate::geometry::{Cancelled, Laplacian, Progress};

/// Vectors that advance together. A symmetry can repeat an eigenvalue up to five times.
const BLOCK: usize = 6;
/// Of a pair's residual, over its eigenvalue. The eigenvalue's error is about its square.
const TOLERANCE: f64 = 1e-4;
/// Convergence takes about this many vectors for each pair, and some more.
const VECTORS_PER_PAIR: usize = 3;
const SPARE_VECTORS: usize = 30;

pub struct Modes {
    /// In rising order, with a zero for each part.
    pub values: Vec<f64>,
    /// A column for each, with `x' M x = 1`.
    pub vectors: Mat<f64>,
}

/// The `count` lowest, or all if there are fewer.
pub fn lowest_modes(laplacian: &Laplacian, count: usize, progress: Progress) -> Result<Modes> {
    let labels = laplacian.parts();
    let mut rows: Vec<u32> = (0..laplacian.rows() as u32).collect();
    rows.sort_by_key(|&row| labels[row as usize]);
    let mut parts: Vec<&[u32]> = rows.chunk_by(|&a, &b| labels[a as usize] == labels[b as usize]).collect();
    if parts.len() == 1 {
        return connected(laplacian, count, progress);
    }
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts.truncate(count);
    let each = count + 1 - parts.len();
    let solved: Vec<Modes> =
        parts.iter().map(|part| connected(&laplacian.restricted(part), each, progress)).collect::<Result<_>>()?;
    let mut lowest: Vec<(usize, usize)> = solved
        .iter()
        .enumerate()
        .flat_map(|(part, modes)| (0..modes.values.len()).map(move |mode| (part, mode)))
        .collect();
    lowest.sort_by(|a, b| solved[a.0].values[a.1].total_cmp(&solved[b.0].values[b.1]));
    lowest.truncate(count);
    let mut vectors = Mat::zeros(laplacian.rows(), lowest.len());
    for (column, &(part, mode)) in lowest.iter().enumerate() {
        for (&row, &value) in parts[part].iter().zip(solved[part].vectors.col(mode).iter()) {
            vectors[(row as usize, column)] = value;
        }
    }
    Ok(Modes { values: lowest.iter().map(|&(part, mode)| solved[part].values[mode]).collect(), vectors })
}

/// The eigenvalues of a symmetric matrix in rising order, and its eigenvectors.
pub fn symmetric_eigen(matrix: MatRef<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(|_| anyhow!("an eigenproblem did not converge"))?;
    Ok((eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned()))
}

/// Works with `B = sqrt(M) (L + shift M)^-1 sqrt(M)`, which is symmetric and has the wanted pairs at its top.
fn connected(laplacian: &Laplacian, count: usize, progress: Progress) -> Result<Modes> {
    let (rows, count, shift) = (laplacian.rows(), count.min(laplacian.rows()), 1.0 / laplacian.area());
    let roots: Vec<f64> = laplacian.mass.iter().map(|mass| mass.sqrt()).collect();
    let constant = shift.sqrt();
    if count == 1 {
        return Ok(Modes { values: vec![0.0], vectors: Mat::full(rows, 1, constant) });
    }
    let cholesky = Pattern::of(laplacian)?.factorise(1.0, |row| shift * laplacian.mass[row])?;
    let scale_rows = |columns: &mut Mat<f64>, scale: fn(f64, f64) -> f64| {
        for column in 0..columns.ncols() {
            columns
                .col_as_slice_mut(column)
                .iter_mut()
                .zip(&roots)
                .for_each(|(value, &root)| *value = scale(*value, root));
        }
    };
    let apply = |mut columns: Mat<f64>| {
        scale_rows(&mut columns, |value, root| value * root);
        cholesky.solve_columns(columns.as_mut());
        scale_rows(&mut columns, |value, root| value * root);
        columns
    };
    let (tops, mut vectors) = if rows < 2 * (VECTORS_PER_PAIR * count + SPARE_VECTORS) {
        let (values, vectors) = symmetric_eigen(apply(Mat::identity(rows, rows)).as_ref())?;
        (values.into_iter().rev().take(count).collect(), vectors.reverse_cols().subcols(0, count).to_owned())
    } else {
        highest_by_lanczos(apply, rows, count, progress)?
    };
    scale_rows(&mut vectors, |value, root| value / root);
    let mut values: Vec<f64> = tops.iter().map(|top| (1.0 / top - shift).max(0.0)).collect();
    // The lowest pair is known exactly.
    values[0] = 0.0;
    vectors.col_mut(0).fill(constant);
    Ok(Modes { values, vectors })
}

/// The highest eigenpairs of the operator `apply`, from the top down.
fn highest_by_lanczos(
    apply: impl Fn(Mat<f64>) -> Mat<f64>,
    rows: usize,
    count: usize,
    progress: Progress,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let expected = VECTORS_PER_PAIR * count + SPARE_VECTORS;
    let random = Mat::from_fn(rows, BLOCK, |row, column| signed_unit([0, 0], [row as u32, column as u32]));
    let mut block = random.qr().compute_thin_Q();
    let mut columns: Vec<f64> = Vec::with_capacity(rows * expected);
    // The lower half of the operator as the basis sees it. It is block tridiagonal.
    let mut projected = Mat::zeros(0, 0);
    loop {
        (0..BLOCK).for_each(|column| columns.extend(block.col_as_slice(column)));
        let size = columns.len() / rows;
        ensure!(progress(size as f32 / expected as f32), Cancelled);
        let basis = MatRef::from_column_major_slice(&columns, rows, size);
        let image = apply(block);
        let recent = basis.get(.., size.saturating_sub(2 * BLOCK)..);
        block = orthonormal_to(basis, orthonormal_to(recent, image.clone()));

        let (last, coupling) = (size - BLOCK, block.transpose() * &image);
        projected.resize_with(size + BLOCK, size, |_, _| 0.0);
        projected.get_mut(last..size, last..).copy_from(basis.get(.., last..).transpose() * &image);
        projected.get_mut(size.., last..).copy_from(&coupling);
        let is_exhausted = size + 2 * BLOCK > rows;
        if is_exhausted || 4 * size >= 3 * expected && size.is_multiple_of(2 * BLOCK) {
            let (values, vectors) = symmetric_eigen(projected.get(..size, ..))?;
            let (values, wanted): (Vec<f64>, _) =
                (values.into_iter().rev().take(count).collect(), vectors.reverse_cols().subcols(0, count));
            let residuals = &coupling * wanted.get(last.., ..);
            if is_exhausted
                || residuals.col_iter().zip(&values).all(|(residual, value)| residual.norm_l2() <= TOLERANCE * value)
            {
                return Ok((values, basis * wanted.to_owned()));
            }
        }
    }
}

/// Orthonormal columns that span what `basis` leaves of `columns`.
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
        // The first is solved by Lanczos, and the second densely.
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
        let Modes { values, vectors } = lowest_modes(&laplacian, 40, &|_| true).unwrap();
        assert_eq!(values.len(), 40);
        for (mode, (found, expected)) in values.iter().zip(expected).enumerate() {
            assert!((found - expected).abs() <= 1e-7 * expected, "{mode}: {found} {expected}");
        }
        assert!((2.0 * vectors.transpose() * &vectors - Mat::<f64>::identity(40, 40)).norm_max() < 1e-9);
    }
}
