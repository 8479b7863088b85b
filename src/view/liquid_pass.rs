//! Draws particles as a liquid, in screen space.
//!
//! The nearest sphere's distance is smoothed into a surface, whose normals refract and reflect the rest of the scene.
//! The particles' summed thickness colours it. No mesh is built, so the cost follows the pixels.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3, Vec4};

use super::draw::Input::{Sampler, Storage, Texture};
use super::draw::{Blend, Draw, Input, ObjectBinding, Vertices};
use super::recorder::{Depth, Recorder};
use super::targets::{DISTANCE_FORMAT, SCENE_FORMAT, THICKNESS_FORMAT, Targets, create_target};
use crate::gpu::{Bind, Gpu};
use crate::model::Bounds;

/// The side of the cells in which particles are counted, in particle spacings.
const CELL_SIZE_IN_SPACINGS: f32 = 2.5;
/// The surface is filtered with each of these pairs in turn.
const SURFACE_FILTERS: [[&str; 2]; 2] = [
    ["view/liquid_smooth_rows.wgsl", "view/liquid_smooth_columns.wgsl"],
    ["view/liquid_polish_rows.wgsl", "view/liquid_polish_columns.wgsl"],
];

/// The particles that the liquid pass draws.
pub(super) struct Liquid {
    pub object: ObjectBinding,
    pub positions: wgpu::Buffer,
    pub speeds: wgpu::Buffer,
    pub count: usize,
    pub spacing: f32,
    /// The tank, in the particles' coordinates. The liquid is cut off at its walls.
    pub bounds: Bounds,
}

impl Liquid {
    fn count_grid(&self) -> CountGrid {
        let cell_size = CELL_SIZE_IN_SPACINGS * self.spacing;
        // A last cell that the wall cuts short would count as sparse, so it joins the one before.
        let cells = ((self.bounds.max - self.bounds.min) / cell_size).as_uvec3().max(UVec3::ONE);
        CountGrid { cells, particle_count: self.count as u32, origin: self.bounds.min, cell_size }
    }

    fn quads(&self, shader: &'static str, blend: Blend, inputs: &[Input]) -> Draw {
        self.object.draw(shader, blend, Vertices::Quads(self.count), inputs)
    }

    fn full_screen(&self, shader: &'static str, inputs: &[Input]) -> Draw {
        self.object.draw(shader, Blend::Background, Vertices::FullScreen, inputs)
    }
}

/// The grid in which particles are counted to tell spray from the liquid's body. See `view/liquid_grid.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct CountGrid {
    cells: UVec3,
    particle_count: u32,
    origin: Vec3,
    cell_size: f32,
}

/// One viewport's liquid pass. It holds device memory only while there is a liquid to draw.
#[derive(Default)]
pub(super) struct LiquidPass {
    resources: Option<Resources>,
}

impl LiquidPass {
    /// Draws `liquid` over a copy of `targets.scene` and `foreground` over that, and returns the resulting texture.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        targets: &Targets,
        liquid: &Liquid,
        foreground: Vec<Draw>,
    ) -> Result<wgpu::TextureView> {
        let resources = self.resources_for(recorder.gpu(), liquid.count_grid(), targets.sizes.scene)?;
        resources.count_neighbours(recorder, liquid)?;
        resources.draw_thickness_and_distance(recorder, targets, liquid);
        resources.filter_surface(recorder, liquid);
        resources.shade(recorder, targets, liquid, foreground);
        Ok(resources.output.clone())
    }

    pub fn release(&mut self) {
        self.resources = None;
    }

    /// The last frame's resources if they still fit, and otherwise new ones.
    fn resources_for(&mut self, gpu: &Gpu, grid: CountGrid, size: [u32; 2]) -> Result<&Resources> {
        let resources = match self.resources.take().filter(|held| held.grid == grid && held.size == size) {
            Some(resources) => resources,
            None => gpu.with_error_scopes(|| Resources::new(gpu, grid, size))?,
        };
        Ok(self.resources.insert(resources))
    }
}

struct Resources {
    /// The scene's size in pixels.
    size: [u32; 2],
    grid: CountGrid,
    grid_uniform: wgpu::Buffer,
    cell_counts: wgpu::Buffer,
    /// A `Particle` of `view/liquid_particles.wgsl` for each particle.
    particles: wgpu::Buffer,
    /// The distance from the camera to the liquid's surface.
    distance: wgpu::TextureView,
    /// Holds the distance between the filter along rows and that along columns.
    distance_scratch: wgpu::TextureView,
    /// The thickness of liquid and of foam, at half the scene's size.
    thickness: wgpu::TextureView,
    /// The scene with the liquid over it.
    output: wgpu::TextureView,
}

impl Resources {
    fn new(gpu: &Gpu, grid: CountGrid, size: [u32; 2]) -> Result<Self> {
        Ok(Self {
            size,
            grid,
            grid_uniform: gpu.upload("liquid grid", &[grid])?,
            cell_counts: gpu.zeroed::<u32>("liquid cell counts", grid.cells.element_product() as usize),
            particles: gpu.zeroed::<Vec4>("liquid particles", grid.particle_count as usize),
            distance: create_target(gpu, "liquid distance", size, DISTANCE_FORMAT),
            distance_scratch: create_target(gpu, "liquid distance", size, DISTANCE_FORMAT),
            thickness: create_target(gpu, "liquid thickness", size.map(|side| side.div_ceil(2)), THICKNESS_FORMAT),
            output: create_target(gpu, "scene with liquid", size, SCENE_FORMAT),
        })
    }

    /// Fills `self.particles` with each particle's position and the number of particles round it.
    fn count_neighbours(&self, recorder: &mut Recorder, liquid: &Liquid) -> Result<()> {
        let gpu = recorder.gpu();
        let grid = Bind::Uniform(&self.grid_uniform);
        let positions = Bind::Input(&liquid.positions);
        let count = gpu.kernel("view/liquid_grid_count.wgsl", &[grid, positions, Bind::Output(&self.cell_counts)])?;
        let sample = gpu.kernel(
            "view/liquid_grid_sample.wgsl",
            &[grid, positions, Bind::Input(&self.cell_counts), Bind::Output(&self.particles)],
        )?;

        recorder.work.encoder().clear_buffer(&self.cell_counts, 0, None);
        recorder.work.each(&count, liquid.count);
        recorder.work.each(&sample, liquid.count);
        Ok(())
    }

    /// The thickness is drawn first, because it needs the depth buffer to hold only what is opaque.
    fn draw_thickness_and_distance(&self, recorder: &mut Recorder, targets: &Targets, liquid: &Liquid) {
        let inputs = [Storage(self.particles.clone()), Storage(liquid.speeds.clone()), Texture(targets.depth.clone())];
        let thickness = liquid.quads("view/liquid_thickness.wgsl", Blend::Add, &inputs);
        recorder.pass(&self.thickness, Depth::None, &[thickness]);

        let spheres = liquid.quads("view/liquid_depth.wgsl", Blend::Opaque, &[Storage(self.particles.clone())]);
        recorder.pass(&self.distance, Depth::Kept(&targets.depth), &[spheres]);
    }

    /// Smooths the spheres in `self.distance` into one surface.
    fn filter_surface(&self, recorder: &mut Recorder, liquid: &Liquid) {
        for [row_shader, column_shader] in SURFACE_FILTERS {
            let rows = liquid.full_screen(row_shader, &[Texture(self.distance.clone())]);
            recorder.pass(&self.distance_scratch, Depth::None, &[rows]);

            let columns = liquid.full_screen(column_shader, &[Texture(self.distance_scratch.clone())]);
            recorder.pass(&self.distance, Depth::None, &[columns]);
        }
    }

    /// Draws the scene seen through the liquid into `self.output`, then the spray, and then `foreground`.
    fn shade(&self, recorder: &mut Recorder, targets: &Targets, liquid: &Liquid, foreground: Vec<Draw>) {
        let surface_inputs = [
            Texture(self.distance.clone()),
            Texture(self.thickness.clone()),
            Texture(targets.scene.clone()),
            Sampler(targets.bilinear.clone()),
        ];
        let mut draws = vec![
            liquid.full_screen("view/liquid_surface.wgsl", &surface_inputs),
            liquid.quads("view/liquid_spray.wgsl", Blend::Over, &[Storage(self.particles.clone())]),
        ];
        draws.extend(foreground);
        recorder.pass(&self.output, Depth::Kept(&targets.depth), &draws);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shaders_share_the_grids_layout() {
        assert_layout!("view/liquid_grid.wgsl", CountGrid { cells, particle_count, origin, cell_size });
    }
}
