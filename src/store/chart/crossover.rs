//! The crossover chart as SVG: time per step against size, on log-log axes.

use super::{
    GRID_COLOUR, HEADING_Y, HEIGHT, PLOT_BOTTOM, PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, TEXT_COLOUR, backend_colour,
    document, label, polyline,
};
use crate::benchmark::{Lead, Sweep};
use crate::model::{axis_label, format_rough_count};
use crate::select::Backend;

/// How far left of the plot's right edge each backend's name ends in the legend.
const LEGEND_OFFSETS: [f64; 3] = [150.0, 80.0, 0.0];
/// An axis covers only values within this many decades of 1.
const MAX_EXPONENT: f64 = 12.0;

/// A logarithmic axis that spans whole decades.
struct LogAxis {
    min_exponent: i32,
    max_exponent: i32,
    /// The position of the smallest value.
    start: f64,
    /// The position of the largest value.
    end: f64,
}

impl LogAxis {
    /// The shortest axis, of at least one decade, that covers `values`.
    fn covering(values: impl Iterator<Item = f64> + Clone, start: f64, end: f64) -> Self {
        let exponents = values.map(|value| value.log10().clamp(-MAX_EXPONENT, MAX_EXPONENT));
        let min_exponent = exponents.clone().reduce(f64::min).unwrap_or(0.0).floor() as i32;
        let max_exponent = (exponents.fold(f64::MIN, f64::max).ceil() as i32).max(min_exponent + 1);
        Self { min_exponent, max_exponent, start, end }
    }

    fn position(&self, value: f64) -> f64 {
        let low = f64::from(self.min_exponent);
        let high = f64::from(self.max_exponent);
        self.start + (self.end - self.start) * (value.log10() - low) / (high - low)
    }

    /// The powers of ten on the axis.
    fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.min_exponent..=self.max_exponent).map(|exponent| 10f64.powi(exponent))
    }
}

#[derive(Clone, Copy)]
enum CurveStyle {
    /// A thick line with filled dots.
    Solid,
    /// A dashed line with hollow dots.
    Dashed,
}

/// The size along x, and the milliseconds per step along y. Each method returns SVG elements.
struct Axes {
    x: LogAxis,
    y: LogAxis,
}

impl Axes {
    fn covering(sweep: &Sweep, other: Option<&Sweep>) -> Self {
        let points = sweep.points.iter().chain(other.iter().flat_map(|other| &other.points));
        Self {
            x: LogAxis::covering(points.clone().map(|point| point.size as f64), PLOT_LEFT, PLOT_RIGHT),
            y: LogAxis::covering(points.map(|point| point.ms_per_step), PLOT_BOTTOM, PLOT_TOP),
        }
    }

    fn grid(&self) -> String {
        let mut svg = String::new();
        for size in self.x.ticks() {
            let x = self.x.position(size);
            svg += &polyline(&[[x, PLOT_BOTTOM], [x, PLOT_TOP]], GRID_COLOUR, "");
            svg += &label([x, PLOT_BOTTOM + 18.0], "middle", TEXT_COLOUR, &axis_label(size));
        }
        for ms_per_step in self.y.ticks() {
            let y = self.y.position(ms_per_step);
            svg += &polyline(&[[PLOT_LEFT, y], [PLOT_RIGHT, y]], GRID_COLOUR, "");
            svg += &label([PLOT_LEFT - 8.0, y + 4.0], "end", TEXT_COLOUR, &axis_label(ms_per_step));
        }
        svg
    }

    /// A dotted vertical line at `size`, labelled on the side that has more room.
    fn crossover_marker(&self, size: f64) -> String {
        let x = self.x.position(size);
        let (offset, anchor) = if x < PLOT_LEFT.midpoint(PLOT_RIGHT) { (5.0, "start") } else { (-5.0, "end") };

        let mut svg = polyline(&[[x, PLOT_BOTTOM], [x, PLOT_TOP]], TEXT_COLOUR, "stroke-dasharray=\"2 3\"");
        svg += &label(
            [x + offset, PLOT_TOP + 16.0],
            anchor,
            TEXT_COLOUR,
            &format!("crossover, {}", format_rough_count(size)),
        );
        svg
    }

    fn curve(&self, sweep: &Sweep, backend: Backend, style: CurveStyle) -> String {
        let points: Vec<[f64; 2]> = sweep
            .points_of(backend)
            .map(|point| [self.x.position(point.size as f64), self.y.position(point.ms_per_step)])
            .collect();
        let stroke = backend_colour(backend);
        let (line_attributes, fill) = match style {
            CurveStyle::Solid => ("stroke-width=\"2.5\"", stroke),
            CurveStyle::Dashed => ("stroke-dasharray=\"5 4\"", "#fff"),
        };

        let mut svg = polyline(&points, stroke, line_attributes);
        for [x, y] in points {
            svg += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" stroke=\"{stroke}\" fill=\"{fill}\"/>\n");
        }
        svg
    }
}

/// Draws `sweep` with a curve for each backend. `other`, the same scene on another machine, is drawn dashed.
pub fn svg(sweep: &Sweep, other: Option<&Sweep>) -> String {
    let axes = Axes::covering(sweep, other);
    let mut svg = axes.grid();
    svg += &label([8.0, HEADING_Y], "start", TEXT_COLOUR, "ms per step");
    svg += &label([PLOT_LEFT.midpoint(PLOT_RIGHT), HEIGHT - 8.0], "middle", TEXT_COLOUR, &sweep.items);
    if let Some(Lead::From(size) | Lead::Until(size)) = sweep.gpu_lead() {
        svg += &axes.crossover_marker(size);
    }

    for (backend, legend_offset) in Backend::ALL.into_iter().zip(LEGEND_OFFSETS) {
        if let Some(other) = other {
            svg += &axes.curve(other, backend, CurveStyle::Dashed);
        }
        svg += &axes.curve(sweep, backend, CurveStyle::Solid);
        if std::iter::once(sweep).chain(other).flat_map(|sweep| &sweep.points).any(|point| point.backend == backend) {
            svg += &label([PLOT_RIGHT - legend_offset, HEADING_Y], "end", backend_colour(backend), backend.label());
        }
    }
    document(&sweep.title, HEIGHT, &svg)
}
