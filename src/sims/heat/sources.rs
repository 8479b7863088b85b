//! Where the heat starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;

use super::brush::falloff;
use crate::geometry::{Laplacian, Mended, Mesh};
use crate::model::{Value, usage};

const MOST_SPOTS: usize = 6;
/// A coarse mesh gets fewer spots, so that most of it starts cold.
const VERTICES_PER_SPOT: usize = 500;

/// The starting temperature of each vertex: 1 at the sources, falling to 0 at `radius` along the surface.
pub fn initial_temperatures(mended: &Mended, laplacian: &Laplacian, source: Value, radius: f64) -> Result<Vec<f32>> {
    let sources = match source {
        Value::Count(file_vertex) => vec![chosen_source(mended, file_vertex)?],
        _ => spread_sources(&mended.mesh, laplacian),
    };
    // Dijkstra's search. Distances are not negative, so their bits order as they do.
    let mut u = vec![0.0; laplacian.rows()];
    let mut is_settled = vec![false; u.len()];
    let mut queue: BinaryHeap<_> = sources.into_iter().map(|source| Reverse((0f64.to_bits(), source))).collect();
    while let Some(Reverse((distance, vertex))) = queue.pop() {
        if std::mem::replace(&mut is_settled[vertex], true) {
            continue;
        }
        let distance = f64::from_bits(distance);
        u[vertex] = falloff((distance / radius.max(f64::MIN_POSITIVE)) as f32);
        for &(neighbour, _) in laplacian.row(vertex) {
            let further = distance + mended.mesh.positions[vertex].distance(mended.mesh.positions[neighbour as usize]);
            if further < radius {
                queue.push(Reverse((further.to_bits(), neighbour as usize)));
            }
        }
    }
    Ok(u)
}

fn chosen_source(mended: &Mended, file_vertex: u64) -> Result<usize> {
    let last = mended.vertex_of_file.len() - 1;
    match mended.vertex_of_file.get(file_vertex as usize) {
        Some(Some(vertex)) => Ok(*vertex as usize),
        Some(None) => Err(usage(format!("source {file_vertex} is a vertex that no face uses; choose another"))),
        None => Err(usage(format!("source {file_vertex} is not a vertex; this mesh has vertices 0 to {last}"))),
    }
}

/// On the part with the most area: the vertex nearest the viewer, then each time the one furthest from all so far.
fn spread_sources(mesh: &Mesh, laplacian: &Laplacian) -> Vec<usize> {
    let parts = mesh.parts();
    let mut areas = vec![0.0; parts.len()];
    for (&part, mass) in parts.iter().zip(&laplacian.mass) {
        areas[part as usize] += mass;
    }
    let largest = index_of_largest(&areas);
    let candidates: Vec<usize> = (0..parts.len()).filter(|&vertex| parts[vertex] as usize == largest).collect();

    let mut scores: Vec<f64> = candidates.iter().map(|&vertex| mesh.positions[vertex].z).collect();
    let mut sources = Vec::new();
    for _ in 0..candidates.len().div_ceil(VERTICES_PER_SPOT).min(MOST_SPOTS) {
        let source = candidates[index_of_largest(&scores)];
        for (score, &vertex) in scores.iter_mut().zip(&candidates) {
            let distance = mesh.positions[vertex].distance(mesh.positions[source]);
            *score = if sources.is_empty() { distance } else { score.min(distance) };
        }
        sources.push(source);
    }
    sources
}

fn index_of_largest(values: &[f64]) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
