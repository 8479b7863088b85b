//! Turning wall time into steps, for a run that is being watched.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A late frame earns no more than this much wall time, so a slow simulation runs slowly rather than spiralling.
const MAX_CREDIT: Duration = Duration::from_millis(200);
/// The ratio to real time is averaged over this long.
const RATIO_SPAN: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub(super) struct Pacer {
    /// Simulated seconds that are due but have not been started.
    owed: f64,
    /// When the run stood at which simulated time, lately.
    progress: VecDeque<(Instant, f64)>,
}

impl Pacer {
    /// Grants `elapsed` wall time at `pace` simulated seconds per second.
    pub fn grant(&mut self, elapsed: Duration, pace: f64, step_time: f64) {
        let max_owed = pace * MAX_CREDIT.as_secs_f64() + step_time;
        self.owed = (self.owed + pace * elapsed.as_secs_f64()).min(max_owed);
    }

    /// Grants all of `duration` at `pace`, for an owner that waits until the steps have been taken.
    pub fn grant_in_full(&mut self, duration: Duration, pace: f64) {
        self.owed += pace * duration.as_secs_f64();
    }

    /// How many whole steps of `step_time` have been granted and not spent.
    pub fn steps_due(&self, step_time: f64) -> u64 {
        (self.owed / step_time) as u64
    }

    /// Takes `steps` that have been started off what is owed.
    pub fn spend(&mut self, steps: u64, step_time: f64) {
        self.owed = (self.owed - steps as f64 * step_time).max(0.0);
    }

    /// Notes that the run now stands at this simulated `time`.
    pub fn observe(&mut self, time: f64) {
        self.progress.push_back((Instant::now(), time));
        while self.progress.len() > 2 && self.progress[0].0.elapsed() > RATIO_SPAN {
            self.progress.pop_front();
        }
    }

    /// Simulated seconds per wall second, lately.
    pub fn real_time_ratio(&self) -> Option<f64> {
        let &(first_at, first_time) = self.progress.front()?;
        let &(last_at, last_time) = self.progress.back()?;
        (last_time > first_time).then(|| (last_time - first_time) / (last_at - first_at).as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_of_a_step_carry_over_and_a_stall_earns_little() {
        let mut pacer = Pacer::default();
        let mut steps = 0;
        for _ in 0..64 {
            pacer.grant(Duration::from_secs(1) / 64, 0.5, 1.0 / 48.0);
            let due = pacer.steps_due(1.0 / 48.0);
            pacer.spend(due, 1.0 / 48.0);
            steps += due;
        }
        assert!((23..=24).contains(&steps), "{steps}");
        pacer.grant(Duration::from_secs(60), 0.5, 1.0 / 48.0);
        assert_eq!(pacer.steps_due(1.0 / 48.0), 5);
    }
}
