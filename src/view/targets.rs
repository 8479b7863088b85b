//! The textures that the view is drawn into.

use crate::gpu::Gpu;

/// Shaders write linear light, and blend in it.
pub(super) const SCENE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub(super) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// Holds sRGB values that egui copies as they are.
pub(super) const OUTPUT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub(super) fn texture(
    gpu: &Gpu,
    label: &str,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
) -> wgpu::TextureView {
    let readable = if format == DEPTH_FORMAT {
        wgpu::TextureUsages::empty()
    } else {
        wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC
    };
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | readable,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// A colour attachment that starts as `colour` and is kept.
pub fn cleared(view: &wgpu::TextureView, colour: wgpu::Color) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(colour), store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

pub(super) struct Targets {
    /// Of the scene and its depth, and of the output.
    pub sizes: [[u32; 2]; 2],
    pub scene: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    pub output: wgpu::TextureView,
    /// Lets the finishing pass read `scene`.
    pub finish_inputs: wgpu::BindGroup,
}

impl Targets {
    pub fn new(gpu: &Gpu, sizes: [[u32; 2]; 2], finish: &wgpu::RenderPipeline) -> Self {
        let scene = texture(gpu, "scene", sizes[0], SCENE_FORMAT);
        let filter = wgpu::FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        let finish_inputs = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("finish"),
            layout: &finish.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&scene) },
                wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
            ],
        });
        let (depth, output) =
            (texture(gpu, "depth", sizes[0], DEPTH_FORMAT), texture(gpu, "view", sizes[1], OUTPUT_FORMAT));
        Self { sizes, scene, depth, output, finish_inputs }
    }
}
