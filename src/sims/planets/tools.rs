//! Heating, pushing and throwing. `planets/brush.wgsl` is the twin of the brush.
//!
//! A brush acts along the whole of the pointer's ray, so it needs no hit test against matter that is on the device.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::constants::Constants;
use super::state::{Clock, Particle};
use super::units::Units;
use crate::model::{Action, Gesture, Tool};

const HEATER: Tool = Tool::dragged("Heat", "Hold or drag to heat everything under the pointer.");
const PUSHER: Tool = Tool::dragged("Push", "Drag to take the matter under the pointer along.");
const THROWER: Tool =
    Tool { gesture: Gesture::Click, ..Tool::dragged("Throw", "Click to throw a small planet at that spot.") };
pub const FOR_GAS: [Tool; 2] = [HEATER, PUSHER];
pub const FOR_ROCK: [Tool; 3] = [HEATER, PUSHER, THROWER];
pub const HEAT: usize = 0;
pub const PUSH: usize = 1;
pub const THROW: usize = 2;

/// So many impactors can be thrown in a run, each with this share of its particles.
pub const THROWS: usize = 3;
pub const THROWN_SHARE: f64 = 0.03;

/// The user's seconds in which the brush heats from zero to the hottest.
const HEATING_SECONDS: f32 = 4.0;
/// How quickly matter takes up the brush's velocity, per second of the user's time, and the most of that velocity.
const GRIP: f32 = 4.0;
const FASTEST: f32 = 0.7;

/// One touch of a brush.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Brush {
    pub origin: Vec3,
    pub radius: f32,
    pub direction: Vec3,
    /// The share of the way to the brush's velocity that matter on the ray goes.
    pub grip: f32,
    pub velocity: Vec3,
    /// The rise in temperature on the ray, but for latent heat.
    pub warming: f32,
}

impl Brush {
    pub fn new(&Action { tool, ray, radius, velocity, seconds }: &Action, constants: &Constants, units: Units) -> Self {
        Self {
            origin: ray.origin,
            radius,
            direction: ray.direction,
            grip: if tool == PUSH { 1.0 - (-GRIP * seconds).exp() } else { 0.0 },
            velocity: (velocity * units.time as f32).clamp_length_max(FASTEST),
            warming: if tool == HEAT { constants.hottest * seconds / HEATING_SECONDS } else { 0.0 },
        }
    }

    pub fn touch(&self, particle: &mut Particle, constants: &Constants, clock: &Clock) {
        let drawn = constants.drawn(particle, clock).truncate();
        let offset = (drawn - self.origin).reject_from_normalized(self.direction);
        let nearness = (1.0 - offset.length_squared() / (self.radius * self.radius)).max(0.0);
        let room = (constants.hottest - constants.warmth(particle, particle.energy).temperature).max(0.0);
        particle.energy += constants.material(particle).heat_capacity * (nearness * self.warming).min(room);
        particle.velocity +=
            self.grip * nearness * (self.velocity + constants.follows * clock.velocity - particle.velocity);
    }
}
