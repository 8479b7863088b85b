//! Switching backend, and going back to a checkpoint.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::{ChangeCounts, Run, StepError};
use crate::model::{Scene, SeriesOverview, Snapshot, State, Switch};
use crate::run::engine::Engine;
use crate::run::prepare::first_snapshot;
use crate::run::stepper_host::StepperSource;
use crate::select::Backend;

impl Run {
    /// Moves the run towards `backend`: the old stepper hands over its state, and a new one starts from that.
    ///
    /// Call it again after each poll, until [`Self::is_switching`] is false. `reason` goes into the log.
    pub fn switch_to(&mut self, backend: Backend, reason: &dyn Display) -> Result<()> {
        if backend != self.backend() && !self.is_switching {
            self.is_switching = true;
            self.switch_began = Some(Instant::now());
            self.engine.interrupt();
            self.request_checkpoint();
        }
        if !self.is_switching || !self.is_idle() {
            return Ok(());
        }

        self.is_switching = false;
        if backend != self.backend() {
            return self.restart(backend, reason);
        }
        // The owner has changed its mind, so the old stepper goes on.
        self.switch_began = None;
        self.send_changes();
        self.make_due_changes();
        Ok(())
    }

    /// The snapshot of the last checkpoint. Changes that the engine was sent but never applied are first moved to the
    /// step that it reached, so that the next engine makes them there.
    fn snapshot_to_restart(&mut self) -> Snapshot {
        for index in self.changes.applied_by_engine..self.scene.timeline.made().len() {
            self.scene.timeline.correct_step(index, self.engine.step());
        }
        self.snapshot().start
    }

    /// Goes back to the last checkpoint, on `backend`. The changes since are made again at their steps.
    pub fn restart(&mut self, backend: Backend, reason: &dyn Display) -> Result<()> {
        let start = self.snapshot_to_restart();
        self.go_to(start, backend, reason)
    }

    /// Goes back to the last checkpoint after `error`. A run that blew up loses the user's actions since, which may
    /// have been the cause, and its paint and parameter changes since then move to the checkpoint's step.
    pub fn restart_after(&mut self, error: &StepError, backend: Backend, reason: &dyn Display) -> Result<()> {
        let mut start = self.snapshot_to_restart();
        if matches!(error, StepError::BlownUp { .. }) {
            start.scene.timeline.drop_planned_actions(start.state.step);
            self.catches_up_to = 0;
        }
        self.go_to(start, backend, reason)
    }

    /// Goes to step 0 of `scene`, which must have this run's set-up.
    pub fn start_over(&mut self, mut scene: Scene, backend: Backend, reason: &dyn Display) -> Result<()> {
        scene.start_over();
        self.catches_up_to = 0;
        self.go_to(first_snapshot(&*self.setup, scene), backend, reason)
    }

    /// Goes on from `state` in place of the last checkpoint, which must be fresh and of the same step.
    pub fn replace_state(&mut self, state: State) -> Result<()> {
        let mut start = self.snapshot().start;
        if state.step == 0 && state.time == 0.0 {
            start.series = SeriesOverview::new(self.setup.results().series_row(&state, &start.scene.params));
        }
        start.state = Arc::new(state);
        self.go_to(start, self.backend(), &"its state was replaced")
    }

    /// Has the run take the steps up to `step` as fast as it can, whatever limit its batches are given.
    pub fn catch_up_to(&mut self, step: u64) {
        self.catches_up_to = step;
    }

    /// Replaces the stepper by one on `backend` that starts from `start`, a snapshot of this run's set-up.
    pub fn go_to(&mut self, start: Snapshot, backend: Backend, reason: &dyn Display) -> Result<()> {
        let previous = self.backend();
        let source = StepperSource::new(&self.setup, &start, self.samples.wants_all_events());
        self.engine = Engine::new(&self.machine, backend, source, self.is_for_timing)?;
        self.samples.go_to(&start);
        if backend != previous {
            log::info!("backend: {previous} -> {backend} at step {} ({reason})", start.state.step);
            self.timings.record_switch(Switch { at: self.age(), to: backend });
        }

        self.changes = ChangeCounts::at_checkpoint(&start.scene);
        self.scene = start.scene;
        self.checkpoint.state = start.state;
        self.checkpoint.requests.clear();
        self.is_switching = false;
        self.latest.is_current = false;
        self.latest.is_requested = false;
        self.make_due_changes();
        Ok(())
    }
}
