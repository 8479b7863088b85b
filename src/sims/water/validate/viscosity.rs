//! Viscous flow against two exact solutions: a weightless vortex that decays between slip walls, and a plug that sinks through a
//! duct with no-slip walls.

use std::f64::consts::PI;

use anyhow::Result;
use glam::{Vec3, vec3};

use super::support::{harness_from_toml, mean};
use crate::model::{Goal, State};
use crate::select::Backend;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::sims::water::particle::Particle;
use crate::sims::water::state;
use crate::validation::{Check, Validation};

const TOLERANCE: f64 = 0.05;

/// The side of the square cell that the vortex fills, in metres.
const CELL_SIDE: f64 = 0.2;
const VORTEX_VISCOSITY: f64 = 0.01;
/// The vortex's top speed in m/s.
const VORTEX_SPEED: f32 = 0.02;
/// The vortex is watched for this many of its decay times.
const DECAY_TIMES: f64 = 1.0;

/// The side of the square duct, in metres.
const DUCT_SIDE: f64 = 0.12;
const PLUG_VISCOSITY: f64 = 0.05;
/// This is seven times as long as the plug takes to come up to speed.
const SINKING_SECONDS: f64 = 0.1;
/// The middle of the plug, where it flows as in an endless duct, lies between these heights in metres.
const PLUG_MIDDLE: std::ops::Range<f32> = 0.19..0.25;
/// The mean speed in a square duct, over `g side² / viscosity` (White, Viscous Fluid Flow).
const DUCT_FLOW_FACTOR: f64 = 0.035_144;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    validation.on_each(|backend| Ok(vec![check_vortex(validation, backend)?, check_duct(validation, backend)?]))
}

/// One cell of Taylor and Green's vortex, whose speed falls as `exp(-2 viscosity k² t)`.
fn check_vortex(validation: &Validation, backend: Backend) -> Result<Check> {
    let harness = harness_from_toml(&format!(
        "size = 2400
        layout.water = [{{ min = [0, 0, 0], max = [{CELL_SIDE}, {CELL_SIDE}, 0.06] }}]
        [params]
        tank_length = {CELL_SIDE}
        tank_height = {CELL_SIDE}
        tank_width = 0.06
        gravity = 0
        kinematic_viscosity = {VORTEX_VISCOSITY}"
    ))?;
    let wavenumber = PI / CELL_SIDE;
    let mode = |position: Vec3| {
        let [x, y, _] = (wavenumber as f32 * position).to_array();
        vec3(x.sin() * y.cos(), -x.cos() * y.sin(), 0.0)
    };
    let amplitude = |state: &State| {
        mean(state::particles(state).iter().map(|particle| particle.velocity.dot(mode(particle.position)).into()))
    };

    let stirred = |particle: &Particle| Particle { velocity: VORTEX_SPEED * mode(particle.position), ..*particle };
    let particles: Vec<_> = state::particles(&harness.start).iter().map(stirred).collect();
    let start = harness.setup.pack_anchored(state::clock(&harness.start), &particles);
    let exact_rate = 2.0 * VORTEX_VISCOSITY * wavenumber * wavenumber;
    let (end, _) = harness.run_from(validation, &start, backend, Goal::time(DECAY_TIMES / exact_rate))?;

    let rate = (amplitude(&start) / amplitude(&end)).ln() / end.time;
    Ok(Check::error(
        "vortex, error in the rate of decay",
        backend,
        rate / exact_rate - 1.0,
        TOLERANCE,
        "Taylor and Green",
    ))
}

fn check_duct(validation: &Validation, backend: Backend) -> Result<Check> {
    let harness = harness_from_toml(&format!(
        "size = 12800
        layout.water = [{{ min = [0, 0.045, 0], max = [{DUCT_SIDE}, 0.42, {DUCT_SIDE}] }}]
        [params]
        tank_length = {DUCT_SIDE}
        tank_height = 0.45
        tank_width = {DUCT_SIDE}
        kinematic_viscosity = {PLUG_VISCOSITY}
        walls = 'no-slip'"
    ))?;
    let (end, _) = harness.run(validation, backend, Goal::time(SINKING_SECONDS))?;
    let middle = state::particles(&end).iter().filter(|particle| PLUG_MIDDLE.contains(&particle.position.y));
    let speeds: Vec<f64> = middle.map(|particle| f64::from(-particle.velocity.y)).collect();

    let exact = DUCT_FLOW_FACTOR * EARTH_GRAVITY * DUCT_SIDE * DUCT_SIDE / PLUG_VISCOSITY;
    let error = mean(speeds.into_iter()) / exact - 1.0;
    Ok(Check::error("no-slip duct, error in the mean speed", backend, error, TOLERANCE, "Poiseuille flow"))
}
