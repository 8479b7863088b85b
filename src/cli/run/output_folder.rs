//! `--out`: writes the logs as the run goes, a checkpoint at intervals, and the results at the end.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use crate::cli::args::RunArgs;
use crate::cli::output;
use crate::controller::{Command, Controller, Summary};
use crate::model::{Goal, ResumePoint, usage};
use crate::run::Run;
use crate::store::{Export, FrameOptions, ResultsFolder, checkpoint};
use crate::view::Look;

/// The first checkpoint comes early, so that the growing logs can be seen. A shorter run's files appear all at once.
const FIRST_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);
/// The speed of a slow disk in words of state per second, which is assumed until a checkpoint has been timed.
const ASSUMED_WORDS_PER_SECOND: f64 = 5e7;

/// The folder of `--out` while a run writes to it, with the schedule of its checkpoints.
pub struct OutputFolder {
    export: Export,
    /// What `--every` asks for, or asked for in the run that this one continues.
    frame_options: Option<FrameOptions>,
    /// The interval that `--checkpoint-every` gave.
    chosen_interval: Option<Duration>,
    next_checkpoint_at: Instant,
    /// When the run was asked for the state to save, until that has been saved.
    state_requested_at: Option<Instant>,
    /// The wall time that saving has taken from the stepping.
    pub saving_time: Duration,
}

impl OutputFolder {
    /// Starts the export of `run`, which ends at `goal`. With a `resume_point`, it continues the logs of the run that was resumed.
    pub fn begin(
        folder: ResultsFolder,
        run: &Run,
        resume_point: Option<&ResumePoint>,
        goal: Goal,
        args: &RunArgs,
    ) -> Result<Self> {
        let interval = args.checkpoint_every;
        let start = run.snapshot();
        let mut export = Export::begin(folder, &*start.setup, &start.start, resume_point)?;
        if let Some(point) = resume_point {
            export.continue_in_place(point)?;
        }

        let earlier = export.frames.options();
        let with_surfaces = args.surfaces || earlier.is_some_and(|options| options.with_surfaces);
        let frame_options = args.every.map(|interval| FrameOptions { interval, with_surfaces }).or(earlier);
        if let Some(options) = frame_options {
            let description = run.description();
            if args.surfaces && !description.mesh.has_free_surface {
                return Err(usage(format!("--surfaces needs water, which {} does not have", run.scene().name)));
            }
            let by_steps = goal.steps.map(|steps| steps.saturating_sub(run.step()) as f64 * description.time.step_time);
            let by_time = goal.time.map(|time| time - run.time());
            options.check_count(by_steps.into_iter().chain(by_time).fold(f64::INFINITY, f64::min))?;
            export.check_room_for_frames()?;
        }

        let assumed_cost = Duration::from_secs_f64(run.checkpoint().words() as f64 / ASSUMED_WORDS_PER_SECOND);
        let affordable_interval = FIRST_CHECKPOINT_INTERVAL.max(assumed_cost * checkpoint::MIN_INTERVAL_OVER_COST);
        let first_interval = affordable_interval.min(interval.unwrap_or(Duration::MAX));
        Ok(Self {
            export,
            frame_options,
            chosen_interval: interval,
            next_checkpoint_at: Instant::now() + first_interval,
            state_requested_at: None,
            saving_time: Duration::ZERO,
        })
    }

    pub fn warnings(&self) -> Vec<String> {
        self.export.logs.warnings()
    }

    /// The simulated time at which the next frame is due, if frames are wanted.
    pub fn next_frame_time(&self) -> Option<f64> {
        self.frame_options.map(|options| self.export.frames.next_time(options))
    }

    /// Adds the run's checkpoint as the next frame.
    pub fn add_frame(&mut self, run: &Run) -> Result<()> {
        let Some(options) = self.frame_options else { return Ok(()) };
        let now = run.snapshot();
        run.machine().install_in_background_pool(|| self.export.add_frame(&*now.setup, &now.start, options))
    }

    /// Writes what the run has logged since the last call, and moves the checkpoints along: one call asks the run for
    /// its state, and a later call saves it once it has arrived.
    pub fn update(&mut self, controller: &mut Controller, progress: &ProgressBar) -> Result<()> {
        self.export.logs.apply(controller.take_log())?;
        let run = controller.run().context("there is no run")?;
        self.export.logs.append_timings(run.timings(), false)?;

        if let Some(requested_at) = self.state_requested_at {
            if !run.awaits_checkpoint() {
                self.state_requested_at = None;
                self.save_checkpoint(run, progress)?;
                self.next_checkpoint_at =
                    Instant::now() + checkpoint::interval(self.chosen_interval, requested_at.elapsed());
                controller.send(Command::NoteDisturbance);
            }
        } else if Instant::now() >= self.next_checkpoint_at && controller.is_playing() && controller.is_busy() {
            self.state_requested_at = Some(Instant::now());
            controller.send(Command::Checkpoint);
        }
        Ok(())
    }

    /// Writes the run's checkpoint to disk. A failure is only a warning if the folder holds an earlier one.
    fn save_checkpoint(&mut self, run: &Run, progress: &ProgressBar) -> Result<()> {
        let started = Instant::now();
        match self.export.save_checkpoint(&run.snapshot().start) {
            Ok(kept) => {
                progress.suspend(|| output::tell_kept(kept));
                log::info!("saved a checkpoint of step {}", run.checkpoint().step);
            }
            // The last checkpoint is still there, and a later one may find room.
            Err(error) if self.export.is_published() => {
                progress.suspend(|| output::warn(&format!("{error:#}. The run goes on, and will try again")));
            }
            Err(error) => return Err(error),
        }
        self.saving_time += started.elapsed();
        Ok(())
    }

    /// Writes the run's last checkpoint as its result.
    pub fn finish(mut self, run: &Run, summary: &Summary) -> Result<()> {
        self.export.logs.append_timings(run.timings(), true)?;
        let last = run.snapshot();
        let mut look = Look::for_scene(run.scene(), run.description());
        look.range = run.range_of(look.field);

        let write = || self.export.finish(&*last.setup, &last.start, summary, &|values| look.colour_of(values));
        let kept = run.machine().install_in_background_pool(write)?;
        output::tell_kept(kept);
        Ok(())
    }
}
