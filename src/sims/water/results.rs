//! What can be read from water's state: the particles' values, a row of the series, and the metrics.

use std::ops::Range;

use glam::Vec3;
use serde_json::json;

use super::measure::{COMPRESSION_SERIES, ENERGY_SERIES, FRONT_SERIES, Sums};
use super::state;
use super::tank::Tank;
use crate::model::{Elements, Metrics, Params, Results, State};

impl Results for Tank {
    fn element_count(&self, _: &State) -> usize {
        self.particle_count()
    }

    fn elements(&self, state: &State, params: &Params, rows: Range<usize>) -> Elements {
        let constants = self.constants(params);
        let particles = state::particles(state)[rows].iter();
        Elements::from_rows(particles.map(|particle| (particle.position.as_dvec3(), constants.field_values(particle))))
    }

    fn series_row(&self, state: &State, params: &Params) -> Vec<f64> {
        let constants = self.constants(params);
        let body_forces = constants.body_forces(state::clock(state).phase);
        Sums::of(state::particles(state), &constants, &body_forces).row(state.time, &constants, &self.instruments)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let escaped = state::particles(state).iter().filter(|particle| has_escaped(self, particle.position)).count();
        let row = self.series_row(state, params);
        let series = &row[1..];
        Metrics::from_iter([
            ("escaped".into(), json!(escaped)),
            ("front".into(), json!(series[FRONT_SERIES])),
            ("energy".into(), json!(series[ENERGY_SERIES])),
            ("compression".into(), json!(series[COMPRESSION_SERIES])),
            ("max_speed".into(), json!(state::clock(state).maxima.speed)),
            ("spacing".into(), json!(self.lattice.spacing)),
        ])
    }
}

/// Whether `position` is outside the tank, inside an obstacle or NaN.
fn has_escaped(tank: &Tank, position: Vec3) -> bool {
    let is_in_tank = position.cmpge(Vec3::ZERO).all() && position.cmple(tank.geometry.tank_size).all();
    !is_in_tank || tank.obstacles.field.distance(position) < 0.0
}
