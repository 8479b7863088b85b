//! Telling a shell, such as a cup, a pipe or a funnel, from a solid whose mesh lacks a few faces.
//!
//! A connected component is a shell if one of its boundary loops is an opening: a large loop, or a small round one
//! whose faces stand across it as a pipe's wall does.

use std::collections::BTreeMap;

use glam::DVec3;

use super::disjoint_sets::DisjointSets;
use super::halfedge::next;
use super::{Mesh, Topology};

/// A boundary loop is an opening if it spans more than this fraction of its component's area.
const MIN_OPENING_FRACTION: f64 = 0.1;
/// A small loop is an opening only if the faces along it stand across it: the mean cosine between their normals and
/// the loop's is below this.
const MAX_LOOP_COSINE: f64 = 0.7;
/// A small loop needs this many edges to be an opening. One missing triangle has three, and stands across at a corner.
const MIN_LOOP_EDGES: usize = 4;
/// A small loop is a crack, and no opening, unless its squared perimeter is less than this many times its area.
const MAX_ISOPERIMETRIC_RATIO: f64 = 100.0;

/// For each triangle, whether its connected component has an opening.
///
/// An opening does not count if `is_covered` says so, given the positions of both ends of each of its edges.
pub fn shell_triangles(mesh: &Mesh, is_covered: impl Fn(&[DVec3]) -> bool) -> Vec<bool> {
    let components = mesh.component_labels();
    let component_of = |triangle: &[u32; 3]| components[triangle[0] as usize] as usize;
    let mut areas = vec![0.0; components.len()];
    for triangle in &mesh.triangles {
        areas[component_of(triangle)] += mesh.area_vector(*triangle).length();
    }

    let corners = mesh.triangles.as_flattened();
    let position = |corner: usize| mesh.positions[corners[corner] as usize];
    let mut is_shell = vec![false; components.len()];
    for (vertex, sides) in boundary_loops(mesh) {
        let component = components[vertex] as usize;
        let ends: Vec<DVec3> = sides.iter().flat_map(|&side| [side, next(side)]).map(position).collect();
        is_shell[component] |= is_opening(mesh, &sides, &ends, areas[component]) && !is_covered(&ends);
    }
    mesh.triangles.iter().map(|triangle| is_shell[component_of(triangle)]).collect()
}

/// The triangle sides that make up each boundary loop, keyed by the loop's lowest vertex. Loops that touch are one.
fn boundary_loops(mesh: &Mesh) -> BTreeMap<usize, Vec<usize>> {
    let topology = Topology::of(mesh);
    let corners = mesh.triangles.as_flattened();
    let boundary_sides =
        (0..corners.len()).filter(|&side| topology.is_on_boundary[topology.edge_of_side[side] as usize]);

    let mut loop_vertices = DisjointSets::new(mesh.positions.len());
    for side in boundary_sides.clone() {
        loop_vertices.union(corners[side] as usize, corners[next(side)] as usize);
    }
    let mut loops: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for side in boundary_sides {
        loops.entry(loop_vertices.find(corners[side] as usize)).or_default().push(side);
    }
    loops
}

/// Whether the boundary loop made of `sides` is an opening. `ends` holds the positions of both ends of each side.
fn is_opening(mesh: &Mesh, sides: &[usize], ends: &[DVec3], component_area: f64) -> bool {
    // The loop's area vector is that of a fan over it, with the fan's triangles turned to agree.
    let centre = ends.iter().sum::<DVec3>() / ends.len() as f64;
    let edges = ends.as_chunks::<2>().0;
    let fan = edges.iter().map(|[from, to]| (from - centre).cross(to - centre) / 2.0);
    let area_vector = fan.fold(DVec3::ZERO, |sum, area| sum + area * sum.dot(area).signum());

    let mut perimeter = 0.0;
    let mut weighted_cosines = 0.0;
    for (side, [from, to]) in sides.iter().zip(edges) {
        let face_normal = mesh.area_vector(mesh.triangles[side / 3]).normalize_or_zero();
        perimeter += from.distance(*to);
        weighted_cosines += from.distance(*to) * face_normal.dot(area_vector.normalize_or_zero()).abs();
    }

    let is_large = area_vector.length() > MIN_OPENING_FRACTION * component_area;
    let is_round = area_vector.length() > perimeter * perimeter / MAX_ISOPERIMETRIC_RATIO;
    let faces_stand_across = weighted_cosines < MAX_LOOP_COSINE * perimeter;
    is_large || (sides.len() >= MIN_LOOP_EDGES && is_round && faces_stand_across)
}
