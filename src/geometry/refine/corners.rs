//! Finding a mesh's re-entrant corners, where fields are steep, from the sum of the angles at each vertex.

use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};

use crate::geometry::{Mesh, Topology};

/// A corner is re-entrant if its angles add up to this much more than on a flat surface or a straight boundary.
pub(super) const MIN_CORNER_EXCESS: f64 = PI / 4.0;
/// Only this many of the sharpest corners are graded.
const MAX_CORNERS: usize = 128;

/// The sum of the triangles' angles at each vertex, in radians.
pub(super) fn angle_sums(mesh: &Mesh) -> Vec<f64> {
    let mut sums = vec![0.0; mesh.positions.len()];
    for &[a, b, c] in &mesh.triangles {
        for triangle in [[a, b, c], [b, c, a], [c, a, b]] {
            let [corner, left, right] = mesh.corners(triangle);
            let to_left = left - corner;
            let to_right = right - corner;
            sums[triangle[0] as usize] += libm::atan2(to_left.cross(to_right).length(), to_left.dot(to_right));
        }
    }
    sums
}

/// The vertices at re-entrant corners, sharpest first, up to [`MAX_CORNERS`].
pub(super) fn re_entrant_corners(mesh: &Mesh) -> Vec<usize> {
    let mut excess = Vec::from_iter(angle_sums(mesh).into_iter().map(|sum| sum - TAU));
    for vertex in Topology::of(mesh).boundary_vertices(mesh).collect::<BTreeSet<_>>() {
        excess[vertex as usize] += PI;
    }

    // Whole degrees, so that rounding decides neither which corners count nor their order.
    let degrees = |vertex: usize| excess[vertex].to_degrees().round() as i64;
    let mut corners: Vec<usize> =
        (0..excess.len()).filter(|&vertex| degrees(vertex) >= MIN_CORNER_EXCESS.to_degrees() as i64).collect();
    corners.sort_by_key(|&vertex| -degrees(vertex));
    corners.truncate(MAX_CORNERS);
    corners
}
