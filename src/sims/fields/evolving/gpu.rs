//! Steps a field on the GPU. A batch is one compute pass, and brings back only the partial sums of its samples.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::brush::Dab;
use super::clock::{Clock, Steps};
use super::data::FieldBuffers;
use super::field::{EvolvingField, Statistics, blow_up_message};
use super::scheme::GpuScheme;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table, Work};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

const MAX_SAMPLES_PER_BATCH: u32 = 64;
/// Each workgroup that measures a sample leaves a partial sum, which the host finishes in `f64`.
const MAX_MEASURE_WORKGROUPS: usize = 512;
const VERTICES_PER_MEASURE_WORKGROUP: usize = 1024;

/// The uniforms of `fields/measure.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeasureUniforms {
    vertices: u32,
    remainder_offset: u32,
    reference: f32,
    workgroups: u32,
}

fn measure_workgroups(vertices: usize) -> usize {
    vertices.div_ceil(VERTICES_PER_MEASURE_WORKGROUP).min(MAX_MEASURE_WORKGROUPS)
}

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
    /// A copy of each species, for the renderer.
    display_copies: Vec<wgpu::Buffer>,
    /// The partial sums of each workgroup, for each sample of a batch.
    partials: wgpu::Buffer,
    dab: wgpu::Buffer,
    measure: Kernel,
    paint: Kernel,
}

impl GpuField {
    pub fn new(setup: Arc<EvolvingField>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let unpacked = setup.unpack(state);
        let buffers =
            FieldBuffers { values: gpu.upload("values", &unpacked.values)?, free: gpu.upload("free", &unpacked.free)? };

        let rows = gpu.upload("rows", &[setup.description.size as u32, setup.stride() as u32])?;
        let mean_weights = gpu.upload("shares", &setup.mean_weights)?;
        let positions = gpu.upload("vertices", &setup.domain.surface.positions)?;
        let measure_uniforms = MeasureUniforms {
            vertices: setup.description.size as u32,
            remainder_offset: setup.remainder_offset().unwrap_or(0) as u32,
            reference: setup.scheme.reference_value().unwrap_or(0.0),
            workgroups: measure_workgroups(setup.description.size) as u32,
        };
        let measure_uniforms = gpu.upload("sampled", &[measure_uniforms])?;
        let at_last_step = match setup.unpack_last_step(state) {
            Some(values) => gpu.upload("values at the last step", &values)?,
            None if setup.scheme.stops_between_steps() => gpu.upload("values at the last step", &unpacked.values)?,
            None => gpu.zeroed::<f32>("values at the last step", 1),
        };
        let partials = gpu.zeroed::<Vec4>("partial sums", MAX_SAMPLES_PER_BATCH as usize * MAX_MEASURE_WORKGROUPS);
        let dab = gpu.zeroed::<Dab>("dab", 1);
        let sample_indices = Table::new(gpu, "sample slots", &(0..MAX_SAMPLES_PER_BATCH).collect::<Vec<_>>())?;

        Ok(Self {
            gpu: gpu.clone(),
            scheme: Arc::clone(&setup.scheme).on_gpu(gpu, &buffers)?,
            params: params.clone(),
            clock: Clock::of(state, setup.schedule),
            is_between_steps: state.is_between_steps(),
            at_last_step,
            display_copies: setup
                .description
                .fields
                .iter()
                .map(|field| gpu.zeroed::<f32>(field.name, setup.stride()))
                .collect(),
            measure: gpu.kernel(
                "fields/measure.wgsl",
                &[
                    Uniform(&measure_uniforms),
                    sample_indices.bind(),
                    Input(&buffers.values),
                    Input(&mean_weights),
                    Output(&partials),
                ],
            )?,
            paint: gpu.kernel(
                "fields/paint.wgsl",
                &[Uniform(&rows), Uniform(&dab), Input(&positions), Output(&buffers.values), Output(&buffers.free)],
            )?,
            setup,
            buffers,
            partials,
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
    fn encode_steps(&mut self, batch: &Batch, workgroups: usize, work: &mut Work) -> Result<Vec<f64>> {
        let stops_between_steps = self.setup.scheme.stops_between_steps();
        let end = self.clock.step.saturating_add(batch.steps);
        let next_step = |clock: Clock| clock.next_step(batch, stops_between_steps).filter(|_| clock.step < end);
        let is_sampled = |clock: Clock| clock.step.is_multiple_of(self.setup.steps_per_sample);

        let mut sample_times = Vec::new();
        while let Some(Steps { level, fraction, .. }) = next_step(self.clock) {
            // Steps of one level are encoded together, up to the next sample.
            let first = self.clock.step;
            self.clock.step += 1;
            while !is_sampled(self.clock) && next_step(self.clock).is_some_and(|next| next.level == level) {
                self.clock.step += 1;
            }
            self.scheme.encode(work, Steps { count: self.clock.step - first, level, fraction }, &self.params)?;
            if is_sampled(self.clock) {
                work.groups_with_row(&self.measure, workgroups, sample_times.len());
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

/// Finishes one sample from the (weighted sum, 0, max, -min) of each workgroup.
fn finish_reduction(partials: &[Vec4]) -> Statistics {
    let extremes = partials.iter().copied().fold(Vec4::MIN, Vec4::max).as_dvec4();
    Statistics { mean: partials.iter().map(|partial| f64::from(partial.x)).sum(), max: extremes.z, min: -extremes.w }
}

impl Stepper for GpuField {
    fn prepare(&mut self, _: &Task) -> Option<Pending<()>> {
        self.scheme.prepare()
    }

    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let workgroups = measure_workgroups(self.setup.description.size);
        let mut work = self.gpu.work("field steps");
        self.return_to_last_step(&mut work);
        let sample_times = match self.encode_steps(batch, workgroups, &mut work) {
            Ok(times) => times,
            Err(error) => return Pending::failed(error),
        };

        let setup = Arc::clone(&self.setup);
        let step = self.clock.step;
        let time = self.clock.reported_time();
        work.submit_and_read(
            [Read::of::<Vec4>(&self.partials, sample_times.len().max(1) * workgroups)],
            move |[words]| {
                let partials: Vec<Vec4> = bytemuck::pod_collect_to_vec(&words);
                let samples = partials.chunks(workgroups).zip(sample_times);
                let rows: Vec<_> =
                    samples.map(|(partials, time)| setup.row_from(time, finish_reduction(partials))).collect();
                Report { step, time, fault: blow_up_message(&rows), rows, ..Report::default() }
            },
        )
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
                work.each(&self.paint, self.setup.description.size);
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
        let mut work = self.gpu.work("field frame");
        let bytes = (self.setup.stride() * size_of::<f32>()) as u64;
        for (copy, species) in self.display_copies.iter().zip(0..) {
            work.encoder().copy_buffer_to_buffer(&self.buffers.values, species * bytes, copy, 0, bytes);
        }
        work.submit();
        self.setup.frame(self.display_copies.iter().cloned().map(Values::Device).collect())
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        u64::from(MAX_SAMPLES_PER_BATCH) * self.setup.steps_per_sample
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("fields/measure.wgsl", MeasureUniforms { vertices, remainder_offset, reference, workgroups });
    }
}
