//! Turning wall time into steps, for a run that is being watched.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Stepping;
use crate::model::{Scene, Setup};

/// The batch that the rules assume of a run that goes flat out.
pub(super) const NOMINAL_BATCH_STEPS: u64 = 100;
/// A late frame earns no more than this much wall time, so a slow simulation runs slowly rather than spiralling.
const LONGEST_CREDIT: Duration = Duration::from_millis(200);
/// The ratio to real time is averaged over this long.
const RATIO_SPAN: Duration = Duration::from_millis(1500);

/// The simulated seconds per second at which a run is worth watching.
pub fn pace(scene: &Scene, setup: &dyn Setup) -> f64 {
    scene.pace * setup.outline().pace_factor.unwrap_or(1.0)
}

/// How the user wants the run to play.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    pub paused: bool,
    /// Times the scene's own pace.
    pub multiplier: f64,
    /// Ignore the pace, and step as fast as the backend can.
    pub flat_out: bool,
    /// Start over at the scene's end.
    pub looping: bool,
    pub stepping: Stepping,
}

impl Default for Playback {
    fn default() -> Self {
        Self { paused: false, multiplier: 1.0, flat_out: false, looping: false, stepping: Stepping::default() }
    }
}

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
        let most = pace * LONGEST_CREDIT.as_secs_f64() + step_time;
        self.owed = (self.owed + pace * elapsed.as_secs_f64()).min(most);
    }

    pub fn steps_due(&self, step_time: f64) -> u64 {
        (self.owed / step_time) as u64
    }

    pub fn spend(&mut self, steps: u64, step_time: f64) {
        self.owed = (self.owed - steps as f64 * step_time).max(0.0);
    }

    pub fn observe(&mut self, time: f64) {
        self.progress.push_back((Instant::now(), time));
        while self.progress.len() > 2 && self.progress.pop_front_if(|(at, _)| at.elapsed() > RATIO_SPAN).is_some() {}
    }

    /// Simulated seconds per wall second, lately.
    pub fn real_time_ratio(&self) -> Option<f64> {
        let (&(first_at, first), &(last_at, last)) = self.progress.front().zip(self.progress.back())?;
        (last > first).then(|| (last - first) / (last_at - first_at).as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_of_a_step_carry_over_and_a_stall_earns_little() {
        let (mut pacer, mut steps) = (Pacer::default(), 0);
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
