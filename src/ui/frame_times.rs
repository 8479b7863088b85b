//! The plot of what a step has cost on each backend lately.
//!
//! Measured costs are solid lines, an idle backend's last known cost is dashed, and a probe is a dot. The x axis is in
//! seconds from now, so it is negative.

use std::ops::RangeInclusive;

use egui::Ui;
use egui_plot::{HLine, Line, LineStyle, PlotUi, Points, VLine};

use super::{axes, theme};
use crate::controller::RunView;
use crate::model::{TimingSample, format_number};
use crate::run::Run;
use crate::select::{Backend, Source};

/// The plot shows at most this many seconds of the past.
const MAX_SPAN_SECONDS: f64 = 30.0;
/// A line breaks where the run stood still for this many seconds.
const MAX_GAP_SECONDS: f64 = 1.0;
/// A linear axis ends at this multiple of the highest cost.
const LINEAR_HEADROOM: f64 = 1.15;
/// A logarithmic axis reaches at least this many half decades beyond the costs.
const MIN_LOG_MARGIN: f64 = 0.3;

/// The scale of the y axis.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    Log,
}

impl Scale {
    /// The y coordinate of a cost in milliseconds.
    fn y(self, ms: f64) -> f64 {
        match self {
            Self::Linear => ms,
            Self::Log => ms.log10(),
        }
    }

    /// An axis that holds all of these y coordinates.
    fn range(self, ys: impl Iterator<Item = f64>) -> RangeInclusive<f64> {
        let [min, max] = axes::min_max(ys).unwrap_or([0.0, 1.0]);
        match self {
            Self::Linear => 0.0..=LINEAR_HEADROOM * max,
            // Whole half decades keep the axis still while the costs wobble.
            Self::Log => (2.0 * min - MIN_LOG_MARGIN).floor() / 2.0..=(2.0 * max + MIN_LOG_MARGIN).ceil() / 2.0,
        }
    }
}

/// The costs of one backend while it ran without a break, in the plot's coordinates.
struct Segment {
    backend: Backend,
    points: Vec<[f64; 2]>,
}

/// Shows the plot under its heading and legend. The heading has a button that toggles `is_linear`.
pub fn show(ui: &mut Ui, run: &Run, run_view: &RunView, is_linear: &mut bool) {
    let now = run.age();
    show_heading(ui, run, now, is_linear);
    ui.add_space(-6.0);
    ui.horizontal(|ui| {
        for backend in Backend::ALL {
            show_legend_entry(ui, run, run_view, backend);
        }
    });
    show_plot(ui, run, run_view, now, if *is_linear { Scale::Linear } else { Scale::Log });
}

fn show_heading(ui: &mut Ui, run: &Run, now: f64, is_linear: &mut bool) {
    ui.horizontal(|ui| {
        ui.label("Frame times, ms per step");
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            let scale_name = if *is_linear { "linear" } else { "log" };
            if ui.small_button(scale_name).on_hover_text("Switch the vertical scale").clicked() {
                *is_linear = !*is_linear;
            }
            let has_recent_probe =
                run.timings().probes.last().is_some_and(|(_, probe)| now - probe.at < MAX_SPAN_SECONDS);
            if has_recent_probe {
                ui.label(theme::muted("probe")).on_hover_text("An idle backend was timed on a copy of the run");
                theme::dot(ui, theme::palette().muted);
            }
        });
    });
}

/// Shows a backend's colour, name and last known cost. For an idle backend, it also says how old that cost is.
fn show_legend_entry(ui: &mut Ui, run: &Run, run_view: &RunView, backend: Backend) {
    let Some(cost) = run_view.known_cost(backend) else { return };
    let age = if cost.source == Source::Profile {
        ", saved".to_owned()
    } else if backend == run.backend() {
        String::new()
    } else {
        format!(", {:.0} s ago", run.age() - cost.at)
    };
    let bound = if cost.source == Source::LowerBound { "over " } else { "" };
    let text = format!("{} {bound}{}{age}", backend.label(), format_number(1e3 * cost.seconds));

    let colour = theme::backend_colour(backend);
    theme::dot(ui, colour);
    ui.label(theme::muted(text).color(colour));
    ui.add_space(4.0);
}

fn show_plot(ui: &mut Ui, run: &Run, run_view: &RunView, now: f64, scale: Scale) {
    let timings = run.timings();
    let setup_seconds = run.setup_time().unwrap_or_default().as_secs_f64();
    let start = (now - MAX_SPAN_SECONDS).max(setup_seconds);
    let first_visible = timings.samples.partition_point(|sample| sample.at < start);
    let segments = split_into_segments(&timings.samples[first_visible..], now, scale);

    let mut known_costs = Vec::new();
    for backend in Backend::ALL {
        if let Some(cost) = run_view.known_cost(backend) {
            known_costs.push((backend, scale.y(1e3 * cost.seconds)));
        }
    }
    let measured_ys = segments.iter().flat_map(|segment| &segment.points).map(|&[_, y]| y);
    let y_range = scale.range(measured_ys.chain(known_costs.iter().map(|&(_, y)| y)));

    let mut plot = axes::fixed_plot("frame times");
    if scale == Scale::Log {
        plot = plot
            .y_grid_spacer(axes::half_decade_marks)
            .y_axis_formatter(|mark, _| axes::format_tick(10f64.powf(mark.value)));
    }
    plot.show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_x(start - now..=0.0);
        plot_ui.set_plot_bounds_y(y_range);
        for switch in timings.switches.iter().rev().take_while(|switch| switch.at >= start) {
            let colour = theme::backend_colour(switch.to).gamma_multiply(0.6);
            plot_ui.vline(VLine::new("", switch.at - now).color(colour).width(1.0));
        }
        for (backend, y) in known_costs {
            if backend != run.backend() {
                let colour = theme::backend_colour(backend).gamma_multiply(0.8);
                plot_ui.hline(HLine::new("", y).color(colour).style(LineStyle::dashed_dense()));
            }
        }
        for (backend, probe) in timings.probes.iter().rev().take_while(|(_, probe)| probe.at >= start) {
            let point = [probe.at - now, scale.y(probe.ms_per_step)];
            plot_ui.points(Points::new("", point).color(theme::backend_colour(*backend)).radius(4.0));
        }
        for segment in segments {
            draw_segment(plot_ui, segment);
        }
    });
}

/// Splits `samples` wherever the backend changed or the run stood still. A stepper's first, cold batch is left out.
fn split_into_segments(samples: &[TimingSample], now: f64, scale: Scale) -> Vec<Segment> {
    let is_unbroken = |earlier: &TimingSample, later: &TimingSample| {
        earlier.backend == later.backend && later.at - earlier.at < MAX_GAP_SECONDS + later.cost.seconds
    };
    let to_segment = |samples: &[TimingSample]| {
        let warm = samples.iter().filter(|sample| sample.cost.warm);
        let points = warm.map(|sample| [sample.at - now, scale.y(sample.cost.ms_per_step())]).collect();
        Segment { backend: samples[0].backend, points }
    };
    samples.chunk_by(is_unbroken).map(to_segment).collect()
}

fn draw_segment(plot_ui: &mut PlotUi, segment: Segment) {
    let colour = theme::backend_colour(segment.backend);
    if segment.points.len() == 1 {
        plot_ui.points(Points::new("", segment.points).color(colour).radius(2.0));
    } else {
        plot_ui.line(Line::new("", segment.points).color(colour).width(2.0));
    }
}
