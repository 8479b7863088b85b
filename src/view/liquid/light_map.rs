//! A map of the floor under and round the tank, which holds the liquid's shadow, its caustics, and where it has been.
//!
//! A ray of sunlight is traced towards each texel. The liquid's surface bends it, and the count of the rays that then
//! land in a texel is how bright that is. `view/liquid_light.wgsl` reads the map.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::gpu::{Bind, Gpu};
use crate::model::Quality;
use crate::view::draw::ObjectBinding;
use crate::view::recorder::{Dispatch, Recorder};
use crate::view::targets::create_image;

/// The map reaches this fraction of the tank's height beyond its walls; the same name in `view/liquid_light.wgsl`.
const LIGHT_MAP_MARGIN: f32 = 0.5;
/// The most texels along a side.
const MAX_SIDE: f32 = 1024.0;

const TRACE: Dispatch = Dispatch { path: "view/liquid_light_trace.wgsl", group_nanos: 60.0 };
const GATHER: Dispatch = Dispatch { path: "view/liquid_light_gather.wgsl", group_nanos: 10.0 };

pub(super) struct LightMap {
    pub texture: wgpu::TextureView,
    texel_count: usize,
    /// A `FloorTexel` of `view/liquid_floor.wgsl` for each texel. Its wetness lasts from one picture to the next.
    texels: wgpu::Buffer,
    /// For each texel, the light that has landed in it.
    landed: wgpu::Buffer,
}

impl LightMap {
    /// The map for a tank of this `extent`, whose liquid has voxels of the side `voxel`.
    pub fn new(gpu: &Gpu, extent: Vec3, voxel: f32, quality: Quality) -> Self {
        let texel_in_voxels = match quality {
            Quality::Low => 1.0,
            Quality::Medium => 0.5,
            Quality::High => 0.33,
        };
        let covered = extent.xz() + 2.0 * LIGHT_MAP_MARGIN * extent.y;
        let size = (covered / (texel_in_voxels * voxel)).clamp(Vec2::ONE, Vec2::splat(MAX_SIDE)).as_uvec2();
        let texel_count = size.element_product() as usize;
        Self {
            texture: create_image(gpu, "liquid light", size.into()),
            texel_count,
            texels: gpu.zeroed::<[f32; 3]>("liquid floor", texel_count),
            landed: gpu.zeroed::<u32>("liquid light landed", texel_count),
        }
    }

    /// `volume` is what `view/volume.wgsl` binds.
    pub fn record(&self, recorder: &mut Recorder, object: &ObjectBinding, volume: &[Bind]) {
        recorder.clear(&self.landed);
        let own = [Bind::Output(&self.texels), Bind::Output(&self.landed), Bind::Image(&self.texture)];
        for shader in [TRACE, GATHER] {
            recorder.dispatch(shader, object, &[volume, &own].concat(), self.texel_count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shaders_share_the_margin() {
        assert_eq!(constant("view/liquid_light.wgsl", "LIGHT_MAP_MARGIN"), f64::from(LIGHT_MAP_MARGIN));
    }
}
