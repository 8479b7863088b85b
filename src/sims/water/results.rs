//! What can be read from water's state: the particles' values, a row of the series, and the metrics.

use std::ops::Range;

use anyhow::Result;
use glam::Vec3;
use serde_json::json;

use super::bodies::BodyState;
use super::free_surface::free_surface;
use super::measure::{BodyReading, COMPRESSION_SERIES, ENERGY_SERIES, FRONT_SERIES, Sums};
use super::particle::Particle;
use super::state::{self, WaterState};
use super::tank::Tank;
use crate::geometry::Mesh;
use crate::model::{Elements, Metrics, Params, Results, State};
use crate::numerics::Threads;

/// A moving body can pinch a particle against a wall, where it is then this many spacings inside the body at most.
const MAX_DEPTH_IN_MOVING_BODY: f32 = 0.5;

impl Results for Tank {
    fn element_count(&self, state: &State) -> usize {
        state::particles(state).len()
    }

    fn elements(&self, state: &State, params: &Params, rows: Range<usize>) -> Elements {
        let constants = self.constants(params);
        let particles = &state::particles(state)[rows];
        let row = |particle: &Particle| {
            (particle.position.as_dvec3(), constants.field_values(particle.velocity, particle.compression))
        };
        let velocities = particles.iter().map(|particle| particle.velocity).collect();
        Elements { vectors: vec![velocities], ..Elements::from_rows(particles.iter().map(row)) }
    }

    fn free_surface(&self, state: &State) -> Result<Mesh> {
        free_surface(state::particles(state), &self.geometry)
    }

    fn series_row(&self, state: &State, params: &Params) -> Vec<f64> {
        let constants = self.constants(params);
        let body_forces = constants.body_forces(state::clock(state).phase);
        let particles = bytemuck::cast_slice(state::particles(state));
        let sums = Sums::of(Threads::One, particles, &self.columns.probe_points, &constants, &body_forces);
        let readings: Vec<_> = state::bodies(state).states.iter().map(BodyReading::of).collect();
        self.columns.row(state.time, &sums, &readings, &constants)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let particles = state::particles(state);
        let bodies = WaterState::of(state).bodies;
        let escaped = particles.iter().filter(|particle| has_escaped(self, &bodies, particle.position)).count();
        let row = self.series_row(state, params);
        let series = &row[1..];
        Metrics::from_iter([
            ("escaped".into(), json!(escaped)),
            ("front".into(), json!(series[FRONT_SERIES])),
            ("energy".into(), json!(series[ENERGY_SERIES])),
            ("compression".into(), json!(series[COMPRESSION_SERIES])),
            ("max_speed".into(), json!(state::clock(state).maxima.speed)),
            ("spacing".into(), json!(self.lattice.spacing)),
            ("volume".into(), json!(particles.len() as f64 * self.lattice.spacing.powi(3))),
        ])
    }
}

/// Whether `position` is outside the tank, inside an obstacle or NaN. The `bodies` are where they are now.
fn has_escaped(tank: &Tank, bodies: &[BodyState], position: Vec3) -> bool {
    let max_depth = MAX_DEPTH_IN_MOVING_BODY * tank.geometry.spacing;
    let is_in_moving_body = tank
        .bodies()
        .moving()
        .any(|(index, body)| body.sample(&bodies[index], position).is_some_and(|(distance, _)| distance < -max_depth));
    !tank.geometry.walls().contains(position) || tank.bodies().fixed_field.distance(position) < 0.0 || is_in_moving_body
}
