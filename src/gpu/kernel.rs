//! A compute shader with its buffers bound, so that a dispatch is one line.

use std::num::NonZeroU64;

use anyhow::Result;

use super::device::lock;
use super::{BoundsChecks, Gpu, Precision, shader};

/// The stride of a table's rows: the alignment of dynamic offsets that every adapter accepts.
pub(super) const TABLE_ROW_BYTES: usize = 256;

/// How a kernel uses a buffer. A list of these follows the shader's `@binding` numbers from 0.
#[derive(Clone, Copy)]
pub enum Bind<'a> {
    /// `var<uniform>`.
    Uniform(&'a wgpu::Buffer),
    /// `var<uniform>`: one row of a [`super::Table`], chosen at each dispatch.
    Row(&'a wgpu::Buffer),
    /// `var<storage, read>`.
    Input(&'a wgpu::Buffer),
    /// `var<storage, read_write>`.
    Output(&'a wgpu::Buffer),
}

impl<'a> Bind<'a> {
    fn layout_entry(self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        let ty = match self {
            Self::Uniform(_) | Self::Row(_) => wgpu::BufferBindingType::Uniform,
            Self::Input(_) => wgpu::BufferBindingType::Storage { read_only: true },
            Self::Output(_) => wgpu::BufferBindingType::Storage { read_only: false },
        };
        let has_dynamic_offset = matches!(self, Self::Row(_));
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
            count: None,
        }
    }

    fn group_entry(self, binding: u32) -> wgpu::BindGroupEntry<'a> {
        let (buffer, size) = match self {
            Self::Row(buffer) => (buffer, NonZeroU64::new(TABLE_ROW_BYTES as u64)),
            Self::Uniform(buffer) | Self::Input(buffer) | Self::Output(buffer) => (buffer, None),
        };
        let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
        wgpu::BindGroupEntry { binding, resource }
    }
}

/// A pipeline and its bind group, both built once.
pub struct Kernel {
    pub(super) path: &'static str,
    pub(super) pipeline: wgpu::ComputePipeline,
    pub(super) bind_group: wgpu::BindGroup,
}

impl Gpu {
    /// Creates a single-precision kernel from the shader at `path`, relative to `shaders/`. The shader is compiled on
    /// first use, and its pipeline is then shared.
    pub fn kernel(&self, path: &'static str, binds: &[Bind]) -> Result<Kernel> {
        self.kernel_in(Precision::Single, path, binds)
    }

    /// Creates a kernel from a shader that works in `real`, which is given this precision.
    pub fn kernel_in(&self, precision: Precision, path: &'static str, binds: &[Bind]) -> Result<Kernel> {
        self.kernel_with(BoundsChecks::On, precision, path, binds)
    }

    /// Creates a single-precision kernel with [`BoundsChecks::Off`]. A comment at the call must say why the shader's
    /// loops end and its indices are in range.
    pub fn unchecked_kernel(&self, path: &'static str, binds: &[Bind]) -> Result<Kernel> {
        self.kernel_with(BoundsChecks::Off, Precision::Single, path, binds)
    }

    /// Creates a kernel with every option given.
    pub fn kernel_with(
        &self,
        checks: BoundsChecks,
        precision: Precision,
        path: &'static str,
        binds: &[Bind],
    ) -> Result<Kernel> {
        let key = (path, precision, checks);
        let cached = lock(&self.pipelines).get(&key).cloned();
        let pipeline = match cached {
            Some(pipeline) => pipeline,
            None => {
                let pipeline = self.with_error_scopes(|| self.create_pipeline(checks, precision, path, binds))?;
                lock(&self.pipelines).insert(key, pipeline.clone());
                pipeline
            }
        };

        let entries: Vec<_> = binds.iter().zip(0..).map(|(bind, binding)| bind.group_entry(binding)).collect();
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(path),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        Ok(Kernel { path, pipeline, bind_group })
    }

    fn create_pipeline(
        &self,
        checks: BoundsChecks,
        precision: Precision,
        path: &str,
        binds: &[Bind],
    ) -> Result<wgpu::ComputePipeline> {
        let label = Some(path);
        let entries: Vec<_> = binds.iter().zip(0..).map(|(bind, binding)| bind.layout_entry(binding)).collect();
        let group_layout =
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group_layout)],
            immediate_size: 0,
        });

        Ok(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &shader::compile(&self.device, checks, precision, path)?,
            entry_point: None,
            // With this on, DirectX 12's compiler FXC takes minutes over an array in workgroup memory.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        }))
    }
}
