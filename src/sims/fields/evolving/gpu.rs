//! A field on the GPU. A batch is one compute pass, and brings back only the partial sums of its samples.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::brush::Dab;
use super::setup::{Evolving, fault};
use super::{GpuLaw, SheetBuffers};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

const MOST_SAMPLES_PER_BATCH: u32 = 64;
/// The most workgroups that share a sample. Each leaves a partial sum, which the host finishes in `f64`.
const MEASURE_GROUPS: usize = 512;
const VERTICES_PER_MEASURE_GROUP: usize = 1024;

pub struct GpuField {
    gpu: Gpu,
    setup: Arc<Evolving>,
    law: Box<dyn GpuLaw>,
    params: Params,
    step: u64,
    sheet: SheetBuffers,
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
        let partials = gpu.zeroed::<Vec4>("partial sums", MOST_SAMPLES_PER_BATCH as usize * MEASURE_GROUPS);
        let dab = gpu.zeroed::<Dab>("dab", 1);
        let slots = Table::new(gpu, "sample slots", &(0..MOST_SAMPLES_PER_BATCH).collect::<Vec<_>>())?;
        Ok(Self {
            gpu: gpu.clone(),
            law: Arc::clone(&setup.law).on_gpu(gpu, &sheet)?,
            params: params.clone(),
            step: state.step,
            drawn: setup.outline.fields.iter().map(|field| gpu.zeroed::<f32>(field.name, setup.stride())).collect(),
            measure: gpu.kernel(
                "fields/measure.wgsl",
                &[Uniform(&rows), slots.bind(), Input(&sheet.values), Input(&shares), Output(&partials)],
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
}

impl Stepper for GpuField {
    fn prepare(&mut self, _: &Task) -> Option<Pending<()>> {
        self.law.prepare()
    }

    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let (setup, every) = (Arc::clone(&self.setup), self.setup.steps_per_sample);
        let end = self.step + batch.fixed_steps(self.step, setup.outline.step_time);
        let groups = setup.outline.size.div_ceil(VERTICES_PER_MEASURE_GROUP).min(MEASURE_GROUPS);
        let (mut work, mut sampled) = (self.gpu.work("field steps"), Vec::new());
        while self.step < end {
            let steps = (every - self.step % every).min(end - self.step);
            self.law.encode(&mut work, steps, &self.params);
            self.step += steps;
            if self.step.is_multiple_of(every) {
                work.groups_with_row(&self.measure, groups, sampled.len());
                sampled.push(self.step);
            }
        }
        work.submit_and_read([Read::of::<Vec4>(&self.partials, sampled.len().max(1) * groups)], move |[words]| {
            let partials: Vec<Vec4> = bytemuck::pod_collect_to_vec(&words);
            let row = |(groups, step): (&[Vec4], u64)| {
                let extremes = groups.iter().copied().fold(Vec4::MIN, Vec4::max);
                setup.row(step, groups.iter().map(|group| f64::from(group.x)).sum(), extremes.z, -extremes.w)
            };
            let rows: Vec<_> = partials.chunks(groups).zip(sampled).map(row).collect();
            Report { step: end, time: setup.time_at(end), fault: fault(&rows), rows, ..Report::default() }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.params = params.clone(),
            Edit::Action(_) => {}
            Edit::Paint(dab) => {
                self.gpu.write(&self.dab, &[self.setup.placed(dab)]);
                self.gpu.run_each(&self.paint, self.setup.outline.size);
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let (setup, step, stride) = (Arc::clone(&self.setup), self.step, self.setup.stride());
        let reads =
            [Read::of::<f32>(&self.sheet.values, self.drawn.len() * stride), Read::of::<f32>(&self.sheet.free, stride)];
        let pack = move |[values, free]: [Vec<u32>; 2]| {
            setup.pack(step, bytemuck::cast_slice(&values), bytemuck::cast_slice(&free))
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
