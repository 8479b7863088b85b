//! Chooses the densities of the next iteration. `nuclei/mixing.wgsl` does the same on the GPU.
//!
//! Linear mixing moves a fixed fraction of the way to what an iteration found.
//! Broyden's method, in the form of Anderson and of Johnson, also takes out the part of that residual which the last
//! few iterations can explain.
//!
//! Broyden's method seeks any point where the residual vanishes, and the top of a barrier is one. Linear mixing always
//! goes downhill. So a solver whose energy has barriers takes Broyden's step only where that goes the residual's way.

use bytemuck::{Pod, Zeroable};
use faer::prelude::Solve;
use faer::{Col, Mat};
use glam::{DVec4, Vec4};

/// The number of earlier iterations that Broyden's method uses.
pub const HISTORY_SLOTS: usize = 6;
/// The diagonal of the normal equations grows by this fraction, so that two nearly equal iterations leave them
/// solvable.
pub const REGULARISATION: f64 = 1e-4;
/// Added to the diagonal of the normal equations, in case a residual has not changed at all.
pub const MIN_PIVOT: f64 = 1e-30;
/// The greatest length of a descent's correction, over all sites. It changes beta2 by about 0.03.
pub const MAX_CORRECTION: f64 = 0.02;
/// Where a descent refuses Broyden's step, it keeps this fraction of its last one, to get quickly over flat ground.
pub const MOMENTUM: f64 = 0.9;

/// One site of an earlier iteration. It affects only how fast a nucleus converges, so `f32` is enough.
///
/// The newest iteration's entry holds its residual and its step. An older one holds the change in the residual that
/// followed, and the step plus [`Mixer::fraction`] times that change.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct HistoryEntry {
    residual: Vec4,
    step: Vec4,
}

/// How one nucleus is mixed.
pub struct Mixer {
    /// Linear mixing adds this fraction of the residual.
    pub fraction: f64,
    /// How many earlier iterations are used, up to [`HISTORY_SLOTS`]. With none, the mixing is linear.
    pub history_length: usize,
    /// Whether steps must go downhill, so that they end in a minimum.
    pub descends: bool,
}

impl Mixer {
    /// Moves `sites` towards those that were `found` from them. `iteration` counts from 0. `history` is a ring of
    /// [`HISTORY_SLOTS`] iterations, each with an entry for every site.
    pub fn mix(&self, sites: &mut [DVec4], found: &[DVec4], history: &mut [HistoryEntry], iteration: usize) {
        let count = sites.len();
        let slot_of = |iteration: usize| iteration % HISTORY_SLOTS * count..(iteration % HISTORY_SLOTS + 1) * count;
        let residuals: Vec<DVec4> = found.iter().zip(&*sites).map(|(found, site)| found - site).collect();
        let mut last_steps = vec![DVec4::ZERO; count];
        if iteration > 0 {
            for (site, last) in history[slot_of(iteration - 1)].iter_mut().enumerate() {
                last_steps[site] = last.step.as_dvec4();
                let residual_change = residuals[site] - last.residual.as_dvec4();
                let step = last_steps[site] + self.fraction * residual_change;
                *last = HistoryEntry { residual: residual_change.as_vec4(), step: step.as_vec4() };
            }
        }

        let used = &history[..iteration.min(self.history_length) * count];
        let weights = least_squares_weights(used, &residuals);
        let correction_at = |site: usize| -> DVec4 {
            weights.iter().zip(used.chunks_exact(count)).map(|(weight, slot)| weight * slot[site].step.as_dvec4()).sum()
        };
        let mut corrections: Vec<DVec4> = (0..count).map(correction_at).collect();
        if self.descends {
            self.keep_downhill(&mut corrections, &residuals, &last_steps);
        }

        for (site, entry) in history[slot_of(iteration)].iter_mut().enumerate() {
            let step = self.fraction * residuals[site] - corrections[site];
            *entry = HistoryEntry { residual: residuals[site].as_vec4(), step: step.as_vec4() };
            sites[site] += step;
        }
    }

    /// Shortens `corrections` that are too long to trust, and replaces those that would lead uphill.
    fn keep_downhill(&self, corrections: &mut [DVec4], residuals: &[DVec4], last_steps: &[DVec4]) {
        let dot = |a: &[DVec4], b: &[DVec4]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum::<f64>();
        let is_downhill = dot(corrections, residuals) <= self.fraction * dot(residuals, residuals);
        let shortening = MAX_CORRECTION / dot(corrections, corrections).sqrt().max(MAX_CORRECTION);
        let momentum = if dot(last_steps, residuals) > 0.0 { MOMENTUM } else { 0.0 };
        for (correction, last_step) in corrections.iter_mut().zip(last_steps) {
            *correction = if is_downhill { shortening * *correction } else { -momentum * last_step };
        }
    }
}

/// The weights with which the changes in the residual that `history` holds add up most nearly to `residuals`.
fn least_squares_weights(history: &[HistoryEntry], residuals: &[DVec4]) -> Col<f64> {
    let sites = residuals.len();
    let slots = history.len() / sites;
    let residual_changes =
        Mat::from_fn(4 * sites, slots, |row, slot| f64::from(history[slot * sites + row / 4].residual[row % 4]));
    let mut overlaps = residual_changes.transpose() * &residual_changes;
    for slot in 0..slots {
        overlaps[(slot, slot)] = overlaps[(slot, slot)] * (1.0 + REGULARISATION) + MIN_PIVOT;
    }
    let residuals = faer::ColRef::from_slice(bytemuck::cast_slice::<_, f64>(residuals));
    overlaps.partial_piv_lu().solve(residual_changes.transpose() * residuals)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The energy x⁴/4 - x²/2 has a barrier at 0, and minima at 1 and -1. The residual is its force.
    #[test]
    fn a_descent_ends_in_a_minimum_where_broydens_method_ends_on_the_barrier() {
        const UNIT: f64 = 0.05;
        let end_of = |descends| {
            let mixer = Mixer { fraction: 0.5, history_length: HISTORY_SLOTS, descends };
            let mut history = bytemuck::zeroed_vec(HISTORY_SLOTS);
            let mut site = [0.2 * UNIT * DVec4::X];
            for iteration in 0..200 {
                let x = site[0].x / UNIT;
                let found = [site[0] + 0.1 * UNIT * (x - x.powi(3)) * DVec4::X];
                mixer.mix(&mut site, &found, &mut history, iteration);
            }
            site[0].x / UNIT
        };
        assert!(end_of(false).abs() < 1e-6, "{}", end_of(false));
        assert!((end_of(true) - 1.0).abs() < 1e-6, "{}", end_of(true));
    }
}
