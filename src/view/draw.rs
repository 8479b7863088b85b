//! One draw call as plain data: a shader, how it blends, its vertices and its inputs.

use super::targets::{DEPTH_FORMAT, DISTANCE_FORMAT};

/// `QUAD_VERTICES` in `view/corners.wgsl`.
const QUAD_VERTICES: usize = 6;
pub(super) const TRIANGLE_VERTICES: usize = 3;
pub(super) const BOX_FACES: usize = 6;

/// Pipelines are cached by `shader`, so a shader must always be drawn with the same blend, the same kinds of vertices
/// and inputs, and into the same kind of target.
pub(super) struct Draw {
    /// The shader's path, relative to `shaders/`.
    pub shader: &'static str,
    pub blend: Blend,
    pub vertices: Vertices,
    /// The object's uniform buffer, for a shader that includes `view/object.wgsl`.
    pub object: Option<wgpu::Buffer>,
    /// What the shader reads, in the order of its `@binding` numbers from 3.
    pub inputs: Vec<Input>,
}

impl Draw {
    /// A draw that covers the whole target and belongs to no object.
    pub fn full_screen(shader: &'static str, inputs: &[Input]) -> Self {
        Self { shader, blend: Blend::Background, vertices: Vertices::FullScreen, object: None, inputs: inputs.to_vec() }
    }
}

/// Makes the draws of one object, each bound to that object's uniform buffer.
#[derive(Clone)]
pub(super) struct ObjectBinding(pub wgpu::Buffer);

impl ObjectBinding {
    pub fn draw(&self, shader: &'static str, blend: Blend, vertices: Vertices, inputs: &[Input]) -> Draw {
        Draw { shader, blend, vertices, object: Some(self.0.clone()), inputs: inputs.to_vec() }
    }
}

/// How a draw combines with what the target holds. Only an opaque draw writes depth, and so hides later ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blend {
    Opaque,
    /// Replaces every pixel, and ignores the depth buffer.
    Background,
    /// Premultiplied alpha.
    Over,
    Add,
    /// Light that adds up without ever passing white.
    Screen,
}

impl Blend {
    pub fn state(self) -> Option<wgpu::BlendState> {
        let dst_factor = match self {
            Self::Opaque | Self::Background => return None,
            Self::Over => wgpu::BlendFactor::OneMinusSrcAlpha,
            Self::Add => wgpu::BlendFactor::One,
            Self::Screen => wgpu::BlendFactor::OneMinusSrc,
        };
        let color = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor,
            operation: wgpu::BlendOperation::Add,
        };
        Some(wgpu::BlendState { color, alpha: wgpu::BlendComponent::OVER })
    }
}

#[derive(Clone)]
pub(super) enum Vertices {
    /// One triangle that covers the target.
    FullScreen,
    /// This many quads, which the shader makes from the vertex index.
    Quads(usize),
    /// A vertex for each corner of each triangle, with its index into the mesh's positions and its normal.
    Mesh { indices: wgpu::Buffer, normals: wgpu::Buffer, corner_count: usize },
}

impl Vertices {
    pub fn count(&self) -> usize {
        match self {
            Self::FullScreen => TRIANGLE_VERTICES,
            Self::Quads(quads) => QUAD_VERTICES * quads,
            Self::Mesh { corner_count, .. } => *corner_count,
        }
    }
}

/// A resource that a shader reads.
#[derive(Clone)]
pub(super) enum Input {
    Uniform(wgpu::Buffer),
    /// Only the vertex stage can read this.
    Storage(wgpu::Buffer),
    /// Only the fragment stage can read this.
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Input {
    pub fn layout_entry(&self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        use wgpu::{BindingType, BufferBindingType, ShaderStages};

        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (visibility, ty) = match self {
            Self::Uniform(_) => (ShaderStages::VERTEX_FRAGMENT, buffer(BufferBindingType::Uniform)),
            Self::Storage(_) => (ShaderStages::VERTEX, buffer(BufferBindingType::Storage { read_only: true })),
            Self::Texture(view) => (ShaderStages::FRAGMENT, texture_binding_type(view.texture().format())),
            Self::Sampler(_) => (ShaderStages::FRAGMENT, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)),
        };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    }

    pub fn group_entry(&self, binding: u32) -> wgpu::BindGroupEntry<'_> {
        let resource = match self {
            Self::Uniform(buffer) | Self::Storage(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        };
        wgpu::BindGroupEntry { binding, resource }
    }
}

fn texture_binding_type(format: wgpu::TextureFormat) -> wgpu::BindingType {
    let sample_type = match format {
        DISTANCE_FORMAT => wgpu::TextureSampleType::Uint,
        _ => wgpu::TextureSampleType::Float { filterable: format != DEPTH_FORMAT },
    };
    wgpu::BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
}
