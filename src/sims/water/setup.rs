//! The tank as the rest of Tandem sees it: a [`Setup`] that makes the first state and the steppers.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::cpu::CpuWater;
use super::gpu::{GpuWater, cell_starts_len, distances_len};
use super::initial_state::initial_state;
use super::martin_moyce;
use super::measure::VOLUME;
use super::tank::Tank;
use crate::gpu::Gpu;
use crate::model::{
    Analysis, Curve, FieldWriter, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper,
    binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for Tank {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, params: &Params) -> State {
        initial_state(self, params)
    }

    fn workload(&self, series: &Series) -> Workload {
        let volume = self.columns.index_of(VOLUME).zip(series.rows().last()).map(|(index, row)| row[1 + index]);
        let count = volume.filter(|_| self.has_openings()).map(|volume| volume / self.lattice.spacing.powi(3));
        Workload::Particles { count: count.map_or(self.description.size as u64, |count| count.round() as u64) }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        let sorted_count = (self.geometry.capacity + self.geometry.boundary_count) as usize;
        let largest_buffers = [
            ("the particles", sorted_count * size_of::<Vec4>()),
            ("the tank's cells", cell_starts_len(&self.geometry) * size_of::<u32>()),
            ("the obstacles' distances", distances_len(self.bodies()) * size_of::<f32>()),
        ];
        largest_buffers.into_iter().find_map(|(what, bytes)| binding_shortfall(gpu, what, bytes, self.description.size))
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuWater::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuWater::new(self, gpu, state, params)?))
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

    fn restore(&self) -> &dyn Restore {
        self
    }
}

impl Analysis for Tank {
    fn reference_curve(&self, params: &Params) -> Option<Curve> {
        if let Some(measured) = &self.measured {
            return Some(Curve { label: measured.label.clone(), points: measured.points.clone() });
        }
        martin_moyce::scaled_front(&self.lattice, &self.constants(params))
    }
}
