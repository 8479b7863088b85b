//! A scene's own plots.

use egui::Ui;
use egui_plot::{Bar, BarChart, Line, Points};

use super::overlays::Overlays;
use super::theme;
use crate::model::{Plot, PlotKind, RunDescription, Span, Trace, TraceStyle};
use crate::run::Run;

/// More points than this add nothing to a plot a few hundred pixels wide.
const MOST_POINTS: usize = 1200;
const MOST_LARGE_DOTS: usize = 60;
/// A plot spans so many times the duration of its reference.
const BEYOND_REFERENCE: f64 = 1.25;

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
        .grid_color(theme::palette().outline)
        .custom_y_axes(vec![egui_plot::AxisHints::new_y().min_thickness(36.0).label_spacing(10.0..=12.0)])
        .custom_x_axes(vec![egui_plot::AxisHints::new_x().label_spacing(40.0..=42.0)])
        .y_grid_spacer(|input| round_marks(input, 4.0))
        .x_grid_spacer(|input| fitting_marks(input, " s"))
        .y_axis_formatter(|mark, _| tick(mark.value))
        .x_axis_formatter(|mark, range| x_label(mark, range, " s"))
}

/// The same, against a quantity in `unit`.
pub fn against<'a>(id: &str, unit: &'static str) -> egui_plot::Plot<'a> {
    still(id)
        .x_grid_spacer(move |input| fitting_marks(input, unit))
        .x_axis_formatter(move |mark, range| x_label(mark, range, unit))
}

pub fn against_time<'a>(id: &str, description: &RunDescription) -> egui_plot::Plot<'a> {
    against(id, if description.time.is_unitless { "" } else { " s" })
}

/// A label at either end would be clipped, or run into the other axis.
fn x_label(mark: egui_plot::GridMark, range: &std::ops::RangeInclusive<f64>, unit: &str) -> String {
    let share = (mark.value - range.start()) / (range.end() - range.start());
    if (0.03..0.95).contains(&share) { format!("{}{unit}", tick(mark.value)) } else { String::new() }
}

/// As many marks along the x axis as their labels have room for.
fn fitting_marks(input: egui_plot::GridInput, unit: &str) -> Vec<egui_plot::GridMark> {
    /// In points: what egui_plot takes as the base step, and about the width of a digit.
    const BASE_STEP: f64 = 8.0;
    const LETTER_WIDTH: f64 = 7.5;
    let (low, high) = input.bounds;
    let fits = |count: &f64| {
        let values = round_values(low, high, *count);
        let letters = values.iter().map(|&value| tick(value).len()).max().unwrap_or(0) + unit.len() + 1;
        let room = |[first, next]: &[f64; 2]| BASE_STEP * (next - first) / input.base_step_size;
        values.array_windows().all(|pair| room(pair) >= LETTER_WIDTH * letters as f64)
    };
    let count = [6.0, 5.0, 4.0, 3.0].into_iter().find(fits).unwrap_or(2.0);
    round_marks(input, count)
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
        return format!("{value:.2e}").replace(".00e", "e").replace("0e", "e");
    }
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

/// Traces against some quantity in `unit`.
pub fn show_chart(ui: &mut Ui, id: &str, unit: &'static str, shows_zero: bool, traces: &[Trace]) {
    let coloured: Vec<_> = traces.iter().zip(colours()).collect();
    show_key(ui, coloured.iter().map(|(trace, colour)| (trace.label, *colour)));
    let axes = against(id, unit);
    if shows_zero { axes.include_y(0.0) } else { axes }.show(ui, |canvas| {
        for &(Trace { style, points, .. }, colour) in coloured.iter().rev() {
            let line = |points: Vec<[f64; 2]>| Line::new("", points).color(colour).width(1.5);
            match (*style, &points[..]) {
                (TraceStyle::Bars, [first, second, ..]) => {
                    let (width, fill) = (0.8 * (second[0] - first[0]), theme::palette().series[2]);
                    let bar = |&[middle, height]: &[f64; 2]| {
                        Bar::new(middle, height).width(width).fill(fill).stroke(egui::Stroke::NONE)
                    };
                    canvas.bar_chart(BarChart::new("", points.iter().map(bar).collect()).allow_hover(false));
                }
                (TraceStyle::Line | TraceStyle::Bars, _) => canvas.line(line(points.clone())),
                (TraceStyle::Dots, _) => {
                    let radius = if points.len() > MOST_LARGE_DOTS { 1.0 } else { 2.2 };
                    canvas.points(Points::new("", points.clone()).color(colour).radius(radius));
                }
                (TraceStyle::Dashes(width), _) => points
                    .iter()
                    .for_each(|&[x, y]| canvas.line(line(vec![[x - width / 2.0, y], [x + width / 2.0, y]]))),
            }
        }
    });
}

/// A line of labels, each in its curve's colour. It keeps its height when empty, so that plots stay level.
fn show_key<'a>(ui: &mut Ui, labels: impl Iterator<Item = (&'a str, egui::Color32)>) {
    let mut key = egui::text::LayoutJob::default();
    for (label, colour) in labels {
        let text = theme::muted(format!("{label}  ")).color(colour);
        text.append_to(&mut key, ui.style(), Default::default(), egui::Align::Center);
    }
    ui.horizontal(|ui| ui.add(egui::Label::new(key).truncate()));
}

/// Lines or a raster, against time.
pub fn show(ui: &mut Ui, plot: &Plot, run: &Run, overlays: &Overlays) {
    let description = run.description();
    let last_time =
        run.scene().end.time.or(run.scene().end.steps.map(|steps| steps as f64 * description.time.step_time));
    let (series, reference) = match &plot.kind {
        PlotKind::Lines { series, has_reference: true, .. } => {
            (&series[..], run.setup().analysis().reference_curve(&run.scene().params))
        }
        PlotKind::Lines { series, .. } => (&series[..], None),
        _ => (&[][..], None),
    };
    let reference_end = reference.as_ref().and_then(|curve| curve.points.last()).map(|[time, _]| *time);
    let (start, end) = match plot.span {
        _ if let Some(time) = reference_end => (0.0, BEYOND_REFERENCE * time),
        Span::Last(span) => ((run.time() - span).max(0.0), run.time().max(span)),
        Span::Whole if description.time.converges => (0.0, run.time().max(description.time.step_time)),
        Span::Whole => (0.0, run.time().max(last_time.unwrap_or(0.0)).max(description.time.step_time)),
    };

    // The user's n-th curve has the colour of the n-th series, unless there is only one series to tell it from.
    let curves: Vec<_> =
        reference.iter().chain(overlays.over(plot.title)).zip(colours().skip(usize::from(series.len() <= 1))).collect();
    let lines = series.iter().zip(colours()).map(|(&index, colour)| (description.series[index].label.as_str(), colour));
    show_key(ui, lines.chain(curves.iter().map(|(curve, colour)| (curve.label.as_str(), *colour))));
    let is_negative = |index: &usize| run.samples().series().first_row()[1 + index] < 0.0;
    let axes = against_time(plot.title, description);
    if series.iter().any(is_negative) { axes } else { axes.include_y(0.0) }.show(ui, |canvas| {
        canvas.set_plot_bounds_x(start..=end);
        canvas.set_auto_bounds([false, true]);
        if let PlotKind::Lines { mean_over, .. } = plot.kind {
            for (&index, colour) in series.iter().zip(colours()) {
                let points = match mean_over {
                    Some(seconds) => thinned(run.samples().series().centred_means(index, seconds), start..=end),
                    None => thinned(run.samples().series().points(index), start..=end),
                };
                let width = if matches!(plot.span, Span::Last(_)) { 1.0 } else { 1.5 };
                canvas.line(Line::new("", points).color(colour).width(width));
            }
        } else {
            let dots = run
                .samples()
                .recent_events()
                .map(|event| [event.step as f64 * description.time.step_time, event.element.into()]);
            canvas.set_plot_bounds_y(0.0..=description.size as f64);
            canvas.points(
                Points::new("", dots.filter(|dot| dot[0] >= start).collect::<Vec<_>>())
                    .color(theme::palette().series[0])
                    .radius(1.1),
            );
        }
        for (curve, colour) in &curves {
            let is_dense = curve.points.len() > MOST_LARGE_DOTS;
            let dots = Points::new("", thinned(curve.points.iter().copied(), start..=end));
            canvas.points(if is_dense {
                dots.color(colour.gamma_multiply(0.7)).radius(0.9)
            } else {
                dots.color(*colour).radius(2.2)
            });
        }
    });
}

/// The points within `times`. Where they are too many to draw, each equal stretch gives its lowest and its highest.
fn thinned(points: impl IntoIterator<Item = [f64; 2]>, times: std::ops::RangeInclusive<f64>) -> Vec<[f64; 2]> {
    let visible: Vec<[f64; 2]> = points.into_iter().filter(|point| times.contains(&point[0])).collect();
    if visible.len() <= MOST_POINTS {
        return visible;
    }
    let stretch_length = (times.end() - times.start()) / (MOST_POINTS / 2) as f64;
    let stretch = |point: &[f64; 2]| ((point[0] - times.start()) / stretch_length) as usize;
    let extremes = |points: &[[f64; 2]]| {
        let lowest = points.iter().fold(points[0], |best, &point| if point[1] < best[1] { point } else { best });
        let highest = points.iter().fold(points[0], |best, &point| if point[1] > best[1] { point } else { best });
        if lowest[0] <= highest[0] { [lowest, highest] } else { [highest, lowest] }
    };
    visible.chunk_by(|a, b| stretch(a) == stretch(b)).flat_map(extremes).collect()
}

fn colours() -> impl Iterator<Item = egui::Color32> {
    theme::palette().series.into_iter().cycle()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thinned_curve_keeps_a_peak_and_a_trough_of_one_sample() {
        let mut points: Vec<[f64; 2]> = (0..50_000).map(|time| [time.into(), 0.0]).collect();
        points[12_345][1] = 5.0;
        points[12_347][1] = -5.0;
        let shown = thinned(points, 0.0..=50_000.0);
        assert!(shown.len() <= MOST_POINTS && shown.is_sorted_by_key(|point| point[0]));
        assert!(shown.contains(&[12_345.0, 5.0]) && shown.contains(&[12_347.0, -5.0]));
    }

    #[test]
    fn ticks_are_round_and_an_empty_range_has_none() {
        let ticks = |low, high| round_values(low, high, 5.0).into_iter().map(tick).collect::<Vec<_>>();
        assert_eq!(ticks(0.0, 1.0), ["0", "0.2", "0.4", "0.6", "0.8", "1"]);
        assert_eq!(ticks(-0.1, 9810.0), ["0", "2000", "4000", "6000", "8000"]);
        assert_eq!([-1e32, 2.5e-7, 1.25e10].map(tick), ["-1e32", "2.5e-7", "1.25e10"]);
        assert!(ticks(3.0, 3.0).is_empty() && ticks(0.0, f64::NAN).is_empty());
    }
}
