//! The tools of the view. `water/paddle.wgsl` applies Push and Stir on the GPU, and `bodies/grip.rs` has Grab.
//!
//! A tool acts along the whole of the pointer's ray, so it needs no hit test against water that is on the device.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::constants::Constants;
use crate::model::{Action, Tool};

pub const TOOLS: [Tool; 6] = [
    Tool::dragged("Push", "Drag through the tank to take the water along."),
    Tool::dragged("Stir", "Hold or drag in the tank to swirl the water round the pointer."),
    Tool::dragged("Grab", "Drag a body that is free to move. Let go in mid-stroke to throw it."),
    Tool::placing("+ Height", "Click to stand a gauge of the water's height there. The run starts over."),
    Tool::placing("+ Pressure", "Click an obstacle or a wall to put a pressure sensor on it. The run starts over."),
    Tool::placing("+ Velocity", "Click the water to measure its velocity there. The run starts over."),
];
/// The index of Stir in [`TOOLS`].
const STIR: usize = 1;
/// The index of Grab in [`TOOLS`].
pub const GRAB: usize = 2;
/// The index in [`TOOLS`] of the first that places a probe. They are in the order of the kinds of probe.
pub const FIRST_PROBE_TOOL: usize = 3;
/// One touch of Grab holds a body for this many simulated seconds, which bridges the time to the next frame.
pub const GRIP_SECONDS: f32 = 0.1;
/// How quickly water takes up the paddle's velocity, per second of the user's time.
const RELAXATION_RATE: f32 = 12.0;

/// One touch of a tool: a cylinder round the pointer's ray, within which water is drawn towards the paddle's velocity.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Touch {
    pub origin: Vec3,
    pub radius: f32,
    pub direction: Vec3,
    /// The fraction of the way to the paddle's velocity that water on the ray goes.
    pub strength: f32,
    pub velocity: Vec3,
    /// The paddle's angular velocity about the ray.
    pub angular_velocity: f32,
}

impl Touch {
    pub fn new(&Action { tool, ray, radius, velocity, seconds }: &Action, constants: &Constants) -> Self {
        let max_speed = constants.max_tool_speed();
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
