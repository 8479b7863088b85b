//! A one-shot problem as the rest of Tandem sees it: a set-up whose steppers solve it.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;

use super::field::OneShot;
use super::problem::{Solution, VertexField};
use super::stepper::{CpuOneShot, GpuOneShot};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    FieldKind, Guide, Hit, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper,
};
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
        self
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.problem.check_params(&self.domain, params)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::HostBound { items: self.description.size as u64 }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        self.problem.gpu_unavailable_reason(gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuOneShot::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuOneShot::new(self, gpu, state, params)?))
    }
}

impl Interaction for OneShot {
    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(state, params, ray)
    }

    fn drawn_position(&self, state: &State, params: &Params, index: usize) -> Option<Vec3> {
        self.domain.drawn_position(state, params, index)
    }

    fn guide(&self, state: &State, params: &Params, pointer: Option<Ray>) -> Option<Guide> {
        self.problem.guide(&self.domain, state, params, pointer)
    }

    fn is_hidden(&self, eye: Vec3, point: Vec3, _: &Params) -> bool {
        self.domain.is_hidden(eye, point)
    }
}
