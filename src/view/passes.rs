//! The passes that make a picture, and their order. Objects add their draws to them.

use anyhow::Result;

use super::draw::Draw;
use super::draw::Input::{Sampler, ShadowMap, ShadowSampler, Texture};
use super::liquid::{LiquidPass, LiquidShot};
use super::matter::{MatterPass, MatterShot};
use super::recorder::{Depth, Recorder};
use super::stage::Stage;
use super::targets::Targets;
use super::{Shot, effects};

/// One picture's draws, by pass. The passes run in the order of these fields, and bloom and tone mapping come last.
#[derive(Default)]
pub(super) struct Passes {
    pub stage: Stage,
    /// Draws into the sun's shadow map.
    pub shadow: Vec<Draw>,
    /// Lies over the stage and behind everything else.
    pub background: Vec<Draw>,
    /// Opaque points that have no normals, and so are drawn unlit.
    pub cloud: Vec<Draw>,
    /// Lights everything in `cloud` at once, from the depth buffer.
    pub cloud_light: Option<Draw>,
    /// Ambient occlusion follows these.
    pub opaque: Vec<Draw>,
    pub matter: Option<MatterShot>,
    /// Blended over what is opaque, and hidden where it lies behind that.
    pub overlay: Vec<Draw>,
    /// Refracts everything before it.
    pub liquid: Option<LiquidShot>,
    /// An overlay that the liquid does not refract.
    pub foreground: Vec<Draw>,
}

/// What a viewport keeps for the continuum of its frames. It holds device memory only while there is one to draw.
#[derive(Default)]
pub(super) struct ContinuumCache {
    liquid: Option<LiquidPass>,
    matter: Option<MatterPass>,
}

impl ContinuumCache {
    /// Notes that the recorded picture has been submitted.
    pub fn confirm(&mut self) {
        if let Some(liquid) = &mut self.liquid {
            liquid.confirm();
        }
    }
}

impl Passes {
    /// Records every pass. The picture ends up in `targets.output`.
    pub fn record(
        mut self,
        recorder: &mut Recorder,
        shot: &Shot,
        targets: &Targets,
        cache: &mut ContinuumCache,
    ) -> Result<()> {
        let gpu = recorder.gpu();
        let held = std::mem::take(cache);
        if let Some(liquid) = &self.liquid {
            let pass = cache.liquid.insert(LiquidPass::reusing(held.liquid, gpu, liquid, targets)?);
            pass.prepare(recorder, liquid, targets);
        }
        if let Some(matter) = &self.matter {
            let pass = cache.matter.insert(MatterPass::reusing(held.matter, gpu, matter, targets)?);
            self.overlay.splice(..0, pass.prepare(recorder, matter, targets));
        }

        if !self.shadow.is_empty() {
            recorder.depth_pass(&targets.shadow_map, &self.shadow);
        }
        recorder.light = vec![
            ShadowMap(targets.shadow_map.clone()),
            ShadowSampler(targets.shadow_sampler.clone()),
            Texture(cache.liquid.as_ref().map_or(&targets.blank, LiquidPass::light_map).clone()),
            Sampler(targets.bilinear.clone()),
        ];

        let liquid = self.liquid.take();
        let foreground = std::mem::take(&mut self.foreground);
        self.record_scene(recorder, targets, shot.look.is_lit());
        if let Some((pass, liquid)) = cache.liquid.as_ref().zip(liquid) {
            pass.draw(recorder, &liquid, targets);
        }
        recorder.pass_over(&targets.scene, Depth::Kept(&targets.depth), &foreground);

        let bloom = if shot.look.is_lit() { effects::bloom(recorder, targets) } else { None };
        effects::develop(recorder, targets, bloom);
        Ok(())
    }

    /// Records the stage and the passes from `background` to `overlay` into `targets.scene`.
    fn record_scene(mut self, recorder: &mut Recorder, targets: &Targets, is_lit: bool) {
        let has_depth = !(self.cloud.is_empty() && self.opaque.is_empty());
        let mut draws = vec![self.stage.backdrop()];
        draws.extend(self.background);
        draws.extend(self.cloud);
        if self.cloud_light.is_none() {
            draws.append(&mut self.opaque);
        }
        recorder.pass(&targets.scene, Depth::Cleared(&targets.depth), &draws);

        // What reads the depth buffer cannot share a render pass with draws that use that buffer.
        recorder.pass_over(&targets.scene, Depth::None, self.cloud_light.as_slice());
        recorder.pass_over(&targets.scene, Depth::Kept(&targets.depth), &self.opaque);
        if has_depth && is_lit {
            effects::occlude(recorder, targets);
        }
        recorder.pass_over(&targets.scene, Depth::Kept(&targets.depth), &self.overlay);
    }
}
