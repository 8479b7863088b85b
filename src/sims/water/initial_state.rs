//! The water at the start: a jittered lattice, compressed by its own weight, at rest or in a standing wave.

use std::f32::consts::PI;

use glam::{UVec3, Vec3, vec3};
use libm::{cosf, coshf, sinf, sinhf, tanhf};

use super::clock::Clock;
use super::constants::Constants;
use super::params::{JITTER, WAVE};
use super::particle::Particle;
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

    let particle = |((site, surface_height), id): ((UVec3, f32), u32)| {
        let centre = tank.lattice.centre_of(site);
        let jittered = centre + jitter * (2.0 * in_unit_cube([tank.seed, JITTER_STREAM], id) - 1.0);
        let position = if tank.obstacles.field.distance(jittered) > constants.wall_margin { jittered } else { centre };
        let velocity =
            if amplitude > 0.0 { amplitude * standing_wave_velocity(position, &constants) } else { Vec3::ZERO };
        Particle { position, compression: hydrostatic_gradient * (position.y - surface_height), velocity, id }
    };
    let particles: Vec<_> = tank.obstacles.open_water_sites(&tank.lattice).zip(0..).map(particle).collect();
    tank.pack(Clock::default(), particles.into_iter())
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
