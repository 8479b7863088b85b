//! Sums over all the particles, which give the series, the next time step and the position of the main body.
//! `planets/measure.wgsl` and `planets/sample.wgsl` do the same on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::clock::{BLOW_UP_INVERSE_DT, Clock};
use super::constants::Constants;
use super::particle::Particle;
use super::units::Units;
use crate::numerics::Threads;

/// The main body is the matter within this distance of its last centre, weighted towards that centre.
pub const MAIN_BODY_RADIUS: f32 = 2.0;
const PARTICLES_PER_CHUNK: usize = 512;

/// Sums over particles, in which each counts with unit mass.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Sums {
    /// The kinetic, thermal and potential energies.
    pub energies: Vec3,
    pub max_inverse_dt: f32,
    pub angular_momentum: Vec3,
    pub exposure: f32,
    /// The offsets from the main body's last centre, each times the particle's weight.
    pub weighted_offset: Vec3,
    /// How much the particles belong to the main body: 1 for one at its centre, and 0 from [`MAIN_BODY_RADIUS`].
    pub weight: f32,
    /// The velocities, each times the particle's weight.
    pub weighted_velocity: Vec3,
    /// The temperatures, each times the particle's exposure.
    pub exposed_temperature: f32,
}

impl Sums {
    fn of_particle(particle: &Particle, constants: &Constants, centre: Vec3) -> Self {
        let &Particle { position, velocity, energy, potential, inverse_dt, exposure, .. } = particle;
        let weight = (1.0 - position.distance_squared(centre) / (MAIN_BODY_RADIUS * MAIN_BODY_RADIUS)).max(0.0);
        Self {
            energies: Vec3::new(0.5 * velocity.length_squared(), energy, 0.5 * potential),
            max_inverse_dt: inverse_dt,
            angular_momentum: position.cross(velocity),
            exposure,
            weighted_offset: weight * (position - centre),
            weight,
            weighted_velocity: weight * velocity,
            exposed_temperature: exposure * constants.thermal_state(particle, energy).temperature,
        }
    }

    fn combined(self, other: Self) -> Self {
        Self {
            energies: self.energies + other.energies,
            max_inverse_dt: self.max_inverse_dt.max(other.max_inverse_dt),
            angular_momentum: self.angular_momentum + other.angular_momentum,
            exposure: self.exposure + other.exposure,
            weighted_offset: self.weighted_offset + other.weighted_offset,
            weight: self.weight + other.weight,
            weighted_velocity: self.weighted_velocity + other.weighted_velocity,
            exposed_temperature: self.exposed_temperature + other.exposed_temperature,
        }
    }

    /// Sums in fixed chunks, so that the result is the same on any number of threads.
    pub fn of(particles: &[Particle], constants: &Constants, clock: &Clock, threads: Threads) -> Self {
        let of_chunk = |chunk: &[Particle]| {
            chunk
                .iter()
                .map(|particle| Self::of_particle(particle, constants, clock.body_centre))
                .fold(Self::default(), Self::combined)
        };
        threads.map(particles.chunks(PARTICLES_PER_CHUNK), of_chunk).into_iter().fold(Self::default(), Self::combined)
    }

    /// Ends a step: sets the next time step's limit, and the main body's centre and velocity.
    pub fn update_clock(&self, clock: &mut Clock) {
        clock.max_inverse_dt = if self.energies.is_finite() { self.max_inverse_dt } else { BLOW_UP_INVERSE_DT };
        if self.weight > 0.0 {
            clock.body_centre += self.weighted_offset / self.weight;
            clock.body_velocity = self.weighted_velocity / self.weight;
        }
    }

    /// The time and the series, in the scene's units.
    pub fn series_row(&self, time: f64, particle_mass: f32, units: Units) -> Vec<f64> {
        let mass = f64::from(particle_mass) * units.mass;
        let energies = self.energies.as_dvec3() * mass * units.specific_energy();
        let angular_momentum = self.angular_momentum.as_dvec3().length() * mass * units.length * units.speed();
        let surface_temperature = f64::from(self.exposed_temperature / self.exposure.max(f32::MIN_POSITIVE));
        vec![time, energies.x, energies.y, energies.z, energies.element_sum(), angular_momentum, surface_temperature]
    }
}
