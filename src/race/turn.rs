//! One timed turn: a run steps as it would in a benchmark, until it has had its time.

use std::time::Duration;

use crate::model::{Cost, Goal, step_quantile};
use crate::run::{Run, RunEvent};

/// A turn is cut into this many batches, so that its median leaves out the first, which finds the caches cold.
const BATCHES_PER_TURN: f64 = 4.0;
const MIN_BATCH_SECONDS: f64 = 0.002;
/// The length of a batch in `tandem bench`.
const MAX_BATCH_SECONDS: f64 = 0.02;

pub(super) struct Turn {
    /// The compute time after which the turn ends, unless `goal` comes first.
    seconds: f64,
    goal: Goal,
    first_step: u64,
    /// The seconds per step that batches are planned by, until one has been timed.
    expected_cost: Option<f64>,
    warm_batches: Vec<Cost>,
}

impl Turn {
    pub fn new(run: &Run, seconds: f64, goal: Goal, expected_cost: Option<f64>) -> Self {
        Self { seconds, goal, first_step: run.step(), expected_cost, warm_batches: Vec::new() }
    }

    pub fn observe(&mut self, event: RunEvent) {
        if let RunEvent::Batch(sample) = event
            && sample.cost.warm
        {
            log::trace!("{}: {} steps in {} s", sample.backend, sample.cost.steps, sample.cost.seconds);
            self.warm_batches.push(sample.cost);
        }
    }

    /// The seconds of the turn's median step. Batches that shared their time with drawing count only if all did.
    pub fn cost(&self) -> Option<f64> {
        let batches = self.warm_batches.iter().copied();
        let undisturbed = batches.clone().filter(|batch| !batch.includes_drawing);
        step_quantile(undisturbed, 0.5).or_else(|| step_quantile(batches, 0.5))
    }

    /// Starts the batches that the turn still has time for. Returns whether it is over.
    pub fn start_batches(&self, run: &mut Run) -> bool {
        let measured = self.cost();
        let mut steps = measured.or(self.expected_cost).map_or(0, |cost| (self.seconds / cost).ceil() as u64);
        if measured.is_none() {
            // However short its time, a turn goes on until it has timed a warm step.
            steps = steps.max(run.step() - self.first_step + 1);
        }

        let batch_seconds = (self.seconds / BATCHES_PER_TURN).clamp(MIN_BATCH_SECONDS, MAX_BATCH_SECONDS);
        let steps_left = |run: &Run| steps.saturating_sub(run.committed_step() - self.first_step);
        while run.start_batch(self.goal, steps_left(run), Duration::from_secs_f64(batch_seconds)) > 0 {}
        run.is_idle()
    }
}
