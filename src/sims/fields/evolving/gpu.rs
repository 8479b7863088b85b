//! Steps a field on the GPU. A batch is one compute pass, and brings back only the partial sums of its samples.

use std::sync::Arc;

use anyhow::Result;

use super::brush::Dab;
use super::clock::{Clock, Steps};
use super::data::FieldBuffers;
use super::field::EvolvingField;
use super::gpu_display::GpuDisplay;
use super::gpu_measure::{GpuMeasure, MAX_SAMPLES_PER_BATCH};
use super::scheme::GpuScheme;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Work};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task};

pub struct GpuField {
    gpu: Gpu,
    setup: Arc<EvolvingField>,
    scheme: Box<dyn GpuScheme>,
    params: Params,
    clock: Clock,
    buffers: FieldBuffers,
    is_between_steps: bool,
    /// The values to go on from, while `buffers` show a time between two steps.
    at_last_step: wgpu::Buffer,
    display: GpuDisplay,
    measure: GpuMeasure,
    dab: wgpu::Buffer,
    paint: Kernel,
}

impl GpuField {
    pub fn new(setup: Arc<EvolvingField>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let unpacked = setup.unpack(state);
        let buffers =
            FieldBuffers { values: gpu.upload("values", &unpacked.values)?, free: gpu.upload("free", &unpacked.free)? };

        let rows = gpu.upload("rows", &[setup.rows() as u32, setup.stride() as u32])?;
        let positions = gpu.upload("vertices", setup.row_positions())?;
        let at_last_step = match setup.unpack_last_step(state) {
            Some(values) => gpu.upload("values at the last step", &values)?,
            None if setup.scheme.stops_between_steps() => gpu.upload("values at the last step", &unpacked.values)?,
            None => gpu.zeroed::<f32>("values at the last step", 1),
        };
        let dab = gpu.zeroed::<Dab>("dab", 1);

        Ok(Self {
            gpu: gpu.clone(),
            scheme: Arc::clone(&setup.scheme).on_gpu(gpu, &buffers)?,
            params: params.clone(),
            clock: Clock::of(state, setup.schedule),
            is_between_steps: state.is_between_steps(),
            at_last_step,
            display: GpuDisplay::new(&setup, gpu, &buffers.values),
            measure: GpuMeasure::new(&setup, gpu, &buffers.values)?,
            paint: gpu.kernel(
                "fields/paint.wgsl",
                &[Uniform(&rows), Uniform(&dab), Input(&positions), Output(&buffers.values), Output(&buffers.free)],
            )?,
            setup,
            buffers,
            dab,
        })
    }

    /// Undoes the partial step, if one was taken to reach a goal.
    fn return_to_last_step(&mut self, work: &mut Work) {
        self.clock.stopped_at = None;
        if std::mem::take(&mut self.is_between_steps) {
            work.encoder().copy_buffer_to_buffer(&self.at_last_step, 0, &self.buffers.values, 0, None);
        }
    }

    /// Encodes the steps of `batch`, and gives the time of each sample that they take.
    fn encode_steps(&mut self, batch: &Batch, work: &mut Work) -> Result<Vec<f64>> {
        let stops_between_steps = self.setup.scheme.stops_between_steps();
        let end = self.clock.step.saturating_add(batch.steps);
        let next_step = |clock: Clock| clock.next_step(batch, stops_between_steps).filter(|_| clock.step < end);
        let is_sampled = |clock: Clock| clock.step.is_multiple_of(self.setup.steps_per_sample);

        let mut sample_times = Vec::new();
        while let Some(single @ Steps { level, .. }) = next_step(self.clock) {
            // Steps of one level are encoded together, up to the next sample.
            let first = self.clock.step;
            self.clock.step += 1;
            while !is_sampled(self.clock) && next_step(self.clock).is_some_and(|next| next.level == level) {
                self.clock.step += 1;
            }
            self.scheme.encode(work, Steps { count: self.clock.step - first, ..single }, &self.params)?;
            if is_sampled(self.clock) {
                self.measure.encode(work, sample_times.len());
                sample_times.push(self.clock.time());
            }
        }

        if self.clock.step < end
            && let Some(partial) = self.clock.partial_step_to_goal(batch)
        {
            work.encoder().copy_buffer_to_buffer(&self.buffers.values, 0, &self.at_last_step, 0, None);
            self.scheme.encode(work, partial, &self.params)?;
            self.is_between_steps = true;
            self.clock.stopped_at = Some(batch.goal_time);
        }
        self.clock.stop_if_at_goal(batch);
        Ok(sample_times)
    }
}

impl Stepper for GpuField {
    fn prepare(&mut self, _: &Task) -> Option<Pending<()>> {
        self.scheme.prepare()
    }

    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let mut work = self.gpu.work("field steps");
        self.return_to_last_step(&mut work);
        let mut sample_times = match self.encode_steps(batch, &mut work) {
            Ok(times) => times,
            Err(error) => return Pending::failed(error),
        };

        let setup = Arc::clone(&self.setup);
        let step = self.clock.step;
        let time = self.clock.reported_time();
        let sample_count = sample_times.len();
        if setup.needs_final_check(self.clock) {
            self.measure.encode(&mut work, sample_count);
            sample_times.push(time);
        }
        let layout = self.measure.layout.clone();
        work.submit_and_read([self.measure.read(sample_times.len())], move |[words]| {
            let mut rows = layout.rows(&setup, &words, &sample_times);
            let fault = setup.fault_in(&rows);
            rows.truncate(sample_count);
            Report { step, time, fault, rows, ..Report::default() }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.params = params.clone(),
            Edit::Action(_) => {}
            Edit::Paint(dab) => {
                let mut work = self.gpu.work("paint");
                self.return_to_last_step(&mut work);
                self.clock.restart();
                self.gpu.write(&self.dab, &[self.setup.place_dab(dab)]);
                work.each(&self.paint, self.setup.rows());
                work.submit();
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let setup = Arc::clone(&self.setup);
        let clock = self.clock;
        let is_between_steps = self.is_between_steps;
        let count = setup.block_count() * setup.stride();
        let reads = [
            Read::of::<f32>(&self.buffers.values, count),
            Read::of::<f32>(&self.buffers.free, setup.stride()),
            Read::of::<f32>(&self.at_last_step, if is_between_steps { count } else { 1 }),
        ];
        let pack = move |words: [Vec<u32>; 3]| {
            let [values, free, at_last_step] = words.each_ref().map(|words| bytemuck::cast_slice(words));
            setup.pack(clock, values, free, is_between_steps.then_some(at_last_step))
        };
        self.gpu.work("field state").submit_and_read(reads, pack)
    }

    fn frame(&mut self) -> Frame {
        self.display.frame(&self.setup, &self.params)
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        MAX_SAMPLES_PER_BATCH as u64 * self.setup.steps_per_sample
    }
}
