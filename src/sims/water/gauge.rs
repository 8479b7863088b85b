//! A gauge of the water's depth. It weighs the water round a vertical line, since the highest particle would read spray.
//!
//! Walls and obstacles take up part of that space. So the weight is turned into a depth by filling the space that is
//! left, layer by layer from the bottom.

use glam::{Vec2, Vec3Swizzles, vec3};

use super::layout::Lattice;
use super::obstacles::Obstacles;
use crate::numerics::wendland::SMOOTHING;

/// The weight of a particle on the gauge's line. `water/measure.wgsl` adds the same whole numbers.
pub const GAUGE_UNIT: f32 = 4096.0;
/// A layer with less than this share of the room of the widest is the bed that the gauge stands on.
const MIN_OPEN_SHARE: f64 = 0.2;
/// A line within so many spacings of an obstacle's side stands on that side, and not over the obstacle.
const FACE_DEPTH: f32 = 0.25;

/// The weight of a particle at this horizontal `offset` from the line, which is felt within `reach`.
pub fn weight(offset: Vec2, reach: f32) -> i32 {
    let nearness = (1.0 - offset.length_squared() / (reach * reach)).max(0.0);
    (nearness * nearness * GAUGE_UNIT + 0.5) as i32
}

pub struct DepthGauge {
    /// The weight of the water that fills each layer of the lattice.
    layers: Vec<f64>,
    /// For each layer, whether the line itself passes through water there.
    is_open: Vec<bool>,
    spacing: f64,
}

impl DepthGauge {
    pub fn new(line: Vec2, lattice: &Lattice, obstacles: &Obstacles) -> Self {
        let spacing = lattice.spacing as f32;
        let reach = 2.0 * SMOOTHING * spacing;
        let foot = vec3(line.x, 0.0, line.y);
        let top = foot.with_y(lattice.tank_size().y);
        let mut layers = vec![0.0; lattice.tank.y as usize];
        for site in obstacles.open_sites(lattice, [foot - reach, top + reach]) {
            layers[site.y as usize] += f64::from(weight(lattice.centre_of(site).xz() - line, reach));
        }
        let widest = layers.iter().copied().fold(0.0, f64::max);
        let thickening = if obstacles.field.is_thickened { 1.0 } else { 0.0 };
        let is_open = |(room, layer): (&f64, u32)| {
            let on_line = foot.with_y((layer as f32 + 0.5) * spacing);
            *room > MIN_OPEN_SHARE * widest && obstacles.field.distance(on_line) / spacing > -FACE_DEPTH - thickening
        };
        Self { is_open: layers.iter().zip(0..).map(is_open).collect(), layers, spacing: lattice.spacing }
    }

    /// The depth in metres, from the sum of the particles' weights.
    pub fn depth(&self, weights: i32) -> f64 {
        let mut left = f64::from(weights);
        let mut filled = 0.0;
        for (&room, &is_open) in self.layers.iter().zip(&self.is_open) {
            if is_open {
                filled += (left / room).min(1.0);
            }
            left = (left - room).max(0.0);
        }
        filled * self.spacing
    }
}
