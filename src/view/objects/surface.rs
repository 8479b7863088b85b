//! A mesh that is coloured, and perhaps displaced, by the field at its vertices.

use std::sync::Arc;

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Surface;
use crate::view::draw::Blend;
use crate::view::draw::Input::Storage;
use crate::view::passes::Passes;
use crate::view::uniforms::Floor;

pub(super) fn add(surface: &Arc<Surface>, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    context.uniform.relief = (!surface.relief.is_empty()).into();
    let mesh = context.mesh(surface)?;
    let inputs = [Storage(mesh.positions), Storage(context.shown_field()?), Storage(mesh.relief)];

    passes.opaque.push(context.draw("view/surface.wgsl", Blend::Opaque, mesh.vertices, &inputs));
    passes.request_floor(Floor::BelowBounds);
    Ok(())
}
