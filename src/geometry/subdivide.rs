//! Subdividing a mesh at the midpoints of its long edges. The surface does not move, and no edge is flipped.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{Mesh, Progress};

const TRIANGLES_BETWEEN_REPORTS: usize = 1 << 14;

impl Mesh {
    /// Halves edges until none is longer than `max_edge`, or the mesh has `max_vertices` or more.
    pub fn subdivide(&mut self, max_edge: f64, max_vertices: usize) {
        while self.positions.len() < max_vertices
            && split_edges(self, max_edge, &|_| true).is_some_and(|halved| !halved.is_empty())
        {}
    }
}

/// Halves every edge longer than `max_edge`. Returns the ends of the halved edge for each vertex that this appends.
///
/// Returns `None` if `progress` says to stop, and the mesh is then of no further use.
pub(super) fn split_edges(mesh: &mut Mesh, max_edge: f64, progress: Progress) -> Option<Vec<[u32; 2]>> {
    let triangle_count = mesh.triangles.len();
    let mut midpoint_of_edge = FxHashMap::default();
    let mut halved_edges = Vec::new();
    let mut triangles = Vec::with_capacity(triangle_count);

    for (index, triangle) in std::mem::take(&mut mesh.triangles).into_iter().enumerate() {
        if index.is_multiple_of(TRIANGLES_BETWEEN_REPORTS) && !progress(index as f32 / triangle_count as f32) {
            return None;
        }
        let mut midpoints = [None; 3];
        for (side, midpoint) in midpoints.iter_mut().enumerate() {
            let from = triangle[side];
            let to = triangle[(side + 1) % 3];
            let [start, end] = [from, to].map(|vertex| mesh.positions[vertex as usize]);
            if start.distance(end) > max_edge {
                let vertex = midpoint_of_edge.entry((from.min(to), from.max(to))).or_insert_with(|| {
                    halved_edges.push([from, to]);
                    mesh.positions.push(start.midpoint(end));
                    mesh.positions.len() as u32 - 1
                });
                *midpoint = Some(*vertex);
            }
        }
        split_triangle(triangle, midpoints, &mesh.positions, &mut triangles);
    }
    mesh.triangles = triangles;
    Some(halved_edges)
}

/// Appends the one to four pieces of a triangle, given the new vertex on each of its sides that has been halved.
///
/// Two halved sides leave a quadrilateral, which is cut along its shorter diagonal.
fn split_triangle(triangle: [u32; 3], midpoints: [Option<u32>; 3], positions: &[DVec3], pieces: &mut Vec<[u32; 3]>) {
    // Rotate the triangle so that a halved side comes first, and a whole one last.
    let first = (0..3).find(|&side| midpoints[side].is_some() && midpoints[(side + 2) % 3].is_none()).unwrap_or(0);
    let [a, b, c] = [0, 1, 2].map(|corner| triangle[(first + corner) % 3]);
    let length = |from: u32, to: u32| positions[from as usize].distance(positions[to as usize]);

    match [0, 1, 2].map(|side| midpoints[(first + side) % 3]) {
        [Some(ab), Some(bc), Some(ca)] => pieces.extend([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]),
        [Some(ab), Some(bc), None] if length(a, bc) < length(ab, c) => {
            pieces.extend([[ab, b, bc], [a, ab, bc], [a, bc, c]])
        }
        [Some(ab), Some(bc), None] => pieces.extend([[ab, b, bc], [a, ab, c], [ab, bc, c]]),
        [Some(ab), ..] => pieces.extend([[a, ab, c], [ab, b, c]]),
        [None, ..] => pieces.push(triangle),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Shape, Topology};

    #[test]
    fn splitting_keeps_the_area_and_the_genus_and_ends_with_short_edges() {
        let mut mesh = Shape::Torus.mesh(60);
        let area = mesh.area();
        mesh.subdivide(0.5, usize::MAX);
        assert!((mesh.area() / area - 1.0).abs() < 1e-12);
        assert!(mesh.triangles.iter().map(|&triangle| mesh.corners(triangle)).all(|[a, b, _]| a.distance(b) <= 0.5));
        let topology = Topology::of(&mesh);
        assert_eq!((topology.genus(), topology.boundary_loops), (Some(1), 0));
        assert_eq!(split_edges(&mut mesh, 0.0, &|_| false), None);
    }
}
