//! The textures that one viewport is drawn into, and the formats of all the view's textures.

use wgpu::{TextureFormat, TextureUsages};

use super::uploads::upload_texture;
use crate::geometry::Texture;
use crate::gpu::{AdapterClass, Gpu};
use crate::model::Quality;

/// Holds linear light, which may be far brighter than white.
pub(super) const SCENE_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// The one format that every adapter can both write from a kernel and filter, with more than eight bits.
const IMAGE_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
const OCCLUSION_FORMAT: TextureFormat = TextureFormat::R8Unorm;
/// Holds sRGB values that egui copies as they are.
const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
/// The side of the shadow map in texels. Its filter has a fixed number of texels, so this also sets the softness.
pub(super) const SHADOW_MAP_SIZE: u32 = 512;
/// The most samples that a material's map is filtered with where it is seen at a slant.
const MAX_ANISOTROPY: u16 = 8;
/// The first level of the bloom has this many of the scene's pixels to a texel, along one axis.
const BLOOM_DIVISOR: u32 = 4;
/// The bloom's levels halve until they are this many texels high, so it spreads over a fixed part of the view.
const MIN_BLOOM_HEIGHT: u32 = 16;

fn create_texture(
    gpu: &Gpu,
    label: &str,
    size: [u32; 3],
    dimension: wgpu::TextureDimension,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let [width, height, depth_or_array_layers] = size;
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// A texture that can be drawn into and read by a shader. Unless it holds depth, it can also be copied.
pub(super) fn create_target(gpu: &Gpu, label: &str, size: [u32; 2], format: TextureFormat) -> wgpu::TextureView {
    let copies = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    let usage = TextureUsages::RENDER_ATTACHMENT | if format == DEPTH_FORMAT { TextureUsages::empty() } else { copies };
    create_texture(gpu, label, [size[0], size[1], 1], wgpu::TextureDimension::D2, format, usage)
}

/// A flat texture that a kernel writes and a shader samples.
pub(super) fn create_image(gpu: &Gpu, label: &str, size: [u32; 2]) -> wgpu::TextureView {
    let size = [size[0], size[1], 1];
    create_texture(gpu, label, size, wgpu::TextureDimension::D2, IMAGE_FORMAT, TextureUsages::STORAGE_BINDING)
}

/// A three-dimensional texture that is copied into and that a shader samples.
pub(super) fn create_volume(gpu: &Gpu, label: &str, size: [u32; 3]) -> wgpu::TextureView {
    create_texture(gpu, label, size, wgpu::TextureDimension::D3, IMAGE_FORMAT, TextureUsages::COPY_DST)
}

/// What decides a viewport's textures.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TargetSpec {
    /// The width and height in pixels at which the objects are drawn.
    pub scene: [u32; 2],
    /// The size of the viewport, to which the post pass resamples the scene.
    pub output: [u32; 2],
    pub quality: Quality,
}

#[derive(Clone)]
pub(super) struct Targets {
    pub spec: TargetSpec,
    pub shadow_map: wgpu::TextureView,
    pub scene: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    /// The fraction of the sky's light that reaches each pixel, at half the scene's size. The low quality has none.
    pub occlusion: Option<wgpu::TextureView>,
    /// The light beyond white, at sizes that halve. The low quality has none.
    pub bloom: Vec<wgpu::TextureView>,
    pub output: wgpu::TextureView,
    /// One texel of zeros, which stands in for a texture that a picture does not have.
    pub blank: wgpu::TextureView,
    /// One white texel, which stands in for a map that a material does not have.
    pub white: wgpu::TextureView,
    pub bilinear: wgpu::Sampler,
    /// Repeats a material's map, and chooses among its levels.
    pub map_sampler: wgpu::Sampler,
    /// Compares a depth with four of the shadow map's, and interpolates the results.
    pub shadow_sampler: wgpu::Sampler,
}

impl Targets {
    pub fn new(gpu: &Gpu, spec: TargetSpec) -> Self {
        let has_effects = spec.quality > Quality::Low;
        let divided = |size: [u32; 2], divisor: u32| size.map(|side| side.div_ceil(divisor));
        let bloom_sizes = std::iter::successors(has_effects.then(|| divided(spec.scene, BLOOM_DIVISOR)), |size| {
            (size[1] >= 2 * MIN_BLOOM_HEIGHT).then(|| divided(*size, 2))
        });
        let bilinear = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        let comparing = wgpu::SamplerDescriptor { compare: Some(wgpu::CompareFunction::LessEqual), ..bilinear.clone() };
        // Mesa's software adapter can take minutes over the anisotropic filter of a face that is seen edge on.
        let is_software = gpu.class() == AdapterClass::Software;
        let repeating = wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            anisotropy_clamp: if has_effects && !is_software { MAX_ANISOTROPY } else { 1 },
            ..bilinear.clone()
        };
        let white = Texture { size: [1, 1], levels: vec![vec![u8::MAX; 4]] };

        Self {
            spec,
            shadow_map: create_target(gpu, "shadow", [SHADOW_MAP_SIZE; 2], DEPTH_FORMAT),
            scene: create_target(gpu, "scene", spec.scene, SCENE_FORMAT),
            depth: create_target(gpu, "depth", spec.scene, DEPTH_FORMAT),
            occlusion: has_effects.then(|| create_target(gpu, "occlusion", divided(spec.scene, 2), OCCLUSION_FORMAT)),
            bloom: bloom_sizes.map(|size| create_target(gpu, "bloom", size, SCENE_FORMAT)).collect(),
            output: create_target(gpu, "view", spec.output, OUTPUT_FORMAT),
            blank: create_target(gpu, "blank", [1, 1], SCENE_FORMAT),
            white: upload_texture(gpu, &white, TextureFormat::Rgba8Unorm),
            map_sampler: gpu.device.create_sampler(&repeating),
            bilinear: gpu.device.create_sampler(&bilinear),
            shadow_sampler: gpu.device.create_sampler(&comparing),
        }
    }
}
