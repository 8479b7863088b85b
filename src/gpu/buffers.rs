//! Creating and writing buffers. All have the same usage flags, so any buffer can play any role in any kernel.

use anyhow::{Result, anyhow};
use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Gpu, traffic};

/// Every buffer can be bound as storage or as a uniform, written from the host and read back.
const USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::UNIFORM).union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
/// An empty array still has to hold one element of whatever type a shader binds it as.
const MIN_BUFFER_BYTES: u64 = 64;

impl Gpu {
    /// A buffer of `count` zeroed values.
    pub fn zeroed<T: Pod>(&self, label: &str, count: usize) -> wgpu::Buffer {
        self.create_buffer(label, (count * size_of::<T>()) as u64, false)
    }

    /// A buffer that holds `values`. It needs no queue, so a worker thread may call this.
    pub fn upload<T: Pod>(&self, label: &str, values: &[T]) -> Result<wgpu::Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let buffer = self.create_buffer(label, bytes.len() as u64, true);
        if !bytes.is_empty() {
            let mut mapped = buffer
                .get_mapped_range_mut(..bytes.len() as u64)
                .map_err(|error| anyhow!("cannot upload {label}: {error}"))?;
            mapped.copy_from_slice(bytes);
        }
        buffer.unmap();
        Ok(buffer)
    }

    /// Overwrites the start of `buffer`. The write lands before the whole of the next submission.
    pub fn write<T: Pod>(&self, buffer: &wgpu::Buffer, values: &[T]) {
        self.write_at(buffer, 0, values);
    }

    /// Overwrites `buffer` from its element `first_index` on. The write lands before the whole of the next submission.
    pub fn write_at<T: Pod>(&self, buffer: &wgpu::Buffer, first_index: usize, values: &[T]) {
        traffic::record(|traffic| traffic.bytes_sent += size_of_val(values) as u64);
        self.queue.write_buffer(buffer, (first_index * size_of::<T>()) as u64, bytemuck::cast_slice(values));
    }

    fn create_buffer(&self, label: &str, bytes: u64, mapped_at_creation: bool) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes.max(MIN_BUFFER_BYTES),
            usage: USAGE,
            mapped_at_creation,
        })
    }
}
