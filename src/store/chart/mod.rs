//! Charts as SVG, for the report, for `tandem bench --out` and for sweeps.
//!
//! Positions are in the SVG's own units, with y growing downwards.

mod crossover;
mod step_parts;
mod sweep;
mod threads;

pub use crossover::svg;
pub use step_parts::step_parts_svg;
pub use sweep::sweep_svg;
pub use threads::threads_svg;

use crate::select::Backend;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 360.0;
const PLOT_LEFT: f64 = 64.0;
const PLOT_RIGHT: f64 = 624.0;
const PLOT_BOTTOM: f64 = 312.0;
const PLOT_TOP: f64 = 36.0;
/// The baseline of the text above the plot: the y axis's title and the legend.
const HEADING_Y: f64 = 18.0;
const TEXT_COLOUR: &str = "#333";
const GRID_COLOUR: &str = "#ddd";

/// Escapes `text` for XML or HTML, and drops its control characters.
pub(super) fn escape_markup(text: &str) -> String {
    let printable: String = text.chars().filter(|character| !character.is_control()).collect();
    printable.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The colour of a backend's curve, after Okabe and Ito's colour-blind-safe palette.
fn backend_colour(backend: Backend) -> &'static str {
    match backend {
        Backend::Serial => "#e69f00",
        Backend::Parallel => "#2a93d5",
        Backend::Gpu => "#009e73",
    }
}

fn label([x, y]: [f64; 2], anchor: &str, fill: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{fill}\">{}</text>\n", escape_markup(text))
}

fn polyline(points: &[[f64; 2]], stroke: &str, attributes: &str) -> String {
    let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    format!("<polyline points=\"{}\" fill=\"none\" stroke=\"{stroke}\" {attributes}/>\n", points.join(" "))
}

/// A whole chart of this `height`, around the elements of `body`.
fn document(title: &str, height: f64, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" \
         font-family=\"sans-serif\" font-size=\"13\" role=\"img\">\n\
         <title>{}</title>\n<rect width=\"{WIDTH}\" height=\"{height}\" fill=\"#fff\"/>\n{body}</svg>\n",
        escape_markup(title)
    )
}
