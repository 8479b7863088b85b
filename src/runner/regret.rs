//! Scoring Rules and Auto against each fixed backend, on the same steps.
//!
//! Auto with no profile goes first, and sets the pace: a leg at a time, every other contender then takes the same steps.
//! Taking turns spreads a machine's changes of speed over all of them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Command, Machine, Mode, Playback, Prepared, Runner};
use crate::model::Goal;
use crate::select::{Backend, Policy, Profile};

/// The first leg, and each later one, is one of so many parts of the whole.
const FIRST_LEG: u32 = 8;
const LEGS: u32 = 40;
/// A contender that takes so many times as long as cold Auto is stopped, and its time is projected.
const HOPELESS: f64 = 1.4;

#[derive(Serialize)]
pub struct Score {
    pub scene: String,
    pub size: usize,
    pub steps: u64,
    pub policy: &'static str,
    /// Probes, checks and moves included.
    pub seconds: f64,
    /// Over the best fixed backend's time, less one.
    pub regret: f64,
    pub is_projected: bool,
    pub switches: u64,
    /// The last one used.
    pub backend: Backend,
}

struct Contender {
    name: &'static str,
    runner: Runner,
    unopened: Option<Prepared>,
    seconds: f64,
    is_stopped: bool,
}

impl Contender {
    fn new(name: &'static str, machine: &Machine, prepared: &Prepared, policy: Policy, profile: Profile) -> Self {
        let mode = Mode::until(Goal::default());
        let mut runner = Runner::new(machine.clone(), mode, policy, prepared.start.scene.thresholds);
        runner.profile = profile;
        Self { name, runner, unopened: Some(prepared.clone()), seconds: 0.0, is_stopped: false }
    }

    fn step(&self) -> u64 {
        self.runner.run().map_or(0, super::Run::step)
    }

    /// Steps on to `goal`, or until `limit` has passed and it has taken a step.
    fn play(&mut self, goal: Goal, limit: Duration) -> Result<()> {
        let (started, first) = (Instant::now(), self.step());
        self.runner.mode = Mode::until(goal);
        self.runner.send(Command::SetPlayback(Playback::default()));
        if let Some(prepared) = self.unopened.take() {
            self.runner.send(Command::Begin(Box::new(prepared)));
        }
        self.runner.update();
        while self.runner.is_busy() {
            if started.elapsed() > limit && self.step() > first {
                // The batches in flight are let finish, since cutting one short would waste it.
                self.runner.mode = Mode::until(Goal::steps(0));
            }
            self.runner.wait();
        }
        self.seconds += started.elapsed().as_secs_f64();
        self.runner.take_error().map_or(Ok(()), Err)
    }
}

/// Blocks for a few times `duration`. The saved profile is what cold Auto has learned in its first leg.
pub fn score_policies(
    machine: &Machine,
    prepared: &Prepared,
    backends: &[Backend],
    duration: Duration,
) -> Result<Vec<Score>> {
    let mut cold = Contender::new("auto, cold", machine, prepared, Policy::Auto, Profile::default());
    cold.play(Goal::default(), duration / FIRST_LEG)?;
    let fixed = backends.iter().map(|&backend| (backend.name(), Policy::Fixed(backend)));
    let rivals = fixed.chain([("rules", Policy::Rules), ("auto, saved", Policy::Auto)]);
    let mut rivals: Vec<_> = rivals
        .map(|(name, policy)| Contender::new(name, machine, prepared, policy, cold.runner.profile.clone()))
        .collect();
    loop {
        for rival in rivals.iter_mut().filter(|rival| !rival.is_stopped) {
            rival.play(
                Goal::steps(cold.step()),
                Duration::from_secs_f64((HOPELESS * cold.seconds - rival.seconds).max(0.0)),
            )?;
            rival.is_stopped = rival.step() < cold.step();
        }
        let Some(left) = duration.checked_sub(Duration::from_secs_f64(cold.seconds)) else { break };
        cold.play(Goal::default(), left.min(duration / LEGS))?;
    }
    let (steps, size) = (cold.step(), prepared.setup.outline().size);
    let seconds = |contender: &Contender| contender.seconds * steps as f64 / contender.step() as f64;
    let best = rivals[..backends.len()].iter().map(seconds).fold(f64::INFINITY, f64::min);
    let score = |contender: &Contender| {
        let run = contender.runner.run().context("a contender did not start")?;
        let (policy, seconds, is_projected) = (contender.name, seconds(contender), contender.is_stopped);
        Ok(Score {
            scene: run.scene.name.clone(),
            size,
            steps,
            policy,
            seconds,
            regret: seconds / best - 1.0,
            is_projected,
            switches: run.timings.switch_count,
            backend: run.backend(),
        })
    };
    rivals.iter().chain([&cold]).map(score).collect()
}
