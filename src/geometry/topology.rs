//! How a mesh's triangles hang together: its edges, holes, handles and defects.

use super::Mesh;
use super::intrinsic::next;
use super::ordering::by_edge;
use super::sets::Sets;

/// Side `3t + k` of triangle `t` runs from its corner `k` to the next.
pub struct Topology {
    pub components: usize,
    /// Loops that touch count as one.
    pub boundary_loops: usize,
    /// Edges of three triangles or more.
    pub nonmanifold_edges: usize,
    /// Vertices where separate fans of triangles meet.
    pub nonmanifold_vertices: usize,
    pub edge_of_side: Vec<u32>,
    pub is_on_boundary: Vec<bool>,
    /// The triangles to turn over so that all neighbours agree. `None` if that cannot be done.
    pub flips: Option<Vec<bool>>,
    euler_number: i64,
}

impl Topology {
    pub fn of(mesh: &Mesh) -> Self {
        let (corners, faces) = (mesh.triangles.as_flattened(), mesh.triangles.len());
        let ends = |side: usize| [corners[side].min(corners[next(side)]), corners[side].max(corners[next(side)])];
        let sides = by_edge((0..corners.len()).map(|side| (ends(side), side as u32)), mesh.positions.len());

        // Corners round a vertex, the two faces of each triangle, and vertices along the boundary.
        let (mut fans, mut sheets, mut rims) =
            (Sets::new(corners.len()), Sets::new(2 * faces), Sets::new(mesh.positions.len()));
        let (mut edge_of_side, mut is_on_boundary) = (vec![0; corners.len()], Vec::new());
        let (mut nonmanifold_edges, mut rim_vertices) = (0, Vec::new());
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            edge.iter().for_each(|(_, side)| edge_of_side[*side as usize] = is_on_boundary.len() as u32);
            is_on_boundary.push(edge.len() == 1);
            nonmanifold_edges += usize::from(edge.len() > 2);
            if let &[([from, to], _)] = edge {
                rims.join(from as usize, to as usize);
                rim_vertices.push(from as usize);
            }
            for [a, b] in edge.array_windows().map(|[a, b]| [a.1 as usize, b.1 as usize]) {
                let run_alike = corners[a] == corners[b];
                fans.join(a, if run_alike { b } else { next(b) });
                fans.join(next(a), if run_alike { next(b) } else { b });
                sheets.join(2 * (a / 3), 2 * (b / 3) + usize::from(run_alike));
                sheets.join(2 * (a / 3) + 1, 2 * (b / 3) + usize::from(!run_alike));
            }
        }
        let mut fans_at = vec![0; mesh.positions.len()];
        (0..corners.len())
            .filter(|&corner| fans.lowest(corner) == corner)
            .for_each(|corner| fans_at[corners[corner] as usize] += 1);
        let mut loops: Vec<usize> = rim_vertices.into_iter().map(|vertex| rims.lowest(vertex)).collect();
        loops.sort_unstable();
        loops.dedup();
        let sheets = sheets.labels();
        let flip = |&[front, back]: &[u32; 2]| (front != back && nonmanifold_edges == 0).then_some(front > back);
        Self {
            components: mesh.parts().iter().zip(0..).filter(|&(&part, vertex)| part == vertex).count(),
            boundary_loops: loops.len(),
            nonmanifold_edges,
            nonmanifold_vertices: fans_at.iter().filter(|fans| **fans > 1).count(),
            euler_number: (mesh.positions.len() + faces) as i64 - is_on_boundary.len() as i64,
            flips: sheets.as_chunks().0.iter().map(flip).collect(),
            edge_of_side,
            is_on_boundary,
        }
    }

    /// `None` where edges are not manifold.
    pub fn is_orientable(&self) -> Option<bool> {
        (self.nonmanifold_edges == 0).then_some(self.flips.is_some())
    }

    /// The handles of all components together. `None` unless the surface is an orientable manifold.
    pub fn genus(&self) -> Option<usize> {
        let twice = 2 * self.components as i64 - self.euler_number - self.boundary_loops as i64;
        (self.flips.is_some() && self.nonmanifold_vertices == 0).then_some(twice as usize / 2)
    }

    /// Both ends of each edge of the boundary.
    pub fn rim(&self, mesh: &Mesh) -> impl Iterator<Item = u32> {
        let corners = mesh.triangles.as_flattened();
        let open = (0..corners.len()).filter(|&side| self.is_on_boundary[self.edge_of_side[side] as usize]);
        open.flat_map(|side| [corners[side], corners[next(side)]])
    }

    /// The mesh's triangles, all wound the same way where that is possible.
    pub fn oriented(&self, mesh: &Mesh) -> Option<Vec<[u32; 3]>> {
        let wound = |(&[a, b, c], &flip): (&[u32; 3], &bool)| if flip { [a, c, b] } else { [a, b, c] };
        Some(mesh.triangles.iter().zip(self.flips.as_ref()?).map(wound).collect())
    }
}
