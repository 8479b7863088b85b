//! Where a run is to stop: after a number of steps, or at a simulated time.

/// Where a run ends: at whichever limit comes first. Both count from the run's start. With neither, it never ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Goal {
    pub steps: Option<u64>,
    /// Seconds of simulated time.
    pub time: Option<f64>,
}

impl Goal {
    /// A step that ends within this fraction of the goal's time has reached it, whatever rounding did.
    const TIME_TOLERANCE: f64 = 1e-9;

    /// The end once so many steps are done.
    pub fn steps(steps: u64) -> Self {
        Self { steps: Some(steps), time: None }
    }

    /// The end at this simulated time.
    pub fn time(time: f64) -> Self {
        Self { steps: None, time: Some(time) }
    }

    /// The first multiple of `interval` that a run at `time` has not reached.
    pub(crate) fn next_multiple(interval: f64, time: f64) -> f64 {
        let next = (time / interval).floor() + 1.0;
        if Self::time(next * interval).is_reached(0, time) { (next + 1.0) * interval } else { next * interval }
    }

    /// This goal, with its limit on steps lowered to `last_step` if that comes earlier.
    pub(crate) fn with_max_steps(self, last_step: Option<u64>) -> Self {
        Self { steps: self.steps.into_iter().chain(last_step).min(), ..self }
    }

    /// The time from which no further step starts. It lies just before the goal's time, to allow for rounding, and is
    /// infinite if there is no limit on time.
    pub(crate) fn stop_time(self) -> f64 {
        self.time.map_or(f64::INFINITY, |time| time * (1.0 - Self::TIME_TOLERANCE))
    }

    pub(crate) fn is_reached(self, step: u64, time: f64) -> bool {
        self.steps.is_some_and(|steps| step >= steps) || time >= self.stop_time()
    }

    /// How much of the way to the goal a run at `step` and `time` has come. It is 0 for a goal with no limit.
    pub(crate) fn fraction_reached(self, step: u64, time: f64) -> f64 {
        let by_steps = self.steps.map_or(0.0, |steps| step as f64 / steps as f64);
        by_steps.max(self.time.map_or(0.0, |goal_time| time / goal_time))
    }

    /// About how many steps of `step_time` seconds remain for a run that is at `step` and `time`.
    pub(crate) fn steps_left(self, step: u64, time: f64, step_time: f64) -> u64 {
        let by_time = ((self.stop_time() - time) / step_time).ceil() as u64;
        let by_steps = self.steps.map_or(u64::MAX, |steps| steps.saturating_sub(step));
        by_time.min(by_steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_in_time_takes_a_whole_number_of_steps_despite_rounding() {
        for steps in 1..3000 {
            let goal = Goal::time(format!("{steps}e-4").parse().unwrap());
            assert_eq!(goal.steps_left(0, 0.0, 1e-4), steps);
            assert!(goal.is_reached(steps, steps as f64 * 1e-4));
            assert!(!goal.is_reached(steps - 1, (steps - 1) as f64 * 1e-4));
        }
    }
}
