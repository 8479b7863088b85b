//! Stepping a run to its end, with the progress bar and the output folder that follow it.

use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::output_folder::OutputFolder;
use super::pictures::Photographer;
use crate::cli::args::RunArgs;
use crate::cli::{options, output};
use crate::controller::{Command, Controller, Notice, Summary};
use crate::model::{Goal, Scene, Snapshot, format_number};
use crate::player::{Mode, Playback};
use crate::run::{Machine, Run};
use crate::select::{Backend, Policy, Profile};
use crate::signals::stop_is_requested;
use crate::store::ResultsFolder;

pub struct Session {
    pub controller: Controller,
    pub goal: Goal,
    /// Dropped if it cannot be written, which leaves its last checkpoint as it is.
    out: Option<OutputFolder>,
    progress: ProgressBar,
    wall_s: f64,
}

impl Session {
    /// Builds the scene, and returns once it could take its first step.
    pub fn open(
        machine: Machine,
        profile: Profile,
        scene: Scene,
        resume: Option<Snapshot>,
        folder: Option<ResultsFolder>,
        args: &RunArgs,
        progress: ProgressBar,
    ) -> Result<Self> {
        let goal = scene.end;
        let resume_point = resume.as_ref().and_then(|snapshot| snapshot.resumed_from.clone());
        let mode = Mode::Unwatched { goal, logs: folder.is_some() };
        let mut controller = Controller::new(machine, mode, scene.policy, scene.thresholds);
        *controller.tuner_mut().profile_mut() = profile;
        controller.device_losses_mut().plan(options::rehearsed_losses()?);
        if args.pictures.record.is_some() {
            controller.tuner_mut().forbid_probes();
        }
        controller.send(Command::SetPlayback(Playback {
            paused: true,
            stepping: args.stepping.stepping(),
            ..Playback::default()
        }));
        controller.send(Command::start(scene, resume));
        let mut session = Self { controller, goal, out: None, progress, wall_s: 0.0 };
        session.wait()?;
        if !session.run()?.has_fresh_checkpoint() {
            session.catch_up(false)?;
        }

        session.goal = goal.at_most(session.run()?.description().time.last_step);
        let run = session.run()?;
        for table in &run.description().input.tables {
            session.progress.suspend(|| output::tell(&table.sentence()));
        }
        if run.step() > 0 && goal.is_reached(run.step(), run.time()) {
            output::warn("the checkpoint is at or past the end already; go further with --until or --steps");
        }
        if let Some(folder) = folder {
            let out = OutputFolder::begin(folder, run, resume_point.as_deref(), args.checkpoint_every)?;
            for warning in out.warnings() {
                session.progress.suspend(|| output::warn(&warning));
            }
            session.out = Some(out);
        }
        Ok(session)
    }

    pub fn run(&self) -> Result<&Run> {
        self.controller.run().context("interrupted before the first step")
    }

    /// Steps to the goal, stopping at each switch of a rotation and at each frame of a recording.
    pub fn step_to_end(
        &mut self,
        switch_every: Option<u64>,
        mut photographer: Option<&mut Photographer>,
    ) -> Result<()> {
        let mut rotation = Backend::ALL.to_vec();
        if let Some(obstacle) = self.controller.tuner().gpu_unavailable_reason().filter(|_| switch_every.is_some()) {
            output::warn(&format!("the rotation leaves out the GPU: {obstacle}"));
            rotation.retain(|backend| *backend != Backend::Gpu);
        }
        let mut goal = Goal::steps(self.run()?.step());
        self.controller.set_mode(Mode::Unwatched { goal, logs: self.out.is_some() });
        self.controller.send(Command::SetPlayback(Playback { paused: false, ..self.controller.player().playback() }));
        loop {
            let next_frame = photographer.as_mut().map(|photographer| photographer.record(self)).transpose()?.flatten();
            let (step, backend) = (self.run()?.step(), self.run()?.backend());
            let is_over = self.run()?.is_solved() || self.goal.is_reached(step, self.run()?.time());
            if is_over || stop_is_requested() {
                return Ok(());
            }
            if switch_every.is_some_and(|every| step.is_multiple_of(every)) && self.wall_s > 0.0 {
                let usable = |next: &&Backend| {
                    **next != Backend::Gpu || self.controller.tuner().gpu_unavailable_reason().is_none()
                };
                let next = rotation.iter().cycle().skip_while(|other| **other != backend).skip(1).find(usable);
                self.controller.send(Command::SetPolicy(Policy::Turn(next.copied().unwrap_or(Backend::Serial))));
            }
            goal.steps = switch_every.map(|every| (step / every + 1) * every).into_iter().chain(self.goal.steps).min();
            goal.time = next_frame.into_iter().chain(self.goal.time).reduce(f64::min);
            self.controller.set_mode(Mode::Unwatched { goal, logs: self.out.is_some() });
            let (started, stepped) = (Instant::now(), self.wait());
            self.wall_s += started.elapsed().as_secs_f64();
            stepped?;
        }
    }

    /// Waits for a checkpoint of the present step, and if asked for its frame.
    pub fn catch_up(&mut self, with_frame: bool) -> Result<()> {
        loop {
            self.controller.send(Command::Checkpoint);
            if with_frame {
                self.controller.send(Command::Frame);
            }
            self.wait()?;
            // A lost device takes the requests with it.
            if self.run()?.has_fresh_checkpoint() && (!with_frame || self.run()?.frame().is_some()) {
                return Ok(());
            }
        }
    }

    /// Follows the controller until it is idle. A signal makes it so.
    fn wait(&mut self) -> Result<()> {
        self.controller.update();
        loop {
            for notice in self.controller.take_notices() {
                match notice {
                    Notice::Remark(_) => {}
                    Notice::Warning(warning) => self.progress.suspend(|| output::warn(&warning)),
                    Notice::Error(error) | Notice::ChoiceNeeded(_, error) => return Err(error),
                }
            }
            if let Some(out) = &mut self.out
                && let Err(error) = out.update(&mut self.controller, &self.progress)
            {
                self.out = None;
                return Err(error);
            }
            if !self.controller.is_busy() {
                return Ok(());
            }
            if stop_is_requested() {
                self.controller.send(Command::CancelOpening);
                self.controller.send(Command::SetPlayback(Playback { paused: true, ..Playback::default() }));
            }
            self.show_progress();
            self.controller.wait();
        }
    }

    fn show_progress(&self) {
        if let Some((_, stage)) = self.controller.loading() {
            output::show_share(&self.progress, stage.done.unwrap_or(0.0).into());
            self.progress.set_message(stage.name);
        } else if let Some(run) = self.controller.run().filter(|_| !self.progress.is_hidden()) {
            let by_steps = self.goal.steps.map_or(0.0, |steps| run.step() as f64 / steps as f64);
            let by_time = self.goal.time.map_or(0.0, |time| run.time() / time);
            output::show_share(&self.progress, by_steps.max(by_time));
            self.progress.set_message(format!("t = {} s on {}", format_number(run.time()), run.backend()));
        }
    }

    /// Fetches the last good state, however the run ended, and writes the results.
    pub fn finish(&mut self, has_failed: bool) -> Result<Summary> {
        if has_failed {
            self.controller
                .send(Command::SetPlayback(Playback { paused: true, ..self.controller.player().playback() }));
        }
        // Only the frame of a solved problem knows the range that its colours span.
        self.catch_up(self.out.is_some() && self.run()?.is_solved())?;
        self.progress.finish_and_clear();
        let run = self.run()?;
        run.setup().analysis().verdict(run.checkpoint()).warnings.iter().for_each(|warning| output::warn(warning));
        let saving_s = self.out.as_ref().map_or(0.0, |out| out.saving_time.as_secs_f64());
        let mut summary = self.controller.summary((self.wall_s - saving_s).max(0.0)).context("there is no run")?;
        if let Some(out) = self.out.take() {
            summary.warnings.extend(out.warnings());
            out.finish(self.run()?, &summary)?;
        }
        Ok(summary)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}
