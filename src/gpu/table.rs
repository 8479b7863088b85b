//! Uniform values that differ between the dispatches of one submission.
//!
//! A buffer write lands before a whole submission, so it cannot change a uniform between two dispatches. Instead all
//! the values lie in one buffer, and each dispatch picks its row with a dynamic offset.

use std::marker::PhantomData;

use anyhow::Result;
use bytemuck::Pod;

use super::kernel::TABLE_ROW_BYTES;
use super::{Bind, Gpu};

/// A buffer of uniforms of type `T`, of which each dispatch sees one row.
pub struct Table<T> {
    buffer: wgpu::Buffer,
    row: PhantomData<T>,
}

impl<T: Pod> Table<T> {
    pub fn new(gpu: &Gpu, label: &str, rows: &[T]) -> Result<Self> {
        Ok(Self { buffer: gpu.upload(label, &Self::padded_bytes(rows))?, row: PhantomData })
    }

    /// Overwrites the first `rows.len()` rows.
    pub fn write(&self, gpu: &Gpu, rows: &[T]) {
        gpu.write(&self.buffer, &Self::padded_bytes(rows));
    }

    /// Overwrites one row.
    pub fn write_row(&self, gpu: &Gpu, index: usize, row: T) {
        gpu.write_at(&self.buffer, index * TABLE_ROW_BYTES, bytemuck::bytes_of(&row));
    }

    pub fn bind(&self) -> Bind<'_> {
        Bind::Row(&self.buffer)
    }

    /// The bytes of `rows`, with each row padded to [`TABLE_ROW_BYTES`].
    fn padded_bytes(rows: &[T]) -> Vec<u8> {
        let mut bytes = vec![0; rows.len() * TABLE_ROW_BYTES];
        for (row_bytes, row) in bytes.chunks_exact_mut(TABLE_ROW_BYTES).zip(rows) {
            row_bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(row));
        }
        bytes
    }
}
