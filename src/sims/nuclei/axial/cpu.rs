//! The serial and parallel backends.

use std::sync::Arc;

use super::deformed_set::DeformedSet;
use super::iteration::Solver;
use super::problem::Problem;
use super::schedule::Schedule;
use super::state::Solutions;
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task};
use crate::numerics::Threads;

pub struct CpuStepper {
    set: Arc<DeformedSet>,
    threads: Threads,
    params: Params,
    problems: Vec<Problem>,
    schedule: Schedule,
    solutions: Solutions,
}

impl CpuStepper {
    pub fn new(set: Arc<DeformedSet>, threads: Threads, state: &State, params: &Params) -> Self {
        let (problems, schedule) = set.problems(params);
        let solutions = Solutions::of(state, &set.basis.grid);
        Self { set, threads, params: params.clone(), problems, schedule, solutions }
    }
}

impl Stepper for CpuStepper {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let Self { set, problems, schedule, solutions, .. } = self;
        let solver = Solver { threads: self.threads, ..set.solver() };
        let first_step = solutions.step;
        for _ in 0..batch.fixed_steps(first_step, 1.0) {
            let is_over = schedule.count_running(&solutions.outcomes) == 0 && !batch.repeats_when_solved;
            if is_over || solver.step(problems, *schedule, solutions, batch.repeats_when_solved, task).is_err() {
                break;
            }
        }
        let taken = Batch { first_step, steps: solutions.step - first_step, ..*batch };
        Pending::ready(schedule.report(&taken, &solutions.outcomes))
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.params = params.clone();
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.solutions.pack())
    }

    fn frame(&mut self) -> Frame {
        self.set.frame(&self.solutions.outcomes, &self.solutions.densities, &self.params)
    }
}
