//! The tools that heat, push and throw. `planets/brush.wgsl` applies the brush on the GPU.
//!
//! A brush acts along the whole of the pointer's ray, so it needs no hit test against matter that is on the device.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::clock::Clock;
use super::constants::Constants;
use super::particle::Particle;
use super::units::Units;
use crate::model::{Action, Gesture, Tool};

const HEATER: Tool = Tool::dragged("Heat", "Hold or drag to heat everything under the pointer.");
const PUSHER: Tool = Tool::dragged("Push", "Drag to take the matter under the pointer along.");
const THROWER: Tool =
    Tool { gesture: Gesture::Click, ..Tool::dragged("Throw", "Click to throw a small planet at that spot.") };
pub const GAS_TOOLS: [Tool; 2] = [HEATER, PUSHER];
pub const PLANET_TOOLS: [Tool; 3] = [HEATER, PUSHER, THROWER];

// The indices of the tools in both lists.
pub const HEAT: usize = 0;
pub const PUSH: usize = 1;
pub const THROW: usize = 2;

/// The number of projectiles that can be thrown in a run.
pub const MAX_THROWS: usize = 3;
/// A projectile has this fraction of the scene's number of particles.
pub const PROJECTILE_FRACTION: f64 = 0.03;

/// The seconds of wall-clock time in which the brush heats from zero to its highest temperature.
const HEATING_SECONDS: f32 = 4.0;
/// How quickly matter takes up the brush's velocity, per second of wall-clock time.
const DRAG_RATE: f32 = 4.0;
/// The highest speed that the brush drags matter to, in the solver's units.
const MAX_BRUSH_SPEED: f32 = 0.7;

/// One application of the heat or push brush: a cylinder round the pointer's ray.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Brush {
    pub origin: Vec3,
    pub radius: f32,
    pub direction: Vec3,
    /// The fraction of the difference from the brush's velocity that matter on the ray loses.
    pub drag: f32,
    pub velocity: Vec3,
    /// The rise in temperature on the ray, if none of the heat were latent.
    pub temperature_rise: f32,
}

impl Brush {
    pub fn new(&Action { tool, ray, radius, velocity, seconds }: &Action, constants: &Constants, units: Units) -> Self {
        Self {
            origin: ray.origin,
            radius,
            direction: ray.direction,
            drag: if tool == PUSH { 1.0 - (-DRAG_RATE * seconds).exp() } else { 0.0 },
            velocity: (velocity * units.time as f32).clamp_length_max(MAX_BRUSH_SPEED),
            temperature_rise: if tool == HEAT {
                constants.max_brush_temperature * seconds / HEATING_SECONDS
            } else {
                0.0
            },
        }
    }

    /// Heats and drags a particle, by less the further it is drawn from the ray.
    pub fn apply(&self, particle: &mut Particle, constants: &Constants, clock: &Clock) {
        let drawn = constants.drawn_point(particle, clock).truncate();
        let offset = (drawn - self.origin).reject_from_normalized(self.direction);
        let falloff = (1.0 - offset.length_squared() / (self.radius * self.radius)).max(0.0);

        let max_rise =
            (constants.max_brush_temperature - constants.thermal_state(particle, particle.energy).temperature).max(0.0);
        particle.energy += constants.material(particle).heat_capacity * (falloff * self.temperature_rise).min(max_rise);

        let slip = self.velocity + constants.follows_body * clock.body_velocity - particle.velocity;
        particle.velocity += self.drag * falloff * slip;
    }
}
