//! Remembers the window's size and position from one start to the next. Both are in logical pixels.

use winit::dpi::{LogicalPosition, LogicalSize};
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Window, WindowAttributes};

use crate::store::Placement;

const PREFERRED_SIZE: LogicalSize<f64> = LogicalSize::new(1560.0, 940.0);
const MIN_SIZE: LogicalSize<f64> = LogicalSize::new(860.0, 520.0);
/// A window with no saved size takes at most this fraction of its monitor's width and height.
const MAX_MONITOR_FRACTION: f64 = 0.92;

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
    let available = monitor_size.filter(|size| size.height >= MIN_SIZE.height).unwrap_or(PREFERRED_SIZE);
    let wanted = saved.map_or(PREFERRED_SIZE, |saved| saved.size.into());
    let max_fraction = if saved.is_some() { 1.0 } else { MAX_MONITOR_FRACTION };
    let size = LogicalSize::new(
        wanted.width.min(max_fraction * available.width).max(MIN_SIZE.width),
        wanted.height.min(max_fraction * available.height).max(MIN_SIZE.height),
    );

    let mut attributes =
        Window::default_attributes().with_title("Tandem").with_min_inner_size(MIN_SIZE).with_inner_size(size);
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
    if window.fullscreen().is_some() || is_minimised {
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
