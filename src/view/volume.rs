//! A three-dimensional texture of how full space is, through which a liquid or matter is drawn by marching rays.
//!
//! A kernel of the substance adds each particle to the voxels round it, with three values of its choice. Resolving then
//! turns those sums into the texture. Far from any surface, it also notes how far a ray may skip, so that a ray's cost
//! follows the surfaces that it passes rather than the size of the grid.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3};

use super::draw::{Input, ObjectBinding};
use super::recorder::{Dispatch, Recorder};
use super::targets::{Targets, create_volume};
use crate::gpu::{Bind, Gpu};
use crate::model::Quality;

/// The side of a block in voxels; `BLOCK_SIDE` in `view/volume_grid.wgsl`.
const BLOCK_SIDE: u32 = 4;

/// A voxel has two words of sums, and then four floats of 16 bits.
const VOXEL_BYTES: u32 = 8;

const CLASSIFY: Dispatch = Dispatch { path: "view/volume_classify.wgsl", group_nanos: 40.0 };
const CLEARANCE: Dispatch = Dispatch { path: "view/volume_clearance.wgsl", group_nanos: 10.0 };
const RESOLVE: Dispatch = Dispatch { path: "view/volume_resolve.wgsl", group_nanos: 3.0 };

/// The voxels' place in the object's coordinates. `view/volume_grid.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(super) struct VolumeGrid {
    origin: Vec3,
    voxel_count: u32,
    voxel: Vec3,
    block_count: u32,
    size: UVec3,
    pub longest_voxel_side: f32,
    blocks: UVec3,
    row_stride: u32,
}

impl VolumeGrid {
    /// The grid that exactly fills the box from `min` to `max`, for particles that are `spacing` apart.
    /// Where that would take more voxels than the quality or the adapter allows, they are larger.
    pub fn new(gpu: &Gpu, [min, max]: [Vec3; 2], spacing: f32, quality: Quality) -> Self {
        // Two words for each of the most voxels fit into the smallest limit on a binding, which is 128 MiB.
        let (voxel_in_spacings, max_voxels) = match quality {
            Quality::Low => (1.0, 6e5),
            Quality::Medium => (0.8, 3e6),
            Quality::High => (0.65, 12e6),
        };
        let extent = max - min;
        let mut side = (voxel_in_spacings * spacing)
            .max((extent.element_product() / max_voxels).cbrt())
            .max(extent.max_element() / gpu.limits.max_texture_dimension_3d as f32);

        let size_for = |side: f32| (extent / side).as_uvec3().max(UVec3::ONE);
        while stored_voxels(size_for(side)) > max_voxels {
            side *= 1.02;
        }

        let size = size_for(side);
        let voxel = extent / size.as_vec3();
        let blocks = size.map(|side| side.div_ceil(BLOCK_SIDE));
        Self {
            origin: min,
            voxel_count: size.element_product(),
            voxel,
            block_count: blocks.element_product(),
            size,
            longest_voxel_side: voxel.max_element(),
            blocks,
            row_stride: row_stride(size),
        }
    }
}

fn row_stride(size: UVec3) -> u32 {
    size.x.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / VOXEL_BYTES)
}

/// The number of voxels in the buffer of a grid of this `size`, with the padding of its rows.
fn stored_voxels(size: UVec3) -> f32 {
    size.with_x(row_stride(size)).as_vec3().element_product()
}

pub(super) struct Volume {
    pub grid: VolumeGrid,
    pub grid_uniform: wgpu::Buffer,
    /// Two words for each voxel, which `view/volume_sums.wgsl` adds to.
    pub sums: wgpu::Buffer,
    /// For each block, how far it is from a surface. Each pass reads one of these and writes the other.
    clearances: [wgpu::Buffer; 2],
    /// A uniform with the unit vector of each axis.
    axes: Vec<wgpu::Buffer>,
    /// The box round the blocks that are not empty. See `view/volume_classify.wgsl`.
    pub occupied: wgpu::Buffer,
    texture: wgpu::TextureView,
}

impl Volume {
    pub fn new(gpu: &Gpu, grid: VolumeGrid) -> Result<Self> {
        Ok(Self {
            grid,
            grid_uniform: gpu.upload("volume grid", &[grid])?,
            sums: gpu.zeroed::<[u32; 2]>("volume sums", (grid.row_stride * grid.size.y * grid.size.z) as usize),
            clearances: [(); 2].map(|()| gpu.zeroed::<i32>("volume clearances", grid.block_count as usize)),
            axes: UVec3::AXES.iter().map(|axis| gpu.upload("axis", &[*axis])).collect::<Result<_>>()?,
            occupied: gpu.zeroed::<[u32; 6]>("volume occupied", 1),
            texture: create_volume(gpu, "volume", grid.size.into()),
        })
    }

    /// Turns the sums into the texture.
    pub fn resolve(&self, recorder: &mut Recorder, object: &ObjectBinding) {
        let grid = Bind::Uniform(&self.grid_uniform);
        let sums = Bind::Input(&self.sums);
        let block_count = self.grid.block_count as usize;
        let [mut latest, mut spare] = self.clearances.each_ref();

        recorder.clear(&self.occupied);
        let binds = [grid, sums, Bind::Output(latest), Bind::Output(&self.occupied)];
        recorder.dispatch(CLASSIFY, object, &binds, block_count);
        for axis in &self.axes {
            let binds = [grid, Bind::Uniform(axis), Bind::Input(latest), Bind::Output(spare)];
            recorder.dispatch(CLEARANCE, object, &binds, block_count);
            std::mem::swap(&mut latest, &mut spare);
        }
        let binds = [grid, Bind::Output(&self.sums), Bind::Input(latest)];
        recorder.dispatch(RESOLVE, object, &binds, self.grid.voxel_count as usize);

        // The kernel cannot write the texture itself, since wgpu on OpenGL binds only the first slice of it.
        let bytes_per_row = Some(VOXEL_BYTES * self.grid.row_stride);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(self.grid.size.y) };
        let texels = wgpu::TexelCopyBufferInfo { buffer: &self.sums, layout };
        let texture = self.texture.texture();
        recorder.work.encoder().copy_buffer_to_texture(texels, texture.as_image_copy(), texture.size());
    }

    /// What a shader that includes `view/volume.wgsl` binds first. `substance` is the uniform of the liquid or matter.
    pub fn inputs(&self, substance: &wgpu::Buffer, targets: &Targets) -> Vec<Input> {
        vec![
            Input::Uniform(self.grid_uniform.clone()),
            Input::Uniform(substance.clone()),
            Input::Texture(self.texture.clone()),
            Input::Sampler(targets.bilinear.clone()),
        ]
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::gpu::testing::{assert_layout, constant, gpus};

    #[test]
    fn the_shaders_share_the_grids_layout() {
        assert_layout!(
            "view/volume_grid.wgsl",
            VolumeGrid { origin, voxel_count, voxel, block_count, size, longest_voxel_side, blocks, row_stride }
        );
        assert_eq!(constant("view/volume_grid.wgsl", "BLOCK_SIDE"), f64::from(BLOCK_SIDE));
    }

    #[test]
    fn a_grid_fills_its_box_and_fits_the_adapter_however_fine_the_particles_or_long_the_box() {
        for gpu in gpus() {
            for (extent, spacing) in [(Vec3::ONE, 1e-4), (vec3(900.0, 0.1, 0.1), 0.01), (vec3(0.05, 80.0, 80.0), 0.01)]
            {
                let grid = VolumeGrid::new(gpu, [Vec3::ZERO, extent], spacing, Quality::High);
                assert!((grid.voxel * grid.size.as_vec3()).abs_diff_eq(extent, 1e-3));
                assert!(grid.size.max_element() <= gpu.limits.max_texture_dimension_3d);
                assert!(8.0 * stored_voxels(grid.size) <= (128 << 20) as f32, "{grid:?}");
            }
        }
    }
}
