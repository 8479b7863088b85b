//! Everything needed to continue a run, and to write its series and events whole.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::scene::Scene;
use super::series_overview::SeriesOverview;
use super::spool::Spool;
use super::state::State;
use super::stepper::Event;

/// A run at one step. It does not hold the set-up, which the scene can rebuild.
#[derive(Clone)]
pub struct Snapshot {
    pub scene: Scene,
    pub state: Arc<State>,
    pub series: SeriesOverview,
    /// The checkpoint file that the run was continued from. With none, it began at step 0.
    pub resumed_from: Option<Arc<ResumePoint>>,
    /// Every row of the series since `resumed_from`, or since step 0. Only a window's run collects them here.
    pub rows_since_resume: Spool,
}

impl Snapshot {
    /// The snapshot of a run that has taken no step yet. `first_row` is the row of the series that describes `state`.
    pub fn at_start(scene: Scene, state: Arc<State>, first_row: Vec<f64>) -> Self {
        Self {
            scene,
            state,
            series: SeriesOverview::new(first_row),
            resumed_from: None,
            rows_since_resume: Spool::default(),
        }
    }
}

/// What a checkpoint file held. The files beside it hold the series and the events up to its step.
pub struct ResumePoint {
    /// The path of the checkpoint file.
    pub path: PathBuf,
    pub state: Arc<State>,
    pub series: SeriesOverview,
    /// How many changes of the timeline had been made.
    pub changes_made: usize,
    pub logs: LogMarks,
}

/// How far the logs, which are the exported files of the series and of the events, had got at a checkpoint. A
/// checkpoint that was saved without them has no marks.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogMarks {
    pub series: Option<LogMark>,
    pub events: Option<LogMark>,
}

/// Identifies the rows that a log had at a checkpoint, so that a resumed run can tell whether a file is that log.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogMark {
    /// How many rows there were, and the hash of their text. Format 1 did not store these.
    pub rows_and_hash: Option<(u64, u64)>,
    /// Set for a log that lacks rows before this simulated time.
    pub complete_from: Option<f64>,
}

/// A message from a run to the logs of its series and events. Entries must be handled in order.
pub enum LogEntry {
    /// New rows of the series.
    Rows(Vec<Vec<f64>>),
    /// New events.
    Events(Vec<Event>),
    /// The run has taken a checkpoint, which covers the entries so far.
    Checkpoint,
    /// The run has gone back to its last checkpoint, so the entries since then no longer hold.
    Rewind,
}
