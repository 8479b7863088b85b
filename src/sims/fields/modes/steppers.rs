//! The steppers that sum the oscillating modes at each step, on the CPU and on the GPU.

use std::sync::Arc;

use anyhow::Result;

use super::mode_set::{ModeSet, Oscillation};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table, Work};
use crate::model::{Batch, Edit, Frame, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::numerics::simd::with_widest_simd;

const VERTICES_PER_CHUNK: usize = 2048;
const MAX_STEPS_PER_BATCH: usize = 256;

/// What both backends keep on the host.
#[derive(Clone)]
struct Animation {
    setup: Arc<ModeSet>,
    oscillations: Vec<Oscillation>,
    step: u64,
}

impl Animation {
    /// The step numbers that `batch` reaches, in order.
    fn steps_of(&self, batch: &Batch) -> std::ops::RangeInclusive<u64> {
        self.step + 1..=self.step + batch.fixed_steps(self.step, self.setup.description.time.step_time)
    }

    fn report_since(&self, first_step: u64) -> Report {
        let rows = (first_step + 1..=self.step).map(|step| self.setup.row_at(&self.oscillations, step)).collect();
        Report {
            step: self.step,
            time: self.step as f64 * self.setup.description.time.step_time,
            rows,
            ..Report::default()
        }
    }

    /// Applies `edit` if it strikes the surface, and returns whether the oscillations have changed.
    fn apply(&mut self, edit: &Edit) -> bool {
        let Edit::Action(action) = edit else { return false };
        let Some(oscillations) = self.setup.strike(action, self.step) else { return false };
        self.oscillations = oscillations;
        true
    }
}

pub struct CpuModes {
    animation: Animation,
    threads: Threads,
    u: Vec<f32>,
}

impl CpuModes {
    pub fn new(setup: Arc<ModeSet>, threads: Threads, state: &State) -> Self {
        let (oscillations, u) = setup.unpack(state);
        Self { animation: Animation { setup, oscillations, step: state.step }, threads, u }
    }

    fn sum(&mut self) {
        let Animation { setup, oscillations, step } = &self.animation;
        self.threads.each(self.u.chunks_mut(VERTICES_PER_CHUNK).enumerate(), |(chunk, u)| {
            with_widest_simd(
                #[inline(always)]
                || setup.sum(oscillations, *step, chunk * VERTICES_PER_CHUNK, u),
            );
        });
    }
}

impl Stepper for CpuModes {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let first_step = self.animation.step;
        for step in self.animation.steps_of(batch).take_while(|_| !task.is_cancelled()) {
            self.animation.step = step;
            pass("sum", || self.sum());
        }
        Pending::ready(self.animation.report_since(first_step))
    }

    fn apply(&mut self, edit: &Edit) {
        if self.animation.apply(edit) {
            self.sum();
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.animation.setup.pack(self.animation.step, &self.animation.oscillations, &self.u))
    }

    fn frame(&mut self) -> Frame {
        self.animation.setup.frame(self.u.clone().into())
    }
}

/// The reference time of a workgroup, for each mode whose shape it reads.
const GROUP_NANOS_PER_MODE: f64 = 0.15;

pub struct GpuModes {
    animation: Animation,
    gpu: Gpu,
    oscillations: wgpu::Buffer,
    u: wgpu::Buffer,
    steps: Table<u32>,
    sum: Kernel,
}

impl GpuModes {
    pub fn new(setup: Arc<ModeSet>, gpu: &Gpu, state: &State) -> Result<Self> {
        let (oscillations, u) = setup.unpack(state);
        let shapes = setup.on_device.get_or_upload(gpu, || gpu.upload("modes", &setup.shapes))?;
        let counts = gpu.upload("counts", &[u.len() as u32, oscillations.len() as u32])?;
        let oscillation_buffer = gpu.upload("swings", &oscillations)?;
        let u = gpu.upload("u", &u)?;
        let steps = Table::new(gpu, "steps", &[0; MAX_STEPS_PER_BATCH])?;
        let sum = gpu
            .kernel(
                "modes/sum.wgsl",
                &[Uniform(&counts), steps.bind(), Input(&oscillation_buffer), Input(&shapes), Output(&u)],
            )?
            .with_group_nanos(GROUP_NANOS_PER_MODE * oscillations.len() as f64);
        Ok(Self {
            animation: Animation { setup, oscillations, step: state.step },
            gpu: gpu.clone(),
            oscillations: oscillation_buffer,
            u,
            steps,
            sum,
        })
    }

    /// Records a sum of the modes for each of `steps`. The last one stays in `u`.
    fn sum_at(&self, steps: &[u32]) -> Work {
        self.steps.write(&self.gpu, steps);
        let mut work = self.gpu.work("mode sums");
        for row in 0..steps.len() {
            work.each_with_row(&self.sum, self.animation.setup.description.size, row);
        }
        work
    }
}

impl Stepper for GpuModes {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let first_step = self.animation.step;
        let steps = self.animation.steps_of(batch);
        self.animation.step = *steps.end();
        let report = self.animation.report_since(first_step);
        self.sum_at(&steps.map(|step| step as u32).collect::<Vec<_>>()).submit_and_read([], move |[]| report)
    }

    fn apply(&mut self, edit: &Edit) {
        if self.animation.apply(edit) {
            self.gpu.write(&self.oscillations, &self.animation.oscillations);
            self.sum_at(&[self.animation.step as u32]).submit();
        }
    }

    fn state(&mut self) -> Pending<State> {
        let Animation { setup, oscillations, step } = self.animation.clone();
        let u = Read::of::<f32>(&self.u, setup.description.size);
        self.gpu
            .work("modes state")
            .submit_and_read([u], move |[u]| setup.pack(step, &oscillations, bytemuck::cast_slice(&u)))
    }

    fn frame(&mut self) -> Frame {
        self.animation.setup.frame(Values::Device(self.u.clone()))
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        MAX_STEPS_PER_BATCH as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};
    use crate::sims::fields::modes::params::MAX_MODES;

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("modes/sum.wgsl", Oscillation { amplitude, phase, phase_per_step });
        assert_eq!(constant("modes/sum.wgsl", "MAX_MODES"), MAX_MODES as f64);
    }
}
