//! The Push and Stir tools. `water/paddle.wgsl` applies them on the GPU.
//!
//! A tool acts along the whole of the pointer's ray, so it needs no hit test against water that is on the device.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::constants::Constants;
use crate::model::{Action, Tool};

pub const TOOLS: [Tool; 2] = [
    Tool::dragged("Push", "Drag through the tank to take the water along."),
    Tool::dragged("Stir", "Hold or drag in the tank to swirl the water round the pointer."),
];
/// The index of Stir in [`TOOLS`].
const STIR: usize = 1;
/// The fastest that a tool moves water, over the speed of sound. Faster would compress it visibly.
const MAX_TOOL_MACH_NUMBER: f32 = 0.08;
/// How quickly water takes up the paddle's velocity, per second of the user's time.
const RELAXATION_RATE: f32 = 12.0;

/// One touch of a tool: a cylinder round the pointer's ray, within which water is drawn towards the paddle's velocity.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Paddle {
    pub origin: Vec3,
    pub radius: f32,
    pub direction: Vec3,
    /// The fraction of the way to the paddle's velocity that water on the ray goes.
    pub strength: f32,
    pub velocity: Vec3,
    /// The paddle's angular velocity about the ray.
    pub angular_velocity: f32,
}

impl Paddle {
    pub fn new(&Action { tool, ray, radius, velocity, seconds }: &Action, constants: &Constants) -> Self {
        let max_speed = MAX_TOOL_MACH_NUMBER * constants.sound_speed;
        Self {
            origin: ray.origin,
            radius,
            direction: ray.direction,
            strength: 1.0 - (-RELAXATION_RATE * seconds).exp(),
            velocity: velocity.clamp_length_max(max_speed),
            angular_velocity: if tool == STIR { max_speed / radius } else { 0.0 },
        }
    }

    /// The velocity after this touch of a particle that had `position` and `velocity`.
    pub fn velocity_after(&self, position: Vec3, velocity: Vec3) -> Vec3 {
        let offset = (position - self.origin).reject_from_normalized(self.direction);
        let nearness = (1.0 - offset.length_squared() / (self.radius * self.radius)).max(0.0);
        let paddle_velocity = self.velocity + self.angular_velocity * self.direction.cross(offset);
        velocity + self.strength * nearness * (paddle_velocity - velocity)
    }
}
