//! A liquid's particles. The natural look hands them to the liquid pass, and any other draws them as spheres.

use anyhow::Result;

use super::context::ObjectContext;
use super::spheres;
use crate::model::{Liquid, Points};
use crate::view::liquid::{LiquidShot, absorption, top_speed};
use crate::view::passes::Passes;

pub(super) fn add(points: &Points, liquid: &Liquid, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    if !context.shot.look.is_natural {
        return spheres::add(points, context, passes);
    }

    let description = context.shot.description;
    passes.stage.absorption = absorption(liquid.kind);
    passes.liquid = Some(LiquidShot {
        liquid: liquid.clone(),
        object: context.binding(),
        positions: context.array(&points.positions)?,
        velocities: context.array(&liquid.velocities)?,
        count: points.count,
        top_speed: top_speed(description),
        bounds: description.bounds,
    });
    Ok(())
}
