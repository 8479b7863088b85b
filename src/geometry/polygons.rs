//! Polygons as a file lists them, and their triangulation: fans for convex faces, and ear clipping for the rest.

use glam::{DVec3, Vec3};

use super::Mesh;
use super::ordering::sort_by_edge;
use super::paint::{Material, Paint, PaintedCorner, Paintwork};
use crate::columns::ColumnReport;

/// Ears that cover a face to within this fraction of its area have covered it.
const AREA_TOLERANCE: f64 = 1e-9;

/// Vertices and faces in a file's own order and units. With no faces, it is a point cloud.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polygons {
    pub positions: Vec<DVec3>,
    /// A colour for each position, with channels from 0 to 1; or none at all.
    pub colours: Vec<Vec3>,
    /// The corners of all faces, one face after another. Each indexes `positions`.
    pub corners: Vec<u32>,
    /// How many corners each face has; at least 3.
    pub arities: Vec<u32>,
    /// What the faces look like, if the file says more than `colours` does.
    pub paint: Option<Paint>,
    /// Whether the format repeats a vertex at every seam and crease, so that welding those is not worth a warning.
    pub repeats_vertices: bool,
    /// What the reader had to guess or skip.
    pub warnings: Vec<String>,
    /// How the columns were read, where the file is a table.
    pub table: Option<ColumnReport>,
}

impl From<Mesh> for Polygons {
    fn from(mesh: Mesh) -> Self {
        let arities = vec![3; mesh.triangles.len()];
        Self { positions: mesh.positions, corners: mesh.triangles.into_flattened(), arities, ..Self::default() }
    }
}

/// A key for hashing, which is equal exactly for equal positions. There is no tolerance, so units do not matter.
pub fn position_key(position: DVec3) -> [u64; 3] {
    // Adding zero turns -0 into +0.
    (position + 0.0).to_array().map(f64::to_bits)
}

impl Polygons {
    /// The peak memory, in bytes, that it takes to repair these polygons and make them ready to be drawn.
    pub fn bytes_to_repair(&self) -> f64 {
        const PER_VERTEX: f64 = 150.0;
        const PER_CORNER: f64 = 60.0;
        const PER_PAINTED_CORNER: f64 = 110.0;
        let is_painted = self.paint.is_some() || !self.colours.is_empty();
        let per_corner = PER_CORNER + if is_painted { PER_PAINTED_CORNER } else { 0.0 };
        self.positions.len() as f64 * PER_VERTEX + self.corners.len() as f64 * per_corner
    }

    /// Appends a face. One with fewer than three corners is left out.
    pub fn add_face(&mut self, corners: &[u32]) {
        if corners.len() >= 3 {
            self.corners.extend(corners);
            self.arities.push(corners.len() as u32);
        }
    }

    /// The faces as triangles with their paint, if the file has materials or colours.
    pub(super) fn paintwork(&self) -> Option<Paintwork> {
        let of_colours =
            (self.paint.is_none() && !self.colours.is_empty()).then(|| Paint::of_vertex_colours(&self.colours));
        let paint = self.paint.as_ref().or(of_colours.as_ref())?;
        let mut work = Paintwork { materials: paint.materials.clone(), ..Paintwork::default() };
        // A face with colours and no material gets a white one.
        let fallback = (!paint.vertex_colours.is_empty()).then_some(work.materials.len() as u32);
        work.materials.push(Material::default());

        let mut first = 0;
        for (face, &arity) in self.arities.iter().enumerate() {
            let vertices = &self.corners[first..first + arity as usize];
            let material = paint.face_materials.get(face).copied().flatten().or(fallback);
            let colour = material.map_or(Vec3::ONE, |index| work.materials[index as usize].colour);
            let painted = |corner: usize| PaintedCorner {
                uv: paint.corner_uvs.get(first + corner).copied().unwrap_or_default(),
                colour: colour * paint.vertex_colours.get(vertices[corner] as usize).unwrap_or(&Vec3::ONE),
                material,
            };
            triangulate(vertices, &self.positions, |corners| {
                work.triangles.push(corners.map(|corner| vertices[corner]));
                work.corners.push(corners.map(painted));
            });
            first += arity as usize;
        }
        Some(work)
    }

    /// The triangles of the faces that do not have the same corners as an earlier one, and of those that do. Also counts
    /// the latter faces.
    pub(super) fn distinct_triangles(&self) -> ([Vec<[u32; 3]>; 2], usize) {
        let mut starts = vec![0];
        for &arity in &self.arities {
            starts.push(starts[starts.len() - 1] + arity as usize);
        }
        let span = |face: u32| starts[face as usize]..starts[face as usize + 1];
        let faces = 0..self.arities.len() as u32;

        let mut sorted = self.corners.clone();
        for face in faces.clone() {
            sorted[span(face)].sort_unstable();
        }
        // Faces with the same corners share the edge between their two lowest.
        let lowest_two = |face: u32| ([sorted[span(face)][0], sorted[span(face)][1]], face);
        let mut is_repeat = vec![false; self.arities.len()];
        for candidates in
            sort_by_edge(faces.clone().map(lowest_two), self.positions.len()).chunk_by_mut(|a, b| a.0 == b.0)
        {
            candidates.sort_by_key(|(_, face)| &sorted[span(*face)]);
            for [(_, before), (_, face)] in candidates.array_windows() {
                is_repeat[*face as usize] = sorted[span(*before)] == sorted[span(*face)];
            }
        }

        let mut triangles = [Vec::new(), Vec::new()];
        for face in faces {
            let vertices = &self.corners[span(face)];
            let list = &mut triangles[usize::from(is_repeat[face as usize])];
            triangulate(vertices, &self.positions, |corners| list.push(corners.map(|corner| vertices[corner])));
        }
        (triangles, is_repeat.iter().filter(|is_repeat| **is_repeat).count())
    }
}

/// Gives `add` each of a face's triangles, as indices into `face`: clipped ears where the face needs and allows them,
/// and otherwise a fan.
fn triangulate(face: &[u32], positions: &[DVec3], mut add: impl FnMut([usize; 3])) {
    if face.len() > 3
        && let Some(ears) = clip_ears(face, positions)
    {
        for ear in ears.as_chunks::<3>().0 {
            add(ear.map(|corner| corner as usize));
        }
    } else {
        for corner in 2..face.len() {
            add([0, corner - 1, corner]);
        }
    }
}

/// The ears of a face, as three indices into `face` for each.
///
/// Returns `None` where a fan is better: for a face that is strictly convex, has no area, or is twisted.
fn clip_ears(face: &[u32], positions: &[DVec3]) -> Option<Vec<u32>> {
    // Relative to one corner, so that far-away coordinates keep their digits.
    let points: Vec<DVec3> =
        face.iter().map(|&vertex| positions[vertex as usize] - positions[face[0] as usize]).collect();
    let point = |index: usize| points[index % points.len()];
    let double_area_vector: DVec3 = (0..points.len()).map(|index| point(index).cross(point(index + 1))).sum();
    let normal = double_area_vector.try_normalize()?;
    let turns_left =
        |index| (point(index + 1) - point(index)).cross(point(index + 2) - point(index + 1)).dot(normal) > 0.0;
    if (0..points.len()).all(turns_left) {
        return None;
    }

    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let projected = points.iter().map(|point| [point.dot(tangent), point.dot(bitangent)]);
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(projected, &[], &mut ears);

    // A twisted face crosses itself when laid flat, and clipping it would leave a hole.
    let double_area = |ear: &[u32; 3]| {
        let [a, b, c] = ear.map(|corner| points[corner as usize]);
        (b - a).cross(c - a).dot(normal).abs()
    };
    let covered: f64 = ears.as_chunks::<3>().0.iter().map(double_area).sum();
    let lacks_ears = ears.len() / 3 < face.len() - 2;
    let is_twisted = lacks_ears && (covered / double_area_vector.length() - 1.0).abs() > AREA_TOLERANCE;
    (!is_twisted).then_some(ears)
}
