//! Copies of a frame's host data on the device, which are uploaded again only when the data has changed.
//!
//! A frame shares its arrays through `Arc`s, so the same address means the same data. Each copy holds on to its `Arc`,
//! which keeps that address from being reused.

use std::sync::Arc;

use anyhow::{Result, ensure};
use wgpu::util::DeviceExt;

use super::draw::Vertices;
use crate::gpu::Gpu;
use crate::memory::format_bytes;
use crate::model::{Surface, Values};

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
}

impl MeshBuffers {
    fn new(gpu: &Gpu, surface: &Surface) -> Result<Self> {
        let max_bytes = size_of_val(surface.triangles.as_slice()).max(size_of_val(surface.positions.as_slice()));
        check_fits_in_binding(gpu, max_bytes)?;

        let vertex_buffer = |contents| {
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("surface"),
                contents,
                usage: wgpu::BufferUsages::VERTEX,
            })
        };
        Ok(Self {
            positions: gpu.upload("surface", &surface.positions)?,
            relief: gpu.upload("relief", &surface.relief)?,
            vertices: Vertices::Mesh {
                indices: vertex_buffer(bytemuck::cast_slice(&surface.triangles)),
                normals: vertex_buffer(bytemuck::cast_slice(&surface.normals)),
                corner_count: surface.normals.len(),
            },
        })
    }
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
        let buffers = MeshBuffers::new(gpu, surface)?;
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
