//! The application apart from its window: the controller, the panels, and what passes between them.
//!
//! It needs no display, so tests and benchmarks drive it just as the window does. For each frame they call
//! [`AppState::draw_frame`] and then [`AppState::start_next_steps`], and between frames [`AppState::update`].

mod recording;
mod recovery;
mod requests;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use anyhow::Result;

use self::recording::Recording;
use super::background_jobs::BackgroundJobs;
use super::canvas::Canvas;
use super::file_opener::FileOpener;
use super::launch::{LaunchOptions, StartMode};
use super::live_view::LiveView;
use super::measurements::Measurements;
use super::messages::{report, warn};
use super::offscreen_renderer::OffscreenRenderer;
use super::preferences::Preferences;
use super::tour_player::TourPlayer;
use super::unsaved_paint::UnsavedPaint;
use super::user_tour::UserTour;
use crate::controller::{Command, Controller, Notice};
use crate::player::{Mode, Playback};
use crate::run::Machine;
use crate::ui::{ColumnChoices, Dialog, Panels, Presentation, Severity, Status};
use crate::view::Capture;

/// The workers have dropped a scene this long after it was replaced.
const MEMORY_RELEASE_DELAY: Duration = Duration::from_secs(1);
/// Sixty frames a second.
const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// Frames are rarer on a software adapter, which draws on the cores that the simulation needs.
const SOFTWARE_FRAME_INTERVAL: Duration = Duration::from_millis(40);
/// How often work that is underway is looked at between frames.
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// The interval for prompt updates on a software adapter, from which spinning would take a core.
const SOFTWARE_PROMPT_POLL_INTERVAL: Duration = Duration::from_micros(100);
/// A frame waits at most this long for a timing that it would disturb.
const MAX_FRAME_DELAY: Duration = Duration::from_millis(400);
/// How often unfinished files are looked at while the program shuts down.
const SHUTDOWN_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The zoom ignores changes up to this size, so that rounding does not make it waver.
const ZOOM_TOLERANCE: f32 = 0.01;

/// `C` is the canvas. Only while a lost device is being replaced is it something else.
pub struct AppState<C = Canvas> {
    pub canvas: C,
    pub controller: Controller,
    pub panels: Panels,
    pub preferences: Preferences,
    tour_player: TourPlayer,
    user_tour: UserTour,
    recording: Option<Recording>,
    file_opener: FileOpener,
    background_jobs: BackgroundJobs,
    measurements: Measurements,
    unsaved_paint: UnsavedPaint,
    live_view: LiveView,
    /// When the controller was last told how much time has passed.
    last_tick: Instant,
    /// When the tour was last told how much time has passed.
    last_tour_update: Instant,
    /// The controller's generation when [`Self::tidy_after_opening`] last looked.
    tidied_generation: u64,
    /// When to give the system back the memory of the scene that was replaced.
    memory_release_due: Option<Instant>,
    /// The size of the last frame, in pixels.
    frame_size: [u32; 2],
    wants_screenshot: bool,
    was_presenting: bool,
    /// The zoom that the window's size last called for.
    fitted_zoom: f32,
    /// Set once the user has asked to close the window, which stays until its files are written.
    is_closing: bool,
    /// Set when something has changed that needs another frame, even while paused. The window clears it.
    pub needs_redraw: bool,
    pub wants_full_screen: bool,
}

impl AppState {
    /// Starts with default settings, and neither reads nor writes the user's settings, profile or backups.
    pub fn new(canvas: Canvas, controller: Controller) -> Result<Self> {
        let adapter_class = canvas.gpu.class();
        Ok(Self {
            canvas,
            controller,
            panels: Panels::default(),
            preferences: Preferences::default(),
            tour_player: TourPlayer::new(adapter_class),
            user_tour: UserTour::default(),
            recording: None,
            file_opener: FileOpener::new(adapter_class)?,
            background_jobs: BackgroundJobs::default(),
            measurements: Measurements::default(),
            unsaved_paint: UnsavedPaint::default(),
            live_view: LiveView::new(adapter_class),
            last_tick: Instant::now(),
            last_tour_update: Instant::now(),
            tidied_generation: 0,
            memory_release_due: None,
            frame_size: [1, 1],
            wants_screenshot: false,
            was_presenting: false,
            fitted_zoom: 1.0,
            is_closing: false,
            needs_redraw: false,
            wants_full_screen: false,
        })
    }

    /// Whether work is underway that [`Self::update`] has to look after.
    pub fn is_busy(&self) -> bool {
        self.controller.is_busy()
            || self.controller.loads_the_gpu()
            || self.background_jobs.is_busy()
            || self.file_opener.is_busy()
            || self.recording.is_some()
            || self.live_view.is_compiling()
            || self.must_wait_for_drawing()
    }

    /// Whether the next frame has to wait, since it would keep the thread from seeing when the last one ends.
    pub fn must_wait_for_drawing(&self) -> bool {
        self.canvas.is_timing_by_wall_clock()
    }

    /// Whether the user may leave the machine alone and still expect a picture.
    pub fn has_an_audience(&self) -> bool {
        self.panels.presentation.is_on || self.tour_player.is_touring()
    }

    /// Starts what `launch` asks for, with the saved profile and settings. A flag or a scene file overrides those.
    pub fn launch(canvas: Canvas, launch: LaunchOptions, preferences: Preferences) -> Result<Self> {
        let LaunchOptions {
            mut scene,
            resume,
            file,
            start_mode,
            race,
            loops,
            is_light,
            quality,
            stepping,
            threads,
            planned_device_losses,
            ..
        } = launch;
        scene.adapt_size(canvas.gpu.class());
        let machine = Machine::new(Ok(canvas.gpu.clone()), threads)?;
        let thresholds = scene.overlay_thresholds(preferences.settings.thresholds()?);
        let mut state = Self::new(canvas, Controller::new(machine, Mode::Watched, scene.policy, thresholds))?;
        state.preferences = preferences;
        state.unsaved_paint = UnsavedPaint::open(&mut state.panels);

        let Self { controller, panels, tour_player, user_tour, preferences, measurements, .. } = &mut state;
        *measurements = Measurements::load(controller, panels);
        if let Some(file) = &file {
            preferences.settings.add_recent_file(file);
        }

        panels.appearance = preferences.settings.panels;
        panels.appearance.is_light |= is_light;
        panels.appearance.quality = quality.or(panels.appearance.quality);
        panels.presentation.is_on = !matches!(start_mode, StartMode::Panels);
        panels.appearance.panels_hidden &= !panels.presentation.is_on;
        if panels.appearance.panels_hidden {
            panels.notices.push(Severity::Done, "Tab shows the panels");
        }

        tour_player.loops = loops;
        controller.device_losses_mut().plan(planned_device_losses);
        controller.send(Command::SetPlayback(Playback { stepping, ..Playback::default() }));
        controller.send(Command::start(scene, resume));
        if let Some(settings) = race {
            controller.send(Command::Race(settings));
        }
        match start_mode {
            StartMode::Panels | StartMode::Presentation => {}
            StartMode::BuiltInTour => tour_player.toggle(controller, panels),
            StartMode::Tour(tour) => {
                user_tour.file = file;
                tour_player.start(tour, true, controller, panels);
            }
        }
        Ok(state)
    }

    /// The shortest time from one frame to the next.
    pub fn frame_interval(&self) -> Duration {
        if self.controller.machine().has_software_adapter() { SOFTWARE_FRAME_INTERVAL } else { FRAME_INTERVAL }
    }

    /// How long to wait between calls of [`Self::update`] while work is underway.
    pub fn poll_interval(&self) -> Duration {
        if !self.controller.needs_prompt_updates() {
            POLL_INTERVAL
        } else if self.controller.machine().has_software_adapter() {
            SOFTWARE_PROMPT_POLL_INTERVAL
        } else {
            Duration::ZERO
        }
    }

    /// How much later than usual a frame that the user has not asked for may come.
    pub fn frame_delay(&self) -> Duration {
        if self.controller.drawing_would_disturb() { MAX_FRAME_DELAY } else { Duration::ZERO }
    }

    /// Whether the run or a tour moves on by itself, so that frames are needed with no input from the user.
    pub fn is_playing(&self) -> bool {
        self.controller.is_playing()
            || self.controller.player().is_between_loops()
            || self.tour_player.is_busy(&self.controller)
    }

    /// Looks after the work between frames. Fails if the window cannot go on.
    pub fn update(&mut self) -> Result<()> {
        self.canvas.gpu.check_health()?;
        self.controller.update();
        self.canvas.gpu.check_health()?;
        self.tidy_after_opening();

        self.file_opener.update(&mut self.controller, &mut self.panels);
        self.measurements.update(&mut self.controller, &mut self.panels);
        let since_last_update = std::mem::replace(&mut self.last_tour_update, Instant::now()).elapsed();
        // While a video is being made, time passes by its frames.
        self.update_tour(if self.recording.is_some() { Duration::ZERO } else { since_last_update });
        self.update_recording();
        self.preferences.update(&mut self.panels);
        self.live_view.poll_compiling(self.controller.generation(), &mut self.panels);
        self.live_view.record_draw_times(&mut self.canvas);
        self.unsaved_paint.update(&self.controller, &mut self.panels);

        if let Some(request) =
            self.background_jobs.update(&mut self.controller, &mut self.panels, &mut self.unsaved_paint)
        {
            self.handle_request(request);
        }
        if std::mem::take(&mut self.background_jobs.has_failed) {
            // The window stays open, since the user must see that a file was not written.
            self.is_closing = false;
        }
        self.show_notices()
    }

    /// Once a scene has opened, takes down the errors from before it, and later releases the last scene's memory.
    fn tidy_after_opening(&mut self) {
        let generation = self.controller.generation();
        if std::mem::replace(&mut self.tidied_generation, generation) != generation {
            self.panels.notices.dismiss_shown_errors();
            self.memory_release_due = Some(Instant::now() + MEMORY_RELEASE_DELAY);
        }
        if self.memory_release_due.take_if(|due| Instant::now() >= *due).is_some() {
            crate::memory::release_free_memory();
        }
    }

    fn update_tour(&mut self, elapsed: Duration) {
        self.tour_player.update(elapsed, &mut self.controller, &mut self.measurements, &mut self.panels);
    }

    /// Passes the controller's notices on to the user. Fails if an error has left no scene to show.
    fn show_notices(&mut self) -> Result<()> {
        for notice in self.controller.take_notices() {
            match notice {
                Notice::Remark(remark) => report(&mut self.panels, Ok(remark)),
                Notice::Warning(warning) => warn(&mut self.panels, &warning),
                Notice::ChoiceNeeded(scene, error) => {
                    self.tour_player.note_failure();
                    self.panels.dialog = Some(Dialog::Columns(Box::new(ColumnChoices::after_refusal(*scene, &error))));
                }
                // The scene named on the command line has failed, so there is nothing to go on with.
                Notice::Error(error) if self.controller.scene().is_none() => return Err(error),
                Notice::Error(error) => {
                    self.tour_player.note_failure();
                    report(&mut self.panels, Err(error));
                }
            }
        }
        Ok(())
    }

    /// Whether the user has closed the window, and nothing is left to write.
    pub fn is_closed(&self) -> bool {
        self.is_closing && !self.is_writing()
    }

    fn is_writing(&self) -> bool {
        self.background_jobs.is_writing() || self.recording.is_some()
    }

    /// When [`Self::update`] has something to save, even if nothing else happens.
    pub fn save_due(&self) -> Option<Instant> {
        [self.preferences.save_due(), self.unsaved_paint.backup_due()].into_iter().flatten().min()
    }

    /// Saves the settings, the paint and the profile, and blocks until every file is written.
    pub fn shut_down(&mut self) -> Result<()> {
        self.preferences.save();
        self.back_up_unsaved_paint();

        self.stop_recording();
        if self.is_writing() {
            log::warn!("still saving; {}", crate::signals::HOW_TO_ABANDON);
        }
        while self.is_writing() {
            self.update()?;
            std::thread::sleep(SHUTDOWN_POLL_INTERVAL);
        }
        self.measurements.save_profile(&self.controller, &mut self.panels);
        Ok(())
    }

    /// Runs the panels on `input`, draws one frame into `target`, and carries out what the panels requested.
    pub fn draw_frame(&mut self, input: egui::RawInput, target: &wgpu::TextureView) -> egui::FullOutput {
        self.fit_to_window(input.screen_rect);
        self.allow_for_slow_frames(&input);
        self.panels.notices.compiling = self.canvas.gpu.shader_being_compiled();
        self.panels.style(&self.canvas.context);
        self.frame_size = [target.texture().width(), target.texture().height()];
        let views = self.canvas.view_textures();
        let status = Status {
            run_view: &self.controller.view(),
            scenes: &self.file_opener.built_in_scenes,
            views: &views,
            frames: Some(self.live_view.frame_history()),
        };
        let mut requests = Vec::new();
        let mut output = self.canvas.context.run_ui(input, |ui| requests.extend(self.panels.show(ui, status)));
        self.canvas.store_ui_output(&mut output);

        self.live_view.draw_if_changed(&mut self.canvas, &self.controller, &mut self.panels);
        // The panels have been laid out without a new view, so it shows in the next frame.
        let has_new_view = self.canvas.view_textures().keys().any(|slot| !views.contains_key(slot));
        if has_new_view && views.is_empty() {
            log::info!("the first view is drawn");
        }
        let is_view_current = !has_new_view && !self.live_view.is_compiling();
        self.needs_redraw |= !is_view_current;
        self.canvas.paint(target);
        // A picture is of the frame after it was asked for, which no longer shows the dialog.
        if is_view_current
            && std::mem::take(&mut self.wants_screenshot)
            && let Err(error) = self.take_screenshot()
        {
            report(&mut self.panels, Err(error));
        }

        for request in requests {
            self.handle_request(request);
        }
        output
    }

    /// egui dates a press and a release by the frames that see them, so one slow frame would make a click seem held.
    fn allow_for_slow_frames(&self, input: &egui::RawInput) {
        let context = &self.canvas.context;
        let frame_seconds = input.time.map_or(0.0, |now| now - context.time());
        let max_click_seconds = egui::InputOptions::default().max_click_duration + frame_seconds;
        context.options_mut(|options| options.input_options.max_click_duration = max_click_seconds);
    }

    /// Fills the screen while presenting, and sets the size of the panels to suit the window, which covers `screen` at
    /// the present zoom.
    fn fit_to_window(&mut self, screen: Option<egui::Rect>) {
        let context = &self.canvas.context;
        let is_presenting = self.panels.presentation.is_on;
        if is_presenting != self.was_presenting {
            self.was_presenting = is_presenting;
            self.wants_full_screen = is_presenting;
        }
        // egui applies a new zoom to the size of its last pass, so there must have been one.
        let Some(screen) = screen.filter(|_| context.cumulative_pass_nr() > 0) else { return };

        // The user may have zoomed since, and that lasts until the window calls for another zoom.
        let size = screen.size() * context.zoom_factor();
        let zoom = if is_presenting { Presentation::zoom(size) } else { Panels::zoom_to_fit(size) };
        if (zoom - self.fitted_zoom).abs() > ZOOM_TOLERANCE || zoom == 1.0 && self.fitted_zoom != 1.0 {
            self.fitted_zoom = zoom;
            context.set_zoom_factor(zoom);
        }
    }

    /// Starts the steps for the next frame. Call it after presenting a frame, so that they do not delay it.
    pub fn start_next_steps(&mut self) {
        let previous_tick = std::mem::replace(&mut self.last_tick, Instant::now());
        if self.recording.is_some() {
            return self.controller.machine().note_drawing();
        }
        // No time passes while nothing can be seen of it.
        self.controller.tick(if self.live_view.is_compiling() { Duration::ZERO } else { previous_tick.elapsed() });
    }

    /// Captures the frame as it is, or draws it again offscreen if the user has chosen another size or no panels.
    fn take_screenshot(&mut self) -> Result<()> {
        self.controller.send(Command::NoteDisturbance);
        let gpu = self.canvas.gpu.clone();
        let appearance = self.panels.appearance;
        let picture = if appearance.picture_size.is_none() && !appearance.picture_omits_panels {
            let capture = Capture::new(&gpu, self.frame_size, self.canvas.format)?;
            self.canvas.paint(&capture.target);
            capture.read(&gpu)?
        } else {
            let mut panels = self.panels.copy();
            panels.appearance.panels_hidden = appearance.picture_omits_panels;
            OffscreenRenderer::new(&gpu, appearance.picture_size.unwrap_or(self.frame_size), panels)?
                .render(&self.controller)?
        };
        self.background_jobs.save_screenshot(picture);
        Ok(())
    }
}
