//! The window before it has a GPU. Opening one can take seconds, as when a laptop has to wake it.

use std::sync::Arc;

use anyhow::{Context, Result};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::identity::{self, APP_NAME};
use super::launch::LaunchOptions;
use super::placement;
use super::preferences::Preferences;
use super::splash::Splash;
use super::surface::{Candidates, Surface};
use super::window::{AppWindow, WindowError};
use crate::run::Job;

pub struct StartingWindow {
    window: Arc<Window>,
    launch: LaunchOptions,
    preferences: Preferences,
    opening: Job<Candidates>,
    splash: Option<Splash>,
    /// What has happened meanwhile, such as gaining the focus, which the panels must still hear of.
    early_events: Vec<WindowEvent>,
}

impl StartingWindow {
    /// Opens the window, and starts to open the GPU on another thread.
    pub fn open(event_loop: &ActiveEventLoop, launch: LaunchOptions) -> Result<Self, WindowError> {
        let display = event_loop.owned_display_handle();
        let adapter_filter = launch.adapter.clone();
        let opening = Job::spawn_outside_pools(move |_| Candidates::open(display, adapter_filter.as_deref()));

        let preferences = Preferences::load();
        let attributes = placement::window_attributes(event_loop, preferences.settings.window);
        let attributes = identity::identify(attributes).map_err(WindowError::Failed)?;
        let window = event_loop.create_window(attributes.with_title(format!("{APP_NAME}: opening the GPU…")));
        let window = Arc::new(window.context("cannot open a window").map_err(WindowError::Unavailable)?);
        window.request_redraw();
        Ok(Self { splash: Splash::new(&window), window, launch, preferences, opening, early_events: Vec::new() })
    }

    pub fn handle_event(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                if let Some(splash) = &mut self.splash {
                    splash.draw();
                }
            }
            _ => self.early_events.push(event),
        }
    }

    /// The adapters, once they have been found. Only one call gets them.
    pub fn poll(&self) -> Option<Result<Candidates>> {
        self.opening.poll()
    }

    /// Closes the window, and waits for the other thread, which uses the display.
    pub fn abandon(self) {
        self.window.set_visible(false);
        drop(self.opening.wait());
    }

    /// Hands the window over to the application.
    pub fn finish(
        self,
        event_loop: &ActiveEventLoop,
        candidates: Result<Candidates>,
    ) -> Result<AppWindow, WindowError> {
        let Self { window, launch, preferences, splash, early_events, .. } = self;
        drop(splash);
        window.set_title(APP_NAME);
        let surface = candidates.and_then(|candidates| Surface::new(candidates, &window));
        let surface = surface.map_err(WindowError::Unavailable)?;

        let mut window = AppWindow::launch(window, surface, launch, preferences).map_err(WindowError::Failed)?;
        for event in &early_events {
            window.handle_event(event_loop, event).map_err(WindowError::Failed)?;
        }
        Ok(window)
    }
}
