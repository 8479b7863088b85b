//! `--screenshot` and `--record`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::session::Session;
use crate::app::Still;
use crate::cli::args::{PictureArgs, RunArgs};
use crate::cli::output;
use crate::model::{Goal, usage};
use crate::run::Machine;
use crate::select::format_count;
use crate::store::{self, Film, Older};
use crate::ui::Panels;
use crate::view::Picture;

/// Nearly an hour at 30 frames a second.
const MOST_FRAMES: u64 = 99_999;

impl PictureArgs {
    pub fn are_wanted(&self) -> bool {
        self.screenshot.is_some() || self.record.is_some()
    }
}

pub struct Photographer {
    still: Still,
    screenshot: Option<PathBuf>,
    film: Option<Film>,
    older: Older,
    frames_per_second: u16,
    /// In simulated seconds.
    frame_time: Option<f64>,
    first_frame_at: Option<f64>,
}

fn prepare_screenshot(path: &Path) -> Result<()> {
    if store::names_folder(path) {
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

impl Photographer {
    /// Checks all that can be checked before the run.
    pub fn new(machine: &Machine, args: &RunArgs) -> Result<Self> {
        let PictureArgs { screenshot, record, frame_time, fps, resolution, panels: with_panels } = &args.pictures;
        let flag = if record.is_some() { "--record" } else { "--screenshot" };
        if screenshot == record && !record.as_deref().is_some_and(store::names_folder) {
            return Err(usage("--screenshot would replace the recording; give them different names"));
        }
        screenshot.as_deref().map(prepare_screenshot).transpose()?;
        let gpu =
            machine.gpu.as_ref().map_err(|reason| anyhow!("{flag} needs an adapter to draw with, but {reason}"))?;
        let mut panels = Panels::default();
        (panels.appearance.are_hidden, panels.appearance.is_light) = (!with_panels && !args.present, args.light);
        panels.presentation.is_on = args.present;
        Ok(Self {
            still: Still::new(gpu, *resolution, panels)?,
            screenshot: screenshot.clone(),
            film: record.as_deref().map(|path| Film::new(path, *resolution, *fps)).transpose()?,
            older: args.overwrite.older(),
            frames_per_second: *fps,
            frame_time: *frame_time,
            first_frame_at: None,
        })
    }

    fn take(still: &mut Still, session: &mut Session) -> Result<Picture> {
        loop {
            session.catch_up(true)?;
            match still.take(&session.controller).and_then(|picture| picture.wait()) {
                // Catching up replaces the device.
                Err(_) if session.controller.machine().gpu.as_ref().is_ok_and(|gpu| gpu.probe_health().is_err()) => {}
                result => return result,
            }
        }
    }

    /// Adds the frames that are due, and gives the simulated time of the next. A long step fills several.
    pub fn record(&mut self, session: &mut Session) -> Result<Option<f64>> {
        let (Some(film), run) = (&mut self.film, session.run()?) else { return Ok(None) };
        let (now, step_time) = (run.time(), run.description().time.step_time);
        let frame_time =
            self.frame_time.unwrap_or(run.description().pace(run.scene()) / f64::from(self.frames_per_second));
        if self.first_frame_at.is_none()
            && session.goal.steps_left(run.step(), now, step_time) as f64 * step_time / frame_time > MOST_FRAMES as f64
        {
            return Err(usage(format!(
                "that would be over {} frames; raise --frame-time, or end sooner with --until",
                format_count(MOST_FRAMES)
            )));
        }
        let first = *self.first_frame_at.get_or_insert(now);
        let next = |film: &Film| first + f64::from(film.frames()) * frame_time;
        let is_due = |film: &Film| Goal::time(next(film)).is_reached(0, now);
        if is_due(film) {
            let picture = Self::take(&mut self.still, session)?;
            while is_due(film) {
                film.add(&picture.pixels)?;
            }
        }
        Ok(Some(next(film)))
    }

    /// Keeps what has been recorded, however the run ended.
    pub fn finish_film(&mut self) -> Result<()> {
        if let Some(film) = self.film.take() {
            output::tell_kept(film.finish(self.older)?);
        }
        Ok(())
    }

    pub fn screenshot(&mut self, session: &mut Session) -> Result<()> {
        let Some(path) = &self.screenshot else { return Ok(()) };
        let Picture { size, pixels } = Self::take(&mut self.still, session)?;
        if !store::names_folder(path) {
            return store::save_png(path, size, &pixels, self.older).map(output::tell_kept);
        }
        let saved = store::save_numbered_png(path, &session.run()?.scene().name, size, &pixels)?;
        output::tell(&format!("saved {}", saved.display()));
        Ok(())
    }
}
