//! Pushing and stirring. `water/paddle.wgsl` is the twin.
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
const STIR: usize = 1;
/// The fastest that a tool moves water, over the speed of sound. Faster would compress it visibly.
const FASTEST: f32 = 0.08;
/// How quickly water takes up the paddle's velocity, per second of the user's time.
const GRIP: f32 = 12.0;

/// One touch of a tool.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Paddle {
    pub origin: Vec3,
    pub radius: f32,
    pub direction: Vec3,
    /// The share of the way to the paddle's velocity that water on the ray goes.
    pub grip: f32,
    pub velocity: Vec3,
    /// Angular velocity about the ray.
    pub swirl: f32,
}

impl Paddle {
    pub fn new(&Action { tool, ray, radius, velocity, seconds }: &Action, constants: &Constants) -> Self {
        let fastest = FASTEST * constants.sound_speed;
        Self {
            origin: ray.origin,
            radius,
            direction: ray.direction,
            grip: 1.0 - (-GRIP * seconds).exp(),
            velocity: velocity.clamp_length_max(fastest),
            swirl: if tool == STIR { fastest / radius } else { 0.0 },
        }
    }

    pub fn moved(&self, position: Vec3, velocity: Vec3) -> Vec3 {
        let offset = (position - self.origin).reject_from_normalized(self.direction);
        let nearness = (1.0 - offset.length_squared() / (self.radius * self.radius)).max(0.0);
        velocity + self.grip * nearness * (self.velocity + self.swirl * self.direction.cross(offset) - velocity)
    }
}
