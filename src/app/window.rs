//! The event loop.
//!
//! Frames are scheduled by a timer rather than by blocking on the display, so that between them the thread is free
//! to collect finished batches and start new ones. Paused and idle, it sleeps.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Error, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Fullscreen, Window, WindowId};

use super::canvas::Canvas;
use super::display;
use super::studio::Studio;
use super::surface::Surface;
use crate::model::{Scene, Snapshot};
use crate::runner::{Command, Machine, Mode, Playback, Runner, Stepping};

const PREFERRED_SIZE: LogicalSize<f64> = LogicalSize::new(1560.0, 940.0);
const SMALLEST_SIZE: LogicalSize<f64> = LogicalSize::new(860.0, 520.0);
/// The window takes at most this share of its monitor.
const MONITOR_SHARE: f64 = 0.92;

/// What the window starts with.
pub struct Launch {
    pub scene: Scene,
    /// Where the scene continues from. It replaces `scene` if present.
    pub resume: Option<Snapshot>,
    pub stepping: Stepping,
    pub threads: Option<usize>,
    pub adapter: Option<String>,
}

pub enum WindowError {
    /// This machine lacks a display or an adapter.
    Unavailable(Error),
    Failed(Error),
}

/// Opens the window, and returns when it is closed.
pub fn run_window(launch: Launch) -> Result<(), WindowError> {
    let event_loop = display::connect().map_err(WindowError::Unavailable)?;
    let mut app = App { launch: Some(launch), open: None, error: None };
    event_loop.run_app(&mut app).context("the window failed").map_err(WindowError::Failed)?;
    app.error.map_or(Ok(()), Err)
}

struct App {
    launch: Option<Launch>,
    open: Option<OpenWindow>,
    error: Option<WindowError>,
}

impl App {
    /// Runs `work` on the open window, and ends the loop if it fails.
    fn with_window(&mut self, event_loop: &ActiveEventLoop, work: impl FnOnce(&mut OpenWindow) -> Result<()>) {
        if let Some(Err(error)) = self.open.as_mut().filter(|_| self.error.is_none()).map(work) {
            self.error = Some(WindowError::Failed(error));
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| OpenWindow::new(event_loop, launch)) {
            Some(Ok(open)) => self.open = Some(open),
            Some(Err(error)) => {
                self.error = Some(error);
                event_loop.exit();
            }
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_window(event_loop, |open| {
            match event {
                WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
                WindowEvent::RedrawRequested => open.redraw()?,
                _ => {
                    if matches!(event, WindowEvent::Resized(_)) {
                        open.studio.grant(Command::NoteDisturbance.into());
                    }
                    if open.input.on_window_event(&open.window, &event).repaint {
                        open.redraw_at = Some(Instant::now());
                    }
                }
            }
            Ok(())
        });
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.with_window(event_loop, |open| open.idle().map(|flow| event_loop.set_control_flow(flow)));
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.with_window(event_loop, |open| open.studio.finish());
        // The surface and the clipboard must go while the display is still connected.
        self.open = None;
    }
}

struct OpenWindow {
    studio: Studio,
    input: egui_winit::State,
    surface: Surface,
    window: Arc<Window>,
    /// No frame starts before this.
    next_frame: Instant,
    /// When something has asked to be redrawn.
    redraw_at: Option<Instant>,
}

impl OpenWindow {
    fn new(event_loop: &ActiveEventLoop, launch: Launch) -> Result<Self, WindowError> {
        let Launch { mut scene, resume, stepping, threads, adapter } = launch;
        let attributes = Window::default_attributes().with_title("Tandem").with_min_inner_size(SMALLEST_SIZE);
        let window = event_loop.create_window(attributes.with_inner_size(first_size(event_loop)));
        let window = Arc::new(window.context("cannot open a window").map_err(WindowError::Unavailable)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface =
            Surface::new(instance, Arc::clone(&window), adapter.as_deref()).map_err(WindowError::Unavailable)?;

        let gpu = surface.gpu.clone();
        log::info!("adapter: {}", gpu.title());
        scene.adapt_size(gpu.class());
        let studio = Machine::new(Ok(gpu.clone()), threads).and_then(|machine| {
            let mut runner = Runner::new(machine, Mode::Watched, scene.policy, scene.thresholds);
            runner.send(Command::SetPlayback(Playback { stepping, ..Playback::default() }));
            runner.send(
                resume.map_or_else(|| Command::Open(Box::new(scene)), |snapshot| Command::Resume(Box::new(snapshot))),
            );
            Studio::new(Canvas::new(&gpu, surface.format()), runner).map(Studio::with_saved_profile)
        });
        let studio = studio.map_err(WindowError::Failed)?;

        let (scale, largest_texture) = (window.scale_factor() as f32, gpu.limits.max_texture_dimension_2d as usize);
        let input = egui_winit::State::new(
            studio.canvas.context.clone(),
            egui::ViewportId::ROOT,
            &window,
            Some(scale),
            None,
            Some(largest_texture),
        );
        Ok(Self { studio, input, surface, window, next_frame: Instant::now(), redraw_at: Some(Instant::now()) })
    }

    /// Looks after the work, asks for a frame if one is due, and says how long to sleep.
    fn idle(&mut self) -> Result<ControlFlow> {
        let now = Instant::now();
        // Asked before the update, so that work which ends in it is still drawn.
        let was_active = self.studio.is_playing() || self.studio.is_busy();
        self.studio.update()?;
        if was_active {
            let wanted = self.next_frame + self.studio.frame_delay();
            self.redraw_at = Some(self.redraw_at.map_or(wanted, |earlier| earlier.min(wanted)));
        }

        let mut frame_due = self.redraw_at.map(|wanted| wanted.max(self.next_frame));
        if frame_due.is_some_and(|due| due <= now) {
            self.window.request_redraw();
            // A hidden window may never be asked to draw, so this must not spin.
            self.next_frame = now + self.studio.frame_interval();
            frame_due = Some(self.next_frame);
        }
        let poll_due = self.studio.is_busy().then(|| now + self.studio.poll_interval());
        Ok(frame_due.into_iter().chain(poll_due).min().map_or(ControlFlow::Wait, ControlFlow::WaitUntil))
    }

    fn redraw(&mut self) -> Result<()> {
        self.studio.canvas.gpu.health()?;
        let Some(texture) = self.surface.acquire()? else { return Ok(()) };
        let target = texture.texture.create_view(&Default::default());
        let output = self.studio.frame(self.input.take_egui_input(&self.window), &target);
        self.window.pre_present_notify();
        self.surface.gpu.queue.present(texture);
        self.studio.step_on();

        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.redraw_at = delay.and_then(|delay| Instant::now().checked_add(delay));
        if std::mem::take(&mut self.studio.has_news) {
            self.redraw_at = Some(Instant::now());
        }
        self.input.handle_platform_output(&self.window, output.platform_output);
        if std::mem::take(&mut self.studio.toggles_full_screen) {
            self.window.set_fullscreen(self.window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)));
        }
        Ok(())
    }
}

fn first_size(event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
    let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let room = monitor.map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
    room.filter(|room| room.height >= SMALLEST_SIZE.height).map_or(PREFERRED_SIZE, |room| {
        LogicalSize::new(
            PREFERRED_SIZE.width.min(MONITOR_SHARE * room.width),
            PREFERRED_SIZE.height.min(MONITOR_SHARE * room.height),
        )
    })
}
