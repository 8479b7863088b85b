//! A field on the CPU. Every law is a gather over rows, so serial and parallel give the same bits.

use std::sync::Arc;

use anyhow::Result;

use super::clock::Clock;
use super::setup::{Evolving, fault};
use super::{CpuLaw, Sheet};
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::Slice;

pub struct CpuField {
    setup: Arc<Evolving>,
    law: Box<dyn CpuLaw>,
    params: Params,
    clock: Clock,
    sheet: Sheet,
    /// The values to go on from, while the sheet shows a time between two steps.
    at_last_step: Option<Vec<Slice>>,
}

impl CpuField {
    pub fn new(setup: Arc<Evolving>, threads: Threads, state: &State, params: &Params) -> Self {
        Self {
            law: Arc::clone(&setup.law).on_cpu(threads),
            params: params.clone(),
            clock: Clock::of(state, setup.schedule),
            sheet: setup.unpack(state),
            at_last_step: setup.unpack_last_step(state),
            setup,
        }
    }

    fn return_to_last_step(&mut self) {
        self.clock.stopped_at = None;
        if let Some(values) = self.at_last_step.take() {
            self.sheet.values = values;
        }
    }

    fn take_steps(&mut self, batch: &Batch, task: &Task, rows: &mut Vec<Vec<f64>>) -> Result<()> {
        let stops_between_steps = self.setup.law.stops_between_steps();
        self.return_to_last_step();
        for _ in 0..batch.steps {
            task.check()?;
            let Some(stride) = self.clock.next_step(batch, stops_between_steps) else {
                if let Some(part) = self.clock.part_to_goal(batch) {
                    let at_last_step = self.sheet.values.clone();
                    self.law.step(&mut self.sheet, part, &self.params, task)?;
                    self.at_last_step = Some(at_last_step);
                    self.clock.stopped_at = Some(batch.goal_time);
                }
                break;
            };
            self.law.step(&mut self.sheet, stride, &self.params, task)?;
            self.clock.step += 1;
            if self.clock.step.is_multiple_of(self.setup.steps_per_sample) {
                rows.push(pass("measure", || self.setup.sample(self.clock.time(), &self.sheet.values)));
            }
        }
        Ok(())
    }
}

impl Stepper for CpuField {
    fn prepare(&mut self, task: &Task) -> Option<Pending<()>> {
        self.law.prepare(task);
        None
    }

    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let mut rows = Vec::new();
        if let Err(error) = self.take_steps(batch, task, &mut rows)
            && !task.is_cancelled()
        {
            return Pending::failed(error);
        }
        self.clock.stop_if_at_goal(batch);
        let time = self.clock.reported_time();
        Pending::ready(Report { step: self.clock.step, time, fault: fault(&rows), rows, ..Report::default() })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.params = params.clone(),
            Edit::Paint(dab) => {
                self.return_to_last_step();
                self.clock.restart();
                self.setup.placed(dab).paint(&self.setup.domain.surface.positions, &mut self.sheet);
            }
            Edit::Action(_) => {}
        }
    }

    fn state(&mut self) -> Pending<State> {
        let Sheet { values, free } = &self.sheet;
        let at_last_step = self.at_last_step.as_ref().map(|values| values.as_flattened());
        Pending::ready(self.setup.pack(self.clock, values.as_flattened(), free.as_flattened(), at_last_step))
    }

    fn frame(&mut self) -> Frame {
        let species =
            self.sheet.values.as_flattened().chunks(self.setup.stride()).take(self.setup.outline.fields.len());
        self.setup.frame(species.map(|values| values.to_vec().into()).collect())
    }
}
