//! Planning a Chebyshev solve of `(M + t L) x = b`, the system of one backward Euler step.
//!
//! Chebyshev's iteration needs no dot product, so each iteration is one pass and a solve is a fixed number of them.
//! In return it needs the spectrum of the Jacobi-scaled matrix, which lies between some `lambda` and `2 - lambda`.

use rayon::prelude::*;

use crate::geometry::{Laplacian, Progress};

/// The residual at which [`lowest_eigenvalue_bound`] stops. Its bound is then within about this fraction of what an
/// exact solve would give.
const BOUND_TOLERANCE: f64 = 0.05;
const ROWS_PER_CHUNK: usize = 4096;

/// The number of iterations, at least 2, that leave the fraction `tolerance` of the initial error, where the spectrum
/// starts at `lambda`.
pub fn iterations(lambda: f64, tolerance: f64) -> usize {
    (libm::acosh(1.0 / tolerance) / libm::acosh(1.0 / (1.0 - lambda))).ceil().max(2.0) as usize
}

/// The relaxation factors of iterations 2 to `iterations`.
///
/// Iteration 1 is `x = b / D`. With `J` for a Jacobi sweep, each later one is
/// `x_next = x_before + factor (J(x) - x_before)` (Golub and Varga 1961).
pub fn relaxation_factors(lambda: f64, iterations: usize) -> Vec<f32> {
    let spectral_radius = 1.0 - lambda;
    let next = |factor: &f64| Some(1.0 / (1.0 - spectral_radius * spectral_radius * factor / 4.0));
    std::iter::successors(Some(2.0), next).skip(1).take(iterations - 1).map(|factor| factor as f32).collect()
}

/// Converts `lambda`, a lower bound on the spectrum, to a lower bound for a step that is `factor` times as long.
///
/// `1 / lambda - 1` is the largest ratio of `t x W x` to `x (M + t L) x`, with `W` the weights. It grows no faster
/// than `t`.
pub fn bound_for_longer_step(lambda: f64, factor: f64) -> f64 {
    1.0 / (1.0 + factor * (1.0 / lambda - 1.0))
}

/// A lower bound on the spectrum of `A = D^-1 (M + t L)`, where `D` is the diagonal.
///
/// `A` has no positive entry off its diagonal, so `min (A y)_i / y_i` is such a bound for any positive `y`
/// (Collatz and Wielandt). A rough conjugate-gradient solution of `A y = 1` makes it a close one.
/// Returns `None` if that takes more than `max_iterations`, or if `progress` cancels it.
pub fn lowest_eigenvalue_bound(
    laplacian: &Laplacian,
    t: f64,
    max_iterations: usize,
    progress: Progress,
) -> Option<f64> {
    let rows = 0..laplacian.rows();
    let diagonal: Vec<f64> = rows.clone().map(|row| laplacian.mass[row] + t * laplacian.diagonal(row)).collect();
    let apply = |x: &[f64]| -> Vec<f64> {
        rows.clone()
            .into_par_iter()
            .with_min_len(ROWS_PER_CHUNK)
            .map(|row| (laplacian.mass[row] * x[row] + t * laplacian.apply_row(row, x)) / diagonal[row])
            .collect()
    };
    // `A` is symmetric in the inner product weighted by `D`.
    let inner_product = |a: &[f64], b: &[f64]| -> f64 { rows.clone().map(|row| diagonal[row] * a[row] * b[row]).sum() };

    let mut y = vec![0.0; rows.len()];
    let mut residual = vec![1.0; rows.len()];
    let mut direction = residual.clone();
    let mut norm_squared = inner_product(&residual, &residual);
    for _ in 0..max_iterations {
        if !progress(0.0) {
            return None;
        }

        let image = apply(&direction);
        let step_length = norm_squared / inner_product(&direction, &image);
        for row in rows.clone() {
            y[row] += step_length * direction[row];
            residual[row] -= step_length * image[row];
        }

        if residual.iter().all(|residual| residual.abs() < BOUND_TOLERANCE) {
            let bound = apply(&y).iter().zip(&y).map(|(image, y)| image / y).fold(1.0, f64::min);
            return (bound > 0.0).then_some(bound);
        }

        let previous_norm_squared = norm_squared;
        norm_squared = inner_product(&residual, &residual);
        for row in rows.clone() {
            direction[row] = residual[row] + norm_squared / previous_norm_squared * direction[row];
        }
    }
    None
}
