//! A recording: a folder of PNGs, an animated PNG or GIF, or an MP4 made by ffmpeg.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::atomic::{AtomicFile, Backup, IfExists, prepare_file};
use super::ffmpeg::Ffmpeg;
use super::paths::{cannot_write, create_folder, folder_of, is_folder_path, lowercase_extension};
use super::picture::{png_encoder, save_png};
use crate::model::usage;

/// The speed of the GIF's colour quantisation: from 1, the best colours, to 30, the fastest.
const GIF_SPEED: i32 = 10;
/// A GIF counts time in hundredths of a second.
const GIF_TICKS_PER_SECOND: u32 = 100;
/// An animated PNG's `acTL` chunk, which holds the number of frames, begins within this many bytes of its start.
const APNG_HEAD_BYTES: usize = 64;

enum Encoder {
    /// A folder with a PNG for each frame. The numbers go on from those of any frames that were there.
    Sequence {
        first_number: u64,
    },
    AnimatedPng(Box<png::Writer<File>>),
    Gif {
        encoder: gif::Encoder<BufWriter<File>>,
        previous_frame: Vec<[u8; 3]>,
    },
    Ffmpeg(Ffmpeg),
}

/// Encodes frames one at a time, as a run makes them.
pub struct VideoWriter {
    path: PathBuf,
    size: [u32; 2],
    frames_per_second: u16,
    frame_count: u32,
    encoder: Encoder,
    /// The output file, which appears only when it is finished. `None` for a folder of PNGs.
    draft: Option<AtomicFile>,
}

fn frame_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("frame-{number:05}.png"))
}

/// The highest number of a frame in `folder`, or 0 if it has none.
fn last_frame_number(folder: &Path) -> Result<u64> {
    let number = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix("frame-")?.strip_suffix(".png")?.parse::<u32>().ok()
    };
    Ok(folder.read_dir()?.flatten().filter_map(number).max().map_or(0, u64::from))
}

/// Overwrites the number of frames in a finished animated PNG, whose header was written before that was known.
fn patch_frame_count(mut file: &File, frame_count: u32) -> Result<()> {
    let mut head = [0; APNG_HEAD_BYTES];
    file.rewind()?;
    file.read_exact(&mut head)?;
    let offset = head.windows(4).position(|name| name == b"acTL").context("the animation has no header")?;

    // The chunk's name, the number of frames, and the number of plays, where 0 means for ever.
    let chunk = [*b"acTL", frame_count.to_be_bytes(), 0u32.to_be_bytes()].concat();
    let mut checksum = flate2::Crc::new();
    checksum.update(&chunk);

    file.seek(SeekFrom::Start(offset as u64))?;
    file.write_all(&chunk)?;
    Ok(file.write_all(&checksum.sum().to_be_bytes())?)
}

/// Converts `pixels` to RGBA, transparent where they equal `previous`. That keeps a GIF small, and its palette for
/// what moves.
fn changed_pixels(pixels: &[[u8; 3]], previous: &[[u8; 3]]) -> Vec<u8> {
    let to_rgba = |(index, &[red, green, blue]): (usize, &[u8; 3])| {
        if previous.get(index) == Some(&[red, green, blue]) { [0; 4] } else { [red, green, blue, u8::MAX] }
    };
    pixels.iter().enumerate().flat_map(to_rgba).collect()
}

/// How many ticks the frame at `index` is shown for. The delays vary, so that rounding does not change the rate.
fn gif_delay(index: u32, frames_per_second: u16) -> u16 {
    let start_tick = |index: u32| GIF_TICKS_PER_SECOND * index / u32::from(frames_per_second);
    (start_tick(index + 1) - start_tick(index)) as u16
}

impl Encoder {
    fn sequence(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let first_number = last_frame_number(folder)? + 1;
        prepare_file(&frame_path(folder, first_number))?;
        Ok(Self::Sequence { first_number })
    }

    fn gif(file: File, [width, height]: [u32; 2]) -> Result<Self> {
        let mut encoder = gif::Encoder::new(BufWriter::new(file), width.try_into()?, height.try_into()?, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self::Gif { encoder, previous_frame: Vec::new() })
    }

    fn animated_png(file: File, size: [u32; 2], frames_per_second: u16) -> Result<Self> {
        let mut encoder = png_encoder(file, size);
        // `patch_frame_count` fills in the real number at the end.
        encoder.set_animated(u32::MAX, 0)?;
        encoder.set_frame_delay(1, frames_per_second)?;
        Ok(Self::AnimatedPng(Box::new(encoder.write_header()?)))
    }

    /// Completes `file`, to which this encoder has written `frame_count` frames.
    fn finish(self, file: &File, frame_count: u32) -> Result<()> {
        match self {
            Self::Sequence { .. } => {}
            Self::AnimatedPng(writer) => {
                writer.finish()?;
                patch_frame_count(file, frame_count)?;
            }
            Self::Gif { encoder, .. } => encoder.into_inner()?.flush()?,
            Self::Ffmpeg(ffmpeg) => ffmpeg.finish()?,
        }
        Ok(())
    }
}

impl VideoWriter {
    /// Starts a recording. The extension of `path` picks the format, and a path with none is a folder of PNGs.
    pub fn new(path: &Path, size: [u32; 2], frames_per_second: u16) -> Result<Self> {
        let with_encoder =
            |encoder, draft| Self { path: path.to_owned(), size, frames_per_second, frame_count: 0, encoder, draft };

        let extension = lowercase_extension(path);
        if extension.is_empty() || is_folder_path(path) {
            return Ok(with_encoder(Encoder::sequence(path)?, None));
        }
        if !matches!(extension.as_str(), "png" | "apng" | "gif" | "mp4") {
            return Err(usage(format!("cannot record a .{extension}; name a .gif, .png or .mp4 file, or a folder")));
        }

        create_folder(folder_of(path))?;
        let draft = AtomicFile::new(path)?;
        let file = draft.file().as_file().try_clone()?;
        let encoder = match extension.as_str() {
            "mp4" => Encoder::Ffmpeg(Ffmpeg::start(draft.file().path(), size, frames_per_second)?),
            "gif" => Encoder::gif(file, size)?,
            _ => Encoder::animated_png(file, size, frames_per_second)?,
        };
        Ok(with_encoder(encoder, Some(draft)))
    }

    /// How many frames have been added.
    pub fn frame_count(&self) -> u32 {
        self.frame_count
    }

    /// Adds a frame of sRGB pixels, row by row from the top.
    pub fn add_frame(&mut self, pixels: &[[u8; 3]]) -> Result<()> {
        let written = self.encode_frame(pixels);
        self.frame_count += 1;
        written.with_context(|| cannot_write(&self.path))
    }

    fn encode_frame(&mut self, pixels: &[[u8; 3]]) -> Result<()> {
        match &mut self.encoder {
            Encoder::Sequence { first_number } => {
                let path = frame_path(&self.path, *first_number + u64::from(self.frame_count));
                save_png(&path, self.size, pixels, IfExists::Keep)?;
            }
            Encoder::AnimatedPng(writer) => writer.write_image_data(pixels.as_flattened())?,
            Encoder::Gif { encoder, previous_frame } => {
                let mut rgba = changed_pixels(pixels, previous_frame);
                *previous_frame = pixels.to_vec();

                let [width, height] = self.size;
                let mut frame = gif::Frame::from_rgba_speed(width as u16, height as u16, &mut rgba, GIF_SPEED);
                frame.delay = gif_delay(self.frame_count, self.frames_per_second);
                encoder.write_frame(&frame)?;
            }
            Encoder::Ffmpeg(ffmpeg) => ffmpeg.add_frame(pixels)?,
        }
        Ok(())
    }

    /// Completes the recording and renames it to its path. A recording with no frame leaves no file behind.
    pub fn finish(self, if_exists: IfExists) -> Result<Option<Backup>> {
        let Some(draft) = self.draft else { return Ok(None) };
        if self.frame_count == 0 {
            return Ok(None);
        }
        self.encoder.finish(draft.file().as_file(), self.frame_count).with_context(|| cannot_write(&self.path))?;
        draft.commit(if_exists)
    }
}
