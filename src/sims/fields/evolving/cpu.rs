//! A field on the CPU. Every law is a gather over rows, so serial and parallel give the same bits.

use std::sync::Arc;

use super::setup::{Evolving, fault};
use super::{CpuLaw, Sheet};
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, pass};
use crate::numerics::Threads;

pub struct CpuField {
    setup: Arc<Evolving>,
    law: Box<dyn CpuLaw>,
    params: Params,
    step: u64,
    sheet: Sheet,
}

impl CpuField {
    pub fn new(setup: Arc<Evolving>, threads: Threads, state: &State, params: &Params) -> Self {
        Self {
            law: Arc::clone(&setup.law).on_cpu(threads),
            params: params.clone(),
            step: state.step,
            sheet: setup.unpack(state),
            setup,
        }
    }
}

impl Stepper for CpuField {
    fn prepare(&mut self, task: &Task) -> Option<Pending<()>> {
        self.law.prepare(task);
        None
    }

    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let mut rows = Vec::new();
        for _ in 0..batch.fixed_steps(self.step, self.setup.outline.step_time) {
            if task.check().and_then(|()| self.law.step(&mut self.sheet, &self.params, task)).is_err() {
                break;
            }
            self.step += 1;
            if self.step.is_multiple_of(self.setup.steps_per_sample) {
                rows.push(pass("measure", || self.setup.sample(self.step, &self.sheet.values)));
            }
        }
        Pending::ready(Report {
            step: self.step,
            time: self.setup.time_at(self.step),
            fault: fault(&rows),
            rows,
            ..Report::default()
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.params = params.clone(),
            Edit::Paint(dab) => self.setup.placed(dab).paint(&self.setup.domain.surface.positions, &mut self.sheet),
            Edit::Action(_) => {}
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.setup.pack(self.step, self.sheet.values.as_flattened(), self.sheet.free.as_flattened()))
    }

    fn frame(&mut self) -> Frame {
        let species = self.sheet.values.as_flattened().chunks(self.setup.stride());
        self.setup.frame(species.map(|values| values.to_vec().into()).collect())
    }
}
