//! One render pipeline for each file in `shaders/view/`.

use anyhow::Result;

use super::targets::{DEPTH_FORMAT, OUTPUT_FORMAT, SCENE_FORMAT};
use crate::gpu::Gpu;

/// Light that adds up without ever passing white.
const SCREEN: wgpu::BlendState = wgpu::BlendState {
    color: wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::One,
        dst_factor: wgpu::BlendFactor::OneMinusSrc,
        operation: wgpu::BlendOperation::Add,
    },
    alpha: wgpu::BlendComponent::OVER,
};

/// A surface has one vertex for each corner of each triangle: its index into the positions, and its normal.
const SURFACE_VERTICES: [Option<wgpu::VertexBufferLayout>; 2] = [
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

pub(super) struct Pipelines {
    /// Group 0: the view and the palette.
    pub view_layout: wgpu::BindGroupLayout,
    /// Group 1: a layer's positions and values.
    pub layer_layout: wgpu::BindGroupLayout,
    pub backdrop: wgpu::RenderPipeline,
    pub spheres: wgpu::RenderPipeline,
    pub glow: wgpu::RenderPipeline,
    pub surface: wgpu::RenderPipeline,
    pub tank: wgpu::RenderPipeline,
    pub finish: wgpu::RenderPipeline,
}

/// What differs between the pipelines.
#[derive(Default)]
struct Recipe<'a> {
    /// Empty for the finishing pass, whose layout comes from its shader and which has no depth.
    groups: &'a [Option<&'a wgpu::BindGroupLayout>],
    vertices: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    /// A blended layer is hidden by what is in front of it, but hides nothing.
    blend: Option<wgpu::BlendState>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let view_layout = two_buffers(gpu, wgpu::BufferBindingType::Uniform, wgpu::ShaderStages::VERTEX_FRAGMENT);
        let layer_layout =
            two_buffers(gpu, wgpu::BufferBindingType::Storage { read_only: true }, wgpu::ShaderStages::VERTEX);
        let groups = &[Some(&view_layout), Some(&layer_layout)];
        let plain = || Recipe { groups: &groups[..1], ..Recipe::default() };
        let layer = || Recipe { groups, ..Recipe::default() };
        Ok(Self {
            backdrop: pipeline(gpu, "view/backdrop.wgsl", plain())?,
            spheres: pipeline(gpu, "view/spheres.wgsl", layer())?,
            glow: pipeline(gpu, "view/glow.wgsl", Recipe { blend: Some(SCREEN), ..layer() })?,
            surface: pipeline(gpu, "view/surface.wgsl", Recipe { vertices: &SURFACE_VERTICES, ..layer() })?,
            tank: pipeline(
                gpu,
                "view/tank.wgsl",
                Recipe { blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING), ..plain() },
            )?,
            finish: pipeline(gpu, "view/finish.wgsl", Recipe::default())?,
            view_layout,
            layer_layout,
        })
    }
}

fn two_buffers(gpu: &Gpu, ty: wgpu::BufferBindingType, visibility: wgpu::ShaderStages) -> wgpu::BindGroupLayout {
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let entries = [0, 1].map(|binding| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// A bind group for either layout of [`Pipelines`].
pub(super) fn bind_two(gpu: &Gpu, layout: &wgpu::BindGroupLayout, buffers: [&wgpu::Buffer; 2]) -> wgpu::BindGroup {
    let entries =
        [0, 1].map(|binding| wgpu::BindGroupEntry { binding, resource: buffers[binding as usize].as_entire_binding() });
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

fn pipeline(gpu: &Gpu, path: &str, Recipe { groups, vertices, blend }: Recipe) -> Result<wgpu::RenderPipeline> {
    let (label, module, draws_scene) = (Some(path), &gpu.module(path)?, !groups.is_empty());
    let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: groups, immediate_size: 0 };
    let layout = draws_scene.then(|| gpu.device.create_pipeline_layout(&layout));
    let format = if draws_scene { SCENE_FORMAT } else { OUTPUT_FORMAT };
    Ok(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: layout.as_ref(),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: vertices,
        },
        primitive: Default::default(),
        depth_stencil: draws_scene.then(|| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(blend.is_none()),
            depth_compare: Some(wgpu::CompareFunction::LessEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })],
        }),
        multiview_mask: None,
        cache: None,
    }))
}
