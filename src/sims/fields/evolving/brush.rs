//! The brush, which blends the field towards a value within a ball. `fields/paint.wgsl` does the same on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::data::FieldData;
use crate::sims::fields::spots::falloff;

/// A dab holds or releases the vertices that it covers by more than this.
const CORE_COVERAGE: f32 = 0.5;

/// The most blocks that a field may have.
pub const MAX_BLOCKS: usize = 4;

/// What a tool paints.
#[derive(Clone, Copy)]
pub struct Paint {
    /// The value for each block: the species, or one and its remainder. A block with `None` is left as it is.
    pub values: [Option<f32>; MAX_BLOCKS],
    /// Whether the painted vertices are then held at these values. Any other paint releases them.
    pub holds: bool,
}

impl Paint {
    /// Paints `values` into the first blocks.
    pub fn unheld(values: &[f32]) -> Self {
        Self { values: std::array::from_fn(|block| values.get(block).copied()), holds: false }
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
    pub values: [f32; MAX_BLOCKS],
    /// The new entry of `FieldData::free` within the core: 0 to hold, or 1 to release.
    pub free: f32,
    /// A bit for each block that is painted.
    pub blocks: u32,
    pub padding: [u32; 2],
}

impl Dab {
    /// Paints the rows at `positions`, in each block of `stride` rows.
    pub fn paint(&self, positions: &[Vec3], stride: usize, FieldData { values, free }: &mut FieldData) {
        let blocks = values.as_flattened_mut().chunks_mut(stride).zip(free.as_flattened_mut().chunks_mut(stride));
        for (block, (values, free)) in blocks.enumerate().filter(|(block, _)| self.blocks >> block & 1 == 1) {
            for ((value, free), position) in values.iter_mut().zip(free).zip(positions) {
                let coverage = falloff(position.distance(self.centre) / self.radius);
                if coverage > CORE_COVERAGE {
                    *free = self.free;
                }
                // A held vertex takes the target exactly within the core, and keeps its value outside it.
                let blend = if coverage > CORE_COVERAGE { coverage.max(1.0 - *free) } else { coverage * *free };
                *value += (self.values[block] - *value) * blend;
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
        assert_layout!("fields/paint.wgsl", Dab { centre, radius, values, free, blocks, padding });
        assert_eq!(constant("fields/paint.wgsl", "CORE_COVERAGE"), f64::from(CORE_COVERAGE));
    }
}
