//! `--out`: the logs as the run goes, checkpoints on the way, and the final state.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use crate::cli::output;
use crate::controller::{Command, Controller, Summary};
use crate::model::ResumePoint;
use crate::run::Run;
use crate::store::{Export, ResultsFolder};
use crate::view::Look;

const USUAL_INTERVAL: Duration = Duration::from_secs(60);
/// The interval is at least so many times what a checkpoint costs, which keeps that under 2% of the run.
const MIN_INTERVAL_OVER_COST: u32 = 50;
/// The first checkpoint comes early, so that the growing logs can be seen. A shorter run's files appear all at once.
const FIRST_INTERVAL: Duration = Duration::from_secs(1);
/// In words a second: what a slow disk takes, assumed until a checkpoint has been timed.
const ASSUMED_SAVING_SPEED: f64 = 5e7;

pub struct OutputFolder {
    export: Export,
    /// What `--checkpoint-every` gave.
    chosen_interval: Option<Duration>,
    due: Instant,
    /// When the state for the next checkpoint on disk was asked for.
    requested: Option<Instant>,
    /// The wall time that saving has taken from the stepping.
    pub saving_time: Duration,
}

impl OutputFolder {
    pub fn begin(
        folder: ResultsFolder,
        run: &Run,
        point: Option<&ResumePoint>,
        interval: Option<Duration>,
    ) -> Result<Self> {
        let start = run.snapshot();
        let mut export = Export::begin(folder, &*start.setup, &start.start, point)?;
        if let Some(point) = point {
            export.continue_in_place(point);
        }
        let assumed_cost = Duration::from_secs_f64(run.checkpoint().words() as f64 / ASSUMED_SAVING_SPEED);
        let first = FIRST_INTERVAL.max(assumed_cost * MIN_INTERVAL_OVER_COST).min(interval.unwrap_or(Duration::MAX));
        Ok(Self {
            export,
            chosen_interval: interval,
            due: Instant::now() + first,
            requested: None,
            saving_time: Duration::ZERO,
        })
    }

    pub fn warnings(&self) -> Vec<String> {
        self.export.logs.warnings()
    }

    /// Writes what the run has logged since the last call, and a checkpoint if one is due.
    pub fn update(&mut self, controller: &mut Controller, progress: &ProgressBar) -> Result<()> {
        self.export.logs.take(controller.take_log())?;
        let run = controller.run().context("there is no run")?;
        self.export.logs.take_timings(run.timings(), false)?;

        if let Some(requested) = self.requested.take_if(|_| !run.awaits_checkpoint()) {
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
            let usual = USUAL_INTERVAL.max(requested.elapsed() * MIN_INTERVAL_OVER_COST);
            self.due = Instant::now() + self.chosen_interval.unwrap_or(usual);
            controller.send(Command::NoteDisturbance);
        } else if self.requested.is_none()
            && Instant::now() >= self.due
            && controller.is_playing()
            && controller.is_busy()
        {
            self.requested = Some(Instant::now());
            controller.send(Command::Checkpoint);
        }
        Ok(())
    }

    /// Writes the run's last checkpoint as its result.
    pub fn finish(mut self, run: &Run, summary: &Summary) -> Result<()> {
        self.export.logs.take_timings(run.timings(), true)?;
        let last = run.snapshot();
        let mut look = Look::for_scene(run.scene(), run.description());
        look.range = run.range_of(look.field);
        let write = || self.export.finish(&*last.setup, &last.start, summary, &|values| look.colour_of(values));
        output::tell_kept(run.machine().install_in_background_pool(write)?);
        Ok(())
    }
}
