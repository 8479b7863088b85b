//! Running a watched network again, for every one of its events.
//!
//! The window fetches only the raster's sample of the spikes, since fetching all would slow the very steps that it
//! times. Networks repeat exactly on every backend, so an export gets the rest by replaying the run and its timeline.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::prepare::beginning;
use super::{Command, Machine, Mode, Prepared, Runner};
use crate::model::{Goal, LogEntry, Snapshot, State};
use crate::select::{Backend, Policy};

pub struct Replay {
    runner: Runner,
    first_step: u64,
    /// The state that the watched run reached, and that this one must reach too.
    expected: Arc<State>,
}

impl Replay {
    /// Runs from where the run of `end` began or was resumed, up to `end`.
    pub fn new(machine: &Machine, end: &Prepared, backend: Backend) -> Self {
        let Prepared { setup, start: end } = end;
        let mut scene = end.scene.clone();
        scene.timeline.plan([]);
        let start = match &end.resumed_from {
            None => beginning(&**setup, scene.rewound(0)),
            Some(point) => Snapshot {
                scene: scene.rewound(point.changes_made),
                state: Arc::clone(&point.state),
                series: point.series.clone(),
                ..end.clone()
            },
        };
        let first_step = start.state.step;
        let mode = Mode::Unwatched { goal: Goal::steps(end.state.step), logs: true };
        let mut runner = Runner::new(machine.clone(), mode, Policy::Fixed(backend), scene.thresholds);
        runner.send(Command::Begin(Box::new(Prepared { setup: Arc::clone(setup), start })));
        Self { runner, first_step, expected: Arc::clone(&end.state) }
    }

    /// The share of the steps that are done.
    pub fn progress(&self) -> f32 {
        let done = self.runner.run().map_or(0, |run| run.step() - self.first_step);
        done as f32 / (self.expected.step - self.first_step).max(1) as f32
    }

    /// Moves the replay along without blocking. Gives its new log entries, or `None` once it has ended as expected.
    pub fn poll(&mut self) -> Result<Option<Vec<LogEntry>>> {
        self.runner.update();
        self.runner.take_error().map_or(Ok(()), Err)?;
        let mut entries = self.runner.take_log();
        entries.retain(|entry| !matches!(entry, LogEntry::Rows(_)));
        let Some(run) = self.runner.run().filter(|_| entries.is_empty() && !self.runner.is_busy()) else {
            return Ok(Some(entries));
        };
        if !run.has_fresh_checkpoint() {
            self.runner.send(Command::Checkpoint);
            return Ok(Some(entries));
        }
        ensure!(run.checkpoint == self.expected, "the replay of the run fired other spikes than the run itself");
        Ok(None)
    }
}
