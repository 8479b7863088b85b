//! The free period of the tank's lowest standing wave, against linear wave theory. The period is the time of the second
//! zero crossing of the water's centre of mass.

use std::f64::consts::PI;

use anyhow::Result;

use super::support::{built_in_harness, mean};
use crate::model::{Goal, State};
use crate::sims::water::params::{EARTH_GRAVITY, SHAKE, TANK_WIDTH, TILT, WAVE};
use crate::sims::water::state;
use crate::validation::{Check, Validation};

/// This size makes the water 20 particles deep and 6 across.
const SIZE: u64 = 4800;
const SAMPLE_SECONDS: f64 = 0.02;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let free_wave = [(TILT.key(), "0"), (SHAKE.key(), "0"), (WAVE.key(), "0.05"), (TANK_WIDTH.key(), "0.15")];
    let harness = built_in_harness("slosh", SIZE, &free_wave)?;
    let length = f64::from(harness.setup.lattice.tank_size().x);
    let depth = f64::from(harness.setup.lattice.water_extent().y);
    let period = 2.0 * PI / (EARTH_GRAVITY * PI / length * (PI * depth / length).tanh()).sqrt();
    let centre_of_mass_offset = |state: &State| {
        mean(state::particles(state).iter().map(|particle| f64::from(particle.position.x))) - length / 2.0
    };

    let mut checks = Vec::new();
    for &backend in validation.backends {
        let (mut before, _) = harness.run(validation, backend, Goal::time(period / 4.0))?;
        let mut crossings = Vec::new();
        while crossings.len() < 2 && before.time < 2.0 * period {
            let (after, _) =
                harness.run_from(validation, &before, backend, Goal::time(before.time + SAMPLE_SECONDS))?;
            let from = centre_of_mass_offset(&before);
            let to = centre_of_mass_offset(&after);
            if from * to < 0.0 {
                crossings.push(before.time + (after.time - before.time) * from / (from - to));
            }
            before = after;
        }
        let error = crossings.get(1).map_or(f64::NAN, |measured| measured / period - 1.0);
        checks.push(Check::error("error in the period", backend, error, 0.05, "linear wave theory"));
    }
    Ok(checks)
}
