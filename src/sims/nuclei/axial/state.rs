//! What changes from one iteration to the next. It is stored in `f64`, whichever precision computed it.

use glam::DVec4;

use super::fields::AxialOutcome;
use super::grid::Grid;
use super::problem::{Densities, Problem};
use crate::gpu::Precision;
use crate::model::{Scalar, State, state_struct};
use crate::sims::nuclei::mixing::{HISTORY_SLOTS, HistoryEntry};

/// The state, unpacked.
pub struct Solutions {
    pub step: u64,
    /// The precision that the last iteration was computed in.
    pub precision: Precision,
    /// An entry for each solve.
    pub outcomes: Vec<AxialOutcome>,
    /// For each slot, the densities that its next iteration starts from.
    pub densities: Vec<Densities>,
    /// The history of the mixing, slot after slot.
    pub histories: Vec<HistoryEntry>,
}

impl Solutions {
    pub fn initial(problems: &[Problem], slots: usize, grid: &Grid) -> Self {
        Self {
            step: 0,
            precision: Precision::Double,
            outcomes: bytemuck::zeroed_vec(problems.len()),
            densities: problems[..slots].iter().map(|problem| problem.initial_densities(grid)).collect(),
            histories: bytemuck::zeroed_vec(slots * HISTORY_SLOTS * Densities::site_count(grid)),
        }
    }

    pub fn of(state: &State, grid: &Grid) -> Self {
        let stored = DeformedState::of(state);
        Self {
            step: state.step,
            precision: stored.precision(),
            outcomes: stored.outcomes(),
            densities: Densities::of_slots(&bytemuck::pod_collect_to_vec(stored.densities), grid),
            histories: bytemuck::pod_collect_to_vec(stored.histories),
        }
    }

    /// The sites of all slots, one after another.
    pub fn sites(&self) -> Vec<DVec4> {
        self.densities.iter().flat_map(|densities| &densities.0).copied().collect()
    }

    pub fn pack(&self) -> State {
        let sites = self.sites();
        let stored = DeformedState {
            outcomes: bytemuck::cast_slice(&self.outcomes),
            densities: bytemuck::cast_slice(&sites),
            histories: bytemuck::cast_slice(&self.histories),
            words_per_real: Scalar(self.precision.words() as u32),
        };
        stored.add_to(State::new(self.step, self.step as f64))
    }
}

state_struct! {
    /// [`Solutions`] as they are stored. A state's words are not aligned for `f64`, so the methods copy what they read.
    pub struct DeformedState<'a> {
        outcomes: &'a [u32] = "outcomes",
        densities: &'a [u32] = "densities",
        histories: &'a [u32] = "histories",
        /// 1 if the last iteration was computed in `f32`, or 2 for `f64`.
        words_per_real: Scalar<u32> = "words_per_real",
    }
}

impl DeformedState<'_> {
    /// The outcomes of all solves.
    pub fn outcomes(&self) -> Vec<AxialOutcome> {
        bytemuck::pod_collect_to_vec(self.outcomes)
    }

    /// The outcomes of one `nucleus` from each of its starting shapes, where there are so many `nuclei`.
    pub fn outcomes_of(&self, nucleus: usize, nuclei: usize) -> Vec<AxialOutcome> {
        let words = self.outcomes.len() / nuclei;
        bytemuck::pod_collect_to_vec(&self.outcomes[nucleus * words..][..words])
    }

    /// The densities that the next iteration in a `slot` starts from.
    pub fn densities(&self, slot: usize, grid: &Grid) -> Densities {
        let words = Densities::site_count(grid) * size_of::<DVec4>() / size_of::<u32>();
        Densities(bytemuck::pod_collect_to_vec(&self.densities[slot * words..][..words]))
    }

    /// The precision that the last iteration was computed in.
    pub fn precision(&self) -> Precision {
        Precision::of_words(self.words_per_real.0)
    }
}
