//! A triangle mesh in the form that the renderer uploads.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use crate::geometry::{DrawnMesh, Material, Mesh, Texture};

#[derive(Default)]
pub struct Surface {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// A normal for each corner of each triangle, in 127ths.
    pub normals: Vec<[i8; 4]>,
    /// Each vertex's displacement where the field's value is 1. Empty if the field does not displace the mesh.
    pub relief: Vec<Vec3>,
    /// Each vertex's material. Empty if none has one.
    pub paint: Vec<VertexPaint>,
    /// The runs of triangles that share their textures. Empty if there is no paint.
    pub parts: Vec<Part>,
    /// For a field's mesh, the same shape in its file's materials, which the natural look shows.
    pub natural: Option<Arc<Surface>>,
}

/// `view/solid.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct VertexPaint {
    pub uv: Vec2,
    pub colour: [u8; 4],
    pub finish: [u8; 4],
}

pub struct Part {
    pub triangles: Range<usize>,
    /// The colour map and the finish map of a [`Material`].
    pub maps: [Option<Arc<Texture>>; 2],
}

impl Surface {
    pub fn from_mesh(mesh: &Mesh) -> Self {
        Self::with_normals(mesh, mesh.corner_normals())
    }

    /// `normals` has one for each corner of each triangle.
    pub fn with_normals(mesh: &Mesh, normals: impl IntoIterator<Item = Vec3>) -> Self {
        Self {
            positions: mesh.positions.iter().map(|position| position.as_vec3()).collect(),
            triangles: mesh.triangles.clone(),
            normals: normals.into_iter().map(Self::pack_normal).collect(),
            ..Self::default()
        }
    }

    /// A unit normal as an entry of [`Self::normals`].
    pub fn pack_normal(normal: Vec3) -> [i8; 4] {
        (normal * f32::from(i8::MAX)).round().extend(0.0).as_i8vec4().to_array()
    }

    pub fn unpack_normal(packed: [i8; 4]) -> Vec3 {
        Vec4::from_array(packed.map(f32::from)).truncate() / f32::from(i8::MAX)
    }

    /// The vertices keep their order.
    pub fn from_drawn(DrawnMesh { mut mesh, vertices, materials }: DrawnMesh) -> Self {
        let material_of =
            |vertex: u32| vertices[vertex as usize].paint.material.map(|index| &materials[index as usize]);
        let maps_of = |triangle: &[u32; 3]| {
            material_of(triangle[0])
                .map_or([None; 2], |material| [material.colour_map.as_ref(), material.finish_map.as_ref()])
        };
        let addresses_of = |triangle: &[u32; 3]| maps_of(triangle).map(|map| map.map(Arc::as_ptr));
        mesh.triangles.sort_by_key(addresses_of);

        let normals = mesh.triangles.iter().flat_map(|&triangle| {
            let face = mesh.area_vector(triangle).normalize_or_zero().as_vec3();
            triangle
                .map(|vertex| vertices[vertex as usize].normal)
                .map(|normal| normal.normalize_or(face) * normal.dot(face).signum())
        });
        let mut surface = Self::with_normals(&mesh, normals);
        if materials.is_empty() {
            return surface;
        }

        for (vertex, index) in vertices.iter().zip(0..) {
            surface.paint.push(VertexPaint::new(vertex.paint.uv, vertex.paint.colour, material_of(index)));
        }
        for run in mesh.triangles.chunk_by(|a, b| addresses_of(a) == addresses_of(b)) {
            let first = surface.parts.last().map_or(0, |part| part.triangles.end);
            surface
                .parts
                .push(Part { triangles: first..first + run.len(), maps: maps_of(&run[0]).map(Option::<&_>::cloned) });
        }
        surface
    }
}

impl VertexPaint {
    fn new(uv: Vec2, colour: Vec3, material: Option<&Material>) -> Self {
        let Some(material) = material else { return Self::zeroed() };
        let bytes = |values: Vec4| (values.saturate() * f32::from(u8::MAX)).round().as_u8vec4().to_array();
        let finish = Vec4::new(material.roughness, material.metallic, material.has_holes.into(), 0.0);
        Self { uv, colour: bytes(colour.max(Vec3::ZERO).sqrt().extend(1.0)), finish: bytes(finish) }
    }
}
