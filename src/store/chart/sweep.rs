//! The chart of a parameter sweep: a grid of plots, one for each result, under one legend.

use super::{GRID_COLOUR, HEADING_Y, TEXT_COLOUR, WIDTH, document, label, polyline};
use crate::model::{SweepChart, SweepPlot, format_tick, round_values};

const COLUMNS: usize = 2;
const CELL_HEIGHT: f64 = 230.0;
/// The room round a plot within its cell: to the left, above, to the right and below.
const MARGINS: [f64; 4] = [68.0, 32.0, 16.0, 52.0];
const LEGEND_LINE_HEIGHT: f64 = 18.0;
/// The width of a letter, for judging what fits.
const LETTER_WIDTH: f64 = 7.0;
const MAX_INTERVALS: f64 = 5.0;
/// Points keep this fraction of an axis away from its ends.
const PADDING: f64 = 0.07;
/// Okabe and Ito's colour-blind-safe palette. Further curves repeat it with dashes.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES: [&str; 3] = ["none", "7 4", "2 3"];

/// The ends of an axis that shows `values`.
fn padded_range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let ends = values.map(|value| [value; 2]).reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]);
    let [low, high] = ends.unwrap_or([0.0, 1.0]);
    // Ticks have six decimals, and rounding alone must not fill a plot.
    let padding = (PADDING * (high - low)).max(1e-4 * high.abs().max(low.abs()));
    if padding > 0.0 { [low - padding, high + padding] } else { [-1.0, 1.0] }
}

fn round_marks([low, high]: [f64; 2]) -> Vec<(f64, String)> {
    round_values(low, high, MAX_INTERVALS).into_iter().map(|value| (value, format_tick(value))).collect()
}

/// The line of the curve numbered `index`.
fn curve_line(points: &[[f64; 2]], index: usize) -> String {
    let dashes = DASHES[index / COLOURS.len() % DASHES.len()];
    polyline(points, COLOURS[index % COLOURS.len()], &format!("stroke-width=\"2\" stroke-dasharray=\"{dashes}\""))
}

/// Draws `plot` in the cell whose top left corner is `corner`.
fn draw_plot(chart: &SweepChart, plot: &SweepPlot, corner: [f64; 2], width: f64) -> String {
    let [left, top] = [corner[0] + MARGINS[0], corner[1] + MARGINS[1]];
    let [right, bottom] = [corner[0] + width - MARGINS[2], corner[1] + CELL_HEIGHT - MARGINS[3]];
    let points = || plot.curves.iter().flatten();
    let x_range = padded_range(points().map(|point| point[0]).chain(chart.x_marks.iter().map(|mark| mark.0)));
    let y_range = padded_range(points().map(|point| point[1]));
    let x = |value: f64| left + (right - left) * (value - x_range[0]) / (x_range[1] - x_range[0]);
    let y = |value: f64| bottom + (top - bottom) * (value - y_range[0]) / (y_range[1] - y_range[0]);
    let below_axis = |line: usize| bottom + 16.0 * (line + 1) as f64;

    let mut svg = label([left, top - 10.0], "start", TEXT_COLOUR, &plot.title);
    svg += &polyline(&[[left, top], [left, bottom], [right, bottom]], TEXT_COLOUR, "");
    for (value, text) in round_marks(y_range) {
        svg += &polyline(&[[left, y(value)], [right, y(value)]], GRID_COLOUR, "");
        svg += &label([left - 6.0, y(value) + 4.0], "end", TEXT_COLOUR, &text);
    }
    // A label that would run into the one before it goes on a second line.
    let mut line_ends = [f64::MIN; 2];
    for (value, text) in if chart.x_marks.is_empty() { round_marks(x_range) } else { chart.x_marks.clone() } {
        svg += &polyline(&[[x(value), bottom], [x(value), top]], GRID_COLOUR, "");
        let half_width = 0.5 * LETTER_WIDTH * text.chars().count() as f64;
        let middle = x(value).min(corner[0] + width - half_width);
        if let Some(line) = line_ends.iter().position(|&end| middle - half_width > end) {
            svg += &label([middle, below_axis(line)], "middle", TEXT_COLOUR, &text);
            line_ends[line] = middle + half_width + 0.5 * LETTER_WIDTH;
        }
    }
    let title_line = line_ends.iter().filter(|&&end| end > f64::MIN).count();
    svg += &label([left.midpoint(right), below_axis(title_line)], "middle", TEXT_COLOUR, &chart.x_title);

    for (index, curve) in plot.curves.iter().enumerate() {
        let places: Vec<_> = curve.iter().map(|point| [x(point[0]), y(point[1])]).collect();
        svg += &curve_line(&places, index);
        for [x, y] in places {
            svg +=
                &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{}\"/>\n", COLOURS[index % COLOURS.len()]);
        }
    }
    svg
}

/// The legend, and the height that it takes. It names as many curves as have a look of their own.
fn draw_legend(names: &[String]) -> (String, f64) {
    const SAMPLE_WIDTH: f64 = 24.0;
    const GAP: f64 = 8.0;
    let mut svg = String::new();
    let [mut x, mut y] = [GAP, HEADING_Y];
    for (index, name) in
        names.iter().enumerate().take(COLOURS.len() * DASHES.len()).filter(|(_, name)| !name.is_empty())
    {
        let width = SAMPLE_WIDTH + 2.0 * GAP + LETTER_WIDTH * name.chars().count() as f64;
        if x > GAP && x + width > WIDTH {
            [x, y] = [GAP, y + LEGEND_LINE_HEIGHT];
        }
        svg += &curve_line(&[[x, y - 4.0], [x + SAMPLE_WIDTH, y - 4.0]], index);
        svg += &label([x + SAMPLE_WIDTH + 0.5 * GAP, y], "start", TEXT_COLOUR, name);
        x += width;
    }
    let height = if svg.is_empty() { 0.0 } else { y };
    (svg, height)
}

pub fn sweep_svg(chart: &SweepChart) -> String {
    let (mut svg, legend_height) = draw_legend(&chart.curve_names);
    // Words need the whole width.
    let label_letters: usize = chart.x_marks.iter().map(|(_, text)| text.chars().count() + 2).sum();
    let columns = if label_letters as f64 * LETTER_WIDTH > WIDTH / COLUMNS as f64 - MARGINS[0] { 1 } else { COLUMNS };
    let width = WIDTH / columns as f64;
    for (index, plot) in chart.plots.iter().enumerate() {
        let corner = [(index % columns) as f64 * width, legend_height + (index / columns) as f64 * CELL_HEIGHT];
        svg += &draw_plot(chart, plot, corner, width);
    }
    let mut height = legend_height + chart.plots.len().div_ceil(columns) as f64 * CELL_HEIGHT;
    if chart.missing_runs > 0 {
        height += LEGEND_LINE_HEIGHT;
        let note = format!("Runs that failed or are not done, and so have no points: {}", chart.missing_runs);
        svg += &label([MARGINS[0], height - 6.0], "start", TEXT_COLOUR, &note);
    }
    document(&format!("Results against {}", chart.x_title), height, &svg)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_lie_within_their_plot_and_names_stay_text() {
        let plot = SweepPlot { title: "<b>".to_owned(), curves: vec![vec![[1.0, 5.0], [3.0, 5.0]]] };
        let chart = SweepChart { curve_names: vec!["<b>".to_owned()], plots: vec![plot], ..SweepChart::default() };
        let svg = sweep_svg(&chart);
        assert!(svg.contains("points=\"82.5,123.0 289.5,123.0\"") && !svg.contains("<b>"), "{svg}");
    }
}
