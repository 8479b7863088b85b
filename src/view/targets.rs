//! The textures that one viewport is drawn into, and the formats of all the view's textures.

use wgpu::{TextureFormat, TextureUsages};

use crate::gpu::Gpu;

/// An sRGB format, so that shaders write linear light and blend in it.
pub(super) const SCENE_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// Holds two thicknesses, which blending adds up.
pub(super) const THICKNESS_FORMAT: TextureFormat = TextureFormat::Rg16Float;
/// Holds the bits of an `f32`, since not every OpenGL adapter can draw into `R32Float`.
pub(super) const DISTANCE_FORMAT: TextureFormat = TextureFormat::R32Uint;
/// Holds sRGB values that egui copies as they are.
const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const SHADOW_MAP_SIZE: [u32; 2] = [384, 256];

/// A texture that can be drawn into, read by a shader, and copied.
pub(super) fn create_target(gpu: &Gpu, label: &str, size: [u32; 2], format: TextureFormat) -> wgpu::TextureView {
    let [width, height] = size;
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

/// Widths and heights in pixels.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TargetSizes {
    /// The size at which the objects are drawn.
    pub scene: [u32; 2],
    /// The size of the viewport, to which the post pass resamples the scene.
    pub output: [u32; 2],
}

#[derive(Clone)]
pub(super) struct Targets {
    pub sizes: TargetSizes,
    pub shadow_map: wgpu::TextureView,
    pub scene: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    pub output: wgpu::TextureView,
    pub bilinear: wgpu::Sampler,
}

impl Targets {
    pub fn new(gpu: &Gpu, sizes: TargetSizes) -> Self {
        Self {
            sizes,
            shadow_map: create_target(gpu, "shadow", SHADOW_MAP_SIZE, THICKNESS_FORMAT),
            scene: create_target(gpu, "scene", sizes.scene, SCENE_FORMAT),
            depth: create_target(gpu, "depth", sizes.scene, DEPTH_FORMAT),
            output: create_target(gpu, "view", sizes.output, OUTPUT_FORMAT),
            bilinear: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            }),
        }
    }
}
