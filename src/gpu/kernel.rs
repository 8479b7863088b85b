//! A compute shader with its resources bound, so that a dispatch is one line.

use std::num::NonZeroU64;

use anyhow::Result;

use super::{BoundsChecks, Generated, Gpu, Precision, ReferenceTime, shader};
use crate::error::lock;

/// The stride of a table's rows: the alignment of dynamic offsets that every adapter accepts.
pub(super) const TABLE_ROW_BYTES: usize = 256;
/// The `@binding` of `first_group` in `common/dispatch.wgsl`, which every kernel has after its own.
const FIRST_GROUP_BINDING: u32 = 31;
/// The reference time of a workgroup whose threads each move up to about 300 bytes.
const DEFAULT_GROUP_NANOS: f64 = 10.0;
/// The reference GPU has `f64` at half the speed of `f32`, and others at as little as 1/64.
const SLOW_F64_FACTOR: f64 = 32.0;

/// How a kernel uses a resource. A list of these follows the shader's `@binding` numbers from 0.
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
    /// A texture that is read or sampled.
    Texture(&'a wgpu::TextureView),
    /// A storage texture that is only written.
    Image(&'a wgpu::TextureView),
    /// A filtering sampler.
    Sampler(&'a wgpu::Sampler),
}

impl<'a> Bind<'a> {
    pub fn layout_entry(self, binding: u32, visibility: wgpu::ShaderStages) -> wgpu::BindGroupLayoutEntry {
        use wgpu::{BindingType, BufferBindingType};

        let has_dynamic_offset = matches!(self, Self::Row(_));
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        let ty = match self {
            Self::Uniform(_) | Self::Row(_) => buffer(BufferBindingType::Uniform),
            Self::Input(_) => buffer(BufferBindingType::Storage { read_only: true }),
            Self::Output(_) => buffer(BufferBindingType::Storage { read_only: false }),
            Self::Texture(view) => BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable: !view.texture().format().has_depth_aspect() },
                view_dimension: dimension_of(view),
                multisampled: false,
            },
            Self::Image(view) => BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: view.texture().format(),
                view_dimension: dimension_of(view),
            },
            Self::Sampler(_) => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    }

    pub fn group_entry(self, binding: u32) -> wgpu::BindGroupEntry<'a> {
        let resource = match self {
            Self::Row(buffer) => {
                let size = NonZeroU64::new(TABLE_ROW_BYTES as u64);
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size })
            }
            Self::Uniform(buffer) | Self::Input(buffer) | Self::Output(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) | Self::Image(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        };
        wgpu::BindGroupEntry { binding, resource }
    }
}

fn dimension_of(view: &wgpu::TextureView) -> wgpu::TextureViewDimension {
    match view.texture().dimension() {
        wgpu::TextureDimension::D3 => wgpu::TextureViewDimension::D3,
        _ => wgpu::TextureViewDimension::D2,
    }
}

/// The names of the `override` constants of a shader that are set to true.
pub type Switches = &'static [&'static str];

/// `switches` as the constants of a pipeline.
pub fn switch_constants(switches: Switches) -> Vec<(&'static str, f64)> {
    switches.iter().map(|name| (*name, 1.0)).collect()
}

/// All that a kernel's pipeline is compiled from. It holds no resource, so another thread can compile it.
pub struct KernelSpec {
    pub path: &'static str,
    precision: Precision,
    checks: BoundsChecks,
    switches: Switches,
    entries: Vec<wgpu::BindGroupLayoutEntry>,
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

    /// What each workgroup typically adds to the time of a large dispatch on the reference GPU.
    pub fn group_nanos(&self) -> f64 {
        self.group_time.typical_nanos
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

    /// Creates a single-precision kernel from a shader whose `switches` are on.
    pub fn switched_kernel(
        &self,
        checks: BoundsChecks,
        path: &'static str,
        switches: Switches,
        binds: &[Bind],
    ) -> Result<Kernel> {
        self.kernel_from(KernelSpec { switches, ..self.kernel_spec(checks, Precision::Single, path, binds) }, binds)
    }

    /// Creates a kernel with its checks and its precision given.
    pub fn kernel_with(
        &self,
        checks: BoundsChecks,
        precision: Precision,
        path: &'static str,
        binds: &[Bind],
    ) -> Result<Kernel> {
        self.kernel_from(self.kernel_spec(checks, precision, path, binds), binds)
    }

    fn kernel_from(&self, spec: KernelSpec, binds: &[Bind]) -> Result<Kernel> {
        let pipeline = match self.compiled_pipeline(&spec) {
            Some(pipeline) => pipeline,
            None => self.compile_kernel(&spec)?,
        };
        Ok(self.bind_kernel(&spec, pipeline, binds))
    }

    /// Creates a single-precision kernel from a shader with a `generated` part. Its pipeline is its own.
    pub fn generated_kernel(&self, path: &'static str, generated: &Generated, binds: &[Bind]) -> Result<Kernel> {
        let spec = self.kernel_spec(BoundsChecks::On, Precision::Single, path, binds);
        let pipeline = self.compile(path, || self.create_pipeline(&spec, Some(generated)))?;
        Ok(self.bind_kernel(&spec, pipeline, binds))
    }

    /// A single-precision kernel if its shader has been compiled, and otherwise what [`Self::compile_kernel`] needs.
    pub fn compiled_kernel(
        &self,
        path: &'static str,
        switches: Switches,
        binds: &[Bind],
    ) -> Result<Kernel, KernelSpec> {
        let spec = KernelSpec { switches, ..self.kernel_spec(BoundsChecks::On, Precision::Single, path, binds) };
        match self.compiled_pipeline(&spec) {
            Some(pipeline) => Ok(self.bind_kernel(&spec, pipeline, binds)),
            None => Err(spec),
        }
    }

    /// Compiles a kernel's pipeline, and keeps it for every later kernel of that shader.
    pub fn compile_kernel(&self, spec: &KernelSpec) -> Result<wgpu::ComputePipeline> {
        let pipeline = self.compile(spec.path, || self.create_pipeline(spec, None))?;
        lock(&self.pipelines).insert((spec.path, spec.precision, spec.checks, spec.switches), pipeline.clone());
        Ok(pipeline)
    }

    fn compiled_pipeline(&self, spec: &KernelSpec) -> Option<wgpu::ComputePipeline> {
        lock(&self.pipelines).get(&(spec.path, spec.precision, spec.checks, spec.switches)).cloned()
    }

    /// `binds` with their `@binding` numbers, and then `first_group`.
    fn numbered<'a>(&'a self, binds: &[Bind<'a>]) -> impl Iterator<Item = (Bind<'a>, u32)> {
        binds.iter().copied().zip(0..).chain([(Bind::Row(&self.first_groups), FIRST_GROUP_BINDING)])
    }

    fn kernel_spec(
        &self,
        checks: BoundsChecks,
        precision: Precision,
        path: &'static str,
        binds: &[Bind],
    ) -> KernelSpec {
        let entry = |(bind, binding): (Bind, u32)| bind.layout_entry(binding, wgpu::ShaderStages::COMPUTE);
        KernelSpec { path, precision, checks, switches: &[], entries: self.numbered(binds).map(entry).collect() }
    }

    fn bind_kernel(&self, spec: &KernelSpec, pipeline: wgpu::ComputePipeline, binds: &[Bind]) -> Kernel {
        let &KernelSpec { path, precision, .. } = spec;
        let entries: Vec<_> = self.numbered(binds).map(|(bind, binding)| bind.group_entry(binding)).collect();
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(path),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });

        let is_slow_f64 = precision == Precision::Double && !self.has_fast_f64();
        let group_time = ReferenceTime::nanos(DEFAULT_GROUP_NANOS * if is_slow_f64 { SLOW_F64_FACTOR } else { 1.0 });
        Kernel { path, pipeline, bind_group, group_time }
    }

    fn create_pipeline(&self, spec: &KernelSpec, generated: Option<&Generated>) -> Result<wgpu::ComputePipeline> {
        let &KernelSpec { path, precision, checks, switches, ref entries } = spec;
        let label = Some(path);
        let group_layout = self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group_layout)],
            immediate_size: 0,
        });

        Ok(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &shader::compile(&self.device, checks, precision, path, generated)?,
            entry_point: None,
            // With this on, DirectX 12's compiler FXC takes minutes over an array in workgroup memory.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                constants: &switch_constants(switches),
            },
            cache: None,
        }))
    }
}
