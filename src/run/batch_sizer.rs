//! Sizing batches by measurement.

use std::time::Duration;

use crate::model::Cost;

/// A batch is at most this many times the largest that has been measured.
const MAX_GROWTH: u64 = 8;

/// Finds how many steps fill a time budget, starting from one step.
#[derive(Default)]
pub(super) struct BatchSizer {
    latest: Option<Cost>,
    /// The steps of the largest batch that has been measured.
    largest_measured: u64,
}

impl BatchSizer {
    pub fn has_measured(&self) -> bool {
        self.latest.is_some()
    }

    pub fn record(&mut self, cost: Cost) {
        self.largest_measured = self.largest_measured.max(cost.steps);
        self.latest = Some(cost);
    }

    /// How many times its reference time the latest batch took. `None` before the first, and on a CPU.
    pub fn slowdown(&self) -> Option<f64> {
        let cost = self.latest.filter(|cost| cost.traffic.reference_nanos > 0)?;
        Some(1e9 * cost.seconds / cost.traffic.reference_nanos as f64)
    }

    /// The steps that should fill `budget`, going by the latest batch. At least one.
    pub fn steps_for(&self, budget: Duration) -> u64 {
        let fitting = |cost: Cost| (budget.as_secs_f64() / cost.seconds * cost.steps as f64) as u64;
        self.latest.map_or(1, fitting).min(MAX_GROWTH * self.largest_measured).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_grow_to_the_budget_and_shrink_when_steps_slow_down() {
        let mut sizer = BatchSizer::default();
        let mut sizes = Vec::new();
        for seconds_per_step in [1.0 / 65536.0; 5].into_iter().chain([1.0; 2]) {
            let steps = sizer.steps_for(Duration::from_secs_f64(1.0 / 128.0));
            sizer.record(Cost { steps, seconds: steps as f64 * seconds_per_step, ..Cost::default() });
            sizes.push(steps);
        }
        assert_eq!(sizes, [1, 8, 64, 512, 512, 512, 1]);
    }
}
