//! The crossover chart as SVG: time per step against size, on log-log axes.

use crate::benchmark::{Lead, Point, Sweep};
use crate::model::{axis_label, rough_count};
use crate::select::Backend;

const SIZE: [f64; 2] = [640.0, 360.0];
/// The plotting area: left and right, then bottom and top.
const AREA: [[f64; 2]; 2] = [[64.0, 624.0], [312.0, 36.0]];
const INK: &str = "#333";

/// Text as it must be written in XML or HTML.
pub(super) fn escaped(text: &str) -> String {
    let printable: String = text.chars().filter(|letter| !letter.is_control()).collect();
    printable.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// From Okabe and Ito's colour-blind-safe palette.
pub(super) fn colour(backend: Backend) -> &'static str {
    match backend {
        Backend::Serial => "#e69f00",
        Backend::Parallel => "#2a93d5",
        Backend::Gpu => "#009e73",
    }
}

fn label([x, y]: [f64; 2], anchor: &str, fill: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{fill}\">{}</text>\n", escaped(text))
}

fn line(points: &[[f64; 2]], stroke: &str, style: &str) -> String {
    let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    format!("<polyline points=\"{}\" fill=\"none\" stroke=\"{stroke}\" {style}/>\n", points.join(" "))
}

/// Whole decades round the data.
struct Axes([[i32; 2]; 2]);

impl Axes {
    fn around<'a>(points: impl Iterator<Item = &'a Point> + Clone) -> Self {
        let span = |value: fn(&Point) -> f64| {
            let exponents = points.clone().map(|point| value(point).log10().clamp(-12.0, 12.0));
            let low = exponents.clone().reduce(f64::min).unwrap_or(0.0).floor() as i32;
            [low, (exponents.fold(f64::MIN, f64::max).ceil() as i32).max(low + 1)]
        };
        Self([span(|point| point.size as f64), span(|point| point.ms_per_step)])
    }

    fn place(&self, axis: usize, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.0[axis].map(f64::from), AREA[axis]);
        start + (end - start) * (value.log10() - low) / (high - low)
    }

    fn grid(&self) -> String {
        let ([[left, right], [bottom, top]], mut svg) = (AREA, String::new());
        for exponent in self.0[0][0]..=self.0[0][1] {
            let x = self.place(0, 10f64.powi(exponent));
            svg += &(line(&[[x, bottom], [x, top]], "#ddd", "")
                + &label([x, bottom + 18.0], "middle", INK, &axis_label(10f64.powi(exponent))));
        }
        for exponent in self.0[1][0]..=self.0[1][1] {
            let y = self.place(1, 10f64.powi(exponent));
            svg += &(line(&[[left, y], [right, y]], "#ddd", "")
                + &label([left - 8.0, y + 4.0], "end", INK, &axis_label(10f64.powi(exponent))));
        }
        svg
    }

    fn curve(&self, sweep: &Sweep, backend: Backend, is_other: bool) -> String {
        let points: Vec<[f64; 2]> = sweep
            .of(backend)
            .map(|point| [self.place(0, point.size as f64), self.place(1, point.ms_per_step)])
            .collect();
        let (stroke, fill) = (colour(backend), if is_other { "#fff" } else { colour(backend) });
        let dots = points.iter().map(|[x, y]| {
            format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" stroke=\"{stroke}\" fill=\"{fill}\"/>\n")
        });
        line(&points, stroke, if is_other { "stroke-dasharray=\"5 4\"" } else { "stroke-width=\"2.5\"" })
            + &dots.collect::<String>()
    }
}

/// `other` is drawn dashed.
pub fn svg(sweep: &Sweep, other: Option<&Sweep>) -> String {
    let (axes, [[left, right], [bottom, top]], [width, height]) =
        (Axes::around(sweep.points.iter().chain(other.iter().flat_map(|other| &other.points))), AREA, SIZE);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"sans-serif\" font-size=\"13\" role=\"img\">\n\
         <title>{}</title>\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n",
        escaped(&sweep.title)
    );
    svg += &axes.grid();
    svg += &label([8.0, 18.0], "start", INK, "ms per step");
    svg += &label([left.midpoint(right), height - 8.0], "middle", INK, &sweep.items);
    if let Some(Lead::From(size) | Lead::Until(size)) = sweep.gpu_lead() {
        let x = axes.place(0, size);
        svg += &line(&[[x, bottom], [x, top]], INK, "stroke-dasharray=\"2 3\"");
        let (offset, anchor) = if x < left.midpoint(right) { (5.0, "start") } else { (-5.0, "end") };
        svg += &label([x + offset, top + 16.0], anchor, INK, &format!("crossover, {}", rough_count(size)));
    }
    for (backend, place) in Backend::ALL.into_iter().zip([150.0, 80.0, 0.0]) {
        svg.extend(other.map(|other| axes.curve(other, backend, true)));
        svg += &axes.curve(sweep, backend, false);
        svg += &label([right - place, 18.0], "end", colour(backend), backend.label());
    }
    svg + "</svg>\n"
}
