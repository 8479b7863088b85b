//! The brush that stimulates or silences neurons. `spiking/touch.wgsl` mirrors this file.
//!
//! The brush is tested in integers, so that every backend touches the same neurons, also at its very rim.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec3, IVec4, Vec3};

use super::neuron::{Neuron, Population};
use crate::model::Action;

/// A stimulated neuron is set this many nanovolts above its threshold, which no leak undoes within a step.
pub const OVERSHOOT: i32 = 20_000_000;
const SILENCE_SECONDS: f64 = 0.3;
/// The index of Silence among the tools.
const SILENCE_TOOL: usize = 1;
/// Lengths are in fixed point with this many bits after the point. Scaling by a power of two is exact on every device.
pub const FRACTION_BITS: u32 = 12;
const UNIT_LENGTH: f32 = (1 << FRACTION_BITS) as f32;
/// The longest fixed-point length whose square can be added to another. Every network is far smaller.
pub const MAX_LENGTH: i32 = 32_767;

/// One touch of a tool, which acts in a cylinder along the whole of the pointer's ray.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Brush {
    /// Two directions across the ray, each with the ray's own coordinate along it in `w`.
    pub axes: [IVec4; 2],
    pub radius: i32,
    /// 0 stimulates instead of silencing.
    pub silence_steps: u32,
    pub padding: [u32; 2],
}

impl Brush {
    pub fn new(&Action { tool, ray, radius, .. }: &Action, step_seconds: f64) -> Self {
        let axis = |direction: Vec3| {
            let coordinate = (ray.origin.dot(direction) * UNIT_LENGTH) as i32;
            (direction * UNIT_LENGTH).round().as_ivec3().extend(coordinate.clamp(-MAX_LENGTH, MAX_LENGTH))
        };
        let (first, second) = ray.direction.normalize_or(Vec3::Z).any_orthonormal_pair();
        Self {
            axes: [axis(first), axis(second)],
            radius: ((radius * UNIT_LENGTH) as i32).min(MAX_LENGTH),
            silence_steps: if tool == SILENCE_TOOL { (SILENCE_SECONDS / step_seconds) as u32 } else { 0 },
            padding: [0; 2],
        }
    }

    fn covers(&self, position: Vec3) -> bool {
        let point: IVec3 = (position * UNIT_LENGTH).as_ivec3();
        let offset = IVec2::from(self.axes.map(|axis| (point.dot(axis.truncate()) >> FRACTION_BITS) - axis.w));
        offset.abs().min(IVec2::splat(MAX_LENGTH)).length_squared() <= self.radius * self.radius
    }

    /// The neuron at `position` after the touch. One outside the brush is unchanged.
    pub fn apply(&self, position: Vec3, population: &Population, neuron: Neuron) -> Neuron {
        if !self.covers(position) {
            return neuron;
        }
        let potential = if self.silence_steps > 0 { population.reset } else { population.threshold + OVERSHOOT };
        Neuron { potential, refractory_left: self.silence_steps, ..neuron }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Ray;
    use crate::numerics::random::in_unit_cube;

    #[test]
    fn the_brush_is_a_cylinder_round_the_ray() {
        let ray = Ray { origin: Vec3::new(3.0, 4.0, 5.0), direction: Vec3::new(-2.9, -4.2, -5.0).normalize() };
        let action = Action { tool: SILENCE_TOOL, ray, radius: 0.4, velocity: Vec3::ZERO, seconds: 0.0 };
        let brush = Brush::new(&action, 1e-4);
        for position in (0..2000).map(|index| 2.0 * in_unit_cube([1, 0], index) - 1.0) {
            let distance = (position - ray.origin).cross(ray.direction).length();
            let is_touched = brush.apply(position, &Population::zeroed(), Neuron::default()).refractory_left > 0;
            assert!(is_touched == (distance < 0.4) || (distance - 0.4).abs() < 1e-3, "{position}");
        }
    }
}
