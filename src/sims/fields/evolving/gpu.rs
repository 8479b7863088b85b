//! A field on the GPU. A batch is one compute pass, and brings back only the partial sums of its samples.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::brush::Dab;
use super::clock::{Clock, Stride};
use super::setup::{Evolving, fault};
use super::{GpuLaw, SheetBuffers};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table, Work};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

const MOST_SAMPLES_PER_BATCH: u32 = 64;
/// The most workgroups that share a sample. Each leaves a partial sum, which the host finishes in `f64`.
const MEASURE_GROUPS: usize = 512;
const VERTICES_PER_MEASURE_GROUP: usize = 1024;

/// What `fields/measure.wgsl` sums.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sampled {
    vertices: u32,
    first_remainder: u32,
    reference: f32,
}

pub struct GpuField {
    gpu: Gpu,
    setup: Arc<Evolving>,
    law: Box<dyn GpuLaw>,
    params: Params,
    clock: Clock,
    sheet: SheetBuffers,
    is_between_steps: bool,
    /// The values to go on from, while the sheet shows a time between two steps.
    at_last_step: wgpu::Buffer,
    /// A copy of each species, for the renderer.
    drawn: Vec<wgpu::Buffer>,
    partials: wgpu::Buffer,
    dab: wgpu::Buffer,
    measure: Kernel,
    paint: Kernel,
}

impl GpuField {
    pub fn new(setup: Arc<Evolving>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let unpacked = setup.unpack(state);
        let sheet =
            SheetBuffers { values: gpu.upload("values", &unpacked.values)?, free: gpu.upload("free", &unpacked.free)? };
        let rows = gpu.upload("rows", &[setup.outline.size as u32, setup.stride() as u32])?;
        let (shares, positions) =
            (gpu.upload("shares", &setup.shares)?, gpu.upload("vertices", &setup.domain.surface.positions)?);
        let sampled = Sampled {
            vertices: setup.outline.size as u32,
            first_remainder: setup.first_remainder().unwrap_or(0) as u32,
            reference: setup.law.reference().unwrap_or(0.0),
        };
        let sampled = gpu.upload("sampled", &[sampled])?;
        let at_last_step = match setup.unpack_last_step(state) {
            Some(values) => gpu.upload("values at the last step", &values)?,
            None if setup.law.stops_between_steps() => gpu.upload("values at the last step", &unpacked.values)?,
            None => gpu.zeroed::<f32>("values at the last step", 1),
        };
        let partials = gpu.zeroed::<Vec4>("partial sums", MOST_SAMPLES_PER_BATCH as usize * MEASURE_GROUPS);
        let dab = gpu.zeroed::<Dab>("dab", 1);
        let slots = Table::new(gpu, "sample slots", &(0..MOST_SAMPLES_PER_BATCH).collect::<Vec<_>>())?;
        Ok(Self {
            gpu: gpu.clone(),
            law: Arc::clone(&setup.law).on_gpu(gpu, &sheet)?,
            params: params.clone(),
            clock: Clock::of(state, setup.schedule),
            is_between_steps: state.is_between_steps(),
            at_last_step,
            drawn: setup.outline.fields.iter().map(|field| gpu.zeroed::<f32>(field.name, setup.stride())).collect(),
            measure: gpu.kernel(
                "fields/measure.wgsl",
                &[Uniform(&sampled), slots.bind(), Input(&sheet.values), Input(&shares), Output(&partials)],
            )?,
            paint: gpu.kernel(
                "fields/paint.wgsl",
                &[Uniform(&rows), Uniform(&dab), Input(&positions), Output(&sheet.values), Output(&sheet.free)],
            )?,
            setup,
            sheet,
            partials,
            dab,
        })
    }

    fn return_to_last_step(&mut self, work: &mut Work) {
        self.clock.stopped_at = None;
        if std::mem::take(&mut self.is_between_steps) {
            work.encoder().copy_buffer_to_buffer(&self.at_last_step, 0, &self.sheet.values, 0, None);
        }
    }

    /// Encodes the steps of `batch`, and gives the time of each sample that they take.
    fn encode_steps(&mut self, batch: &Batch, groups: usize, work: &mut Work) -> Result<Vec<f64>> {
        let stops_between_steps = self.setup.law.stops_between_steps();
        let end = self.clock.step.saturating_add(batch.steps);
        let next_step = |clock: Clock| clock.next_step(batch, stops_between_steps).filter(|_| clock.step < end);
        let is_sampled = |clock: Clock| clock.step.is_multiple_of(self.setup.steps_per_sample);
        let mut sample_times = Vec::new();
        while let Some(Stride { level, share, .. }) = next_step(self.clock) {
            let first = self.clock.step;
            self.clock.step += 1;
            while !is_sampled(self.clock) && next_step(self.clock).is_some_and(|next| next.level == level) {
                self.clock.step += 1;
            }
            self.law.encode(work, Stride { steps: self.clock.step - first, level, share }, &self.params)?;
            if is_sampled(self.clock) {
                work.groups_with_row(&self.measure, groups, sample_times.len());
                sample_times.push(self.clock.time());
            }
        }
        if let Some(part) = self.clock.part_to_goal(batch).filter(|_| self.clock.step < end) {
            work.encoder().copy_buffer_to_buffer(&self.sheet.values, 0, &self.at_last_step, 0, None);
            self.law.encode(work, part, &self.params)?;
            self.is_between_steps = true;
            self.clock.stopped_at = Some(batch.goal_time);
        }
        self.clock.stop_if_at_goal(batch);
        Ok(sample_times)
    }
}

impl Stepper for GpuField {
    fn prepare(&mut self, _: &Task) -> Option<Pending<()>> {
        self.law.prepare()
    }

    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let groups = self.setup.outline.size.div_ceil(VERTICES_PER_MEASURE_GROUP).min(MEASURE_GROUPS);
        let mut work = self.gpu.work("field steps");
        self.return_to_last_step(&mut work);
        let sample_times = match self.encode_steps(batch, groups, &mut work) {
            Ok(times) => times,
            Err(error) => return Pending::failed(error),
        };

        let setup = Arc::clone(&self.setup);
        let step = self.clock.step;
        let time = self.clock.reported_time();
        work.submit_and_read([Read::of::<Vec4>(&self.partials, sample_times.len().max(1) * groups)], move |[words]| {
            let partials: Vec<Vec4> = bytemuck::pod_collect_to_vec(&words);
            let row = |(groups, time): (&[Vec4], f64)| {
                let extremes = groups.iter().copied().fold(Vec4::MIN, Vec4::max).as_dvec4();
                setup.row(time, [groups.iter().map(|group| f64::from(group.x)).sum(), extremes.z, -extremes.w])
            };
            let rows: Vec<_> = partials.chunks(groups).zip(sample_times).map(row).collect();
            Report { step, time, fault: fault(&rows), rows, ..Report::default() }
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
                self.gpu.write(&self.dab, &[self.setup.placed(dab)]);
                work.each(&self.paint, self.setup.outline.size);
                work.submit();
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let setup = Arc::clone(&self.setup);
        let clock = self.clock;
        let is_between_steps = self.is_between_steps;
        let count = setup.blocks().len() * setup.stride();
        let reads = [
            Read::of::<f32>(&self.sheet.values, count),
            Read::of::<f32>(&self.sheet.free, setup.stride()),
            Read::of::<f32>(&self.at_last_step, if is_between_steps { count } else { 1 }),
        ];
        let pack = move |words: [Vec<u32>; 3]| {
            let [values, free, at_last_step] = words.each_ref().map(|words| bytemuck::cast_slice(words));
            setup.pack(clock, values, free, is_between_steps.then_some(at_last_step))
        };
        self.gpu.work("field state").submit_and_read(reads, pack)
    }

    fn frame(&mut self) -> Frame {
        let (mut work, bytes) = (self.gpu.work("field frame"), (self.setup.stride() * size_of::<f32>()) as u64);
        for (drawn, species) in self.drawn.iter().zip(0..) {
            work.encoder().copy_buffer_to_buffer(&self.sheet.values, species * bytes, drawn, 0, bytes);
        }
        work.submit();
        self.setup.frame(self.drawn.iter().cloned().map(Values::Device).collect())
    }

    fn largest_batch(&self, _: bool) -> u64 {
        u64::from(MOST_SAMPLES_PER_BATCH) * self.setup.steps_per_sample
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("fields/measure.wgsl", Sampled { vertices, first_remainder, reference });
    }
}
