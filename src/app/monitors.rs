//! Asking the desktop for its monitors, with no window.

use anyhow::{Context, Result};
use serde::Serialize;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::WindowId;

use super::display;

#[derive(Serialize)]
pub struct Monitor {
    /// In pixels, as the height is.
    pub width: u32,
    pub height: u32,
    pub scale: f64,
}

#[derive(Serialize)]
pub struct Desktop {
    /// The window system that a window would open on.
    pub server: &'static str,
    pub monitors: Vec<Monitor>,
}

/// Connects to the desktop and describes it. winit allows no window in this process afterwards.
pub fn describe_desktop() -> Result<Desktop> {
    let mut visitor = Visitor(None);
    display::connect()?.run_app(&mut visitor)?;
    visitor.0.context("the desktop did not answer")
}

/// Ends the event loop as soon as it has seen the desktop.
struct Visitor(Option<Desktop>);

impl ApplicationHandler for Visitor {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let server = match event_loop.display_handle().map(|handle| handle.as_raw()) {
            Ok(RawDisplayHandle::Wayland(_)) => "Wayland",
            Ok(RawDisplayHandle::Xlib(_)) => "X11",
            Ok(RawDisplayHandle::Windows(_)) => "Windows",
            Ok(RawDisplayHandle::AppKit(_)) => "macOS",
            _ => "unknown",
        };
        let monitors = event_loop.available_monitors().map(|monitor| {
            let [width, height] = monitor.size().into();
            Monitor { width, height, scale: monitor.scale_factor() }
        });
        self.0 = Some(Desktop { server, monitors: monitors.collect() });
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
