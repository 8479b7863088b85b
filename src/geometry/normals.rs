//! Normals for shading, which are smooth where a mesh stands for a curved surface and sharp along its creases.
//!
//! A corner's normal is the mean of the faces round its vertex that lean little from its own face, weighted by area.
//! A mesh that has been refined keeps the normals of the coarse one, since its flat pieces would show as facets.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::Mesh;
use super::refine::EdgePoint;

/// Faces whose normals are further apart than this (as a cosine) meet at a crease. It is 40 degrees, so that a chamfer
/// of 45 stays sharp, and a cylinder with ten sides is round.
const CREASE_COSINE: f32 = 0.766;
/// Of a vertex with more faces than this, such as the tip of a cone, only so many count.
const MAX_FACES_PER_VERTEX: usize = 48;
/// Normals are found for this many triangles at a time, so that those of a large mesh are never all held unpacked.
const BATCH_TRIANGLES: usize = 1 << 14;

/// The faces round each vertex of a mesh.
pub(super) struct VertexFaces {
    /// Where each vertex's faces start in `around`, and then where the last one's end.
    starts: Vec<u32>,
    /// Indices into `faces`.
    around: Vec<u32>,
    /// Each face's unit normal and area.
    faces: Vec<(Vec3, f32)>,
}

impl VertexFaces {
    /// `scale` is about the size of the mesh, which keeps the areas in the range of `f32`.
    pub fn of(positions: &[DVec3], scale: f64, triangles: &[[u32; 3]]) -> Self {
        let mut starts = vec![0; positions.len() + 1];
        for &vertex in triangles.as_flattened() {
            starts[vertex as usize] += 1;
        }
        for vertex in 1..starts.len() {
            starts[vertex] += starts[vertex - 1];
        }

        // Each start is its vertex's end for now, and moves down as the faces are placed.
        let mut around = vec![0; 3 * triangles.len()];
        let mut faces = Vec::with_capacity(triangles.len());
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            let (normal, area) = ((b - a) / scale).cross((c - a) / scale).normalize_and_length();
            for &vertex in triangle {
                starts[vertex as usize] -= 1;
                around[starts[vertex as usize] as usize] = faces.len() as u32;
            }
            faces.push((normal.as_vec3(), area as f32));
        }
        Self { starts, around, faces }
    }

    /// The unit normal at `vertex` on a face with the unit normal `face`. The file's winding does not matter.
    fn normal_at(&self, vertex: u32, face: Vec3) -> Vec3 {
        let around = &self.around[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize];
        let mut sum = DVec3::ZERO;
        for &index in around.iter().step_by(around.len().div_ceil(MAX_FACES_PER_VERTEX).max(1)) {
            let (normal, area) = self.faces[index as usize];
            let cosine = normal.dot(face);
            if cosine.abs() > CREASE_COSINE {
                sum += (area * cosine.signum() * normal).as_dvec3();
            }
        }
        sum.try_normalize().map_or(face, DVec3::as_vec3)
    }

    /// A unit normal for each corner of each triangle of `fine`, whose vertices have this `ancestry` among these.
    pub fn corner_normals(self, fine: &Mesh, ancestry: impl Fn(u32) -> Ancestors + Sync) -> impl Iterator<Item = Vec3> {
        let normals = move |&triangle: &[u32; 3]| {
            let face = fine.area_vector(triangle).normalize_or(DVec3::Y).as_vec3();
            triangle.map(|vertex| {
                let ancestors = ancestry(vertex).0.into_iter().filter(|(_, weight)| *weight > 0.0);
                let sum: Vec3 = ancestors.map(|(ancestor, weight)| weight * self.normal_at(ancestor, face)).sum();
                sum.normalize_or(face)
            })
        };
        fine.triangles
            .chunks(BATCH_TRIANGLES)
            .flat_map(move |batch| batch.par_iter().map(&normals).collect::<Vec<_>>())
            .flatten()
    }
}

/// The vertices of a coarse mesh that a vertex of a refined one lies between, each with its weight.
#[derive(Clone, Copy)]
pub(super) struct Ancestors([(u32, f32); 3]);

impl Ancestors {
    /// The ancestors of a vertex of the coarse mesh itself.
    pub fn own(vertex: u32) -> Self {
        Self([(vertex, 1.0), (vertex, 0.0), (vertex, 0.0)])
    }

    /// The ancestors of each vertex that was `added` after the first `coarse_count`.
    pub fn of_added(added: &[EdgePoint], coarse_count: usize) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::with_capacity(added.len());
        for &EdgePoint { ends, fraction } in added {
            let of_end =
                |end: u32| (end as usize).checked_sub(coarse_count).map_or(Self::own(end), |index| found[index]);
            let [from, to] = ends.map(of_end);
            found.push(from.towards(to, fraction as f32));
        }
        found
    }

    /// Keeps the three heaviest, which are all that there are unless an edge has been flipped.
    fn towards(self, other: Self, fraction: f32) -> Self {
        let mut merged = [(0, 0.0); 6];
        let shares = [(self, 1.0 - fraction), (other, fraction)];
        let weighted =
            shares.into_iter().flat_map(|(side, share)| side.0.map(|(vertex, weight)| (vertex, share * weight)));
        for (place, (vertex, weight)) in weighted.enumerate() {
            let place = merged[..place].iter().position(|(earlier, _)| *earlier == vertex).unwrap_or(place);
            merged[place] = (vertex, merged[place].1 + weight);
        }
        merged.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        Self([merged[0], merged[1], merged[2]])
    }
}

impl Mesh {
    /// A unit normal for each corner of each triangle, on the side that the triangle faces.
    pub fn corner_normals(&self) -> impl Iterator<Item = Vec3> {
        VertexFaces::of(&self.positions, 1.0, &self.triangles).corner_normals(self, Ancestors::own)
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use glam::dvec3;

    use super::*;
    use crate::geometry::{RepairOptions, RepairedMesh};

    /// A closed prism round the y axis, whose corners lie on the unit circle.
    fn prism(sides: u32) -> Mesh {
        let mut mesh = Mesh { positions: vec![DVec3::NEG_Y, DVec3::Y], triangles: Vec::new() };
        for side in 0..sides {
            let (z, x) = (TAU * f64::from(side) / f64::from(sides)).sin_cos();
            mesh.positions.extend([dvec3(x, -1.0, z), dvec3(x, 1.0, z)]);
            let [low, next] = [side, (side + 1) % sides].map(|side| 2 + 2 * side);
            mesh.triangles.extend([
                [0, low, next],
                [1, next + 1, low + 1],
                [low, low + 1, next + 1],
                [low, next + 1, next],
            ]);
        }
        mesh
    }

    /// The largest angle in degrees between a corner's normal and the true one of a closed cylinder.
    fn largest_error(mesh: &Mesh, normals: impl Iterator<Item = Vec3>) -> f32 {
        let error = |(index, normal): (usize, Vec3)| {
            let triangle = mesh.triangles[index / 3];
            let is_cap = mesh.area_vector(triangle).normalize().y.abs() > 0.5;
            let exact = if is_cap { Vec3::Y } else { mesh.corners(triangle)[index % 3].as_vec3().with_y(0.0) };
            normal.angle_between(exact).min(normal.angle_between(-exact)).to_degrees()
        };
        normals.enumerate().map(error).fold(0.0, f32::max)
    }

    #[test]
    fn a_cylinder_is_round_at_its_side_and_sharp_at_its_rims_however_it_is_wound() {
        // A flat side would be out by 11 degrees.
        let mut mesh = prism(16);
        assert!(largest_error(&mesh, mesh.corner_normals()) < 4.0);
        for triangle in mesh.triangles.iter_mut().step_by(3) {
            triangle.reverse();
        }
        assert!(largest_error(&mesh, mesh.corner_normals()) < 4.0);
    }

    #[test]
    fn a_prism_with_eight_sides_keeps_its_flat_faces() {
        let mesh = prism(8);
        for (index, normal) in mesh.corner_normals().enumerate() {
            assert!(normal.abs_diff_eq(mesh.area_vector(mesh.triangles[index / 3]).normalize().as_vec3(), 1e-5));
        }
    }

    #[test]
    fn a_refined_cylinder_stays_round() {
        let mut repaired = RepairedMesh::new(prism(16).into(), RepairOptions::DEFAULT).unwrap();
        repaired.subdivide(0.0, 3, usize::MAX, &|_| true).unwrap();
        assert!(largest_error(&repaired.mesh, repaired.corner_normals()) < 4.0);
        assert!(largest_error(&repaired.mesh, repaired.mesh.corner_normals()) > 7.0);
    }
}
