//! Drives a [`Controller`] to the end of its run, with no window.
//!
//! The controller steps by itself as far as a goal. To switch backend or draw a frame at an exact step, it is given a
//! series of nearer goals, called stops here. While it works, this thread prints its notices and writes its logs.

use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::output_folder::OutputFolder;
use crate::cli::args::RunArgs;
use crate::cli::pictures::Subject;
use crate::cli::{options, output};
use crate::controller::{Command, Controller, Summary};
use crate::model::{Goal, Scene, Snapshot, format_number};
use crate::player::{Mode, Playback};
use crate::run::{Machine, Run};
use crate::select::{Backend, Policy, Profile};
use crate::signals::stop_is_requested;
use crate::store::ResultsFolder;

/// A run with no window, together with its progress bar and its output folder.
pub struct HeadlessRun {
    pub controller: Controller,
    /// Where the run ends: the scene's end, or the last step of a problem if that comes first.
    pub goal: Goal,
    /// The folder of `--out`. It is dropped if it cannot be written, which leaves its last checkpoint as it is.
    output_folder: Option<OutputFolder>,
    progress: ProgressBar,
    /// The wall time spent stepping so far, including the saving of checkpoints on the way.
    wall_seconds: f64,
}

impl HeadlessRun {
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
        controller.device_losses_mut().plan(options::planned_device_losses()?);
        if args.pictures.record.is_some() {
            controller.tuner_mut().forbid_probes();
        }
        controller.send(Command::SetPlayback(Playback {
            paused: true,
            stepping: args.stepping.stepping(),
            ..Playback::default()
        }));
        controller.send(Command::start(scene, resume));

        let mut headless = Self { controller, goal, output_folder: None, progress, wall_seconds: 0.0 };
        // The GPU's check goes on beside the run's first steps.
        headless.wait_while(Controller::is_opening_or_stepping)?;
        if !headless.run()?.has_fresh_checkpoint() {
            headless.wait_for_checkpoint(false)?;
        }
        headless.goal = goal.with_max_steps(headless.run()?.description().time.last_step);

        let run = headless.run()?;
        for table in &run.description().input.tables {
            headless.progress.suspend(|| output::tell(&table.sentence()));
        }
        if args.goal.until.is_some() && run.description().time.last_step == Some(1) {
            output::warn("this scene is solved at once and has no time, so --until does nothing");
        }
        // `--steps 0` asks for a checkpoint's results, and for no steps.
        if run.step() > 0 && goal.is_reached(run.step(), run.time()) && args.goal.steps != Some(0) {
            output::warn("the checkpoint is at or past the end already; go further with --until or --steps");
        }

        if let Some(folder) = folder {
            let output_folder = OutputFolder::begin(folder, run, resume_point.as_deref(), headless.goal, args)?;
            for warning in output_folder.warnings() {
                headless.progress.suspend(|| output::warn(&warning));
            }
            headless.output_folder = Some(output_folder);
        }
        Ok(headless)
    }

    /// The controller's run. There is none only if a signal cancelled the building of the scene.
    pub fn run(&self) -> Result<&Run> {
        self.controller.run().context("interrupted before the first step")
    }

    /// Steps until the goal is reached or a signal asks to stop. With `switch_every`, the backends take turns.
    ///
    /// `at_each_stop` is called before the first step, after the last, and at each stop in between. It may return a
    /// simulated time at which to stop next, as a recording does for its next frame.
    pub fn step_to_end(
        &mut self,
        switch_every: Option<u64>,
        mut at_each_stop: impl FnMut(&mut Self) -> Result<Option<f64>>,
    ) -> Result<()> {
        let mut rotation = Backend::ALL.to_vec();
        if switch_every.is_some()
            && let Some(reason) = self.controller.tuner().gpu_unavailable_reason()
        {
            output::warn(&format!("the rotation leaves out the GPU: {reason}"));
            rotation.retain(|backend| *backend != Backend::Gpu);
        }

        // The first stop is the current step, so that unpausing takes no step yet.
        self.set_next_stop(Goal::steps(self.run()?.step()));
        self.set_paused(false);
        loop {
            let stop_time = at_each_stop(self)?;
            let frame_time = self.write_due_frame()?;
            let run = self.run()?;
            let step = run.step();
            if run.is_solved() || self.goal.is_reached(step, run.time()) || stop_is_requested() {
                return Ok(());
            }

            let has_stepped = self.wall_seconds > 0.0;
            if has_stepped && switch_every.is_some_and(|every| step.is_multiple_of(every)) {
                let next = self.next_backend(&rotation, run.backend());
                self.controller.send(Command::SetPolicy(Policy::Turn(next)));
            }

            let next_switch = switch_every.map(|every| (step / every + 1) * every);
            self.set_next_stop(Goal {
                steps: next_switch.into_iter().chain(self.goal.steps).min(),
                time: stop_time.into_iter().chain(frame_time).chain(self.goal.time).reduce(f64::min),
            });

            let started = Instant::now();
            let result = self.wait_until_idle();
            self.wall_seconds += started.elapsed().as_secs_f64();
            result?;
        }
    }

    /// Writes a frame of `--every` if one is due. Returns the simulated time of the next, if frames are wanted.
    fn write_due_frame(&mut self) -> Result<Option<f64>> {
        let next_time = |headless: &Self| headless.output_folder.as_ref().and_then(OutputFolder::next_frame_time);
        let now = self.run()?.time();
        if next_time(self).is_some_and(|time| Goal::time(time).is_reached(0, now)) {
            self.wait_for_checkpoint(false)?;
            if let (Some(output_folder), Some(run)) = (&mut self.output_folder, self.controller.run()) {
                output_folder.add_frame(run)?;
            }
        }
        Ok(next_time(self))
    }

    /// The backend that follows `current` in `rotation`, passing over a GPU that has become unavailable.
    fn next_backend(&self, rotation: &[Backend], current: Backend) -> Backend {
        let is_usable =
            |backend: &Backend| *backend != Backend::Gpu || self.controller.tuner().gpu_unavailable_reason().is_none();
        let mut following = rotation.iter().copied().cycle().skip_while(|backend| *backend != current).skip(1);
        following.find(is_usable).unwrap_or(Backend::Serial)
    }

    /// Tells the controller to step as far as `goal`, and then to be idle.
    fn set_next_stop(&mut self, goal: Goal) {
        self.controller.set_mode(Mode::Unwatched { goal, logs: self.output_folder.is_some() });
    }

    fn set_paused(&mut self, paused: bool) {
        let playback = Playback { paused, ..self.controller.player().playback() };
        self.controller.send(Command::SetPlayback(playback));
    }

    /// Waits until the run holds a checkpoint of the current step, and if `with_frame` also a frame to draw.
    fn wait_for_checkpoint(&mut self, with_frame: bool) -> Result<()> {
        loop {
            self.controller.send(Command::Checkpoint);
            if with_frame {
                self.controller.send(Command::Frame);
            }
            self.wait_until_idle()?;

            // A lost device takes the requests with it.
            if self.run()?.has_fresh_checkpoint() && (!with_frame || self.run()?.frame().is_some()) {
                return Ok(());
            }
        }
    }

    /// Lets the controller work until it is idle, passing on its warnings, logs and progress. A stop signal pauses it.
    fn wait_until_idle(&mut self) -> Result<()> {
        self.wait_while(Controller::is_busy)
    }

    fn wait_while(&mut self, is_busy: fn(&Controller) -> bool) -> Result<()> {
        self.controller.update();
        loop {
            output::pass_on_notices(&mut self.controller, &self.progress)?;
            if let Some(output_folder) = &mut self.output_folder
                && let Err(error) = output_folder.update(&mut self.controller, &self.progress)
            {
                self.output_folder = None;
                return Err(error);
            }

            if !is_busy(&self.controller) {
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
            output::set_progress(&self.progress, stage.done.unwrap_or(0.0).into());
            self.progress.set_message(stage.name);
        } else if let Some(run) = self.controller.run()
            && !self.progress.is_hidden()
        {
            output::set_progress(&self.progress, self.goal.fraction_reached(run.step(), run.time()));
            self.progress.set_message(format!("t = {} s on {}", format_number(run.time()), run.backend()));
        }
    }

    /// Fetches the last good state, however the run ended, and writes the results.
    pub fn finish(&mut self, has_failed: bool) -> Result<Summary> {
        if has_failed {
            self.set_paused(true);
        }
        // Only the frame of a solved problem knows the range that its colours span.
        let needs_frame = self.output_folder.is_some() && self.run()?.is_solved();
        self.wait_for_checkpoint(needs_frame)?;
        self.progress.finish_and_clear();

        let run = self.run()?;
        for warning in &run.setup().analysis().verdict(run.checkpoint(), &run.scene().params).warnings {
            output::warn(warning);
        }

        let saving_seconds = self.output_folder.as_ref().map_or(0.0, |folder| folder.saving_time.as_secs_f64());
        let stepping_seconds = (self.wall_seconds - saving_seconds).max(0.0);
        let mut summary = self.controller.summary(stepping_seconds).context("there is no run")?;
        if let Some(output_folder) = self.output_folder.take() {
            summary.warnings.extend(output_folder.warnings());
            output_folder.finish(self.run()?, &summary)?;
        }
        Ok(summary)
    }
}

impl Subject for HeadlessRun {
    fn controller(&self) -> &Controller {
        &self.controller
    }

    fn wait_for_frames(&mut self) -> Result<()> {
        self.wait_for_checkpoint(true)
    }
}

impl Drop for HeadlessRun {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}
