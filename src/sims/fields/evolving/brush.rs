//! The brush, which blends the field towards a value within a ball. `fields/paint.wgsl` does the same on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::data::FieldData;
use crate::sims::fields::spots::falloff;

/// A dab holds or releases the vertices that it covers by more than this.
const CORE_COVERAGE: f32 = 0.5;

/// What a tool paints.
#[derive(Clone, Copy)]
pub struct Paint {
    /// The values of two species, or of one and its remainder.
    pub values: [f32; 2],
    /// Whether the painted vertices are then held at these values. Any other paint releases them.
    pub holds: bool,
}

impl Paint {
    pub fn unheld(value: f32) -> Self {
        Self { values: [value, 0.0], holds: false }
    }
}

/// One dab of a brush.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Dab {
    /// The centre in world coordinates.
    pub centre: Vec3,
    pub radius: f32,
    /// The target value for each block of the field.
    pub values: Vec2,
    /// The new entry of `FieldData::free` within the core: 0 to hold, or 1 to release.
    pub free: f32,
    /// The number of blocks in the field.
    pub species: u32,
}

impl Dab {
    pub fn paint(&self, positions: &[Vec3], FieldData { values, free }: &mut FieldData) {
        let stride = values.as_flattened().len() / self.species as usize;
        let species = values.as_flattened_mut().chunks_mut(stride).zip(free.as_flattened_mut().chunks_mut(stride));
        for ((values, free), target) in species.zip(self.values.to_array()) {
            for ((value, free), position) in values.iter_mut().zip(free).zip(positions) {
                let coverage = falloff(position.distance(self.centre) / self.radius);
                if coverage > CORE_COVERAGE {
                    *free = self.free;
                }
                // A held vertex takes the target exactly within the core, and keeps its value outside it.
                let blend = if coverage > CORE_COVERAGE { coverage.max(1.0 - *free) } else { coverage * *free };
                *value += (target - *value) * blend;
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
        assert_layout!("fields/paint.wgsl", Dab { centre, radius, values, free, species });
        assert_eq!(constant("fields/paint.wgsl", "CORE_COVERAGE"), f64::from(CORE_COVERAGE));
    }
}
