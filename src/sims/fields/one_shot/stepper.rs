//! The stepper whose every step solves the problem.

use std::sync::Arc;

use super::field::OneShot;
use super::frame::frame;
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Params, Report, Setup, State, Stepper, Task};
use crate::numerics::Threads;

pub struct OneShotStepper {
    setup: Arc<OneShot>,
    threads: Threads,
    params: Params,
    state: State,
}

impl OneShotStepper {
    pub fn new(setup: Arc<OneShot>, threads: Threads, state: &State, params: &Params) -> Self {
        Self { setup, threads, params: params.clone(), state: state.clone() }
    }

    /// Solves the problem, and returns the state of the next step.
    fn solved(&self) -> State {
        let solution = self.setup.problem.solve(&self.setup.domain, &self.params, self.threads);
        self.setup.pack(self.state.step + 1, &solution)
    }
}

impl Stepper for OneShotStepper {
    /// A run takes one step. A timing takes more, and each solves again.
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let mut rows = Vec::new();
        for _ in (0..batch.fixed_steps(self.state.step, 1.0)).take_while(|_| !task.is_cancelled()) {
            self.state = self.solved();
            rows.push(self.setup.results().series_row(&self.state, &self.params));
        }
        Pending::ready(Report { step: self.state.step, time: self.state.time, rows, ..Report::default() })
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.state.clone())
    }

    /// Step 0 has nothing to show, so a frame has the solution even before the run has taken its step.
    fn frame(&mut self) -> Frame {
        let state = if self.state.step == 0 { &self.solved() } else { &self.state };
        frame(&self.setup.domain, &self.setup.description.fields, state)
    }
}
