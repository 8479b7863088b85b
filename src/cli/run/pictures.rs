//! `--screenshot` and `--record`: draws a run off screen.
//!
//! Frames are spaced evenly in simulated time, so a recording does not depend on the speed of the machine.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::headless_run::HeadlessRun;
use crate::app::OffscreenRenderer;
use crate::cli::args::{PictureArgs, RunArgs};
use crate::cli::output;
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
}

/// Writes the screenshot and the recording of a run.
pub struct PictureWriter {
    still: OffscreenRenderer,
    screenshot: Option<PathBuf>,
    video: Option<VideoWriter>,
    /// What becomes of a file that is in the way of a picture.
    if_exists: IfExists,
    frames_per_second: u16,
    /// The simulated seconds between frames, if `--frame-time` gave them.
    frame_time: Option<f64>,
    /// The simulated time at which the recording began.
    first_frame_time: Option<f64>,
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
    pub fn new(machine: &Machine, args: &RunArgs) -> Result<Self> {
        let PictureArgs { screenshot, record, frame_time, fps, resolution, panels: with_panels } = &args.pictures;
        if screenshot == record && !record.as_deref().is_some_and(store::is_folder_path) {
            return Err(usage("--screenshot would replace the recording; give them different names"));
        }
        if let Some(path) = screenshot {
            prepare_screenshot(path)?;
        }
        let flag = if record.is_some() { "--record" } else { "--screenshot" };
        let gpu = machine.gpu().map_err(|reason| anyhow!("{flag} needs an adapter to draw with, but {reason}"))?;

        let mut panels = Panels::default();
        panels.appearance.panels_hidden = !with_panels && !args.present;
        panels.appearance.is_light = args.light;
        panels.presentation.is_on = args.present;

        Ok(Self {
            still: OffscreenRenderer::new(&gpu, *resolution, panels)?,
            screenshot: screenshot.clone(),
            video: record.as_deref().map(|path| VideoWriter::new(path, *resolution, *fps)).transpose()?,
            if_exists: args.overwrite.if_exists(),
            frames_per_second: *fps,
            frame_time: *frame_time,
            first_frame_time: None,
        })
    }

    /// Adds the frames that are due to the recording, and returns the simulated time of the next frame.
    ///
    /// A step that is longer than a frame fills several with one picture. Returns `None` if nothing is being recorded.
    pub fn record_due_frames(&mut self, headless: &mut HeadlessRun) -> Result<Option<f64>> {
        let run = headless.run()?;
        let Some(video) = &mut self.video else { return Ok(None) };
        let now = run.time();
        let frame_time =
            self.frame_time.unwrap_or(run.description().pace(run.scene()) / f64::from(self.frames_per_second));
        if self.first_frame_time.is_none() {
            check_frame_count(run, headless.goal, frame_time)?;
        }

        let first_frame_time = *self.first_frame_time.get_or_insert(now);
        let next_frame_time = |video: &VideoWriter| first_frame_time + f64::from(video.frame_count()) * frame_time;
        let is_due = |video: &VideoWriter| Goal::time(next_frame_time(video)).is_reached(0, now);
        if is_due(video) {
            let picture = draw_current_step(&mut self.still, headless)?;
            while is_due(video) {
                video.add_frame(&picture.pixels)?;
            }
        }
        Ok(Some(next_frame_time(video)))
    }

    /// Closes the recording, if there is one, with the frames that it has so far.
    pub fn finish_recording(&mut self) -> Result<()> {
        if let Some(video) = self.video.take() {
            let kept = video.finish(self.if_exists)?;
            output::tell_kept(kept);
        }
        Ok(())
    }

    /// Saves a picture of the current step, if `--screenshot` asked for one.
    pub fn save_screenshot(&mut self, headless: &mut HeadlessRun) -> Result<()> {
        let Some(path) = &self.screenshot else { return Ok(()) };
        let Picture { size, pixels } = draw_current_step(&mut self.still, headless)?;

        if store::is_folder_path(path) {
            let saved = store::save_numbered_png(path, &headless.run()?.scene().name, size, &pixels)?;
            output::tell(&format!("saved {}", saved.display()));
        } else {
            let kept = store::save_png(path, size, &pixels, self.if_exists)?;
            output::tell_kept(kept);
        }
        Ok(())
    }
}

/// Fails if recording `run` up to `goal` would take more than [`MAX_FRAMES`].
fn check_frame_count(run: &Run, goal: Goal, frame_time: f64) -> Result<()> {
    let step_time = run.description().time.step_time;
    let frames = goal.steps_left(run.step(), run.time(), step_time) as f64 * step_time / frame_time;
    if frames > MAX_FRAMES as f64 {
        return Err(usage(format!(
            "that would be over {} frames; raise --frame-time, or end sooner with --until",
            format_count(MAX_FRAMES)
        )));
    }
    Ok(())
}

/// Draws the run as it is now, and tries again if the device is lost on the way.
fn draw_current_step(still: &mut OffscreenRenderer, headless: &mut HeadlessRun) -> Result<Picture> {
    loop {
        // Waiting for the frame also replaces a lost device.
        headless.wait_for_checkpoint(true)?;
        let picture = still.render(&headless.controller).and_then(|pending| pending.wait());

        let gpu = headless.controller.machine().gpu();
        let lost_device = picture.is_err() && gpu.is_ok_and(|gpu| gpu.probe_health().is_err());
        if !lost_device {
            return picture;
        }
    }
}
