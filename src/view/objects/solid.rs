//! A mesh in a plain colour, which casts a shadow.

use std::sync::Arc;

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Surface;
use crate::view::draw::Blend;
use crate::view::draw::Input::Storage;
use crate::view::passes::Passes;

pub(super) fn add(surface: &Arc<Surface>, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let mesh = context.mesh(surface)?;
    let inputs = [Storage(mesh.positions)];

    passes.shadow.push(context.draw("view/solid_shadow.wgsl", Blend::Add, mesh.vertices.clone(), &inputs));
    passes.opaque.push(context.draw("view/solid.wgsl", Blend::Opaque, mesh.vertices, &inputs));
    Ok(())
}
