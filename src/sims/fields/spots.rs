//! Round spots for a field to start from.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::domain::Domain;
use crate::geometry::Laplacian;

const MOST_SPOTS: usize = 6;
/// A coarse mesh gets fewer spots, so that most of it starts clear.
const VERTICES_PER_SPOT: usize = 500;

/// 1 in the inner half of a spot, falling smoothly to 0 at its rim. `reach` is the distance over the radius.
pub fn falloff(reach: f32) -> f32 {
    let inside = (2.0 - 2.0 * reach).clamp(0.0, 1.0);
    inside * inside * (3.0 - 2.0 * inside)
}

/// How the distance from a spot's centre is measured.
#[derive(Clone, Copy)]
pub enum Measure {
    /// The shortest path along edges, which follows the surface but depends on how it is meshed.
    AlongEdges,
    /// A straight line, which does not.
    Straight,
}

/// For each vertex: 1 at the centres, falling to 0 at `radius`. A spot spreads only along the surface.
pub fn on_surface(
    domain: &Domain,
    laplacian: &Laplacian,
    centres: &[usize],
    radius: f64,
    measure: Measure,
) -> Vec<f32> {
    let positions = &domain.mended.mesh.positions;
    let mut spots = vec![0.0; laplacian.rows()];
    let mut is_settled = vec![false; spots.len()];
    // Dijkstra's search. Distances are not negative, so their bits order as they do.
    let mut queue: BinaryHeap<_> = centres.iter().map(|&centre| Reverse((0f64.to_bits(), centre, centre))).collect();
    while let Some(Reverse((distance, vertex, centre))) = queue.pop() {
        if std::mem::replace(&mut is_settled[vertex], true) {
            continue;
        }
        let distance = f64::from_bits(distance);
        spots[vertex] = falloff((distance / radius.max(f64::MIN_POSITIVE)) as f32);
        for neighbour in laplacian.row(vertex).iter().map(|entry| entry.0 as usize).filter(|&other| !is_settled[other])
        {
            let further = match measure {
                Measure::AlongEdges => distance + positions[vertex].distance(positions[neighbour]),
                Measure::Straight => positions[centre].distance(positions[neighbour]),
            };
            if further < radius {
                queue.push(Reverse((further.to_bits(), neighbour, centre)));
            }
        }
    }
    spots
}

/// Among the vertices that are allowed: the one nearest the viewer, then each time the one furthest from all so far.
pub fn spread_centres(domain: &Domain, is_allowed: &[bool]) -> Vec<usize> {
    const MOST_CANDIDATES: usize = 4000;
    let allowed: Vec<usize> = (0..domain.vertices()).filter(|&vertex| is_allowed[vertex]).collect();
    let candidates = allowed.iter().copied().step_by(allowed.len().div_ceil(MOST_CANDIDATES));
    let position = |vertex: usize| domain.surface.positions[vertex];
    let mut centres: Vec<usize> = Vec::new();
    for _ in 0..allowed.len().div_ceil(VERTICES_PER_SPOT).min(MOST_SPOTS) {
        let score = |vertex: &usize| {
            let gaps = centres.iter().map(|&centre| position(*vertex).distance(position(centre)));
            gaps.min_by(f32::total_cmp).unwrap_or(position(*vertex).z)
        };
        centres.extend(candidates.clone().max_by(|a, b| score(a).total_cmp(&score(b))));
    }
    centres
}
