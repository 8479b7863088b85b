//! Reading buffers back to the host.
//!
//! A storage buffer cannot be mapped, so a read copies into a staging buffer that can. Small staging buffers come in
//! powers of two and are recycled, so that a batch of steps need not allocate any.

use std::ops::Range;

use anyhow::{Result, anyhow};
use bytemuck::Pod;

use super::Gpu;
use crate::error::lock;

const MIN_STAGING_BYTES: u64 = 256;
/// Larger staging buffers serve a rare snapshot, and are freed at once.
const MAX_RECYCLED_BYTES: u64 = 4 << 20;
const MAX_RECYCLED_BUFFERS: usize = 16;

/// A part of a buffer, to be copied to the host.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    buffer: &'a wgpu::Buffer,
    /// Where the part starts, in bytes.
    offset: u64,
    pub(super) bytes: u64,
}

impl<'a> Read<'a> {
    /// The first `count` values of `buffer`.
    pub fn of<T: Pod>(buffer: &'a wgpu::Buffer, count: usize) -> Self {
        Self::part::<T>(buffer, 0..count)
    }

    /// The values at `indices`, where `buffer` is an array of `T`.
    pub fn part<T: Pod>(buffer: &'a wgpu::Buffer, indices: Range<usize>) -> Self {
        Self { buffer, offset: (indices.start * size_of::<T>()) as u64, bytes: (indices.len() * size_of::<T>()) as u64 }
    }
}

/// A copy on its way to the host.
pub(super) struct Readback {
    staging: wgpu::Buffer,
    bytes: u64,
}

impl Readback {
    /// Records the copy of `read` into a staging buffer, which is mapped once the submission has finished.
    pub fn encode(gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, read: Read) -> Self {
        let staging = take_staging_buffer(gpu, read.bytes);
        encoder.copy_buffer_to_buffer(read.buffer, read.offset, &staging, 0, read.bytes);
        // A failed mapping shows when the words are read.
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., |_| ());
        Self { staging, bytes: read.bytes }
    }

    /// The words that were copied. The submission must have finished.
    pub fn into_words(self, gpu: &Gpu) -> Result<Vec<u32>> {
        let mapped = self.staging.get_mapped_range(..).map_err(|error| anyhow!("cannot read from the GPU: {error}"))?;
        let words = bytemuck::pod_collect_to_vec(&mapped[..self.bytes as usize]);
        drop(mapped);

        self.staging.unmap();
        recycle_staging_buffer(gpu, self.staging);
        Ok(words)
    }
}

/// A staging buffer of at least `bytes`: a recycled one if any has the right size, and otherwise a new one.
fn take_staging_buffer(gpu: &Gpu, bytes: u64) -> wgpu::Buffer {
    let size = if bytes > MAX_RECYCLED_BYTES { bytes } else { bytes.next_power_of_two().max(MIN_STAGING_BYTES) };
    let mut spare = lock(&gpu.spare_staging);
    match spare.iter().position(|buffer| buffer.size() == size) {
        Some(index) => spare.remove(index),
        None => gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("staging"),
            size,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        }),
    }
}

/// Keeps a small, unmapped `buffer` for a later read, dropping the oldest one if the pool is full.
fn recycle_staging_buffer(gpu: &Gpu, buffer: wgpu::Buffer) {
    if buffer.size() > MAX_RECYCLED_BYTES {
        return;
    }
    let mut spare = lock(&gpu.spare_staging);
    if spare.len() == MAX_RECYCLED_BUFFERS {
        spare.remove(0);
    }
    spare.push(buffer);
}
