//! How a mesh's triangles hang together: its edges, holes, handles and defects, found with disjoint sets.

use super::Mesh;
use super::disjoint_sets::DisjointSets;
use super::halfedge::next;
use super::ordering::sides_by_edge;

/// The connectivity of a mesh. Side `3t + k` of triangle `t` runs from its corner `k` to the next.
pub struct Topology {
    /// The number of connected components.
    pub components: usize,
    /// The number of boundary loops. Loops that touch count as one.
    pub boundary_loops: usize,
    /// The number of edges that have three triangles or more.
    pub nonmanifold_edges: usize,
    /// The number of vertices where separate fans of triangles meet.
    pub nonmanifold_vertices: usize,
    /// For each side of each triangle, the index of its edge.
    pub edge_of_side: Vec<u32>,
    /// For each edge, whether it has only one triangle.
    pub is_on_boundary: Vec<bool>,
    /// For each triangle, whether to turn it over so that all neighbours agree. `None` if that cannot be done.
    pub flips: Option<Vec<bool>>,
    euler_characteristic: i64,
}

impl Topology {
    pub fn of(mesh: &Mesh) -> Self {
        let vertex_count = mesh.positions.len();
        let face_count = mesh.triangles.len();
        let corners = mesh.triangles.as_flattened();
        let sides = sides_by_edge(mesh);

        // The corners at a vertex that are joined by edges form a fan.
        let mut fans = DisjointSets::new(corners.len());
        // The front `2t` and the back `2t + 1` of triangle `t` each join the faces of neighbours that continue them.
        let mut sheets = DisjointSets::new(2 * face_count);
        let mut boundary_edges = Vec::new();
        let mut edge_of_side = vec![0; corners.len()];
        let mut is_on_boundary = Vec::new();
        let mut nonmanifold_edges = 0;
        for edge_sides in sides.chunk_by(|a, b| a.0 == b.0) {
            for &(_, side) in edge_sides {
                edge_of_side[side as usize] = is_on_boundary.len() as u32;
            }
            is_on_boundary.push(edge_sides.len() == 1);
            nonmanifold_edges += usize::from(edge_sides.len() > 2);
            if let &[(ends, _)] = edge_sides {
                boundary_edges.push(ends);
            }

            for [a, b] in edge_sides.array_windows().map(|[a, b]| [a.1 as usize, b.1 as usize]) {
                // Triangles that are wound alike run along their common edge in opposite directions.
                let same_direction = corners[a] == corners[b];
                fans.union(a, if same_direction { b } else { next(b) });
                fans.union(next(a), if same_direction { next(b) } else { b });
                sheets.union(2 * (a / 3), 2 * (b / 3) + usize::from(same_direction));
                sheets.union(2 * (a / 3) + 1, 2 * (b / 3) + usize::from(!same_direction));
            }
        }

        Self {
            components: mesh.component_labels().iter().zip(0..).filter(|&(&lowest, vertex)| lowest == vertex).count(),
            boundary_loops: count_loops(&boundary_edges, vertex_count),
            nonmanifold_edges,
            nonmanifold_vertices: count_nonmanifold_vertices(fans, corners, vertex_count),
            euler_characteristic: (vertex_count + face_count) as i64 - is_on_boundary.len() as i64,
            flips: if nonmanifold_edges == 0 { orienting_flips(sheets) } else { None },
            edge_of_side,
            is_on_boundary,
        }
    }

    /// Whether all triangles can be wound the same way. Returns `None` if any edge is not manifold.
    pub fn is_orientable(&self) -> Option<bool> {
        (self.nonmanifold_edges == 0).then_some(self.flips.is_some())
    }

    /// The handles of all components together. `None` unless the surface is an orientable manifold.
    pub fn genus(&self) -> Option<usize> {
        let twice_genus = 2 * self.components as i64 - self.euler_characteristic - self.boundary_loops as i64;
        (self.flips.is_some() && self.nonmanifold_vertices == 0).then_some(twice_genus as usize / 2)
    }

    /// The vertices at both ends of each boundary edge, so with repeats.
    pub fn boundary_vertices(&self, mesh: &Mesh) -> impl Iterator<Item = u32> {
        let corners = mesh.triangles.as_flattened();
        let boundary_sides = (0..corners.len()).filter(|&side| self.is_on_boundary[self.edge_of_side[side] as usize]);
        boundary_sides.flat_map(|side| [corners[side], corners[next(side)]])
    }

    /// The mesh's triangles, all wound the same way where that is possible.
    pub fn oriented(&self, mesh: &Mesh) -> Option<Vec<[u32; 3]>> {
        let wound = |(&[a, b, c], &flip): (&[u32; 3], &bool)| if flip { [a, c, b] } else { [a, b, c] };
        Some(mesh.triangles.iter().zip(self.flips.as_ref()?).map(wound).collect())
    }
}

/// The number of connected groups of `edges`.
fn count_loops(edges: &[[u32; 2]], vertex_count: usize) -> usize {
    let mut loops = DisjointSets::new(vertex_count);
    for &[from, to] in edges {
        loops.union(from as usize, to as usize);
    }
    let mut roots: Vec<usize> = edges.iter().map(|&[from, _]| loops.find(from as usize)).collect();
    roots.sort_unstable();
    roots.dedup();
    roots.len()
}

/// The number of vertices whose `corners` fall into more than one of the `fans`.
fn count_nonmanifold_vertices(mut fans: DisjointSets, corners: &[u32], vertex_count: usize) -> usize {
    let mut fan_counts = vec![0; vertex_count];
    for (corner, &vertex) in corners.iter().enumerate() {
        if fans.find(corner) == corner {
            fan_counts[vertex as usize] += 1;
        }
    }
    fan_counts.iter().filter(|&&count| count > 1).count()
}

/// For each triangle, whether it is wound against the first triangle that edges connect it to.
///
/// Returns `None` if a triangle's front and back lie on the same one of the `sheets`, as on a Möbius strip.
fn orienting_flips(sheets: DisjointSets) -> Option<Vec<bool>> {
    let flip = |&[front, back]: &[u32; 2]| (front != back).then_some(front > back);
    sheets.labels().as_chunks().0.iter().map(flip).collect()
}
