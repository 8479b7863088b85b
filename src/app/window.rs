//! The event loop.
//!
//! Frames are scheduled by a timer rather than by blocking on the display, so that between them the thread is free
//! to collect finished batches and start new ones. Paused and idle, it sleeps.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Error, Result};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Fullscreen, Window, WindowId};

use super::canvas::Canvas;
use super::preferences::Preferences;
use super::studio::Studio;
use super::surface::Surface;
use super::{Launch, display, placement};
use crate::controller::Command;
use crate::signals::{catch_stop_signals, stop_is_requested};
use crate::ui::Request;

pub enum WindowError {
    /// This machine lacks a display or an adapter.
    Unavailable(Error),
    Failed(Error),
}

/// Opens the window, and returns when it is closed.
pub fn run_window(launch: Launch) -> Result<(), WindowError> {
    let event_loop = display::connect().map_err(WindowError::Unavailable)?;
    let proxy = event_loop.create_proxy();
    let wake_the_loop = move |_| {
        // It may have ended already.
        let _ = proxy.send_event(());
    };
    catch_stop_signals(wake_the_loop).map_err(WindowError::Failed)?;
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
    /// Runs `work` on the open window. A lost device is replaced, and any other failure ends the loop.
    fn with_window(&mut self, event_loop: &ActiveEventLoop, work: impl FnOnce(&mut OpenWindow) -> Result<()>) {
        let Some(mut open) = self.open.take_if(|_| self.error.is_none()) else { return };
        let (gpu, worked) = (open.studio.canvas.gpu.clone(), work(&mut open));
        let result = match worked.map_err(|error| (error, gpu.probe_health())) {
            Ok(()) => Ok(open),
            Err((_, Err(loss))) => open.rebuilt(event_loop, &loss),
            Err((error, Ok(()))) => Err(open.studio.rescue(error)),
        };
        match result {
            Ok(open) => self.open = Some(open),
            Err(error) => {
                self.error = Some(WindowError::Failed(error));
                event_loop.exit();
            }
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
                WindowEvent::CloseRequested => {
                    open.studio.grant(Request::Close);
                    open.redraw_at = Some(Instant::now());
                }
                WindowEvent::Destroyed => event_loop.exit(),
                WindowEvent::RedrawRequested => open.studio.canvas.gpu.clone().catch_device_loss(|| open.redraw())?,
                _ => {
                    if matches!(event, WindowEvent::Resized(_)) {
                        open.studio.grant(Command::NoteDisturbance.into());
                    }
                    if matches!(event, WindowEvent::Resized(_) | WindowEvent::Moved(_)) && !open.studio.is_full_screen {
                        let saved = &mut open.studio.preferences.settings.window;
                        *saved = placement::of(&open.window, *saved);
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
        if stop_is_requested() || self.open.as_ref().is_some_and(|open| open.studio.is_closed()) {
            event_loop.exit();
        }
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
    /// What the user asked of the adapter's name.
    adapter: Option<String>,
    is_full_screen: bool,
    /// No frame starts before this.
    next_frame: Instant,
    /// When something has asked to be redrawn.
    redraw_at: Option<Instant>,
}

fn connect(event_loop: &ActiveEventLoop, window: &Arc<Window>, adapter: Option<&str>) -> Result<Surface> {
    let display = Box::new(event_loop.owned_display_handle());
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
    let surface = Surface::new(instance, Arc::clone(window), adapter)?;
    log::info!("adapter: {}", surface.gpu.title());
    Ok(surface)
}

impl OpenWindow {
    fn new(event_loop: &ActiveEventLoop, launch: Launch) -> Result<Self, WindowError> {
        let (preferences, adapter) = (Preferences::load(), launch.adapter.clone());
        let window = event_loop.create_window(placement::attributes(event_loop, preferences.settings.window));
        let window = Arc::new(window.context("cannot open a window").map_err(WindowError::Unavailable)?);
        let surface = connect(event_loop, &window, adapter.as_deref()).map_err(WindowError::Unavailable)?;
        let studio = Studio::launch(Canvas::new(&surface.gpu, surface.format()), launch, preferences)
            .map_err(WindowError::Failed)?;
        Ok(Self::assemble(studio, surface, window, adapter))
    }

    fn assemble(studio: Studio, surface: Surface, window: Arc<Window>, adapter: Option<String>) -> Self {
        let (scale, largest_texture) =
            (window.scale_factor() as f32, surface.gpu.limits.max_texture_dimension_2d as usize);
        let context = studio.canvas.context.clone();
        let input =
            egui_winit::State::new(context, egui::ViewportId::ROOT, &window, Some(scale), None, Some(largest_texture));
        let (is_full_screen, now) = (window.fullscreen().is_some(), Instant::now());
        Self { studio, input, surface, window, adapter, is_full_screen, next_frame: now, redraw_at: Some(now) }
    }

    /// The same window and run, with everything that was on the lost device made anew.
    fn rebuilt(self, event_loop: &ActiveEventLoop, loss: &Error) -> Result<Self> {
        let Self { mut studio, surface, window, adapter, .. } = self;
        // A window can have only one.
        drop(surface);
        let reopened =
            studio.controller.device_losses_mut().reopen(|| connect(event_loop, &window, adapter.as_deref()));
        let surface =
            reopened.map_err(|error| studio.rescue(error.context(format!("{loss:#}, and could not be rebuilt"))))?;
        studio.replace_canvas(Canvas::new(&surface.gpu, surface.format()));
        event_loop.set_control_flow(ControlFlow::Poll);
        Ok(Self::assemble(studio, surface, window, adapter))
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
        Ok(frame_due
            .into_iter()
            .chain(poll_due)
            .chain(self.studio.saving_due())
            .min()
            .map_or(ControlFlow::Wait, ControlFlow::WaitUntil))
    }

    fn redraw(&mut self) -> Result<()> {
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
        if std::mem::replace(&mut self.is_full_screen, self.studio.is_full_screen) != self.is_full_screen {
            self.window.set_fullscreen(self.is_full_screen.then_some(Fullscreen::Borderless(None)));
        }
        Ok(())
    }
}
