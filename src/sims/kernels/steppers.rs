//! Running an operation again and again, on the CPU and on the GPU.

use std::sync::Arc;

use anyhow::Result;

use super::bench::{Bench, Problem};
use crate::gpu::Bind::{Input, Output};
use crate::gpu::{Gpu, Kernel, Pending, Read};
use crate::model::{Batch, Edit, Frame, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;

const MOST_RESIDENT_STEPS: u64 = 1000;

fn report(step: u64) -> Report {
    Report { step, time: step as f64, ..Report::default() }
}

pub struct OnCpu {
    bench: Arc<Bench>,
    threads: Threads,
    step: u64,
    result: Vec<f32>,
    /// The result that it was given, until a step is whole. After that, a step that is cut short rewrites the same values.
    given: Option<Vec<f32>>,
}

impl OnCpu {
    pub fn new(bench: Arc<Bench>, threads: Threads, state: &State) -> Self {
        Self {
            result: Bench::result(state).to_vec(),
            given: Some(Bench::result(state).to_vec()),
            step: state.step,
            bench,
            threads,
        }
    }

    fn whole_result(&self) -> &[f32] {
        self.given.as_ref().unwrap_or(&self.result)
    }
}

impl Stepper for OnCpu {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let Problem { operation, inputs, .. } = &self.bench.problem;
        for _ in 0..batch.fixed_steps(self.step, 1.0) {
            pass("compute", || operation.run(inputs, &mut self.result, self.threads, task));
            if task.is_cancelled() {
                break;
            }
            (self.step, self.given) = (self.step + 1, None);
        }
        Pending::ready(report(self.step))
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        Pending::ready(Bench::pack(self.step, self.whole_result()))
    }

    fn frame(&mut self) -> Frame {
        let shown: Vec<f32> =
            self.bench.problem.picture.entries.iter().map(|&entry| self.whole_result()[entry as usize]).collect();
        self.bench.frame(shown.into())
    }
}

pub struct OnGpu {
    bench: Arc<Bench>,
    gpu: Gpu,
    step: u64,
    inputs: Vec<wgpu::Buffer>,
    result: wgpu::Buffer,
    shown: wgpu::Buffer,
    passes: Vec<(Kernel, usize)>,
    picture: Kernel,
}

impl OnGpu {
    pub fn new(bench: Arc<Bench>, gpu: &Gpu, state: &State) -> Result<Self> {
        let Problem { operation, inputs, picture, .. } = &bench.problem;
        let inputs =
            bench.on_device.get_or_upload(gpu, || inputs.iter().map(|input| gpu.upload("input", input)).collect())?;
        let (result, shown) =
            (gpu.upload("result", Bench::result(state))?, gpu.zeroed::<f32>("shown", picture.entries.len()));
        let entries = gpu.upload("entries", &picture.entries)?;
        let passes = operation.passes(gpu, &inputs, &result)?;
        let picture = gpu.kernel("kernels/picture.wgsl", &[Input(&entries), Input(&result), Output(&shown)])?;
        Ok(Self { bench, gpu: gpu.clone(), step: state.step, inputs, result, shown, passes, picture })
    }
}

impl Stepper for OnGpu {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let (problem, steps, mut work) =
            (&self.bench.problem, batch.fixed_steps(self.step, 1.0), self.gpu.work("kernel steps"));
        (0..steps).flat_map(|_| &self.passes).for_each(|(kernel, groups)| work.groups(kernel, *groups));
        self.step += steps;
        let done = report(self.step);
        if !problem.outline.streams {
            return work.submit_and_read([], |[]| done);
        }
        self.inputs.iter().zip(&problem.inputs).for_each(|(buffer, input)| self.gpu.write(buffer, input));
        work.submit_and_read([Read::of::<f32>(&self.result, problem.result_length)], |[_result]| done)
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        let (step, result) = (self.step, Read::of::<f32>(&self.result, self.bench.problem.result_length));
        self.gpu
            .work("kernel state")
            .submit_and_read([result], move |[words]| Bench::pack(step, bytemuck::cast_slice(&words)))
    }

    fn frame(&mut self) -> Frame {
        self.gpu.run_each(&self.picture, self.bench.problem.picture.entries.len());
        self.bench.frame(Values::Device(self.shown.clone()))
    }

    fn largest_batch(&self, _: bool) -> u64 {
        if self.bench.problem.outline.streams { 1 } else { MOST_RESIDENT_STEPS }
    }
}
