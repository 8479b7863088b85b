//! A mesh in its own materials or in a plain colour, which casts a shadow and may be tinted by a field.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Solid;
use crate::view::draw::Blend;
use crate::view::draw::Input::{Sampler, Storage, Texture};
use crate::view::passes::Passes;

pub(super) fn add(solid: &Solid, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let mesh = context.mesh(&solid.surface)?;
    context.uniform.colour = solid.colour;
    context.uniform.is_painted = (!solid.surface.paint.is_empty()).into();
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
    let arrays = [positions, Storage(values), Storage(mesh.paint)];
    // The side of a container that is cut away would shade what it is cut away to show.
    if !solid.is_cut_away {
        passes.shadow.push(context.draw("view/solid_shadow.wgsl", Blend::Opaque, mesh.vertices.clone(), &arrays[..1]));
    }
    for (triangles, maps) in mesh.parts {
        let maps = maps.map(|map| Texture(map.unwrap_or_else(|| context.targets.white.clone())));
        let inputs = [&arrays[..], &maps, &[Sampler(context.targets.map_sampler.clone())]].concat();
        let part = mesh.vertices.clone().part(triangles);
        passes.opaque.push(context.draw("view/solid.wgsl", Blend::Opaque, part, &inputs).lit());
    }
    Ok(())
}
