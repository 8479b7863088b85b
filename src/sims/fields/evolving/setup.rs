//! An evolving field as the rest of Tandem sees it: it builds steppers, checks states and answers the tools.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;
use serde_json::json;

use super::clock::Clock;
use super::cpu::CpuField;
use super::data::FieldData;
use super::field::EvolvingField;
use super::gpu::GpuField;
use super::state::EvolvingState;
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Action, Bounds, BrushDab, Element, Hit, Metrics, Outline, Params, Restore, Series, Setup, State, Stepper,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};
use crate::sims::fields::field_arrays::field_values;

/// Where values are more than this many times their range, exports add their rounding remainders.
const MAX_PLAIN_OFFSET: f64 = 4.0;
/// A value that is exported with its remainder is rounded to this many digits of the range.
const PRECISE_DIGITS: i32 = 7;
/// A dab may lie this far outside the model's box, in the model's radii, since a coarser mesh has a smaller box.
const MAX_DAB_OVERHANG: f32 = 0.5;

impl Setup for EvolvingField {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, params: &Params) -> State {
        let FieldData { values, free } = self.scheme.initial_data(&self.domain, params);
        self.pack(Clock::new(self.schedule), values.as_flattened(), free.as_flattened(), None)
    }

    fn restore(&self) -> &dyn Restore {
        self
    }

    fn automatic(&self, key: &str, params: &Params) -> Option<f64> {
        self.scheme.automatic(key, params)
    }

    fn first_row(&self, initial: &State, _: &Params) -> Vec<f64> {
        self.sample(initial.time, &self.unpack(initial).values)
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        self.scheme.gpu_obstacle(gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuField::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuField::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        self.domain.element(&self.outline, state, index)
    }

    fn precise_value(&self, state: &State, index: usize, field: usize) -> Option<f64> {
        let remainder = *EvolvingState::of(state).remainders?.get(index).filter(|remainder| **remainder != 0.0)?;
        let field = &self.outline.fields[field];
        let [low, high] = field.range.map(f64::from);
        let value = f64::from(field_values(state, field.name)[index]) + f64::from(remainder);
        let parts_per_unit = 10f64.powi(PRECISE_DIGITS - (high - low).log10().floor() as i32);
        (low.abs() > MAX_PLAIN_OFFSET * (high - low)).then(|| (value * parts_per_unit).round() / parts_per_unit)
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(ray)
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        self.domain.hit(ray).map(|(_, point)| point)
    }

    fn dab_of(&self, action: &Action) -> Option<BrushDab> {
        let (_, point) = self.domain.hit(action.ray)?;
        let radius = self.domain.round_to_f32_precision(f64::from(action.radius) * self.domain.repaired.scale);
        Some(BrushDab { tool: action.tool, centre: self.domain.world_to_file(point), radius })
    }

    fn check_dab(&self, dab: &BrushDab) -> Result<()> {
        let Bounds { min, max, radius } = self.outline.bounds;
        let centre = self.domain.file_to_world(dab.centre);
        ensure!(
            centre.distance(centre.clamp(min, max)) <= MAX_DAB_OVERHANG * radius,
            "the paint at {} lies off the model; it was made for another mesh, or in other units",
            dab.centre
        );
        Ok(())
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let row = self.first_row(state, params);
        let series =
            self.outline.series.iter().zip(&row[1..]).map(|(series, value)| (series.name.clone(), json!(value)));
        series.chain([("triangles".into(), json!(self.outline.triangles.len()))]).chain(self.scheme.metrics()).collect()
    }
}
