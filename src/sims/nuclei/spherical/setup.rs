//! How a [`NuclideSet`] starts a run and builds its steppers, and which saved states it accepts.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::basis::MATRICES_PER_NUCLEUS;
use super::cpu::CpuStepper;
use super::gpu::GpuStepper;
use super::kernels::MATRIX_REALS;
use super::nuclide_set::NuclideSet;
use super::state::{NucleiState, Solutions};
use crate::gpu::Gpu;
use crate::model::{
    Analysis, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};
use crate::sims::nuclei::outcome::Outcome;

impl Setup for NuclideSet {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, _: &Params) -> State {
        Solutions::initial(&self.nuclides).pack()
    }

    fn workload(&self, _: &Series) -> Workload {
        let count = self.nuclides.len();
        Workload::Batch { problems: (count * MATRICES_PER_NUCLEUS) as u64, items: (count * MATRIX_REALS) as u64 }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        let bytes = self.nuclides.len() * MATRIX_REALS * gpu.best_precision().words() * size_of::<u32>();
        binding_shortfall(gpu, "the matrices", bytes, self.nuclides.len())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuStepper::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuStepper::new(self, gpu, state, params)?))
    }

    fn results(&self) -> &dyn Results {
        self
    }

    fn analysis(&self) -> &dyn Analysis {
        self
    }

    fn interaction(&self) -> &dyn Interaction {
        self
    }

    fn restore(&self) -> &dyn Restore {
        self
    }
}

impl Restore for NuclideSet {
    fn check_state(&self, state: &State) -> Result<()> {
        NucleiState::of(state).outcomes().iter().try_for_each(Outcome::check_iterations)?;
        // The GPU counts the steps in 32 bits.
        ensure!(state.step < u32::MAX.into(), "it has had {} iterations", state.step);
        Ok(())
    }
}
