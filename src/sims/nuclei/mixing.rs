//! Chooses the densities of the next iteration. `nuclei/mix.wgsl` does the same on the GPU.
//!
//! Linear mixing moves a fixed fraction of the way to what an iteration found.
//! Broyden's method, in the form of Anderson and of Johnson, also takes out the part of that residual which the last
//! few iterations can explain.

use bytemuck::{Pod, Zeroable};
use faer::prelude::Solve;
use faer::{Col, Mat};
use glam::{DVec4, Vec4};

use super::basis::GRID_POINTS;
use super::functional::Densities;
use super::nuclide::SPECIES_COUNT;

/// The number of earlier iterations that Broyden's method uses.
pub const HISTORY_SLOTS: usize = 6;
/// Linear mixing adds this fraction of the residual.
pub const MIXING_FRACTION: f64 = 0.45;
/// The diagonal of the normal equations grows by this fraction, so that two nearly equal iterations leave them
/// solvable.
pub const REGULARISATION: f64 = 1e-4;
/// Added to the diagonal of the normal equations, in case a residual has not changed at all.
pub const MIN_PIVOT: f64 = 1e-30;
/// A site is one species at one grid point.
const SITES: usize = SPECIES_COUNT * GRID_POINTS;

/// One site of an earlier iteration. It affects only how fast a nucleus converges, so `f32` is enough.
///
/// The newest iteration's entry holds its residual and its step. An older one holds the change in the residual that
/// followed, and the step plus [`MIXING_FRACTION`] times that change.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct HistoryEntry {
    residual: Vec4,
    step: Vec4,
}

/// The last iterations of one nucleus, in a ring.
pub type History = [[HistoryEntry; SITES]; HISTORY_SLOTS];

/// Moves `densities` towards those that were `found` from them. `iteration` counts from 0, and a `history_length` of 0
/// gives linear mixing.
pub fn mix(
    densities: &mut Densities,
    found: &Densities,
    history: &mut History,
    iteration: usize,
    history_length: usize,
) {
    let sites: &mut [DVec4; SITES] = bytemuck::cast_mut(densities);
    let found: &[DVec4; SITES] = bytemuck::cast_ref(found);
    let residuals: [DVec4; SITES] = std::array::from_fn(|site| found[site] - sites[site]);
    if iteration > 0 {
        for (last, residual) in history[(iteration - 1) % HISTORY_SLOTS].iter_mut().zip(residuals) {
            let residual_change = residual - last.residual.as_dvec4();
            *last = HistoryEntry {
                residual: residual_change.as_vec4(),
                step: (last.step.as_dvec4() + MIXING_FRACTION * residual_change).as_vec4(),
            };
        }
    }

    let weights = least_squares_weights(&history[..iteration.min(history_length)], &residuals);
    for (site, residual) in residuals.into_iter().enumerate() {
        let correction: DVec4 =
            weights.iter().zip(&*history).map(|(weight, slot)| weight * slot[site].step.as_dvec4()).sum();
        let step = MIXING_FRACTION * residual - correction;
        history[iteration % HISTORY_SLOTS][site] = HistoryEntry { residual: residual.as_vec4(), step: step.as_vec4() };
        sites[site] += step;
    }
}

/// The weights with which the `slots`' changes in the residual add up most nearly to `residuals`.
fn least_squares_weights(slots: &[[HistoryEntry; SITES]], residuals: &[DVec4; SITES]) -> Col<f64> {
    let residual_changes =
        Mat::from_fn(4 * SITES, slots.len(), |row, slot| f64::from(slots[slot][row / 4].residual[row % 4]));
    let mut overlaps = residual_changes.transpose() * &residual_changes;
    for slot in 0..slots.len() {
        overlaps[(slot, slot)] = overlaps[(slot, slot)] * (1.0 + REGULARISATION) + MIN_PIVOT;
    }
    let residuals = faer::ColRef::from_slice(bytemuck::cast_slice::<_, f64>(residuals));
    overlaps.partial_piv_lu().solve(residual_changes.transpose() * residuals)
}
