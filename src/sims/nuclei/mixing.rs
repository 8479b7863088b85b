//! Choosing the densities of the next iteration.
//!
//! Linear mixing moves a fixed share of the way to what an iteration found. Broyden's method, in the form of Anderson
//! and of Johnson, also takes out the part of that residual which the last few iterations can explain.

use bytemuck::{Pod, Zeroable};
use faer::prelude::Solve;
use faer::{Col, Mat};
use glam::{DVec4, Vec4};

use super::basis::{POINTS, SPECIES};
use super::functional::Densities;

pub const SLOTS: usize = 6;
pub const MIXING: f64 = 0.45;
/// These keep the normal equations solvable when two iterations are nearly alike.
pub const DAMPING: f64 = 1e-4;
pub const SMALLEST_PIVOT: f64 = 1e-30;
const SITES: usize = SPECIES * POINTS;

/// One site of an earlier iteration. It only steers, so `f32` is enough.
///
/// The newest holds its residual and its step. The others hold how much the residual then grew, and the step plus
/// [`MIXING`] times that growth.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Memory {
    residual: Vec4,
    step: Vec4,
}

pub type History = [[Memory; SITES]; SLOTS];

/// Moves `densities` on from the iteration that `found` others, which had `earlier` ones before it.
pub fn mix(densities: &mut Densities, found: &Densities, history: &mut History, earlier: usize, memory: usize) {
    let (sites, found): (&mut [DVec4; SITES], &[DVec4; SITES]) =
        (bytemuck::cast_mut(densities), bytemuck::cast_ref(found));
    let residuals: [DVec4; SITES] = std::array::from_fn(|site| found[site] - sites[site]);
    if earlier > 0 {
        for (last, residual) in history[(earlier - 1) % SLOTS].iter_mut().zip(residuals) {
            let growth = residual - last.residual.as_dvec4();
            *last = Memory { residual: growth.as_vec4(), step: (last.step.as_dvec4() + MIXING * growth).as_vec4() };
        }
    }
    let weights = explaining_weights(&history[..earlier.min(memory)], &residuals);
    for (site, residual) in residuals.into_iter().enumerate() {
        let explained: DVec4 =
            weights.iter().zip(&*history).map(|(weight, slot)| weight * slot[site].step.as_dvec4()).sum();
        let step = MIXING * residual - explained;
        history[earlier % SLOTS][site] = Memory { residual: residual.as_vec4(), step: step.as_vec4() };
        sites[site] += step;
    }
}

/// The least-squares fit of earlier growths to `residuals`.
fn explaining_weights(slots: &[[Memory; SITES]], residuals: &[DVec4; SITES]) -> Col<f64> {
    let growths = Mat::from_fn(4 * SITES, slots.len(), |row, slot| f64::from(slots[slot][row / 4].residual[row % 4]));
    let mut overlaps = growths.transpose() * &growths;
    for slot in 0..slots.len() {
        overlaps[(slot, slot)] = overlaps[(slot, slot)] * (1.0 + DAMPING) + SMALLEST_PIVOT;
    }
    let residuals = faer::ColRef::from_slice(bytemuck::cast_slice::<_, f64>(residuals));
    overlaps.partial_piv_lu().solve(growths.transpose() * residuals)
}
