//! A lane's compute time: what each stretch of steps costs, and how much the lane has been charged so far.
//!
//! A stretch is charged at its median step, so that a hiccup of the machine does not decide a race. All times are in
//! seconds, and a cost is the time of one step.

use std::collections::VecDeque;

use crate::model::{Cost, step_quantile};

/// When this many charges are kept, neighbours are merged in pairs.
const MAX_CHARGES: usize = 4096;
/// A clock that is too coarse for a step reads zero, at which a lane would never use up its time.
const MIN_COST: f64 = 1e-9;

/// Steps that have been timed together. They begin where the previous stretch ends.
#[derive(Clone, Copy)]
struct Stretch {
    last_step: u64,
    cost: f64,
}

pub(super) struct Ledger {
    /// The step up to which the lane has been charged.
    charged_step: u64,
    charged_seconds: f64,
    charges: Vec<Cost>,
    /// The stretches after `charged_step` that have been timed.
    ahead: VecDeque<Stretch>,
    /// The cost of the latest stretch, or else an estimate.
    latest_cost: Option<f64>,
}

impl Ledger {
    pub fn new(first_step: u64) -> Self {
        Self {
            charged_step: first_step,
            charged_seconds: 0.0,
            charges: Vec::new(),
            ahead: VecDeque::new(),
            latest_cost: None,
        }
    }

    /// What the lane's next step should cost.
    pub fn cost(&self) -> Option<f64> {
        self.ahead.front().map(|stretch| stretch.cost).or(self.latest_cost)
    }

    /// The cost of the median step that has been charged, or else the estimate.
    pub fn median_cost(&self) -> Option<f64> {
        step_quantile(self.charges.iter().copied(), 0.5).or(self.cost())
    }

    /// The compute time of a lane that stands at `step`. Steps that have not been charged count at the estimate.
    pub fn seconds_at(&self, step: u64) -> f64 {
        self.charged_seconds + (step - self.charged_step) as f64 * self.cost().unwrap_or(0.0)
    }

    /// Whether any stretch has been timed, rather than estimated.
    pub fn has_timed(&self) -> bool {
        !self.charges.is_empty() || !self.ahead.is_empty()
    }

    /// Notes a cost from a batch that was too short to be fair. Its steps are charged with the next stretch.
    pub fn estimate(&mut self, cost: f64) {
        self.latest_cost = Some(cost.max(MIN_COST));
    }

    /// Notes what the steps after the last stretch cost, up to `last_step`.
    pub fn add_stretch(&mut self, last_step: u64, cost: f64) {
        self.ahead.push_back(Stretch { last_step, cost: cost.max(MIN_COST) });
    }

    /// The last step of the stretch that the lane is in, if that has been timed ahead.
    pub fn end_of_stretch(&self) -> Option<u64> {
        self.ahead.front().map(|stretch| stretch.last_step)
    }

    /// Forgets the stretches that were timed ahead, since a change to the scene has outdated them.
    pub fn forget_ahead(&mut self) {
        self.latest_cost = self.cost();
        self.ahead.clear();
    }

    /// Charges the steps up to `step`, as far as they have been timed.
    pub fn charge_up_to(&mut self, step: u64) {
        while let Some(&Stretch { last_step, cost }) = self.ahead.front()
            && self.charged_step < step
        {
            let steps = last_step.min(step).saturating_sub(self.charged_step);
            self.charge(steps, cost);
            if self.charged_step >= last_step {
                self.ahead.pop_front();
            }
        }
    }

    fn charge(&mut self, steps: u64, cost: f64) {
        let seconds = steps as f64 * cost;
        self.charged_step += steps;
        self.charged_seconds += seconds;
        self.latest_cost = Some(cost);

        if self.charges.len() == MAX_CHARGES {
            let merge = |&[mut first, second]: &[Cost; 2]| {
                first.add(second);
                first
            };
            self.charges = self.charges.as_chunks().0.iter().map(merge).collect();
        }
        self.charges.push(Cost { steps, seconds, ..Cost::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_charged_at_the_cost_of_their_own_stretch() {
        let mut ledger = Ledger::new(100);
        ledger.estimate(8.0);
        assert_eq!(ledger.seconds_at(102), 16.0);

        ledger.add_stretch(110, 0.5);
        ledger.add_stretch(140, 2.0);
        ledger.charge_up_to(102);
        assert_eq!(ledger.seconds_at(102), 1.0);
        ledger.charge_up_to(125);
        assert_eq!(ledger.seconds_at(125), 10.0 * 0.5 + 15.0 * 2.0);
        assert_eq!(ledger.median_cost(), Some(2.0));
        assert_eq!(ledger.end_of_stretch(), Some(140));
    }

    #[test]
    fn a_long_race_keeps_its_total_and_its_median_in_bounded_memory() {
        let mut ledger = Ledger::new(0);
        for step in 1..=30_000 {
            ledger.add_stretch(step, if step <= 20_000 { 1.0 } else { 4.0 });
            ledger.charge_up_to(step);
        }
        assert_eq!(ledger.seconds_at(30_000), 60_000.0);
        assert_eq!(ledger.median_cost(), Some(1.0));
        assert!(ledger.charges.len() <= MAX_CHARGES);
    }
}
