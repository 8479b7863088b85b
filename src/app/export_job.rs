//! Exports the window's run to a results folder without blocking the window.
//!
//! A worker writes the folder. If the simulation has events, such as spikes, the run is replayed on the window's
//! thread, and the events go to the worker through a bounded channel. An export of frames replays the run for those.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use anyhow::{Context, Result};

use super::saving::snapshot_as_seen;
use crate::controller::{Controller, Summary};
use crate::model::{Goal, LogEntry, Snapshot, Timings};
use crate::player::Player;
use crate::run::{FramePoll, FrameReplay, Job, Machine, Prepared, Replay};
use crate::sims::SIMULATIONS;
use crate::store::{Export, FrameOptions, Frames, IfExists, ResultsFolder};
use crate::ui::Panels;
use crate::view::Look;

/// The replay waits while this many of its batches are still to be written.
const MAX_QUEUED_BATCHES: usize = 2;
/// An export of frames has this many for each second that the scene plays at its own pace.
const FRAMES_PER_SECOND: f64 = 30.0;
const NO_RUN: &str = "there is no run to export";

/// What the replay tells the worker. A channel that closes before the end cancels the export.
enum ReplayMessage {
    Entries(Vec<LogEntry>),
    Frame(Box<Snapshot>),
    End,
}

enum AnyReplay {
    OfEvents(Box<Replay>),
    OfFrames(Box<FrameReplay>),
}

impl AnyReplay {
    fn progress(&self) -> f32 {
        match self {
            Self::OfEvents(replay) => replay.progress(),
            Self::OfFrames(replay) => replay.progress(),
        }
    }

    /// Moves the replay along without blocking, and gives anything that it has to tell.
    fn poll(&mut self) -> Result<Option<ReplayMessage>> {
        Ok(match self {
            Self::OfEvents(replay) => match replay.poll()? {
                Some(entries) if entries.is_empty() => None,
                Some(entries) => Some(ReplayMessage::Entries(entries)),
                None => Some(ReplayMessage::End),
            },
            Self::OfFrames(replay) => match replay.poll()? {
                FramePoll::Working => None,
                FramePoll::Frame(snapshot) => Some(ReplayMessage::Frame(snapshot)),
                FramePoll::Done => Some(ReplayMessage::End),
            },
        })
    }
}

/// What the user is told about an export that has succeeded.
pub struct ExportOutcome {
    pub message: String,
    pub warnings: Vec<String>,
}

/// An export in progress. Dropping it leaves the folder as it was, unless the replay is over.
pub struct ExportJob {
    job: Job<ExportOutcome>,
    sender: SyncSender<ReplayMessage>,
    replay: Option<AnyReplay>,
    /// A message for which the channel has had no room yet. The replay waits until it is sent.
    unsent: Option<ReplayMessage>,
}

/// The part of an export that runs on a worker, with its own copy of all that it needs from the window.
struct ExportWorker {
    machine: Machine,
    folder: PathBuf,
    run: Prepared,
    timings: Timings,
    summary: Summary,
    look: Look,
}

impl ExportWorker {
    /// Writes the folder. Blocks until the replay has sent its last message.
    fn write(mut self, receiver: &Receiver<ReplayMessage>) -> Result<ExportOutcome> {
        let Prepared { setup, start: run } = &self.run;
        let folder = ResultsFolder::open(&self.folder, &run.scene, IfExists::Keep, SIMULATIONS)?;
        let mut export = Export::begin(folder, &**setup, run, run.resumed_from.as_deref())?;
        export.logs.append_timings(&self.timings, true)?;
        while let ReplayMessage::Entries(entries) = receiver.recv().context("the export was cancelled")? {
            export.logs.apply(entries)?;
        }
        export.logs.apply([LogEntry::Checkpoint])?;

        let mut warnings = export.logs.warnings();
        if !self.timings.earlier_samples.is_complete() {
            warnings.push("timings.csv lacks its oldest rows, since the cache folder had no room for them".to_owned());
        }
        self.summary.warnings.extend(warnings.clone());

        let write = || export.finish(&**setup, run, &self.summary, &|values| self.look.colour_of(values));
        let kept_files = self.machine.install_in_background_pool(write)?;
        let kept_note = kept_files.map(|kept| format!(", and {kept}")).unwrap_or_default();
        let message = format!("exported step {} to {}{kept_note}", run.state.step, self.folder.display());
        Ok(ExportOutcome { message, warnings })
    }
}

/// Writes the frames of `run` that the replay sends, and their list. Blocks until it has sent its last message.
fn write_frames(
    machine: &Machine,
    path: &Path,
    run: &Prepared,
    options: FrameOptions,
    receiver: &Receiver<ReplayMessage>,
) -> Result<ExportOutcome> {
    let mut folder = ResultsFolder::open(path, &run.start.scene, IfExists::Keep, SIMULATIONS)?;
    let mut frames = Frames::default();
    frames.check_no_conflict(&folder)?;
    while let ReplayMessage::Frame(snapshot) = receiver.recv().context("the export was cancelled")? {
        machine.install_in_background_pool(|| frames.add(&mut folder, &*run.setup, &snapshot, options))?;
    }

    frames.stage_list(&mut folder)?;
    let kept_note = folder.publish()?.map(|kept| format!(", and {kept}")).unwrap_or_default();
    let message = format!("exported {} frames to {}{kept_note}", frames.count(), path.display());
    Ok(ExportOutcome { message, warnings: Vec::new() })
}

impl ExportJob {
    /// Starts to export the run as of its last checkpoint.
    pub fn start(folder: PathBuf, controller: &Controller, panels: &Panels) -> Result<Self> {
        let run = controller.run().context(NO_RUN)?;
        let mut start = snapshot_as_seen(controller, panels).context(NO_RUN)?;
        start.scene.end = Goal::steps(start.state.step);
        let has_events = start.scene.simulation.info().event_file.is_some();
        let worker = ExportWorker {
            machine: controller.machine().clone(),
            folder,
            run: Prepared { setup: run.setup().clone(), start },
            timings: run.timings().clone(),
            summary: controller.summary(run.timings().total_seconds).context(NO_RUN)?,
            look: panels.viewport.look,
        };

        let backend = controller.advice().context(NO_RUN)?.backend;
        let new_replay = || Replay::new(controller.machine(), &worker.run, backend).map(Box::new);
        let replay = has_events.then(new_replay).transpose()?.map(AnyReplay::OfEvents);
        let unsent = if has_events { None } else { Some(ReplayMessage::End) };

        let (sender, receiver) = sync_channel(MAX_QUEUED_BATCHES);
        let job = Job::spawn_outside_pools(move |_| worker.write(&receiver));
        Ok(Self { job, sender, replay, unsent })
    }

    /// Starts to export the run up to its last checkpoint as frames, as many as a video of it would have.
    pub fn start_frames(folder: PathBuf, controller: &Controller) -> Result<Self> {
        let run = controller.run().context(NO_RUN)?;
        let end = run.snapshot();
        let options = FrameOptions { interval: Player::natural_pace(run) / FRAMES_PER_SECOND, with_surfaces: true };
        options.check_count(end.start.state.time)?;
        let replay = FrameReplay::new(controller.machine(), &end, run.backend(), options.interval)?;

        let machine = controller.machine().clone();
        let (sender, receiver) = sync_channel(MAX_QUEUED_BATCHES);
        let job = Job::spawn_outside_pools(move |_| write_frames(&machine, &folder, &end, options, &receiver));
        Ok(Self { job, sender, replay: Some(AnyReplay::OfFrames(Box::new(replay))), unsent: None })
    }

    /// The fraction of the replay that is done, while there is one.
    pub fn replay_progress(&self) -> Option<f32> {
        self.replay.as_ref().map(AnyReplay::progress)
    }

    /// Moves the export along without blocking, and returns its result once, when it has ended.
    pub fn poll(&mut self) -> Option<Result<ExportOutcome>> {
        if self.unsent.is_none()
            && let Some(replay) = &mut self.replay
        {
            match replay.poll() {
                Ok(message) => self.unsent = message,
                Err(error) => return Some(Err(error.context("nothing was exported"))),
            }
            self.replay.take_if(|_| matches!(self.unsent, Some(ReplayMessage::End)));
        }

        // A disconnected channel needs no handling here: the worker has failed, and its job returns the error.
        if let Some(message) = self.unsent.take()
            && let Err(TrySendError::Full(message)) = self.sender.try_send(message)
        {
            self.unsent = Some(message);
        }
        self.job.poll()
    }
}
