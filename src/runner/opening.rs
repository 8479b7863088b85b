//! Building a scene while the run goes on, and then replacing the run by it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::advisor::Advisor;
use super::pacing::Pacer;
use super::{Aim, Job, Mode, Notice, Prepared, Run, Runner, prepare};
use crate::model::{Scene, Series, Stage, State};
use crate::select::{Backend, Policy, decide};

pub(super) struct Opening {
    scene: Scene,
    job: Job<Prepared>,
    since: Instant,
    /// Whether the scene's own policy and thresholds take over once it opens.
    pub brings_policy: bool,
}

impl Runner {
    /// The scene that is being built, and what is being done to it.
    pub fn opening(&self) -> Option<(&Scene, Stage)> {
        self.opening.as_ref().map(|opening| (&opening.scene, opening.job.stage()))
    }

    pub(super) fn open(&mut self, scene: Scene, resume: Option<(Arc<State>, Series)>) {
        let to_build = scene.clone();
        let job = Job::spawn(&self.machine, move |task| prepare(to_build, resume, task));
        self.opening = Some(Opening { scene, job, since: Instant::now(), brings_policy: false });
    }

    pub(super) fn update_opening(&mut self) {
        if let Some((result, opening)) = self
            .opening
            .as_ref()
            .and_then(|opening| opening.job.poll())
            .and_then(|result| Some((result, self.opening.take()?)))
        {
            if result.is_ok() && opening.brings_policy {
                self.take_policy(&opening.scene);
            }
            if let Err(error) = result.and_then(|prepared| self.begin(prepared, opening.since)) {
                self.notices.push(Notice::Error(error));
            }
        }
    }

    pub(super) fn take_policy(&mut self, scene: &Scene) {
        (self.policy, self.thresholds, self.playback.paused) =
            (scene.policy, scene.thresholds_over(self.thresholds), false);
    }

    /// Replaces the run by a prepared one.
    pub(super) fn begin(&mut self, prepared: Prepared, since: Instant) -> Result<()> {
        let Prepared { setup, start } = &prepared;
        self.gpu_obstacle = self.machine.obstacle(Backend::Gpu, &**setup);
        if let Err(error) = self.check_policy(self.policy) {
            // A window that is already running something goes on to the new scene, and says why the GPU is out.
            self.run.as_ref().ok_or_else(|| anyhow!("{error}"))?;
            self.notices.push(Notice::Error(error));
            self.policy = Policy::Rules;
        }
        let work = self.work_of(&start.scene, &**setup);
        let (situation, auto) =
            (self.situation_of(&start.scene, &**setup, &start.series), work.auto(&self.profile, &start.state));
        let backend = decide(self.policy, &situation, &self.thresholds, &auto).backend;
        let (asked, built) = (start.scene.size, setup.outline().size as u64);

        if built > 2 * asked && setup.outline().file_elements.is_none() && start.scene.size_override().is_none() {
            self.notices.push(Notice::Warning(format!(
                "the size is {built} rather than {asked}, the smallest that resolves this scene's shape"
            )));
        }
        self.notices.extend(setup.outline().warnings.iter().cloned().map(Notice::Warning));
        if self.run().is_none_or(|run| run.scene.name != start.scene.name) {
            // Looping would throw away a checkpoint that stands at the end.
            self.playback.looping = start.scene.loops && start.state.step == 0;
        }

        log::info!("opened {} at size {} on {backend}", start.scene.name, setup.outline().size);
        let mut advisor = Advisor::new(work);
        if matches!(self.mode, Mode::Watched) {
            advisor.unseen = Backend::ALL.into_iter().rev().filter(|other| *other != backend).collect();
        }
        let all_events = matches!(self.mode, Mode::Unwatched { all_events: true, .. });
        self.run = Some(Run::new(&self.machine, prepared, backend, auto, all_events, since)?);
        self.advisor = Some(advisor);
        self.survey.take_if(|survey| survey.aim == Aim::Crossover);
        (self.comparison, self.wants_comparison, self.pacer, self.single_steps) = (None, false, Pacer::default(), 0);
        self.generation += 1;
        Ok(())
    }
}
