//! An evolving field as the rest of Tandem sees it: a set-up that builds the first state and the steppers.

use std::sync::Arc;

use anyhow::Result;

use super::clock::Clock;
use super::cpu::CpuField;
use super::data::FieldData;
use super::field::EvolvingField;
use super::gpu::GpuField;
use crate::gpu::Gpu;
use crate::model::{
    Analysis, FieldWriter, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper,
    Verdict,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for EvolvingField {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, params: &Params) -> State {
        let FieldData { values, free } = self.scheme.initial_data(&self.domain, params);
        self.pack(Clock::new(self.schedule), values.as_flattened(), free.as_flattened(), None)
    }

    fn restore(&self) -> &dyn Restore {
        self
    }

    fn field_writer(&self) -> Option<&dyn FieldWriter> {
        Some(self)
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

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params)?;
        self.scheme.check_params(params)
    }

    fn suits_start(&self, params: &Params) -> bool {
        self.scheme.suits_start(params)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.description.size as u64 }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        self.scheme.gpu_unavailable_reason(gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuField::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuField::new(self, gpu, state, params)?))
    }
}

impl Analysis for EvolvingField {
    fn readings(&self, state: &State, params: &Params, _: Option<f64>) -> Vec<String> {
        self.findings(state, params).readings
    }

    fn verdict(&self, state: &State, params: &Params) -> Verdict {
        self.findings(state, params).verdict
    }

    fn automatic_value(&self, key: &str, params: &Params) -> Option<f64> {
        self.scheme.automatic_value(key, params)
    }
}
