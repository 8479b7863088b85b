//! What a step costs on each backend over time, and where a frame's time goes.

use egui::{Rect, Sense, Stroke, Ui, vec2};
use egui_plot::{GridInput, GridMark, HLine, Line, LineStyle, Points, VLine};

use super::{plots, theme};
use crate::controller::RunView;
use crate::model::{TimingSample, format_number};
use crate::run::Run;
use crate::select::{Backend, Source};

/// The plot shows at most this many seconds of the past.
const LONGEST_SPAN: f64 = 30.0;
/// A line breaks where the run stood still for so many seconds.
const LONGEST_GAP: f64 = 1.0;
const FRAME_MS_AT_60: f64 = 1000.0 / 60.0;

/// A recent frame's milliseconds. The three parts overlap in time where they run on different processors.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameSplit {
    pub frames_per_second: f64,
    pub simulate_ms: f64,
    pub transfer_ms: f64,
    pub draw_ms: f64,
}

/// Measured costs are solid. An idle backend's last known cost is dashed, and its age is given above.
pub fn show_plot(ui: &mut Ui, run: &Run, run_view: &RunView, is_linear: &mut bool) {
    let now = run.age();
    ui.horizontal(|ui| {
        ui.label("Frame times, ms per step");
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if ui
                .small_button(if *is_linear { "linear" } else { "log" })
                .on_hover_text("Switch the vertical scale")
                .clicked()
            {
                *is_linear = !*is_linear;
            }
            if run.timings().probes.last().is_some_and(|(_, probe)| now - probe.at < LONGEST_SPAN) {
                ui.label(theme::muted("probe")).on_hover_text("An idle backend was timed on a copy of the run");
                theme::dot(ui, theme::palette().muted);
            }
        });
    });
    ui.add_space(-6.0);
    ui.horizontal(|ui| Backend::ALL.into_iter().for_each(|backend| show_key(ui, run, run_view, backend)));

    let is_linear = *is_linear;
    let height = |ms: f64| if is_linear { ms } else { ms.log10() };
    let start = (now - LONGEST_SPAN).max(run.setup_time().unwrap_or_default().as_secs_f64());
    let recent = &run.timings().samples[run.timings().samples.partition_point(|sample| sample.at < start)..];
    let point = |sample: &TimingSample| sample.cost.warm.then(|| [sample.at - now, height(sample.cost.ms_per_step())]);
    let stretches: Vec<(Backend, Vec<[f64; 2]>)> = recent
        .chunk_by(|a, b| a.backend == b.backend && b.at - a.at < LONGEST_GAP + b.cost.seconds)
        .map(|stretch| (stretch[0].backend, stretch.iter().filter_map(point).collect()))
        .collect();
    let known = |backend| Some((backend, height(1e3 * run_view.known_cost(backend)?.seconds)));
    let known: Vec<_> = Backend::ALL.into_iter().filter_map(known).collect();

    let heights =
        stretches.iter().flat_map(|(_, points)| points).map(|point| point[1]).chain(known.iter().map(|known| known.1));
    let (low, high) = heights
        .fold(None, |span: Option<(f64, f64)>, y| Some(span.map_or((y, y), |(low, high)| (low.min(y), high.max(y)))))
        .unwrap_or((0.0, 1.0));
    // Whole half decades keep the axis still while the costs wobble.
    let y_range =
        if is_linear { 0.0..=1.15 * high } else { (2.0 * low - 0.3).floor() / 2.0..=(2.0 * high + 0.3).ceil() / 2.0 };

    let mut plot = plots::still("frame times");
    if !is_linear {
        plot = plot.y_grid_spacer(half_decades).y_axis_formatter(|mark, _| plots::tick(10f64.powf(mark.value)));
    }
    plot.show(ui, |plot| {
        plot.set_plot_bounds_x(start - now..=0.0);
        plot.set_plot_bounds_y(y_range);
        for switch in run.timings().switches.iter().rev().take_while(|switch| switch.at >= start) {
            plot.vline(
                VLine::new("", switch.at - now).color(theme::backend_colour(switch.to).gamma_multiply(0.6)).width(1.0),
            );
        }
        for (backend, y) in known.into_iter().filter(|(backend, _)| *backend != run.backend()) {
            plot.hline(
                HLine::new("", y)
                    .color(theme::backend_colour(backend).gamma_multiply(0.8))
                    .style(LineStyle::dashed_dense()),
            );
        }
        for (backend, probe) in run.timings().probes.iter().rev().take_while(|(_, probe)| probe.at >= start) {
            let (place, colour) = ([probe.at - now, height(probe.ms_per_step)], theme::backend_colour(*backend));
            plot.points(Points::new("", place).color(colour).radius(4.0));
        }
        for (backend, points) in stretches {
            let colour = theme::backend_colour(backend);
            match points.len() {
                1 => plot.points(Points::new("", points).color(colour).radius(2.0)),
                _ => plot.line(Line::new("", points).color(colour).width(2.0)),
            }
        }
    });
}

fn show_key(ui: &mut Ui, run: &Run, run_view: &RunView, backend: Backend) {
    let Some(known) = run_view.known_cost(backend) else { return };
    let age = match known.source {
        Source::Profile => ", saved".to_owned(),
        _ if backend == run.backend() => String::new(),
        _ => format!(", {:.0} s ago", run.age() - known.at),
    };
    let bound = if known.source == Source::LowerBound { "over " } else { "" };
    let colour = theme::backend_colour(backend);
    theme::dot(ui, colour);
    ui.label(
        theme::muted(format!("{} {bound}{}{age}", backend.label(), format_number(1e3 * known.seconds))).color(colour),
    );
    ui.add_space(4.0);
}

/// Marks at 1, 3, 10, 30 and so on, or only at the decades where there are many.
pub fn half_decades(input: GridInput) -> Vec<GridMark> {
    const MOST_DECADES_WITH_HALVES: f64 = 1.9;
    let (low, high) = input.bounds;
    let multiples: &[f64] = if high - low > MOST_DECADES_WITH_HALVES { &[1.0] } else { &[1.0, 3.0] };
    let decades = low.floor() as i32..=high.ceil() as i32;
    decades
        .flat_map(|decade| {
            multiples
                .iter()
                .map(move |multiple| GridMark { value: f64::from(decade) + multiple.log10(), step_size: high - low })
        })
        .filter(|mark| (low..=high).contains(&mark.value))
        .collect()
}

/// One bar of a frame's parts, against the line of 60 frames a second.
pub fn show_split(ui: &mut Ui, split: FrameSplit, backend: Backend) {
    let parts = [
        ("simulate", split.simulate_ms, theme::backend_colour(backend)),
        ("transfer", split.transfer_ms, theme::palette().series[0]),
        ("draw", split.draw_ms, theme::palette().muted),
    ];
    let (bar, response) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
    response.on_hover_text("Milliseconds per drawn frame. The line is 16.7 ms: 60 frames a second.");
    let width_per_ms = f64::from(bar.width()) / parts.iter().map(|part| part.1).sum::<f64>().max(2.0 * FRAME_MS_AT_60);
    ui.painter().rect_filled(bar, 2, theme::palette().well);
    let mut left = bar.left();
    for (_, ms, colour) in parts {
        let right = left + (ms * width_per_ms) as f32;
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right, bar.y_range()), 0, colour);
        left = right;
    }
    ui.painter().vline(
        bar.left() + (FRAME_MS_AT_60 * width_per_ms) as f32,
        bar.y_range().expand(3.0),
        Stroke::new(1.5, theme::palette().text),
    );
    ui.add_space(-4.0);
    ui.horizontal(|ui| {
        for (name, ms, colour) in parts {
            ui.label(theme::muted(format!("{name} {ms:.*}", usize::from(ms < 99.0))).color(colour));
        }
        ui.label(theme::muted("ms"));
    });
}
