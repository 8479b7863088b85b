//! A mesh as a solid is drawn: each vertex has one normal and one paint, so there are several along a crease or a seam.

use glam::Vec3;

use super::Mesh;
use super::paint::{Material, PaintedCorner, Paintwork};
use super::subdivide::split_edges;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DrawnVertex {
    pub normal: Vec3,
    pub paint: PaintedCorner,
}

#[derive(Clone, Default)]
pub struct DrawnMesh {
    pub mesh: Mesh,
    /// One for each of the mesh's positions. The three of a triangle have the same material.
    pub vertices: Vec<DrawnVertex>,
    pub materials: Vec<Material>,
}

impl DrawnMesh {
    /// `mesh` as it is drawn. With `paintwork`, that has the triangles.
    pub fn new(mesh: &Mesh, paintwork: Option<&Paintwork>) -> Self {
        let plain = PaintedCorner { uv: Default::default(), colour: Vec3::ONE, material: None };
        let triangles = paintwork.map_or(&mesh.triangles, |work| &work.triangles).clone();
        let whole = Mesh { positions: mesh.positions.clone(), triangles };
        let materials = paintwork.map_or(Vec::new(), |work| work.materials.clone());

        let mut drawn = Self { materials, ..Self::default() };
        // For each position, the two drawn vertices that were last made of it. Few have more that are shared.
        let mut latest = vec![[None; 2]; whole.positions.len()];
        let mut indices = Vec::with_capacity(3 * whole.triangles.len());
        for (corner, (&position, normal)) in
            whole.triangles.as_flattened().iter().zip(whole.corner_normals()).enumerate()
        {
            let vertex =
                DrawnVertex { normal, paint: paintwork.map_or(plain, |work| work.corners[corner / 3][corner % 3]) };
            let latest: &mut [Option<u32>; 2] = &mut latest[position as usize];
            let same = latest.iter().flatten().copied().find(|&index| drawn.vertices[index as usize] == vertex);
            indices.push(same.unwrap_or_else(|| {
                let index = drawn.vertices.len() as u32;
                drawn.vertices.push(vertex);
                drawn.mesh.positions.push(whole.positions[position as usize]);
                *latest = [Some(index), latest[0]];
                index
            }));
        }
        drawn.mesh.triangles = indices.as_chunks().0.to_vec();
        drawn
    }

    pub fn append(&mut self, other: Self) {
        let first_material = self.materials.len() as u32;
        for mut vertex in other.vertices {
            vertex.paint.material = vertex.paint.material.map(|material| first_material + material);
            self.vertices.push(vertex);
        }
        self.mesh.append(other.mesh);
        self.materials.extend(other.materials);
    }

    /// Halves edges until none is longer than `max_edge`, or there are `max_vertices` or more. It looks the same after.
    pub fn subdivide(&mut self, max_edge: f64, max_vertices: usize) {
        while self.vertices.len() < max_vertices
            && let Some(halved) = split_edges(&mut self.mesh, max_edge, &|_| true).filter(|halved| !halved.is_empty())
        {
            for ends in halved {
                let [from, to] = ends.map(|end| self.vertices[end as usize]);
                let uv = from.paint.uv.midpoint(to.paint.uv);
                let paint = PaintedCorner { uv, colour: from.paint.colour.midpoint(to.paint.colour), ..from.paint };
                self.vertices.push(DrawnVertex { normal: from.normal.midpoint(to.normal), paint });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3Swizzles, dvec3};

    use super::*;

    #[test]
    fn a_seam_parts_its_vertices_and_subdividing_keeps_each_point_at_its_place_in_the_texture() {
        let positions = vec![dvec3(0.0, 0.0, 0.0), dvec3(1.0, 0.0, 0.0), dvec3(1.0, 1.0, 0.0), dvec3(0.0, 1.0, 0.0)];
        let mesh = Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] };
        assert_eq!(DrawnMesh::new(&mesh, None).vertices.len(), 4);

        // The second triangle's texture is shifted by 5.
        let uv_of = |position: Vec3, material: u32| position.xy() + Vec2::splat(5.0 * material as f32);
        let corners = [0, 1].map(|material| {
            let painted = |position: glam::DVec3| PaintedCorner {
                uv: uv_of(position.as_vec3(), material),
                colour: Vec3::ONE,
                material: Some(material),
            };
            mesh.corners(mesh.triangles[material as usize]).map(painted)
        });
        let work = Paintwork { triangles: mesh.triangles.clone(), corners: corners.into(), materials: Vec::new() };
        let mut drawn = DrawnMesh::new(&mesh, Some(&work));
        assert_eq!(drawn.vertices.len(), 6);

        drawn.subdivide(0.2, usize::MAX);
        assert!(drawn.vertices.len() > 50);
        for (position, vertex) in drawn.mesh.positions.iter().zip(&drawn.vertices) {
            assert_eq!(vertex.paint.uv, uv_of(position.as_vec3(), vertex.paint.material.unwrap()));
        }
    }
}
