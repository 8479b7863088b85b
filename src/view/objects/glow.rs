//! Points as lights that add up, and that swell when they flash.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Points;
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Vertices};
use crate::view::passes::Passes;

pub(super) fn add(points: &Points, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    context.uniform.radius = points.radius;
    let inputs =
        [Storage(context.array(&points.positions)?), Storage(context.shown_field()?), Storage(context.flash_field()?)];

    passes.overlay.push(context.draw("view/glow.wgsl", Blend::Over, Vertices::Quads(points.count), &inputs));
    Ok(())
}
