//! The water at the start: a jittered lattice, compressed by its own weight, at rest or in a standing wave.

use std::f32::consts::PI;

use glam::{Vec3, vec3};
use libm::{cosf, coshf, sinf, sinhf, tanhf};

use super::clock::Clock;
use super::constants::Constants;
use super::cpu::loads_in;
use super::filling::WaterSite;
use super::params::{JITTER, WAVE};
use super::particle::Particle;
use super::state;
use super::tank::Tank;
use crate::model::{Params, State};
use crate::numerics::random::in_unit_cube;

/// The random stream that the jitter is drawn from.
const JITTER_STREAM: u32 = 0;
/// Water deeper than this many radians of a wave moves as if it had no floor.
const DEEP_WATER_LIMIT: f32 = 20.0;

pub fn initial_state(tank: &Tank, params: &Params) -> State {
    let constants = tank.constants(params);
    let jitter = params.get(JITTER) * constants.spacing;
    let amplitude = params.get(WAVE) * constants.water_depth;
    let hydrostatic_gradient = constants.body_forces(0).hydrostatic_gradient.y;

    let particle = |(WaterSite { site, surface_height, velocity }, id): (WaterSite, u32)| {
        let centre = tank.lattice.centre_of(site);
        let jittered = centre + jitter * (2.0 * in_unit_cube([tank.seed, JITTER_STREAM], id) - 1.0);
        let position = if tank.furniture.leaves_room(jittered, constants.spacing) { jittered } else { centre };
        let of_wave =
            if amplitude > 0.0 { amplitude * standing_wave_velocity(position, &constants) } else { Vec3::ZERO };
        let velocity = velocity + of_wave;
        Particle { position, compression: hydrostatic_gradient * (position.y - surface_height), velocity, id }
    };
    let particles: Vec<_> = tank.water_sites().zip(0..).map(particle).collect();
    let state = tank.pack_anchored(Clock::default(), &particles);
    if tank.bodies().named().next().is_none() {
        return state;
    }

    // The series start with the load of the water at rest.
    let mut bodies = state::bodies(&state);
    for (body, load) in bodies.states.iter_mut().zip(loads_in(tank, &state, &constants)) {
        body.force = load.force;
        body.torque = load.torque.extend(0.0);
        body.mean_force = load.force.extend(0.0);
    }
    tank.pack(state::clock(&state), &particles, state.array(state::ANCHORS), &bodies)
}

/// The velocity of the tank's lowest linear standing wave as it passes through flat, for a unit of amplitude.
fn standing_wave_velocity(position: Vec3, constants: &Constants) -> Vec3 {
    let wavenumber = PI / constants.tank_size.x;
    // The depth and the position, each times the wavenumber k.
    let kd = (wavenumber * constants.water_depth).min(DEEP_WATER_LIMIT);
    let kx = wavenumber * position.x;
    let ky = (kd - wavenumber * (constants.water_depth - position.y)).max(0.0);
    let angular_frequency = (-constants.gravity.y * wavenumber * tanhf(kd)).sqrt();
    angular_frequency / sinhf(kd) * vec3(-sinf(kx) * coshf(ky), cosf(kx) * sinhf(ky), 0.0)
}
