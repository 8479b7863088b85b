//! Overwriting the water's velocity.

use anyhow::Result;
use glam::DVec3;

use super::state::{self, WaterState};
use super::tank::Tank;
use crate::model::{FieldWriter, Params, State, Written};

impl FieldWriter for Tank {
    fn writable(&self) -> Vec<&'static str> {
        vec!["velocity"]
    }

    fn write(&self, state: &State, _: &Params, _: &str, values: &[f64]) -> Result<Written> {
        let mut arrays = WaterState::of(state);
        let mut particles = state::particles(state).to_vec();
        for (particle, velocity) in particles.iter_mut().zip(values.as_chunks().0) {
            particle.velocity = DVec3::from_array(*velocity).as_vec3();
        }
        // The largest speed sets the length of the next step.
        arrays.maxima.0.speed = particles.iter().map(|particle| particle.velocity.length()).fold(0.0, f32::max);
        Ok(WaterState { particles: particles.into(), ..arrays }.add_to(state.clone()).into())
    }
}
