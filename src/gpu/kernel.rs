//! A compute shader with its buffers bound, so that a dispatch is one line.

use std::num::NonZeroU64;

use anyhow::Result;

use super::device::lock;
use super::{BoundsChecks, Gpu, Precision, ReferenceTime, shader};

/// The stride of a table's rows: the alignment of dynamic offsets that every adapter accepts.
pub(super) const TABLE_ROW_BYTES: usize = 256;
/// The `@binding` of `first_group` in `common/dispatch.wgsl`, which every kernel has after its own.
const FIRST_GROUP_BINDING: u32 = 31;
/// The reference time of a workgroup whose threads each move up to about 300 bytes.
const DEFAULT_GROUP_NANOS: f64 = 10.0;
/// The reference GPU has `f64` at half the speed of `f32`, and others at as little as 1/64.
const SLOW_F64_FACTOR: f64 = 32.0;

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
    /// What each workgroup adds to the time of a large dispatch.
    pub(super) group_time: ReferenceTime,
}

impl Kernel {
    /// States what each workgroup adds to the time of a large dispatch on the reference GPU, so that such a dispatch is
    /// cut into enough parts. A kernel with a long loop needs this. It may be out by a factor of five.
    pub fn with_group_nanos(mut self, nanos: f64) -> Self {
        self.group_time.typical_nanos *= nanos / DEFAULT_GROUP_NANOS;
        self
    }

    /// States the most that a workgroup can add to the time of a dispatch on the reference GPU.
    pub fn with_worst_case_group_nanos(mut self, nanos: f64) -> Self {
        self.group_time.worst_case_nanos = nanos;
        self
    }
}

/// The table that every kernel binds as `first_group`. Row 0 stays zero, and row 1 is written for each later part.
pub(super) fn create_first_groups(device: &wgpu::Device) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("first groups"),
        size: 2 * TABLE_ROW_BYTES as u64,
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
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
        let first_group = (Bind::Row(&self.first_groups), FIRST_GROUP_BINDING);
        let binds: Vec<(Bind, u32)> = binds.iter().copied().zip(0..).chain([first_group]).collect();
        let cached = lock(&self.pipelines).get(&key).cloned();
        let pipeline = match cached {
            Some(pipeline) => pipeline,
            None => {
                let pipeline = self.compile(path, || self.create_pipeline(checks, precision, path, &binds))?;
                lock(&self.pipelines).insert(key, pipeline.clone());
                pipeline
            }
        };

        let entries: Vec<_> = binds.iter().map(|(bind, binding)| bind.group_entry(*binding)).collect();
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(path),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });

        let is_slow_f64 = precision == Precision::Double && !self.has_fast_f64();
        let group_time = ReferenceTime::nanos(DEFAULT_GROUP_NANOS * if is_slow_f64 { SLOW_F64_FACTOR } else { 1.0 });
        Ok(Kernel { path, pipeline, bind_group, group_time })
    }

    fn create_pipeline(
        &self,
        checks: BoundsChecks,
        precision: Precision,
        path: &str,
        binds: &[(Bind, u32)],
    ) -> Result<wgpu::ComputePipeline> {
        let label = Some(path);
        let entries: Vec<_> = binds.iter().map(|(bind, binding)| bind.layout_entry(*binding)).collect();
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
