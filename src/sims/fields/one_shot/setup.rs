//! A one-shot problem as the rest of Tandem sees it: a set-up that has only a CPU stepper.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3;

use super::field::OneShot;
use super::problem::{Solution, VertexField};
use super::stepper::OneShotStepper;
use crate::gpu::Gpu;
use crate::model::{FieldKind, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for OneShot {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, _: &Params) -> State {
        let vertices = self.domain.vertices();
        let zeros = |kind| {
            if kind == FieldKind::Vector {
                VertexField::Vectors(vec![Vec3::ZERO; vertices])
            } else {
                VertexField::Scalars(vec![0.0; vertices])
            }
        };
        let fields = self.description.fields.iter().map(|field| zeros(field.kind)).collect();
        self.pack(0, &Solution { fields, series_values: vec![0.0; self.description.series.len()] })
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
        Workload::HostBound { items: self.description.size as u64 }
    }

    fn gpu_unavailable_reason(&self, _: &Gpu) -> Option<String> {
        Some(self.cpu_only_reason.to_owned())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(OneShotStepper::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, _: &Gpu, _: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        bail!("{}", self.cpu_only_reason)
    }
}
