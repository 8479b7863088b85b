//! `--screenshot` and `--record`: drawing a run or a race off screen, and writing the pictures.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::args::PictureArgs;
use super::output;
use crate::app::OffscreenRenderer;
use crate::controller::Controller;
use crate::model::{Goal, usage};
use crate::run::{Machine, Run};
use crate::select::format_count;
use crate::store::{self, IfExists, VideoWriter};
use crate::ui::Panels;
use crate::view::Picture;

/// The limit on a recording's length, which is nearly an hour at 30 frames a second.
const MAX_FRAMES: u64 = 99_999;

impl PictureArgs {
    pub fn are_wanted(&self) -> bool {
        self.screenshot.is_some() || self.record.is_some()
    }

    /// The panels that pictures are drawn with.
    pub fn panels(&self, is_presenting: bool, is_light: bool) -> Panels {
        let mut panels = Panels::default();
        panels.appearance.panels_hidden = !self.panels && !is_presenting;
        panels.appearance.is_light = is_light;
        panels.appearance.quality = self.quality;
        panels.presentation.is_on = is_presenting;
        panels
    }

    /// The simulated seconds between the frames of a recording of `run` up to `goal`. Fails if those are too many.
    pub fn frame_time(&self, run: &Run, goal: Goal) -> Result<f64> {
        let frame_time = self.frame_time.unwrap_or(run.description().pace(run.scene()) / f64::from(self.fps));
        let step_time = run.description().time.step_time;
        let frames = goal.steps_left(run.step(), run.time(), step_time) as f64 * step_time / frame_time;
        if frames > MAX_FRAMES as f64 {
            return Err(usage(format!(
                "that would be over {} frames; raise --frame-time, or end sooner with --until",
                format_count(MAX_FRAMES)
            )));
        }
        Ok(frame_time)
    }
}

/// A command's controller, as the subject of pictures.
pub trait Subject {
    fn controller(&self) -> &Controller;

    /// Waits until there are frames of the present step to draw. This also replaces a lost device.
    fn wait_for_frames(&mut self) -> Result<()>;

    /// Does `encode` between two frames.
    fn pause_for(&mut self, encode: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        encode()
    }
}

/// Writes a screenshot and a recording.
pub struct PictureWriter {
    renderer: OffscreenRenderer,
    screenshot: Option<PathBuf>,
    video: Option<VideoWriter>,
    /// What becomes of a file that is in the way of a picture.
    if_exists: IfExists,
}

/// Checks that a screenshot can be written to `path`, which is a PNG file or a folder.
fn prepare_screenshot(path: &Path) -> Result<()> {
    if store::is_folder_path(path) {
        return store::prepare_file(&path.join("picture.png"));
    }
    if !store::has_extension(path, "png") {
        return Err(usage(format!(
            "--screenshot writes PNG, so give it a name that ends in .png or a folder, not {}",
            path.display()
        )));
    }
    store::prepare_file(path)
}

impl PictureWriter {
    /// Checks the paths and the adapter, so that a mistake is found before the run begins.
    pub fn new(machine: &Machine, args: &PictureArgs, panels: Panels, if_exists: IfExists) -> Result<Self> {
        let PictureArgs { screenshot, record, fps, resolution, .. } = args;
        if screenshot == record && !record.as_deref().is_some_and(store::is_folder_path) {
            return Err(usage("--screenshot would replace the recording; give them different names"));
        }
        if let Some(path) = screenshot {
            prepare_screenshot(path)?;
        }
        let flag = if record.is_some() { "--record" } else { "--screenshot" };
        let gpu = machine.gpu().map_err(|reason| anyhow!("{flag} needs an adapter to draw with, but {reason}"))?;

        Ok(Self {
            renderer: OffscreenRenderer::new(&gpu, *resolution, panels)?,
            screenshot: screenshot.clone(),
            video: record.as_deref().map(|path| VideoWriter::new(path, *resolution, *fps)).transpose()?,
            if_exists,
        })
    }

    /// How many frames the recording has. `None` if nothing is being recorded.
    pub fn frame_count(&self) -> Option<u32> {
        self.video.as_ref().map(VideoWriter::frame_count)
    }

    /// Adds `count` frames of `subject` as it is now to the recording.
    pub fn record(&mut self, subject: &mut impl Subject, count: u32) -> Result<()> {
        let Some(video) = self.video.as_mut().filter(|_| count > 0) else { return Ok(()) };
        let picture = draw(&mut self.renderer, subject)?;
        subject.pause_for(|| (0..count).try_for_each(|_| video.add_frame(&picture.pixels)))
    }

    /// Has the screenshot follow on from `subject` as it is now, so that it shows the foam that is made here.
    pub fn lead_in(&mut self, subject: &mut impl Subject) -> Result<()> {
        subject.wait_for_frames()?;
        let drawn = self.renderer.lead_in(subject.controller());
        // A lost device takes the foam with it, and nothing else.
        if drawn.is_err() && subject.controller().machine().probe_finds_device_lost() { Ok(()) } else { drawn }
    }

    /// Closes the recording, if there is one, with the frames that it has so far.
    pub fn finish_recording(&mut self) -> Result<()> {
        if let Some(video) = self.video.take() {
            let kept = video.finish(self.if_exists)?;
            output::tell_kept(kept);
        }
        Ok(())
    }

    /// Saves a picture of `subject` as it is now, if `--screenshot` asked for one.
    pub fn save_screenshot(&mut self, subject: &mut impl Subject) -> Result<()> {
        let Some(path) = &self.screenshot else { return Ok(()) };
        let Picture { size, pixels } = draw(&mut self.renderer, subject)?;

        if store::is_folder_path(path) {
            let scene = subject.controller().scene().context("there is no scene")?;
            let saved = store::save_numbered_png(path, &scene.name, size, &pixels)?;
            output::tell(&format!("saved {}", saved.display()));
        } else {
            let kept = store::save_png(path, size, &pixels, self.if_exists)?;
            output::tell_kept(kept);
        }
        Ok(())
    }
}

/// Draws `subject` as it is now, and tries again if the device is lost on the way.
fn draw(renderer: &mut OffscreenRenderer, subject: &mut impl Subject) -> Result<Picture> {
    loop {
        subject.wait_for_frames()?;
        let picture = renderer.render(subject.controller()).and_then(|pending| pending.wait());
        if picture.is_ok() || !subject.controller().machine().probe_finds_device_lost() {
            return picture;
        }
    }
}
