//! The render pipelines, which are all that the viewports of one device share. Each is compiled on first use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::draw::{Blend, Draw, Input, Vertices};
use super::targets::DEPTH_FORMAT;
use crate::gpu::{Gpu, Precision};

/// The buffers of [`Vertices::Mesh`]: indices, and then normals.
const MESH_VERTEX_LAYOUTS: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<u32>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<[i8; 4]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![1 => Snorm8x4],
    }),
];

/// What a pipeline needs to know of the pass that it draws in.
#[derive(Clone, Copy)]
pub(super) struct PassFormat {
    pub colour: wgpu::TextureFormat,
    pub has_depth: bool,
}

/// A handle to one device's render pipelines. Its clones share them.
#[derive(Clone)]
pub struct Pipelines {
    pub(super) gpu: Gpu,
    by_shader: Arc<Mutex<HashMap<&'static str, wgpu::RenderPipeline>>>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), by_shader: Arc::default() }
    }

    /// The pipeline for `draw`. `bindings` is everything that the draw binds, each with its `@binding` number.
    pub(super) fn get(
        &self,
        draw: &Draw,
        bindings: &[(u32, Input)],
        format: PassFormat,
    ) -> Result<wgpu::RenderPipeline> {
        let mut by_shader = self.by_shader.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = by_shader.get(draw.shader) {
            return Ok(pipeline.clone());
        }
        let pipeline = self.gpu.with_error_scopes(|| self.compile(draw, bindings, format))?;
        by_shader.insert(draw.shader, pipeline.clone());
        Ok(pipeline)
    }

    #[cfg(test)]
    pub(super) fn compiled_count(&self) -> usize {
        self.by_shader.lock().unwrap().len()
    }

    fn compile(&self, draw: &Draw, bindings: &[(u32, Input)], format: PassFormat) -> Result<wgpu::RenderPipeline> {
        let device = &self.gpu.device;
        let label = Some(draw.shader);
        let module = &self.gpu.module(draw.shader, Precision::Single)?;

        let entries: Vec<_> = bindings.iter().map(|(binding, input)| input.layout_entry(*binding)).collect();
        let group_layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group_layout)],
            immediate_size: 0,
        });

        let buffers = if matches!(draw.vertices, Vertices::Mesh { .. }) { &MESH_VERTEX_LAYOUTS[..] } else { &[] };
        let target = wgpu::ColorTargetState {
            format: format.colour,
            blend: draw.blend.state(),
            write_mask: wgpu::ColorWrites::ALL,
        };
        Ok(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&layout),
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
            primitive: Default::default(),
            depth_stencil: format.has_depth.then(|| depth_state(draw.blend)),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        }))
    }
}

fn depth_state(blend: Blend) -> wgpu::DepthStencilState {
    let compare =
        if blend == Blend::Background { wgpu::CompareFunction::Always } else { wgpu::CompareFunction::LessEqual };
    wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(blend == Blend::Opaque),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}
