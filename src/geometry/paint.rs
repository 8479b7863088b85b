//! What a file says a surface looks like: materials, textures and colours. It is only drawn, and never simulated.

use std::sync::Arc;

use glam::{Vec2, Vec3};

/// A picture that is wrapped round a surface.
#[derive(Debug, PartialEq)]
pub struct Texture {
    /// The width and the height of the first level.
    pub size: [u32; 2],
    /// The picture, and then copies that halve in size down to one pixel. Each has four bytes a pixel,
    /// from the top left.
    pub levels: Vec<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// In linear light.
    pub colour: Vec3,
    /// From 0 for a mirror to 1 for chalk.
    pub roughness: f32,
    /// 1 for a metal, and otherwise 0.
    pub metallic: f32,
    /// A texture whose sRGB colours multiply `colour`.
    pub colour_map: Option<Arc<Texture>>,
    /// A texture whose green multiplies `roughness`, and whose blue multiplies `metallic`.
    pub finish_map: Option<Arc<Texture>>,
    /// Whether the surface has holes where the colour map is mostly transparent.
    pub has_holes: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self { colour: Vec3::ONE, roughness: 0.5, metallic: 0.0, colour_map: None, finish_map: None, has_holes: false }
    }
}

/// The materials of a file's faces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paint {
    pub materials: Vec<Material>,
    /// For each face, an index into `materials`, if it has one. Empty if none has.
    pub face_materials: Vec<Option<u32>>,
    /// For each corner of each face, its place in the textures, from (0, 0) at their top left. Empty if there are none.
    pub corner_uvs: Vec<Vec2>,
    /// For each vertex, a factor on the colour, in linear light. Empty if there are none.
    pub vertex_colours: Vec<Vec3>,
}

impl Paint {
    /// Says so if there is a texture, and no coordinates to lay it out by.
    pub fn warning(&self) -> Option<String> {
        let has_texture = self.materials.iter().any(|material| material.colour_map.is_some());
        let has_coordinates = self.corner_uvs.array_windows().any(|[a, b]| a != b);
        (has_texture && !has_coordinates)
            .then(|| "a texture shows as one colour, since the faces have no texture coordinates".to_owned())
    }

    /// The paint of a file that has nothing but these sRGB `colours` at its vertices.
    pub fn of_vertex_colours(colours: &[Vec3]) -> Self {
        Self { vertex_colours: colours.iter().map(|colour| colour.map(linear_from_srgb)).collect(), ..Self::default() }
    }
}

/// A corner of a painted triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PaintedCorner {
    pub uv: Vec2,
    /// The material's colour times the vertex's, in linear light.
    pub colour: Vec3,
    /// An index into [`Paintwork::materials`]. With none, the corner has the colour of whatever it is a part of.
    pub material: Option<u32>,
}

/// A file's own triangles with their paint. They index the positions of a mesh that is kept beside this.
#[derive(Clone, Debug, Default)]
pub struct Paintwork {
    pub triangles: Vec<[u32; 3]>,
    /// The corners of each of `triangles`.
    pub corners: Vec<[PaintedCorner; 3]>,
    pub materials: Vec<Material>,
}

impl Paintwork {
    /// This paintwork, with each vertex given the number that `renumbered` finds for it.
    /// A triangle is dropped if that finds none for a corner, or the same for two.
    pub(super) fn renumbered(&self, renumbered: impl Fn(u32) -> Option<u32>) -> Self {
        let kept = |(&[a, b, c], corners): (&[u32; 3], &[PaintedCorner; 3])| {
            let [a, b, c] = [renumbered(a)?, renumbered(b)?, renumbered(c)?];
            (a != b && b != c && c != a).then_some(([a, b, c], *corners))
        };
        let (triangles, corners) = self.triangles.iter().zip(&self.corners).filter_map(kept).unzip();
        Self { triangles, corners, materials: self.materials.clone() }
    }
}

/// Decodes one channel, from 0 to 1.
pub fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Encodes one channel, from 0 to 1.
pub fn srgb_from_linear(value: f32) -> f32 {
    if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
