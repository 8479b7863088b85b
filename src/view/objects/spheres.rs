//! Points as lit spheres in the field's colours. Each is a quad that is shaded, and given depth, as a sphere.

use anyhow::Result;

use super::context::ObjectContext;
use crate::model::Points;
use crate::view::draw::Input::Storage;
use crate::view::draw::{Blend, Input, Vertices};
use crate::view::passes::Passes;

pub(super) fn add(points: &Points, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    context.uniform.radius = points.radius;
    let inputs = [Storage(context.array(&points.positions)?), Storage(context.shown_field()?)];

    passes.opaque.push(context.draw("view/spheres.wgsl", Blend::Opaque, Vertices::Quads(points.count), &inputs).lit());
    add_shadow(points, &inputs[0], context, passes);
    Ok(())
}

/// Has the points at `positions` cast shadows, if the quality allows.
pub(super) fn add_shadow(points: &Points, positions: &Input, context: &ObjectContext, passes: &mut Passes) {
    if context.has_field_shadows() {
        let triangles = Vertices::Triangles(points.count);
        let inputs = std::slice::from_ref(positions);
        passes.shadow.push(context.draw("view/points_shadow.wgsl", Blend::Opaque, triangles, inputs));
    }
}
