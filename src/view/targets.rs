//! The textures that the view is drawn into.

use wgpu::{TextureFormat, TextureUsages};

use super::pass::DEPTH_FORMAT;
use crate::gpu::Gpu;

/// Shaders write linear light, and blend in it.
pub(super) const SCENE_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
/// For thicknesses, which add up.
pub(super) const SUM_FORMAT: TextureFormat = TextureFormat::Rg16Float;
/// Holds sRGB values that egui copies as they are.
const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const SHADOW_SIZE: [u32; 2] = [384, 256];

pub(super) fn texture(gpu: &Gpu, label: &str, [width, height]: [u32; 2], format: TextureFormat) -> wgpu::TextureView {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

pub(super) struct Targets {
    /// Of the scene and its depth, and of the output.
    pub sizes: [[u32; 2]; 2],
    pub shadow: wgpu::TextureView,
    pub scene: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    pub output: wgpu::TextureView,
    pub bilinear: wgpu::Sampler,
}

impl Targets {
    pub fn new(gpu: &Gpu, sizes: [[u32; 2]; 2]) -> Self {
        let filter = wgpu::FilterMode::Linear;
        Self {
            sizes,
            shadow: texture(gpu, "shadow", SHADOW_SIZE, SUM_FORMAT),
            scene: texture(gpu, "scene", sizes[0], SCENE_FORMAT),
            depth: texture(gpu, "depth", sizes[0], DEPTH_FORMAT),
            output: texture(gpu, "view", sizes[1], OUTPUT_FORMAT),
            bilinear: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            }),
        }
    }
}
