//! The tank's tilting and shaking. The water is stepped in the tank's own frame, where they are body forces.
//! `water/tick.wgsl` is the twin.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec3, vec3};
use libm::{cosf, sinf};

use super::constants::{Constants, TICKS_PER_SECOND};
use super::params::{FREQUENCY, SHAKE, TILT};
use crate::model::Params;

/// The phase is a 32-bit integer that wraps once a cycle, so it stays exact however long the run.
const PHASES: f32 = (1u64 << 32) as f32;

/// The tank is at `shake sin(phase)` along x, and turned by `tilt sin(phase)` about z through its centre.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Motion {
    /// Radians.
    pub tilt: f32,
    pub shake: f32,
    pub angular_frequency: f32,
    pub phase_per_tick: f32,
}

impl Motion {
    pub fn new(params: &Params) -> Self {
        let frequency = params.number(&FREQUENCY) as f32;
        Self {
            tilt: params.number(&TILT).to_radians() as f32,
            shake: params.number(&SHAKE) as f32,
            angular_frequency: TAU * frequency,
            phase_per_tick: frequency * PHASES / TICKS_PER_SECOND as f32,
        }
    }

    pub fn advance(&self, phase: u32, ticks: u32) -> u32 {
        phase.wrapping_add((ticks as f32 * self.phase_per_tick) as u32)
    }

    /// About the most energy per kilogram that the motion gives water in one crossing of a tank of this size.
    pub fn head(&self, gravity: f32, tank: Vec3) -> f32 {
        let reach = self.shake + self.tilt * tank.truncate().length() / 2.0;
        tank.x * (gravity * self.tilt + reach * self.angular_frequency.powi(2))
    }

    /// Where to draw the tank. It is raised so that a tilted corner clears the floor.
    pub fn pose(&self, phase: u32, tank: Vec3) -> Mat4 {
        let (swing, centre) = (sinf(angle(phase)), tank / 2.0);
        let moved = centre + vec3(self.shake * swing, centre.x * self.tilt, 0.0);
        Mat4::from_rotation_translation(Quat::from_rotation_z(self.tilt * swing), moved)
            * Mat4::from_translation(-centre)
    }
}

/// From -pi to pi.
fn angle(phase: u32) -> f32 {
    phase as i32 as f32 * (TAU / PHASES)
}

/// The body forces of one step, in the tank's frame.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Forcing {
    /// Gravity, less the acceleration of the tank's centre.
    pub gravity: Vec3,
    /// The tank's angular velocity about z.
    pub spin: f32,
    /// `gravity / c²`: the gradient of compression in water at rest.
    pub lapse: Vec3,
    pub spin_rate: f32,
}

impl Forcing {
    pub fn at(phase: u32, Constants { motion, gravity, sound_speed, .. }: &Constants) -> Self {
        let (swing, rate) = (sinf(angle(phase)), motion.angular_frequency);
        let (sideways, sine, cosine) =
            (motion.shake * rate * rate * swing, sinf(motion.tilt * swing), cosf(motion.tilt * swing));
        let gravity = vec3(cosine * sideways + sine * gravity.y, cosine * gravity.y - sine * sideways, 0.0);
        let (spin, spin_rate) = (motion.tilt * rate * cosf(angle(phase)), -motion.tilt * rate * rate * swing);
        Self { gravity, spin, lapse: gravity / (sound_speed * sound_speed), spin_rate }
    }

    /// Gravity, and the Euler, centrifugal and Coriolis accelerations. `offset` is from the tank's centre.
    #[inline(always)]
    pub fn acceleration(&self, offset: Vec3, velocity: Vec3) -> Vec3 {
        let turning = self.spin_rate * offset + 2.0 * self.spin * velocity;
        self.gravity + vec3(turning.y, -turning.x, 0.0) + self.spin * self.spin * offset.with_z(0.0)
    }
}
