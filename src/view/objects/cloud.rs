//! Samples of a surface, as flat discs that are then lit together from the depth buffer, since they have no normals.

use anyhow::Result;

use super::context::ObjectContext;
use super::spheres;
use crate::model::Points;
use crate::view::draw::Input::{Storage, Texture};
use crate::view::draw::{Blend, Vertices};
use crate::view::passes::Passes;
use crate::view::stage::Floor;

pub(super) fn add(points: &Points, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    context.uniform.radius = points.radius;
    let inputs = [Storage(context.array(&points.positions)?), Storage(context.shown_field()?)];

    passes.cloud.push(context.draw("view/cloud.wgsl", Blend::Opaque, Vertices::Quads(points.count), &inputs));
    spheres::add_shadow(points, &inputs[0], context, passes);
    add_lighting(context, passes);
    passes.stage.request_floor(Floor::BelowBounds);
    Ok(())
}

/// Lights the draws of the cloud pass. One draw lights them all, at the point radius of the first object that asks.
fn add_lighting(context: &ObjectContext, passes: &mut Passes) {
    if context.shot.look.is_lit() && passes.cloud_light.is_none() {
        let inputs = [Texture(context.targets.depth.clone())];
        passes.cloud_light = Some(context.draw("view/cloud_light.wgsl", Blend::Over, Vertices::FullScreen, &inputs));
    }
}
