//! Telling a shell, such as a cup, a pipe or a funnel, from a solid whose mesh lacks a few faces.

use std::collections::BTreeMap;

use glam::DVec3;

use super::intrinsic::next;
use super::sets::Sets;
use super::{Mesh, Topology};

/// A loop of open edges is an opening if it spans this share of its part's area.
const MIN_OPENING_SHARE: f64 = 0.1;
/// A smaller one is an opening if the faces at its rim stand across it: on average within this cosine of its normal.
const MAX_RIM_COSINE: f64 = 0.7;
/// A smaller one also needs this many edges. One missing triangle has three, and stands across at a corner.
const MIN_RIM_EDGES: usize = 4;

/// For each triangle, whether its connected part has an opening. One that `is_covered` does not count.
pub fn shell_triangles(mesh: &Mesh, is_covered: impl Fn(&[DVec3]) -> bool) -> Vec<bool> {
    let topology = Topology::of(mesh);
    let corners = mesh.triangles.as_flattened();
    let open_sides = (0..corners.len()).filter(|&side| topology.is_on_boundary[topology.edge_of_side[side] as usize]);
    let mut rims = Sets::new(mesh.positions.len());
    for side in open_sides.clone() {
        rims.join(corners[side] as usize, corners[next(side)] as usize);
    }
    let mut loops: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for side in open_sides {
        loops.entry(rims.lowest(corners[side] as usize)).or_default().push(side);
    }

    let parts = mesh.parts();
    let part_of = |triangle: &[u32; 3]| parts[triangle[0] as usize] as usize;
    let mut areas = vec![0.0; parts.len()];
    for triangle in &mesh.triangles {
        areas[part_of(triangle)] += mesh.area_vector(*triangle).length();
    }
    let mut is_shell = vec![false; parts.len()];
    for (vertex, sides) in loops {
        let part = parts[vertex] as usize;
        let rim: Vec<DVec3> =
            sides.iter().flat_map(|&side| [side, next(side)]).map(|at| mesh.positions[corners[at] as usize]).collect();
        is_shell[part] |= is_opening(mesh, &sides, &rim, areas[part]) && !is_covered(&rim);
    }
    mesh.triangles.iter().map(|triangle| is_shell[part_of(triangle)]).collect()
}

/// `rim` has both ends of each of the loop's `sides`.
fn is_opening(mesh: &Mesh, sides: &[usize], rim: &[DVec3], part_area: f64) -> bool {
    let centre = rim.iter().sum::<DVec3>() / rim.len() as f64;
    let edges = rim.as_chunks::<2>().0;
    // The fan over the loop, with its triangles turned to agree.
    let fan = edges.iter().map(|[from, to]| (from - centre).cross(to - centre) / 2.0);
    let spanned = fan.fold(DVec3::ZERO, |sum, area| sum + area * sum.dot(area).signum());

    let mut length = 0.0;
    let mut along_normal = 0.0;
    for (side, [from, to]) in sides.iter().zip(edges) {
        let face = mesh.area_vector(mesh.triangles[side / 3]).normalize_or_zero();
        length += from.distance(*to);
        along_normal += from.distance(*to) * face.dot(spanned.normalize_or_zero()).abs();
    }
    // A crack spans next to nothing, whichever way its faces stand.
    let is_round = spanned.length() > length * length / 100.0;
    let has_a_rim = sides.len() >= MIN_RIM_EDGES && is_round && along_normal < MAX_RIM_COSINE * length;
    spanned.length() > MIN_OPENING_SHARE * part_area || has_a_rim
}
