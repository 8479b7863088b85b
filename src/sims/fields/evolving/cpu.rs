//! Steps a field on the CPU. Every scheme is a gather over rows, so serial and parallel give the same bits.

use std::sync::Arc;

use anyhow::Result;

use super::clock::Clock;
use super::data::FieldData;
use super::field::EvolvingField;
use super::scheme::CpuScheme;
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::Slice;

pub struct CpuField {
    setup: Arc<EvolvingField>,
    scheme: Box<dyn CpuScheme>,
    params: Params,
    clock: Clock,
    data: FieldData,
    /// The values to go on from, while `data` shows a time between two steps.
    at_last_step: Option<Vec<Slice>>,
}

impl CpuField {
    pub fn new(setup: Arc<EvolvingField>, threads: Threads, state: &State, params: &Params) -> Self {
        Self {
            scheme: Arc::clone(&setup.scheme).on_cpu(threads),
            params: params.clone(),
            clock: Clock::of(state, setup.schedule),
            data: setup.unpack(state),
            at_last_step: setup.unpack_last_step(state),
            setup,
        }
    }

    /// Undoes the partial step, if one was taken to reach a goal.
    fn return_to_last_step(&mut self) {
        self.clock.stopped_at = None;
        if let Some(values) = self.at_last_step.take() {
            self.data.values = values;
        }
    }

    /// Takes the steps of `batch`, and appends a row of the series to `rows` at each sample.
    fn take_steps(&mut self, batch: &Batch, task: &Task, rows: &mut Vec<Vec<f64>>) -> Result<()> {
        let stops_between_steps = self.setup.scheme.stops_between_steps();
        self.return_to_last_step();
        for _ in 0..batch.steps {
            task.check()?;
            let Some(step) = self.clock.next_step(batch, stops_between_steps) else {
                if let Some(partial) = self.clock.partial_step_to_goal(batch) {
                    let at_last_step = self.data.values.clone();
                    self.scheme.step(&mut self.data, partial, &self.params, task)?;
                    self.at_last_step = Some(at_last_step);
                    self.clock.stopped_at = Some(batch.goal_time);
                }
                break;
            };
            self.scheme.step(&mut self.data, step, &self.params, task)?;
            self.clock.step += 1;
            if self.clock.step.is_multiple_of(self.setup.steps_per_sample) {
                rows.push(pass("measure", || self.setup.sample(self.clock.time(), &self.data.values)));
            }
        }
        Ok(())
    }
}

impl Stepper for CpuField {
    fn prepare(&mut self, task: &Task) -> Option<Pending<()>> {
        self.scheme.prepare(task);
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
        let last_row = self.setup.needs_final_check(self.clock).then(|| self.setup.sample(time, &self.data.values));
        let fault = self.setup.fault_in(&rows).or(self.setup.fault_in(last_row.as_slice()));
        Pending::ready(Report { step: self.clock.step, time, fault, rows, ..Report::default() })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.params = params.clone(),
            Edit::Paint(dab) => {
                self.return_to_last_step();
                self.clock.restart();
                self.setup.place_dab(dab).paint(self.setup.row_positions(), self.setup.stride(), &mut self.data);
            }
            Edit::Action(_) => {}
        }
    }

    fn state(&mut self) -> Pending<State> {
        let FieldData { values, free } = &self.data;
        let at_last_step = self.at_last_step.as_ref().map(|values| values.as_flattened());
        Pending::ready(self.setup.pack(self.clock, values.as_flattened(), free.as_flattened(), at_last_step))
    }

    fn frame(&mut self) -> Frame {
        if let Some(section) = self.setup.section(&self.params) {
            let samples = section.sampling.sample(Threads::One, &self.data.values).into_flattened();
            return self.setup.frame(Some(&section), vec![samples.into()]);
        }
        let species =
            self.data.values.as_flattened().chunks(self.setup.stride()).take(self.setup.description.fields.len());
        self.setup.frame(None, species.map(|values| values.to_vec().into()).collect())
    }
}
