//! Reading a drawn texture back as a picture.

use anyhow::{Result, ensure};

use super::targets::create_target;
use crate::gpu::{Gpu, Pending, Read};

const BYTES_PER_PIXEL: u32 = 4;

/// sRGB pixels, row by row from the top.
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 3]>,
}

/// A texture to draw a picture into.
pub struct Capture {
    pub target: wgpu::TextureView,
}

impl Capture {
    /// `format` has eight bits for each of four channels.
    pub fn new(gpu: &Gpu, size: [u32; 2], format: wgpu::TextureFormat) -> Result<Self> {
        Self::check_size(gpu, size)?;
        gpu.with_error_scopes(|| Ok(Self { target: create_target(gpu, "capture", size, format) }))
    }

    /// Fails if `gpu` cannot draw a picture of this size.
    pub fn check_size(gpu: &Gpu, [width, height]: [u32; 2]) -> Result<()> {
        let limit = gpu.limits.max_texture_dimension_2d;
        ensure!(
            width.max(height) <= limit,
            "a picture of {width}x{height} is too large; this adapter draws up to {limit} pixels a side"
        );
        Ok(())
    }

    /// Starts to copy the texture to the host, after everything that has been submitted so far.
    pub fn read(&self, gpu: &Gpu) -> Result<Pending<Picture>> {
        let texture = self.target.texture();
        let size = [texture.width(), texture.height()];
        let [width, height] = size.map(|side| side as usize);
        let padded_row_bytes = (texture.width() * BYTES_PER_PIXEL).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let row_stride = (padded_row_bytes / BYTES_PER_PIXEL) as usize;
        let buffer = gpu.with_error_scopes(|| Ok(gpu.zeroed::<u32>("picture", row_stride * height)))?;

        let mut work = gpu.work("capture");
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(padded_row_bytes), rows_per_image: None };
        work.encoder().copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );

        let is_blue_first = texture.format().remove_srgb_suffix() == wgpu::TextureFormat::Bgra8Unorm;
        Ok(work.submit_and_read([Read::of::<u32>(&buffer, row_stride * height)], move |[words]| {
            let pixel = |word: &u32| {
                let [first, green, third, _] = word.to_le_bytes();
                if is_blue_first { [third, green, first] } else { [first, green, third] }
            };
            Picture { size, pixels: words.chunks(row_stride).flat_map(|row| &row[..width]).map(pixel).collect() }
        }))
    }
}
