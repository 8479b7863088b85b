//! winit's event loop: opens the window, passes events to it, and recovers from a lost GPU device.

use std::time::Duration;

use anyhow::{Context, Result};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

use super::display;
use super::launch::LaunchOptions;
use super::starting::StartingWindow;
use super::window::{AppWindow, WindowError};
use crate::signals::{catch_stop_signals, stop_is_requested};

const STARTING_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Opens the window, and returns when it is closed.
pub fn run_window(launch: LaunchOptions) -> Result<(), WindowError> {
    let event_loop = display::connect().map_err(WindowError::Unavailable)?;
    let proxy = event_loop.create_proxy();
    let wake_the_loop = move |_| {
        // The loop may have ended already.
        let _ = proxy.send_event(());
    };
    catch_stop_signals(wake_the_loop).map_err(WindowError::Failed)?;

    let mut handler = EventHandler { launch: Some(launch), starting: None, window: None, error: None };
    event_loop.run_app(&mut handler).context("the window failed").map_err(WindowError::Failed)?;
    match handler.error {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

struct EventHandler {
    /// The options for the window, until the loop has started and the window can be created.
    launch: Option<LaunchOptions>,
    /// The window, until it has a GPU.
    starting: Option<StartingWindow>,
    window: Option<AppWindow>,
    /// The failure that ended the loop.
    error: Option<WindowError>,
}

impl EventHandler {
    /// Runs `work` on the open window. A lost device is replaced, and any other failure ends the loop.
    fn with_window(&mut self, event_loop: &ActiveEventLoop, work: impl FnOnce(&mut AppWindow) -> Result<()>) {
        if self.error.is_some() {
            return;
        }
        let Some(mut window) = self.window.take() else { return };

        let result = match work(&mut window) {
            Ok(()) => Ok(window),
            Err(error) => match window.state.canvas.gpu.probe_health() {
                Err(loss) => window.recover_from_device_loss(event_loop, &loss),
                Ok(()) => Err(window.state.save_after_failure(error)),
            },
        };
        self.keep_window_or_exit(event_loop, result.map_err(WindowError::Failed));
    }

    fn keep_window_or_exit(&mut self, event_loop: &ActiveEventLoop, result: Result<AppWindow, WindowError>) {
        match result {
            Ok(window) => self.window = Some(window),
            Err(error) => self.exit_with(event_loop, error),
        }
    }

    fn exit_with(&mut self, event_loop: &ActiveEventLoop, error: WindowError) {
        self.error = Some(error);
        event_loop.exit();
    }

    /// Starts the application in the window, if its GPU has been opened.
    fn poll_starting(&mut self, event_loop: &ActiveEventLoop) {
        let Some(starting) = self.starting.take() else { return };
        match starting.poll() {
            Some(candidates) => self.keep_window_or_exit(event_loop, starting.finish(event_loop, candidates)),
            None => {
                self.starting = Some(starting);
                event_loop.set_control_flow(ControlFlow::wait_duration(STARTING_POLL_INTERVAL));
            }
        }
    }
}

impl ApplicationHandler for EventHandler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(launch) = self.launch.take() {
            let checked = display::check_scale_factors(event_loop).map_err(WindowError::Unavailable);
            match checked.and_then(|()| StartingWindow::open(event_loop, launch)) {
                Ok(starting) => self.starting = Some(starting),
                Err(error) => self.exit_with(event_loop, error),
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match &mut self.starting {
            Some(starting) => starting.handle_event(event_loop, event),
            None => self.with_window(event_loop, |window| window.handle_event(event_loop, &event)),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.poll_starting(event_loop);
        self.with_window(event_loop, |window| {
            event_loop.set_control_flow(window.update()?);
            Ok(())
        });
        if stop_is_requested() || self.window.as_ref().is_some_and(|window| window.state.is_closed()) {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.with_window(event_loop, |window| window.state.shut_down());
        // The surface and the clipboard must go while the display is still connected.
        self.window = None;
        if let Some(starting) = self.starting.take() {
            starting.abandon();
        }
    }
}
