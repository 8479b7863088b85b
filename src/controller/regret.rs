//! Scoring Rules and Auto against each fixed backend, on the same steps.
//!
//! Auto with no profile goes first, and sets the pace: a leg at a time, every other contender then takes the same
//! steps.
//! Taking turns spreads a machine's changes of speed over all of them. Each contender is a whole controller, so that
//! its probes, checks and switches count against it as they would for a user.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use super::command::Command;
use super::controller::Controller;
use crate::model::Goal;
use crate::player::{Mode, Playback};
use crate::run::{Machine, Prepared, Run};
use crate::select::{Backend, Policy, Profile};

/// The first leg lasts the whole time divided by this.
const FIRST_LEG_DIVISOR: u32 = 8;
/// Each later leg lasts the whole time divided by this.
const LATER_LEG_DIVISOR: u32 = 40;
/// A contender that takes this many times as long as cold Auto is stopped, and its time is projected.
const MAX_TIME_RATIO: f64 = 1.4;

#[derive(Serialize)]
pub struct Score {
    pub scene: String,
    pub size: usize,
    pub steps: u64,
    pub policy: &'static str,
    /// The wall time of the steps, with probes, checks and switches included.
    pub seconds: f64,
    /// `seconds` over the best fixed backend's, less one.
    pub regret: f64,
    /// Whether the contender was stopped early, so that `seconds` is extrapolated.
    pub is_projected: bool,
    pub switches: u64,
    /// The backend that the contender ended on.
    pub backend: Backend,
}

struct Contender {
    name: &'static str,
    controller: Controller,
    /// What the first leg will open, since getting a backend ready counts too.
    unopened: Option<Prepared>,
    seconds: f64,
    is_stopped: bool,
}

impl Contender {
    fn new(name: &'static str, machine: &Machine, prepared: &Prepared, policy: Policy, profile: Profile) -> Self {
        let mode = Mode::until(Goal::default());
        let mut controller = Controller::new(machine.clone(), mode, policy, prepared.start.scene.thresholds);
        *controller.tuner_mut().profile_mut() = profile;
        Self { name, controller, unopened: Some(prepared.clone()), seconds: 0.0, is_stopped: false }
    }

    fn step(&self) -> u64 {
        self.controller.run().map_or(0, Run::step)
    }

    /// Steps on to `goal`, or until `time_limit` has passed and it has taken a step.
    fn run_leg(&mut self, goal: Goal, time_limit: Duration) -> Result<()> {
        let started = Instant::now();
        let first_step = self.step();
        self.controller.set_mode(Mode::until(goal));
        self.controller.send(Command::SetPlayback(Playback::default()));
        if let Some(prepared) = self.unopened.take() {
            self.controller.send(Command::OpenPrepared(Box::new(prepared)));
        }

        self.controller.update();
        while self.controller.is_busy() {
            if started.elapsed() > time_limit && self.step() > first_step {
                // The batches in flight are let finish, since cutting one short would waste it.
                self.controller.set_mode(Mode::until(Goal::steps(0)));
            }
            self.controller.wait();
        }
        self.seconds += started.elapsed().as_secs_f64();
        self.controller.take_error()
    }

    /// The time that `steps` took, or would have taken.
    fn seconds_for(&self, steps: u64) -> f64 {
        self.seconds * steps as f64 / self.step() as f64
    }

    fn score(&self, steps: u64, best_seconds: f64) -> Result<Score> {
        let run = self.controller.run().context("a contender did not start")?;
        let seconds = self.seconds_for(steps);
        Ok(Score {
            scene: run.scene().name.clone(),
            size: run.description().size,
            steps,
            policy: self.name,
            seconds,
            regret: seconds / best_seconds - 1.0,
            is_projected: self.is_stopped,
            switches: run.timings().switch_count,
            backend: run.backend(),
        })
    }
}

/// Scores each of `backends`, Rules, Auto with a saved profile, and Auto with none. Blocks for a few times `duration`.
/// The saved profile is what cold Auto has learned in its first leg.
pub fn score_policies(
    machine: &Machine,
    prepared: &Prepared,
    backends: &[Backend],
    duration: Duration,
) -> Result<Vec<Score>> {
    let mut cold = Contender::new("auto, cold", machine, prepared, Policy::Auto, Profile::default());
    cold.run_leg(Goal::default(), duration / FIRST_LEG_DIVISOR)?;

    let fixed = backends.iter().map(|&backend| (backend.name(), Policy::Fixed(backend)));
    let policies = fixed.chain([("rules", Policy::Rules), ("auto, saved", Policy::Auto)]);
    let learned = cold.controller.tuner().profile();
    let mut rivals: Vec<_> =
        policies.map(|(name, policy)| Contender::new(name, machine, prepared, policy, learned.clone())).collect();

    loop {
        for rival in rivals.iter_mut().filter(|rival| !rival.is_stopped) {
            let seconds_allowed = (MAX_TIME_RATIO * cold.seconds - rival.seconds).max(0.0);
            rival.run_leg(Goal::steps(cold.step()), Duration::from_secs_f64(seconds_allowed))?;
            rival.is_stopped = rival.step() < cold.step();
        }
        let Some(time_left) = duration.checked_sub(Duration::from_secs_f64(cold.seconds)) else { break };
        cold.run_leg(Goal::default(), time_left.min(duration / LATER_LEG_DIVISOR))?;
    }

    let steps = cold.step();
    let fixed_seconds = rivals[..backends.len()].iter().map(|rival| rival.seconds_for(steps));
    let best_seconds = fixed_seconds.fold(f64::INFINITY, f64::min);
    rivals.iter().chain([&cold]).map(|contender| contender.score(steps, best_seconds)).collect()
}
