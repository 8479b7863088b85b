//! A reaction as a scheme of an evolving field: each step diffuses the species, and then lets them react.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;
use serde_json::json;

use super::cpu::CpuStep;
use super::equations::Scope;
use super::formula::Program;
use super::gpu::GpuStep;
use super::integrator::Interval;
use super::layout::{MAX_SPECIES, Role};
use super::pilot::{Pilot, Speeds};
use super::timing::Timing;
use super::{TIME_STEP, reaction_length};
use crate::gpu::Gpu;
use crate::model::{Applies, LayoutExample, LayoutTable, Metrics, Params, Value, Verdict};
use crate::numerics::Threads;
use crate::sims::fields::diffusion::Diffusion;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuScheme, FieldBuffers, FieldData, Findings, GpuScheme, Scheme, Steps};
use crate::sims::fields::params::REFINE;

/// A change in mid-run may halve the first step this many times. The diffusion's levels start so much lower.
pub const SPARE_LEVELS: u32 = 4;
/// An error counts relative to a species' value down to this fraction of its scale.
const FLOOR_FRACTION: f64 = 0.1;
/// The user is warned where the vertices are this many reaction lengths apart.
const MAX_SPACING: f64 = 2.5;

pub struct ReactionScheme {
    pub scope: Scope,
    pub pilot: Pilot,
    pub timing: Timing,
    pub diffusion: Diffusion,
    /// Each species' diffusivity in mesh units.
    pub diffusivities: Vec<f64>,
    /// Each vertex's position in the file's units.
    pub positions: Vec<DVec3>,
    /// Each species' values at time 0.
    pub initial: Vec<Vec<f32>>,
    /// The parameters that the mesh and the steps were chosen for.
    pub planned_params: Params,
}

/// The rates as one set of parameters has them.
pub struct Rates {
    /// The values of the live parameters that they were compiled from.
    live_values: Vec<Value>,
    pub program: Program,
    speeds: Speeds,
    /// Whether the user has chosen the time step, which is then never divided.
    has_chosen_step: bool,
}

fn live_values(params: &Params) -> impl Iterator<Item = Value> {
    params.iter().filter(|(spec, _)| spec.applies == Applies::Live).map(|(_, value)| value)
}

impl Rates {
    pub fn are_of(&self, params: &Params) -> bool {
        live_values(params).eq(self.live_values.iter().copied())
    }
}

/// A step as the equal parts that it is taken in.
pub struct Parts {
    pub count: u64,
    /// The level of each part's diffusion.
    pub level: u32,
    /// The factor from the diffusion's solution to each species' increment.
    pub gains: [f32; MAX_SPECIES],
    /// The length of each part.
    pub length: f64,
}

impl ReactionScheme {
    pub fn rates(&self, params: &Params) -> Result<Rates> {
        let program = self.scope.compile(Role::Rate, params)?;
        Ok(Rates {
            live_values: live_values(params).collect(),
            speeds: self.pilot.speeds(&program),
            has_chosen_step: params.get(TIME_STEP).is_some(),
            program,
        })
    }

    /// Divides a step as far as `rates` need, which is not at all unless they have been made faster in mid-run.
    pub fn parts(&self, Steps { level, fraction, .. }: Steps, rates: &Rates) -> Parts {
        let needed = if rates.has_chosen_step { 0 } else { self.timing.halvings(level, rates.speeds.fastest) };
        let halvings = needed.min(SPARE_LEVELS);
        let gain = |species: usize| self.timing.implicitness.get(species).map_or(0.0, |theta| fraction / *theta as f32);
        Parts {
            count: 1 << halvings,
            level: level + SPARE_LEVELS - halvings,
            gains: std::array::from_fn(gain),
            length: f64::from(fraction) * self.timing.schedule.first_step * 2f64.powi(level as i32 - halvings as i32),
        }
    }

    pub fn interval(&self, start: f64, length: f64) -> Interval {
        let floors = (FLOOR_FRACTION * self.pilot.scales).as_vec4().to_array();
        Interval { start: start as f32, length: length as f32, floors, species_count: self.scope.species_count() }
    }

    fn warnings(&self, params: &Params) -> Result<Vec<String>> {
        let rates = self.rates(params)?;
        let mut warnings = Vec::new();
        let laplacian = &self.diffusion.laplacian;
        let spacing: f64 = laplacian.mass.iter().map(|mass| mass * mass.sqrt()).sum::<f64>() / laplacian.area();
        if spacing > MAX_SPACING * reaction_length(&self.diffusivities, rates.speeds) {
            let advice = if !params.get(REFINE) {
                "set refine=true, or raise a diffusivity"
            } else if self.suits_start(params) {
                "raise a diffusivity, or give a built-in shape a larger size; for a file, check that unit is right"
            } else {
                "start over to fit a file's mesh to them"
            };
            warnings.push(format!("the mesh is too coarse for the fronts that these rates make; {advice}"));
        }
        if !rates.has_chosen_step
            && self.timing.halvings(self.timing.schedule.max_level, rates.speeds.fastest) > SPARE_LEVELS
        {
            warnings.push(
                "the rates are now too fast for this run's steps; start over to fit the steps to them".to_owned(),
            );
        }
        Ok(warnings)
    }
}

impl Scheme for ReactionScheme {
    fn initial_data(&self, _: &Domain, _: &Params) -> FieldData {
        FieldData::from_species(&Vec::from_iter(self.initial.iter().map(Vec::as_slice)))
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuScheme> {
        Box::new(CpuStep::new(self, threads))
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, field: &FieldBuffers) -> Result<Box<dyn GpuScheme>> {
        Ok(Box::new(GpuStep::new(self, gpu, field)?))
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_unavailable_reason(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("time_step".into(), json!(self.timing.longest_step)),
            ("iterations".into(), json!(self.diffusion.first_iterations())),
        ])
    }

    fn findings(&self, _: &FieldData, _: &[f64], params: &Params) -> Findings {
        Findings {
            verdict: Verdict { finding: None, warnings: self.warnings(params).unwrap_or_default() },
            ..Findings::default()
        }
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.scope.check(params)
    }

    fn suits_start(&self, params: &Params) -> bool {
        live_values(params).eq(live_values(&self.planned_params))
    }

    fn fault_message(&self) -> &'static str {
        "a species became infinite or undefined; look for a rate that grows without limit, divides by 0, or takes the \
         root or the logarithm of a negative number"
    }

    fn layout_examples(&self, _: &Domain) -> Vec<LayoutExample> {
        let species = "species = [{ name = 'w', diffusivity = 'area / 10000', initial = '0', rate = '0' }]";
        Vec::from_iter(LayoutTable::parse(species).map(|addition| LayoutExample { label: "Species", addition }))
    }

    fn stops_between_steps(&self) -> bool {
        true
    }
}
