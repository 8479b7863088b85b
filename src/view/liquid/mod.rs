//! Draws particles as a liquid.
//!
//! Each particle is stretched along the sheet or crest that its neighbours form (Yu and Turk 2013), and added to a
//! [`Volume`]. Rays through that give the surface and the depth that colours it. The sun's rays give shadows and
//! caustics, in `light_map.rs`, and the flow gives foam, spray and bubbles, in `whitewater.rs`. All of
//! it only reads the simulation's arrays.

mod light_map;
mod whitewater;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3};

use self::light_map::LightMap;
use self::whitewater::Whitewater;
use super::draw::Input::{FragmentStorage, Texture, Uniform};
use super::draw::{BOX_FACES, Blend, Input, ObjectBinding, Vertices};
use super::recorder::{Depth, Dispatch, Recorder};
use super::targets::{SCENE_FORMAT, Targets, create_target};
use super::volume::{Volume, VolumeGrid};
use crate::gpu::{Bind, Gpu};
use crate::model::{Bounds, Liquid, LiquidKind, Quality, RunDescription};

/// The side of a cell of the neighbour search in particle spacings; `NEIGHBOUR_RADIUS` in `view/liquid_cells.wgsl`.
const NEIGHBOUR_RADIUS: f32 = 2.5;
/// The most particles that a cell lists, which is twice what it holds at rest; the same name in that shader.
const CELL_CAPACITY: usize = 32;
/// Voxels larger than this many spacings cannot show a particle's shape, so no neighbours are searched for.
const MAX_SHAPED_VOXEL: f32 = 1.15;
/// The gravity in m/s² that turns the top speed into the time in which foam moves and fades.
const EARTH_GRAVITY: f32 = 9.81;
/// After a longer gap between frames than this, in `time_scale`s, foam is not carried on but started afresh.
const MAX_TIME_STEP: f32 = 1.0;

const LIST: Dispatch = Dispatch { path: "view/liquid_list.wgsl", group_nanos: 10.0 };
const SPLAT: Dispatch = Dispatch { path: "view/liquid_splat.wgsl", group_nanos: 600.0 };

/// The liquid of one picture.
pub(super) struct LiquidShot {
    pub liquid: Liquid,
    pub object: ObjectBinding,
    pub positions: wgpu::Buffer,
    pub velocities: wgpu::Buffer,
    pub count: usize,
    /// The speed in m/s at which it foams most.
    pub top_speed: f32,
    /// The tank, in the particles' coordinates.
    pub bounds: Bounds,
}

/// `view/liquid.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LiquidUniform {
    cells: UVec3,
    count: u32,
    spacing: f32,
    top_speed: f32,
    gravity: f32,
    honey: f32,
    time_scale: f32,
    time: f32,
    time_step: f32,
    is_fresh: u32,
}

/// One viewport's resources for a liquid, which last while its tank, its spacing and the quality stay the same.
pub(super) struct LiquidPass {
    uniform: wgpu::Buffer,
    volume: Volume,
    spacing: f32,
    quality: Quality,
    /// The number of cells of the neighbour search along each axis. Zero where there is no search.
    cells: UVec3,
    cell_counts: wgpu::Buffer,
    cell_lists: wgpu::Buffer,
    light_map: LightMap,
    whitewater: Whitewater,
    /// A copy of the scene, which is what the liquid refracts.
    behind: wgpu::TextureView,
    /// The simulated time of the last picture.
    last_time: Option<f64>,
    /// The simulated time of the picture that is being recorded, which may yet be dropped.
    recorded_time: Option<f64>,
}

impl LiquidPass {
    /// `held` if it suits `shot`, and otherwise new resources. Foam outlasts a change in the size of the picture.
    pub fn reusing(held: Option<Self>, gpu: &Gpu, shot: &LiquidShot, targets: &Targets) -> Result<Self> {
        let spacing = shot.liquid.spacing;
        let quality = targets.spec.quality;
        let grid = VolumeGrid::new(gpu, [shot.bounds.min, shot.bounds.max], spacing, quality);
        let suits = |held: &Self| held.volume.grid == grid && held.spacing == spacing && held.quality == quality;
        let mut pass = match held.filter(suits) {
            Some(pass) => pass,
            None => gpu.with_error_scopes(|| Self::new(gpu, shot, grid, targets))?,
        };

        if pass.behind.texture().size() != targets.scene.texture().size() {
            gpu.with_error_scopes(|| {
                pass.behind = create_target(gpu, "behind the liquid", targets.spec.scene, SCENE_FORMAT);
                pass.whitewater.resize(gpu, targets.spec.scene)
            })?;
        }
        Ok(pass)
    }

    fn new(gpu: &Gpu, shot: &LiquidShot, grid: VolumeGrid, targets: &Targets) -> Result<Self> {
        let spacing = shot.liquid.spacing;
        let quality = targets.spec.quality;
        let extent = shot.bounds.max - shot.bounds.min;
        let is_shaped = quality > Quality::Low && grid.longest_voxel_side <= MAX_SHAPED_VOXEL * spacing;
        let cells = if is_shaped { (extent / (NEIGHBOUR_RADIUS * spacing)).as_uvec3() + 1 } else { UVec3::ZERO };
        let cell_count = cells.element_product() as usize;
        Ok(Self {
            uniform: gpu.zeroed::<LiquidUniform>("liquid", 1),
            volume: Volume::new(gpu, grid)?,
            spacing,
            quality,
            cells,
            cell_counts: gpu.zeroed::<u32>("liquid cell counts", cell_count),
            cell_lists: gpu.zeroed::<[u32; CELL_CAPACITY]>("liquid cell lists", cell_count),
            light_map: LightMap::new(gpu, extent, grid.longest_voxel_side, quality),
            whitewater: Whitewater::new(gpu, extent.element_product() / spacing.powi(3), targets)?,
            behind: create_target(gpu, "behind the liquid", targets.spec.scene, SCENE_FORMAT),
            last_time: None,
            recorded_time: None,
        })
    }

    /// What the liquid does to the sunlight on the floor. See `view/liquid_light.wgsl`.
    pub fn light_map(&self) -> &wgpu::TextureView {
        &self.light_map.texture
    }

    /// Records all that comes before the scene is drawn: the volume, the light on the floor, and the foam's motion.
    pub fn prepare(&mut self, recorder: &mut Recorder, shot: &LiquidShot, targets: &Targets) {
        self.recorded_time = Some(shot.liquid.time);
        let uniform = self.uniform_for(shot);
        recorder.gpu().write(&self.uniform, &[uniform]);
        self.fill_volume(recorder, shot);

        let inputs = self.volume.inputs(&self.uniform, targets);
        let volume: Vec<Bind> = inputs.iter().map(Input::as_bind).collect();
        self.light_map.record(recorder, &shot.object, &volume);
        self.whitewater.advance(recorder, shot, &volume, uniform.is_fresh != 0);
    }

    /// Notes that the recorded picture has been submitted, so that the next one's foam carries on from it.
    pub fn confirm(&mut self) {
        self.last_time = self.recorded_time;
    }

    fn uniform_for(&self, shot: &LiquidShot) -> LiquidUniform {
        let Liquid { kind, spacing, gravity, time, .. } = shot.liquid;
        let time_scale = shot.top_speed / EARTH_GRAVITY;
        let since_last = self.last_time.map(|last| (time - last) as f32);
        let time_step = since_last.filter(|step| (0.0..MAX_TIME_STEP * time_scale).contains(step));
        LiquidUniform {
            cells: self.cells,
            count: shot.count as u32,
            spacing,
            top_speed: shot.top_speed,
            gravity,
            honey: (kind == LiquidKind::Honey).into(),
            time_scale,
            time: time as f32,
            time_step: time_step.unwrap_or(0.0),
            is_fresh: time_step.is_none().into(),
        }
    }

    fn fill_volume(&self, recorder: &mut Recorder, shot: &LiquidShot) {
        let shared = [Bind::Uniform(&self.volume.grid_uniform), Bind::Uniform(&self.uniform)];
        let positions = Bind::Input(&shot.positions);
        recorder.clear(&self.cell_counts);
        recorder.clear(&self.volume.sums);

        if self.cells != UVec3::ZERO {
            let own = [positions, Bind::Output(&self.cell_counts), Bind::Output(&self.cell_lists)];
            recorder.dispatch(LIST, &shot.object, &[&shared[..], &own].concat(), shot.count);
        }
        let cells = [&self.cell_counts, &self.cell_lists].map(Bind::Input);
        let own = [Bind::Output(&self.volume.sums), positions, Bind::Input(&shot.velocities)];
        recorder.dispatch(SPLAT, &shot.object, &[&shared[..], &own, &cells].concat(), shot.count);
        self.volume.resolve(recorder, &shot.object);
    }

    /// Draws the liquid and its foam over `targets.scene`.
    pub fn draw(&self, recorder: &mut Recorder, shot: &LiquidShot, targets: &Targets) {
        let mut inputs = self.volume.inputs(&self.uniform, targets);
        inputs.push(Texture(targets.depth.clone()));
        let binds: Vec<Bind> = inputs.iter().map(Input::as_bind).collect();
        self.whitewater.project(recorder, shot, &binds);

        let scene = targets.scene.texture();
        let behind = self.behind.texture().as_image_copy();
        recorder.work.encoder().copy_texture_to_texture(scene.as_image_copy(), behind, scene.size());

        let whitewater = &self.whitewater;
        inputs.extend([Uniform(whitewater.uniform.clone()), FragmentStorage(whitewater.coverage.clone())]);
        inputs.push(Texture(self.behind.clone()));
        let surface = shot.object.draw("view/liquid_surface.wgsl", Blend::Replace, Vertices::Quads(BOX_FACES), &inputs);
        recorder.pass_over(&targets.scene, Depth::None, &[surface.lit()]);
    }
}

/// The simulated seconds between the drawings from which a still of `description` gets the foam that the flow has left
/// behind, and how many of them come before it. `None` if it has no liquid.
pub fn foam_lead_in(description: &RunDescription) -> Option<(f64, u32)> {
    const INTERVAL_IN_TIME_SCALES: f32 = 0.08;
    const DRAWINGS: u32 = 30;
    let time_scale = top_speed(description) / EARTH_GRAVITY;
    description.mesh.has_free_surface.then_some(((INTERVAL_IN_TIME_SCALES * time_scale).into(), DRAWINGS))
}

/// The speed in m/s at which the liquid of `description` foams most.
pub(super) fn top_speed(description: &RunDescription) -> f32 {
    description.fields[0].range[1]
}

/// The fractions of red, green and blue light that a liquid absorbs in an `absorption_length`.
///
/// Water loses red first, as real water does, but all far sooner, so that a tank has the colour of a sea.
pub(super) fn absorption(kind: LiquidKind) -> Vec3 {
    match kind {
        LiquidKind::Water => Vec3::new(3.2, 0.75, 0.42),
        LiquidKind::Honey => Vec3::new(1.2, 5.0, 26.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layout_and_the_constants() {
        assert_layout!(
            "view/liquid.wgsl",
            LiquidUniform { cells, count, spacing, top_speed, gravity, honey, time_scale, time, time_step, is_fresh }
        );
        assert_eq!(constant("view/liquid_cells.wgsl", "NEIGHBOUR_RADIUS"), f64::from(NEIGHBOUR_RADIUS));
        assert_eq!(constant("view/liquid_cells.wgsl", "CELL_CAPACITY"), CELL_CAPACITY as f64);
    }
}
