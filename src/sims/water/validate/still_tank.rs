//! Water at rest must keep its hydrostatic pressure and its level.

use anyhow::Result;

use super::support::{built_in_harness, mean, mean_height};
use crate::model::Goal;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::sims::water::particle::Particle;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::validation::{Check, TestHarness, Validation, largest_error};

/// This size makes the water 16 particles deep.
const SIZE: u64 = 8192;
const SECONDS: f64 = 2.0;
/// The tank rings with a period of 4H/c = 64 ms, so each layer's pressure is averaged over the last two periods.
const SAMPLES: u32 = 8;
const SAMPLE_SECONDS: f64 = 0.016;

/// The pressure errors that were found in one layer of the lattice.
#[derive(Clone, Default)]
struct LayerErrors {
    sum: f64,
    count: f64,
}

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    check_stillness(validation, &built_in_harness("still-tank", SIZE, &[])?)
}

/// Compares the pressure and level of the still water in `harness` with hydrostatics, on each backend.
pub fn check_stillness(validation: &Validation, harness: &TestHarness<Tank>) -> Result<Vec<Check>> {
    let constants = harness.setup.constants(&harness.params);
    let spacing = harness.setup.lattice.spacing;
    let bulk_modulus = f64::from(constants.bulk_modulus());
    let depth = f64::from(constants.water_depth);
    let specific_weight = f64::from(constants.rest_density) * EARTH_GRAVITY;
    let pressure_error = |particle: &Particle| {
        let hydrostatic = specific_weight * (depth - f64::from(particle.position.y));
        (bulk_modulus * f64::from(particle.compression) - hydrostatic) / (specific_weight * depth)
    };

    let mut checks = Vec::new();
    for &backend in validation.backends {
        let mut layers = vec![LayerErrors::default(); (depth / spacing).round() as usize];
        let mut state = harness.start.clone();
        for samples_left in (0..SAMPLES).rev() {
            let time = SECONDS - SAMPLE_SECONDS * f64::from(samples_left);
            state = harness.run_from(validation, &state, backend, Goal::time(time))?.0;
            for particle in state::particles(&state) {
                let layer = ((f64::from(particle.position.y) / spacing) as usize).min(layers.len() - 1);
                layers[layer].sum += pressure_error(particle);
                layers[layer].count += 1.0;
            }
        }

        let worst_layer = largest_error(layers.iter().map(|layer| layer.sum / layer.count));
        let rms = mean(state::particles(&state).iter().map(|particle| pressure_error(particle).powi(2))).sqrt();
        let level = 2.0 * mean_height(&state);
        checks.extend([
            Check::error("pressure over rho g H, rms error", backend, rms, 0.02, "hydrostatics"),
            Check::error("pressure over rho g H, worst layer", backend, worst_layer, 0.02, "hydrostatics"),
            Check::error("change of level", backend, level / depth - 1.0, 0.005, "conservation of volume"),
        ]);
    }
    Ok(checks)
}
