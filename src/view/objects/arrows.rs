//! The arrows of a vector field, which show only while that field does.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Arrows;
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Vertices};
use crate::view::passes::Passes;

pub(super) fn add(arrows: &Arrows, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let look = context.shot.look;
    if !look.arrows || look.is_natural || look.field != arrows.field {
        return Ok(());
    }

    let inputs = [Storage(context.array(&arrows.arrows)?)];
    passes.overlay.push(context.draw("view/arrows.wgsl", Blend::Over, Vertices::Quads(arrows.count), &inputs));
    Ok(())
}
