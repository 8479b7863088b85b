//! A depth gauge. It weighs the water round a vertical line, since the highest particle would read spray.
//!
//! Walls and fixed obstacles take up part of that space. So the weight is turned into a depth by filling the space that is
//! left, layer by layer from the bottom.

use glam::{Vec2, Vec3Swizzles, vec3};

use crate::sims::water::bodies::Bodies;
use crate::sims::water::lattice::Lattice;

/// The weight of a particle on the gauge's line. Weights are integers, which the GPU can add in any order.
pub const GAUGE_FIXED_POINT_SCALE: f32 = 4096.0;
/// A layer with less than this fraction of the largest layer's capacity is the bed that the gauge stands on.
const MIN_OPEN_FRACTION: f64 = 0.2;
/// A line within this many spacings of an obstacle's side stands on that side, and not over the obstacle.
const SIDE_TOLERANCE: f32 = 0.25;

/// The weight of a particle at a horizontal `offset` from the gauge's line. It is zero beyond `radius`.
pub fn particle_weight(offset: Vec2, radius: f32) -> i32 {
    let nearness = (1.0 - offset.length_squared() / (radius * radius)).max(0.0);
    (nearness * nearness * GAUGE_FIXED_POINT_SCALE + 0.5) as i32
}

pub struct DepthGauge {
    /// For each layer of the lattice from the floor up, the weight of the water that fills it.
    capacities: Vec<f64>,
    /// For each layer, whether the line itself can be in water there.
    is_open: Vec<bool>,
    spacing: f64,
}

impl DepthGauge {
    /// A gauge on the vertical line whose x and z are `line`.
    pub fn new(line: Vec2, lattice: &Lattice, bodies: &Bodies) -> Self {
        let spacing = lattice.spacing as f32;
        let radius = lattice.support_radius();
        let foot = vec3(line.x, 0.0, line.y);
        let top = foot.with_y(lattice.tank_size().y);

        let mut capacities = vec![0.0; lattice.tank_sites.y as usize];
        for site in lattice.sites_between([foot - radius, top + radius]).filter(|&site| bodies.is_clear(lattice, site))
        {
            capacities[site.y as usize] += f64::from(particle_weight(lattice.centre_of(site).xz() - line, radius));
        }

        let max_capacity = capacities.iter().copied().fold(0.0, f64::max);
        let thickening = if bodies.fixed_field.is_thickened { 1.0 } else { 0.0 };
        let is_open = |(layer, capacity): (usize, &f64)| {
            let on_line = foot.with_y((layer as f32 + 0.5) * spacing);
            let clearance = bodies.fixed_field.distance(on_line) / spacing;
            *capacity > MIN_OPEN_FRACTION * max_capacity && clearance > -SIDE_TOLERANCE - thickening
        };
        Self { is_open: capacities.iter().enumerate().map(is_open).collect(), capacities, spacing: lattice.spacing }
    }

    /// The depth in metres, from the sum of the particles' weights.
    pub fn depth(&self, total_weight: i32) -> f64 {
        let mut remaining = f64::from(total_weight);
        let mut filled_layers = 0.0;
        for (&capacity, &is_open) in self.capacities.iter().zip(&self.is_open) {
            if is_open {
                filled_layers += (remaining / capacity).min(1.0);
            }
            remaining = (remaining - capacity).max(0.0);
        }
        filled_layers * self.spacing
    }
}
