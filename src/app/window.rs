//! The open window: its input, its surface, and the timing of its frames.
//!
//! Frames are scheduled by a timer rather than by blocking on the display, so that between them the thread is free
//! to collect finished batches and start new ones. Paused and idle, it sleeps.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Error, Result};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::Window;

use super::app_state::AppState;
use super::canvas::Canvas;
use super::full_screen::FullScreen;
use super::keep_awake::KeepAwake;
use super::keyboard::Keyboard;
use super::launch::LaunchOptions;
use super::placement;
use super::preferences::Preferences;
use super::surface::{Candidates, Surface};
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
    full_screen: FullScreen,
    keyboard: Keyboard,
    keep_awake: KeepAwake,
    has_presented: bool,
    /// No frame starts before this time.
    next_frame: Instant,
    /// The earliest time for which a redraw has been asked.
    redraw_at: Option<Instant>,
}

impl AppWindow {
    pub fn launch(
        window: Arc<Window>,
        surface: Surface,
        launch: LaunchOptions,
        preferences: Preferences,
    ) -> Result<Self> {
        let adapter_filter = launch.adapter.clone();
        let state = AppState::launch(Canvas::new(&surface.gpu, surface.format()), launch, preferences)?;
        Ok(Self::from_parts(state, surface, window, adapter_filter))
    }

    fn from_parts(state: AppState, surface: Surface, window: Arc<Window>, adapter_filter: Option<String>) -> Self {
        let context = state.canvas.context.clone();
        let scale = window.scale_factor() as f32;
        let max_texture_side = surface.gpu.limits.max_texture_dimension_2d as usize;
        let input =
            egui_winit::State::new(context, egui::ViewportId::ROOT, &window, Some(scale), None, Some(max_texture_side));

        let now = Instant::now();
        Self {
            state,
            input,
            surface,
            full_screen: FullScreen::of(&window),
            window,
            adapter_filter,
            keyboard: Keyboard::default(),
            keep_awake: KeepAwake::default(),
            has_presented: false,
            next_frame: now,
            redraw_at: Some(now),
        }
    }

    /// Keeps the window and the run, and creates everything that was on the lost device again.
    pub fn recover_from_device_loss(self, event_loop: &ActiveEventLoop, loss: &Error) -> Result<Self> {
        let Self { state, surface, window, adapter_filter, .. } = self;
        drop(surface);
        let (mut state, lost) = state.release_device();
        let reconnect =
            || Surface::new(Candidates::open(event_loop.owned_display_handle(), adapter_filter.as_deref())?, &window);
        let surface = match state.controller.device_losses_mut().reopen(&lost, reconnect) {
            Ok(surface) => surface,
            Err(error) => {
                let error = error.context(format!("{loss:#}, and could not be rebuilt"));
                return Err(state.save_after_failure(error));
            }
        };

        let state = state.resume_on(Canvas::new(&surface.gpu, surface.format()));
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
            WindowEvent::KeyboardInput { event: key, .. } => {
                let earlier_count = self.input.egui_input().events.len();
                self.pass_to_egui(event);
                let events = &mut self.input.egui_input_mut().events;
                let translated = events.split_off(earlier_count);
                events.extend(self.keyboard.correct(key.into(), translated));
            }
            WindowEvent::Resized(_) => {
                // The pointer's last position is of the old layout, and would leave a brush's ring there.
                self.input.egui_input_mut().events.push(egui::Event::PointerGone);
                self.full_screen.sync(&self.window, &mut self.state.wants_full_screen);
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

        let may_draw = !self.state.must_wait_for_drawing();
        let mut frame_due = self.redraw_at.filter(|_| may_draw).map(|wanted| wanted.max(self.next_frame));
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
        if !std::mem::replace(&mut self.has_presented, true) {
            let [width, height]: [u32; 2] = self.window.inner_size().into();
            log::info!("the window is up: {width}x{height} pixels at a scale of {}", self.window.scale_factor());
        }
        self.state.start_next_steps();

        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.redraw_at = delay.and_then(|delay| Instant::now().checked_add(delay));
        if std::mem::take(&mut self.state.needs_redraw) {
            self.redraw_at = Some(Instant::now());
        }

        self.input.handle_platform_output(&self.window, output.platform_output);
        self.full_screen.sync(&self.window, &mut self.state.wants_full_screen);
        self.keep_awake.set(self.state.has_an_audience());
        Ok(())
    }
}
