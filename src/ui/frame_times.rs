//! The plot of what a step has cost on each backend lately, or of what whole frames have.
//!
//! Measured costs are solid lines, an idle backend's last known cost is dashed, and a probe is a dot. The x axis is in
//! seconds of playing before now, so its coordinates are negative.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, RichText, Ui};
use egui_plot::{HLine, Line, LineStyle, PlotPoint, Points, Text, VLine};

use super::frame_split::{FRAME_MS_AT_60_FPS, FrameHistory};
use super::play_clock::{MAX_GAP_SECONDS, PlayClock};
use super::status::Status;
use super::{axes, theme};
use crate::controller::RunView;
use crate::model::{Appearance, TimingSample, format_number, format_tick};
use crate::race::{Race, Span};
use crate::run::Run;
use crate::select::{Backend, Source};

/// A plot of this many points has room for its legend beside its heading.
const MIN_WIDTH_FOR_ONE_LINE: f32 = 850.0;
/// The plot shows at most this many seconds of the past.
const MAX_SPAN_SECONDS: f64 = 30.0;
const MIN_SPAN_SECONDS: f64 = 1.0;
/// A linear axis ends at this multiple of the highest cost.
const LINEAR_HEADROOM: f64 = 1.15;
/// A logarithmic axis reaches at least this many half decades beyond the costs.
const MIN_LOG_MARGIN: f64 = 0.3;
/// A part of a frame is plotted at no fewer milliseconds than this, since a logarithmic axis has no zero.
const MIN_PLOTTED_PART_MS: f64 = 0.1;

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

/// What the plot shows. A point is its seconds before now and its milliseconds.
#[derive(Default)]
struct Chart {
    y_title: &'static str,
    legend: Vec<(String, Color32)>,
    /// The seconds that the x axis reaches back.
    span: f64,
    lines: Vec<(Color32, Vec<[f64; 2]>)>,
    dots: Vec<(Color32, [f64; 2])>,
    /// Dashed horizontal lines, each with its milliseconds and its label.
    levels: Vec<(Color32, f64, &'static str)>,
    /// Vertical lines, each with its seconds before now.
    switches: Vec<(Color32, f64)>,
}

/// Shows the plot under its heading and legend. The heading's buttons edit `appearance`.
pub fn show(ui: &mut Ui, run: &Run, status: Status, appearance: &mut Appearance) {
    let frames = status.frames.filter(|_| appearance.plots_whole_frames);
    let chart = match (frames, status.run_view.race) {
        (Some(frames), _) => Chart::of_frames(frames),
        (None, Some(race)) => Chart::of_race(race),
        (None, None) => Chart::of_run(run, status.run_view),
    };
    let show_legend =
        |ui: &mut Ui| theme::legend(ui, chart.legend.iter().map(|(text, colour)| (text.as_str(), *colour)));
    let is_wide = ui.available_width() > MIN_WIDTH_FOR_ONE_LINE;

    ui.horizontal(|ui| {
        ui.label(if frames.is_some() { "Time for one frame" } else { "Time for one step" });
        if is_wide {
            show_legend(ui);
        }
        if status.is_live() {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| show_buttons(ui, appearance));
        }
    });
    if !is_wide {
        ui.add_space(-6.0);
        show_legend(ui);
    }
    chart.show(ui, if appearance.linear_frame_times { Scale::Linear } else { Scale::Log });
}

fn show_buttons(ui: &mut Ui, appearance: &mut Appearance) {
    let mut toggle = |is_on: bool, label: &str, help: &str| {
        ui.add(egui::Button::selectable(is_on, RichText::new(label).small()).small().frame_when_inactive(true))
            .on_hover_text(help)
            .clicked()
    };
    let help = "Each line of the grid is ten times, or about three times, the one below.";
    appearance.linear_frame_times ^= toggle(!appearance.linear_frame_times, "Log scale", help);
    let help = "Show what each drawn frame takes in all, beside the time that 60 frames a second allow.";
    appearance.plots_whole_frames ^= toggle(appearance.plots_whole_frames, "Whole frames", help);
}

impl Chart {
    fn of_steps(span: f64) -> Self {
        Self { y_title: "ms a step", span, ..Self::default() }
    }

    /// A live line for each lane.
    fn of_race(race: &Race) -> Self {
        let now = race.lanes().iter().filter_map(|lane| lane.readings().back()).map(|last| last.at).fold(0.0, f64::max);
        let mut chart = Self::of_steps(now);
        for lane in race.lanes() {
            let colour = theme::backend_colour(lane.backend());
            chart.lines.push((
                colour,
                lane.readings().iter().map(|reading| [now - reading.at, reading.ms_per_step]).collect(),
            ));
            let Some(ms) = race.ms_per_step(lane, Span::Lately) else { continue };
            chart.legend.push((format!("{} {} ms", lane.backend().label(), format_number(ms)), colour));
            if lane.readings().is_empty() {
                chart.levels.push((colour, ms, ""));
            }
        }
        chart
    }

    /// The running backend's line, with what is known of the idle ones.
    fn of_run(run: &Run, run_view: &RunView) -> Self {
        let timings = run.timings();
        let clock = PlayClock::new(&timings.samples, run.age(), MAX_SPAN_SECONDS);
        let mut chart = Self::of_steps(clock.span());

        // A line breaks wherever the backend changed or the run stood still. A stepper's first, cold batch is left out.
        let is_unbroken = |earlier: &TimingSample, later: &TimingSample| {
            earlier.backend == later.backend && later.at - earlier.at < MAX_GAP_SECONDS + later.cost.seconds
        };
        for samples in timings.samples[timings.samples.len() - clock.sample_count()..].chunk_by(is_unbroken) {
            let warm = samples.iter().filter(|sample| sample.cost.warm);
            let points = warm.map(|sample| [clock.ago(sample.at), sample.cost.ms_per_step()]).collect();
            chart.lines.push((theme::backend_colour(samples[0].backend), points));
        }

        let is_shown = |at: f64| clock.ago(at) <= clock.span().min(MAX_SPAN_SECONDS);
        for switch in timings.switches.iter().rev().take_while(|switch| is_shown(switch.at)) {
            chart.switches.push((theme::backend_colour(switch.to).gamma_multiply(0.6), clock.ago(switch.at)));
        }
        for (backend, probe) in timings.probes.iter().rev().take_while(|(_, probe)| is_shown(probe.at)) {
            chart.dots.push((theme::backend_colour(*backend), [clock.ago(probe.at), probe.ms_per_step]));
        }
        for backend in Backend::ALL {
            chart.add_known_cost(run, run_view, backend);
        }
        chart
    }

    /// Adds a backend's last known cost to the legend. An idle backend also gets a dashed line, and that cost's age.
    fn add_known_cost(&mut self, run: &Run, run_view: &RunView, backend: Backend) {
        let Some(cost) = run_view.known_cost(backend) else { return };
        let age = if cost.source == Source::Profile {
            " (in an earlier run)".to_owned()
        } else if backend == run.backend() {
            String::new()
        } else {
            format!(" ({:.0} s ago)", run.age() - cost.at)
        };
        let bound = if cost.source == Source::LowerBound { "over " } else { "" };
        let colour = theme::backend_colour(backend);
        self.legend.push((format!("{} {bound}{} ms{age}", backend.label(), format_number(1e3 * cost.seconds)), colour));
        if backend != run.backend() {
            self.levels.push((colour.gamma_multiply(0.8), 1e3 * cost.seconds, ""));
        }
    }

    /// The time from one frame to the next and its parts, beside the line of 60 frames a second.
    fn of_frames(frames: &FrameHistory) -> Self {
        let now = frames.splits.back().map_or(0.0, |(at, _)| *at);
        let line =
            |ms_of: &dyn Fn(_) -> f64| frames.splits.iter().map(|&(at, split)| [now - at, ms_of(split)]).collect();
        let text_colour = theme::palette().text;
        let mut chart = Self {
            y_title: "ms a frame",
            span: frames.splits.front().map_or(0.0, |(at, _)| now - at),
            legend: vec![(format!("A whole frame takes {:.0} ms:", frames.latest().whole_ms), text_colour)],
            lines: vec![(text_colour, line(&|split| split.whole_ms))],
            levels: vec![(theme::palette().muted, FRAME_MS_AT_60_FPS, "60 frames a second")],
            ..Self::default()
        };
        for (index, (name, _, colour)) in frames.latest().parts().into_iter().enumerate() {
            chart.legend.push((name.to_owned(), colour));
            chart.lines.push((colour, line(&|split| split.parts()[index].1.max(MIN_PLOTTED_PART_MS))));
        }
        chart
    }

    fn show(self, ui: &mut Ui, scale: Scale) {
        let span = self.span.clamp(MIN_SPAN_SECONDS, MAX_SPAN_SECONDS);
        let place = |&[ago, ms]: &[f64; 2]| [-ago, scale.y(ms)];
        let measured =
            self.lines.iter().flat_map(|(_, points)| points).filter(|[ago, _]| *ago <= span).map(|[_, ms]| *ms);
        let y_range = scale.range(measured.chain(self.levels.iter().map(|(_, ms, _)| *ms)).map(|ms| scale.y(ms)));

        let mut plot = axes::titled_plot("frame times", "seconds ago, not counting pauses", self.y_title)
            .x_axis_formatter(|mark, range| axes::x_label(-mark.value, &(-range.end()..=-range.start()), ""));
        if scale == Scale::Log {
            plot = plot
                .y_grid_spacer(axes::half_decade_marks)
                .y_axis_formatter(|mark, _| format_tick(10f64.powf(mark.value)));
        }
        plot.show(ui, |plot_ui| {
            plot_ui.set_plot_bounds_x(-span..=0.0);
            plot_ui.set_plot_bounds_y(y_range);
            for (colour, ago) in self.switches {
                plot_ui.vline(VLine::new("", -ago).color(colour).width(1.0));
            }
            for (colour, ms, label) in self.levels {
                plot_ui.hline(HLine::new("", scale.y(ms)).color(colour).style(LineStyle::dashed_dense()));
                let text = theme::muted(format!(" {label}"));
                plot_ui.text(
                    Text::new("", PlotPoint::new(-span, scale.y(ms)), text).color(colour).anchor(Align2::LEFT_TOP),
                );
            }
            for (colour, point) in self.dots {
                plot_ui.points(Points::new("", place(&point)).color(colour).radius(4.0));
            }
            for (colour, points) in self.lines {
                let points: Vec<_> = points.iter().map(place).collect();
                if points.len() == 1 {
                    plot_ui.points(Points::new("", points).color(colour).radius(2.0));
                } else {
                    plot_ui.line(Line::new("", points).color(colour).width(2.0));
                }
            }
        });
    }
}
