//! Particles as a liquid, in screen space.
//!
//! The nearest sphere's distance is smoothed into a surface, whose normals bend and mirror the rest of the scene.
//! The particles' summed thickness colours it. No mesh is built, so the cost follows the pixels.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3, Vec4};

use super::pass::Input::{Sampler, Storage, Texture};
use super::pass::{Blend, DISTANCE_FORMAT, Depth, Draw, Geometry, Painter};
use super::targets::{SCENE_FORMAT, SUM_FORMAT, Targets, texture};
use crate::gpu::{Bind, Gpu, Work};
use crate::model::Bounds;

/// The side of the cells in which crowding is counted, in spacings.
const CROWD_CELL: f32 = 2.5;
/// The surface is filtered along rows and then columns with each of these.
const FILTERS: [[&str; 2]; 2] =
    [["view/smooth_across.wgsl", "view/smooth_down.wgsl"], ["view/polish_across.wgsl", "view/polish_down.wgsl"]];

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct Crowd {
    cells: UVec3,
    count: u32,
    origin: Vec3,
    cell: f32,
}

/// The particles to draw.
pub(super) struct Particles<'a> {
    pub positions: &'a wgpu::Buffer,
    pub speeds: &'a wgpu::Buffer,
    pub count: usize,
    pub spacing: f32,
    pub bounds: Bounds,
}

impl Particles<'_> {
    fn crowd(&self) -> Crowd {
        let cell = CROWD_CELL * self.spacing;
        // A last cell that the wall cuts short would count as sparse, so it joins the one before.
        let cells = ((self.bounds.max - self.bounds.min) / cell).as_uvec3().max(UVec3::ONE);
        Crowd { cells, count: self.count as u32, origin: self.bounds.min, cell }
    }
}

pub(super) struct Liquid {
    size: [u32; 2],
    crowd: Crowd,
    crowd_buffer: wgpu::Buffer,
    counts: wgpu::Buffer,
    /// Each particle's position and crowding.
    drops: wgpu::Buffer,
    /// The filter goes from one to the other and back.
    distances: [wgpu::TextureView; 2],
    thickness: wgpu::TextureView,
    /// The scene with the water over it.
    pub wet_scene: wgpu::TextureView,
}

impl Liquid {
    pub fn new(gpu: &Gpu, particles: &Particles, size: [u32; 2]) -> Result<Self> {
        let crowd = particles.crowd();
        Ok(Self {
            size,
            crowd,
            crowd_buffer: gpu.upload("crowd", &[crowd])?,
            counts: gpu.zeroed::<u32>("crowd counts", crowd.cells.element_product() as usize),
            drops: gpu.zeroed::<Vec4>("drops", particles.count),
            distances: ["water distance", "water distance"].map(|label| texture(gpu, label, size, DISTANCE_FORMAT)),
            thickness: texture(gpu, "water thickness", size.map(|side| side.div_ceil(2)), SUM_FORMAT),
            wet_scene: texture(gpu, "wet scene", size, SCENE_FORMAT),
        })
    }

    pub fn suits(&self, particles: &Particles, size: [u32; 2]) -> bool {
        self.size == size && self.crowd == particles.crowd()
    }

    /// Draws the water over `targets.scene` into [`Self::wet_scene`], and then `on_top` of that.
    pub fn draw(
        &self,
        painter: &mut Painter,
        work: &mut Work,
        targets: &Targets,
        particles: &Particles,
        on_top: Draw,
    ) -> Result<()> {
        let over_particles = |path, binds: &[_]| {
            painter
                .gpu
                .kernel(path, &[&[Bind::Uniform(&self.crowd_buffer), Bind::Input(particles.positions)], binds].concat())
        };
        work.encoder().clear_buffer(&self.counts, 0, None);
        work.each(&over_particles("view/crowd_count.wgsl", &[Bind::Output(&self.counts)])?, particles.count);
        work.each(
            &over_particles("view/crowd_read.wgsl", &[Bind::Input(&self.counts), Bind::Output(&self.drops)])?,
            particles.count,
        );

        let (quads, drops, [distance, spare]) =
            (Geometry::Quads(particles.count), Storage(&self.drops), &self.distances);
        let thickness = Draw::new(
            "view/water_thickness.wgsl",
            Blend::Add,
            quads,
            &[drops, Storage(particles.speeds), Texture(&targets.depth)],
        );
        painter.pass(work, &self.thickness, Depth::None, &[thickness])?;
        painter.pass(
            work,
            distance,
            Depth::Kept(&targets.depth),
            &[Draw::new("view/water_depth.wgsl", Blend::Opaque, quads, &[drops])],
        )?;
        for [across, down] in FILTERS {
            for (shader, from, to) in [(across, distance, spare), (down, spare, distance)] {
                painter.pass(
                    work,
                    to,
                    Depth::None,
                    &[Draw::new(shader, Blend::Background, Geometry::Screen, &[Texture(from)])],
                )?;
            }
        }

        let layers = [Texture(distance), Texture(&self.thickness), Texture(&targets.scene), Sampler(&targets.bilinear)];
        let surface = Draw::new("view/water_surface.wgsl", Blend::Background, Geometry::Screen, &layers);
        let spray = Draw::new("view/spray.wgsl", Blend::Over, quads, &[drops]);
        painter.pass(work, &self.wet_scene, Depth::Kept(&targets.depth), &[surface, spray, on_top])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shaders_share_the_layout() {
        assert_layout!("view/crowd.wgsl", Crowd { cells, count, origin, cell });
    }
}
