//! A recording: a folder of PNGs, an animated PNG or GIF, or an MP4 made by ffmpeg.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};

use super::atomic::{Draft, Kept, Older, cannot_write, create_folder, folder_of, names_folder, prepare_file};
use super::picture::png_encoder;
use super::save_png;
use crate::model::usage;

/// From 1, the best colours, to 30, the fastest.
const GIF_SPEED: i32 = 10;

enum Encoder {
    /// With the number of the first frame, which follows those that were there.
    Sequence(u64),
    Png(Box<png::Writer<File>>),
    /// With the last frame.
    Gif(gif::Encoder<BufWriter<File>>, Vec<[u8; 3]>),
    Ffmpeg(Child),
}

pub struct Film {
    path: PathBuf,
    size: [u32; 2],
    frames_per_second: u16,
    frames: u32,
    encoder: Encoder,
    /// All but a sequence appear only when they are finished.
    draft: Option<Draft>,
}

fn frame_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("frame-{number:05}.png"))
}

fn last_frame_in(folder: &Path) -> Result<u64> {
    let number = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix("frame-")?.strip_suffix(".png")?.parse::<u32>().ok()
    };
    Ok(folder.read_dir()?.flatten().filter_map(number).max().map_or(0, u64::from))
}

/// Ctrl-C, a closed terminal and a scheduler signal ffmpeg too. It must end only when its input does, with every frame.
#[cfg(unix)]
fn block_signals(command: &mut Command) {
    // SAFETY: both calls may be made between fork and exec, and the set is filled before it is read.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
            Ok(())
        });
    }
}

fn start_ffmpeg(target: &Path, [width, height]: [u32; 2], frames_per_second: u16) -> Result<Child> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"]);
    command.args(["-s", &format!("{width}x{height}"), "-r", &frames_per_second.to_string(), "-i", "-"]);
    // Players need this pixel format, and it needs even sides.
    command
        .args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-f", "mp4"])
        .arg(std::path::absolute(target)?);
    #[cfg(unix)]
    block_signals(&mut command);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            anyhow!("an MP4 needs ffmpeg, which is not on the PATH; install it, or record a .gif, a .png or a folder")
        }
        _ => anyhow!("cannot start ffmpeg: {error}"),
    })
}

/// An animated PNG gives its number of frames before the first, when that is not known yet.
fn correct_frame_count(mut file: &File, frames: u32) -> Result<()> {
    let mut head = [0; 64];
    file.rewind()?;
    file.read_exact(&mut head)?;
    let place = head.windows(4).position(|name| name == b"acTL").context("the animation has no header")?;
    let (chunk, mut checksum) = ([*b"acTL", frames.to_be_bytes(), [0; 4]].concat(), flate2::Crc::new());
    checksum.update(&chunk);
    file.seek(SeekFrom::Start(place as u64))?;
    Ok(file.write_all(&[chunk, checksum.sum().to_be_bytes().into()].concat())?)
}

/// As RGBA, transparent where nothing has changed. That keeps a GIF small, and its palette for what moves.
fn changed_pixels(pixels: &[[u8; 3]], last: &[[u8; 3]]) -> Vec<u8> {
    let shown = |(index, &[red, green, blue]): (usize, &[u8; 3])| {
        if last.get(index) == Some(&[red, green, blue]) { [0; 4] } else { [red, green, blue, u8::MAX] }
    };
    pixels.iter().enumerate().flat_map(shown).collect()
}

impl Film {
    /// The extension of `path` picks the kind. One with none is a folder.
    pub fn new(path: &Path, size: [u32; 2], frames_per_second: u16) -> Result<Self> {
        let extension =
            path.extension().filter(|_| !names_folder(path)).unwrap_or_default().to_string_lossy().to_lowercase();
        let film = |encoder, draft| Self { path: path.to_owned(), size, frames_per_second, frames: 0, encoder, draft };
        match extension.as_str() {
            "" => {
                create_folder(path)?;
                let first = last_frame_in(path)? + 1;
                prepare_file(&frame_path(path, first))?;
                return Ok(film(Encoder::Sequence(first), None));
            }
            "png" | "apng" | "gif" | "mp4" => {}
            _ => {
                return Err(usage(format!(
                    "cannot record a .{extension}; name a .gif, .png or .mp4 file, or a folder"
                )));
            }
        }
        create_folder(folder_of(path))?;
        let draft = Draft::new(path)?;
        let (file, [width, height]) = (draft.file().as_file().try_clone()?, size);
        let encoder = match extension.as_str() {
            "mp4" => Encoder::Ffmpeg(start_ffmpeg(draft.file().path(), size, frames_per_second)?),
            "gif" => {
                let mut encoder = gif::Encoder::new(BufWriter::new(file), width.try_into()?, height.try_into()?, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                Encoder::Gif(encoder, Vec::new())
            }
            _ => {
                let mut encoder = png_encoder(file, size);
                encoder.set_animated(u32::MAX, 0)?;
                encoder.set_frame_delay(1, frames_per_second)?;
                Encoder::Png(Box::new(encoder.write_header()?))
            }
        };
        Ok(film(encoder, Some(draft)))
    }

    pub fn frames(&self) -> u32 {
        self.frames
    }

    pub fn add(&mut self, pixels: &[[u8; 3]]) -> Result<()> {
        let (bytes, [width, height]) = (pixels.as_flattened(), self.size);
        let written = match &mut self.encoder {
            Encoder::Sequence(first) => {
                let path = frame_path(&self.path, *first + u64::from(self.frames));
                save_png(&path, self.size, pixels, Older::Keep).map(drop)
            }
            Encoder::Png(writer) => writer.write_image_data(bytes).map_err(Into::into),
            Encoder::Gif(encoder, last) => {
                // A GIF counts hundredths of a second, so the delays vary to keep the rate.
                let start = |frame: u32| 100 * frame / u32::from(self.frames_per_second);
                let delay = (start(self.frames + 1) - start(self.frames)) as u16;
                let mut changes = changed_pixels(pixels, &std::mem::replace(last, pixels.to_vec()));
                let frame = gif::Frame {
                    delay,
                    ..gif::Frame::from_rgba_speed(width as u16, height as u16, &mut changes, GIF_SPEED)
                };
                encoder.write_frame(&frame).map_err(Into::into)
            }
            Encoder::Ffmpeg(child) => {
                child.stdin.as_mut().map_or(Ok(()), |input| input.write_all(bytes)).context("ffmpeg has stopped")
            }
        };
        self.frames += 1;
        written.with_context(|| cannot_write(&self.path))
    }

    /// Closes the recording and puts it in its place. One with no frame leaves nothing behind.
    pub fn finish(self, older: Older) -> Result<Option<Kept>> {
        let Some(draft) = self.draft.filter(|_| self.frames > 0) else { return Ok(None) };
        let close = || match self.encoder {
            Encoder::Sequence(_) => Ok(()),
            Encoder::Png(writer) => writer
                .finish()
                .map_err(Into::into)
                .and_then(|()| correct_frame_count(draft.file().as_file(), self.frames)),
            Encoder::Gif(encoder, _) => Ok(encoder.into_inner()?.flush()?),
            Encoder::Ffmpeg(mut child) => {
                ensure!(child.wait()?.success(), "ffmpeg failed");
                Ok(())
            }
        };
        close().with_context(|| cannot_write(&self.path))?;
        draft.commit(older)
    }
}
