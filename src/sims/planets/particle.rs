//! One SPH particle, and the kick and the drift of the leapfrog (kick-drift-kick) integrator.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

/// A particle in the solver's units. All have the same mass, and a state keeps them in the same order on every backend.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    /// The distance at which the kernel falls to zero: twice the smoothing length.
    pub support_radius: f32,
    pub velocity: Vec3,
    /// Internal energy per unit mass.
    pub energy: f32,
    pub acceleration: Vec3,
    /// The time derivative of `energy`.
    pub energy_rate: f32,
    pub density: f32,
    /// The gravitational potential of all other particles.
    pub potential: f32,
    /// The divergence of the velocity.
    pub divergence: f32,
    /// One over the longest time step that is stable for this particle.
    pub inverse_dt: f32,
    /// From 0 inside a body to 1 at its surface.
    pub exposure: f32,
    /// The index of the particle's material: 0 for the core, 1 for the mantle and 2 for the shell.
    pub layer: u32,
    pub padding: [u32; 2],
}

impl Particle {
    /// Advances the velocity and the energy by `dt`.
    #[inline(always)]
    pub fn kicked(self, dt: f32) -> Self {
        Self { velocity: self.velocity + dt * self.acceleration, energy: self.energy + dt * self.energy_rate, ..self }
    }

    /// Kicks for half of `dt`, and then advances the position and the support radius for all of it.
    /// `planets/drift.wgsl` does the same on the GPU.
    #[inline(always)]
    pub fn drifted(self, dt: f32, max_support: f32) -> Self {
        let kicked = self.kicked(0.5 * dt);
        let support_radius = (self.support_radius * (1.0 + dt * self.divergence / 3.0)).min(max_support);
        Self { position: self.position + dt * kicked.velocity, support_radius, ..kicked }
    }

    /// Adds `offset` to the position and `velocity` to the velocity.
    pub fn shifted(self, offset: Vec3, velocity: Vec3) -> Self {
        Self { position: self.position + offset, velocity: self.velocity + velocity, ..self }
    }

    pub fn position_and_support(&self) -> Vec4 {
        self.position.extend(self.support_radius)
    }
}

/// The largest [`Particle::inverse_dt`], which sets the time step of all the particles.
pub fn max_inverse_dt(particles: &[Particle]) -> f32 {
    particles.iter().map(|particle| particle.inverse_dt).fold(0.0, f32::max)
}
