//! What is read from a state: the particles' fields, the series and the metrics.

use std::ops::Range;

use serde_json::json;

use super::description::SERIES;
use super::measure::Sums;
use super::state::PlanetState;
use super::system::System;
use crate::model::{Elements, Metrics, Params, Results, State};
use crate::numerics::Threads;

/// Matter belongs to the main body within this multiple of the body's starting radius.
const MAIN_BODY_EXTENT: f32 = 1.5;

/// Where the mass is, as fractions of the whole. The rest is escaping.
pub struct MassFractions {
    pub main_body: f64,
    /// The mass that is beyond the main body, but bound to the system.
    pub orbiting: f64,
}

impl MassFractions {
    pub fn of(system: &System, state: &PlanetState) -> Self {
        let clock = state.clock();
        let mut main_body = 0;
        let mut orbiting = 0;
        for particle in state.particles() {
            if particle.position.distance(clock.body_centre) < MAIN_BODY_EXTENT * system.bodies.main.radius {
                main_body += 1;
            } else if 0.5 * particle.velocity.distance_squared(clock.body_velocity) + particle.potential < 0.0 {
                orbiting += 1;
            }
        }
        let total = state.particles().len() as f64;
        Self { main_body: f64::from(main_body) / total, orbiting: f64::from(orbiting) / total }
    }
}

impl Results for System {
    fn element_count(&self, state: &State) -> usize {
        PlanetState::of(state).particles().len()
    }

    fn elements(&self, state: &State, params: &Params, rows: Range<usize>) -> Elements {
        let state = PlanetState::of(state);
        let clock = state.clock();
        let constants = self.constants(params, state.particles().len());
        let mut elements = Elements::from_rows(state.particles()[rows].iter().map(|particle| {
            let position = particle.position.as_dvec3() * self.units.length * self.units.display_length;
            (position, constants.field_values(particle, &clock))
        }));
        // A gas lacks the last two fields, material and phase.
        elements.fields.truncate(self.description.fields.len());
        elements
    }

    fn series_row(&self, state: &State, _: &Params) -> Vec<f64> {
        let stored = PlanetState::of(state);
        let constants = &self.bodies.constants;
        let sums = Sums::of(stored.particles(), constants, &stored.clock(), Threads::One);
        sums.series_row(state.time, constants.particle_mass, self.units)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let row = self.series_row(state, params);
        let mut metrics: Metrics =
            SERIES.iter().zip(&row[1..]).map(|((name, _), value)| ((*name).into(), json!(value))).collect();

        let state = PlanetState::of(state);
        let finite_count = state.particles().iter().filter(|particle| particle.position.is_finite()).count();
        let fractions = MassFractions::of(self, &state);
        metrics.insert("particles".into(), json!(finite_count));
        metrics.insert("main_body_share".into(), json!(fractions.main_body));
        metrics.insert("orbiting_share".into(), json!(fractions.orbiting));
        metrics
    }
}
