//! Undirected edges, named by their two vertices, and points along them.

use crate::geometry::Mesh;

/// The two vertices of an edge, the lower one first.
pub(super) type Edge = [u32; 2];

pub(super) fn edge(a: u32, b: u32) -> Edge {
    [a.min(b), a.max(b)]
}

/// Each edge of `mesh`, once for each of its triangles.
pub(super) fn triangle_sides(mesh: &Mesh) -> impl Iterator<Item = Edge> {
    mesh.triangles.iter().flat_map(|&[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)])
}

/// Where an added vertex lies: at `fraction` of the way from one earlier vertex to another.
#[derive(Clone, Copy)]
pub(in crate::geometry) struct EdgePoint {
    pub ends: [u32; 2],
    pub fraction: f64,
}
