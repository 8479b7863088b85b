//! Sums over the particles: the series, the next step's length, and where the main body is.
//! `planets/measure.wgsl` and `planets/sample.wgsl` are the twins.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::constants::Constants;
use super::state::{BLOWN_UP, Clock, Particle};
use super::units::Units;
use crate::numerics::Threads;

/// The main body is the matter within this distance of where it last was, weighted towards that place.
pub const BODY_RADIUS: f32 = 2.0;
const PARTICLES_PER_CHUNK: usize = 512;

/// Each particle counts with unit mass.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Sums {
    /// Kinetic, thermal and potential.
    pub energies: Vec3,
    /// The highest, not the sum.
    pub urgency: f32,
    pub angular_momentum: Vec3,
    pub exposure: f32,
    /// Of the main body, from its last centre.
    pub offset: Vec3,
    pub weight: f32,
    pub velocity: Vec3,
    pub exposed_temperature: f32,
}

impl Sums {
    fn of_one(particle: &Particle, constants: &Constants, centre: Vec3) -> Self {
        let &Particle { position, velocity, energy, potential, urgency, exposure, .. } = particle;
        let weight = (1.0 - position.distance_squared(centre) / (BODY_RADIUS * BODY_RADIUS)).max(0.0);
        Self {
            energies: Vec3::new(0.5 * velocity.length_squared(), energy, 0.5 * potential),
            urgency,
            angular_momentum: position.cross(velocity),
            exposure,
            offset: weight * (position - centre),
            weight,
            velocity: weight * velocity,
            exposed_temperature: exposure * constants.warmth(particle, energy).temperature,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            energies: self.energies + other.energies,
            urgency: self.urgency.max(other.urgency),
            angular_momentum: self.angular_momentum + other.angular_momentum,
            exposure: self.exposure + other.exposure,
            offset: self.offset + other.offset,
            weight: self.weight + other.weight,
            velocity: self.velocity + other.velocity,
            exposed_temperature: self.exposed_temperature + other.exposed_temperature,
        }
    }

    pub fn of(particles: &[Particle], constants: &Constants, clock: &Clock, threads: Threads) -> Self {
        let of_chunk = |chunk: &[Particle]| {
            chunk
                .iter()
                .map(|particle| Self::of_one(particle, constants, clock.centre))
                .fold(Self::default(), Self::and)
        };
        threads.map(particles.chunks(PARTICLES_PER_CHUNK), of_chunk).into_iter().fold(Self::default(), Self::and)
    }

    /// Ends a step.
    pub fn update(&self, clock: &mut Clock) {
        clock.urgency = if self.energies.is_finite() { self.urgency } else { BLOWN_UP };
        if self.weight > 0.0 {
            clock.centre += self.offset / self.weight;
            clock.velocity = self.velocity / self.weight;
        }
    }

    /// The time and the series, in the scene's units.
    pub fn row(&self, time: f64, mass: f32, units: Units) -> Vec<f64> {
        let mass = f64::from(mass) * units.mass;
        let energies = self.energies.as_dvec3() * mass * units.specific_energy();
        let angular_momentum = self.angular_momentum.as_dvec3().length() * mass * units.length * units.speed();
        let surface_temperature = f64::from(self.exposed_temperature / self.exposure.max(f32::MIN_POSITIVE));
        vec![time, energies.x, energies.y, energies.z, energies.element_sum(), angular_momentum, surface_temperature]
    }
}
