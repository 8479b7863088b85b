//! One draw call as plain data: a shader, how it blends, its vertices and its inputs.

use std::ops::Range;

use crate::gpu::Bind;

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
    /// Whether the shader includes `view/light.wgsl`, and so needs the shadows bound.
    pub is_lit: bool,
}

impl Draw {
    /// A draw that covers the whole target and belongs to no object.
    pub fn full_screen(shader: &'static str, inputs: &[Input]) -> Self {
        let inputs = inputs.to_vec();
        Self { shader, blend: Blend::Replace, vertices: Vertices::FullScreen, object: None, inputs, is_lit: false }
    }

    pub fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    pub fn lit(self) -> Self {
        Self { is_lit: true, ..self }
    }
}

/// Makes the draws of one object, each bound to that object's uniform buffer.
#[derive(Clone)]
pub(super) struct ObjectBinding(pub wgpu::Buffer);

impl ObjectBinding {
    pub fn draw(&self, shader: &'static str, blend: Blend, vertices: Vertices, inputs: &[Input]) -> Draw {
        Draw { shader, blend, vertices, object: Some(self.0.clone()), inputs: inputs.to_vec(), is_lit: false }
    }
}

/// How a draw combines with what the target holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blend {
    Opaque,
    /// Replaces every pixel, and ignores the depth buffer.
    Replace,
    /// Premultiplied alpha.
    Over,
    /// Premultiplied alpha, for a body with a soft edge. It hides later draws as an opaque one does.
    OverWithDepth,
    Add,
    /// Darkens every pixel by the draw's colour, and ignores the depth buffer.
    Multiply,
}

impl Blend {
    pub fn state(self) -> Option<wgpu::BlendState> {
        use wgpu::BlendFactor::{One, OneMinusSrcAlpha, Src, Zero};

        let (src_factor, dst_factor) = match self {
            Self::Opaque | Self::Replace => return None,
            Self::Over | Self::OverWithDepth => (One, OneMinusSrcAlpha),
            Self::Add => (One, One),
            Self::Multiply => (Zero, Src),
        };
        let color = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
        Some(wgpu::BlendState { color, alpha: wgpu::BlendComponent::OVER })
    }

    pub fn tests_depth(self) -> bool {
        !matches!(self, Self::Replace | Self::Multiply)
    }

    pub fn writes_depth(self) -> bool {
        matches!(self, Self::Opaque | Self::OverWithDepth)
    }
}

#[derive(Clone)]
pub(super) enum Vertices {
    /// One triangle that covers the target.
    FullScreen,
    /// This many triangles, which the shader makes from the vertex index.
    Triangles(usize),
    /// This many quads, which the shader makes from the vertex index.
    Quads(usize),
    /// A vertex for each corner of these `triangles`, with its index into the mesh's positions and its normal.
    Mesh { indices: wgpu::Buffer, normals: wgpu::Buffer, triangles: Range<usize> },
}

impl Vertices {
    /// A mesh's vertices, of only these `triangles`.
    pub fn part(mut self, part: Range<usize>) -> Self {
        if let Self::Mesh { triangles, .. } = &mut self {
            *triangles = part;
        }
        self
    }

    pub fn triangles(&self) -> Range<usize> {
        match self {
            Self::FullScreen => 0..1,
            Self::Triangles(count) => 0..*count,
            Self::Quads(count) => 0..count * QUAD_VERTICES / TRIANGLE_VERTICES,
            Self::Mesh { triangles, .. } => triangles.clone(),
        }
    }
}

/// A resource that a shader reads.
#[derive(Clone)]
pub(super) enum Input {
    Uniform(wgpu::Buffer),
    /// Only the vertex stage can read this.
    Storage(wgpu::Buffer),
    /// Only the fragment stage can read this, and those below.
    FragmentStorage(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
    ShadowMap(wgpu::TextureView),
    ShadowSampler(wgpu::Sampler),
}

impl Input {
    pub fn as_bind(&self) -> Bind<'_> {
        match self {
            Self::Uniform(buffer) => Bind::Uniform(buffer),
            Self::Storage(buffer) | Self::FragmentStorage(buffer) => Bind::Input(buffer),
            Self::Texture(view) | Self::ShadowMap(view) => Bind::Texture(view),
            Self::Sampler(sampler) | Self::ShadowSampler(sampler) => Bind::Sampler(sampler),
        }
    }

    pub fn layout_entry(&self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        use wgpu::{BindingType, ShaderStages};

        let visibility = match self {
            Self::Uniform(_) => ShaderStages::VERTEX_FRAGMENT,
            Self::Storage(_) => ShaderStages::VERTEX,
            _ => ShaderStages::FRAGMENT,
        };
        let entry = self.as_bind().layout_entry(binding, visibility);
        let ty = match self {
            Self::ShadowMap(_) => BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Depth,
                view_dimension: wgpu::TextureViewDimension::D2,
                multisampled: false,
            },
            Self::ShadowSampler(_) => BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
            _ => entry.ty,
        };
        wgpu::BindGroupLayoutEntry { ty, ..entry }
    }
}
