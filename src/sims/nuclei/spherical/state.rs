//! What changes from one iteration to the next. It is stored in `f64`, whichever precision computed it.

use super::fields::{Densities, History, initial_densities};
use crate::gpu::Precision;
use crate::model::{Scalar, State, state_struct};
use crate::sims::nuclei::nuclide::Nuclide;
use crate::sims::nuclei::outcome::{MAX_ITERATIONS, Outcome, read_record};

/// The state, unpacked. Each list has an entry for each nucleus.
pub struct Solutions {
    pub step: u64,
    /// The precision that the last iteration was computed in.
    pub precision: Precision,
    /// The densities that the next iteration starts from.
    pub densities: Vec<Densities>,
    pub outcomes: Vec<Outcome>,
    /// The energy after each iteration so far.
    pub energies: Vec<[f64; MAX_ITERATIONS]>,
    pub histories: Vec<History>,
}

impl Solutions {
    pub fn initial(nuclides: &[Nuclide]) -> Self {
        Self {
            step: 0,
            precision: Precision::Double,
            densities: nuclides.iter().map(initial_densities).collect(),
            outcomes: bytemuck::zeroed_vec(nuclides.len()),
            energies: bytemuck::zeroed_vec(nuclides.len()),
            histories: bytemuck::zeroed_vec(nuclides.len()),
        }
    }

    pub fn of(state: &State) -> Self {
        let stored = NucleiState::of(state);
        Self {
            step: state.step,
            precision: stored.precision(),
            densities: bytemuck::pod_collect_to_vec(stored.densities),
            outcomes: stored.outcomes(),
            energies: bytemuck::pod_collect_to_vec(stored.energies),
            histories: bytemuck::pod_collect_to_vec(stored.histories),
        }
    }

    pub fn pack(&self) -> State {
        let stored = NucleiState {
            densities: bytemuck::cast_slice(&self.densities),
            outcomes: bytemuck::cast_slice(&self.outcomes),
            energies: bytemuck::cast_slice(&self.energies),
            histories: bytemuck::cast_slice(&self.histories),
            words_per_real: Scalar(self.precision.words() as u32),
        };
        stored.add_to(State::new(self.step, self.step as f64))
    }
}

state_struct! {
    /// [`Solutions`] as they are stored. A state's words are not aligned for `f64`, so the methods copy what they read.
    pub struct NucleiState<'a> {
        densities: &'a [u32] = "densities",
        outcomes: &'a [u32] = "outcomes",
        energies: &'a [u32] = "energies",
        histories: &'a [u32] = "histories",
        /// 1 if the last iteration was computed in `f32`, or 2 for `f64`.
        words_per_real: Scalar<u32> = "words_per_real",
    }
}

impl NucleiState<'_> {
    /// The outcomes of all the nuclei.
    pub fn outcomes(&self) -> Vec<Outcome> {
        bytemuck::pod_collect_to_vec(self.outcomes)
    }

    pub fn outcome(&self, nucleus: usize) -> Outcome {
        read_record(self.outcomes, nucleus)
    }

    /// The densities that a nucleus's next iteration starts from.
    pub fn densities(&self, nucleus: usize) -> Densities {
        read_record(self.densities, nucleus)
    }

    /// A nucleus's energy after each iteration so far.
    pub fn energies(&self, nucleus: usize) -> Vec<f64> {
        let slots: [f64; MAX_ITERATIONS] = read_record(self.energies, nucleus);
        slots[..self.outcome(nucleus).iterations as usize].to_vec()
    }

    /// The precision that the last iteration was computed in.
    pub fn precision(&self) -> Precision {
        Precision::of_words(self.words_per_real.0)
    }
}
