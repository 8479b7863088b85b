//! Matter in space: overlapping spheres that are lit as one body, with a halo round each hot or thin point.

use anyhow::Result;

use super::cloud;
use super::context::ObjectContext;
use crate::model::Points;
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Vertices};
use crate::view::passes::Passes;

pub(super) fn add(points: &Points, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    context.uniform.radius = points.radius;
    let inputs = [Storage(context.array(&points.positions)?), Storage(context.shown_field()?)];

    passes.cloud.push(context.draw("view/matter.wgsl", Blend::Opaque, Vertices::Quads(points.count), &inputs));
    cloud::add_lighting(context, passes);
    passes.overlay.push(context.draw("view/matter_glow.wgsl", Blend::Screen, Vertices::Quads(points.count), &inputs));
    Ok(())
}
