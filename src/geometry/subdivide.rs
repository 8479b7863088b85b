//! Subdividing a mesh at the middles of its long edges.

use rustc_hash::FxHashMap;

use super::{Mesh, Progress};

const TRIANGLES_BETWEEN_REPORTS: usize = 1 << 14;

/// Halves every edge longer than `longest`. Gives the ends of the edge of each vertex that this appends.
/// If `progress` says to stop, the mesh is of no further use.
pub(super) fn split_edges(mesh: &mut Mesh, longest: f64, progress: Progress) -> Option<Vec<[u32; 2]>> {
    let (mut middles, mut halved) = (FxHashMap::default(), Vec::new());
    let (count, mut triangles) = (mesh.triangles.len(), Vec::with_capacity(mesh.triangles.len()));
    for (index, triangle) in std::mem::take(&mut mesh.triangles).into_iter().enumerate() {
        if index.is_multiple_of(TRIANGLES_BETWEEN_REPORTS) && !progress(index as f32 / count as f32) {
            return None;
        }
        let splits: [Option<u32>; 3] = std::array::from_fn(|side| {
            let (from, to) = (triangle[side], triangle[(side + 1) % 3]);
            let [start, end] = [from, to].map(|vertex| mesh.positions[vertex as usize]);
            (start.distance(end) > longest).then(|| {
                *middles.entry((from.min(to), from.max(to))).or_insert_with(|| {
                    halved.push([from, to]);
                    mesh.positions.push(start.midpoint(end));
                    mesh.positions.len() as u32 - 1
                })
            })
        });
        // Turned so that a split side comes first, and a whole one last.
        let turn = (0..3).find(|&side| splits[side].is_some() && splits[(side + 2) % 3].is_none()).unwrap_or(0);
        let [a, b, c] = [0, 1, 2].map(|corner| triangle[(turn + corner) % 3]);
        let length = |from: u32, to: u32| mesh.positions[from as usize].distance(mesh.positions[to as usize]);
        match [0, 1, 2].map(|side| splits[(turn + side) % 3]) {
            [Some(ab), Some(bc), Some(ca)] => triangles.extend([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]),
            [Some(ab), Some(bc), None] if length(a, bc) < length(ab, c) => {
                triangles.extend([[ab, b, bc], [a, ab, bc], [a, bc, c]])
            }
            [Some(ab), Some(bc), None] => triangles.extend([[ab, b, bc], [a, ab, c], [ab, bc, c]]),
            [Some(ab), ..] => triangles.extend([[a, ab, c], [ab, b, c]]),
            [None, ..] => triangles.push(triangle),
        }
    }
    mesh.triangles = triangles;
    Some(halved)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Shape, Topology};

    #[test]
    fn splitting_keeps_the_area_and_the_genus_and_ends_with_short_edges() {
        let mut mesh = Shape::Torus.mesh(60);
        let area = mesh.area();
        while !split_edges(&mut mesh, 0.5, &|_| true).unwrap().is_empty() {}
        assert!((mesh.area() / area - 1.0).abs() < 1e-12);
        assert!(mesh.triangles.iter().map(|&triangle| mesh.corners(triangle)).all(|[a, b, _]| a.distance(b) <= 0.5));
        let topology = Topology::of(&mesh);
        assert_eq!((topology.genus(), topology.boundary_loops), (Some(1), 0));
        assert_eq!(split_edges(&mut mesh, 0.0, &|_| false), None);
    }
}
