//! A problem as a [`Setup`]: its description, its workload and its steppers.

use std::sync::Arc;

use anyhow::Result;

use super::cpu::CpuStepper;
use super::gpu::GpuStepper;
use super::problem::Problem;
use super::state::{STEP_TIME, state_at};
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    CostInfo, FieldInfo, FieldKind, Interaction, MeshInfo, Params, Results, RunDescription, Series, Setup, State,
    Stepper, TimeInfo, ViewInfo, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

pub struct KernelSetup {
    problem: Arc<Problem>,
    uploaded_inputs: DeviceCache<Vec<wgpu::Buffer>>,
}

impl KernelSetup {
    /// With `is_streamed`, the GPU is sent the inputs and returns the result in every step.
    pub fn new(mut problem: Problem, is_streamed: bool) -> Self {
        let partial = std::mem::take(&mut problem.description);
        let range = problem.colour_range;
        let kind = if range[0] < 0.0 { FieldKind::Signed } else { FieldKind::Sequential };
        problem.description = RunDescription {
            bounds: problem.picture.bounds,
            fields: vec![FieldInfo { name: "result", label: "Result", unit: "", kind, range }],
            time: TimeInfo { step_time: STEP_TIME, is_unitless: true, ..partial.time },
            cost: CostInfo {
                variant: format!("{}{}", partial.cost.variant, if is_streamed { " streamed" } else { "" }),
                streams: is_streamed,
                ..partial.cost
            },
            mesh: MeshInfo { triangles: problem.picture.surface.triangles.clone(), ..partial.mesh },
            view: ViewInfo { shows_facets: true, ..partial.view },
            ..partial
        };

        if is_streamed && !matches!(problem.workload, Workload::Batch { .. }) {
            problem.workload = Workload::HostBound { items: problem.workload.items() };
        }
        Self { problem: Arc::new(problem), uploaded_inputs: DeviceCache::default() }
    }
}

impl Setup for KernelSetup {
    fn description(&self) -> &RunDescription {
        &self.problem.description
    }

    fn initial_state(&self, _: &Params) -> State {
        state_at(0, &vec![0.0; self.problem.result_length])
    }

    fn workload(&self, _: &Series) -> Workload {
        self.problem.workload
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        let Problem { operation, inputs, result_length, description, .. } = &*self.problem;
        let max_input_words = inputs.iter().map(Vec::len).max().unwrap_or(0);
        let max_buffer_words = max_input_words.max(*result_length).max(operation.scratch_words(gpu));
        binding_shortfall(gpu, "the elements", max_buffer_words * size_of::<f32>(), description.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, _: &Params) -> Box<dyn Stepper> {
        let threads = Threads::pool_if(backend == Backend::Parallel);
        Box::new(CpuStepper::new(Arc::clone(&self.problem), threads, state))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        let upload = || self.problem.inputs.iter().map(|input| gpu.upload("input", input)).collect();
        let inputs = self.uploaded_inputs.get_or_upload(gpu, upload)?;
        Ok(Box::new(GpuStepper::new(Arc::clone(&self.problem), gpu, inputs, state)?))
    }

    fn results(&self) -> &dyn Results {
        &*self.problem
    }

    fn interaction(&self) -> &dyn Interaction {
        &self.problem.picture
    }
}
