//! Painting heat. `heat/paint.wgsl` is the twin.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::model::Tool;

pub const TOOLS: [Tool; 2] = [
    Tool { label: "Heat", help: "Drag on the surface to paint heat.", is_default: true },
    Tool { label: "Cool", help: "Drag on the surface to take heat away.", is_default: false },
];
/// The temperature that each tool paints.
pub const TEMPERATURES: [f32; TOOLS.len()] = [1.0, 0.0];

/// 1 in the inner half of a spot, falling smoothly to 0 at its rim. `reach` is the distance over the radius.
pub fn falloff(reach: f32) -> f32 {
    let inside = (2.0 - 2.0 * reach).clamp(0.0, 1.0);
    inside * inside * (3.0 - 2.0 * inside)
}

/// One dab of a brush.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Dab {
    pub centre: Vec3,
    pub radius: f32,
    pub temperature: f32,
    pub padding: [u32; 3],
}

impl Dab {
    /// The temperature after the dab of a vertex at `position`.
    pub fn paint(&self, position: Vec3, u: f32) -> f32 {
        u + (self.temperature - u) * falloff(position.distance(self.centre) / self.radius)
    }
}
