//! Where a frame's time goes, drawn as one stacked bar.

use egui::{Rect, Sense, Stroke, Ui, vec2};

use super::theme;
use crate::select::Backend;

const FRAME_MS_AT_60_FPS: f64 = 1000.0 / 60.0;
/// The whole bar stands for at least this many milliseconds.
const MIN_BAR_MS: f64 = 2.0 * FRAME_MS_AT_60_FPS;
/// From this many milliseconds up, a time is shown without a decimal.
const MIN_MS_WITHOUT_DECIMAL: f64 = 99.0;

/// A recent frame's milliseconds. The three parts overlap in time where they run on different processors.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameSplit {
    pub frames_per_second: f64,
    pub simulate_ms: f64,
    pub transfer_ms: f64,
    pub draw_ms: f64,
}

/// Shows one bar of a frame's parts, with a line at 60 frames a second and the parts' times below.
pub fn show(ui: &mut Ui, split: FrameSplit, backend: Backend) {
    let parts = [
        ("simulate", split.simulate_ms, theme::backend_colour(backend)),
        ("transfer", split.transfer_ms, theme::palette().series[0]),
        ("draw", split.draw_ms, theme::palette().muted),
    ];
    let total_ms: f64 = parts.iter().map(|(_, ms, _)| ms).sum();

    let (bar, response) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
    response.on_hover_text("Milliseconds per drawn frame. The line is 16.7 ms: 60 frames a second.");
    let width_per_ms = f64::from(bar.width()) / total_ms.max(MIN_BAR_MS);
    ui.painter().rect_filled(bar, 2, theme::palette().inset);
    let mut left = bar.left();
    for (_, ms, colour) in parts {
        let right = left + (ms * width_per_ms) as f32;
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right, bar.y_range()), 0, colour);
        left = right;
    }
    let x_at_60_fps = bar.left() + (FRAME_MS_AT_60_FPS * width_per_ms) as f32;
    ui.painter().vline(x_at_60_fps, bar.y_range().expand(3.0), Stroke::new(1.5, theme::palette().text));

    ui.add_space(-4.0);
    ui.horizontal(|ui| {
        for (name, ms, colour) in parts {
            let decimals = if ms < MIN_MS_WITHOUT_DECIMAL { 1 } else { 0 };
            ui.label(theme::muted(format!("{name} {ms:.decimals$}")).color(colour));
        }
        ui.label(theme::muted("ms"));
    });
}
