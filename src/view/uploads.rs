//! Getting a frame's host data to the device, only when it has changed.

use std::sync::Arc;

use anyhow::{Result, ensure};
use wgpu::util::DeviceExt;

use super::pass::Geometry;
use crate::gpu::Gpu;
use crate::memory::format_bytes;
use crate::model::{Surface, Values};

fn check_fits(gpu: &Gpu, bytes: usize) -> Result<()> {
    let (needed, limit) = (format_bytes(bytes as f64), format_bytes(gpu.largest_binding() as f64));
    ensure!(
        bytes as u64 <= gpu.largest_binding(),
        "too large to draw: it needs {needed} in one buffer, and the adapter binds {limit}"
    );
    Ok(())
}

/// The device's copy of one array.
#[derive(Default)]
pub(super) struct Mirror(Option<(Arc<Vec<f32>>, wgpu::Buffer)>);

impl Mirror {
    /// A buffer that holds `values`: their own if they are on the device already.
    pub fn buffer(&mut self, gpu: &Gpu, values: &Values) -> Result<wgpu::Buffer> {
        let host = match values {
            Values::Device(buffer) => {
                self.0 = None;
                return Ok(buffer.clone());
            }
            Values::Host(host) => host,
        };
        check_fits(gpu, size_of_val(host.as_slice()))?;
        let buffer = match self.0.take() {
            Some((held, buffer)) if Arc::ptr_eq(&held, host) => buffer,
            Some((held, buffer)) if held.len() == host.len() => {
                gpu.write(&buffer, host);
                buffer
            }
            _ => gpu.upload("drawn values", host)?,
        };
        Ok(self.0.insert((Arc::clone(host), buffer)).1.clone())
    }
}

/// The device's copy of a surface.
#[derive(Clone)]
pub(super) struct SurfaceBuffers {
    pub surface: Arc<Surface>,
    pub positions: wgpu::Buffer,
    pub relief: wgpu::Buffer,
    corners: wgpu::Buffer,
    normals: wgpu::Buffer,
}

impl SurfaceBuffers {
    pub fn geometry(&self) -> Geometry<'_> {
        Geometry::Mesh([&self.corners, &self.normals], self.surface.normals.len())
    }

    pub fn new(gpu: &Gpu, surface: &Arc<Surface>) -> Result<Self> {
        check_fits(gpu, size_of_val(surface.triangles.as_slice()).max(size_of_val(surface.positions.as_slice())))?;
        let vertices = |contents| {
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("surface"),
                contents,
                usage: wgpu::BufferUsages::VERTEX,
            })
        };
        Ok(Self {
            positions: gpu.upload("surface", &surface.positions)?,
            relief: gpu.upload("relief", &surface.relief)?,
            corners: vertices(bytemuck::cast_slice(&surface.triangles)),
            normals: vertices(bytemuck::cast_slice(&surface.normals)),
            surface: Arc::clone(surface),
        })
    }
}
