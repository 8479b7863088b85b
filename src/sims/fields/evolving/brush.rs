//! Painting. `fields/paint.wgsl` is the twin.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::Sheet;
use crate::sims::fields::spots::falloff;

/// A dab holds or releases the vertices that it covers by more than this.
const CORE: f32 = 0.5;

/// What a tool paints.
#[derive(Clone, Copy)]
pub struct Paint {
    /// The values of two species, or of one and its remainder.
    pub values: [f32; 2],
    /// Whether the values then stay. Any other paint releases them.
    pub holds: bool,
}

impl Paint {
    pub fn loose(value: f32) -> Self {
        Self { values: [value, 0.0], holds: false }
    }
}

/// One dab of a brush.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Dab {
    pub centre: Vec3,
    pub radius: f32,
    pub values: Vec2,
    pub freedom: f32,
    pub species: u32,
}

impl Dab {
    pub fn paint(&self, positions: &[Vec3], Sheet { values, free }: &mut Sheet) {
        let stride = values.as_flattened().len() / self.species as usize;
        let species = values.as_flattened_mut().chunks_mut(stride).zip(free.as_flattened_mut().chunks_mut(stride));
        for ((values, free), target) in species.zip(self.values.to_array()) {
            for ((value, free), position) in values.iter_mut().zip(free).zip(positions) {
                let cover = falloff(position.distance(self.centre) / self.radius);
                if cover > CORE {
                    *free = self.freedom;
                }
                *value += (target - *value) * if cover > CORE { cover.max(1.0 - *free) } else { cover * *free };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("fields/paint.wgsl", Dab { centre, radius, values, freedom, species });
        assert_eq!(constant("fields/paint.wgsl", "CORE"), f64::from(CORE));
    }
}
