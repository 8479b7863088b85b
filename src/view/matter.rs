//! Draws matter in space. Dense points are added to a [`Volume`], whose surface is the body, and thin ones are a gas.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::draw::Input::{Storage, Uniform};
use super::draw::{BOX_FACES, Blend, Draw, ObjectBinding, Vertices};
use super::recorder::{Dispatch, Recorder};
use super::targets::Targets;
use super::volume::{Volume, VolumeGrid};
use crate::gpu::{Bind, Gpu};
use crate::model::Matter;

/// Matter has no sheets, so its voxels are those of a liquid whose particles are this much further apart.
const COARSENESS: f32 = 1.3;

const SPLAT: Dispatch = Dispatch { path: "view/matter_splat.wgsl", group_nanos: 200.0 };

/// What colours matter. `view/matter.wgsl` has a constant for each, with the same number.
#[derive(Clone, Copy)]
pub(super) enum Colouring {
    Field,
    Categories,
    Star,
    RockyPlanet,
    OceanPlanet,
}

/// The matter of one picture.
pub(super) struct MatterShot {
    pub matter: Matter,
    pub object: ObjectBinding,
    pub positions: wgpu::Buffer,
    pub count: usize,
    pub colouring: Colouring,
    /// The shown field; or in the natural look the temperature, the material and the phase. The first stands in for any
    /// that are not read.
    pub fields: [wgpu::Buffer; 3],
    /// The temperature of the whitest part of a star.
    pub top_temperature: f32,
}

/// `view/matter.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MatterUniform {
    cut_corner: Vec3,
    count: u32,
    spacing: f32,
    colouring: u32,
    top_temperature: f32,
    max_body_size: f32,
}

/// One viewport's resources for matter.
pub(super) struct MatterPass {
    uniform: wgpu::Buffer,
    volume: Volume,
}

impl MatterPass {
    /// `held` if it suits `shot`, and otherwise new resources.
    pub fn reusing(held: Option<Self>, gpu: &Gpu, shot: &MatterShot, targets: &Targets) -> Result<Self> {
        let Matter { reach, spacing, .. } = shot.matter;
        let grid = VolumeGrid::new(gpu, [-reach, reach], COARSENESS * spacing, targets.spec.quality);
        match held.filter(|held| held.volume.grid == grid) {
            Some(pass) => Ok(pass),
            None => gpu.with_error_scopes(|| {
                Ok(Self { uniform: gpu.zeroed::<MatterUniform>("matter", 1), volume: Volume::new(gpu, grid)? })
            }),
        }
    }

    /// Records the filling of the volume, and returns the draws of the body and of the gas.
    pub fn prepare(&self, recorder: &mut Recorder, shot: &MatterShot, targets: &Targets) -> [Draw; 2] {
        // A cut that is open along an axis has its corner at the end of the range of `f32`, where products overflow.
        let limit = 1e3 * shot.matter.reach;
        let uniform = MatterUniform {
            cut_corner: shot.matter.cut_corner.clamp(-limit, limit),
            count: shot.count as u32,
            spacing: shot.matter.spacing,
            colouring: shot.colouring as u32,
            top_temperature: shot.top_temperature,
            max_body_size: shot.matter.max_body_size,
        };
        recorder.gpu().write(&self.uniform, &[uniform]);

        let mut points = vec![Uniform(self.volume.grid_uniform.clone()), Uniform(self.uniform.clone())];
        points.extend([&shot.positions].into_iter().chain(&shot.fields).cloned().map(Storage));
        let mut binds: Vec<Bind> = points.iter().map(|input| input.as_bind()).collect();
        binds.push(Bind::Output(&self.volume.sums));
        recorder.clear(&self.volume.sums);
        recorder.dispatch(SPLAT, &shot.object, &binds, shot.count);
        self.volume.resolve(recorder, &shot.object);

        let mut volume = self.volume.inputs(&self.uniform, targets);
        volume.push(Storage(self.volume.occupied.clone()));
        [
            shot.object.draw("view/matter_body.wgsl", Blend::OverWithDepth, Vertices::Quads(BOX_FACES), &volume),
            shot.object.draw("view/matter_gas.wgsl", Blend::Over, Vertices::Quads(shot.count), &points),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layout_and_the_colourings() {
        assert_layout!(
            "view/matter.wgsl",
            MatterUniform { cut_corner, count, spacing, colouring, top_temperature, max_body_size }
        );
        let colourings = [
            ("BY_FIELD", Colouring::Field),
            ("BY_CATEGORY", Colouring::Categories),
            ("AS_STAR", Colouring::Star),
            ("AS_ROCKY_PLANET", Colouring::RockyPlanet),
            ("AS_OCEAN_PLANET", Colouring::OceanPlanet),
        ];
        for (name, colouring) in colourings {
            assert_eq!(constant("view/matter.wgsl", name), f64::from(colouring as u32));
        }
    }
}
