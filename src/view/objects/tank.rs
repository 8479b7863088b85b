//! A glass box round the description's bounds, with a tiled base.
//!
//! Its far side lies behind everything in the tank, and is seen through the liquid. Its near side lies in front.

use super::context::ObjectContext;
use crate::model::Quality;
use crate::view::draw::{BOX_FACES, Blend, Vertices};
use crate::view::passes::Passes;
use crate::view::stage::Floor;

const BOX_EDGES: usize = 12;

pub(super) fn add(context: &ObjectContext, passes: &mut Passes) {
    let panes = |shader| context.draw(shader, Blend::Over, Vertices::Quads(BOX_FACES), &[]);
    let edges = |shader| context.draw(shader, Blend::Over, Vertices::Quads(BOX_EDGES), &[]);

    passes.background.extend([panes("view/tank_far_panes.wgsl").lit(), edges("view/tank_far_edges.wgsl")]);
    passes.foreground.push(edges("view/tank_near_edges.wgsl"));
    if context.shot.detail.quality > Quality::Low {
        passes.foreground.push(panes("view/tank_near_panes.wgsl"));
    }
    passes.stage.request_floor(Floor::AtBounds);
}
