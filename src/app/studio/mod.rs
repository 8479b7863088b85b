//! Everything in the window but the window itself: the controller, the panels, and what passes between them.

mod requests;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use super::canvas::Canvas;
use super::chores::Chores;
use super::messages::{report, warn};
use super::meter::Meter;
use super::opener::Opener;
use super::preferences::Preferences;
use super::presenter::Presenter;
use super::records::Records;
use super::saving::snapshot_as_seen;
use super::unsaved_paint::UnsavedPaint;
use super::{Launch, Show, Still};
use crate::controller::{Command, Controller, Notice};
use crate::player::{Mode, Playback};
use crate::run::Machine;
use crate::store::{checkpoint, unused_path};
use crate::ui::{ColumnChoices, Dialog, Panels, Presentation, Severity, Status};
use crate::view::{Camera, Capture, Look, Resolution};

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// A software adapter draws on the cores that the simulation needs.
const SOFTWARE_FRAME_INTERVAL: Duration = Duration::from_millis(40);
/// How often work that is underway is looked at between frames.
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// Spinning would take a core from a software adapter.
const SOFTWARE_HURRIED_POLL_INTERVAL: Duration = Duration::from_micros(100);
/// A frame waits at most this long for a timing that it would disturb.
const LONGEST_QUIET: Duration = Duration::from_millis(400);

/// A software adapter draws so many points in about a fifth of a second, while the window waits.
const MOST_POINTS_IN_SOFTWARE: usize = 100_000;

/// All that the 3D view depends on.
#[derive(PartialEq)]
struct Drawn {
    generation: u64,
    frame: u64,
    camera: Camera,
    look: Look,
    pixels: egui::Vec2,
    scale: f32,
}

pub struct Studio {
    pub canvas: Canvas,
    pub controller: Controller,
    pub panels: Panels,
    pub preferences: Preferences,
    presenter: Presenter,
    opener: Opener,
    chores: Chores,
    records: Records,
    unsaved_paint: UnsavedPaint,
    meter: Meter,
    resolution: Resolution,
    last_frame: Instant,
    /// The scene that has been reported as impossible to draw.
    undrawable: Option<u64>,
    drawn: Option<Drawn>,
    wants_screenshot: bool,
    was_presenting: bool,
    /// Set once the user has asked to close the window, which stays until its files are written.
    is_closing: bool,
    /// Set when a request has been granted, whose effect needs another frame even while paused.
    pub has_news: bool,
    pub is_full_screen: bool,
}

impl Studio {
    pub fn new(canvas: Canvas, controller: Controller) -> Result<Self> {
        Ok(Self {
            resolution: Resolution::new(canvas.gpu.class()),
            presenter: Presenter::new(canvas.gpu.class()),
            preferences: Preferences::default(),
            was_presenting: false,
            opener: Opener::new(canvas.gpu.class())?,
            canvas,
            controller,
            panels: Panels::default(),
            chores: Chores::default(),
            records: Records::default(),
            unsaved_paint: UnsavedPaint::default(),
            is_closing: false,
            meter: Meter::new(),
            last_frame: Instant::now(),
            undrawable: None,
            drawn: None,
            wants_screenshot: false,
            has_news: false,
            is_full_screen: false,
        })
    }

    /// Whether work is underway that [`Self::update`] has to look after.
    pub fn is_busy(&self) -> bool {
        self.controller.is_busy() || self.chores.are_underway() || self.opener.is_busy()
    }

    /// With the saved profile and settings. A flag or a scene file beats those.
    pub fn launch(canvas: Canvas, launch: Launch, preferences: Preferences) -> Result<Self> {
        let Launch { mut scene, resume, file, show, loops, is_light, stepping, threads, rehearsed_losses, .. } = launch;
        scene.adapt_size(canvas.gpu.class());
        let (machine, thresholds) =
            (Machine::new(Ok(canvas.gpu.clone()), threads)?, scene.thresholds_over(preferences.settings.thresholds()?));
        let mut studio = Self::new(canvas, Controller::new(machine, Mode::Watched, scene.policy, thresholds))?;
        studio.preferences = preferences;
        studio.unsaved_paint = UnsavedPaint::open(&mut studio.panels);

        let Self { controller, panels, presenter, preferences, records, .. } = &mut studio;
        *records = Records::open(controller, panels);
        if let Some(file) = &file {
            preferences.settings.note_file(file);
        }
        panels.appearance = preferences.settings.panels;
        panels.appearance.is_light |= is_light;
        panels.presentation.is_on = !matches!(show, Show::Work);
        panels.appearance.are_hidden &= !panels.presentation.is_on;
        if panels.appearance.are_hidden {
            panels.notices.push(Severity::Done, "Tab shows the panels");
        }
        presenter.loops = loops;
        controller.device_losses_mut().plan(rehearsed_losses);
        controller.send(Command::SetPlayback(Playback { stepping, ..Playback::default() }));
        controller.send(Command::start(scene, resume));
        match show {
            Show::Work | Show::Scene => {}
            Show::BuiltInTour => presenter.toggle(panels),
            Show::Tour(tour) => presenter.start(tour, file, controller, panels),
        }
        Ok(studio)
    }

    /// Goes on with a canvas on a new device.
    pub fn replace_canvas(&mut self, canvas: Canvas) {
        canvas.context.memory_mut(|memory| *memory = self.canvas.context.memory(Clone::clone));
        let mut panels = self.panels.copy();
        panels.dialog = self.panels.dialog.take();
        self.panels = panels;
        self.presenter.note_lost_device();
        self.controller.replace_device(Ok(canvas.gpu.clone()));
        (self.canvas, self.undrawable, self.drawn, self.has_news) = (canvas, None, None, true);
    }

    /// Saves the last checkpoint when the window cannot go on, and adds where to `error`.
    pub fn rescue(&mut self, error: Error) -> Error {
        self.keep_unsaved_paint();
        let Some(snapshot) =
            snapshot_as_seen(&self.controller, &self.panels).filter(|snapshot| snapshot.state.step > 0)
        else {
            return error;
        };
        let path = unused_path(&snapshot.scene.name, ".tandem");
        match checkpoint::save(&path, &snapshot) {
            Ok(()) => anyhow::anyhow!("{error:#}. Open {} to go on from step {}", path.display(), snapshot.state.step),
            Err(failure) => anyhow::anyhow!("{error:#}. Nor could the run be saved: {failure:#}"),
        }
    }

    pub fn frame_interval(&self) -> Duration {
        if self.controller.machine().has_software_adapter() { SOFTWARE_FRAME_INTERVAL } else { FRAME_INTERVAL }
    }

    pub fn poll_interval(&self) -> Duration {
        match self.controller.needs_prompt_updates() {
            true if self.controller.machine().has_software_adapter() => SOFTWARE_HURRIED_POLL_INTERVAL,
            true => Duration::ZERO,
            false => POLL_INTERVAL,
        }
    }

    /// How much later than usual a frame that the user has not asked for may come.
    pub fn frame_delay(&self) -> Duration {
        if self.controller.drawing_would_disturb() { LONGEST_QUIET } else { Duration::ZERO }
    }

    pub fn is_playing(&self) -> bool {
        self.controller.is_playing()
            || self.controller.player().is_between_loops()
            || self.presenter.is_busy(&self.controller)
    }

    /// Looks after the work between frames. Fails if the window cannot go on.
    pub fn update(&mut self) -> Result<()> {
        self.canvas.gpu.check_health()?;
        self.controller.update();
        self.canvas.gpu.check_health()?;
        self.opener.update(&mut self.controller, &mut self.panels);
        self.records.update(&mut self.controller, &mut self.panels);
        self.presenter.update(&mut self.controller, &mut self.records, &mut self.panels);
        self.preferences.update(&mut self.panels);
        if let Some(draw_time) = self.canvas.renderer.take_draw_time() {
            self.meter.record_draw(draw_time);
            self.resolution.record(draw_time);
        }
        self.unsaved_paint.update(&self.controller, &mut self.panels);
        if let Some(request) = self.chores.update(&mut self.controller, &mut self.panels, &mut self.unsaved_paint) {
            self.grant(request);
        }
        // The user must see that a file was not written.
        self.is_closing &= !std::mem::take(&mut self.chores.has_failed);
        for notice in self.controller.take_notices() {
            match notice {
                Notice::Remark(remark) => report(&mut self.panels, Ok(remark)),
                Notice::Warning(warning) => warn(&mut self.panels, &warning),
                Notice::ChoiceNeeded(scene, error) => {
                    self.presenter.note_failure();
                    self.panels.dialog = Some(Dialog::Columns(Box::new(ColumnChoices::after_refusal(*scene, &error))));
                }
                // The scene named on the command line has failed, so there is nothing to go on with.
                Notice::Error(error) if self.controller.scene().is_none() => return Err(error),
                Notice::Error(error) => {
                    self.presenter.note_failure();
                    report(&mut self.panels, Err(error));
                }
            }
        }
        Ok(())
    }

    /// Whether the user has closed the window, and nothing is left to write.
    pub fn is_closed(&self) -> bool {
        self.is_closing && !self.chores.are_writing()
    }

    /// When [`Self::update`] has something to save, even if nothing else happens.
    pub fn saving_due(&self) -> Option<Instant> {
        self.preferences.due().into_iter().chain(self.unsaved_paint.due()).min()
    }

    fn keep_unsaved_paint(&mut self) {
        self.unsaved_paint.update(&self.controller, &mut self.panels);
        if let Some(copy) = self.unsaved_paint.copy_now(&mut self.panels) {
            log::warn!("the paint was not saved; its scene is kept as {}", copy.display());
        }
    }

    /// Lets files that are being written get finished. Blocks.
    pub fn finish(&mut self) -> Result<()> {
        self.preferences.save();
        self.keep_unsaved_paint();
        if self.chores.are_writing() {
            log::warn!("still saving; {}", crate::signals::HOW_TO_ABANDON);
        }
        while self.chores.are_writing() {
            self.update()?;
            std::thread::sleep(Duration::from_millis(5));
        }
        self.records.save(&self.controller, &mut self.panels);
        Ok(())
    }

    /// Runs the panels on `input`, and draws one frame into `target`.
    pub fn frame(&mut self, input: egui::RawInput, target: &wgpu::TextureView) -> egui::FullOutput {
        self.follow_presentation();
        self.panels.style(&self.canvas.context);
        let status = Status {
            run_view: &self.controller.view(),
            scenes: &self.opener.scenes,
            view: self.canvas.view_texture(),
            frame_split: Some(self.meter.split),
        };
        let mut requests = Vec::new();
        let mut output = self.canvas.context.run_ui(input, |ui| requests.extend(self.panels.show(ui, status)));
        self.canvas.take_pass(&mut output);

        self.draw_view();
        self.canvas.paint(target);
        // A picture is of the frame after it was asked for, which no longer shows the dialog.
        if std::mem::take(&mut self.wants_screenshot)
            && let Err(error) = self.take_screenshot([target.texture().width(), target.texture().height()])
        {
            report(&mut self.panels, Err(error));
        }
        for request in requests {
            self.grant(request);
        }
        output
    }

    /// Only if it has changed, so that the panels stay quick while a step is slow.
    fn draw_view(&mut self) {
        let Some(run) = self.controller.run() else { return };
        let (viewport, generation, scale) =
            (&self.panels.viewport, self.controller.generation(), self.resolution.scale());
        let pixels = viewport.rect.size() * self.canvas.context.pixels_per_point();
        let wanted = Some(Drawn {
            generation,
            frame: run.frame_count(),
            camera: viewport.camera,
            look: viewport.look,
            pixels,
            scale,
        });
        self.canvas.renderer.upload_time = Duration::ZERO;
        if std::mem::replace(&mut self.drawn, wanted) != self.drawn {
            self.canvas.max_points =
                self.controller.machine().has_software_adapter().then_some(MOST_POINTS_IN_SOFTWARE);
            if let Err(error) = self.canvas.draw_view(run, &self.panels, scale)
                && self.undrawable.replace(generation) != Some(generation)
            {
                report(&mut self.panels, Err(error));
            }
        }
        self.meter.record_frame(run, self.canvas.renderer.upload_time);
    }

    /// Presenting fills the screen and enlarges the type.
    fn follow_presentation(&mut self) {
        let (context, is_on) = (&self.canvas.context, self.panels.presentation.is_on);
        if std::mem::replace(&mut self.was_presenting, is_on) != is_on {
            self.is_full_screen = is_on;
            context.set_zoom_factor(1.0);
        }
        let zoom = Presentation::zoom(context.content_rect().size() * context.zoom_factor());
        // Rounding must not make it waver.
        if is_on && context.cumulative_pass_nr() > 0 && (zoom - context.zoom_factor()).abs() > 0.01 {
            context.set_zoom_factor(zoom);
        }
    }

    /// Starts the steps for the next frame. Called once this one is presented, so that they do not delay it.
    pub fn step_on(&mut self) {
        self.controller.tick(std::mem::replace(&mut self.last_frame, Instant::now()).elapsed());
    }

    fn take_screenshot(&mut self, size: [u32; 2]) -> Result<()> {
        self.controller.send(Command::NoteDisturbance);
        let (gpu, appearance) = (self.canvas.gpu.clone(), self.panels.appearance);
        let picture = if appearance.picture_size.is_none() && !appearance.picture_omits_panels {
            let capture = Capture::new(&gpu, size, self.canvas.format)?;
            self.canvas.paint(&capture.target);
            capture.read(&gpu)?
        } else {
            let mut panels = self.panels.copy();
            panels.appearance.are_hidden = appearance.picture_omits_panels;
            Still::new(&gpu, appearance.picture_size.unwrap_or(size), panels)?.take(&self.controller)?
        };
        self.chores.save_screenshot(picture);
        Ok(())
    }
}
