//! PNG files.

use std::path::Path;

use anyhow::Result;

use super::write_whole;

/// Saves sRGB pixels, given row by row from the top.
pub fn save_png(path: &Path, [width, height]: [u32; 2], pixels: &[[u8; 3]]) -> Result<()> {
    write_whole(path, |out| {
        let mut encoder = png::Encoder::new(out, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        Ok(writer.finish()?)
    })
}
