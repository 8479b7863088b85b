//! Repairing what a file lists into a mesh or a cloud that operators can be built on.
//!
//! Faces are triangulated, vertices are welded, and whatever is degenerate, unused or an outlier is dropped with a
//! warning. The rest is fitted to the unit ball and sorted in Morton order. Maps between the file's vertices and the
//! mesh's are kept, so that values can be read and written in the file's own order.

use anyhow::{Result, bail, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::normals::{Ancestors, VertexFaces};
use super::ordering::morton_order;
use super::paint::Paintwork;
use super::refine::{EdgePoint, Resolution, refine};
use super::solid::ClosedMesh;
use super::subdivide::split_edges;
use super::weld::{first_across_cracks, first_at_each_position};
use super::{Cancelled, Mesh, Polygons, Progress, outliers};
use crate::columns::ColumnReport;

/// A surface with less area than this, scaled to the unit ball, is a line or a point.
const MIN_AREA: f64 = 1e-12;

/// The options for repairing a file's polygons.
#[derive(Clone, Copy)]
pub struct RepairOptions {
    /// Whether to join vertices at equal positions.
    pub weld: bool,
    /// While welding, cracks up to this fraction of the model's diagonal are closed too.
    pub crack_tolerance: f64,
    /// Whether to ignore the faces, and make a point cloud.
    pub as_points: bool,
}

impl RepairOptions {
    pub const DEFAULT: Self = Self { weld: true, crack_tolerance: 1e-6, as_points: false };
}

/// A clean mesh, or a cloud if it has no triangles; and the way back to the file that it came from.
pub struct RepairedMesh {
    /// The mesh, centred, scaled to the unit ball and in Morton order. Every vertex is used.
    pub mesh: Mesh,
    /// A position in the file is `centre + scale * position`.
    pub centre: DVec3,
    /// The length, in the file's units, that is 1 in the mesh.
    pub scale: f64,
    /// In the file's units, the positions of its own vertices, and then of any that subdividing or refining has added.
    pub file_positions: Vec<DVec3>,
    /// The number of vertices that the file lists.
    pub file_vertex_count: usize,
    /// A colour for each of the file's own vertices, or none at all.
    pub file_colours: Vec<Vec3>,
    /// The file's materials, on triangles that index `file_positions`.
    file_paintwork: Option<Paintwork>,
    /// The triangles before any vertex was added, which index `file_positions`. Empty until that is tried.
    coarse_triangles: Vec<[u32; 3]>,
    /// The triangles that were dropped as repeats, which index `file_positions`.
    repeated_triangles: Vec<[u32; 3]>,
    /// The edge that each added vertex splits, with its ends as indices into `file_positions`.
    added_vertices: Vec<EdgePoint>,
    /// For each of `file_positions`, the mesh's vertex; `None` where it is left out.
    pub vertex_of_file: Vec<Option<u32>>,
    /// For each of the mesh's vertices, the first of `file_positions` that it stands for.
    pub file_of_vertex: Vec<u32>,
    /// A hash of the file's vertices and faces.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
    /// How the columns were read, where the file is a table.
    pub table: Option<ColumnReport>,
}

impl RepairedMesh {
    /// Triangulates and welds `polygons`, and drops collapsed and repeated faces and unusable points.
    pub fn new(polygons: Polygons, options: RepairOptions) -> Result<Self> {
        let is_cloud = options.as_points || polygons.arities.is_empty();
        let is_finite = |vertex: u32| polygons.positions[vertex as usize].is_finite();
        if !is_cloud && let Some(vertex) = polygons.corners.iter().find(|&&vertex| !is_finite(vertex)) {
            bail!("vertex {vertex} has a non-finite coordinate, and a face uses it");
        }

        // Repeats are found before welding: where two parts touch, each keeps its own face.
        let ([triangles, repeated_triangles], repeated_faces) =
            if is_cloud { Default::default() } else { polygons.distinct_triangles() };
        let file_paintwork = if is_cloud { None } else { polygons.paintwork() };
        let Polygons { positions, colours, corners, arities, repeats_vertices, warnings, table, .. } = polygons;
        let mut repair = Repair::new(&positions, triangles, warnings);

        if is_cloud {
            let non_finite = repair.is_valid.iter().filter(|is_valid| !**is_valid).count();
            repair.warn(non_finite, "points left out for having no finite position");
        }
        if arities.is_empty() {
            repair.drop_empty_returns();
        }
        if options.weld {
            repair.weld_equal_positions(repeats_vertices);
        }
        repair.warn(repeated_faces, "repeated faces dropped");
        repair.weld_triangles(options);
        ensure!(is_cloud || !repair.triangles.is_empty(), "every face has collapsed to a line or a point");
        let is_used = if is_cloud { repair.used_points() } else { repair.used_vertices() };

        let Repair { triangles, representatives, warnings, .. } = repair;
        let mut repaired = Self {
            fingerprint: xxh3_64_with_seed(bytemuck::cast_slice(&corners), xxh3_64(bytemuck::cast_slice(&positions))),
            mesh: Mesh { positions: Vec::new(), triangles },
            centre: DVec3::ZERO,
            scale: 1.0,
            vertex_of_file: representatives.iter().copied().map(Some).collect(),
            file_of_vertex: (0..positions.len() as u32).collect(),
            file_vertex_count: positions.len(),
            file_positions: positions,
            file_colours: colours,
            file_paintwork,
            coarse_triangles: Vec::new(),
            repeated_triangles,
            added_vertices: Vec::new(),
            warnings,
            table,
        };
        repaired.retain_vertices(|vertex| is_used[vertex])?;
        Ok(repaired)
    }

    /// The closed mesh that the file describes. Fails as [`ClosedMesh::new`] does.
    ///
    /// Two shells that share a wall each need their own copy of it, although one was dropped as a repeat. Those copies
    /// come after the mesh's own triangles, and are never exposed.
    pub fn closed(&self) -> Result<ClosedMesh, String> {
        ClosedMesh::new(&self.mesh).or_else(|reason| {
            let in_mesh = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|vertex| self.vertex_of_file[vertex as usize]);
                Some([a?, b?, c?]).filter(|[a, b, c]| a != b && b != c && c != a)
            };
            let mut mesh = self.mesh.clone();
            mesh.triangles.extend(self.repeated_triangles.iter().filter_map(in_mesh));
            ClosedMesh::new(&mesh).map_err(|_| reason)
        })
    }

    /// Drops the vertices that are not kept, with their triangles. The rest are fitted to the unit ball and sorted
    /// anew.
    pub fn retain_vertices(&mut self, is_kept: impl Fn(usize) -> bool) -> Result<()> {
        let kept: Vec<usize> = (0..self.file_of_vertex.len()).filter(|&vertex| is_kept(vertex)).collect();
        let positions = kept.iter().map(|&vertex| self.file_positions[self.file_of_vertex[vertex] as usize]).collect();
        let mut mesh = Mesh { positions, triangles: Vec::new() };

        let [low, high] = mesh.bounding_box();
        ensure!(kept.len() > 1 && low != high, "it needs points in at least two places");
        self.centre = low.midpoint(high);
        self.scale = low.distance(high) / 2.0;
        ensure!((self.scale * self.scale).is_normal(), "the model is too large or too small to measure; rescale it");
        mesh.map_positions(|position| (position - self.centre) / self.scale);

        let order = morton_order(&mesh.positions);
        let mut new_indices = vec![None; self.file_of_vertex.len()];
        for (&index, vertex) in order.iter().zip(0..) {
            new_indices[kept[index as usize]] = Some(vertex);
        }
        let new_index = |vertex: u32| new_indices[vertex as usize];
        self.file_of_vertex = order.iter().map(|&index| self.file_of_vertex[kept[index as usize]]).collect();
        for vertex in &mut self.vertex_of_file {
            *vertex = vertex.and_then(new_index);
        }

        mesh.positions = order.iter().map(|&index| mesh.positions[index as usize]).collect();
        mesh.triangles = self
            .mesh
            .triangles
            .iter()
            .filter_map(|&[a, b, c]| Some([new_index(a)?, new_index(b)?, new_index(c)?]))
            .collect();
        mesh.triangles.par_sort_unstable_by_key(|&[a, b, _]| u64::from(a) << 32 | u64::from(b));
        ensure!(
            mesh.is_cloud() || mesh.area() > MIN_AREA,
            "the faces have next to no area: their corners lie on lines, or its parts lie millions of times their size apart"
        );
        self.mesh = mesh;
        Ok(())
    }

    /// Halves the edges longer than `max_edge`, for at most `max_rounds`. The surface keeps its shape.
    /// No new round begins once there are `max_vertices`.
    pub fn subdivide(
        &mut self,
        max_edge: f64,
        max_rounds: usize,
        max_vertices: usize,
        progress: Progress,
    ) -> Result<()> {
        self.keep_coarse_triangles();
        let vertices_before = self.mesh.positions.len();
        for _ in 0..max_rounds {
            if self.mesh.positions.len() >= max_vertices {
                break;
            }
            let halved = split_edges(&mut self.mesh, max_edge, progress).ok_or(Cancelled)?;
            if halved.is_empty() {
                break;
            }
            self.record_added(halved.into_iter().map(|ends| EdgePoint { ends, fraction: 0.5 }));
        }
        if self.mesh.positions.len() > vertices_before { self.retain_vertices(|_| true) } else { Ok(()) }
    }

    /// Adds the vertices that `resolution` asks for, at most `max_added`. The surface keeps its shape.
    pub fn refine(&mut self, resolution: &Resolution, max_added: usize, progress: Progress) -> Result<()> {
        self.keep_coarse_triangles();
        let added = refine(&mut self.mesh, resolution, max_added, progress)?;
        if added.is_empty() {
            return Ok(());
        }
        self.record_added(added);
        self.retain_vertices(|_| true)
    }

    fn keep_coarse_triangles(&mut self) {
        if self.added_vertices.is_empty() {
            let in_file = |triangle: &[u32; 3]| triangle.map(|vertex| self.file_of_vertex[vertex as usize]);
            self.coarse_triangles = self.mesh.triangles.iter().map(in_file).collect();
        }
    }

    /// A unit normal for each corner of each of the mesh's triangles, which added vertices have not changed.
    pub fn corner_normals(&self) -> impl Iterator<Item = Vec3> {
        let is_refined = !self.added_vertices.is_empty();
        let faces = if is_refined {
            VertexFaces::of(&self.file_positions[..self.file_vertex_count], self.scale, &self.coarse_triangles)
        } else {
            VertexFaces::of(&self.mesh.positions, 1.0, &self.mesh.triangles)
        };
        let of_added = Ancestors::of_added(&self.added_vertices, self.file_vertex_count);
        faces.corner_normals(&self.mesh, move |vertex| {
            let in_coarse = if is_refined { self.file_of_vertex[vertex as usize] } else { vertex };
            let added = (in_coarse as usize).checked_sub(self.file_vertex_count);
            added.map_or(Ancestors::own(in_coarse), |index| of_added[index])
        })
    }

    /// The file's materials or colours, if it has any, on triangles that index the mesh's positions.
    pub fn paintwork(&self) -> Option<Paintwork> {
        Some(self.file_paintwork.as_ref()?.renumbered(|vertex| self.vertex_of_file[vertex as usize]))
    }

    /// Gives the vertices that were appended to the mesh their numbers after the file's own.
    fn record_added(&mut self, added: impl IntoIterator<Item = EdgePoint>) {
        for EdgePoint { ends, fraction } in added {
            let ends = ends.map(|vertex| self.file_of_vertex[vertex as usize]);
            let [from, to] = ends.map(|end| self.file_positions[end as usize]);
            self.vertex_of_file.push(Some(self.file_of_vertex.len() as u32));
            self.file_of_vertex.push(self.file_positions.len() as u32);
            // An exact middle keeps the last bits, and so the order, that stored checkpoints were made with.
            self.file_positions.push(if fraction == 0.5 { from.midpoint(to) } else { from + fraction * (to - from) });
            self.added_vertices.push(EdgePoint { ends, fraction });
        }
    }

    /// Turns values for the leading `file_positions` into one value for each of the mesh's vertices.
    ///
    /// `given` covers at least the file's own vertices. Added vertices beyond it are interpolated along their edges.
    /// Welded vertices take the first value that is not NaN, and one with none takes `missing`.
    pub fn interpolate_file_values(&self, given: &[f64], missing: f64) -> Vec<f64> {
        let mut file_values = vec![missing; given.len()];
        for (vertex, &value) in self.vertex_of_file.iter().zip(given).rev() {
            if let Some(vertex) = vertex
                && !value.is_nan()
            {
                file_values[self.file_of_vertex[*vertex as usize] as usize] = value;
            }
        }

        for EdgePoint { ends, fraction } in &self.added_vertices[given.len() - self.file_vertex_count..] {
            let [from, to] = ends.map(|end| file_values[end as usize]);
            file_values.push(from + fraction * (to - from));
        }
        self.file_of_vertex.iter().map(|&file_vertex| file_values[file_vertex as usize]).collect()
    }
}

/// A repair in progress. Vertices still have the file's numbers.
struct Repair<'a> {
    positions: &'a [DVec3],
    triangles: Vec<[u32; 3]>,
    /// For each vertex, whether it is a real point: finite, and not a scanner's mark for no return.
    is_valid: Vec<bool>,
    /// For each vertex, the one that it has been welded to, or else itself.
    representatives: Vec<u32>,
    warnings: Vec<String>,
}

impl<'a> Repair<'a> {
    fn new(positions: &'a [DVec3], triangles: Vec<[u32; 3]>, warnings: Vec<String>) -> Self {
        let is_valid = positions.iter().map(|position| position.is_finite()).collect();
        let representatives = (0..positions.len() as u32).collect();
        Self { positions, triangles, is_valid, representatives, warnings }
    }

    /// Adds a warning that gives `count`, unless that is zero.
    fn warn(&mut self, count: usize, what: &str) {
        if count > 0 {
            self.warnings.push(format!("{what}: {count}"));
        }
    }

    fn drop_empty_returns(&mut self) {
        let empty_returns = outliers::empty_returns(self.positions);
        self.warn(empty_returns.len(), "points at 0 0 0 left out, as a depth camera's marks for no return");
        for point in empty_returns {
            self.is_valid[point] = false;
        }
    }

    /// The number of valid vertices that `representatives` maps to another vertex.
    fn count_welded(&self, representatives: &[u32]) -> usize {
        let is_welded = |&vertex: &usize| representatives[vertex] as usize != vertex && self.is_valid[vertex];
        (0..self.positions.len()).filter(is_welded).count()
    }

    fn weld_equal_positions(&mut self, is_expected: bool) {
        self.representatives = first_at_each_position(self.positions);
        let welded = if is_expected { 0 } else { self.count_welded(&self.representatives) };
        self.warn(welded, "vertices welded to another at the same position (in a scene, weld=false keeps them apart)");
    }

    /// Applies the welds so far to the triangles, closes the cracks that remain, and drops the triangles that collapse.
    fn weld_triangles(&mut self, options: RepairOptions) {
        let triangles_before = self.triangles.len();
        renumber(&mut self.triangles, &self.representatives);

        if options.weld && options.crack_tolerance > 0.0 && !self.triangles.is_empty() {
            let across = first_across_cracks(self.positions, &self.triangles, options.crack_tolerance);
            let welded = self.count_welded(&across);
            self.warn(welded, "vertices welded across a crack (crack_tolerance=0 keeps them apart)");
            renumber(&mut self.triangles, &across);
            for representative in &mut self.representatives {
                *representative = across[*representative as usize];
            }
        }
        self.warn(triangles_before - self.triangles.len(), "collapsed triangles dropped");
    }

    /// For each point of a cloud, whether it is valid, not welded to another and not an outlier. Warns of outliers.
    fn used_points(&mut self) -> Vec<bool> {
        let is_distinct = |point: usize| self.representatives[point] as usize == point && self.is_valid[point];
        let mut is_used: Vec<bool> = (0..self.positions.len()).map(is_distinct).collect();

        let far_points = outliers::far_points(self.positions, &is_used);
        self.warn(far_points.len(), "stray points left out, far from all the rest");
        for point in far_points {
            is_used[point] = false;
        }
        is_used
    }

    /// For each vertex of a mesh, whether a triangle uses it. Warns of those that no triangle uses, even through a
    /// weld.
    fn used_vertices(&mut self) -> Vec<bool> {
        let mut is_used = vec![false; self.positions.len()];
        for &vertex in self.triangles.as_flattened() {
            is_used[vertex as usize] = true;
        }
        let unused = self.representatives.iter().filter(|&&representative| !is_used[representative as usize]).count();
        self.warn(unused, "vertices that no face uses");
        is_used
    }
}

/// Replaces each corner by its representative, and drops the triangles that this collapses.
fn renumber(triangles: &mut Vec<[u32; 3]>, representatives: &[u32]) {
    for corner in triangles.as_flattened_mut() {
        *corner = representatives[*corner as usize];
    }
    triangles.retain(|[a, b, c]| a != b && b != c && c != a);
}
