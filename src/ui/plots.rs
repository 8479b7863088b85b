//! A scene's own plots: series and spike rasters against time, and the charts that its analysis gives.

use std::ops::RangeInclusive;

use egui::{Color32, Ui};
use egui_plot::{Bar, BarChart, Line, PlotUi, Points};

use super::overlays::Overlays;
use super::{axes, theme};
use crate::model::{Curve, Plot, PlotKind, Span, Trace, TraceStyle};
use crate::run::Run;

/// More points than this add nothing to a plot a few hundred pixels wide.
const MAX_POINTS: usize = 1200;
/// A curve with more points than this is drawn with small dots.
const MAX_LARGE_DOTS: usize = 60;
const LARGE_DOT_RADIUS: f32 = 2.2;
/// A plot with a reference curve spans this many times that curve's duration.
const SPAN_PER_REFERENCE_DURATION: f64 = 1.25;

/// Shows `traces` against a quantity in `x_unit`. With `shows_zero`, the y axis always includes zero.
pub fn show_chart(ui: &mut Ui, id: &str, x_unit: &'static str, shows_zero: bool, traces: &[Trace]) {
    let coloured: Vec<_> = traces.iter().zip(series_colours()).collect();
    theme::legend(ui, coloured.iter().map(|(trace, colour)| (trace.label, *colour)));

    let mut plot = axes::fixed_plot_with_unit(id, x_unit);
    if shows_zero {
        plot = plot.include_y(0.0);
    }
    plot.show(ui, |plot_ui| {
        // The first trace is drawn last, so that it lies on top.
        for &(trace, colour) in coloured.iter().rev() {
            draw_trace(plot_ui, trace, colour);
        }
    });
}

pub fn draw_trace(plot_ui: &mut PlotUi, trace: &Trace, colour: Color32) {
    let points = &trace.points;
    let line = |points: Vec<[f64; 2]>| Line::new("", points).color(colour).width(1.5);
    match trace.style {
        TraceStyle::Bars if points.len() >= 2 => {
            let spacing = points[1][0] - points[0][0];
            let bar = |&[middle, height]: &[f64; 2]| {
                Bar::new(middle, height)
                    .width(0.8 * spacing)
                    .fill(theme::palette().series[2])
                    .stroke(egui::Stroke::NONE)
            };
            plot_ui.bar_chart(BarChart::new("", points.iter().map(bar).collect()).allow_hover(false));
        }
        TraceStyle::Line | TraceStyle::Bars => plot_ui.line(line(points.clone())),
        TraceStyle::Dots => {
            let radius = if points.len() > MAX_LARGE_DOTS { 1.0 } else { LARGE_DOT_RADIUS };
            plot_ui.points(Points::new("", points.clone()).color(colour).radius(radius));
        }
        TraceStyle::Dashes(width) => {
            for &[x, y] in points {
                plot_ui.line(line(vec![[x - width / 2.0, y], [x + width / 2.0, y]]));
            }
        }
    }
}

/// Shows a plot of lines or a raster against time, with its reference curve and the user's curves as dots.
pub fn show_against_time(ui: &mut Ui, plot: &Plot, run: &Run, overlays: &Overlays) {
    let description = run.description();
    let series: &[usize] = match &plot.kind {
        PlotKind::Lines { series, .. } => series,
        _ => &[],
    };
    let reference = match plot.kind {
        PlotKind::Lines { has_reference: true, .. } => run.setup().analysis().reference_curve(&run.scene().params),
        _ => None,
    };
    let times = time_range(plot.span, run, reference.as_ref());

    // The n-th curve has the colour of the n-th series, unless there is only one series to tell it from.
    let first_curve_colour = if series.len() <= 1 { 1 } else { 0 };
    let curves = reference.iter().chain(overlays.curves_for(plot.title));
    let curves: Vec<_> = curves.zip(series_colours().skip(first_curve_colour)).collect();
    let series_labels = series.iter().map(|&index| description.series[index].label.as_str()).zip(series_colours());
    let curve_labels = curves.iter().map(|(curve, colour)| (curve.label.as_str(), *colour));
    theme::legend(ui, series_labels.chain(curve_labels));

    let mean_over = if let PlotKind::Lines { mean_over, .. } = plot.kind { mean_over } else { None };
    let lines = Vec::from_iter(series.iter().map(|&index| series_points(run, index, mean_over, &times)));

    // A row of the series has the time in its first column.
    let starts_negative = |index: &usize| run.samples().series().first_row()[1 + index] < 0.0;
    let mut time_plot = axes::time_plot(plot.title, description);
    if !series.iter().any(starts_negative) {
        time_plot = time_plot.include_y(0.0);
    }
    // An axis with no range of its own would take that of the time.
    if let Some(&[_, level]) = lines.iter().flatten().next()
        && level <= 0.0
        && curves.is_empty()
        && lines.iter().flatten().all(|[_, value]| *value == level)
    {
        time_plot = time_plot.include_y(level + 1.0);
    }

    time_plot.show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_x(times.clone());
        plot_ui.set_auto_bounds([false, true]);
        if matches!(plot.kind, PlotKind::Lines { .. }) {
            let width = if matches!(plot.span, Span::Last(_)) { 1.0 } else { 1.5 };
            for (points, colour) in lines.into_iter().zip(series_colours()) {
                plot_ui.line(Line::new("", points).color(colour).width(width));
            }
        } else {
            draw_raster(plot_ui, run, *times.start());
        }
        for &(curve, colour) in &curves {
            draw_curve(plot_ui, curve, colour, &times);
        }
    });
}

/// The simulated times that a plot shows. A reference curve's duration takes the place of `span`.
fn time_range(span: Span, run: &Run, reference: Option<&Curve>) -> RangeInclusive<f64> {
    if let Some(&[last_time, _]) = reference.and_then(|curve| curve.points.last()) {
        return 0.0..=SPAN_PER_REFERENCE_DURATION * last_time;
    }

    let time = &run.description().time;
    match span {
        Span::Last(seconds) => (run.time() - seconds).max(0.0)..=run.time().max(seconds),
        Span::Whole if time.converges => 0.0..=run.time().max(time.step_time),
        Span::Whole => {
            let end = &run.scene().end;
            let end_time = end.time.or(end.steps.map(|steps| steps as f64 * time.step_time)).unwrap_or(0.0);
            0.0..=run.time().max(end_time).max(time.step_time)
        }
    }
}

/// The points to draw of the series at `index`, as centred means over `mean_over` seconds if that is given.
fn series_points(run: &Run, index: usize, mean_over: Option<f64>, times: &RangeInclusive<f64>) -> Vec<[f64; 2]> {
    let series = run.samples().series();
    match mean_over {
        Some(seconds) => downsample(series.centred_means(index, seconds), times),
        None => downsample(series.points(index), times),
    }
}

/// Draws a dot for each sampled event since `start_time`, at its time and element.
fn draw_raster(plot_ui: &mut PlotUi, run: &Run, start_time: f64) {
    let description = run.description();
    let dots: Vec<[f64; 2]> = run
        .samples()
        .recent_events()
        .map(|event| [event.step as f64 * description.time.step_time, event.element.into()])
        .filter(|&[time, _]| time >= start_time)
        .collect();
    plot_ui.set_plot_bounds_y(0.0..=description.size as f64);
    plot_ui.points(Points::new("", dots).color(theme::palette().series[0]).radius(1.1));
}

/// Draws a reference curve, or one of the user's, as dots. They are small and faint if there are many.
fn draw_curve(plot_ui: &mut PlotUi, curve: &Curve, colour: Color32, times: &RangeInclusive<f64>) {
    let dots = Points::new("", downsample(curve.points.iter().copied(), times));
    if curve.points.len() > MAX_LARGE_DOTS {
        plot_ui.points(dots.color(colour.gamma_multiply(0.7)).radius(0.9));
    } else {
        plot_ui.points(dots.color(colour).radius(LARGE_DOT_RADIUS));
    }
}

/// The points within `times`. If they are too many to draw, the time is cut into equal buckets, and each bucket keeps
/// only its lowest and its highest point, so that no peak is lost.
fn downsample(points: impl IntoIterator<Item = [f64; 2]>, times: &RangeInclusive<f64>) -> Vec<[f64; 2]> {
    let visible: Vec<[f64; 2]> = points.into_iter().filter(|[time, _]| times.contains(time)).collect();
    if visible.len() <= MAX_POINTS {
        return visible;
    }

    let bucket_duration = (times.end() - times.start()) / (MAX_POINTS / 2) as f64;
    let bucket = |[time, _]: &[f64; 2]| ((time - times.start()) / bucket_duration) as usize;
    let extremes_in_time_order = |points: &[[f64; 2]]| {
        let lowest = points.iter().fold(points[0], |best, &point| if point[1] < best[1] { point } else { best });
        let highest = points.iter().fold(points[0], |best, &point| if point[1] > best[1] { point } else { best });
        if lowest[0] <= highest[0] { [lowest, highest] } else { [highest, lowest] }
    };
    visible.chunk_by(|a, b| bucket(a) == bucket(b)).flat_map(extremes_in_time_order).collect()
}

/// The palette's colours for series, repeated without end.
pub fn series_colours() -> impl Iterator<Item = Color32> {
    theme::palette().series.into_iter().cycle()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_downsampled_curve_keeps_a_peak_and_a_trough_of_one_sample() {
        let mut points: Vec<[f64; 2]> = (0..50_000).map(|time| [time.into(), 0.0]).collect();
        points[12_345][1] = 5.0;
        points[12_347][1] = -5.0;

        let shown = downsample(points, &(0.0..=50_000.0));
        assert!(shown.len() <= MAX_POINTS);
        assert!(shown.is_sorted_by_key(|point| point[0]));
        assert!(shown.contains(&[12_345.0, 5.0]));
        assert!(shown.contains(&[12_347.0, -5.0]));
    }
}
