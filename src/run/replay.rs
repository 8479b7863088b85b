//! Running a watched run again, for what the window does not keep: every one of its events, or its state over time.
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
        let run =
            rewound_run(machine, end, backend, RunOptions { recording: Recording::Logged, ..RunOptions::default() })?;
        Ok(Self { backend, first_step: run.step(), run, expected: Arc::clone(&end.start.state) })
    }

    /// The fraction of the steps that are done.
    pub fn progress(&self) -> f32 {
        (self.run.step() - self.first_step) as f32 / (self.expected.step - self.first_step).max(1) as f32
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn wait(&self) {
        self.run.wait();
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

/// A replay that stops at even times to give its state. On another backend than the run's, chaos may lead it elsewhere.
pub struct FrameReplay {
    run: Run,
    backend: Backend,
    /// The simulated seconds between frames.
    interval: f64,
    next_time: f64,
    first_step: u64,
    end: Goal,
}

/// What polling a [`FrameReplay`] gives.
pub enum FramePoll {
    Working,
    Frame(Box<Snapshot>),
    Done,
}

impl FrameReplay {
    /// Runs from where the run of `end` began or was resumed, up to the step of `end`.
    pub fn new(machine: &Machine, end: &Prepared, backend: Backend, interval: f64) -> Result<Self> {
        let run = rewound_run(machine, end, backend, RunOptions::default())?;
        let end = Goal::steps(end.start.state.step);
        Ok(Self { backend, interval, next_time: 0.0, first_step: run.step(), end, run })
    }

    /// The fraction of the steps that are done.
    pub fn progress(&self) -> f32 {
        let step_count = self.end.steps_left(self.first_step, 0.0, 1.0);
        (self.run.step() - self.first_step) as f32 / step_count.max(1) as f32
    }

    /// Moves the replay along without blocking.
    pub fn poll(&mut self) -> Result<FramePoll> {
        self.run.step_towards(self.backend, Goal { time: Some(self.next_time), ..self.end }, drop)?;
        if self.run.is_busy() {
            return Ok(FramePoll::Working);
        }
        if !Goal::time(self.next_time).is_reached(0, self.run.time()) {
            return Ok(FramePoll::Done);
        }
        if !self.run.has_fresh_checkpoint() {
            self.run.request_checkpoint();
            return Ok(FramePoll::Working);
        }
        self.next_time = Goal::next_multiple(self.interval, self.run.time());
        Ok(FramePoll::Frame(Box::new(self.run.snapshot().start)))
    }
}

/// The run of `end` where it began or was resumed, with its changes so far planned.
fn rewound_run(machine: &Machine, end: &Prepared, backend: Backend, options: RunOptions) -> Result<Run> {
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

    Run::new(machine, Prepared { setup: Arc::clone(setup), start }, backend, options)
}
