//! The decay of a floating sphere's heave, against Kramer et al. 2021 (Energies 14, 269).

use std::f64::consts::PI;

use anyhow::Result;

use super::support::{harness_from_toml, samples};
use crate::model::Goal;
use crate::validation::{Check, Validation};

const CITATION: &str = "Kramer et al. 2021";
const RADIUS: f64 = 0.15;
const MASS: f64 = 7.056;
const FLUID_DENSITY: f64 = 998.2;
/// The sphere is let go this far above where it floats, half under water.
const DROP: f64 = 0.09;
/// The measured heights of the first extrema, over the drop.
const EXTREMA: [f64; 4] = [-0.848, 0.640, -0.457, 0.341];
const PERIOD: f64 = 0.76;
/// The sphere's own waves do not come back from the walls of this tank before the last extremum.
const TANK_SIDE: f64 = 2.1;
/// The waves are 0.9 m long, so this is deep water to them.
const DEPTH: f64 = 0.6;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let backend = validation.fastest_backend();
    let position = [TANK_SIDE / 2.0, DEPTH - RADIUS + DROP, TANK_SIDE / 2.0];
    let diameter = 2.0 * RADIUS;
    let harness = harness_from_toml(&format!(
        "[params]
        tank_length = {TANK_SIDE}
        tank_height = 0.9
        tank_width = {TANK_SIDE}
        spacing = 0.015
        fluid_density = {FLUID_DENSITY}
        [layout]
        water = [{{ level = {DEPTH} }}]
        obstacles = [{{ name = 'ball', shape = 'sphere', position = {position:?}, size = {diameter}, mass = {MASS}, free = ['y'] }}]"
    ))?;
    let (_, series) = harness.run(validation, backend, Goal::time(2.25 * PERIOD))?;

    // The sphere raises the level by what it comes to displace beyond the cap that starts under water.
    let cap = PI * (RADIUS - DROP).powi(2) * (RADIUS - (RADIUS - DROP) / 3.0);
    let rest = DEPTH + (MASS / FLUID_DENSITY - cap) / (TANK_SIDE * TANK_SIDE);

    let mut checks = Vec::new();
    let mut last_time = f64::NAN;
    for (measured, number) in EXTREMA.into_iter().zip(1..) {
        let middle = f64::from(number) * PERIOD / 2.0;
        let around = samples(&harness.setup, &series, "ball_y", middle - PERIOD / 4.0..middle + PERIOD / 4.0)?;
        let extremum = around.into_iter().max_by(|a, b| (measured * a[1]).total_cmp(&(measured * b[1])));
        let [time, height] = extremum.unwrap_or([f64::NAN; 2]);
        let name = format!("extremum {number}, over the drop");
        checks.push(Check::within(&name, backend, (height - rest) / DROP, measured - 0.12..=measured + 0.12, CITATION));
        last_time = time;
    }
    checks.push(Check::within("period, s", backend, last_time / 2.0, 0.95 * PERIOD..=1.05 * PERIOD, CITATION));
    Ok(checks)
}
