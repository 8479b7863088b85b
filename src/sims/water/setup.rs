//! The tank as the rest of Tandem sees it: a [`Setup`] that makes the first state and the steppers.

use std::sync::Arc;

use anyhow::Result;
use glam::{Vec3, Vec4};
use serde_json::json;

use super::cpu::CpuWater;
use super::gpu::{GpuWater, cell_starts_len};
use super::initial_state::initial_state;
use super::measure::Sums;
use super::particle::Particle;
use super::tank::Tank;
use super::{martin_moyce, state};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Curve, Element, Hit, Metrics, Outline, Params, Restore, Series, Setup, State, Stepper, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for Tank {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, params: &Params) -> State {
        initial_state(self, params)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Particles { count: self.particle_count() as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let sorted_count = self.particle_count() + self.obstacles.boundary_particles().len();
        let largest_buffers = [
            ("the particles", sorted_count * size_of::<Vec4>()),
            ("the tank's cells", cell_starts_len(&self.geometry) * size_of::<u32>()),
            ("the obstacles' distances", size_of_val(self.obstacles.field.distances.as_slice())),
        ];
        largest_buffers.into_iter().find_map(|(what, bytes)| binding_shortfall(gpu, what, bytes, self.particle_count()))
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuWater::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuWater::new(self, gpu, state, params)?))
    }

    fn reference(&self, params: &Params) -> Option<Curve> {
        martin_moyce::scaled_front(&self.lattice, &self.constants(params))
    }

    fn first_row(&self, state: &State, params: &Params) -> Vec<f64> {
        let constants = self.constants(params);
        let body_forces = constants.body_forces(state::clock(state).phase);
        Sums::of(state::particles(state), &constants, &body_forces).row(state.time, &constants, &self.instruments)
    }

    fn restore(&self) -> &dyn Restore {
        self
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        let particle = state::particles(state)[index];
        Element {
            position: particle.position.as_dvec3(),
            drawn_at: particle.position,
            values: self.constants(params).field_values(&particle).into(),
        }
    }

    fn pick(&self, state: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = state::particles(state).iter().map(|particle| particle.position);
        ray.hit_spheres(centres, self.drawn_radius()).map(|(element, point)| Hit { element, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        ray.middle_in_box(Vec3::ZERO, self.geometry.tank_size)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let is_in_tank =
            |position: Vec3| position.cmpge(Vec3::ZERO).all() && position.cmple(self.geometry.tank_size).all();
        let has_escaped = |particle: &&Particle| {
            !is_in_tank(particle.position) || self.obstacles.field.distance(particle.position) < 0.0
        };
        let row = self.first_row(state, params);
        Metrics::from_iter([
            ("escaped".into(), json!(state::particles(state).iter().filter(has_escaped).count())),
            ("front".into(), json!(row[1])),
            ("energy".into(), json!(row[2])),
            ("compression".into(), json!(row[3])),
            ("max_speed".into(), json!(state::clock(state).maxima.speed)),
            ("spacing".into(), json!(self.lattice.spacing)),
        ])
    }
}
