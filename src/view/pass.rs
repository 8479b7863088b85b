//! One draw call with its inputs, so that a pass is a few lines. Its pipeline is built on first use.

use std::collections::HashMap;

use anyhow::Result;

use crate::gpu::{Gpu, Precision, Work};

pub(super) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// Holds the bits of an `f32`, since not every OpenGL adapter can draw into `R32Float`.
pub(super) const DISTANCE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Uint;

/// A mesh has one vertex for each corner of each triangle: its index into the positions, and its normal.
const MESH_VERTICES: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![1 => Snorm8x4],
    }),
];

/// What a shader reads. A list of these follows its `@binding` numbers from 2, after the view and the palette.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Uniform(&'a wgpu::Buffer),
    /// For the vertex stage.
    Storage(&'a wgpu::Buffer),
    Texture(&'a wgpu::TextureView),
    Sampler(&'a wgpu::Sampler),
}

impl<'a> Input<'a> {
    fn layout(self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        use wgpu::{BindingType, BufferBindingType, ShaderStages};
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (visibility, ty) = match self {
            Self::Uniform(_) => (ShaderStages::VERTEX_FRAGMENT, buffer(BufferBindingType::Uniform)),
            Self::Storage(_) => (ShaderStages::VERTEX, buffer(BufferBindingType::Storage { read_only: true })),
            Self::Sampler(_) => (ShaderStages::FRAGMENT, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)),
            Self::Texture(view) => {
                let sample_type = match view.texture().format() {
                    DISTANCE_FORMAT => wgpu::TextureSampleType::Uint,
                    format => wgpu::TextureSampleType::Float { filterable: format != DEPTH_FORMAT },
                };
                (
                    ShaderStages::FRAGMENT,
                    BindingType::Texture {
                        sample_type,
                        view_dimension: wgpu::TextureViewDimension::D2,
                        multisampled: false,
                    },
                )
            }
        };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    }

    fn entry(self, binding: u32) -> wgpu::BindGroupEntry<'a> {
        let resource = match self {
            Self::Uniform(buffer) | Self::Storage(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        };
        wgpu::BindGroupEntry { binding, resource }
    }
}

/// How a draw combines with what is there. Only an opaque one hides what comes later.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blend {
    Opaque,
    /// Replaces every pixel, and leaves the depth alone.
    Background,
    /// Premultiplied alpha.
    Over,
    Add,
    /// Light that adds up without ever passing white.
    Screen,
}

impl Blend {
    fn state(self) -> Option<wgpu::BlendState> {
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

/// What a draw is made of.
#[derive(Clone, Copy)]
pub(super) enum Geometry<'a> {
    Screen,
    Quads(usize),
    /// A buffer of indices, one of normals, and how many corners they hold.
    Mesh([&'a wgpu::Buffer; 2], usize),
}

/// A shader is always drawn with the same kinds of input, into the same kind of target.
pub(super) struct Draw<'a> {
    pub shader: &'static str,
    pub blend: Blend,
    pub geometry: Geometry<'a>,
    pub inputs: Vec<Input<'a>>,
}

impl<'a> Draw<'a> {
    pub fn new(shader: &'static str, blend: Blend, geometry: Geometry<'a>, inputs: &[Input<'a>]) -> Self {
        Self { shader, blend, geometry, inputs: inputs.to_vec() }
    }
}

/// A depth buffer that a pass starts afresh, or takes over.
#[derive(Clone, Copy)]
pub(super) enum Depth<'a> {
    None,
    Cleared(&'a wgpu::TextureView),
    Kept(&'a wgpu::TextureView),
}

/// A colour attachment that starts as `colour` and is kept.
pub fn cleared(view: &wgpu::TextureView, colour: wgpu::Color) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(colour), store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// Records passes, and keeps their pipelines and what all of them bind.
pub(super) struct Painter {
    pub gpu: Gpu,
    pub view: wgpu::Buffer,
    pub palette: wgpu::Buffer,
    pub pipelines: HashMap<&'static str, wgpu::RenderPipeline>,
}

impl Painter {
    /// Clears `target` to zero, and draws into it.
    pub fn pass(&mut self, work: &mut Work, target: &wgpu::TextureView, depth: Depth, draws: &[Draw]) -> Result<()> {
        self.record(work, target, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), depth, draws)
    }

    /// Draws over what `target` holds.
    pub fn pass_over(
        &mut self,
        work: &mut Work,
        target: &wgpu::TextureView,
        depth: Depth,
        draws: &[Draw],
    ) -> Result<()> {
        self.record(work, target, wgpu::LoadOp::Load, depth, draws)
    }

    fn record(
        &mut self,
        work: &mut Work,
        target: &wgpu::TextureView,
        load: wgpu::LoadOp<wgpu::Color>,
        depth: Depth,
        draws: &[Draw],
    ) -> Result<()> {
        let attachment = |view, load| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
            stencil_ops: None,
        };
        let depth_stencil_attachment = match depth {
            Depth::None => None,
            Depth::Cleared(view) => Some(attachment(view, wgpu::LoadOp::Clear(1.0))),
            Depth::Kept(view) => Some(attachment(view, wgpu::LoadOp::Load)),
        };
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view: target, depth_slice: None, resolve_target: None, ops })];
        let mut pass = work.render(wgpu::RenderPassDescriptor {
            color_attachments,
            depth_stencil_attachment,
            ..Default::default()
        });

        for draw in draws {
            let inputs: Vec<_> = [Input::Uniform(&self.view), Input::Uniform(&self.palette)]
                .into_iter()
                .chain(draw.inputs.iter().copied())
                .collect();
            if !self.pipelines.contains_key(draw.shader) {
                let pipeline =
                    self.gpu.guarded(|| pipeline(&self.gpu, draw, &inputs, target.texture().format(), depth))?;
                self.pipelines.insert(draw.shader, pipeline);
            }
            let pipeline = &self.pipelines[draw.shader];
            let entries: Vec<_> = inputs.iter().zip(0..).map(|(input, binding)| input.entry(binding)).collect();
            let group = wgpu::BindGroupDescriptor {
                label: Some(draw.shader),
                layout: &pipeline.get_bind_group_layout(0),
                entries: &entries,
            };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.gpu.device.create_bind_group(&group), &[]);
            let vertices = match draw.geometry {
                Geometry::Screen => 3,
                Geometry::Quads(quads) => 6 * quads,
                Geometry::Mesh(buffers, corners) => {
                    buffers.iter().zip(0..).for_each(|(buffer, slot)| pass.set_vertex_buffer(slot, buffer.slice(..)));
                    corners
                }
            };
            pass.draw(0..vertices as u32, 0..1);
        }
        Ok(())
    }
}

fn pipeline(
    gpu: &Gpu,
    draw: &Draw,
    inputs: &[Input],
    format: wgpu::TextureFormat,
    depth: Depth,
) -> Result<wgpu::RenderPipeline> {
    let (label, module) = (Some(draw.shader), &gpu.module(draw.shader, Precision::Single)?);
    let entries: Vec<_> = inputs.iter().zip(0..).map(|(input, binding)| input.layout(binding)).collect();
    let group = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&group)],
        immediate_size: 0,
    });
    let buffers = if matches!(draw.geometry, Geometry::Mesh(..)) { &MESH_VERTICES[..] } else { &[] };
    let compare =
        if draw.blend == Blend::Background { wgpu::CompareFunction::Always } else { wgpu::CompareFunction::LessEqual };
    Ok(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: Some(&layout),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
        primitive: Default::default(),
        depth_stencil: (!matches!(depth, Depth::None)).then(|| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(draw.blend == Blend::Opaque),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState {
                format,
                blend: draw.blend.state(),
                write_mask: wgpu::ColorWrites::ALL,
            })],
        }),
        multiview_mask: None,
        cache: None,
    }))
}
