//! Lines between glowing points, which show only while their start points flash.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Links;
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Vertices};
use crate::view::passes::Passes;

pub(super) fn add(links: &Links, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let look = context.shot.look;
    let is_shown = look.links && look.has_flashes(context.shot.description);
    if !is_shown || links.count == 0 {
        return Ok(());
    }

    let inputs =
        [Storage(context.array(&links.links)?), Storage(context.shown_field()?), Storage(context.flash_field()?)];
    passes.overlay.push(context.draw("view/links.wgsl", Blend::Screen, Vertices::Quads(links.count), &inputs));
    Ok(())
}
