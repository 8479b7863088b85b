//! Curves between glowing points: faint fibres, along each of which a flash of its start point travels as a pulse.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::{Links, Quality};
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Vertices};
use crate::view::passes::Passes;

/// The straight pieces of a fibre, and of a pulse; the same names in their shaders.
const FIBRE_SEGMENTS: usize = 12;
const PULSE_SEGMENTS: usize = 3;
/// The most fibres, and the most links with pulses, that the low quality draws.
const LOW_QUALITY_LIMITS: [usize; 2] = [100, 600];

pub(super) fn add(links: &Links, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let look = context.shot.look;
    let is_shown = look.links && look.has_flashes(context.shot.description);
    if !is_shown || links.count == 0 {
        return Ok(());
    }

    let is_low = context.shot.detail.quality == Quality::Low;
    let counts = if is_low { LOW_QUALITY_LIMITS.map(|limit| limit.min(links.count)) } else { [links.count; 2] };
    let fibres = Vertices::Quads(FIBRE_SEGMENTS * counts[0]);
    let pulses = Vertices::Quads(PULSE_SEGMENTS * counts[1]);
    context.uniform.opacity = (counts[0] as f32).sqrt().recip();
    let inputs =
        [Storage(context.array(&links.links)?), Storage(context.shown_field()?), Storage(context.flash_field()?)];
    passes.background.push(context.draw("view/link_fibres.wgsl", Blend::Add, fibres, &inputs));
    passes.overlay.push(context.draw("view/link_pulses.wgsl", Blend::Add, pulses, &inputs));
    Ok(())
}
