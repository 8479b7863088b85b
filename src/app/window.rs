//! The open window: its input, its surface, and the timing of its frames.
//!
//! Frames are scheduled by a timer rather than by blocking on the display, so that between them the thread is free
//! to collect finished batches and start new ones. Paused and idle, it sleeps.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Error, Result};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Fullscreen, Window};

use super::app_state::AppState;
use super::canvas::Canvas;
use super::launch::LaunchOptions;
use super::placement;
use super::preferences::Preferences;
use super::surface::Surface;
use crate::controller::Command;
use crate::ui::Request;

pub enum WindowError {
    /// This machine lacks a display or an adapter.
    Unavailable(Error),
    /// Any other failure, at the start or later.
    Failed(Error),
}

pub struct AppWindow {
    pub state: AppState,
    input: egui_winit::State,
    surface: Surface,
    window: Arc<Window>,
    /// Text that the adapter's title must contain, kept for choosing an adapter again after a lost device.
    adapter_filter: Option<String>,
    is_full_screen: bool,
    /// No frame starts before this time.
    next_frame: Instant,
    /// The earliest time for which a redraw has been asked.
    redraw_at: Option<Instant>,
}

fn create_surface(event_loop: &ActiveEventLoop, window: &Arc<Window>, adapter_filter: Option<&str>) -> Result<Surface> {
    let display = Box::new(event_loop.owned_display_handle());
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
    let surface = Surface::new(instance, Arc::clone(window), adapter_filter)?;
    log::info!("adapter: {}", surface.gpu.title());
    Ok(surface)
}

impl AppWindow {
    pub fn open(event_loop: &ActiveEventLoop, launch: LaunchOptions) -> Result<Self, WindowError> {
        let preferences = Preferences::load();
        let window = event_loop.create_window(placement::window_attributes(event_loop, preferences.settings.window));
        let window = Arc::new(window.context("cannot open a window").map_err(WindowError::Unavailable)?);

        let adapter_filter = launch.adapter.clone();
        let surface =
            create_surface(event_loop, &window, adapter_filter.as_deref()).map_err(WindowError::Unavailable)?;
        let canvas = Canvas::new(&surface.gpu, surface.format());
        let state = AppState::launch(canvas, launch, preferences).map_err(WindowError::Failed)?;
        Ok(Self::from_parts(state, surface, window, adapter_filter))
    }

    fn from_parts(state: AppState, surface: Surface, window: Arc<Window>, adapter_filter: Option<String>) -> Self {
        let context = state.canvas.context.clone();
        let scale = window.scale_factor() as f32;
        let max_texture_side = surface.gpu.limits.max_texture_dimension_2d as usize;
        let input =
            egui_winit::State::new(context, egui::ViewportId::ROOT, &window, Some(scale), None, Some(max_texture_side));

        let is_full_screen = window.fullscreen().is_some();
        let now = Instant::now();
        Self { state, input, surface, window, adapter_filter, is_full_screen, next_frame: now, redraw_at: Some(now) }
    }

    /// Keeps the window and the run, and creates everything that was on the lost device again.
    pub fn recover_from_device_loss(self, event_loop: &ActiveEventLoop, loss: &Error) -> Result<Self> {
        let Self { mut state, surface, window, adapter_filter, .. } = self;
        // A window can have only one surface at a time.
        drop(surface);
        let reconnect = || create_surface(event_loop, &window, adapter_filter.as_deref());
        let surface = match state.controller.device_losses_mut().reopen(reconnect) {
            Ok(surface) => surface,
            Err(error) => {
                let error = error.context(format!("{loss:#}, and could not be rebuilt"));
                return Err(state.save_after_failure(error));
            }
        };

        state.replace_canvas(Canvas::new(&surface.gpu, surface.format()));
        event_loop.set_control_flow(ControlFlow::Poll);
        Ok(Self::from_parts(state, surface, window, adapter_filter))
    }

    pub fn handle_event(&mut self, event_loop: &ActiveEventLoop, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::CloseRequested => {
                self.state.handle_request(Request::Close);
                self.redraw_at = Some(Instant::now());
            }
            WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                let gpu = self.state.canvas.gpu.clone();
                gpu.catch_device_loss(|| self.redraw())?;
            }
            WindowEvent::Resized(_) => {
                self.state.handle_request(Command::NoteDisturbance.into());
                self.remember_placement();
                self.pass_to_egui(event);
            }
            WindowEvent::Moved(_) => {
                self.remember_placement();
                self.pass_to_egui(event);
            }
            _ => self.pass_to_egui(event),
        }
        Ok(())
    }

    fn remember_placement(&mut self) {
        if !self.state.wants_full_screen {
            let saved = &mut self.state.preferences.settings.window;
            *saved = placement::current(&self.window, *saved);
        }
    }

    fn pass_to_egui(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.redraw_at = Some(Instant::now());
        }
    }

    /// Does the work between frames, asks for a frame if one is due, and returns how long the loop may sleep.
    pub fn update(&mut self) -> Result<ControlFlow> {
        let now = Instant::now();
        // Asked before the update, so that work which ends in it is still drawn.
        let was_active = self.state.is_playing() || self.state.is_busy();
        self.state.update()?;
        if was_active {
            let wanted = self.next_frame + self.state.frame_delay();
            self.redraw_at = Some(self.redraw_at.map_or(wanted, |earlier| earlier.min(wanted)));
        }

        let mut frame_due = self.redraw_at.map(|wanted| wanted.max(self.next_frame));
        if frame_due.is_some_and(|due| due <= now) {
            self.window.request_redraw();
            // A hidden window may never be asked to draw, so this must not spin.
            self.next_frame = now + self.state.frame_interval();
            frame_due = Some(self.next_frame);
        }

        let poll_due = self.state.is_busy().then(|| now + self.state.poll_interval());
        let wake_at = [frame_due, poll_due, self.state.save_due()].into_iter().flatten().min();
        Ok(wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil))
    }

    fn redraw(&mut self) -> Result<()> {
        let Some(texture) = self.surface.acquire()? else { return Ok(()) };
        let target = texture.texture.create_view(&Default::default());
        let output = self.state.draw_frame(self.input.take_egui_input(&self.window), &target);
        self.window.pre_present_notify();
        self.surface.gpu.queue.present(texture);
        self.state.start_next_steps();

        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.redraw_at = delay.and_then(|delay| Instant::now().checked_add(delay));
        if std::mem::take(&mut self.state.needs_redraw) {
            self.redraw_at = Some(Instant::now());
        }

        self.input.handle_platform_output(&self.window, output.platform_output);
        if self.is_full_screen != self.state.wants_full_screen {
            self.is_full_screen = self.state.wants_full_screen;
            self.window.set_fullscreen(self.is_full_screen.then_some(Fullscreen::Borderless(None)));
        }
        Ok(())
    }
}
