//! The render pipelines, which are all that the viewports of one device share. Each is compiled on first use:
//! at once for a picture, and on other threads for the window.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use super::draw::{Blend, Draw, Input, Vertices};
use super::targets::DEPTH_FORMAT;
use crate::gpu::{Gpu, KernelSpec, Precision, Switches, switch_constants};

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

type ByShader = HashMap<(&'static str, Switches), wgpu::RenderPipeline>;

/// What a pipeline needs to know of the pass that it draws in.
#[derive(Clone, Copy)]
pub(super) struct PassFormat {
    /// `None` for a pass that draws only depth, whose shaders have no fragment stage.
    pub colour: Option<wgpu::TextureFormat>,
    pub has_depth: bool,
}

/// All that a pipeline is compiled from.
pub(super) struct PipelineSpec {
    pub shader: &'static str,
    switches: Switches,
    entries: Vec<wgpu::BindGroupLayoutEntry>,
    reads_mesh: bool,
    blend: Blend,
    format: PassFormat,
}

impl PipelineSpec {
    /// `bindings` is everything that `draw` binds, each with its `@binding` number.
    pub fn new(draw: &Draw, switches: Switches, bindings: &[(u32, Input)], format: PassFormat) -> Self {
        Self {
            shader: draw.shader,
            switches,
            entries: bindings.iter().map(|(binding, input)| input.layout_entry(*binding)).collect(),
            reads_mesh: matches!(draw.vertices, Vertices::Mesh { .. }),
            blend: draw.blend,
            format,
        }
    }
}

/// A pipeline that a drawing needs, and that has not been compiled yet.
pub(super) enum Missing {
    Draw(PipelineSpec),
    Kernel(KernelSpec),
}

impl Missing {
    pub fn shader(&self) -> &'static str {
        match self {
            Self::Draw(spec) => spec.shader,
            Self::Kernel(spec) => spec.path,
        }
    }
}

/// The pipelines that a drawing needs, and that have not been compiled yet.
pub struct MissingPipelines {
    pub(super) pipelines: Pipelines,
    pub(super) specs: Vec<Missing>,
}

impl MissingPipelines {
    /// Compiles them one after another on this thread.
    pub fn compile(self) -> Result<()> {
        self.specs.iter().try_for_each(|spec| self.pipelines.compile(spec))
    }

    /// Compiles them on the threads of the present pool.
    pub fn compile_in_parallel(self) -> Result<()> {
        self.specs.par_iter().try_for_each(|spec| self.pipelines.compile(spec))
    }
}

/// A handle to one device's render pipelines. Its clones share them.
#[derive(Clone)]
pub struct Pipelines {
    pub(super) gpu: Gpu,
    by_shader: Arc<Mutex<ByShader>>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), by_shader: Arc::default() }
    }

    fn by_shader(&self) -> MutexGuard<'_, ByShader> {
        self.by_shader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The pipeline of `shader`, if it has been compiled.
    pub(super) fn get(&self, shader: &'static str, switches: Switches) -> Option<wgpu::RenderPipeline> {
        self.by_shader().get(&(shader, switches)).cloned()
    }

    #[cfg(test)]
    pub(super) fn compiled_count(&self) -> usize {
        self.by_shader().len()
    }

    fn compile(&self, missing: &Missing) -> Result<()> {
        match missing {
            Missing::Draw(spec) => {
                let pipeline = self.gpu.compile(spec.shader, || self.create(spec))?;
                self.by_shader().insert((spec.shader, spec.switches), pipeline);
            }
            Missing::Kernel(spec) => {
                self.gpu.compile_kernel(spec)?;
            }
        }
        Ok(())
    }

    fn create(&self, spec: &PipelineSpec) -> Result<wgpu::RenderPipeline> {
        let &PipelineSpec { shader, switches, ref entries, reads_mesh, blend, format } = spec;
        let device = &self.gpu.device;
        let label = Some(shader);
        let module = &self.gpu.module(shader, Precision::Single)?;

        let group_layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group_layout)],
            immediate_size: 0,
        });

        let constants = &switch_constants(switches);
        let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let buffers = if reads_mesh { &MESH_VERTEX_LAYOUTS[..] } else { &[] };
        let target =
            |format| wgpu::ColorTargetState { format, blend: blend.state(), write_mask: wgpu::ColorWrites::ALL };
        let targets = &[format.colour.map(target)];
        Ok(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&layout),
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: options(), buffers },
            primitive: Default::default(),
            depth_stencil: format.has_depth.then(|| depth_state(blend)),
            multisample: Default::default(),
            fragment: format.colour.map(|_| wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: options(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        }))
    }
}

fn depth_state(blend: Blend) -> wgpu::DepthStencilState {
    let compare = if blend.tests_depth() { wgpu::CompareFunction::LessEqual } else { wgpu::CompareFunction::Always };
    wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(blend.writes_depth()),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}
