//! Stepping a run to its end, with the progress bar and the event log that follow it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::pictures::Photographer;
use crate::cli::args::RunArgs;
use crate::cli::{options, output};
use crate::model::{Goal, Scene, Snapshot, format_number};
use crate::runner::{Command, Machine, Mode, Notice, Playback, Run, Runner, Summary};
use crate::select::{Backend, Policy, Profile};
use crate::store::{self, EventLog};
use crate::view::Look;

/// Set by Ctrl-C.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Session {
    pub runner: Runner,
    pub goal: Goal,
    events: Option<EventLog>,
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
        args: &RunArgs,
    ) -> Result<Self> {
        let (goal, event_file) = (scene.end, scene.simulation.info().event_file.zip(args.out.as_deref()));
        let mode = Mode::Unwatched { goal, all_events: event_file.is_some() };
        let mut runner = Runner::new(machine, mode, scene.policy, scene.thresholds);
        (runner.profile, runner.losses.rehearsed) = (profile, options::rehearsed_losses()?);
        runner.is_recording = args.pictures.record.is_some();
        runner.send(Command::SetPlayback(Playback {
            paused: true,
            stepping: args.stepping.stepping(),
            ..Playback::default()
        }));
        runner.send(Command::start(scene, resume));
        let mut session = Self { runner, goal, events: None, progress: output::progress_bar()?, wall_s: 0.0 };
        session.wait()?;
        session.goal = goal.at_most(session.run()?.setup.outline().last_step);
        let run = session.run()?;
        if run.step() > 0 && goal.is_reached(run.step(), run.time()) {
            output::warn("the checkpoint is at or past the end already; go further with --until or --steps");
        }
        if let Some(((name, element), folder)) = event_file {
            let mut log = EventLog::new(&folder.join(name), element, run.setup.outline().step_time)?;
            let earlier_folder =
                args.resume.as_deref().map(|path| if path.is_dir() { path } else { path.parent().unwrap_or(path) });
            match earlier_folder.map(|folder| folder.join(name)) {
                Some(earlier) if earlier.is_file() => {
                    log.continue_from(&earlier, run.step(), run.setup.event_count(&run.checkpoint))?
                }
                Some(_) => output::warn(&format!(
                    "there is no {name} beside the checkpoint, so the new one starts at step {}",
                    run.step()
                )),
                None => {}
            }
            session.events = Some(log);
        }
        Ok(session)
    }

    pub fn run(&self) -> Result<&Run> {
        self.runner.run().context("interrupted before the first step")
    }

    /// Steps to the goal, stopping at each switch of a rotation and at each frame of a recording.
    pub fn step_to_end(
        &mut self,
        switch_every: Option<u64>,
        mut photographer: Option<&mut Photographer>,
    ) -> Result<()> {
        let mut rotation = Backend::ALL.to_vec();
        if let Some(obstacle) = self.runner.gpu_obstacle().filter(|_| switch_every.is_some()) {
            output::warn(&format!("the rotation leaves out the GPU: {obstacle}"));
            rotation.retain(|backend| *backend != Backend::Gpu);
        }
        let mut goal = Goal::steps(self.run()?.step());
        self.runner.mode = Mode::Unwatched { goal, all_events: self.events.is_some() };
        self.runner.send(Command::SetPlayback(Playback { paused: false, ..self.runner.playback() }));
        loop {
            let next_frame = photographer.as_mut().map(|photographer| photographer.record(self)).transpose()?.flatten();
            let (step, backend) = (self.run()?.step(), self.run()?.backend());
            let is_over = self.run()?.is_solved() || self.goal.is_reached(step, self.run()?.time());
            if is_over || INTERRUPTED.load(Ordering::Relaxed) {
                return Ok(());
            }
            if switch_every.is_some_and(|every| step.is_multiple_of(every)) && self.wall_s > 0.0 {
                let usable = |next: &&Backend| **next != Backend::Gpu || self.runner.gpu_obstacle().is_none();
                let next = rotation.iter().cycle().skip_while(|other| **other != backend).skip(1).find(usable);
                self.runner.send(Command::SetPolicy(Policy::Turn(next.copied().unwrap_or(Backend::Serial))));
            }
            goal.steps = switch_every.map(|every| (step / every + 1) * every).into_iter().chain(self.goal.steps).min();
            goal.time = next_frame.into_iter().chain(self.goal.time).reduce(f64::min);
            self.runner.mode = Mode::Unwatched { goal, all_events: self.events.is_some() };
            let (started, stepped) = (Instant::now(), self.wait());
            self.wall_s += started.elapsed().as_secs_f64();
            stepped?;
        }
    }

    /// Waits for a checkpoint of the present step, and if asked for its frame.
    pub fn catch_up(&mut self, with_frame: bool) -> Result<()> {
        loop {
            self.runner.send(Command::Checkpoint);
            if with_frame {
                self.runner.send(Command::Frame);
            }
            self.wait()?;
            // A lost device takes the requests with it.
            if self.run()?.has_fresh_checkpoint() && (!with_frame || self.run()?.frame.is_some()) {
                return Ok(());
            }
        }
    }

    /// Follows the runner until it is idle. Ctrl-C makes it so.
    fn wait(&mut self) -> Result<()> {
        self.runner.update();
        loop {
            for notice in self.runner.take_notices() {
                match notice {
                    Notice::Warning(warning) => self.progress.suspend(|| output::warn(&warning)),
                    Notice::Error(error) => return Err(error),
                }
            }
            if let Some(log) = &mut self.events {
                log.append(&self.runner.take_events())?;
            }
            if !self.runner.is_busy() {
                return Ok(());
            }
            if INTERRUPTED.load(Ordering::Relaxed) {
                self.runner.send(Command::CancelOpening);
                self.runner.send(Command::SetPlayback(Playback { paused: true, ..Playback::default() }));
            }
            self.show_progress();
            self.runner.wait();
        }
    }

    fn show_progress(&self) {
        if let Some((_, stage)) = self.runner.opening() {
            output::show_share(&self.progress, stage.done.unwrap_or(0.0).into());
            self.progress.set_message(stage.name);
        } else if let Some(run) = self.runner.run().filter(|_| !self.progress.is_hidden()) {
            let by_steps = self.goal.steps.map_or(0.0, |steps| run.step() as f64 / steps as f64);
            let by_time = self.goal.time.map_or(0.0, |time| run.time() / time);
            output::show_share(&self.progress, by_steps.max(by_time));
            self.progress.set_message(format!("t = {} s on {}", format_number(run.time()), run.backend()));
        }
    }

    /// Fetches the last good state, however the run ended, and writes the results.
    pub fn finish(&mut self, out: Option<&Path>, has_failed: bool) -> Result<Summary> {
        if has_failed {
            self.runner.send(Command::SetPlayback(Playback { paused: true, ..self.runner.playback() }));
        }
        // Only the frame of a solved problem knows the range that its colours span.
        self.catch_up(out.is_some() && self.run()?.is_solved())?;
        self.progress.finish_and_clear();
        let run = self.run()?;
        run.setup.verdict(&run.checkpoint).warnings.iter().for_each(|warning| output::warn(warning));
        let summary = self.runner.summary(self.wall_s).context("there is no run")?;
        if let Some(folder) = out {
            // An older checkpoint can still be continued beside newer events, but not the other way round.
            self.events.take().map(EventLog::finish).transpose()?;
            let run = self.run()?;
            let last = run.snapshot();
            let mut look = Look::first(&run.scene, run.setup.outline());
            look.range = run.range_of(look.field);
            store::export(folder, &*last.setup, &last.start, &run.timings, &summary, &|values| look.colour_of(values))?;
        }
        Ok(summary)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}
