//! Foam, spray and bubbles: short-lived particles of the view's own, after Ihmsen et al. (2012).
//!
//! They are born where the liquid traps air or breaks up, and they move as spray in the air, as foam on the surface
//! and as bubbles under it. They live in a ring, in which the newest replace the oldest. Most are smaller than a pixel,
//! so a kernel adds up how much of each pixel they cover, and the liquid's surface draws that.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use super::LiquidShot;
use crate::gpu::{Bind, Gpu};
use crate::model::Quality;
use crate::view::recorder::{Dispatch, Recorder};
use crate::view::targets::Targets;

/// A `Fleck` of `view/whitewater.wgsl`.
type Fleck = [f32; 8];

/// A liquid is taken to fill this fraction of its tank. Its count of particles would change with inlets and outlets.
const TYPICAL_FILL: f32 = 0.2;
/// The coverage has at most this many pixels, whose two words each fit into any adapter's binding.
const MAX_COVERAGE_PIXELS: f32 = 8.3e6;

const EMIT: Dispatch = Dispatch { path: "view/whitewater_emit.wgsl", group_nanos: 60.0 };
const ADVECT: Dispatch = Dispatch { path: "view/whitewater_advect.wgsl", group_nanos: 30.0 };
const PROJECT: Dispatch = Dispatch { path: "view/whitewater_project.wgsl", group_nanos: 100.0 };

/// `view/whitewater.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct WhitewaterUniform {
    coverage_size: UVec2,
    capacity: u32,
    flecks_per_particle: f32,
}

pub(super) struct Whitewater {
    values: WhitewaterUniform,
    pub uniform: wgpu::Buffer,
    flecks: wgpu::Buffer,
    /// How many flecks have been born, which gives the next one's place in the ring.
    births: wgpu::Buffer,
    /// For each pixel, how much of it flecks cover in the air or on the surface, and how much under the surface.
    pub coverage: wgpu::Buffer,
}

impl Whitewater {
    /// For a tank that would hold `tank_particles` if it were full.
    pub fn new(gpu: &Gpu, tank_particles: f32, targets: &Targets) -> Result<Self> {
        let particles = TYPICAL_FILL * tank_particles;
        let capacity = match targets.spec.quality {
            Quality::Low => 4e4,
            Quality::Medium => (5.0 * particles).clamp(1e5, 2.5e5),
            Quality::High => (16.0 * particles).clamp(4e5, 2.5e6),
        };
        let values = WhitewaterUniform {
            coverage_size: UVec2::ZERO,
            capacity: capacity as u32,
            flecks_per_particle: capacity / particles,
        };
        let mut whitewater = Self {
            values,
            uniform: gpu.zeroed::<WhitewaterUniform>("whitewater", 1),
            flecks: gpu.zeroed::<Fleck>("flecks", capacity as usize),
            births: gpu.zeroed::<u32>("fleck births", 1),
            coverage: gpu.zeroed::<u32>("fleck coverage", 0),
        };
        whitewater.resize(gpu, targets.spec.scene)?;
        Ok(whitewater)
    }

    /// Makes the coverage suit a scene of this `size` in pixels.
    pub fn resize(&mut self, gpu: &Gpu, size: [u32; 2]) -> Result<()> {
        let size = UVec2::from(size);
        let divisor = (size.as_vec2().element_product() / MAX_COVERAGE_PIXELS).sqrt().ceil() as u32;
        self.values.coverage_size = (size / divisor).max(UVec2::ONE);
        self.uniform = gpu.upload("whitewater", &[self.values])?;
        self.coverage = gpu.zeroed::<[u32; 2]>("fleck coverage", self.values.coverage_size.element_product() as usize);
        Ok(())
    }

    /// Moves and ages the flecks, and adds new ones. If `is_fresh`, none are kept. `volume` is what `view/volume.wgsl`
    /// binds.
    pub fn advance(&self, recorder: &mut Recorder, shot: &LiquidShot, volume: &[Bind], is_fresh: bool) {
        if is_fresh {
            recorder.clear(&self.flecks);
            recorder.clear(&self.births);
        }
        let flecks = [volume, &[Bind::Uniform(&self.uniform), Bind::Output(&self.flecks)]].concat();
        recorder.dispatch(ADVECT, &shot.object, &flecks, self.values.capacity as usize);

        let own = [Bind::Output(&self.births), Bind::Input(&shot.positions), Bind::Input(&shot.velocities)];
        recorder.dispatch(EMIT, &shot.object, &[&flecks[..], &own].concat(), shot.count);
    }

    /// Fills the coverage. `volume_and_depth` is what `view/volume.wgsl` binds, and then the scene's depth buffer.
    pub fn project(&self, recorder: &mut Recorder, shot: &LiquidShot, volume_and_depth: &[Bind]) {
        recorder.clear(&self.coverage);
        let own = [Bind::Uniform(&self.uniform), Bind::Input(&self.flecks), Bind::Output(&self.coverage)];
        recorder.dispatch(PROJECT, &shot.object, &[volume_and_depth, &own].concat(), self.values.capacity as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shaders_share_the_layout() {
        assert_layout!("view/whitewater.wgsl", WhitewaterUniform { coverage_size, capacity, flecks_per_particle });
    }
}
