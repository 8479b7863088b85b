//! The runner's side of choosing a backend: what the selector is shown, and what is done to inform it.

use super::advisor::Advisor;
use super::pacing::{NOMINAL_BATCH_STEPS, pace};
use super::work::Work;
use super::{Mode, Notice, Runner};
use crate::model::{Scene, Series, Setup};
use crate::select::{Backend, Decision, Policy, Situation, decide};

/// A paced batch is taken to be a frame's steps at this frame rate.
const NOMINAL_FRAME_RATE: f64 = 60.0;
/// In seconds: a run with less left than this is not worth a probe.
const SHORTEST_PROBED_RUN: f64 = 0.5;

impl Runner {
    /// What the selector sees of the present run.
    pub fn situation(&self) -> Option<Situation> {
        self.run().map(|run| Situation {
            running: Some(run.backend()),
            ..self.situation_of(&run.scene, &*run.setup, run.samples.series().recent())
        })
    }

    pub fn decision(&self) -> Option<Decision> {
        Some(decide(self.policy(), &self.situation()?, &self.thresholds(), &self.run()?.auto))
    }

    /// What Auto would start the run on, knowing what it knows now.
    pub fn advice(&self) -> Option<Decision> {
        Some(decide(
            Policy::Auto,
            &Situation { running: None, ..self.situation()? },
            &self.thresholds(),
            &self.run()?.auto,
        ))
    }

    /// The steps of a frame, where the pace holds a run back.
    fn paced_steps(&self, scene: &Scene, setup: &dyn Setup) -> Option<u64> {
        let steps = pace(scene, setup) * self.playback().multiplier / NOMINAL_FRAME_RATE / setup.outline().step_time;
        (matches!(self.mode, Mode::Watched) && !self.playback().flat_out).then(|| (steps.ceil() as u64).max(1))
    }

    pub(super) fn work_of(&self, scene: &Scene, setup: &dyn Setup) -> Work {
        Work::new(
            scene,
            setup.outline(),
            self.paced_steps(scene, setup).unwrap_or(NOMINAL_BATCH_STEPS),
            self.playback().stepping,
        )
    }

    pub(super) fn situation_of(&self, scene: &Scene, setup: &dyn Setup, series: &Series) -> Situation {
        let natural = match self.mode {
            Mode::Watched => self.paced_steps(scene, setup).unwrap_or(NOMINAL_BATCH_STEPS),
            Mode::Unwatched { .. } => scene.end.steps_left(0, 0.0, setup.outline().step_time).min(NOMINAL_BATCH_STEPS),
        };
        self.machine.situation(
            setup.workload(series),
            self.playback().stepping.fixed_steps().unwrap_or(natural),
            self.gpu_obstacle().is_none(),
        )
    }

    /// Moves the probe and the check of the GPU along, and starts those that are due.
    pub(super) fn advise(&mut self) {
        let Some((run, situation)) = self.run().zip(self.situation()) else { return };
        let (work, paced_steps) = (self.work_of(&run.scene, &*run.setup), self.paced_steps(&run.scene, &*run.setup));
        let steps_left = match self.mode {
            Mode::Watched => u64::MAX,
            Mode::Unwatched { goal, .. } => goal.steps_left(run.step(), run.time(), run.engine.step_time),
        };
        let is_worth_probing = self.policy() == Policy::Auto
            && self.is_playing()
            && !self.is_recording
            && run.auto.settled_cost().is_some_and(|seconds| seconds * steps_left as f64 > SHORTEST_PROBED_RUN);
        let (allowed, is_free, is_forced) =
            (situation.allowed(&self.thresholds()), !self.is_studying(), self.policy().forced().is_some());
        let wants_gpu = !is_forced && self.decision().is_some_and(|decision| decision.backend == Backend::Gpu);

        let Some((run, advisor)) = self.run.as_mut().zip(self.advisor.as_mut()) else { return };
        if work != advisor.work {
            advisor.restart(work, run, &self.profile);
        }
        if !is_free || steps_left == 0 && !advisor.holds_the_run() {
            advisor.cancel_probes();
        }
        advisor.update(run, &mut self.profile, self.turns.is_drawing());
        self.awaits_check = wants_gpu && !advisor.has_checked_gpu(&self.machine, &run.scene, &self.profile);
        if is_free && !self.awaits_check {
            let wanted = run.auto.wanted_probe(allowed).filter(|_| is_worth_probing);
            advisor.start_probe(&self.machine, run, wanted, paced_steps);
        }
        let mistake = advisor.work.gpu_mistake(&self.profile).or_else(|| advisor.gpu_failure.clone());
        if let Some(mistake) = mistake.filter(|_| self.gpu_obstacle.is_none() && !is_forced) {
            self.notices.push(Notice::Warning(format!("the GPU is ruled out: {mistake}")));
            (self.gpu_obstacle, self.awaits_check) = (Some(mistake), false);
        }
    }

    /// Starts Auto afresh from the profile, after that has been forgotten. The GPU has to pass its check again.
    pub(super) fn reread_profile(&mut self) {
        if let Some((run, advisor)) = self.run.as_mut().zip(self.advisor.as_mut()) {
            *advisor = Advisor::new(advisor.work.clone());
            advisor.restart(advisor.work.clone(), run, &self.profile);
            self.gpu_obstacle = self.machine.gpu_obstacle(&run.scene, &*run.setup);
        }
    }
}
