//! What a stepper publishes to be drawn.

use std::sync::Arc;

use glam::{DVec3, Mat4, Vec3};

use crate::geometry::Mesh;

/// An array of `f32`, wherever it lives.
#[derive(Clone)]
pub enum Values {
    /// The renderer uploads it when it sees a new allocation.
    Host(Arc<Vec<f32>>),
    /// The renderer binds the buffer as it is.
    Device(wgpu::Buffer),
}

impl From<Vec<f32>> for Values {
    fn from(values: Vec<f32>) -> Self {
        Self::Host(Arc::new(values))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointLook {
    /// Lit spheres, or in the natural look a liquid whose particles are `spacing` apart.
    /// Its foam follows the first field, which is a speed.
    Liquid { spacing: f32 },
    /// Lights that add up. They flash with the first field while that or a categorical one is shown.
    Glow,
    /// Samples of a surface, lit as that surface.
    Cloud,
    /// Matter in space, which glows with a radiant field. Each point's fourth float is its radius over the layer's,
    /// or zero to hide it. One that is much larger than that is thin gas.
    Matter,
}

impl PointLook {
    /// Lights only show against the dark.
    pub fn needs_darkness(self) -> bool {
        matches!(self, Self::Glow | Self::Matter)
    }
}

/// A triangle mesh that does not move.
#[derive(Default)]
pub struct Surface {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// For each corner of each triangle, in 127ths.
    pub normals: Vec<[i8; 4]>,
    /// How far each vertex moves at the top of a signed field's range; or empty.
    pub relief: Vec<Vec3>,
}

impl Surface {
    pub fn of(mesh: &Mesh) -> Self {
        let packed = |normal: DVec3| (normal * f64::from(i8::MAX)).round().extend(0.0).as_i8vec4().to_array();
        Self {
            positions: mesh.positions.iter().map(|position| position.as_vec3()).collect(),
            triangles: mesh.triangles.clone(),
            normals: mesh.corner_normals().map(packed).collect(),
            relief: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub enum Layer {
    /// `positions` has four floats for each point; the fourth is ignored unless the look says otherwise.
    Points {
        positions: Values,
        count: usize,
        radius: f32,
        look: PointLook,
    },
    /// Square columns that stand on the floor of the bounds. Each has four floats: the middle of its top, and padding.
    Bars {
        tops: Values,
        count: usize,
        half_width: f32,
    },
    Surface(Arc<Surface>),
    /// A mesh with no field on it.
    Solid(Arc<Surface>),
    /// Shown with that field. Each has eight floats: its foot, its greatest length, its vector, and padding.
    Arrows {
        field: usize,
        arrows: Values,
        count: usize,
    },
    /// Lines between glowing points, each lit while its first point flashes.
    /// Each has eight floats: that point's position and index, the other's position, and padding.
    Links {
        links: Values,
        count: usize,
    },
    /// A glass box round the bounds of the outline.
    Tank,
}

/// One moment of a simulation.
#[derive(Clone, Default)]
pub struct Frame {
    /// The points, bars or surface among these are coloured by a field.
    pub layers: Vec<Layer>,
    /// For each of the outline's fields, a value per point or vertex.
    pub fields: Vec<Values>,
    /// Where the whole frame stands on the stage.
    pub world_from_frame: Mat4,
    /// Each field's range, where only the result can tell it. Otherwise empty.
    pub ranges: Vec<[f32; 2]>,
}
