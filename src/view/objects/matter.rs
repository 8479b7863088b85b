//! Matter in space, which is handed to the matter pass with the fields that colour it.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::{FieldKind, Matter, MatterKind, Points};
use crate::view::matter::{Colouring, MatterShot};
use crate::view::passes::Passes;

pub(super) fn add(points: &Points, matter: &Matter, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    let look = context.shot.look;
    let infos = &context.shot.description.fields;
    let (colouring, indices) = match matter.kind {
        MatterKind::Star { temperature } if look.is_natural => (Colouring::Star, [temperature; 3]),
        MatterKind::Planet { temperature, material, phase, has_ocean } if look.is_natural => {
            (if has_ocean { Colouring::OceanPlanet } else { Colouring::RockyPlanet }, [temperature, material, phase])
        }
        _ if infos[look.field].kind == FieldKind::Categorical => (Colouring::Categories, [look.field; 3]),
        _ => (Colouring::Field, [look.field; 3]),
    };

    passes.stage.has_stars = !matches!(matter.kind, MatterKind::Abstract);
    passes.matter = Some(MatterShot {
        matter: *matter,
        object: context.binding(),
        positions: context.array(&points.positions)?,
        count: points.count,
        colouring,
        fields: [context.field(indices[0])?, context.field(indices[1])?, context.field(indices[2])?],
        top_temperature: infos[indices[0]].range[1],
    });
    Ok(())
}
