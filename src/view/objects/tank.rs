//! A glass box round the description's bounds: its far panes, and its edges.

use super::context::ObjectContext;
use crate::view::draw::Input::{Sampler, Texture};
use crate::view::draw::{BOX_FACES, Blend, Vertices};
use crate::view::passes::Passes;
use crate::view::uniforms::Floor;

const BOX_EDGES: usize = 12;

pub(super) fn add(context: &ObjectContext, passes: &mut Passes) {
    // Only the far panes are drawn, and they lie behind everything in the tank.
    let shadow_map = [Texture(context.targets.shadow_map.clone()), Sampler(context.targets.bilinear.clone())];
    passes.background.push(context.draw("view/tank_panes.wgsl", Blend::Over, Vertices::Quads(BOX_FACES), &shadow_map));

    passes.foreground.push(context.draw("view/tank_edges.wgsl", Blend::Over, Vertices::Quads(BOX_EDGES), &[]));
    passes.request_floor(Floor::AtBounds);
}
