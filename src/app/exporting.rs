//! An export from the window. A worker writes the folder, while a replay on the window's thread feeds it the events.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use anyhow::{Context, Result};

use super::saving::snapshot_as_seen;
use crate::controller::{Controller, Summary};
use crate::model::{Goal, LogEntry, Timings};
use crate::run::{Job, Machine, Prepared, Replay};
use crate::sims::SIMULATIONS;
use crate::store::{Export, Older, ResultsFolder};
use crate::ui::Panels;
use crate::view::Look;

/// The replay waits while so many of its batches are still to be written.
const MAX_WAITING_BATCHES: usize = 2;

/// What the replay tells the worker. A channel that closes before the end means that the export is off.
enum Feed {
    Entries(Vec<LogEntry>),
    End,
}

/// How an export has ended.
pub struct Exported {
    pub message: String,
    pub warnings: Vec<String>,
}

/// Dropping it leaves the folder as it was, unless the replay is over.
pub struct Exporting {
    job: Job<Exported>,
    sender: SyncSender<Feed>,
    replay: Option<Replay>,
    unsent: Option<Feed>,
}

/// All that the worker needs of the window.
struct Order {
    machine: Machine,
    folder: PathBuf,
    run: Prepared,
    timings: Timings,
    summary: Summary,
    look: Look,
}

impl Order {
    fn write(mut self, feed: &Receiver<Feed>) -> Result<Exported> {
        let Prepared { setup, start: run } = &self.run;
        let folder = ResultsFolder::open(&self.folder, &run.scene, Older::Keep, SIMULATIONS)?;
        let mut export = Export::begin(folder, &**setup, run, run.resumed_from.as_deref())?;
        export.logs.take_timings(&self.timings, true)?;
        while let Feed::Entries(entries) = feed.recv().context("the export was cancelled")? {
            export.logs.take(entries)?;
        }
        export.logs.take([LogEntry::Checkpoint])?;

        let mut warnings = export.logs.warnings();
        if !self.timings.earlier_samples.is_whole() {
            warnings.push("timings.csv lacks its oldest rows, since the cache folder had no room for them".to_owned());
        }
        self.summary.warnings.extend(warnings.clone());
        let write = || export.finish(&**setup, run, &self.summary, &|values| self.look.colour_of(values));
        let kept = self.machine.install_in_background_pool(write)?;
        let kept = kept.map(|kept| format!(", and {kept}")).unwrap_or_default();
        let message = format!("exported step {} to {}{kept}", run.state.step, self.folder.display());
        Ok(Exported { message, warnings })
    }
}

impl Exporting {
    /// Starts to export the run as of its last checkpoint.
    pub fn start(folder: PathBuf, controller: &Controller, panels: &Panels) -> Result<Self> {
        const NO_RUN: &str = "there is no run to export";
        let run = controller.run().context(NO_RUN)?;
        let mut start = snapshot_as_seen(controller, panels).context(NO_RUN)?;
        start.scene.end = Goal::steps(start.state.step);
        let has_events = start.scene.simulation.info().event_file.is_some();
        let order = Order {
            machine: controller.machine().clone(),
            folder,
            run: Prepared { setup: run.setup().clone(), start },
            timings: run.timings().clone(),
            summary: controller.summary(run.timings().total_seconds).context(NO_RUN)?,
            look: panels.viewport.look,
        };
        let backend = controller.advice().context(NO_RUN)?.backend;
        let replay = has_events.then(|| Replay::new(controller.machine(), &order.run, backend)).transpose()?;
        let (sender, receiver) = sync_channel(MAX_WAITING_BATCHES);
        let job = Job::spawn_outside_pools(move |_| order.write(&receiver));
        Ok(Self { job, sender, unsent: replay.is_none().then_some(Feed::End), replay })
    }

    /// The share of the replay that is done, while there is one.
    pub fn replay_progress(&self) -> Option<f32> {
        self.replay.as_ref().map(Replay::progress)
    }

    /// Moves the export along without blocking, and gives how it has ended, once.
    pub fn poll(&mut self) -> Option<Result<Exported>> {
        if let (Some(replay), None) = (&mut self.replay, &self.unsent) {
            match replay.poll() {
                Ok(Some(entries)) => self.unsent = (!entries.is_empty()).then_some(Feed::Entries(entries)),
                Ok(None) => (self.replay, self.unsent) = (None, Some(Feed::End)),
                Err(error) => return Some(Err(error.context("nothing was exported"))),
            }
        }
        // A worker that has gone has an error to give.
        if let Some(Err(TrySendError::Full(feed))) = self.unsent.take().map(|feed| self.sender.try_send(feed)) {
            self.unsent = Some(feed);
        }
        self.job.poll()
    }
}
