//! A bar for each of a list of values, such as a spectrum.

use egui::Ui;
use egui_plot::{Bar, BarChart};

use super::{Request, plots, theme};
use crate::controller::Command;
use crate::model::{Params, Value, format_number};

/// `chooser` is the key of the parameter that picks a bar, with the run's values.
pub fn show(
    ui: &mut Ui,
    title: &str,
    values: &[f64],
    highlighted: usize,
    chooser: Option<(&'static str, &Params)>,
    requests: &mut Vec<Request>,
) {
    let last = values.len().saturating_sub(1);
    let chosen = chooser.and_then(|(key, params)| match params.iter().find(|(spec, _)| spec.key == key)?.1 {
        Value::Count(index) => Some((key, last.min(index as usize))),
        _ => None,
    });

    let reading = chosen.map(|(key, index)| format!("{key} {index}: {}", format_number(values[index])));
    ui.horizontal(|ui| ui.label(theme::muted(reading.unwrap_or_default()).color(theme::palette().series[0])));

    // A value of zero still gets a stub, so that it can be counted.
    let stub = 0.015 * values.iter().copied().fold(0.0, f64::max);
    let bar = |(index, value): (usize, &f64)| {
        let is_marked = index < highlighted || chosen.is_some_and(|(_, chosen)| chosen == index);
        Bar::new(index as f64, value.max(stub))
            .width(0.75)
            .fill(theme::palette().series[if is_marked { 0 } else { 2 }])
            .stroke(egui::Stroke::NONE)
    };
    let is_counted = values.len() > 3;
    let plot = plots::still(title).x_axis_formatter(move |mark, _| {
        if is_counted && mark.value.fract() == 0.0 { plots::tick(mark.value) } else { String::new() }
    });
    let shown = plot.include_y(0.0).show(ui, |canvas| {
        canvas.set_plot_bounds_x(-1.0..=values.len() as f64);
        canvas.set_auto_bounds([false, true]);
        canvas.bar_chart(BarChart::new("", values.iter().enumerate().map(bar).collect()).allow_hover(false));
        canvas.pointer_coordinate()
    });
    if let Some(((key, _), pointer)) = chosen.zip(shown.inner).filter(|_| shown.response.clicked()) {
        requests.push(Command::SetParam { key, text: last.min(pointer.x.round() as usize).to_string() }.into());
    }
}
