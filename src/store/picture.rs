//! PNG files. Pixels are sRGB, row by row from the top.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::atomic::{AtomicFile, Backup, IfExists, write_atomically};
use super::numbered::reserve_numbered;

/// An encoder for 8-bit RGB pixels.
pub(super) fn png_encoder<W: Write>(out: W, [width, height]: [u32; 2]) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder
}

pub fn encode_png(out: &mut dyn Write, size: [u32; 2], pixels: &[[u8; 3]]) -> Result<()> {
    let mut writer = png_encoder(out, size).write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

pub fn save_png(path: &Path, size: [u32; 2], pixels: &[[u8; 3]], if_exists: IfExists) -> Result<Option<Backup>> {
    AtomicFile::with(path, |out| encode_png(out, size, pixels))?.commit(if_exists)
}

/// Saves a picture in `folder` as `STEM-001.png`, or under the first later number that is free. Returns its path.
pub fn save_numbered_png(folder: &Path, stem: &str, size: [u32; 2], pixels: &[[u8; 3]]) -> Result<PathBuf> {
    let path = reserve_numbered(folder, stem, ".png")?;
    if let Err(error) = write_atomically(&path, |out| encode_png(out, size, pixels)) {
        let _ = std::fs::remove_file(&path);
        return Err(error);
    }
    Ok(std::path::absolute(&path).unwrap_or(path))
}
