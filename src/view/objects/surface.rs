//! A mesh that is coloured, and perhaps displaced, by the field at its vertices. The natural look shows its materials.

use std::sync::Arc;

use anyhow::Result;

use super::context::ObjectContext;
use super::solid;
use crate::model::{Solid, Surface};
use crate::view::draw::Blend;
use crate::view::draw::Input::Storage;
use crate::view::passes::Passes;
use crate::view::stage::Floor;

pub(super) fn add(surface: &Arc<Surface>, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    passes.stage.request_floor(Floor::BelowBounds);
    if let Some(natural) = surface.natural.as_ref().filter(|_| context.shot.look.is_natural) {
        return solid::add(&Solid::clay(natural), context, passes);
    }

    context.uniform.relief = (!surface.relief.is_empty()).into();
    let mesh = context.mesh(surface)?;
    let inputs = [Storage(mesh.positions), Storage(context.shown_field()?), Storage(mesh.relief)];

    if context.has_field_shadows() {
        passes.shadow.push(context.draw("view/surface_shadow.wgsl", Blend::Opaque, mesh.vertices.clone(), &inputs));
    }
    passes.opaque.push(context.draw("view/surface.wgsl", Blend::Opaque, mesh.vertices, &inputs).lit());
    Ok(())
}
