//! A set of modes as the rest of Tandem sees it: a set-up that builds the first state and the steppers.

use std::sync::Arc;

use anyhow::Result;

use super::mode_set::ModeSet;
use super::params::MODE;
use super::steppers::{CpuModes, GpuModes};
use crate::gpu::Gpu;
use crate::model::{
    Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for ModeSet {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, params: &Params) -> State {
        let oscillations = match self.domain.checked_source(params) {
            Some(vertex) => self.strike_at(vertex, 0),
            None => self.single_mode(params.get(MODE).min(self.eigenvalues.len() - 1)),
        };
        let mut u = vec![0.0; self.description.size];
        self.sum(&oscillations, 0, 0, &mut u);
        self.pack(0, &oscillations, &u)
    }

    fn restore(&self) -> &dyn Restore {
        &self.domain
    }

    fn results(&self) -> &dyn Results {
        self
    }

    fn interaction(&self) -> &dyn Interaction {
        &self.domain
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.description.size as u64 }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the modes", size_of_val(self.shapes.as_slice()), self.description.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, _: &Params) -> Box<dyn Stepper> {
        Box::new(CpuModes::new(self, Threads::pool_if(backend == Backend::Parallel), state))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuModes::new(self, gpu, state)?))
    }
}
