//! Deciding whether a mesh encloses a volume, and winding the triangles of each of its shells alike.

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::geometry::Mesh;
use crate::geometry::disjoint_sets::DisjointSets;
use crate::geometry::ordering::sides_by_edge;

/// A gap of less area than this is a seam, where a vertex lies on a neighbour's edge. It is no hole.
const MAX_SEAM_AREA: f64 = 1e-6;
/// A mesh that is thinner than this on average, volume over area, is a sheet with two sides.
const MIN_THICKNESS: f64 = 1e-5;

pub struct ClosedMesh {
    /// The corners of the mesh's triangles, in their order, wound so that each shell has a positive volume.
    pub(super) triangles: Vec<[DVec3; 3]>,
    /// For each triangle, the index of its shell: a connected part of the mesh. The largest shell comes first.
    pub(super) shells: Vec<usize>,
    /// For each shell, whether the file winds it against the largest.
    pub(super) is_reversed: Vec<bool>,
}

impl ClosedMesh {
    /// Fails with the reason why the mesh encloses no volume, as words that follow "because".
    pub fn new(mesh: &Mesh) -> Result<Self, String> {
        if mesh.is_cloud() {
            return Err("it is a point cloud".to_owned());
        }
        let sides = sides_by_edge(mesh);
        let flips = agreeing_flips(mesh, &sides);
        let open_edges = count_open_edges(mesh, &sides, &flips);
        if open_edges > 0 {
            return Err(format!("it is not closed, with {open_edges} open edges"));
        }

        let wound = |(&[a, b, c], &flip): (&[u32; 3], &bool)| mesh.corners(if flip { [a, c, b] } else { [a, b, c] });
        let mut triangles: Vec<[DVec3; 3]> = mesh.triangles.iter().zip(&flips).map(wound).collect();
        let labels = mesh.component_labels();
        let label_of = |triangle: &[u32; 3]| labels[triangle[0] as usize];
        let mut volumes = FxHashMap::<u32, f64>::default();
        for (triangle, [a, b, c]) in mesh.triangles.iter().zip(&triangles) {
            *volumes.entry(label_of(triangle)).or_default() += a.dot(b.cross(*c)) / 6.0;
        }
        let mut by_size = Vec::from_iter(volumes);
        by_size.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(&b.0)));
        if by_size.iter().map(|(_, volume)| volume.abs()).sum::<f64>() < MIN_THICKNESS * mesh.area() {
            return Err("it encloses no volume".to_owned());
        }

        let shell_of_label: FxHashMap<u32, usize> =
            by_size.iter().zip(0..).map(|(&(label, _), shell)| (label, shell)).collect();
        let shells: Vec<usize> = mesh.triangles.iter().map(|triangle| shell_of_label[&label_of(triangle)]).collect();
        for (corners, _) in triangles.iter_mut().zip(&shells).filter(|(_, shell)| by_size[**shell].1 < 0.0) {
            corners.reverse();
        }
        let is_reversed = by_size.iter().map(|(_, volume)| volume * by_size[0].1 < 0.0).collect();
        Ok(Self { triangles, shells, is_reversed })
    }
}

/// For each triangle, whether to turn it over so that it agrees with its neighbours, and with most of their area.
/// Only edges with two triangles count, so parts that touch along an edge keep their own winding.
fn agreeing_flips(mesh: &Mesh, sides: &[([u32; 2], u32)]) -> Vec<bool> {
    let corners = mesh.triangles.as_flattened();
    // The front `2t` and the back `2t + 1` of triangle `t` each join the faces of neighbours that continue them.
    let mut sheets = DisjointSets::new(2 * mesh.triangles.len());
    for edge_sides in sides.chunk_by(|a, b| a.0 == b.0) {
        if let &[(_, a), (_, b)] = edge_sides {
            let disagrees = corners[a as usize] == corners[b as usize];
            let [a, b] = [a, b].map(|side| 2 * (side as usize / 3));
            sheets.union(a, b + usize::from(disagrees));
            sheets.union(a + 1, b + usize::from(!disagrees));
        }
    }

    let labels = sheets.labels();
    let faces: &[[u32; 2]] = labels.as_chunks().0;
    let mut front_areas = vec![0.0; labels.len()];
    for (&triangle, &[front, _]) in mesh.triangles.iter().zip(faces) {
        front_areas[front as usize] += mesh.area_vector(triangle).length();
    }
    faces
        .iter()
        .map(|&[front, back]| (front_areas[front as usize], back) < (front_areas[back as usize], front))
        .collect()
}

/// The number of edges round holes: those that more triangles run along in one direction than in the other.
fn count_open_edges(mesh: &Mesh, sides: &[([u32; 2], u32)], flips: &[bool]) -> usize {
    let corners = mesh.triangles.as_flattened();
    let mut rims = DisjointSets::new(mesh.positions.len());
    let mut open_edges = Vec::new();
    for edge_sides in sides.chunk_by(|a, b| a.0 == b.0) {
        let [from, to] = edge_sides[0].0;
        let runs_forwards = |side: u32| (corners[side as usize] == from) != flips[side as usize / 3];
        let excess: f64 = edge_sides.iter().map(|&(_, side)| if runs_forwards(side) { 1.0 } else { -1.0 }).sum();
        if excess != 0.0 {
            rims.union(from as usize, to as usize);
            open_edges
                .push((from as usize, excess * mesh.positions[from as usize].cross(mesh.positions[to as usize]) / 2.0));
        }
    }

    let mut holes = FxHashMap::<usize, (usize, DVec3)>::default();
    for (vertex, area_term) in open_edges {
        let (edges, area_vector) = holes.entry(rims.find(vertex)).or_default();
        *edges += 1;
        *area_vector += area_term;
    }
    holes.values().filter(|(_, area_vector)| area_vector.length() > MAX_SEAM_AREA).map(|(edges, _)| edges).sum()
}
