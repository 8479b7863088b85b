//! Circular coordinates: angles that wind once round a cloud's holes.
//!
//! A sum `omega = c_j omega_j` of harmonic forms is the gradient of an angle exactly when a complex function `z` has
//! `dz = i omega z`. So `<|dz - i omega z|²>` is minimised alternately in `z`, which is an eigenproblem, and in `c`,
//! which is a linear system.

use anyhow::{Result, anyhow};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side, c64};
use glam::DVec3;

use super::calculus::Calculus;
use crate::numerics::Threads;
use crate::numerics::random::uniform_signed;

const MAX_ITERATIONS: usize = 30;
/// The lengths of `c` that a search starts from, in square roots of the spectral gap.
const STARTING_LENGTHS: [f64; 3] = [1.0, 2.0, 3.0];
/// A shorter `c`, in square roots of the spectral gap, is taken for the trivial minimum at 0.
const MIN_LENGTH: f64 = 0.2;
/// A search ends once `c` changes by less than this, in square roots of the spectral gap.
const TOLERANCE: f64 = 1e-3;
const DIRECTIONS_PER_FORM: usize = 3;
/// A new `c` must stand at least 30 degrees off those already taken.
const MIN_SINE: f64 = 0.5;

/// The matrices of `<|dz - i omega z|²>`, with `z` in the basis of the eigenfunctions `phi`.
struct Energy<'a> {
    /// `<Gamma(phi_s, phi_t)>`.
    stiffness: &'a Mat<f64>,
    /// `<phi_s omega_j(grad phi_t)>`.
    advections: Vec<Mat<f64>>,
    /// `<phi_s phi_t (omega_j, omega_k)>`, for each j and k.
    overlaps: Vec<Vec<Mat<f64>>>,
}

/// The conjugate transpose of `z`, times `matrix`, times `z`.
fn quadratic_form(z: &Col<c64>, matrix: &Mat<f64>) -> c64 {
    (0..z.nrows()).flat_map(|s| (0..z.nrows()).map(move |t| z[s].conj() * z[t] * matrix[(s, t)])).sum()
}

impl Energy<'_> {
    /// The `z` of unit norm that has the least energy for this `c`.
    fn best_function(&self, c: &Col<f64>) -> Result<Col<c64>> {
        let forms = 0..c.nrows();
        let entry = |s: usize, t: usize| {
            let imaginary: f64 =
                forms.clone().map(|j| c[j] * (self.advections[j][(s, t)] - self.advections[j][(t, s)])).sum();
            let quadratic: f64 =
                forms.clone().flat_map(|j| forms.clone().map(move |k| c[j] * c[k] * self.overlaps[j][k][(s, t)])).sum();
            c64::new(self.stiffness[(s, t)] + quadratic, imaginary)
        };
        let eigen = Mat::from_fn(self.stiffness.nrows(), self.stiffness.nrows(), entry).self_adjoint_eigen(Side::Lower);
        Ok(eigen.map_err(|_| anyhow!("an eigenproblem did not converge"))?.U().col(0).to_owned())
    }

    /// Descends from `c` to a local minimum, and returns its `c` and `z`.
    /// `unit` is the square root of the spectral gap.
    fn minimise(&self, mut c: Col<f64>, unit: f64) -> Result<(Col<f64>, Col<c64>)> {
        let mut z = self.best_function(&c)?;
        for _ in 0..MAX_ITERATIONS {
            let overlaps = Mat::from_fn(c.nrows(), c.nrows(), |j, k| quadratic_form(&z, &self.overlaps[j][k]).re);
            let next = overlaps
                .partial_piv_lu()
                .solve(Col::from_fn(c.nrows(), |j| quadratic_form(&z, &self.advections[j]).im));
            let change = (&next - &c).norm_l2();
            c = next;
            if !change.is_finite() || change < TOLERANCE * unit {
                break;
            }
            z = self.best_function(&c)?;
        }
        Ok((c, z))
    }
}

/// A unit vector to start a search along: evenly spread round a half circle for two forms, and otherwise random.
fn starting_direction(index: usize, form_count: usize) -> Col<f64> {
    let direction = if form_count == 2 {
        let angle = std::f64::consts::PI * index as f64 / (DIRECTIONS_PER_FORM * form_count) as f64;
        faer::col![libm::cos(angle), libm::sin(angle)]
    } else {
        Col::from_fn(form_count, |j| uniform_signed([0, 0], [index as u32, j as u32]))
    };
    &direction / direction.norm_l2()
}

/// Finds at most one angle for each of the harmonic `forms`, the most slowly varying first. An angle has a value in
/// radians at each point.
///
/// `stiffness` is `<Gamma(phi_s, phi_t)>`, and `spectral_gap` the lowest eigenvalue of a function that is not constant.
pub fn circular_coordinates(
    calculus: &Calculus,
    forms: &[Vec<DVec3>],
    stiffness: &Mat<f64>,
    spectral_gap: f64,
) -> Result<Vec<Vec<f32>>> {
    let phi = &calculus.functions;
    let unit = spectral_gap.sqrt();
    let advection = |form: &Vec<DVec3>| {
        let along = |axis: usize| calculus.mean_product(phi, |point| form[point][axis], &calculus.gradients[axis]);
        Ok(along(0)? + along(1)? + along(2)?)
    };
    let overlap = |a: &Vec<DVec3>, b: &Vec<DVec3>| {
        calculus.mean_product(phi, |point| a[point].dot(calculus.metric[point] * b[point]), phi)
    };
    let energy = Energy {
        stiffness,
        advections: Threads::Pool.map(forms.iter(), advection).into_iter().collect::<Result<_>>()?,
        overlaps: Threads::Pool
            .map(forms.iter(), |a| forms.iter().map(|b| overlap(a, b)).collect())
            .into_iter()
            .collect::<Result<_>>()?,
    };

    let starts = (0..DIRECTIONS_PER_FORM * forms.len())
        .flat_map(|index| STARTING_LENGTHS.map(|length| length * unit * starting_direction(index, forms.len())));
    let mut minima: Vec<_> =
        Threads::Pool.map(starts, |start| energy.minimise(start, unit)).into_iter().collect::<Result<_>>()?;
    minima.retain(|(c, _)| c.norm_l2() >= MIN_LENGTH * unit);
    minima.sort_by(|a, b| a.0.norm_l2().total_cmp(&b.0.norm_l2()));

    // Gram-Schmidt keeps each minimum that is independent of the shorter ones.
    let mut axes: Vec<Col<f64>> = Vec::new();
    let mut angles = Vec::new();
    for (c, z) in minima {
        let rest = axes.iter().fold(c.clone(), |rest, axis| &rest - (axis.transpose() * &rest) * axis);
        if rest.norm_l2() > MIN_SINE * c.norm_l2() {
            axes.push(&rest / rest.norm_l2());
            let z_at =
                |functions: faer::ColRef<f64>| functions.iter().zip(z.iter()).map(|(phi, z)| z * phi).sum::<c64>();
            angles.push(phi.col_iter().map(z_at).map(|z| libm::atan2(z.im, z.re) as f32).collect());
        }
    }
    Ok(angles)
}
