//! Where a run's rows and events go: to its plots, and to a spool or a log that keeps them all.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Mode;
use crate::model::{Event, LogEntry, ResumePoint, Scene, SeriesOverview, Snapshot, Spool, State};

const MAX_RECENT_EVENTS: usize = 8000;

enum Recording {
    Nowhere,
    /// The rows wait in a spool for an export.
    Spooled,
    /// Rows and events wait to be taken.
    Logged(Vec<LogEntry>),
}

/// The rows up to some step.
#[derive(Clone)]
struct Rows {
    overview: SeriesOverview,
    spool: Spool,
}

pub struct Samples {
    recording: Recording,
    rows: Rows,
    rows_at_checkpoint: Rows,
    resumed_from: Option<Arc<ResumePoint>>,
    recent_events: VecDeque<Event>,
    /// Why the rows can no longer be kept for an export, until the user has been told.
    pub(super) spool_failure: Option<std::io::Error>,
}

impl Samples {
    pub(super) fn new(start: &Snapshot, mode: Mode) -> Self {
        let recording = match mode {
            Mode::Watched => Recording::Spooled,
            Mode::Unwatched { logs: true, .. } => Recording::Logged(Vec::new()),
            Mode::Unwatched { logs: false, .. } => Recording::Nowhere,
        };
        let rows = Rows { overview: start.series.clone(), spool: start.later_rows.clone() };
        Self {
            // Only an export from the window needs it, and it holds a whole state.
            resumed_from: start.resumed_from.clone().filter(|_| matches!(recording, Recording::Spooled)),
            recording,
            rows_at_checkpoint: rows.clone(),
            rows,
            recent_events: VecDeque::new(),
            spool_failure: None,
        }
    }

    pub fn series(&self) -> &SeriesOverview {
        &self.rows.overview
    }

    /// The latest events, for plotting.
    pub fn recent_events(&self) -> impl Iterator<Item = &Event> {
        self.recent_events.iter()
    }

    /// Whether every event is wanted, rather than the sample that is plotted.
    pub(super) fn wants_all_events(&self) -> bool {
        matches!(self.recording, Recording::Logged(_))
    }

    pub(super) fn add(&mut self, rows: Vec<Vec<f64>>, events: Vec<Event>) {
        self.recent_events.extend(&events[events.len().saturating_sub(MAX_RECENT_EVENTS)..]);
        self.recent_events.drain(..self.recent_events.len().saturating_sub(MAX_RECENT_EVENTS));
        match &mut self.recording {
            Recording::Nowhere => {}
            Recording::Spooled => {
                if let Err(error) = self.rows.spool.append(&rows.concat()) {
                    self.spool_failure = Some(error);
                }
            }
            Recording::Logged(entries) => entries.extend([LogEntry::Rows(rows.clone()), LogEntry::Events(events)]),
        }
        self.rows.overview.extend(rows);
    }

    /// Gives a run that has taken no step another first row.
    pub(super) fn replace_first_row(&mut self, row: Vec<f64>) {
        self.rows.overview = SeriesOverview::new(row);
        self.resumed_from = None;
    }

    pub(super) fn note_checkpoint(&mut self) {
        self.rows_at_checkpoint = self.rows.clone();
        self.log(LogEntry::Checkpoint);
    }

    /// The snapshot of the last checkpoint, which had this `scene` and `state`.
    pub(super) fn snapshot(&self, scene: Scene, state: Arc<State>) -> Snapshot {
        let Rows { overview, spool } = self.rows_at_checkpoint.clone();
        Snapshot { scene, state, series: overview, resumed_from: self.resumed_from.clone(), later_rows: spool }
    }

    /// Goes back to `start`. For a log that must be the last checkpoint.
    pub(super) fn go_to(&mut self, start: &Snapshot) {
        self.rows = Rows { overview: start.series.clone(), spool: start.later_rows.clone() };
        self.rows_at_checkpoint = self.rows.clone();
        self.resumed_from.clone_from(&start.resumed_from);
        self.recent_events.retain(|event| event.step <= start.state.step);
        self.log(LogEntry::Rewind);
    }

    /// The entries since the last call, if the run logs.
    pub(super) fn take_log(&mut self) -> Vec<LogEntry> {
        match &mut self.recording {
            Recording::Logged(entries) => std::mem::take(entries),
            Recording::Nowhere | Recording::Spooled => Vec::new(),
        }
    }

    fn log(&mut self, entry: LogEntry) {
        if let Recording::Logged(entries) = &mut self.recording {
            entries.push(entry);
        }
    }
}
