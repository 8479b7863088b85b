//! From polygons as a file lists them to a triangle mesh that operators can be built on.

use anyhow::{Result, ensure};
use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Mesh;
use super::ordering::morton_order;

/// A surface with less area than this, scaled to the unit ball, is a line or a point.
const LEAST_AREA: f64 = 1e-12;
/// Ears that cover a face to within this share of its area have covered it.
const AREA_TOLERANCE: f64 = 1e-9;

/// Vertices and faces in a file's own order and units. Every corner indexes `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polygons {
    pub positions: Vec<DVec3>,
    /// The corners of all faces, one face after another.
    pub corners: Vec<u32>,
    /// How many corners each face has; at least 3.
    pub arities: Vec<u32>,
    /// What the reader had to guess or skip.
    pub warnings: Vec<String>,
}

impl From<Mesh> for Polygons {
    fn from(mesh: Mesh) -> Self {
        let arities = vec![3; mesh.triangles.len()];
        Self { positions: mesh.positions, corners: mesh.triangles.into_flattened(), arities, warnings: Vec::new() }
    }
}

/// A clean mesh, and the way back to the file that it came from.
pub struct Mended {
    /// Centred, scaled to the unit ball, and ordered along a space-filling curve. Every vertex is used.
    pub mesh: Mesh,
    /// File units per unit of `mesh`.
    pub scale: f64,
    pub file_positions: Vec<DVec3>,
    /// For each of the file's vertices, the mesh's; `None` where no face uses it.
    pub vertex_of_file: Vec<Option<u32>>,
    /// For each of the mesh's vertices, the first of the file's that it stands for.
    pub file_of_vertex: Vec<u32>,
    /// A hash of the file's vertices and faces.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
}

impl Mended {
    /// Triangulates, drops collapsed and repeated faces, and with `weld` joins vertices at equal positions.
    pub fn new(polygons: Polygons, weld: bool) -> Result<Self> {
        let Polygons { positions, corners, arities, mut warnings } = polygons;
        let fingerprint = xxh3_64_with_seed(bytemuck::cast_slice(&corners), xxh3_64(bytemuck::cast_slice(&positions)));
        let mut report = |count: usize, what: &str| warnings.extend((count > 0).then(|| format!("{what}: {count}")));

        let stand_ins = if weld { first_at_each_position(&positions) } else { (0..positions.len() as u32).collect() };
        let welded = stand_ins.iter().zip(0..).filter(|&(&stand_in, vertex)| stand_in != vertex).count();
        report(welded, "vertices welded to another at the same position (weld=false keeps them apart)");

        // Repeats are found before welding: where two parts touch, each keeps its own face.
        let (mut triangles, repeated) = triangulate_distinct(&corners, &arities, &positions);
        report(repeated, "repeated faces dropped");
        triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = stand_ins[*corner as usize]);
        let before = triangles.len();
        triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        report(before - triangles.len(), "collapsed triangles dropped");
        ensure!(!triangles.is_empty(), "every face has collapsed to a line or a point");

        let mut is_used = vec![false; positions.len()];
        triangles.iter().flatten().for_each(|&vertex| is_used[vertex as usize] = true);
        let used: Vec<u32> = (0..positions.len() as u32).filter(|&vertex| is_used[vertex as usize]).collect();
        let (scaled, scale) = fit_unit_ball(used.iter().map(|&vertex| positions[vertex as usize]).collect())?;

        let order = morton_order(&scaled);
        let file_of_vertex: Vec<u32> = order.iter().map(|&index| used[index as usize]).collect();
        let mut renumbered = vec![None; positions.len()];
        for (&file_vertex, vertex) in file_of_vertex.iter().zip(0..) {
            renumbered[file_vertex as usize] = Some(vertex);
        }
        let vertex_of_file: Vec<_> = stand_ins.iter().map(|&stand_in| renumbered[stand_in as usize]).collect();
        report(vertex_of_file.iter().filter(|vertex| vertex.is_none()).count(), "vertices that no face uses");

        for corner in triangles.as_flattened_mut() {
            *corner = renumbered[*corner as usize].unwrap_or_default();
        }
        let mesh = Mesh { positions: order.iter().map(|&index| scaled[index as usize]).collect(), triangles };
        ensure!(
            mesh.area() > LEAST_AREA,
            "the faces have next to no area: their corners lie on lines, or its parts lie millions of times their size apart"
        );
        Ok(Self { mesh, scale, file_positions: positions, vertex_of_file, file_of_vertex, fingerprint, warnings })
    }
}

/// For each position, the index of the first that equals it. No tolerance, so units do not matter.
fn first_at_each_position(positions: &[DVec3]) -> Vec<u32> {
    let mut firsts = FxHashMap::default();
    // Adding zero turns -0 into +0.
    let bits = |position: DVec3| (position + 0.0).to_array().map(f64::to_bits);
    positions.iter().zip(0..).map(|(&position, index)| *firsts.entry(bits(position)).or_insert(index)).collect()
}

/// The triangles of all faces but those with the same corners as an earlier one, and how many those are.
fn triangulate_distinct(corners: &[u32], arities: &[u32], positions: &[DVec3]) -> (Vec<[u32; 3]>, usize) {
    let mut sorted_corners = corners.to_vec();
    let (mut faces_left, mut keys_left) = (corners, sorted_corners.as_mut_slice());
    let (mut triangles, mut seen) = (Vec::new(), FxHashSet::default());
    for &arity in arities {
        let face = faces_left.split_off(..arity as usize).unwrap_or_default();
        let key = keys_left.split_off_mut(..arity as usize).unwrap_or_default();
        key.sort_unstable();
        if seen.insert(&*key) {
            triangulate(face, positions, &mut triangles);
        }
    }
    (triangles, arities.len() - seen.len())
}

/// Centres and scales `points` into the unit ball, and gives the radius that they had.
fn fit_unit_ball(mut points: Vec<DVec3>) -> Result<(Vec<DVec3>, f64)> {
    let low = points.iter().copied().fold(DVec3::INFINITY, DVec3::min);
    let high = points.iter().copied().fold(DVec3::NEG_INFINITY, DVec3::max);
    let (centre, radius) = (low.midpoint(high), low.distance(high) / 2.0);
    ensure!((radius * radius).is_normal(), "the model is too large or too small to measure; rescale it");
    points.iter_mut().for_each(|point| *point = (*point - centre) / radius);
    Ok((points, radius))
}

/// Appends a face's triangles: a fan where the face is strictly convex, clipped ears elsewhere.
fn triangulate(face: &[u32], positions: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    let fan = face[1..].windows(2).map(|edge| [face[0], edge[0], edge[1]]);
    if face.len() == 3 {
        return triangles.extend(fan);
    }
    // Relative to one corner, so that far-away coordinates keep their digits.
    let points: Vec<DVec3> =
        face.iter().map(|&vertex| positions[vertex as usize] - positions[face[0] as usize]).collect();
    let point = |index: usize| points[index % points.len()];
    let area_vector: DVec3 = (0..points.len()).map(|index| point(index).cross(point(index + 1))).sum();
    let Some(normal) = area_vector.try_normalize() else {
        return triangles.extend(fan);
    };
    let turns_left =
        |index| (point(index + 1) - point(index)).cross(point(index + 2) - point(index + 1)).dot(normal) > 0.0;
    if (0..points.len()).all(turns_left) {
        return triangles.extend(fan);
    }

    let (across, up) = normal.any_orthonormal_pair();
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(points.iter().map(|point| [point.dot(across), point.dot(up)]), &[], &mut ears);
    let ears = ears.as_chunks::<3>().0;
    let covered: f64 = ears
        .iter()
        .map(|ear| ear.map(|corner| points[corner as usize]))
        .map(|[a, b, c]| (b - a).cross(c - a).dot(normal).abs())
        .sum();
    // A twisted face crosses itself when laid flat, and clipping it would leave a hole.
    if ears.len() < face.len() - 2 && (covered / area_vector.length() - 1.0).abs() > AREA_TOLERANCE {
        return triangles.extend(fan);
    }
    triangles.extend(ears.iter().map(|ear| ear.map(|corner| face[corner as usize])));
}
