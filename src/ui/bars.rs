//! A plot with a bar for each of a list of values, such as a spectrum. A click on a bar can set a parameter.

use egui::Ui;
use egui_plot::{Bar, BarChart};

use super::request::Request;
use super::{axes, theme};
use crate::controller::Command;
use crate::model::{Params, Value, format_number, format_tick};

/// As a fraction of the tallest bar. A value of zero is drawn this high, so that it can be counted.
const MIN_BAR_HEIGHT: f64 = 0.015;
/// With fewer bars than this, the x axis has no numbers.
const MIN_BARS_FOR_LABELS: usize = 4;

/// The bar that a parameter selects.
#[derive(Clone, Copy)]
pub struct SelectedBar {
    /// The key of the parameter.
    key: &'static str,
    index: usize,
}

impl SelectedBar {
    /// The bar that the parameter `key` selects among `bar_count`, if there are bars and that parameter is a count.
    pub fn from_param(key: &'static str, params: &Params, bar_count: usize) -> Option<Self> {
        let (_, value) = params.iter().find(|(spec, _)| spec.key == key)?;
        let Value::Count(index) = value else { return None };
        Some(Self { key, index: bar_count.checked_sub(1)?.min(index as usize) })
    }
}

/// Shows a bar for each value. The first `highlighted` bars, and the selected one, have a colour of their own.
pub fn show(
    ui: &mut Ui,
    title: &str,
    values: &[f64],
    highlighted: usize,
    selected: Option<SelectedBar>,
    requests: &mut Vec<Request>,
) {
    let reading = match selected {
        Some(SelectedBar { key, index }) => format!("{key} {index}: {}", format_number(values[index])),
        None => String::new(),
    };
    ui.horizontal(|ui| ui.label(theme::muted(reading).color(theme::palette().series[0])));

    let min_height = MIN_BAR_HEIGHT * values.iter().copied().fold(0.0, f64::max);
    let bar = |(index, value): (usize, &f64)| {
        let is_marked = index < highlighted || selected.is_some_and(|selected| selected.index == index);
        let colour = theme::palette().series[if is_marked { 0 } else { 2 }];
        Bar::new(index as f64, value.max(min_height)).width(0.75).fill(colour).stroke(egui::Stroke::NONE)
    };
    let has_labels = values.len() >= MIN_BARS_FOR_LABELS;
    let plot = axes::fixed_plot(title).x_axis_formatter(move |mark, _| {
        if has_labels && mark.value.fract() == 0.0 { format_tick(mark.value) } else { String::new() }
    });
    let shown = plot.include_y(0.0).show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_x(-1.0..=values.len() as f64);
        plot_ui.set_auto_bounds([false, true]);
        plot_ui.bar_chart(BarChart::new("", values.iter().enumerate().map(bar).collect()).allow_hover(false));
        plot_ui.pointer_coordinate()
    });

    if shown.response.clicked()
        && let Some(SelectedBar { key, .. }) = selected
        && let Some(pointer) = shown.inner
    {
        let clicked_index = values.len().saturating_sub(1).min(pointer.x.round() as usize);
        requests.push(Command::SetParam { key, text: clicked_index.to_string() }.into());
    }
}
