//! The chart of speed-up against threads, beside the ideal line.

use super::{
    GRID_COLOUR, HEADING_Y, HEIGHT, PLOT_BOTTOM, PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, TEXT_COLOUR, backend_colour,
    document, label, polyline,
};
use crate::benchmark::ThreadPoint;
use crate::select::Backend;

/// An axis is cut into at most this many parts.
const MAX_INTERVALS: f64 = 8.0;
const LEGEND_LINE_HEIGHT: f64 = 18.0;
/// The colours of the curves before the last, which has the parallel backend's own.
const OTHER_COLOURS: [&str; 3] = ["#cc79a7", "#7a68d6", "#d55e00"];

/// The ticks of an axis from 0 to at least `max`. They lie a power of two apart.
fn ticks(max: f64) -> Vec<f64> {
    let step = (max / MAX_INTERVALS).log2().ceil().exp2().max(1.0);
    (0..=(max / step).ceil() as u32).map(|index| f64::from(index) * step).collect()
}

/// Draws each of `curves`, which is a label and its points in rising order of threads, under `title`.
pub fn threads_svg(title: &str, curves: &[(String, Vec<ThreadPoint>)]) -> String {
    let points = || curves.iter().flat_map(|(_, points)| points);
    let max_threads = points().map(|point| point.threads as f64).fold(1.0, f64::max);
    let x_ticks = ticks(max_threads);
    let y_ticks = ticks(points().map(|point| point.speedup).fold(max_threads, f64::max));
    let x = |threads: f64| PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * threads / x_ticks[x_ticks.len() - 1];
    let y = |speedup: f64| PLOT_BOTTOM + (PLOT_TOP - PLOT_BOTTOM) * speedup / y_ticks[y_ticks.len() - 1];

    let mut svg = label([8.0, HEADING_Y], "start", TEXT_COLOUR, "times as fast as Serial");
    svg += &label([PLOT_RIGHT, HEADING_Y], "end", TEXT_COLOUR, title);
    svg += &label([PLOT_LEFT.midpoint(PLOT_RIGHT), HEIGHT - 8.0], "middle", TEXT_COLOUR, "threads");
    for &tick in &x_ticks {
        svg += &polyline(&[[x(tick), PLOT_BOTTOM], [x(tick), PLOT_TOP]], GRID_COLOUR, "");
        svg += &label([x(tick), PLOT_BOTTOM + 18.0], "middle", TEXT_COLOUR, &tick.to_string());
    }
    for &tick in &y_ticks {
        svg += &polyline(&[[PLOT_LEFT, y(tick)], [PLOT_RIGHT, y(tick)]], GRID_COLOUR, "");
        svg += &label([PLOT_LEFT - 8.0, y(tick) + 4.0], "end", TEXT_COLOUR, &tick.to_string());
    }

    let legend_place = |row: usize| [PLOT_LEFT + 10.0, PLOT_TOP + LEGEND_LINE_HEIGHT * (row + 1) as f64];
    let ideal = [[x(0.0), y(0.0)], [x(max_threads), y(max_threads)]];
    svg += &polyline(&ideal, TEXT_COLOUR, "stroke-dasharray=\"5 4\"");
    svg += &label(legend_place(0), "start", TEXT_COLOUR, "ideal (dashed)");

    let colours = [backend_colour(Backend::Parallel)].into_iter().chain(OTHER_COLOURS.into_iter().cycle());
    for (row, ((name, points), colour)) in curves.iter().rev().zip(colours).enumerate() {
        let places: Vec<_> = points.iter().map(|point| [x(point.threads as f64), y(point.speedup)]).collect();
        svg += &polyline(&places, colour, "stroke-width=\"2.5\"");
        for [x, y] in places {
            svg += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{colour}\"/>\n");
        }
        svg += &label(legend_place(row + 1), "start", colour, name);
    }
    document("Speed-up against threads", HEIGHT, &svg)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn perfect_scaling_ends_where_the_ideal_line_does() {
        let points = [(1, 1.0), (16, 16.0)].map(|(threads, speedup)| ThreadPoint { threads, speedup });
        let svg = threads_svg("<b>", &[("<b>".to_owned(), points.to_vec())]);
        assert!(svg.contains("points=\"64.0,312.0 624.0,36.0\""), "{svg}");
        assert!(svg.contains("<circle cx=\"624.0\" cy=\"36.0\"") && !svg.contains("<b>"), "{svg}");
        assert_eq!(ticks(12.0), [0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
    }
}
