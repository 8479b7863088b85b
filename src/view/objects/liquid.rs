//! A liquid's particles. The natural look hands them to the liquid pass, and any other draws them as spheres.

use anyhow::Result;

use super::context::ObjectContext;
use super::spheres;
use crate::model::{LiquidKind, Points};
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Vertices};
use crate::view::liquid_pass::Liquid;
use crate::view::passes::Passes;

pub(super) fn add(
    points: &Points,
    spacing: f32,
    kind: LiquidKind,
    context: &mut ObjectContext,
    passes: &mut Passes,
) -> Result<()> {
    context.uniform.spacing = spacing;
    context.uniform.honey = (kind == LiquidKind::Honey).into();
    let positions = context.array(&points.positions)?;

    let inputs = [Storage(positions.clone())];
    passes.shadow.push(context.draw("view/liquid_shadow.wgsl", Blend::Add, Vertices::Quads(points.count), &inputs));

    if !context.shot.look.is_natural {
        return spheres::add(points, context, passes);
    }
    passes.liquid = Some(Liquid {
        object: context.binding(),
        positions,
        speeds: context.shown_field()?,
        count: points.count,
        spacing,
        bounds: context.shot.description.bounds,
    });
    Ok(())
}
