//! A triangle mesh. It may have several parts, holes, mixed winding and non-manifold edges.
//! With no triangles it is a point cloud.

use glam::{DVec3, Vec3};

use super::disjoint_sets::DisjointSets;

/// Vertex positions, and triangles that index them.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub positions: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    pub fn is_cloud(&self) -> bool {
        self.triangles.is_empty()
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [DVec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    /// The lowest and the highest corner of the mesh's bounding box.
    pub fn bounding_box(&self) -> [DVec3; 2] {
        Self::bounding_box_of(self.positions.iter().copied())
    }

    pub(super) fn bounding_box_of(positions: impl Iterator<Item = DVec3> + Clone) -> [DVec3; 2] {
        [positions.clone().fold(DVec3::INFINITY, DVec3::min), positions.fold(DVec3::NEG_INFINITY, DVec3::max)]
    }

    pub fn map_positions(&mut self, transform: impl Fn(DVec3) -> DVec3) {
        for position in &mut self.positions {
            *position = transform(*position);
        }
    }

    /// Adds the vertices and triangles of `other` after the mesh's own, without welding.
    pub fn append(&mut self, other: Self) {
        let first = self.positions.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
        self.positions.extend(other.positions);
    }

    /// The corners of each triangle, in single precision.
    pub fn triangle_corners(&self) -> Vec<[Vec3; 3]> {
        self.triangles.iter().map(|&triangle| self.corners(triangle).map(|corner| corner.as_vec3())).collect()
    }

    /// The vector that is normal to a triangle, and as long as its area.
    pub fn area_vector(&self, triangle: [u32; 3]) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a) / 2.0
    }

    pub fn area(&self) -> f64 {
        self.triangles.iter().map(|&triangle| self.area_vector(triangle).length()).sum()
    }

    /// For each vertex, the lowest-numbered vertex of its connected component.
    pub fn component_labels(&self) -> Vec<u32> {
        let mut components = DisjointSets::new(self.positions.len());
        for &[a, b, c] in &self.triangles {
            components.union(a as usize, b as usize);
            components.union(a as usize, c as usize);
        }
        components.labels()
    }
}
