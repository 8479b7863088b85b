//! The functions of a harmonic oscillator of unit length, along its axis and across it, and Gauss's rules for them.

use std::f64::consts::PI;

use anyhow::Result;
use faer::Mat;

use crate::numerics::eigen::symmetric_eigen;

/// One node of a rule of integration.
#[derive(Clone, Copy)]
pub struct Node {
    pub position: f64,
    pub weight: f64,
}

/// A function's value and derivative at one point.
#[derive(Clone, Copy)]
pub struct Sample {
    pub value: f64,
    pub derivative: f64,
}

/// Hermite's functions of the first `count` degrees at `z`. Their squares integrate to 1 over the whole axis.
pub fn hermite_functions(count: usize, z: f64) -> Vec<Sample> {
    let mut before = 0.0;
    let mut value = libm::exp(-z * z / 2.0) / PI.sqrt().sqrt();
    let mut samples = Vec::new();
    for n in (0..count).map(|n| n as f64) {
        samples.push(Sample { value, derivative: (2.0 * n).sqrt() * before - z * value });
        (before, value) = (value, (2f64.sqrt() * z * value - n.sqrt() * before) / (n + 1.0).sqrt());
    }
    samples
}

/// The radial functions with angular momentum `lambda` and the first `count` numbers of nodes, at `radius`. Their
/// squares integrate to 1 with the measure r dr.
pub fn laguerre_functions(count: usize, lambda: usize, radius: f64) -> Vec<Sample> {
    let lambda = lambda as f64;
    let x = radius * radius;
    let mut before = 0.0;
    let mut value = (2.0 / libm::tgamma(lambda + 1.0)).sqrt() * libm::pow(radius, lambda) * libm::exp(-x / 2.0);
    let mut samples = Vec::new();
    for n in (0..count).map(|n| n as f64) {
        let lowered = (n * (n + lambda)).sqrt() * before;
        samples.push(Sample { value, derivative: ((2.0 * n + lambda - x) * value - 2.0 * lowered) / radius });
        let raised = (2.0 * n + 1.0 + lambda - x) * value - lowered;
        (before, value) = (value, raised / ((n + 1.0) * (n + 1.0 + lambda)).sqrt());
    }
    samples
}

/// The roots of the orthogonal polynomial of this `degree`, and the first entry of each one's eigenvector, from the
/// matrix of its recurrence (Golub and Welsch).
fn roots(degree: usize, diagonal: impl Fn(f64) -> f64, below: impl Fn(f64) -> f64) -> Result<Vec<(f64, f64)>> {
    let recurrence = Mat::from_fn(degree, degree, |row, column| match row.checked_sub(column) {
        Some(0) => diagonal(row as f64),
        Some(1) => below(row as f64),
        _ => 0.0,
    });
    let (values, vectors) = symmetric_eigen(recurrence.as_ref())?;
    Ok(values.into_iter().zip(vectors.row(0).iter().copied()).collect())
}

/// Christoffel's weight at the point where a complete set of `functions` has been sampled.
fn weight_of(functions: &[Sample]) -> f64 {
    1.0 / functions.iter().map(|function| function.value * function.value).sum::<f64>()
}

/// The `count` positive nodes of a Gauss-Hermite rule, which integrate an even function over the whole axis.
pub fn gauss_hermite(count: usize) -> Result<Vec<Node>> {
    let node = |&(position, _): &(f64, f64)| Node {
        position,
        weight: 2.0 * weight_of(&hermite_functions(2 * count, position)),
    };
    Ok(roots(2 * count, |_| 0.0, |n| (n / 2.0).sqrt())?[count..].iter().map(node).collect())
}

/// The `count` radii of a Gauss-Laguerre rule, which integrate with the measure r dr.
pub fn gauss_laguerre(count: usize) -> Result<Vec<Node>> {
    let node = |(square, _): (f64, f64)| Node {
        position: square.sqrt(),
        weight: weight_of(&laguerre_functions(count, 0, square.sqrt())),
    };
    Ok(roots(count, |n| 2.0 * n + 1.0, |n| n)?.into_iter().map(node).collect())
}

/// The `count` positive nodes of a Gauss-Legendre rule, which integrate an even function from 0 to 1.
pub fn gauss_legendre(count: usize) -> Result<Vec<Node>> {
    let node = |&(position, first): &(f64, f64)| Node { position, weight: 2.0 * first * first };
    Ok(roots(2 * count, |_| 0.0, |n| n / (4.0 * n * n - 1.0).sqrt())?[count..].iter().map(node).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn integral(nodes: &[Node], function: impl Fn(f64) -> f64) -> f64 {
        nodes.iter().map(|node| node.weight * function(node.position)).sum()
    }

    #[test]
    fn the_functions_are_orthonormal_and_have_an_oscillators_kinetic_energies() {
        let heights = gauss_hermite(16).unwrap();
        let radii = gauss_laguerre(16).unwrap();
        for (a, b) in [(0, 0), (2, 4), (5, 5), (1, 5)] {
            let along = |z| hermite_functions(6, z);
            let across = |r| laguerre_functions(6, 3, r);
            assert!((integral(&heights, |z| along(z)[a].value * along(z)[b].value) - f64::from(a == b)).abs() < 1e-12);
            assert!((integral(&radii, |r| across(r)[a].value * across(r)[b].value) - f64::from(a == b)).abs() < 1e-12);

            let kinetic_along = integral(&heights, |z| along(z)[b].derivative.powi(2));
            let kinetic_across =
                integral(&radii, |r| across(r)[b].derivative.powi(2) + (3.0 * across(r)[b].value / r).powi(2));
            assert!((kinetic_along - (b as f64 + 0.5)).abs() < 1e-11);
            assert!((kinetic_across - (2.0 * b as f64 + 4.0)).abs() < 1e-11);
        }
    }

    #[test]
    fn legendres_rule_is_exact_for_polynomials() {
        assert!((integral(&gauss_legendre(3).unwrap(), |x| x.powi(10)) - 1.0 / 11.0).abs() < 1e-14);
    }
}
