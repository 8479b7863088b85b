//! Remembers the window's size and position from one start to the next. Both are in logical pixels.

use winit::dpi::{LogicalPosition, LogicalSize};
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Window, WindowAttributes};

use super::full_screen::is_full_screen;
use crate::store::Placement;

const PREFERRED_SIZE: LogicalSize<f64> = LogicalSize::new(1560.0, 940.0);
/// The panels shrink to fit a small window. Below this size they could no longer be read.
const MIN_SIZE: LogicalSize<f64> = LogicalSize::new(640.0, 400.0);
/// A window whose saved size is absent or too large leaves this much of its monitor free, for its frame, its title and a task bar.
const MONITOR_MARGIN: LogicalSize<f64> = LogicalSize::new(48.0, 96.0);
/// The margin is at most this fraction of a small monitor.
const MAX_MARGIN_FRACTION: f64 = 0.25;

fn contains_point(monitor: &MonitorHandle, [x, y]: [i32; 2]) -> bool {
    let scale = monitor.scale_factor();
    let corner = monitor.position().to_logical::<i32>(scale);
    let size = monitor.size().to_logical::<i32>(scale);
    (corner.x..corner.x + size.width).contains(&x) && (corner.y..corner.y + size.height).contains(&y)
}

/// The attributes of a new window. The `saved` placement is fitted to the present monitors, as its own may be gone.
pub fn window_attributes(event_loop: &ActiveEventLoop, saved: Option<Placement>) -> WindowAttributes {
    let position = saved.and_then(|saved| saved.position);
    let saved_monitor =
        position.and_then(|position| event_loop.available_monitors().find(|monitor| contains_point(monitor, position)));
    let monitor = saved_monitor
        .clone()
        .or_else(|| event_loop.primary_monitor())
        .or_else(|| event_loop.available_monitors().next());

    let monitor_size = monitor.map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
    // A monitor that is switched off or virtual may report no size.
    let available = monitor_size.filter(|size| size.width > 0.0 && size.height > 0.0).unwrap_or(PREFERRED_SIZE);
    let wanted = saved.map_or(PREFERRED_SIZE, |saved| saved.size.into());
    let fit = |wanted: f64, min: f64, available: f64, margin: f64| {
        let is_as_the_user_left_it = saved.is_some() && wanted < available;
        let margin = if is_as_the_user_left_it { 0.0 } else { margin.min(MAX_MARGIN_FRACTION * available) };
        wanted.max(min).min(available - margin)
    };
    let size = LogicalSize::new(
        fit(wanted.width, MIN_SIZE.width, available.width, MONITOR_MARGIN.width),
        fit(wanted.height, MIN_SIZE.height, available.height, MONITOR_MARGIN.height),
    );

    let min_size = LogicalSize::new(MIN_SIZE.width.min(size.width), MIN_SIZE.height.min(size.height));
    let mut attributes = Window::default_attributes().with_min_inner_size(min_size).with_inner_size(size);
    if saved_monitor.is_some() {
        attributes.position = position.map(|position| LogicalPosition::<i32>::from(position).into());
    }
    attributes.with_maximized(saved.is_some_and(|saved| saved.is_maximised))
}

/// The placement to save for `window`. A full-screen, maximised or minimised window keeps its
/// `previous` size and position.
pub fn current(window: &Window, previous: Option<Placement>) -> Option<Placement> {
    let scale = window.scale_factor();
    let is_maximised = window.is_maximized();
    let size: [u32; 2] = window.inner_size().to_logical::<u32>(scale).into();
    let is_minimised = size.contains(&0);
    if is_full_screen(window) || is_minimised {
        return previous;
    }

    match previous {
        Some(previous) if is_maximised => Some(Placement { is_maximised, ..previous }),
        _ => Some(Placement {
            size,
            position: window.outer_position().ok().map(|corner| corner.to_logical::<i32>(scale).into()),
            is_maximised,
        }),
    }
}
