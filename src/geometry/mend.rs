//! From what a file lists to a mesh or a cloud that operators can be built on.

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::ordering::morton_order;
use super::refine::split_edges;
use super::{Cancelled, Mesh, Polygons, Progress, position_key};

/// A surface with less area than this, scaled to the unit ball, is a line or a point.
const LEAST_AREA: f64 = 1e-12;

/// A point of a cloud is a stray if it lies so many times further out than 99 in 100 do.
const STRAY_DISTANCE: f64 = 20.0;

#[derive(Clone, Copy)]
pub struct Mending {
    /// Joins vertices at equal positions.
    pub weld: bool,
    /// Ignores the faces.
    pub as_points: bool,
}

impl Mending {
    pub const USUAL: Self = Self { weld: true, as_points: false };
}

/// A clean mesh, or a cloud if it has no triangles; and the way back to the file that it came from.
pub struct Mended {
    /// Centred, scaled to the unit ball, and ordered along a space-filling curve. Every vertex is used.
    pub mesh: Mesh,
    /// A position in the file is `centre + scale * position`.
    pub centre: DVec3,
    pub scale: f64,
    /// The file's own `file_vertices`, and then any that subdividing has added.
    pub file_positions: Vec<DVec3>,
    pub file_vertices: usize,
    pub file_colours: Vec<Vec3>,
    /// The two ends of the edge that each added vertex halves, as indices into `file_positions`.
    parents: Vec<[u32; 2]>,
    /// For each of `file_positions`, the mesh's vertex; `None` where it is left out.
    pub vertex_of_file: Vec<Option<u32>>,
    /// For each of the mesh's vertices, the first of `file_positions` that it stands for.
    pub file_of_vertex: Vec<u32>,
    /// A hash of the file's vertices and faces.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
}

impl Mended {
    /// Triangulates, welds, and drops collapsed and repeated faces.
    pub fn new(polygons: Polygons, Mending { weld, as_points }: Mending) -> Result<Self> {
        let is_cloud = as_points || polygons.arities.is_empty();
        let is_finite = |vertex: u32| polygons.positions[vertex as usize].is_finite();
        if let Some(vertex) = polygons.corners.iter().find(|&&vertex| !is_cloud && !is_finite(vertex)) {
            anyhow::bail!("vertex {vertex} has a non-finite coordinate, and a face uses it");
        }
        // Repeats are found before welding: where two parts touch, each keeps its own face.
        let (mut triangles, repeated) = if is_cloud { Default::default() } else { polygons.distinct_triangles() };
        let Polygons { positions, colours, corners, mut warnings, .. } = polygons;
        let mut report = |count: usize, what: &str| warnings.extend((count > 0).then(|| format!("{what}: {count}")));

        let vertices = 0..positions.len() as u32;
        let stand_ins = if weld { first_at_each_position(&positions) } else { vertices.clone().collect() };
        let is_own = |vertex: u32| stand_ins[vertex as usize] == vertex;
        let welded =
            vertices.clone().filter(|&vertex| !is_own(vertex) && positions[vertex as usize].is_finite()).count();
        report(welded, "vertices welded to another at the same position (weld=false keeps them apart)");
        report(repeated, "repeated faces dropped");
        triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = stand_ins[*corner as usize]);
        let before = triangles.len();
        triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        report(before - triangles.len(), "collapsed triangles dropped");
        ensure!(is_cloud || !triangles.is_empty(), "every face has collapsed to a line or a point");

        let mut is_used: Vec<bool> = vertices
            .clone()
            .map(|vertex| is_cloud && is_own(vertex) && positions[vertex as usize].is_finite())
            .collect();
        triangles.iter().flatten().for_each(|&vertex| is_used[vertex as usize] = true);
        let unused = stand_ins.iter().filter(|&&stand_in| !is_used[stand_in as usize]).count();
        report(
            unused,
            if is_cloud { "points left out for having no finite position" } else { "vertices that no face uses" },
        );
        let strays = if is_cloud { strays(&positions, &is_used) } else { Vec::new() };
        report(strays.len(), "stray points left out, far from all the rest");
        strays.into_iter().for_each(|stray| is_used[stray] = false);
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
            for ends in &halved {
                let parents = ends.map(|vertex| self.file_of_vertex[vertex as usize]);
                let [from, to] = parents.map(|parent| self.file_positions[parent as usize]);
                self.vertex_of_file.push(Some(self.file_of_vertex.len() as u32));
                self.file_of_vertex.push(self.file_positions.len() as u32);
                self.file_positions.push(from.midpoint(to));
                self.parents.push(parents);
            }
            if halved.is_empty() {
                break;
            }
        }
        if self.mesh.positions.len() > before { self.keep(|_| true) } else { Ok(()) }
    }

    /// From a value for each of the file's own vertices to one for each of the mesh's, by linear interpolation.
    /// Welded vertices take the first value that is not NaN, and one with none takes `missing`.
    pub fn spread(&self, given: &[f32], missing: f32) -> Vec<f32> {
        let mut by_file = vec![missing; given.len()];
        for (vertex, &value) in self.vertex_of_file.iter().zip(given).rev().filter(|(_, value)| !value.is_nan()) {
            vertex.inspect(|&vertex| by_file[self.file_of_vertex[vertex as usize] as usize] = value);
        }
        for &[from, to] in &self.parents {
            by_file.push(by_file[from as usize].midpoint(by_file[to as usize]));
        }
        self.file_of_vertex.iter().map(|&file_vertex| by_file[file_vertex as usize]).collect()
    }
}

/// Such as a scanner's mark for no return. One would shrink the rest to a dot, and add a huge triangle.
fn strays(positions: &[DVec3], is_used: &[bool]) -> Vec<usize> {
    const SAMPLES: usize = 4096;
    let used = || (0..positions.len()).filter(|&point| is_used[point]);
    let quantile = |share: f64, value: &dyn Fn(DVec3) -> f64| {
        let mut values: Vec<f64> =
            used().step_by(positions.len().div_ceil(SAMPLES)).map(|point| value(positions[point])).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.get((share * values.len() as f64) as usize).copied().unwrap_or(f64::NAN)
    };
    let centre = DVec3::from_array([0, 1, 2].map(|axis| quantile(0.5, &|position| position[axis])));
    let furthest = STRAY_DISTANCE * quantile(0.99, &|position| position.distance(centre));
    used().filter(|&point| furthest > 0.0 && positions[point].distance(centre) > furthest).collect()
}

/// For each position, the index of the first that equals it.
fn first_at_each_position(positions: &[DVec3]) -> Vec<u32> {
    let key = |index: u32| position_key(positions[index as usize]);
    let hash = |index: u32| xxh3_64(bytemuck::cast_slice(&key(index)));
    let mut keyed: Vec<(u64, u32)> =
        (0..positions.len() as u32).into_par_iter().map(|index| (hash(index), index)).collect();
    keyed.par_sort_unstable();
    let mut firsts: Vec<u32> = (0..positions.len() as u32).collect();
    for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
        for &(_, index) in alike[1..].iter().filter(|(_, index)| key(*index) == key(alike[0].1)) {
            firsts[index as usize] = alike[0].1;
        }
    }
    firsts
}
