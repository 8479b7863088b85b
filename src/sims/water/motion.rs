//! The tank's tilting and shaking. The water is stepped in the tank's own frame, where they are body forces.
//! `water/tick.wgsl` computes the same forces on the GPU.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec3, vec3};
use libm::{cosf, sinf};

use super::clock::{phase_per_tick, phase_to_radians};
use super::params::{FREQUENCY, SHAKE, TILT};
use crate::model::Params;

/// The tank is at `shake sin(phase)` along x, and turned by `tilt sin(phase)` about z through its centre.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct TankMotion {
    /// The amplitude of the tilting, in radians.
    pub tilt: f32,
    /// The amplitude of the shaking, in metres.
    pub shake: f32,
    pub angular_frequency: f32,
    pub phase_per_tick: f32,
}

impl TankMotion {
    pub fn new(params: &Params) -> Self {
        let frequency = params.get(FREQUENCY);
        Self {
            tilt: params.get(TILT).to_radians() as f32,
            shake: params.get(SHAKE),
            angular_frequency: TAU * frequency,
            phase_per_tick: phase_per_tick(frequency),
        }
    }

    /// About the most energy per kilogram that the motion gives water in one crossing of the tank.
    pub fn max_specific_energy(&self, gravity: f32, tank_size: Vec3) -> f32 {
        let corner_amplitude = self.shake + self.tilt * tank_size.truncate().length() / 2.0;
        tank_size.x * (gravity * self.tilt + corner_amplitude * self.angular_frequency.powi(2))
    }

    /// Where to draw the tank. It is raised so that a tilted corner clears the floor.
    pub fn pose(&self, phase: u32, tank_size: Vec3) -> Mat4 {
        let swing = sinf(phase_to_radians(phase));
        let centre = tank_size / 2.0;
        let moved_centre = centre + vec3(self.shake * swing, centre.x * self.tilt, 0.0);
        Mat4::from_rotation_translation(Quat::from_rotation_z(self.tilt * swing), moved_centre)
            * Mat4::from_translation(-centre)
    }

    /// The body forces in the tank's frame at `phase`, given `gravity` in the world's frame.
    pub fn body_forces(&self, phase: u32, gravity: Vec3, sound_speed: f32) -> BodyForces {
        let omega = self.angular_frequency;
        let swing = sinf(phase_to_radians(phase));
        let sideways = self.shake * omega * omega * swing;
        let sine = sinf(self.tilt * swing);
        let cosine = cosf(self.tilt * swing);
        let gravity = vec3(cosine * sideways + sine * gravity.y, cosine * gravity.y - sine * sideways, 0.0);
        BodyForces {
            gravity,
            angular_velocity: self.tilt * omega * cosf(phase_to_radians(phase)),
            hydrostatic_gradient: gravity / (sound_speed * sound_speed),
            angular_acceleration: -self.tilt * omega * omega * swing,
        }
    }
}

/// The body forces of one step, in the tank's frame.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct BodyForces {
    /// Gravity, less the acceleration of the tank's centre.
    pub gravity: Vec3,
    /// The tank's angular velocity about z.
    pub angular_velocity: f32,
    /// `gravity / c²`: the gradient of compression in water at rest.
    pub hydrostatic_gradient: Vec3,
    /// The tank's angular acceleration about z.
    pub angular_acceleration: f32,
}

impl BodyForces {
    /// Gravity, and the Euler, centrifugal and Coriolis accelerations. `offset` is from the tank's centre.
    #[inline(always)]
    pub fn acceleration(&self, offset: Vec3, velocity: Vec3) -> Vec3 {
        // The Euler and Coriolis terms are both a cross product with the z axis.
        let crossed = self.angular_acceleration * offset + 2.0 * self.angular_velocity * velocity;
        let centrifugal = self.angular_velocity * self.angular_velocity * offset.with_z(0.0);
        self.gravity + vec3(crossed.y, -crossed.x, 0.0) + centrifugal
    }
}
