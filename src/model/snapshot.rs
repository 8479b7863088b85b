//! Everything needed to continue a run, and to write its series and events whole.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Event, Scene, SeriesOverview, Spool, State};

/// A run at one step. The scene rebuilds its set-up.
#[derive(Clone)]
pub struct Snapshot {
    pub scene: Scene,
    pub state: Arc<State>,
    pub series: SeriesOverview,
    /// The checkpoint file that the run was continued from. With none, it began at step 0.
    pub resumed_from: Option<Arc<ResumePoint>>,
    /// Every row of the series since that beginning. Only a window's run collects them here.
    pub later_rows: Spool,
}

impl Snapshot {
    /// A run that has taken no step yet.
    pub fn at_start(scene: Scene, state: Arc<State>, first_row: Vec<f64>) -> Self {
        Self { scene, state, series: SeriesOverview::new(first_row), resumed_from: None, later_rows: Spool::default() }
    }
}

/// What a checkpoint file held. The files beside it hold the series and the events up to its step.
pub struct ResumePoint {
    pub path: PathBuf,
    pub state: Arc<State>,
    pub series: SeriesOverview,
    /// How many changes of the timeline had been made.
    pub changes_made: usize,
    pub logs: LogMarks,
}

/// How far a checkpoint's logs had got. A checkpoint that was saved alone has none.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogMarks {
    pub series: Option<LogMark>,
    pub events: Option<LogMark>,
}

/// What tells the rows of a log up to a checkpoint from any others.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogMark {
    /// How many rows there were, and the hash of their text. Format 1 did not store these.
    pub rows_and_hash: Option<(u64, u64)>,
    /// Set for a log that lacks rows before this simulated time.
    pub complete_from: Option<f64>,
}

/// What a run has to tell the logs of its series and events, in order.
pub enum LogEntry {
    Rows(Vec<Vec<f64>>),
    Events(Vec<Event>),
    /// The run has taken a checkpoint, which covers the entries so far.
    Checkpoint,
    /// The run has gone back to its last checkpoint.
    Rewind,
}
