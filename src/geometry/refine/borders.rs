//! Where the border of a region crosses a mesh: cutting the edges there, and telling when it follows the boundary.

use std::f64::consts::PI;

use glam::DVec3;

use super::corners::{MIN_CORNER_EXCESS, angle_sums};
use super::edge::{Edge, triangle_sides};
use super::splitter::Splitter;
use crate::geometry::{Mesh, Region};

/// A border that crosses an edge within this fraction of an end gets no vertex nearer than that.
const MIN_CUT_FRACTION: f64 = 0.1;
/// A region that holds less than this fraction of an edge only touches its end.
const MAX_TOUCHING_FRACTION: f64 = 1e-3;

/// Whether `region` meets `mesh` only in whole sides of its boundary, from corner to corner or all round a hole.
/// A steady field is smooth beside such a border.
pub fn covers_whole_sides(mesh: &Mesh, region: Region) -> bool {
    let contains = |vertex: u32| region.contains(mesh.positions[vertex as usize]);
    let crossing = |edge: Edge| region.crossing(edge.map(|end| mesh.positions[end as usize]));
    let mut met_edges: Vec<Edge> = triangle_sides(mesh).filter(|&edge| crossing(edge).is_some()).collect();
    met_edges.sort_unstable();

    // An edge is listed once for each of its triangles.
    let angles = angle_sums(mesh);
    let is_allowed = |copies: &[Edge]| {
        let edge = copies[0];
        let is_on_boundary = copies.len() == 1;
        match edge.map(contains) {
            [true, true] => is_on_boundary,
            [false, false] => false,
            [contains_first, _] => {
                let inner_end = if contains_first { edge[0] } else { edge[1] };
                let is_at_corner = angles[inner_end as usize] < PI / 2.0 + MIN_CORNER_EXCESS;
                let is_only_touched =
                    crossing(edge).is_none_or(|[enters, leaves]| leaves - enters < MAX_TOUCHING_FRACTION);
                is_only_touched && (!is_on_boundary || is_at_corner)
            }
        }
    };
    let contains_an_edge = met_edges.iter().any(|edge| edge.map(contains) == [true; 2]);
    contains_an_edge && met_edges.chunk_by(PartialEq::eq).all(is_allowed)
}

/// Puts a vertex, just within `region`, on each edge that crosses its border.
pub(super) fn cut_at_border(splitter: &mut Splitter, region: Region) {
    let mut crossing: Vec<Edge> =
        triangle_sides(splitter.mesh).filter(|&edge| cut_fraction(splitter.ends(edge), region).is_some()).collect();
    crossing.sort_unstable();
    crossing.dedup();
    for edge in crossing {
        if let Some(fraction) = cut_fraction(splitter.ends(edge), region) {
            splitter.split(edge, fraction);
        }
    }
}

/// The fraction of the way along an edge at which to cut it for the border of `region`.
///
/// Returns `None` if the border does not cross the edge, or crosses it near an end that lies within the region.
fn cut_fraction(ends: [DVec3; 2], region: Region) -> Option<f64> {
    /// The cut moves inwards by this fraction of the edge's part within the region, so that rounding leaves it inside.
    const INSET: f64 = 1e-6;
    let [enters, leaves] = region.crossing(ends)?;
    let inset = INSET * (leaves - enters);
    let border = match ends.map(|end| region.contains(end)) {
        [true, false] if leaves - inset > MIN_CUT_FRACTION => leaves - inset,
        [false, true] if enters + inset < 1.0 - MIN_CUT_FRACTION => enters + inset,
        [false, false] => enters + inset,
        _ => return None,
    };
    let away_from_ends = border.clamp(MIN_CUT_FRACTION, 1.0 - MIN_CUT_FRACTION);
    Some(if (enters..leaves).contains(&away_from_ends) { away_from_ends } else { border })
}
