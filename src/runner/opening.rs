//! Building a scene while the run goes on, and then replacing the run by it.

use std::time::Instant;

use anyhow::{Result, anyhow};

use super::advisor::Advisor;
use super::pacing::Pacer;
use super::{Aim, Job, Mode, Notice, Prepared, Run, Runner, prepare, prepare_to_resume};
use crate::columns::ChoiceNeeded;
use crate::model::{Scene, Snapshot, Stage, check_memory_with_gpu};
use crate::select::{Backend, Policy, decide};

pub(super) struct Opening {
    scene: Scene,
    job: Job<Prepared>,
    since: Instant,
    /// Whether the scene's own policy and thresholds take over once it opens.
    pub brings_policy: bool,
    /// Set for a run that an undo brings back: the step that it catches up to.
    pub undoes_to: Option<u64>,
}

impl Runner {
    /// The scene that is being built, and what is being done to it.
    pub fn opening(&self) -> Option<(&Scene, Stage)> {
        self.opening.as_ref().map(|opening| (&opening.scene, opening.job.stage()))
    }

    pub(super) fn open(&mut self, mut scene: Scene) {
        scene.start_over();
        let to_build = scene.clone();
        let shares_memory = self.policy.forced() == Some(Backend::Gpu) && self.machine.has_shared_memory();
        // Only a command fails without the GPU. A window goes on on the CPU.
        let must_fit_gpu = shares_memory && !matches!(self.mode, Mode::Watched);
        let job = Job::spawn(&self.machine, move |task| {
            if must_fit_gpu {
                check_memory_with_gpu(&to_build)?;
            }
            prepare(to_build, task)
        });
        self.opening = Some(Opening { scene, job, since: Instant::now(), brings_policy: false, undoes_to: None });
    }

    pub(super) fn resume(&mut self, snapshot: Snapshot, undoes_to: Option<u64>) {
        let scene = snapshot.scene.clone();
        let job = Job::spawn(&self.machine, move |task| prepare_to_resume(snapshot, task));
        self.opening = Some(Opening { scene, job, since: Instant::now(), brings_policy: false, undoes_to });
    }

    pub(super) fn update_opening(&mut self) {
        let Some(result) = self.opening.as_ref().and_then(|opening| opening.job.poll()) else { return };
        let Some(opening) = self.opening.take() else { return };
        if result.is_ok() && opening.brings_policy {
            self.take_policy(&opening.scene);
        }
        let begun = result.and_then(|prepared| match opening.undoes_to {
            Some(step) => self.replace_run(prepared, opening.since).map(|run| run.catches_up_to = step),
            None => self.begin(prepared, opening.since),
        });
        match begun {
            Ok(()) => {}
            Err(error) if error.is::<ChoiceNeeded>() => {
                self.notices.push(Notice::ChoiceNeeded(Box::new(opening.scene), error))
            }
            Err(error) => self.notices.push(Notice::Error(error)),
        }
    }

    pub(super) fn take_policy(&mut self, scene: &Scene) {
        (self.policy, self.thresholds, self.playback.paused) =
            (scene.policy, scene.thresholds_over(self.thresholds), false);
    }

    /// Replaces the run by a prepared one. If the old one has strokes, that can be undone.
    pub(super) fn begin(&mut self, prepared: Prepared, since: Instant) -> Result<()> {
        let before = self.moment_with_strokes();
        let had_paint = self.run().is_some_and(|run| run.scene.timeline.has_paint());
        let has_paint = self.replace_run(prepared, since)?.scene.timeline.has_paint();
        if let Some(moment) = before {
            self.undo_history.remember(moment);
            if had_paint && !has_paint {
                self.notices.push(Notice::Remark("Ctrl+Z goes back to what you painted".to_owned()));
            }
        }
        Ok(())
    }

    fn replace_run(&mut self, prepared: Prepared, since: Instant) -> Result<&mut Run> {
        let Prepared { setup, start } = &prepared;
        self.gpu_obstacle = self.machine.gpu_obstacle(&start.scene, &**setup);
        if let Err(error) = self.check_policy(self.policy) {
            // A window that is already running something goes on to the new scene, and says why the GPU is out.
            self.run.as_ref().ok_or_else(|| anyhow!("{error}"))?;
            self.notices.push(Notice::Error(error));
            self.policy = Policy::Rules;
        }
        let work = self.work_of(&start.scene, &**setup);
        let (situation, auto) =
            (self.situation_of(&start.scene, &**setup, start.series.recent()), work.auto(&self.profile, &start.state));
        let backend = decide(self.policy, &situation, &self.thresholds, &auto).backend;
        let (asked, built) = (start.scene.size, setup.outline().size as u64);

        if built > 2 * asked && setup.outline().file_elements.is_none() && start.scene.size_override().is_none() {
            self.notices.push(Notice::Warning(format!(
                "the size is {built} rather than {asked}, the smallest that resolves this scene's shape"
            )));
        }
        self.notices.extend(setup.outline().tables.iter().map(|table| Notice::Remark(table.sentence())));
        self.notices.extend(start.scene.format_warning().map(Notice::Warning));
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
        let run = Run::new(&self.machine, prepared, backend, auto, self.mode, since)?;
        self.advisor = Some(advisor);
        self.survey.take_if(|survey| survey.aim == Aim::Crossover);
        (self.comparison, self.wants_comparison, self.pacer, self.single_steps) = (None, false, Pacer::default(), 0);
        self.generation += 1;
        Ok(self.run.insert(run))
    }
}
