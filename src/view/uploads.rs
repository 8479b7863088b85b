//! Copies of a frame's host data on the device, which are uploaded again only when the data has changed.
//!
//! A frame shares its arrays through `Arc`s, so the same address means the same data. Each copy holds on to its `Arc`,
//! which keeps that address from being reused.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use wgpu::util::DeviceExt;

use super::draw::Vertices;
use crate::geometry::Texture;
use crate::gpu::Gpu;
use crate::memory::format_bytes;
use crate::model::{Surface, Values};

/// The formats of a material's colour map and of its finish map.
const MAP_FORMATS: [wgpu::TextureFormat; 2] = [wgpu::TextureFormat::Rgba8UnormSrgb, wgpu::TextureFormat::Rgba8Unorm];

/// The device's copy of whichever array was last given to it.
#[derive(Default)]
pub(super) struct Mirror {
    held: Option<(Arc<Vec<f32>>, wgpu::Buffer)>,
}

impl Mirror {
    /// A buffer that holds `values`: their own if they are on the device already.
    pub fn buffer(&mut self, gpu: &Gpu, values: &Values) -> Result<wgpu::Buffer> {
        let host = match values {
            Values::Device(buffer) => {
                self.held = None;
                return Ok(buffer.clone());
            }
            Values::Host(host) => host,
        };
        check_fits_in_binding(gpu, size_of_val(host.as_slice()))?;

        let buffer = match self.held.take() {
            Some((held, buffer)) if Arc::ptr_eq(&held, host) => buffer,
            Some((held, buffer)) if held.len() == host.len() => {
                gpu.write(&buffer, host);
                buffer
            }
            _ => gpu.upload("drawn values", host)?,
        };
        self.held = Some((Arc::clone(host), buffer.clone()));
        Ok(buffer)
    }
}

/// The device's copy of a mesh.
#[derive(Clone)]
pub(super) struct MeshBuffers {
    pub vertices: Vertices,
    pub positions: wgpu::Buffer,
    pub relief: wgpu::Buffer,
    pub paint: wgpu::Buffer,
    /// Each run of triangles that share their textures, with its colour map and its finish map.
    pub parts: Vec<(Range<usize>, [Option<wgpu::TextureView>; 2])>,
}

impl MeshBuffers {
    fn new(gpu: &Gpu, surface: &Surface) -> Result<Self> {
        let max_bytes = size_of_val(surface.triangles.as_slice())
            .max(size_of_val(surface.positions.as_slice()))
            .max(size_of_val(surface.paint.as_slice()));
        check_fits_in_binding(gpu, max_bytes)?;

        let vertex_buffer = |contents| {
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("surface"),
                contents,
                usage: wgpu::BufferUsages::VERTEX,
            })
        };

        let mut uploaded = HashMap::new();
        let mut parts = Vec::new();
        for part in &surface.parts {
            let maps = [0, 1].map(|role| {
                let texture = part.maps[role].as_ref()?;
                let upload = || upload_texture(gpu, texture, MAP_FORMATS[role]);
                Some(uploaded.entry((Arc::as_ptr(texture), role)).or_insert_with(upload).clone())
            });
            parts.push((part.triangles.clone(), maps));
        }
        if parts.is_empty() {
            parts.push((0..surface.triangles.len(), [None, None]));
        }

        Ok(Self {
            parts,
            paint: gpu.upload("paint", &surface.paint)?,
            positions: gpu.upload("surface", &surface.positions)?,
            relief: gpu.upload("relief", &surface.relief)?,
            vertices: Vertices::Mesh {
                indices: vertex_buffer(bytemuck::cast_slice(&surface.triangles)),
                normals: vertex_buffer(bytemuck::cast_slice(&surface.normals)),
                triangles: 0..surface.triangles.len(),
            },
        })
    }
}

/// A texture with all its levels.
pub(super) fn upload_texture(gpu: &Gpu, texture: &Texture, format: wgpu::TextureFormat) -> wgpu::TextureView {
    let [width, height] = texture.size;
    let descriptor = wgpu::TextureDescriptor {
        label: Some("material"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: texture.levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let uploaded =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &texture.levels.concat());
    uploaded.create_view(&Default::default())
}

/// The meshes on the device. A mesh is uploaded once, however many objects use it and wherever they are in the list.
#[derive(Default)]
pub(super) struct MeshCache {
    entries: Vec<CachedMesh>,
}

struct CachedMesh {
    surface: Arc<Surface>,
    buffers: MeshBuffers,
    /// Whether the mesh was asked for since the last [`MeshCache::release_unused`].
    is_used: bool,
}

impl MeshCache {
    pub fn buffers(&mut self, gpu: &Gpu, surface: &Arc<Surface>) -> Result<MeshBuffers> {
        if let Some(entry) = self.entries.iter_mut().find(|entry| Arc::ptr_eq(&entry.surface, surface)) {
            entry.is_used = true;
            return Ok(entry.buffers.clone());
        }
        let buffers = gpu.with_error_scopes(|| MeshBuffers::new(gpu, surface))?;
        self.entries.push(CachedMesh { surface: Arc::clone(surface), buffers: buffers.clone(), is_used: true });
        Ok(buffers)
    }

    /// Frees the meshes that have not been asked for since the last call.
    pub fn release_unused(&mut self) {
        self.entries.retain(|entry| entry.is_used);
        for entry in &mut self.entries {
            entry.is_used = false;
        }
    }
}

fn check_fits_in_binding(gpu: &Gpu, bytes: usize) -> Result<()> {
    ensure!(
        bytes as u64 <= gpu.max_binding_bytes(),
        "too large to draw: it needs {} in one buffer, and the adapter binds {}",
        format_bytes(bytes as f64),
        format_bytes(gpu.max_binding_bytes() as f64)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Shape;
    use crate::gpu::testing::gpus;

    #[test]
    fn a_mesh_is_uploaded_once_and_released_after_a_frame_without_it() {
        let surface = Arc::new(Surface::from_mesh(&Shape::Sphere.mesh(50)));
        for gpu in gpus() {
            let mut cache = MeshCache::default();
            let first = cache.buffers(gpu, &surface).unwrap();
            cache.release_unused();
            assert_eq!(cache.buffers(gpu, &surface).unwrap().positions, first.positions);

            cache.release_unused();
            cache.release_unused();
            assert_eq!(Arc::strong_count(&surface), 1);
        }
    }
}
