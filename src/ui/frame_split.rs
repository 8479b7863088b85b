//! Where the time of the window's frames goes, and one stacked bar of the latest.

use std::collections::VecDeque;

use egui::text::LayoutJob;
use egui::{Color32, Rect, Sense, Stroke, Ui, vec2};

use super::theme;

pub(super) const FRAME_MS_AT_60_FPS: f64 = 1000.0 / 60.0;
/// The whole bar stands for at least this many milliseconds.
const MIN_BAR_MS: f64 = 2.0 * FRAME_MS_AT_60_FPS;
/// From this many milliseconds up, a time is shown without a decimal.
const MIN_MS_WITHOUT_DECIMAL: f64 = 9.95;
const MAX_HISTORY_LENGTH: usize = 64;

/// A frame's milliseconds. The three parts overlap in time where they run on different processors.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameSplit {
    /// The time from one frame to the next.
    pub whole_ms: f64,
    pub simulate_ms: f64,
    pub transfer_ms: f64,
    pub draw_ms: f64,
}

impl FrameSplit {
    /// What each part is spent on, its milliseconds and its colour.
    pub(super) fn parts(self) -> [(&'static str, f64, Color32); 3] {
        let [first, _, second, third] = theme::palette().series;
        [
            ("simulating", self.simulate_ms, first),
            ("moving data", self.transfer_ms, second),
            ("drawing", self.draw_ms, third),
        ]
    }
}

/// The mean frame of each recent period in which something played.
#[derive(Default)]
pub struct FrameHistory {
    /// Each frame with the seconds of playing at the end of its period, oldest first.
    pub(super) splits: VecDeque<(f64, FrameSplit)>,
}

impl FrameHistory {
    /// Adds the mean frame of a period of so many `seconds`.
    pub fn push(&mut self, seconds: f64, split: FrameSplit) {
        let began = self.splits.back().map_or(0.0, |(at, _)| *at);
        if self.splits.len() == MAX_HISTORY_LENGTH {
            self.splits.pop_front();
        }
        self.splits.push_back((began + seconds, split));
    }

    pub(super) fn latest(&self) -> FrameSplit {
        self.splits.back().map(|(_, split)| *split).unwrap_or_default()
    }
}

/// Shows one bar of a frame's parts, with a line at 60 frames a second, and a sentence with the parts' times.
pub fn show(ui: &mut Ui, split: FrameSplit) {
    let parts = split.parts();
    let total_ms: f64 = parts.iter().map(|(_, ms, _)| ms).sum();

    let (bar, response) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
    response.on_hover_text("The line is at 16.7 ms, the time of a frame at 60 frames a second.");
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

    let mut sentence = LayoutJob::default();
    let mut append =
        |text: egui::RichText| text.append_to(&mut sentence, ui.style(), Default::default(), egui::Align::Center);
    for (before, (name, ms, colour)) in ["A frame spends ", ",\n", " and "].into_iter().zip(parts) {
        let decimals = if ms < MIN_MS_WITHOUT_DECIMAL { 1 } else { 0 };
        append(theme::muted(before));
        append(theme::muted(format!("{ms:.decimals$} ms {name}")).color(colour));
    }
    append(theme::muted("."));
    ui.add_space(-2.0);
    ui.label(sentence);
}
