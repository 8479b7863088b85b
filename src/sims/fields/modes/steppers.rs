//! Summing the swinging modes at each step, on the CPU and on the GPU.

use std::sync::Arc;

use anyhow::Result;

use super::setup::{Spectrum, Swing};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table};
use crate::model::{Batch, Edit, Frame, Report, Setup, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::numerics::simd::widest;

const VERTICES_PER_CHUNK: usize = 2048;
const MOST_STEPS_PER_BATCH: usize = 256;

/// What both backends keep on the host.
struct Motion {
    setup: Arc<Spectrum>,
    swings: Vec<Swing>,
    step: u64,
}

impl Motion {
    /// The steps of `batch`, each by the count that it ends on.
    fn steps_of(&self, batch: &Batch) -> std::ops::RangeInclusive<u64> {
        self.step + 1..=self.step + batch.fixed_steps(self.step, self.setup.outline().step_time)
    }

    fn report_since(&self, first_step: u64) -> Report {
        let rows = (first_step + 1..=self.step).map(|step| self.setup.row(&self.swings, step)).collect();
        Report { step: self.step, time: self.step as f64 * self.setup.outline().step_time, rows, ..Report::default() }
    }

    /// Returns whether the swings have changed.
    fn take(&mut self, edit: &Edit) -> bool {
        let Edit::Action(action) = edit else { return false };
        self.setup.strike(action, self.step).map(|swings| self.swings = swings).is_some()
    }
}

pub struct CpuModes {
    motion: Motion,
    threads: Threads,
    u: Vec<f32>,
}

impl CpuModes {
    pub fn new(setup: Arc<Spectrum>, threads: Threads, state: &State) -> Self {
        let (swings, u) = setup.unpack(state);
        Self { motion: Motion { setup, swings, step: state.step }, threads, u }
    }

    fn sum(&mut self) {
        let Motion { setup, swings, step } = &self.motion;
        self.threads.each(self.u.chunks_mut(VERTICES_PER_CHUNK).enumerate(), |(chunk, u)| {
            widest(
                #[inline(always)]
                || setup.sum(swings, *step, chunk * VERTICES_PER_CHUNK, u),
            );
        });
    }
}

impl Stepper for CpuModes {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let first_step = self.motion.step;
        for step in self.motion.steps_of(batch).take_while(|_| !task.is_cancelled()) {
            self.motion.step = step;
            pass("sum", || self.sum());
        }
        Pending::ready(self.motion.report_since(first_step))
    }

    fn apply(&mut self, edit: &Edit) {
        if self.motion.take(edit) {
            self.sum();
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.motion.setup.pack(self.motion.step, &self.motion.swings, &self.u))
    }

    fn frame(&mut self) -> Frame {
        self.motion.setup.frame(self.u.clone().into())
    }
}

pub struct GpuModes {
    motion: Motion,
    gpu: Gpu,
    swings: wgpu::Buffer,
    u: wgpu::Buffer,
    steps: Table<u32>,
    sum: Kernel,
}

impl GpuModes {
    pub fn new(setup: Arc<Spectrum>, gpu: &Gpu, state: &State) -> Result<Self> {
        let (swings, u) = setup.unpack(state);
        let shapes = setup.on_device.get_or_upload(gpu, || gpu.upload("modes", &setup.shapes))?;
        let counts = gpu.upload("counts", &[u.len() as u32, swings.len() as u32])?;
        let (swings_buffer, u, steps) = (
            gpu.upload("swings", &swings)?,
            gpu.upload("u", &u)?,
            Table::new(gpu, "steps", &[0; MOST_STEPS_PER_BATCH])?,
        );
        let sum = gpu.kernel(
            "modes/sum.wgsl",
            &[Uniform(&counts), steps.bind(), Input(&swings_buffer), Input(&shapes), Output(&u)],
        )?;
        Ok(Self {
            motion: Motion { setup, swings, step: state.step },
            gpu: gpu.clone(),
            swings: swings_buffer,
            u,
            steps,
            sum,
        })
    }

    fn sum_at(&self, steps: &[u32]) -> crate::gpu::Work {
        self.steps.write(&self.gpu, steps);
        let mut work = self.gpu.work("mode sums");
        (0..steps.len()).for_each(|row| work.each_with_row(&self.sum, self.motion.setup.outline().size, row));
        work
    }
}

impl Stepper for GpuModes {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let (first_step, steps) = (self.motion.step, self.motion.steps_of(batch));
        self.motion.step = *steps.end();
        let report = self.motion.report_since(first_step);
        self.sum_at(&steps.map(|step| step as u32).collect::<Vec<_>>()).submit_and_read([], move |[]| report)
    }

    fn apply(&mut self, edit: &Edit) {
        if self.motion.take(edit) {
            self.gpu.write(&self.swings, &self.motion.swings);
            self.sum_at(&[self.motion.step as u32]).submit();
        }
    }

    fn state(&mut self) -> Pending<State> {
        let (setup, swings, step) = (Arc::clone(&self.motion.setup), self.motion.swings.clone(), self.motion.step);
        let u = Read::of::<f32>(&self.u, setup.outline().size);
        self.gpu
            .work("modes state")
            .submit_and_read([u], move |[u]| setup.pack(step, &swings, bytemuck::cast_slice(&u)))
    }

    fn frame(&mut self) -> Frame {
        self.motion.setup.frame(Values::Device(self.u.clone()))
    }

    fn largest_batch(&self, _: bool) -> u64 {
        MOST_STEPS_PER_BATCH as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("modes/sum.wgsl", Swing { amplitude, phase, rate });
        assert_eq!(constant("modes/sum.wgsl", "MOST_MODES"), super::super::MOST_MODES as f64);
    }
}
