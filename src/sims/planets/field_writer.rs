//! Overwriting the particles' temperature.

use anyhow::Result;

use super::force::COURANT;
use super::state::{self, PlanetState};
use super::system::System;
use crate::model::{FieldWriter, Params, State, Written, usage};

/// The index of the temperature among the fields.
const TEMPERATURE: usize = 1;

impl FieldWriter for System {
    fn writable(&self) -> Vec<&'static str> {
        vec![self.description.fields[TEMPERATURE].name]
    }

    fn write(&self, state: &State, params: &Params, name: &str, values: &[f64]) -> Result<Written> {
        if let Some(index) = values.iter().position(|value| *value < 0.0) {
            return Err(usage(format!("{name} cannot be negative, but is {} at index {index}", values[index])));
        }
        let stored = PlanetState::of(state);
        let mut clock = stored.clock();
        let mut particles = stored.particles().to_vec();
        let constants = self.constants(params, particles.len());

        for (particle, &shown) in particles.iter_mut().zip(values) {
            let material = constants.material(particle);
            let temperature = shown as f32 / constants.field_units[TEMPERATURE];
            let cold_curve = &constants.cold_curves[particle.layer as usize];
            particle.energy = material.energy_at(cold_curve, particle.density, temperature);

            // Sound is faster in hotter matter, so the next step may have to be shorter.
            let pressure = material.pressure(particle.density, particle.energy);
            let signal_speed = 2.0 * material.sound_speed(particle.density, particle.energy, pressure);
            clock.max_inverse_dt = clock.max_inverse_dt.max(signal_speed / (COURANT * particle.support_radius));
        }
        Ok(state::pack(clock, &particles, constants.capacity, self.units).into())
    }
}
