//! Running a watched network again, for every one of its events.
//!
//! The window fetches only the raster's sample of the spikes, since fetching all would slow the very steps that it
//! times. Networks repeat exactly on every backend, so an export gets the rest by replaying the run and its timeline.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::machine::Machine;
use super::prepare::{Prepared, first_snapshot};
use super::run::{Run, RunOptions};
use super::samples::Recording;
use crate::model::{Goal, LogEntry, Snapshot, State};
use crate::select::Backend;

pub struct Replay {
    run: Run,
    backend: Backend,
    first_step: u64,
    /// The state that the watched run reached, and that this one must reach too.
    expected: Arc<State>,
}

impl Replay {
    /// Runs from where the run of `end` began or was resumed, up to `end`.
    pub fn new(machine: &Machine, end: &Prepared, backend: Backend) -> Result<Self> {
        let Prepared { setup, start: end } = end;
        let mut scene = end.scene.clone();
        scene.timeline.plan([]);
        let start = match &end.resumed_from {
            None => first_snapshot(&**setup, scene.rewound(0)),
            Some(point) => Snapshot {
                scene: scene.rewound(point.changes_made),
                state: Arc::clone(&point.state),
                series: point.series.clone(),
                ..end.clone()
            },
        };

        let first_step = start.state.step;
        let options = RunOptions { recording: Recording::Logged, ..RunOptions::default() };
        let run = Run::new(machine, Prepared { setup: Arc::clone(setup), start }, backend, options)?;
        Ok(Self { run, backend, first_step, expected: Arc::clone(&end.state) })
    }

    /// The fraction of the steps that are done.
    pub fn progress(&self) -> f32 {
        (self.run.step() - self.first_step) as f32 / (self.expected.step - self.first_step).max(1) as f32
    }

    /// Moves the replay along without blocking. Gives its new log entries, or `None` once it has ended as expected.
    pub fn poll(&mut self) -> Result<Option<Vec<LogEntry>>> {
        self.run.step_towards(self.backend, Goal::steps(self.expected.step), drop)?;
        let mut entries = self.run.take_log();
        entries.retain(|entry| !matches!(entry, LogEntry::Rows(_)));
        if !entries.is_empty() || self.run.is_busy() {
            return Ok(Some(entries));
        }
        if !self.run.has_fresh_checkpoint() {
            self.run.request_checkpoint();
            return Ok(Some(entries));
        }
        ensure!(
            *self.run.checkpoint() == self.expected,
            "the replay of the run fired other spikes than the run itself"
        );
        Ok(None)
    }
}
