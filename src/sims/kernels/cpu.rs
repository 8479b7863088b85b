//! The serial and the parallel stepper, which run the problem's operation once in each step.

use std::sync::Arc;

use super::problem::Problem;
use super::state::{KernelState, STEP_TIME, report_at, state_at};
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Report, State, Stepper, Task, pass};
use crate::numerics::Threads;

pub struct CpuStepper {
    problem: Arc<Problem>,
    threads: Threads,
    step: u64,
    result: Vec<f32>,
    /// The result that the stepper started from, kept until its first step completes, since a cancelled step leaves
    /// `result` half written. Later cancellations do no harm, because every step writes the same values.
    initial_result: Option<Vec<f32>>,
}

impl CpuStepper {
    pub fn new(problem: Arc<Problem>, threads: Threads, state: &State) -> Self {
        let result = KernelState::of(state).result;
        Self { problem, threads, step: state.step, result: result.to_vec(), initial_result: Some(result.to_vec()) }
    }

    /// The result of the last step that completed.
    fn completed_result(&self) -> &[f32] {
        self.initial_result.as_ref().unwrap_or(&self.result)
    }
}

impl Stepper for CpuStepper {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let Problem { operation, inputs, .. } = &*self.problem;
        for _ in 0..batch.fixed_steps(self.step, STEP_TIME) {
            pass("compute", || operation.run(inputs, &mut self.result, self.threads, task));
            if task.is_cancelled() {
                break;
            }
            self.step += 1;
            self.initial_result = None;
        }
        Pending::ready(report_at(self.step))
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        Pending::ready(state_at(self.step, self.completed_result()))
    }

    fn frame(&mut self) -> Frame {
        let picture = &self.problem.picture;
        let vertex_values: Vec<f32> = picture.values(self.completed_result(), 0..picture.vertex_count()).collect();
        picture.frame(vertex_values.into())
    }
}
