//! A scene's own plots.

use egui::Ui;
use egui_plot::{Line, Points};

use super::theme;
use crate::model::{Plot, PlotKind, format_number};
use crate::runner::Run;

/// More points than this add nothing to a plot a few hundred pixels wide.
const MOST_POINTS: usize = 1200;

/// A plot that follows the run rather than the mouse.
pub fn still<'a>(id: &str) -> egui_plot::Plot<'a> {
    egui_plot::Plot::new(id)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_x(false)
        .show_y(false)
        .grid_color(theme::OUTLINE)
        .custom_y_axes(vec![egui_plot::AxisHints::new_y().min_thickness(36.0).label_spacing(10.0..=12.0)])
        .custom_x_axes(vec![egui_plot::AxisHints::new_x().label_spacing(40.0..=42.0)])
        .y_grid_spacer(|input| round_marks(input, 4.0))
        .x_grid_spacer(|input| round_marks(input, 5.0))
        .y_axis_formatter(|mark, _| tick(mark.value))
        .x_axis_formatter(time_label)
}

/// A label at either end would be clipped, or run into the other axis.
fn time_label(mark: egui_plot::GridMark, range: &std::ops::RangeInclusive<f64>) -> String {
    let share = (mark.value - range.start()) / (range.end() - range.start());
    if (0.03..0.95).contains(&share) { format!("{} s", tick(mark.value)) } else { String::new() }
}

/// At most about `count` marks, at a round interval.
fn round_marks(input: egui_plot::GridInput, count: f64) -> Vec<egui_plot::GridMark> {
    let (low, high) = input.bounds;
    round_values(low, high, count)
        .into_iter()
        .map(|value| egui_plot::GridMark { value, step_size: high - low })
        .collect()
}

/// The multiples of 1, 2 or 5 times a power of ten that cut a range into at most `count` parts.
pub fn round_values(low: f64, high: f64, count: f64) -> Vec<f64> {
    const SLACK: f64 = 1e-6;
    let least = (high - low) / count * (1.0 - SLACK);
    let decade = 10f64.powf(least.log10().floor());
    let Some(step) = [1.0, 2.0, 5.0, 10.0]
        .map(|multiple| multiple * decade)
        .into_iter()
        .find(|step| *step >= least && step.is_normal())
    else {
        return Vec::new();
    };
    ((low / step - SLACK).ceil() as i64..=(high / step + SLACK).floor() as i64)
        .map(|index| index as f64 * step)
        .collect()
}

/// A round value without the noise of its last digits.
pub fn tick(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e7).contains(&value.abs()) {
        return format_number(value);
    }
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

pub fn show(ui: &mut Ui, plot: &Plot, run: &Run) {
    let outline = run.setup.outline();
    let (start, end) = match plot.span {
        Some(span) => ((run.time() - span).max(0.0), run.time().max(span)),
        None => (0.0, run.time().max(run.scene.end.time.unwrap_or(outline.step_time))),
    };
    ui.horizontal(|ui| {
        ui.label(plot.title);
        if let PlotKind::Lines { series, reference } = &plot.kind
            && (series.len() > 1 || reference.is_some())
        {
            let labels = series
                .iter()
                .map(|&index| outline.series[index].label)
                .chain(reference.iter().map(|curve| curve.label));
            for (label, colour) in labels.zip(theme::SERIES) {
                ui.add_space(2.0);
                ui.label(theme::muted(label).color(colour));
            }
        }
    });

    still(plot.title).include_y(0.0).show(ui, |canvas| {
        canvas.set_plot_bounds_x(start..=end);
        canvas.set_auto_bounds([false, true]);
        match &plot.kind {
            PlotKind::Raster => {
                let dots =
                    run.recent_events.iter().map(|event| [event.step as f64 * outline.step_time, event.element.into()]);
                canvas.set_plot_bounds_y(0.0..=outline.size as f64);
                canvas.points(
                    Points::new("", dots.filter(|dot| dot[0] >= start).collect::<Vec<_>>())
                        .color(theme::SERIES[0])
                        .radius(1.1),
                );
            }
            PlotKind::Lines { series, reference } => {
                let rows = run.series.after(start - outline.step_time);
                for (&index, colour) in series.iter().zip(theme::SERIES) {
                    let points = rows
                        .iter()
                        .step_by(rows.len().div_ceil(MOST_POINTS).max(1))
                        .map(|row| [row[0], row[1 + index]]);
                    canvas.line(
                        Line::new("", points.collect::<Vec<_>>()).color(colour).width(if plot.span.is_some() {
                            1.0
                        } else {
                            1.5
                        }),
                    );
                }
                if let Some(curve) = reference {
                    canvas.points(
                        Points::new("", curve.points.clone())
                            .color(theme::SERIES[series.len() % theme::SERIES.len()])
                            .radius(2.2),
                    );
                }
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_an_empty_range_has_none() {
        let ticks = |low, high| round_values(low, high, 5.0).into_iter().map(tick).collect::<Vec<_>>();
        assert_eq!(ticks(0.0, 1.0), ["0", "0.2", "0.4", "0.6", "0.8", "1"]);
        assert_eq!(ticks(-0.1, 9810.0), ["0", "2000", "4000", "6000", "8000"]);
        assert!(ticks(3.0, 3.0).is_empty() && ticks(0.0, f64::NAN).is_empty());
    }
}
