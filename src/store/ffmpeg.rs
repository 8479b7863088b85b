//! Encoding an MP4 with ffmpeg, which runs as a child process and reads raw frames from its standard input.

use std::fs::File;
use std::io::{ErrorKind, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Error, Result, anyhow};

/// Players need 4:2:0, which needs even sides. They guess the colour matrix unless it is tagged, and some assume BT.709
/// even then, so that is the one used. The other tags say that the pixels are sRGB.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,\
    setparams=colorspace=bt709:range=tv:color_primaries=bt709:color_trc=iec61966-2-1";
/// Before version 7, ffmpeg takes the file's tags from these options rather than from the frames.
const COLOUR_TAGS: [&str; 8] =
    ["-colorspace", "bt709", "-color_range", "tv", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"];

pub(super) struct Ffmpeg {
    child: Child,
    /// A temporary file that takes ffmpeg's errors.
    errors: File,
}

/// Makes the child process ignore signals. Ctrl-C, a closed terminal and a scheduler signal ffmpeg too, but it must
/// end only when its input does, with every frame written.
#[cfg(unix)]
fn shield_from_signals(command: &mut Command) {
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

/// Starts the child process apart from the console. Ctrl-C and the closing of a console reach every process on it, but
/// ffmpeg must end only when its input does, with every frame written.
#[cfg(windows)]
fn shield_from_signals(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
}

impl Ffmpeg {
    pub fn start(target: &Path, [width, height]: [u32; 2], frames_per_second: u16) -> Result<Self> {
        let errors = tempfile::tempfile_in(super::paths::folder_of(target))?;
        let mut command = Command::new("ffmpeg");
        command.args(["-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"]);
        command.args(["-s", &format!("{width}x{height}"), "-r", &frames_per_second.to_string(), "-i", "-"]);
        command.args(["-vf", FILTERS]).args(COLOUR_TAGS).args(["-f", "mp4"]).arg(std::path::absolute(target)?);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(errors.try_clone()?);
        shield_from_signals(&mut command);

        let child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!(
                    "an MP4 needs ffmpeg, which is not on the PATH; install it, or record a .gif, a .png or a folder"
                )
            }
            _ => anyhow!("cannot start ffmpeg: {error}"),
        })?;
        Ok(Self { child, errors })
    }

    pub fn add_frame(&mut self, pixels: &[[u8; 3]]) -> Result<()> {
        let is_taken = self.child.stdin.as_mut().is_some_and(|input| input.write_all(pixels.as_flattened()).is_ok());
        if is_taken { Ok(()) } else { Err(self.failure()?) }
    }

    /// Ends the input, and waits until the file is complete.
    pub fn finish(mut self) -> Result<()> {
        if self.child.wait()?.success() { Ok(()) } else { Err(self.failure()?) }
    }

    /// Waits for ffmpeg to end, and returns what it complained of.
    fn failure(&mut self) -> Result<Error> {
        let status = self.child.wait()?;
        self.errors.rewind()?;
        let complaint = std::io::read_to_string(&self.errors).unwrap_or_default();
        Ok(anyhow!("ffmpeg failed ({status}). {}", complaint.trim()))
    }
}
