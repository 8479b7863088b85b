//! The window's size and place, from one start to the next.

use winit::dpi::{LogicalPosition, LogicalSize};
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Window, WindowAttributes};

use crate::store::Placement;

const PREFERRED_SIZE: LogicalSize<f64> = LogicalSize::new(1560.0, 940.0);
const SMALLEST_SIZE: LogicalSize<f64> = LogicalSize::new(860.0, 520.0);
/// A new window takes at most this share of its monitor.
const MONITOR_SHARE: f64 = 0.92;

fn holds(monitor: &MonitorHandle, [x, y]: [i32; 2]) -> bool {
    let scale = monitor.scale_factor();
    let (corner, size) = (monitor.position().to_logical::<i32>(scale), monitor.size().to_logical::<i32>(scale));
    (corner.x..corner.x + size.width).contains(&x) && (corner.y..corner.y + size.height).contains(&y)
}

/// The projector that the window was last on may be gone, so it is fitted to the monitors that there are.
pub fn attributes(event_loop: &ActiveEventLoop, saved: Option<Placement>) -> WindowAttributes {
    let position = saved.and_then(|saved| saved.position);
    let own_monitor =
        position.and_then(|position| event_loop.available_monitors().find(|monitor| holds(monitor, position)));
    let monitor =
        own_monitor.clone().or_else(|| event_loop.primary_monitor()).or_else(|| event_loop.available_monitors().next());
    let room = monitor.map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
    let room = room.filter(|room| room.height >= SMALLEST_SIZE.height).unwrap_or(PREFERRED_SIZE);
    let (wanted, share) = saved.map_or((PREFERRED_SIZE, MONITOR_SHARE), |saved| (saved.size.into(), 1.0));
    let size = LogicalSize::new(
        wanted.width.min(share * room.width).max(SMALLEST_SIZE.width),
        wanted.height.min(share * room.height).max(SMALLEST_SIZE.height),
    );
    let mut attributes =
        Window::default_attributes().with_title("Tandem").with_min_inner_size(SMALLEST_SIZE).with_inner_size(size);
    attributes.position = own_monitor.and(position).map(|position| LogicalPosition::<i32>::from(position).into());
    attributes.with_maximized(saved.is_some_and(|saved| saved.is_maximised))
}

/// A window that fills the screen, or is minimised, keeps the place that it will return to.
pub fn of(window: &Window, earlier: Option<Placement>) -> Option<Placement> {
    let (scale, is_maximised) = (window.scale_factor(), window.is_maximized());
    let size: [u32; 2] = window.inner_size().to_logical::<u32>(scale).into();
    match earlier {
        _ if window.fullscreen().is_some() || size.contains(&0) => earlier,
        Some(earlier) if is_maximised => Some(Placement { is_maximised, ..earlier }),
        _ => Some(Placement {
            size,
            position: window.outer_position().ok().map(|corner| corner.to_logical::<i32>(scale).into()),
            is_maximised,
        }),
    }
}
