//! The passes that work on the whole picture: ambient occlusion, bloom, and the step from light to a display's colours.

use super::draw::Input::{Sampler, Texture};
use super::draw::{Blend, Draw};
use super::recorder::{Depth, Recorder};
use super::targets::Targets;

/// Darkens the scene where what is in the depth buffer shuts out the sky. The low quality leaves it as it is.
pub(super) fn occlude(recorder: &mut Recorder, targets: &Targets) {
    let Some(occlusion) = &targets.occlusion else { return };
    let measure = Draw::full_screen("view/occlusion.wgsl", &[Texture(targets.depth.clone())]);
    recorder.pass(occlusion, Depth::None, &[measure]);

    let darken = filter("view/occlusion_blur.wgsl", occlusion, targets).with_blend(Blend::Multiply);
    recorder.pass_over(&targets.scene, Depth::None, &[darken]);
}

/// Spreads the scene's light beyond white, and returns the texture that holds it. The low quality has none.
///
/// The light is halved in size again and again, and each level is then added to the one before (Jimenez 2014).
pub(super) fn bloom(recorder: &mut Recorder, targets: &Targets) -> Option<wgpu::TextureView> {
    let first = targets.bloom.first()?;
    recorder.pass(first, Depth::None, &[filter("view/bloom_select.wgsl", &targets.scene, targets)]);
    for [larger, smaller] in targets.bloom.array_windows() {
        recorder.pass(smaller, Depth::None, &[filter("view/bloom_shrink.wgsl", larger, targets)]);
    }
    for [larger, smaller] in targets.bloom.array_windows().rev() {
        let spread = filter("view/bloom_spread.wgsl", smaller, targets).with_blend(Blend::Over);
        recorder.pass_over(larger, Depth::None, &[spread]);
    }
    Some(first.clone())
}

/// Draws the scene with its `bloom` into `targets.output`.
pub(super) fn develop(recorder: &mut Recorder, targets: &Targets, bloom: Option<wgpu::TextureView>) {
    let mut post = filter("view/post.wgsl", &targets.scene, targets);
    post.inputs.push(Texture(bloom.unwrap_or_else(|| targets.blank.clone())));
    recorder.pass(&targets.output, Depth::None, &[post]);
}

/// A draw of a shader that includes `view/filter.wgsl`.
fn filter(shader: &'static str, source: &wgpu::TextureView, targets: &Targets) -> Draw {
    Draw::full_screen(shader, &[Texture(source.clone()), Sampler(targets.bilinear.clone())])
}
