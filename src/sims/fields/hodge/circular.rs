//! Angles that wind once round a cloud's holes.
//!
//! A sum `omega = c_j omega_j` of harmonic forms is the gradient of an angle exactly when a complex function `z` has
//! `dz = i omega z`. So `<|dz - i omega z|²>` is lowered by turns in `z`, an eigenproblem, and in `c`, a linear one.

use anyhow::{Result, anyhow};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side, c64};
use glam::DVec3;

use super::cloud::Calculus;
use crate::numerics::Threads;
use crate::numerics::random::signed_unit;

const MOST_ROUNDS: usize = 30;
/// Lengths of `c`, in square roots of the lowest function's eigenvalue: to start from, too short to count, and settled.
const STARTING_LENGTHS: [f64; 3] = [1.0, 2.0, 3.0];
const SHORTEST: f64 = 0.2;
const SETTLED: f64 = 1e-3;
const DIRECTIONS_PER_FORM: usize = 3;
/// A new `c` must stand at least 30 degrees off those already taken.
const LEAST_SINE: f64 = 0.5;

struct Energy<'a> {
    /// `<Gamma(phi_s, phi_t)>`.
    functions: &'a Mat<f64>,
    /// `<phi_s omega_j(grad phi_t)>`.
    flows: Vec<Mat<f64>>,
    /// `<phi_s phi_t (omega_j, omega_k)>`, for each j and k.
    overlaps: Vec<Vec<Mat<f64>>>,
}

/// `z* matrix z`.
fn sandwich(z: &Col<c64>, matrix: &Mat<f64>) -> c64 {
    (0..z.nrows()).flat_map(|s| (0..z.nrows()).map(move |t| z[s].conj() * z[t] * matrix[(s, t)])).sum()
}

impl Energy<'_> {
    fn best_function(&self, c: &Col<f64>) -> Result<Col<c64>> {
        let forms = 0..c.nrows();
        let entry = |s: usize, t: usize| {
            let twist: f64 = forms.clone().map(|j| c[j] * (self.flows[j][(s, t)] - self.flows[j][(t, s)])).sum();
            let stretch: f64 =
                forms.clone().flat_map(|j| forms.clone().map(move |k| c[j] * c[k] * self.overlaps[j][k][(s, t)])).sum();
            c64::new(self.functions[(s, t)] + stretch, twist)
        };
        let eigen = Mat::from_fn(self.functions.nrows(), self.functions.nrows(), entry).self_adjoint_eigen(Side::Lower);
        Ok(eigen.map_err(|_| anyhow!("an eigenproblem did not converge"))?.U().col(0).to_owned())
    }

    fn descend(&self, mut c: Col<f64>, unit: f64) -> Result<(Col<f64>, Col<c64>)> {
        let mut z = self.best_function(&c)?;
        for _ in 0..MOST_ROUNDS {
            let overlaps = Mat::from_fn(c.nrows(), c.nrows(), |j, k| sandwich(&z, &self.overlaps[j][k]).re);
            let next = overlaps.partial_piv_lu().solve(Col::from_fn(c.nrows(), |j| sandwich(&z, &self.flows[j]).im));
            let moved = (&next - std::mem::replace(&mut c, next.clone())).norm_l2();
            if !moved.is_finite() || moved < SETTLED * unit {
                break;
            }
            z = self.best_function(&c)?;
        }
        Ok((c, z))
    }
}

/// At most one angle for each of the harmonic `forms`, the slowest first.
pub fn circular_coordinates(
    calculus: &Calculus,
    forms: &[Vec<DVec3>],
    energies: &Mat<f64>,
    lowest_function: f64,
) -> Result<Vec<Vec<f32>>> {
    let (phi, unit) = (&calculus.functions, lowest_function.sqrt());
    let flow = |form: &Vec<DVec3>| {
        let along = |axis: usize| calculus.mean_product(phi, |point| form[point][axis], &calculus.slopes[axis]);
        along(0) + along(1) + along(2)
    };
    let overlap = |a: &Vec<DVec3>, b: &Vec<DVec3>| {
        calculus.mean_product(phi, |point| a[point].dot(calculus.metric[point] * b[point]), phi)
    };
    let energy = Energy {
        functions: energies,
        flows: Threads::Pool.map(forms.iter(), flow),
        overlaps: Threads::Pool.map(forms.iter(), |a| forms.iter().map(|b| overlap(a, b)).collect()),
    };

    // Evenly round a half circle for two forms, and at random for any other number.
    let directions = DIRECTIONS_PER_FORM * forms.len();
    let direction = |index: usize| {
        let angle = std::f64::consts::PI * index as f64 / directions as f64;
        let component = |j: usize| {
            if forms.len() == 2 {
                [libm::cos(angle), libm::sin(angle)][j]
            } else {
                signed_unit([0, 0], [index as u32, j as u32])
            }
        };
        let direction = Col::from_fn(forms.len(), component);
        &direction / direction.norm_l2()
    };
    let starts = (0..directions).flat_map(|index| STARTING_LENGTHS.map(|length| length * unit * direction(index)));
    let mut found: Vec<_> =
        Threads::Pool.map(starts, |start| energy.descend(start, unit)).into_iter().collect::<Result<_>>()?;
    found.retain(|(c, _)| c.norm_l2() >= SHORTEST * unit);
    found.sort_by(|a, b| a.0.norm_l2().total_cmp(&b.0.norm_l2()));

    let (mut taken, mut angles): (Vec<Col<f64>>, _) = (Vec::new(), Vec::new());
    for (c, z) in found {
        let rest = taken.iter().fold(c.clone(), |rest, axis| &rest - (axis.transpose() * &rest) * axis);
        if rest.norm_l2() > LEAST_SINE * c.norm_l2() {
            taken.push(&rest / rest.norm_l2());
            let at = |functions: faer::ColRef<f64>| functions.iter().zip(z.iter()).map(|(phi, z)| z * phi).sum::<c64>();
            angles.push(phi.col_iter().map(at).map(|z| libm::atan2(z.im, z.re) as f32).collect());
        }
    }
    Ok(angles)
}
