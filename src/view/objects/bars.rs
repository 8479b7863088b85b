//! Square columns in the field's colours, which stand on the floor.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Bars;
use crate::view::draw::Input::Storage;
use crate::view::draw::{BOX_FACES, Blend, Vertices};
use crate::view::passes::Passes;
use crate::view::stage::Floor;

pub(super) fn add(bars: &Bars, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    context.uniform.radius = bars.half_width;
    let inputs = [Storage(context.array(&bars.tops)?), Storage(context.shown_field()?)];

    let faces = Vertices::Quads(BOX_FACES * bars.count);
    passes.opaque.push(context.draw("view/bars.wgsl", Blend::Opaque, faces, &inputs));
    passes.stage.request_floor(Floor::AtBounds);
    Ok(())
}
