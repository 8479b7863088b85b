//! The faces of a part as its designer sees them: a flat side, or the wall of a bore, however it is cut into triangles.

use glam::DVec3;

use super::disjoint_sets::DisjointSets;
use super::ordering::sides_by_edge;
use super::{Mesh, convex};

/// Triangles whose normals have a cosine above this, about a tenth of a degree, lie in one flat facet.
const FLAT_COSINE: f64 = 1.0 - 1e-6;
/// Facets whose normals have a cosine above this, about 25 degrees, belong to one curved face.
const SMOOTH_COSINE: f64 = 0.9;
/// A facet with this many times a neighbour's area is a flat face of its own, beside a fillet.
const MAX_AREA_RATIO: f64 = 5.0;

/// The index of the triangle that is closest to `point`, and its closest point. The mesh must have triangles.
pub fn closest_triangle(mesh: &Mesh, point: DVec3) -> (usize, DVec3) {
    let closest = mesh.triangles.iter().map(|&triangle| convex::closest_point(&mesh.corners(triangle), point));
    closest
        .enumerate()
        .min_by(|a, b| a.1.distance_squared(point).total_cmp(&b.1.distance_squared(point)))
        .unwrap_or_default()
}

/// Whether `point` is equally close to triangles that meet at a sharp angle, so that it names no one face.
pub fn is_on_sharp_edge(mesh: &Mesh, point: DVec3) -> bool {
    /// Distances that differ by less than this, in the model's radii, are equal.
    const TIE: f64 = 1e-7;
    let (nearest, closest) = closest_triangle(mesh, point);
    let normal = mesh.area_vector(mesh.triangles[nearest]).normalize_or_zero();
    mesh.triangles.iter().any(|&triangle| {
        let distance = convex::closest_point(&mesh.corners(triangle), point).distance(point);
        let is_at_angle = |other: DVec3| other.dot(normal).abs() < SMOOTH_COSINE;
        distance < closest.distance(point) + TIE && mesh.area_vector(triangle).try_normalize().is_some_and(is_at_angle)
    })
}

/// For each triangle, whether it lies on the same face as the triangle `seed`. Refining the mesh changes no face.
pub fn smooth_face(mesh: &Mesh, seed: usize) -> Vec<bool> {
    let area_vectors: Vec<DVec3> = mesh.triangles.iter().map(|&triangle| mesh.area_vector(triangle)).collect();
    let corners = mesh.triangles.as_flattened();
    let mut neighbours = Vec::new();
    for sides in sides_by_edge(mesh).chunk_by(|a, b| a.0 == b.0) {
        if let &[(_, first), (_, second)] = sides {
            let triangles = [first, second].map(|side| side as usize / 3);
            let [a, b] = triangles.map(|triangle| area_vectors[triangle].normalize_or_zero());
            let is_wound_alike = corners[first as usize] != corners[second as usize];
            neighbours.push((triangles, if is_wound_alike { a.dot(b) } else { -a.dot(b) }));
        }
    }

    let mut faces = DisjointSets::new(mesh.triangles.len());
    for &([a, b], _) in neighbours.iter().filter(|(_, cosine)| *cosine > FLAT_COSINE) {
        faces.union(a, b);
    }
    let facets: Vec<usize> = (0..mesh.triangles.len()).map(|triangle| faces.find(triangle)).collect();
    let mut facet_areas = vec![0.0; facets.len()];
    for (&facet, area_vector) in facets.iter().zip(&area_vectors) {
        facet_areas[facet] += area_vector.length();
    }

    for &([a, b], _) in neighbours.iter().filter(|(_, cosine)| *cosine > SMOOTH_COSINE) {
        let ratio = facet_areas[facets[a]] / facet_areas[facets[b]];
        if ratio.max(1.0 / ratio) < MAX_AREA_RATIO {
            faces.union(a, b);
        }
    }
    let labels = faces.labels();
    labels.iter().map(|label| *label == labels[seed]).collect()
}
