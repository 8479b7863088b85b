//! From what a file lists to a mesh or a cloud that operators can be built on.

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::ordering::morton_order;
use super::refine::{Parents, Resolution, refine};
use super::subdivide::split_edges;
use super::weld::{first_across_cracks, first_at_each_position};
use super::{Cancelled, Mesh, Polygons, Progress, strays};
use crate::columns::ColumnReport;

/// A surface with less area than this, scaled to the unit ball, is a line or a point.
const LEAST_AREA: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Mending {
    /// Joins vertices at equal positions.
    pub weld: bool,
    /// While welding, cracks up to this share of the model's diagonal are closed too.
    pub crack_tolerance: f64,
    /// Ignores the faces.
    pub as_points: bool,
}

impl Mending {
    pub const USUAL: Self = Self { weld: true, crack_tolerance: 1e-6, as_points: false };
}

/// A clean mesh, or a cloud if it has no triangles; and the way back to the file that it came from.
pub struct Mended {
    /// Centred, scaled to the unit ball, and ordered along a space-filling curve. Every vertex is used.
    pub mesh: Mesh,
    /// A position in the file is `centre + scale * position`.
    pub centre: DVec3,
    pub scale: f64,
    /// The file's own `file_vertices`, and then any that subdividing or refining has added.
    pub file_positions: Vec<DVec3>,
    pub file_vertices: usize,
    pub file_colours: Vec<Vec3>,
    /// The edge that each added vertex splits, with its ends as indices into `file_positions`.
    parents: Vec<Parents>,
    /// For each of `file_positions`, the mesh's vertex; `None` where it is left out.
    pub vertex_of_file: Vec<Option<u32>>,
    /// For each of the mesh's vertices, the first of `file_positions` that it stands for.
    pub file_of_vertex: Vec<u32>,
    /// A hash of the file's vertices and faces.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
    /// Set where the file is a table.
    pub table: Option<ColumnReport>,
}

impl Mended {
    /// Triangulates, welds, and drops collapsed and repeated faces.
    pub fn new(polygons: Polygons, Mending { weld, crack_tolerance, as_points }: Mending) -> Result<Self> {
        let is_cloud = as_points || polygons.arities.is_empty();
        let is_finite = |vertex: u32| polygons.positions[vertex as usize].is_finite();
        if let Some(vertex) = polygons.corners.iter().find(|&&vertex| !is_cloud && !is_finite(vertex)) {
            anyhow::bail!("vertex {vertex} has a non-finite coordinate, and a face uses it");
        }
        // Repeats are found before welding: where two parts touch, each keeps its own face.
        let (mut triangles, repeated) = if is_cloud { Default::default() } else { polygons.distinct_triangles() };
        let Polygons { positions, colours, corners, arities, mut warnings, table } = polygons;
        let mut report = |count: usize, what: &str| warnings.extend((count > 0).then(|| format!("{what}: {count}")));

        let vertices = 0..positions.len() as u32;
        let mut is_wanted: Vec<bool> = positions.iter().map(|position| position.is_finite()).collect();
        if is_cloud {
            report(
                is_wanted.iter().filter(|is_wanted| !**is_wanted).count(),
                "points left out for having no finite position",
            );
        }
        if arities.is_empty() {
            let empty_returns = strays::empty_returns(&positions);
            report(empty_returns.len(), "points at 0 0 0 left out, as a depth camera's marks for no return");
            for point in empty_returns {
                is_wanted[point] = false;
            }
        }

        let mut stand_ins = if weld { first_at_each_position(&positions) } else { vertices.clone().collect() };
        let count_moved = |stand_ins: &[u32]| {
            vertices
                .clone()
                .filter(|&vertex| stand_ins[vertex as usize] != vertex && is_wanted[vertex as usize])
                .count()
        };
        report(
            count_moved(&stand_ins),
            "vertices welded to another at the same position (weld=false keeps them apart)",
        );
        report(repeated, "repeated faces dropped");
        let before = triangles.len();
        renumber(&mut triangles, &stand_ins);
        if weld && crack_tolerance > 0.0 && !triangles.is_empty() {
            let across = first_across_cracks(&positions, &triangles, crack_tolerance);
            report(count_moved(&across), "vertices welded across a crack (crack_tolerance=0 keeps them apart)");
            renumber(&mut triangles, &across);
            for stand_in in &mut stand_ins {
                *stand_in = across[*stand_in as usize];
            }
        }
        report(before - triangles.len(), "collapsed triangles dropped");
        ensure!(is_cloud || !triangles.is_empty(), "every face has collapsed to a line or a point");

        let is_a_point = |vertex: u32| is_cloud && stand_ins[vertex as usize] == vertex && is_wanted[vertex as usize];
        let mut is_used: Vec<bool> = vertices.clone().map(is_a_point).collect();
        if is_cloud {
            let strays = strays::far_points(&positions, &is_used);
            report(strays.len(), "stray points left out, far from all the rest");
            for stray in strays {
                is_used[stray] = false;
            }
        } else {
            for &vertex in triangles.as_flattened() {
                is_used[vertex as usize] = true;
            }
            report(
                stand_ins.iter().filter(|&&stand_in| !is_used[stand_in as usize]).count(),
                "vertices that no face uses",
            );
        }
        let mut mended = Self {
            fingerprint: xxh3_64_with_seed(bytemuck::cast_slice(&corners), xxh3_64(bytemuck::cast_slice(&positions))),
            mesh: Mesh { positions: Vec::new(), triangles },
            centre: DVec3::ZERO,
            scale: 1.0,
            file_vertices: positions.len(),
            file_positions: positions,
            file_colours: colours,
            parents: Vec::new(),
            vertex_of_file: stand_ins.iter().copied().map(Some).collect(),
            file_of_vertex: vertices.collect(),
            warnings,
            table,
        };
        mended.keep(|vertex| is_used[vertex])?;
        Ok(mended)
    }

    /// Leaves out the other vertices with their triangles, and fits and orders what is left anew.
    pub fn keep(&mut self, is_kept: impl Fn(usize) -> bool) -> Result<()> {
        let kept: Vec<usize> = (0..self.file_of_vertex.len()).filter(|&vertex| is_kept(vertex)).collect();
        let positions = kept.iter().map(|&vertex| self.file_positions[self.file_of_vertex[vertex] as usize]).collect();
        let mut mesh = Mesh { positions, triangles: Vec::new() };
        let [low, high] = mesh.extent();
        ensure!(kept.len() > 1 && low != high, "it needs points in at least two places");
        (self.centre, self.scale) = (low.midpoint(high), low.distance(high) / 2.0);
        ensure!((self.scale * self.scale).is_normal(), "the model is too large or too small to measure; rescale it");
        mesh.map_positions(|position| (position - self.centre) / self.scale);

        let order = morton_order(&mesh.positions);
        let mut renumbered = vec![None; self.file_of_vertex.len()];
        for (&index, vertex) in order.iter().zip(0..) {
            renumbered[kept[index as usize]] = Some(vertex);
        }
        let number = |vertex: u32| renumbered[vertex as usize];
        self.file_of_vertex = order.iter().map(|&index| self.file_of_vertex[kept[index as usize]]).collect();
        self.vertex_of_file.iter_mut().for_each(|vertex| *vertex = vertex.and_then(number));
        mesh.positions = order.iter().map(|&index| mesh.positions[index as usize]).collect();
        mesh.triangles =
            self.mesh.triangles.iter().filter_map(|&[a, b, c]| Some([number(a)?, number(b)?, number(c)?])).collect();
        mesh.triangles.par_sort_unstable_by_key(|&[a, b, _]| u64::from(a) << 32 | u64::from(b));
        ensure!(
            mesh.is_cloud() || mesh.area() > LEAST_AREA,
            "the faces have next to no area: their corners lie on lines, or its parts lie millions of times their size apart"
        );
        self.mesh = mesh;
        Ok(())
    }

    /// Halves the edges longer than `longest`, for at most so many `rounds`. The surface keeps its shape.
    /// It stops early once there are `most_vertices`.
    pub fn subdivide(&mut self, longest: f64, rounds: usize, most_vertices: usize, progress: Progress) -> Result<()> {
        let before = self.mesh.positions.len();
        for _ in 0..rounds {
            let halved = if self.mesh.positions.len() < most_vertices {
                split_edges(&mut self.mesh, longest, progress).ok_or(Cancelled)?
            } else {
                Vec::new()
            };
            if halved.is_empty() {
                break;
            }
            self.note_added(halved.into_iter().map(|ends| Parents { ends, share: 0.5 }));
        }
        if self.mesh.positions.len() > before { self.keep(|_| true) } else { Ok(()) }
    }

    /// Adds the vertices that `resolution` asks for, at most `max_added`. The surface keeps its shape.
    pub fn refine(&mut self, resolution: &Resolution, max_added: usize, progress: Progress) -> Result<()> {
        let added = refine(&mut self.mesh, resolution, max_added, progress)?;
        if added.is_empty() {
            return Ok(());
        }
        self.note_added(added);
        self.keep(|_| true)
    }

    /// Gives the vertices that were appended to the mesh their numbers after the file's own.
    fn note_added(&mut self, added: impl IntoIterator<Item = Parents>) {
        for Parents { ends, share } in added {
            let ends = ends.map(|vertex| self.file_of_vertex[vertex as usize]);
            let [from, to] = ends.map(|end| self.file_positions[end as usize]);
            self.vertex_of_file.push(Some(self.file_of_vertex.len() as u32));
            self.file_of_vertex.push(self.file_positions.len() as u32);
            // An exact middle keeps the last bits, and so the order, that stored checkpoints were made with.
            self.file_positions.push(if share == 0.5 { from.midpoint(to) } else { from + share * (to - from) });
            self.parents.push(Parents { ends, share });
        }
    }

    /// From values for the first of `file_positions` to one for each of the mesh's vertices, by linear interpolation.
    /// Welded vertices take the first value that is not NaN, and one with none takes `missing`.
    pub fn spread(&self, given: &[f64], missing: f64) -> Vec<f64> {
        let mut by_file = vec![missing; given.len()];
        for (vertex, &value) in self.vertex_of_file.iter().zip(given).rev().filter(|(_, value)| !value.is_nan()) {
            if let Some(vertex) = vertex {
                by_file[self.file_of_vertex[*vertex as usize] as usize] = value;
            }
        }
        for Parents { ends, share } in &self.parents[given.len() - self.file_vertices..] {
            let [from, to] = ends.map(|end| by_file[end as usize]);
            by_file.push(from + share * (to - from));
        }
        self.file_of_vertex.iter().map(|&file_vertex| by_file[file_vertex as usize]).collect()
    }
}

/// Replaces each corner by its stand-in, and drops the triangles that this collapses.
fn renumber(triangles: &mut Vec<[u32; 3]>, stand_ins: &[u32]) {
    for corner in triangles.as_flattened_mut() {
        *corner = stand_ins[*corner as usize];
    }
    triangles.retain(|[a, b, c]| a != b && b != c && c != a);
}
