//! A dam break may not pull on its walls, and must keep its volume. The volume takes 30 s to check, so only a hardware
//! GPU runs that part.

use anyhow::Result;

use super::dam_break::DAM_BREAK_SIZE;
use super::support::{built_in_harness, mean_height};
use crate::gpu::AdapterClass;
use crate::model::{Goal, Series, State};
use crate::select::Backend;
use crate::sims::water::measure::FIRST_PROBE_SERIES;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::validation::{Check, TestHarness, Validation};

const SPLASH_SECONDS: f64 = 2.0;
/// The particles' pressures are read this many times during the splash.
const SPLASH_SAMPLES: u32 = 40;
/// This size puts 25 particles along the column's foot.
const VOLUME_SIZE: u64 = 31_250;
const VOLUME_SECONDS: f64 = 30.0;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let harness = built_in_harness("dam-break", DAM_BREAK_SIZE, &[])?;
    let mut checks = Vec::new();
    for &backend in validation.backends {
        let mut state = harness.start.clone();
        let mut lowest = 0.0f64;
        for sample in 1..=SPLASH_SAMPLES {
            let time = SPLASH_SECONDS * f64::from(sample) / f64::from(SPLASH_SAMPLES);
            let (next, series) = harness.run_from(validation, &state, backend, Goal::time(time))?;
            lowest = lowest.min(min_pressure(&harness, &next, &series, FIRST_PROBE_SERIES));
            state = next;
        }
        checks.push(check_suction(&harness, backend, lowest));
    }

    if validation.backends.contains(&Backend::Gpu)
        && validation.gpu.is_some_and(|gpu| gpu.class() != AdapterClass::Software)
    {
        checks.push(check_volume(validation, f64::from(harness.setup.lattice.tank_size().x))?);
    } else {
        log::warn!("the water's level after 30 s is not checked: that needs a hardware GPU");
    }
    Ok(checks)
}

/// Compares the height of the settled water's centre of mass with that of its volume spread over `tank_length`.
fn check_volume(validation: &Validation, tank_length: f64) -> Result<Check> {
    let harness = built_in_harness("dam-break", VOLUME_SIZE, &[])?;
    let (end, _) = harness.run(validation, Backend::Gpu, Goal::time(VOLUME_SECONDS))?;
    let column = harness.setup.lattice.water_extent().as_dvec3();
    let expected_height = column.x * column.y / tank_length / 2.0;
    let error = mean_height(&end) / expected_height - 1.0;
    Ok(Check::error("mean height after 30 s, error", Backend::Gpu, error, 0.015, "conservation of volume"))
}

/// The lowest pressure in pascals, of the particles in `state` and of the series that has the index `probe`.
pub(super) fn min_pressure(harness: &TestHarness<Tank>, state: &State, series: &Series, probe: usize) -> f64 {
    let bulk_modulus = harness.setup.constants(&harness.params).bulk_modulus();
    let of_particles = state::particles(state).iter().map(|particle| f64::from(bulk_modulus * particle.compression));
    series.rows().iter().map(|row| row[1 + probe]).chain(of_particles).fold(0.0, f64::min)
}

/// Compares the lowest pressure of a run, in pascals, with the pressure under the water at the start.
pub(super) fn check_suction(harness: &TestHarness<Tank>, backend: Backend, min_pressure: f64) -> Check {
    let constants = harness.setup.constants(&harness.params);
    let fraction = min_pressure / (f64::from(constants.rest_density * constants.water_depth) * EARTH_GRAVITY);
    Check::error("lowest pressure over rho g H", backend, fraction, 0.4, "water that is open to the air")
}
