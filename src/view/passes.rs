//! The passes that make a picture, and their order. Objects add their draws to them.
//!
//! Consecutive passes into the same target are recorded as one render pass of the device.

use anyhow::Result;

use super::draw::Draw;
use super::draw::Input::{Sampler, Texture};
use super::liquid_pass::{Liquid, LiquidPass};
use super::recorder::{Depth, Recorder};
use super::targets::Targets;
use super::uniforms::Floor;

/// One picture's draws, by pass. The passes run in the order of these fields, and the post pass runs last.
#[derive(Default)]
pub(super) struct Passes {
    /// Draws into the shadow map, which the floor and the tank's base read.
    pub shadow: Vec<Draw>,
    /// Where the stage's backdrop has its floor.
    floor: Floor,
    /// Lies over the stage and behind everything else.
    pub background: Vec<Draw>,
    /// Opaque points that have no normals, and so are drawn unlit.
    pub cloud: Vec<Draw>,
    /// Lights everything in `cloud` at once, from the depth buffer.
    pub cloud_light: Option<Draw>,
    pub opaque: Vec<Draw>,
    /// Blended over what is opaque, and hidden where it lies behind that.
    pub overlay: Vec<Draw>,
    /// Refracts everything before it.
    pub liquid: Option<Liquid>,
    /// An overlay that the liquid does not refract.
    pub foreground: Vec<Draw>,
}

impl Passes {
    /// Asks for a floor. Of those that a frame's objects ask for, the highest is drawn.
    pub fn request_floor(&mut self, floor: Floor) {
        self.floor = self.floor.max(floor);
    }

    pub fn floor(&self) -> Floor {
        self.floor
    }

    /// Records every pass. The picture ends up in `targets.output`.
    pub fn record(mut self, recorder: &mut Recorder, targets: &Targets, liquid_pass: &mut LiquidPass) -> Result<()> {
        recorder.pass(&targets.shadow_map, Depth::None, &self.shadow);

        let scene = if let Some(liquid) = self.liquid.take() {
            let foreground = std::mem::take(&mut self.foreground);
            self.record_scene(recorder, targets);
            liquid_pass.record(recorder, targets, &liquid, foreground)?
        } else {
            liquid_pass.release();
            self.record_scene(recorder, targets);
            targets.scene.clone()
        };

        let post = Draw::full_screen("view/post.wgsl", &[Texture(scene), Sampler(targets.bilinear.clone())]);
        recorder.pass(&targets.output, Depth::None, &[post]);
        Ok(())
    }

    /// Records the stage and the passes from `background` on into `targets.scene`, leaving out the liquid.
    fn record_scene(self, recorder: &mut Recorder, targets: &Targets) {
        let shadow_map = [Texture(targets.shadow_map.clone()), Sampler(targets.bilinear.clone())];
        let mut draws = vec![Draw::full_screen("view/backdrop.wgsl", &shadow_map)];
        draws.extend(self.background);
        draws.extend(self.cloud);
        let after_clouds: Vec<_> = self.opaque.into_iter().chain(self.overlay).chain(self.foreground).collect();

        let Some(cloud_light) = self.cloud_light else {
            draws.extend(after_clouds);
            return recorder.pass(&targets.scene, Depth::Cleared(&targets.depth), &draws);
        };
        // The lighting reads the depth buffer, so it cannot share a render pass with draws that use that buffer.
        recorder.pass(&targets.scene, Depth::Cleared(&targets.depth), &draws);
        recorder.pass_over(&targets.scene, Depth::None, &[cloud_light]);
        recorder.pass_over(&targets.scene, Depth::Kept(&targets.depth), &after_clouds);
    }
}
