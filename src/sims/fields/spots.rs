//! Round spots with a smooth edge, which are the default initial condition of a field.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::domain::Domain;
use crate::geometry::Laplacian;

const MAX_SPOTS: usize = 6;
/// A coarse mesh gets fewer spots, so that most of it starts clear.
const VERTICES_PER_SPOT: usize = 500;
/// Centres are chosen from a regular sample of at most this many vertices.
const MAX_CANDIDATES: usize = 4000;

/// 1 in the inner half of a spot, falling by a smoothstep to 0 at its rim. `relative_distance` is in radii.
pub fn falloff(relative_distance: f32) -> f32 {
    let inside = (2.0 - 2.0 * relative_distance).clamp(0.0, 1.0);
    inside * inside * (3.0 - 2.0 * inside)
}

/// How the distance from a spot's centre is measured.
#[derive(Clone, Copy)]
pub enum DistanceMetric {
    /// The shortest path along edges, which follows the surface but depends on how it is meshed.
    AlongEdges,
    /// A straight line, which does not depend on the meshing.
    Euclidean,
}

/// The [`falloff`] at each vertex from the nearest of `centres`.
/// A spot spreads only along the edges of `laplacian`, so it never jumps a gap.
pub fn spot_profile(
    domain: &Domain,
    laplacian: &Laplacian,
    centres: &[usize],
    radius: f64,
    metric: DistanceMetric,
) -> Vec<f32> {
    let positions = &domain.repaired.mesh.positions;
    let mut profile = vec![0.0; laplacian.rows()];
    let mut is_visited = vec![false; profile.len()];

    // Dijkstra's search. Distances are not negative, so their bits order as they do.
    let mut queue: BinaryHeap<_> = centres.iter().map(|&centre| Reverse((0f64.to_bits(), centre, centre))).collect();
    while let Some(Reverse((distance_bits, vertex, centre))) = queue.pop() {
        if is_visited[vertex] {
            continue;
        }
        is_visited[vertex] = true;
        let distance = f64::from_bits(distance_bits);
        profile[vertex] = falloff((distance / radius.max(f64::MIN_POSITIVE)) as f32);

        let neighbours = laplacian.row(vertex).iter().map(|&(column, _)| column as usize);
        for neighbour in neighbours.filter(|&neighbour| !is_visited[neighbour]) {
            let neighbour_distance = match metric {
                DistanceMetric::AlongEdges => distance + positions[vertex].distance(positions[neighbour]),
                DistanceMetric::Euclidean => positions[centre].distance(positions[neighbour]),
            };
            if neighbour_distance < radius {
                queue.push(Reverse((neighbour_distance.to_bits(), neighbour, centre)));
            }
        }
    }
    profile
}

/// Chooses centres among the allowed vertices by farthest-point sampling, starting from the one nearest the viewer.
pub fn farthest_point_centres(domain: &Domain, is_allowed: &[bool]) -> Vec<usize> {
    let allowed: Vec<usize> = (0..domain.vertices()).filter(|&vertex| is_allowed[vertex]).collect();
    let candidates = allowed.iter().copied().step_by(allowed.len().div_ceil(MAX_CANDIDATES));
    let position = |vertex: usize| domain.surface.positions[vertex];

    let mut centres: Vec<usize> = Vec::new();
    for _ in 0..allowed.len().div_ceil(VERTICES_PER_SPOT).min(MAX_SPOTS) {
        let score = |vertex: &usize| {
            let distances = centres.iter().map(|&centre| position(*vertex).distance(position(centre)));
            distances.min_by(f32::total_cmp).unwrap_or(position(*vertex).z)
        };
        if let Some(best) = candidates.clone().max_by(|a, b| score(a).total_cmp(&score(b))) {
            centres.push(best);
        }
    }
    centres
}
