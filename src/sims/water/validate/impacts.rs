//! A dam break may not pull on its walls, and must keep its volume. The volume takes 30 s to check, so only a hardware
//! GPU runs that part.

use anyhow::Result;

use super::dam_break::DAM_BREAK_SIZE;
use super::support::{built_in_rig, mean_height};
use crate::gpu::AdapterClass;
use crate::model::{Check, Goal, Lab, Rig, Series, State};
use crate::select::Backend;
use crate::sims::water::constants::REST_DENSITY;
use crate::sims::water::measure::FIRST_PROBE_SERIES;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;

const SPLASH_SECONDS: f64 = 2.0;
/// The particles' pressures are read this many times during the splash.
const SPLASH_SAMPLES: u32 = 40;
/// This size puts 25 particles along the column's foot.
const VOLUME_SIZE: u64 = 31_250;
const VOLUME_SECONDS: f64 = 30.0;

pub fn run(lab: &Lab) -> Result<Vec<Check>> {
    let rig = built_in_rig("dam-break", DAM_BREAK_SIZE, &[])?;
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let mut state = rig.start.clone();
        let mut lowest = 0.0f64;
        for sample in 1..=SPLASH_SAMPLES {
            let time = SPLASH_SECONDS * f64::from(sample) / f64::from(SPLASH_SAMPLES);
            let (next, series) = rig.run_from(lab, &state, backend, Goal::time(time))?;
            lowest = lowest.min(min_pressure(&rig, &next, &series, FIRST_PROBE_SERIES));
            state = next;
        }
        checks.push(check_suction(&rig, backend, lowest));
    }

    if lab.backends.contains(&Backend::Gpu) && lab.gpu.is_some_and(|gpu| gpu.class() != AdapterClass::Software) {
        checks.push(check_volume(lab, f64::from(rig.setup.lattice.tank_size().x))?);
    } else {
        log::warn!("the water's level after 30 s is not checked: that needs a hardware GPU");
    }
    Ok(checks)
}

/// Compares the height of the settled water's centre of mass with that of its volume spread over `tank_length`.
fn check_volume(lab: &Lab, tank_length: f64) -> Result<Check> {
    let rig = built_in_rig("dam-break", VOLUME_SIZE, &[])?;
    let (end, _) = rig.run(lab, Backend::Gpu, Goal::time(VOLUME_SECONDS))?;
    let column = rig.setup.lattice.water_extent().as_dvec3();
    let expected_height = column.x * column.y / tank_length / 2.0;
    let error = mean_height(&end) / expected_height - 1.0;
    Ok(Check::error("mean height after 30 s, error", Backend::Gpu, error, 0.015, "conservation of volume"))
}

/// The lowest pressure in pascals, of the particles in `state` and of the series that has the index `probe`.
pub(super) fn min_pressure(rig: &Rig<Tank>, state: &State, series: &Series, probe: usize) -> f64 {
    let bulk_modulus = rig.setup.constants(&rig.params).bulk_modulus();
    let of_particles = state::particles(state).iter().map(|particle| f64::from(bulk_modulus * particle.compression));
    series.rows().iter().map(|row| row[1 + probe]).chain(of_particles).fold(0.0, f64::min)
}

/// Compares the lowest pressure of a run, in pascals, with the pressure under the water at the start.
pub(super) fn check_suction(rig: &Rig<Tank>, backend: Backend, min_pressure: f64) -> Check {
    let depth = rig.setup.constants(&rig.params).water_depth;
    let fraction = min_pressure / (f64::from(REST_DENSITY * depth) * EARTH_GRAVITY);
    Check::error("lowest pressure over rho g H", backend, fraction, 0.4, "water that is open to the air")
}
