//! Which solve each slot works on at each step.
//!
//! A solve in progress needs a megabyte, and a step of thousands would take seconds. So a fixed number of slots share
//! them: slot s takes the solves s, s + slots, s + 2 slots and so on, each at the step after the last has finished. The
//! outcomes alone then say where every slot stands, on any backend.

use super::basis::level_count;
use super::fields::AxialOutcome;
use crate::model::{Batch, Params, Report};
use crate::sims::nuclei::outcome::{self, Status};
use crate::sims::nuclei::params::{BETA, CONSTRAINT, Eigensolver, SHELLS, SOLVER};

/// The beta2 of each starting shape that `beta=auto` tries: a sphere, two prolate shapes and an oblate one.
const AUTOMATIC_STARTS: [f64; MAX_STARTS] = [0.0, 0.15, 0.35, -0.2];
pub const MAX_STARTS: usize = 4;
/// This many slots fill the largest GPU.
const MAX_SLOTS: usize = 128;
/// A larger basis than one of so many shells gets fewer slots, so that they take the same memory.
const SHELLS_WITH_MAX_SLOTS: usize = 12;

/// A batch is typical if its slots had work for this fraction of its steps.
const MIN_BUSY_FRACTION: f64 = 0.7;

/// The beta2 of each shape that a nucleus starts from.
pub fn starting_shapes(params: &Params) -> Vec<f64> {
    params.get(CONSTRAINT).or(params.get(BETA)).map_or(AUTOMATIC_STARTS.to_vec(), |start| vec![start])
}

/// About how many entries the matrices of one species have.
fn rough_entry_count(shells: usize) -> usize {
    level_count(shells).pow(2) / (shells + 3)
}

/// The most slots for a basis of so many `shells`. It is a multiple of the number of starting shapes, so that a slot
/// keeps to one of them.
pub fn max_slots(shells: usize) -> usize {
    let fitting = MAX_SLOTS * rough_entry_count(SHELLS_WITH_MAX_SLOTS) / rough_entry_count(shells);
    fitting.min(MAX_SLOTS) / MAX_STARTS * MAX_STARTS
}

/// The peak host memory of a run of so many `nuclei`, in bytes.
pub fn bytes_needed(nuclei: u64, params: &Params) -> f64 {
    /// A solve's problem and outcome, in the stepper and in several states.
    const BYTES_PER_SOLVE: f64 = 1500.0;
    /// A slot's densities and history, in the stepper and in several states, and its share of the matrices being solved.
    const BYTES_PER_SLOT_AND_ENTRY: f64 = 55.0;
    /// The matrices and vectors that a hybrid brings to the host.
    const HYBRID_BYTES_PER_SLOT_AND_ENTRY: f64 = 70.0;
    let shells = params.get(SHELLS);
    let solves = nuclei as f64 * starting_shapes(params).len() as f64;
    let entries = rough_entry_count(shells.max(SHELLS_WITH_MAX_SLOTS)) as f64;
    let for_hybrid = if params.get(SOLVER) == Eigensolver::Resident { 0.0 } else { HYBRID_BYTES_PER_SLOT_AND_ENTRY };
    solves * BYTES_PER_SOLVE + solves.min(max_slots(shells) as f64) * entries * (BYTES_PER_SLOT_AND_ENTRY + for_hybrid)
}

/// The solves are numbered nucleus after nucleus, each with all of its starting shapes.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub solves: usize,
    pub slots: usize,
    /// The number of starting shapes of each nucleus.
    pub starts: usize,
}

/// What the solves' counts of iterations say about the steps so far.
struct Timeline {
    /// For each slot, the steps in which it has had work.
    slot_steps: Vec<u64>,
    /// For each nucleus that has finished, the step at which it did, in rising order.
    finishing_steps: Vec<u64>,
}

/// Whether a nucleus still runs from any of its `starts`.
fn is_running(starts: &[AxialOutcome]) -> bool {
    starts.iter().any(|outcome| outcome.base.status() == Status::Running)
}

impl Schedule {
    /// The solve that is in `slot`: its first that has not finished, or else its last.
    pub fn solve_in(self, slot: usize, outcomes: &[AxialOutcome]) -> usize {
        let mut solve = slot;
        while outcomes[solve].base.status() != Status::Running && solve + self.slots < self.solves {
            solve += self.slots;
        }
        solve
    }

    fn timeline(self, outcomes: &[AxialOutcome]) -> Timeline {
        let mut slot_steps = vec![0; self.slots];
        let mut finishing_steps = Vec::new();
        for (nucleus, starts) in outcomes.chunks(self.starts).enumerate() {
            let mut last_step = 0;
            for (solve, outcome) in (nucleus * self.starts..).zip(starts) {
                slot_steps[solve % self.slots] += outcome.base.iterations as u64;
                last_step = last_step.max(slot_steps[solve % self.slots]);
            }
            if !is_running(starts) {
                finishing_steps.push(last_step);
            }
        }
        finishing_steps.sort_unstable();
        Timeline { slot_steps, finishing_steps }
    }

    /// The number of nuclei that have not finished.
    pub fn count_running(self, outcomes: &[AxialOutcome]) -> usize {
        outcomes.chunks(self.starts).filter(|starts| is_running(starts)).count()
    }

    /// The report of a `batch` whose steps were all taken, and left these `outcomes`. Steps after the last nucleus had
    /// finished do not count, unless the batch asked for them.
    pub fn report(self, batch: &Batch, outcomes: &[AxialOutcome]) -> Report {
        let nuclei = self.solves / self.starts;
        let Timeline { slot_steps, finishing_steps } = self.timeline(outcomes);
        let mut last_step = batch.first_step + batch.steps;
        if finishing_steps.len() == nuclei && !batch.repeats_when_solved {
            last_step = finishing_steps[nuclei - 1].clamp(batch.first_step, last_step);
        }

        let running_after = |step| (nuclei - finishing_steps.partition_point(|&finish| finish <= step)) as u32;
        let counts: Vec<u32> = (batch.first_step + 1..=last_step).map(running_after).collect();
        let report = outcome::report(last_step, (nuclei - finishing_steps.len()) as u32, &counts);

        let iterations: u64 = slot_steps.iter().map(|steps| steps.saturating_sub(batch.first_step)).sum();
        let is_busy = iterations as f64 >= MIN_BUSY_FRACTION * (self.slots * counts.len()) as f64;
        Report { is_winding_down: !is_busy && !batch.repeats_when_solved, ..report }
    }
}
