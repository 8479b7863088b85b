//! The steppers whose every step solves the problem.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::field::OneShot;
use super::frame::frame;
use super::problem::GpuProblem;
use crate::gpu::{Gpu, Pending};
use crate::model::{Batch, Edit, Frame, Params, Report, Setup, State, Stepper, Task};
use crate::numerics::Threads;

pub struct CpuOneShot {
    setup: Arc<OneShot>,
    threads: Threads,
    params: Params,
    state: State,
}

impl CpuOneShot {
    pub fn new(setup: Arc<OneShot>, threads: Threads, state: &State, params: &Params) -> Self {
        Self { setup, threads, params: params.clone(), state: state.clone() }
    }

    /// Solves the problem, and returns the state of the next step.
    fn solved(&self) -> State {
        let solution = self.setup.problem.solve(&self.setup.domain, &self.params, self.threads);
        self.setup.pack(self.state.step + 1, &solution)
    }
}

impl Stepper for CpuOneShot {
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

pub struct GpuOneShot {
    setup: Arc<OneShot>,
    problem: Arc<dyn GpuProblem>,
    params: Params,
    /// The state after the last solve that has ended.
    state: Arc<Mutex<Arc<State>>>,
}

fn latest(state: &Mutex<Arc<State>>) -> Arc<State> {
    Arc::clone(&state.lock().unwrap_or_else(PoisonError::into_inner))
}

impl GpuOneShot {
    pub fn new(setup: Arc<OneShot>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let problem = Arc::clone(&setup.problem).on_gpu(gpu, &setup.domain)?;
        Ok(Self { setup, problem, params: params.clone(), state: Arc::new(Mutex::new(Arc::new(state.clone()))) })
    }
}

impl Stepper for GpuOneShot {
    /// A solve may go to the device and back several times, so the batch is a future. Those run in the order asked.
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let batch = *batch;
        let setup = Arc::clone(&self.setup);
        let problem = Arc::clone(&self.problem);
        let params = self.params.clone();
        let shared = Arc::clone(&self.state);
        Pending::from_future(async move {
            let mut state = latest(&shared);
            let mut rows = Vec::new();
            for _ in 0..batch.fixed_steps(state.step, 1.0) {
                let solving = Arc::clone(&problem).solve(&setup.domain, &params);
                state = Arc::new(setup.pack(state.step + 1, &solving.wait_async().await?));
                rows.push(setup.results().series_row(&state, &params));
            }
            let report = Report { step: state.step, time: state.time, rows, ..Report::default() };
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = state;
            Ok(report)
        })
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        let shared = Arc::clone(&self.state);
        Pending::from_future(async move { Ok(State::clone(&latest(&shared))) })
    }

    fn frame(&mut self) -> Frame {
        frame(&self.setup.domain, &self.setup.description.fields, &latest(&self.state))
    }
}
