//! The GPU stepper, which records the problem's dispatches once for each step.
//!
//! Resident data stay on the device. Streamed data are sent, and the result is read back, in every step, so that the
//! step's time includes the transfers.

use std::sync::Arc;

use anyhow::Result;

use super::problem::{Dispatch, Problem};
use super::state::{KernelState, STEP_TIME, report_at, state_at};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read};
use crate::model::{Batch, Edit, Frame, Report, State, Stepper, Task, Values};

const MAX_RESIDENT_BATCH_STEPS: u64 = 1000;

pub struct GpuStepper {
    problem: Arc<Problem>,
    gpu: Gpu,
    step: u64,
    inputs: Vec<wgpu::Buffer>,
    result: wgpu::Buffer,
    /// The entry of the result that each vertex of the picture shows.
    vertex_values: wgpu::Buffer,
    step_dispatches: Vec<Dispatch>,
    /// Fills `vertex_values` from `result`.
    picture_kernel: Kernel,
}

impl GpuStepper {
    /// `inputs` are the problem's inputs, already on `gpu`.
    pub fn new(problem: Arc<Problem>, gpu: &Gpu, inputs: Vec<wgpu::Buffer>, state: &State) -> Result<Self> {
        let result = gpu.upload("result", KernelState::of(state).result)?;
        let vertex_values = gpu.zeroed::<f32>("vertex values", problem.picture.vertex_count());
        let result_indices = gpu.upload("result indices", &problem.picture.result_indices)?;

        let step_dispatches = problem.operation.dispatches(gpu, &inputs, &result)?;
        let vertex_count = gpu.upload("vertex count", &[problem.picture.vertex_count() as u32])?;
        let picture_kernel = gpu.kernel(
            "kernels/picture.wgsl",
            &[Uniform(&vertex_count), Input(&result_indices), Input(&result), Output(&vertex_values)],
        )?;
        Ok(Self {
            problem,
            gpu: gpu.clone(),
            step: state.step,
            inputs,
            result,
            vertex_values,
            step_dispatches,
            picture_kernel,
        })
    }

    fn read_result(&self) -> Read<'_> {
        Read::of::<f32>(&self.result, self.problem.result_length)
    }
}

impl Stepper for GpuStepper {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let steps = batch.fixed_steps(self.step, STEP_TIME);
        let mut work = self.gpu.work("kernel steps");
        for _ in 0..steps {
            for Dispatch { kernel, workgroups } in &self.step_dispatches {
                work.groups(kernel, *workgroups);
            }
        }
        self.step += steps;

        let report = report_at(self.step);
        if !self.problem.description.cost.streams {
            return work.submit_and_read([], |[]| report);
        }
        // These writes land before the dispatches that were recorded above.
        for (buffer, input) in self.inputs.iter().zip(&self.problem.inputs) {
            self.gpu.write(buffer, input);
        }
        work.submit_and_read([self.read_result()], |[_result]| report)
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        let step = self.step;
        let work = self.gpu.work("kernel state");
        work.submit_and_read([self.read_result()], move |[words]| state_at(step, bytemuck::cast_slice(&words)))
    }

    fn frame(&mut self) -> Frame {
        let picture = &self.problem.picture;
        self.gpu.run_each(&self.picture_kernel, picture.vertex_count());
        picture.frame(Values::Device(self.vertex_values.clone()))
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        if self.problem.description.cost.streams { 1 } else { MAX_RESIDENT_BATCH_STEPS }
    }
}
