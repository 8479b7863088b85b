//! Where a run's rows and events go: to its plots, and to a spool or a log that keeps them all.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::model::{Event, LogEntry, PeakInfo, ResumePoint, Scene, SeriesOverview, Snapshot, Spool, State};

const MAX_RECENT_EVENTS: usize = 8000;

/// What a run keeps of its series and events, beyond the thinned series and the latest events that plots show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recording {
    #[default]
    PlotsOnly,
    /// Every row waits in a temporary file, for an export that may come.
    Spooled,
    /// Every row waits in memory until [`super::Run::take_log`].
    LoggedRows,
    /// Every row and every event waits in memory until [`super::Run::take_log`].
    Logged,
}

/// The rows up to some step.
#[derive(Clone)]
struct Rows {
    overview: SeriesOverview,
    spool: Spool,
}

pub struct Samples {
    recording: Recording,
    log: Vec<LogEntry>,
    rows: Rows,
    rows_at_checkpoint: Rows,
    resumed_from: Option<Arc<ResumePoint>>,
    recent_events: VecDeque<Event>,
    /// Why the rows can no longer be kept for an export, until the user has been told.
    spool_failure: Option<std::io::Error>,
}

impl Samples {
    pub(super) fn new(start: &Snapshot, recording: Recording) -> Self {
        let rows = Rows { overview: start.series.clone(), spool: start.rows_since_resume.clone() };
        Self {
            // Only an export from the window needs it, and it holds a whole state.
            resumed_from: start.resumed_from.clone().filter(|_| recording == Recording::Spooled),
            recording,
            log: Vec::new(),
            rows_at_checkpoint: rows.clone(),
            rows,
            recent_events: VecDeque::new(),
            spool_failure: None,
        }
    }

    pub fn recording(&self) -> Recording {
        self.recording
    }

    pub(super) fn log_events(&mut self) {
        self.recording = Recording::Logged;
    }

    pub fn series(&self) -> &SeriesOverview {
        &self.rows.overview
    }

    /// The first trial's latest events, for plotting.
    pub fn recent_events(&self) -> impl Iterator<Item = &Event> {
        self.recent_events.iter()
    }

    /// Whether every event is wanted, rather than the sample that is plotted.
    pub(super) fn wants_all_events(&self) -> bool {
        self.recording == Recording::Logged
    }

    pub(super) fn add(&mut self, rows: Vec<Vec<f64>>, events: Vec<Event>, peaks: &[PeakInfo]) {
        let latest: Vec<&Event> =
            events.iter().rev().filter(|event| event.trial == 0).take(MAX_RECENT_EVENTS).collect();
        self.recent_events.extend(latest.into_iter().rev());
        self.recent_events.drain(..self.recent_events.len().saturating_sub(MAX_RECENT_EVENTS));
        match self.recording {
            Recording::PlotsOnly => {}
            Recording::Spooled => {
                if let Err(error) = self.rows.spool.append(&rows.concat()) {
                    self.spool_failure = Some(error);
                }
            }
            Recording::LoggedRows => self.log.push(LogEntry::Rows(rows.clone())),
            Recording::Logged => self.log.extend([LogEntry::Rows(rows.clone()), LogEntry::Events(events)]),
        }
        self.rows.overview.extend(rows, peaks);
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
        Snapshot { scene, state, series: overview, resumed_from: self.resumed_from.clone(), rows_since_resume: spool }
    }

    /// Goes back to `start`. For a log that must be the last checkpoint.
    pub(super) fn go_to(&mut self, start: &Snapshot) {
        self.rows = Rows { overview: start.series.clone(), spool: start.rows_since_resume.clone() };
        self.rows_at_checkpoint = self.rows.clone();
        self.resumed_from.clone_from(&start.resumed_from);
        self.recent_events.retain(|event| event.step <= start.state.step);
        self.log(LogEntry::Rewind);
    }

    /// The entries since the last call, if the run logs.
    pub(super) fn take_log(&mut self) -> Vec<LogEntry> {
        std::mem::take(&mut self.log)
    }

    pub(super) fn take_spool_failure(&mut self) -> Option<std::io::Error> {
        self.spool_failure.take()
    }

    fn log(&mut self, entry: LogEntry) {
        if matches!(self.recording, Recording::LoggedRows | Recording::Logged) {
            self.log.push(entry);
        }
    }
}
