//! A set of modes as the rest of Tandem sees it: a set-up that builds the first state and the steppers.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::mode_set::{ModeSet, ModesState};
use super::params::MODE;
use super::steppers::{CpuModes, GpuModes};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Element, Hit, Metrics, Outline, Params, Restore, Series, Setup, SideTable, State, Stepper, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for ModeSet {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, params: &Params) -> State {
        let oscillations = match self.domain.checked_source(params) {
            Some(vertex) => self.strike_at(vertex, 0),
            None => self.single_mode(params.get(MODE).min(self.eigenvalues.len() - 1)),
        };
        let mut u = vec![0.0; self.outline.size];
        self.sum(&oscillations, 0, 0, &mut u);
        self.pack(0, &oscillations, &u)
    }

    fn restore(&self) -> &dyn Restore {
        &self.domain
    }

    fn first_row(&self, initial: &State, _: &Params) -> Vec<f64> {
        self.row_at(ModesState::of(initial).oscillations, initial.step)
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the modes", size_of_val(self.shapes.as_slice()), self.outline.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, _: &Params) -> Box<dyn Stepper> {
        Box::new(CpuModes::new(self, Threads::pool_if(backend == Backend::Parallel), state))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuModes::new(self, gpu, state)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        self.domain.element(&self.outline, state, index)
    }

    fn side_tables<'a>(&'a self, _: &'a State, _: &Params) -> Vec<SideTable<'a>> {
        let (modes, repaired) = (0..self.eigenvalues.len(), &self.domain.repaired);
        vec![SideTable::new("modes.csv", move |table| {
            table
                .write_record(["id".to_owned()].into_iter().chain(modes.clone().map(|mode| format!("mode_{mode}"))))?;
            let row = |vertex: &Option<u32>| -> Vec<f32> {
                modes.clone().map(|mode| vertex.map_or(0.0, |vertex| self.shape(mode)[vertex as usize])).collect()
            };
            repaired.vertex_of_file[..repaired.file_vertices]
                .iter()
                .map(row)
                .enumerate()
                .try_for_each(|row| table.serialize(row))
        })]
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(ray)
    }

    fn metrics(&self, _: &State, _: &Params) -> Metrics {
        Metrics::from_iter([("eigenvalues".into(), json!(self.eigenvalues))])
    }
}
