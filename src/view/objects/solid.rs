//! A mesh in a plain colour, which casts a shadow and may be tinted by a field.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Solid;
use crate::view::draw::Blend;
use crate::view::draw::Input::Storage;
use crate::view::passes::Passes;

pub(super) fn add(solid: &Solid, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let mesh = context.mesh(&solid.surface)?;
    context.uniform.colour = solid.colour;
    context.uniform.cut_away = solid.is_cut_away.into();

    // A solid with no tint binds its positions as a placeholder.
    let mut values = mesh.positions.clone();
    if let Some(tint) = &solid.tint {
        let look = context.shot.look;
        let [_, max_value] = context.shot.description.fields[tint.field].range;
        context.uniform.tint_scale = max_value.recip();
        context.uniform.shows_field = (!look.is_natural && look.field == tint.field).into();
        values = context.array(&tint.values)?;
    }

    let positions = Storage(mesh.positions);
    let inputs = [positions, Storage(values)];
    passes.shadow.push(context.draw("view/solid_shadow.wgsl", Blend::Add, mesh.vertices.clone(), &inputs[..1]));
    passes.opaque.push(context.draw("view/solid.wgsl", Blend::Opaque, mesh.vertices, &inputs));
    Ok(())
}
