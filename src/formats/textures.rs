//! The pictures that a model's materials name. One that cannot be read gives a warning, and never stops the model.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use image::imageops::{self, FilterType};
use rustc_hash::FxHashMap;

use super::text;
use crate::geometry::Texture;

const MAX_FILE_BYTES: u64 = 256 << 20;
/// A larger picture is scaled down to this many pixels a side, which every adapter takes.
const MAX_SIDE: u32 = 2048;
/// A model's pictures are read until they hold this many pixels, which take about 350 MB.
const MAX_PIXELS: u64 = 64 << 20;

/// One model's textures, each of which is read once.
#[derive(Default)]
pub(super) struct Textures {
    by_name: FxHashMap<String, Option<Arc<Texture>>>,
    pixels: u64,
    /// Why each that could not be read could not.
    failures: Vec<String>,
}

impl Textures {
    /// The texture with this `name`, which is decoded from what `read` gives unless it has been before.
    pub fn get(&mut self, name: &str, read: impl FnOnce() -> Result<Vec<u8>>) -> Option<Arc<Texture>> {
        if !self.by_name.contains_key(name) {
            let texture = self.load(read).inspect_err(|error| self.failures.push(format!("{name} ({error})")));
            self.by_name.insert(name.to_owned(), texture.ok().map(Arc::new));
        }
        self.by_name[name].clone()
    }

    fn load(&mut self, read: impl FnOnce() -> Result<Vec<u8>>) -> Result<Texture> {
        ensure!(self.pixels < MAX_PIXELS, "the model has more than {} million pixels of textures", MAX_PIXELS >> 20);
        let bytes = read()?;
        // TGA is the one format that has no signature.
        let format = image::guess_format(&bytes).unwrap_or(image::ImageFormat::Tga);
        let mut picture = image::load_from_memory_with_format(&bytes, format).map_err(|error| match format {
            image::ImageFormat::Tga => anyhow::anyhow!("it is not a PNG, JPEG, BMP or TGA picture"),
            _ => error.into(),
        })?;
        ensure!(picture.width() > 0 && picture.height() > 0, "it is empty");
        if picture.width().max(picture.height()) > MAX_SIDE {
            picture = picture.thumbnail_exact(picture.width().min(MAX_SIDE), picture.height().min(MAX_SIDE));
        }

        let size = [picture.width(), picture.height()];
        self.pixels += u64::from(size[0] * size[1]);
        let levels = std::iter::successors(Some(picture.into_rgba8()), |level| {
            let [width, height] = [level.width(), level.height()].map(|side| (side / 2).max(1));
            (level.width() * level.height() > 1).then(|| imageops::resize(level, width, height, FilterType::Triangle))
        });
        Ok(Texture { size, levels: levels.map(image::RgbaImage::into_raw).collect() })
    }

    pub fn warning(&self) -> Option<String> {
        let first = self.failures.first()?;
        Some(format!("textures that are not shown: {}, the first being {first}", self.failures.len()))
    }
}

/// The bytes of the picture that a file in `folder` calls `name`.
pub(super) fn read_picture(name: &str, folder: &Path) -> Result<Vec<u8>> {
    text::read_bytes(&find_beside(name, folder), MAX_FILE_BYTES)
}

/// The file that a model in `folder` calls `name`. Models are made on other systems and then moved, so the case of
/// letters need not match, and a file that is not where its name says is looked for in `folder` itself.
pub(super) fn find_beside(name: &str, folder: &Path) -> PathBuf {
    let file_name = name.rsplit(['/', '\\', ':']).next().unwrap_or_default();
    let is_absolute = name.contains(':') || name.starts_with(['/', '\\']);
    let relative = if is_absolute { file_name } else { name };

    let follow = |path: &str| path.split(['/', '\\']).fold(folder.to_owned(), |folder, part| entry_of(&folder, part));
    let named = follow(relative);
    if named.is_file() { named } else { Some(follow(file_name)).filter(|beside| beside.is_file()).unwrap_or(named) }
}

/// The path of `name` in `folder`, or if there is none, of an entry whose name differs only in case.
fn entry_of(folder: &Path, name: &str) -> PathBuf {
    let exact = folder.join(name);
    if exact.exists() {
        return exact;
    }
    let mut entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    entries
        .find(|entry| entry.file_name().eq_ignore_ascii_case(name))
        .map_or(exact, |entry| folder.join(entry.file_name()))
}

/// A PNG file of two by two pixels: red and green above, and blue and white below.
#[cfg(test)]
pub(super) fn sample_png() -> Vec<u8> {
    let pixels = [255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255];
    let mut file = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_raw(2, 2, pixels.into()).unwrap().write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_of_any_shape_gets_levels_down_to_one_pixel_and_fits_every_adapter() {
        for format in
            [image::ImageFormat::Png, image::ImageFormat::Jpeg, image::ImageFormat::Bmp, image::ImageFormat::Tga]
        {
            let mut file = std::io::Cursor::new(Vec::new());
            image::RgbImage::from_pixel(5000, 3, [200, 100, 50].into()).write_to(&mut file, format).unwrap();
            let texture = Textures::default().get("a", || Ok(file.into_inner())).unwrap();

            assert_eq!((texture.size, texture.levels.len()), ([2048, 3], 12));
            let last = texture.levels.last().unwrap();
            assert!(
                last.len() == 4 && last.iter().zip([200, 100, 50, 255]).all(|(a, b)| a.abs_diff(b) <= 2),
                "{last:?}"
            );
        }
    }
}
