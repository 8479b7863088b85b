//! How a [`DeformedSet`] starts a run and builds its steppers, and which saved states it accepts.

use std::sync::Arc;

use anyhow::Result;

use super::cpu::CpuStepper;
use super::deformed_set::DeformedSet;
use super::gpu::GpuStepper;
use super::schedule::MAX_STARTS;
use super::state::{DeformedState, Solutions};
use crate::gpu::{Gpu, Precision};
use crate::model::{Analysis, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};
use crate::sims::nuclei::hybrid::entry_count;
use crate::sims::nuclei::model::Model;

impl Setup for DeformedSet {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, params: &Params) -> State {
        let (problems, schedule) = self.problems(params);
        Solutions::initial(&problems, schedule.slots, &self.basis.grid).pack()
    }

    /// The pairing strengths and the basis's corrections hold for one force.
    fn suits_start(&self, params: &Params) -> bool {
        Model::for_deformed(params, Precision::Double) == self.model
    }

    fn workload(&self, _: &Series) -> Workload {
        let slots = self.schedule(MAX_STARTS).slots;
        let sides = self.basis.sides();
        Workload::Batch { problems: (slots * sides.len()) as u64, items: (slots * entry_count(&sides)) as u64 }
    }

    /// The slots are few enough for the limits of any adapter.
    fn gpu_unavailable_reason(&self, _: &Gpu) -> Option<String> {
        None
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

impl Restore for DeformedSet {
    fn check_state(&self, state: &State) -> Result<()> {
        DeformedState::of(state).outcomes().iter().try_for_each(|outcome| outcome.base.check_iterations())
    }
}
