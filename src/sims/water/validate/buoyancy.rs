//! Archimedes' principle, on fixed bodies under water. Neither lies along the lattice or is whole spacings across.

use std::f64::consts::PI;

use anyhow::Result;

use super::parity::backends_agree;
use super::support::{busy_scene, harness_from_toml, harness_of, mean_from};
use crate::model::Goal;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::validation::{Check, Validation};

const SIDE: f64 = 0.185;
const DIAMETER: f64 = 0.21;
const FLUID_DENSITY: f64 = 1025.0;
/// The force is a mean from the first of these times, when the water has settled, to the second.
const MEAN_SECONDS: [f64; 2] = [0.6, 1.2];

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = 0.9, tank_height = 0.6, tank_width = 0.45, spacing = 0.025, fluid_density = {FLUID_DENSITY} }}
        layout.water = [{{ level = 0.425 }}]
        layout.obstacles = [
            {{ name = 'cube', shape = 'box', position = [0.23, 0.107, 0.22], size = {SIDE}, rotation = [0, 25, 0] }},
            {{ name = 'sphere', shape = 'sphere', position = [0.66, 0.095, 0.23], size = {DIAMETER} }},
        ]"
    ))?;
    let [start, end] = MEAN_SECONDS;
    let mut checks = validation.on_each(|backend| {
        let (_, series) = harness.run(validation, backend, Goal::time(end))?;
        let check = |(name, volume): (&str, f64)| {
            let force = mean_from(&harness.setup, &series, &format!("{name}_fy"), start)?;
            let error = force / (FLUID_DENSITY * EARTH_GRAVITY * volume) - 1.0;
            Ok(Check::error(&format!("buoyancy of a {name}, error"), backend, error, 0.03, "Archimedes"))
        };
        [("cube", SIDE.powi(3)), ("sphere", PI / 6.0 * DIAMETER.powi(3))].into_iter().map(check).collect()
    })?;

    checks.extend(backends_agree(validation, &harness_of(&busy_scene()?)?)?);
    Ok(checks)
}
