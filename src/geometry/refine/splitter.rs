//! Splitting and flipping the edges of a mesh without moving its surface. The mesh need not be manifold.

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::edge::{Edge, EdgePoint, edge, triangle_sides};
use crate::geometry::Mesh;

/// Two triangles lie in one plane if flipping their edge moves the surface by less than this, in the unit ball.
const FLATNESS_TOLERANCE: f64 = 1e-6;
/// The sine by which two facing angles must pass a half turn before their edge flips, so that ties never do.
const DELAUNAY_MARGIN: f64 = 1e-6;

/// A mesh that is being edited, with the adjacency that splits and flips need.
pub(super) struct Splitter<'a> {
    pub mesh: &'a mut Mesh,
    /// Where each vertex that has been added lies, in order.
    pub added_vertices: Vec<EdgePoint>,
    /// For each vertex, the indices of its triangles.
    triangles_at: Vec<Vec<u32>>,
    /// The pieces of the mesh's own edges, if those may not flip.
    kept_edges: FxHashSet<Edge>,
}

fn replace_corner(triangle: [u32; 3], old: u32, new: u32) -> [u32; 3] {
    triangle.map(|corner| if corner == old { new } else { corner })
}

impl<'a> Splitter<'a> {
    /// Prepares to edit `mesh`. If `keeps_edges`, the edges that it has now may be split but not flipped.
    pub fn new(mesh: &'a mut Mesh, keeps_edges: bool) -> Self {
        let mut triangles_at = vec![Vec::new(); mesh.positions.len()];
        for (triangle, index) in mesh.triangles.iter().zip(0..) {
            for &corner in triangle {
                triangles_at[corner as usize].push(index);
            }
        }
        let kept_edges = if keeps_edges { triangle_sides(mesh).collect() } else { FxHashSet::default() };
        Self { mesh, added_vertices: Vec::new(), triangles_at, kept_edges }
    }

    /// The positions of two vertices.
    pub fn ends(&self, edge: Edge) -> [DVec3; 2] {
        edge.map(|vertex| self.mesh.positions[vertex as usize])
    }

    /// The index and apex (third corner) of each triangle at an edge. There are none if the edge no longer exists.
    pub fn adjacent_triangles(&self, [a, b]: Edge) -> Vec<(u32, u32)> {
        let [at_a, at_b] = [a, b].map(|vertex| &self.triangles_at[vertex as usize]);
        let with_apex = |&index: &u32| {
            let triangle = self.mesh.triangles[index as usize];
            let apex = triangle.into_iter().find(|corner| ![a, b].contains(corner))?;
            (triangle.contains(&a) && triangle.contains(&b)).then_some((index, apex))
        };
        let shorter_list = if at_a.len() < at_b.len() { at_a } else { at_b };
        shorter_list.iter().filter_map(with_apex).collect()
    }

    /// Whether an edge is part of the shape and may not flip: a crease, a boundary, a fin, or one that is to be kept.
    pub fn is_fixed(&self, edge: Edge) -> bool {
        let [(_, first_apex), (_, second_apex)] = self.adjacent_triangles(edge)[..] else { return true };
        let [a, b] = self.ends(edge);
        let [c, d] = self.ends([first_apex, second_apex]);
        let normals = [(b - a).cross(c - a), (d - a).cross(b - a)];
        // A triangle with no height has no side, and nothing on it to keep.
        if normals.iter().any(|normal| normal.length() < FLATNESS_TOLERANCE * a.distance(b)) {
            return false;
        }

        let across_diagonals = (b - a).cross(d - c);
        let is_flat = (c - a).dot(across_diagonals).abs() <= FLATNESS_TOLERANCE * across_diagonals.length();
        !is_flat || normals[0].dot(normals[1]) < 0.0 || self.kept_edges.contains(&edge)
    }

    /// Adds a vertex at `fraction` of the way along an edge. Returns it, and the third corner of each triangle there.
    pub fn split(&mut self, old: Edge, fraction: f64) -> (u32, Vec<u32>) {
        let [a, b] = old;
        let [from, to] = self.ends(old);
        let adjacent = self.adjacent_triangles(old);
        let new_vertex = self.mesh.positions.len() as u32;
        self.mesh.positions.push(from + fraction * (to - from));
        self.added_vertices.push(EdgePoint { ends: old, fraction });
        self.triangles_at.push(Vec::new());
        if self.kept_edges.remove(&old) {
            self.kept_edges.extend([edge(a, new_vertex), edge(new_vertex, b)]);
        }

        for &(index, _) in &adjacent {
            let far_half = replace_corner(self.mesh.triangles[index as usize], a, new_vertex);
            for corner in far_half {
                self.triangles_at[corner as usize].push(self.mesh.triangles.len() as u32);
            }
            self.mesh.triangles.push(far_half);
            self.move_corner(index, b, new_vertex);
        }
        (new_vertex, adjacent.into_iter().map(|(_, apex)| apex).collect())
    }

    /// Flips an edge that is not Delaunay, if that leaves the surface as it is. Returns the new edge.
    pub fn flip_if_not_delaunay(&mut self, old: Edge) -> Option<Edge> {
        let [(first, c), (second, d)] = self.adjacent_triangles(old)[..] else { return None };
        let [from, to] = self.ends(old);
        let sine_and_cosine = |apex: DVec3| {
            let [left, right] = [from, to].map(|end| (end - apex).normalize_or_zero());
            (left.cross(right).length(), left.dot(right))
        };
        let [(first_sine, first_cosine), (second_sine, second_cosine)] = self.ends([c, d]).map(sine_and_cosine);
        let sine_of_sum = first_sine * second_cosine + first_cosine * second_sine;
        // The edge is Delaunay unless the two angles that face it add up to more than a half turn.
        if sine_of_sum >= -DELAUNAY_MARGIN
            || c == d
            || self.is_fixed(old)
            || !self.adjacent_triangles([c, d]).is_empty()
        {
            return None;
        }

        self.move_corner(first, old[1], d);
        self.move_corner(second, old[0], c);
        Some(edge(c, d))
    }

    /// Replaces vertex `old` by `new` in the triangle at `index`.
    fn move_corner(&mut self, index: u32, old: u32, new: u32) {
        let triangle = &mut self.mesh.triangles[index as usize];
        *triangle = replace_corner(*triangle, old, new);
        self.triangles_at[old as usize].retain(|other| *other != index);
        self.triangles_at[new as usize].push(index);
    }
}
