//! The times of a field's steps.
//! They depend only on the problem and the step's number, never on where a run is to stop.
//!
//! Diffusion slows as it goes: after a time `t`, nothing is left that changes much faster than that. So the steps may
//! double in length again and again, each staying under a sixty-fourth of the time since the field was last disturbed.

use anyhow::{Result, ensure};

use super::state::{EvolvingState, Origin};
use crate::model::{Batch, Scalar, State};

/// Steps before the length doubles; twice as many at first. Backward Euler's error is then about 0.2% of the range.
const STEPS_PER_LEVEL: u64 = 64;

/// The lengths of the steps. A step of level `k` is `2^k` times as long as the first.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The length of the first step.
    pub first_step: f64,
    /// How many times the step's length doubles in all. With 0, the steps are uniform.
    pub max_level: u32,
}

impl Schedule {
    pub fn uniform(length: f64) -> Self {
        Self { first_step: length, max_level: 0 }
    }

    fn level_after(self, steps: u64) -> u32 {
        (steps / STEPS_PER_LEVEL).saturating_sub(1).min(self.max_level.into()) as u32
    }

    /// The time that the first `steps` steps take together.
    fn duration_of(self, steps: u64) -> f64 {
        let level = self.level_after(steps);
        (steps - STEPS_PER_LEVEL * u64::from(level)) as f64 * self.first_step * 2f64.powi(level as i32)
    }
}

/// Steps of one length, or a fraction of one such step.
#[derive(Clone, Copy)]
pub struct Steps {
    pub count: u64,
    /// Each step is `2^level` times as long as the first of the run.
    pub level: u32,
    /// The fraction of each step that is taken. It is below 1 only for a scheme that can stop between steps.
    pub fraction: f32,
    /// The time at which the first of them starts.
    pub start_time: f64,
}

/// A stepper's position in its [`Schedule`].
#[derive(Clone, Copy)]
pub struct Clock {
    schedule: Schedule,
    /// Whole steps since the run's start.
    pub step: u64,
    origin: Origin,
    /// The time that is reported in place of the last step's, while the field stands at a goal.
    pub stopped_at: Option<f64>,
}

impl Clock {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, step: 0, origin: Origin::default(), stopped_at: None }
    }

    pub fn of(state: &State, schedule: Schedule) -> Self {
        let Scalar(origin) = EvolvingState::of(state).origin.unwrap_or_default();
        Self { schedule, step: state.step, origin, stopped_at: Some(state.time) }
    }

    /// Fails if this is the clock of a damaged state.
    pub fn check(self) -> Result<()> {
        ensure!(self.origin.step <= self.step && self.origin.time.is_finite(), "its steps begin after its own");
        Ok(())
    }

    /// The origin that a state has to hold. Uniform steps need none, unless they have been restarted between two steps.
    pub fn stored_origin(self) -> Option<Origin> {
        (self.schedule.max_level > 0 || self.origin.time != 0.0).then_some(self.origin)
    }

    /// The time at the end of the last whole step.
    pub fn time(self) -> f64 {
        self.time_at(self.step)
    }

    pub fn reported_time(self) -> f64 {
        self.stopped_at.unwrap_or(self.time())
    }

    /// Reports the goal of `batch` as the time, if the last step ends there but for rounding.
    pub fn stop_if_at_goal(&mut self, batch: &Batch) {
        if self.time() >= batch.stop_time && batch.reaches(self.time()) {
            self.stopped_at = Some(batch.goal_time);
        }
    }

    fn time_at(self, step: u64) -> f64 {
        self.origin.time + self.schedule.duration_of(step - self.origin.step)
    }

    /// Starts from short steps again, since the field has been disturbed.
    pub fn restart(&mut self) {
        if self.schedule.max_level > 0 {
            self.origin = Origin { step: self.step, time: self.time() };
        }
    }

    /// Starts from short steps again, at the reported time. That may lie between two steps.
    pub fn restart_at_reported_time(&mut self) {
        self.origin = Origin { step: self.step, time: self.reported_time() };
    }

    /// The next whole step, if `batch` has room for it.
    /// Where `stops_between_steps`, it must also end by the batch's goal.
    pub fn next_step(self, batch: &Batch, stops_between_steps: bool) -> Option<Steps> {
        let fits = !stops_between_steps || batch.reaches(self.time_at(self.step + 1));
        (fits && self.time() < batch.stop_time).then(|| self.single_step(1.0))
    }

    /// The fraction of the next step that ends at the goal of `batch`, if the goal lies within that step.
    pub fn partial_step_to_goal(self, batch: &Batch) -> Option<Steps> {
        let start = self.time_at(self.step);
        let end = self.time_at(self.step + 1);
        (start < batch.stop_time && !batch.reaches(end))
            .then(|| self.single_step(((batch.goal_time - start) / (end - start)) as f32))
    }

    fn single_step(self, fraction: f32) -> Steps {
        Steps {
            count: 1,
            level: self.schedule.level_after(self.step - self.origin.step),
            fraction,
            start_time: self.time(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_add_up_and_stay_under_a_sixty_fourth_of_the_time_once_they_grow() {
        let schedule = Schedule { first_step: 0.25, max_level: 9 };
        let mut time = 0.0;
        for steps in 0..2000 {
            assert_eq!(schedule.duration_of(steps), time);
            let length = 0.25 * f64::from(1 << schedule.level_after(steps));
            assert!(length == 0.25 || length <= time / 64.0);
            time += length;
        }
        assert_eq!(schedule.level_after(2000), 9);
    }
}
