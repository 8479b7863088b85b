//! Creating buffers.

use std::marker::PhantomData;

use anyhow::{Result, anyhow};
use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Bind, Gpu, tally};

/// Every buffer can be bound as storage or as a uniform, written from the host and read back.
const USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::UNIFORM).union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
/// An empty array still has to hold one element of whatever type a shader binds it as.
const SMALLEST_BYTES: u64 = 64;
/// The alignment of dynamic offsets that every adapter accepts.
pub(super) const TABLE_ROW_BYTES: usize = 256;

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

    /// Replaces the start of `buffer`. The write lands before the whole of the next submission.
    pub fn write<T: Pod>(&self, buffer: &wgpu::Buffer, values: &[T]) {
        self.write_at(buffer, 0, values);
    }

    /// The same from the value numbered `first`.
    pub fn write_at<T: Pod>(&self, buffer: &wgpu::Buffer, first: usize, values: &[T]) {
        tally::count(|traffic| traffic.bytes_sent += size_of_val(values) as u64);
        self.queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytemuck::cast_slice(values));
    }

    fn create_buffer(&self, label: &str, bytes: u64, mapped_at_creation: bool) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes.max(SMALLEST_BYTES),
            usage: USAGE,
            mapped_at_creation,
        })
    }
}

/// Uniform values that differ between the dispatches of one submission; each dispatch names its row.
pub struct Table<T> {
    buffer: wgpu::Buffer,
    row: PhantomData<T>,
}

impl<T: Pod> Table<T> {
    pub fn new(gpu: &Gpu, label: &str, rows: &[T]) -> Result<Self> {
        Ok(Self { buffer: gpu.upload(label, &Self::spaced(rows))?, row: PhantomData })
    }

    /// Replaces the first rows.
    pub fn write(&self, gpu: &Gpu, rows: &[T]) {
        gpu.write(&self.buffer, &Self::spaced(rows));
    }

    pub fn bind(&self) -> Bind<'_> {
        Bind::Row(&self.buffer)
    }

    fn spaced(rows: &[T]) -> Vec<u8> {
        let mut bytes = vec![0; rows.len() * TABLE_ROW_BYTES];
        for (space, row) in bytes.chunks_exact_mut(TABLE_ROW_BYTES).zip(rows) {
            space[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(row));
        }
        bytes
    }
}
