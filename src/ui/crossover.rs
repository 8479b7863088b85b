//! The card of a size sweep: a log-log chart of each backend's cost against size, with the thresholds as lines to drag.
//!
//! The chart's coordinates are logarithms to base 10, and only its labels show the values themselves.

use egui::{Align2, Color32, Context, CursorIcon, Id, Pos2, Rect, RichText, Ui, Vec2, vec2};
use egui_plot::{Line, LineStyle, PlotPoint, PlotResponse, PlotUi, Points, Text, VLine};

use super::request::Request;
use super::status::Status;
use super::{axes, theme};
use crate::benchmark::{Lead, SizeSweep, Sweep, SweepPurpose};
use crate::controller::Command;
use crate::model::{axis_label, format_rough_count, format_tick};
use crate::select::{Backend, Rule, Thresholds};

const MIN_CHART_SIZE: Vec2 = vec2(320.0, 150.0);
const MAX_CHART_SIZE: Vec2 = vec2(640.0, 300.0);
/// About how much of the view the card's margins, text and buttons need, in points.
const SPACE_AROUND_CHART: Vec2 = vec2(56.0, 190.0);
/// A threshold's line is grabbed within this many points of it.
const GRAB_TOLERANCE: f32 = 10.0;
/// How far the axes reach beyond the measurements, in decades.
const MARGIN_DECADES: f64 = 0.35;
/// The height of a row of labels at the top of the chart, in points.
const LABEL_ROW_HEIGHT: f64 = 16.0;
/// About how much of the chart's height its x axis takes, in points.
const X_AXIS_HEIGHT: f32 = 38.0;

/// Shows the card in the middle of `view`, if a size sweep is running or has ended.
pub fn show(context: &Context, view: Rect, status: Status, requests: &mut Vec<Request>) {
    let run_view = status.run_view;
    let Some(size_sweep) = run_view.size_sweep else { return };
    let Some(sweep) = size_sweep.results().last() else { return };
    let chart = Chart::new(sweep, (view.size() - SPACE_AROUND_CHART).clamp(MIN_CHART_SIZE, MAX_CHART_SIZE));
    // Only a sweep of the running scene shows the thresholds and can change them.
    let thresholds = (size_sweep.purpose() == SweepPurpose::Crossover).then_some(run_view.thresholds);

    let is_closed = theme::benchmark_card(context, view, "crossover card", |ui| {
        ui.set_width(chart.size.x);
        show_heading(ui, size_sweep.purpose(), sweep);
        if let Some(edited) = chart.show(ui, thresholds) {
            requests.push(Command::SetThresholds(edited).into());
        }
        if size_sweep.is_done() {
            ui.label(sweep.verdict());
        } else {
            ui.add(egui::ProgressBar::new(size_sweep.progress()).desired_height(6.0));
        }
        status.is_live() && ui.horizontal(|ui| show_buttons(ui, size_sweep, sweep, thresholds, requests)).inner
    });
    requests.extend(is_closed.then_some(Command::CloseBenchmark.into()));
}

fn show_heading(ui: &mut Ui, purpose: SweepPurpose, sweep: &Sweep) {
    let task = match purpose {
        SweepPurpose::Crossover => "Crossover",
        SweepPurpose::Calibration => "Calibrating",
        SweepPurpose::Tour => "Measuring for the tour",
        SweepPurpose::Report => "Measuring for the report",
    };
    ui.heading(format!("{task}: {}", sweep.title));
    ui.horizontal(|ui| {
        ui.label(theme::muted("The lowest line is the fastest:"));
        for backend in Backend::ALL {
            ui.label(theme::muted(backend.label()).color(theme::backend_colour(backend)));
        }
    });
}

/// Returns whether the card was closed.
fn show_buttons(
    ui: &mut Ui,
    size_sweep: &SizeSweep,
    sweep: &Sweep,
    thresholds: Option<Thresholds>,
    requests: &mut Vec<Request>,
) -> bool {
    if size_sweep.is_done()
        && let Some(current) = thresholds
    {
        let measured = sweep.calibrated_thresholds(current);
        let button = egui::Button::new("Adopt the measured crossovers").fill(theme::palette().accent);
        let help = "Move this scene's thresholds to the crossovers, and hand over to Rules";
        if ui.add_enabled(measured != current, button).on_hover_text(help).clicked() {
            requests.push(Command::SetThresholds(measured).into());
        }
    }

    let is_closed = theme::close_button(ui, size_sweep.is_done());
    if thresholds.is_some() {
        ui.label(theme::muted("Drag a dashed line to move its threshold."));
    }
    is_closed
}

/// A threshold, as a vertical line at the size where its rule begins to pass.
struct ThresholdLine {
    rule: Rule,
    threshold: f64,
    /// The logarithm of the size.
    x: f64,
}

/// The chart of one sweep.
struct Chart<'a> {
    sweep: &'a Sweep,
    /// The width and height on screen, in points.
    size: Vec2,
    /// The ends of the axis of log size.
    x_range: [f64; 2],
    /// The ends of the axis of log milliseconds per step.
    y_range: [f64; 2],
}

impl<'a> Chart<'a> {
    fn new(sweep: &'a Sweep, size: Vec2) -> Self {
        let range = |axis: usize| {
            let points = Backend::ALL.into_iter().flat_map(|backend| log_curve(sweep, backend));
            let [min, max] = axes::min_max(points.map(|point| point[axis])).unwrap_or([0.0, 1.0]);
            [min - MARGIN_DECADES, max + MARGIN_DECADES]
        };
        Self { sweep, size, x_range: range(0), y_range: range(1) }
    }

    /// Shows the chart, with `thresholds` as lines if there are any. Returns them if the user dragged one.
    fn show(&self, ui: &mut Ui, thresholds: Option<Thresholds>) -> Option<Thresholds> {
        let lines = thresholds.map(|thresholds| self.threshold_lines(thresholds)).unwrap_or_default();
        let plot = axes::titled_plot("crossover", &self.sweep.items, "ms a step")
            .width(self.size.x)
            .height(self.size.y)
            .x_grid_spacer(axes::half_decade_marks)
            .y_grid_spacer(axes::half_decade_marks)
            .x_axis_formatter(|mark, _| axis_label(10f64.powf(mark.value)))
            .y_axis_formatter(|mark, _| format_tick(10f64.powf(mark.value)));
        let shown = plot.show(ui, |plot_ui| self.draw(plot_ui, &lines));

        let rule = dragged_rule(ui, &shown, &lines)?;
        let pointer = shown.transform.value_from_position(shown.response.interact_pointer_pos()?);
        let [left, right] = self.x_range;
        let mut edited = thresholds?;
        edited[rule] = self.sweep.threshold_at(rule, 10f64.powf(pointer.x.clamp(left, right)))?;
        Some(edited)
    }

    /// A line for each threshold that depends on the size. One that lies beyond the chart is drawn near its edge.
    fn threshold_lines(&self, thresholds: Thresholds) -> Vec<ThresholdLine> {
        let [left, right] = self.x_range;
        let inset = MARGIN_DECADES / 4.0;
        let mut lines = Vec::new();
        for rule in Rule::ALL {
            let threshold = thresholds[rule];
            if let Some(size) = self.sweep.size_at(rule, threshold) {
                lines.push(ThresholdLine { rule, threshold, x: size.log10().clamp(left + inset, right - inset) });
            }
        }
        lines
    }

    /// Draws the thresholds, the measured crossover and each backend's curve.
    fn draw(&self, plot_ui: &mut PlotUi, lines: &[ThresholdLine]) {
        let [left, right] = self.x_range;
        let [bottom, top] = self.y_range;
        plot_ui.set_plot_bounds_x(left..=right);
        plot_ui.set_plot_bounds_y(bottom..=top);

        let situation = self.sweep.points.iter().find_map(|point| point.situation);
        let items = situation.map_or(&*self.sweep.items, |known| known.workload.name_of_items(&self.sweep.items));
        for (row, line) in lines.iter().enumerate() {
            let colour = theme::backend_colour(line.rule.backend());
            let label = line.rule.sentence(line.threshold, items);
            self.draw_labelled_line(plot_ui, line.x, row, colour, LineStyle::dashed_dense(), &label);
        }
        if let Some(Lead::From(size) | Lead::Until(size)) = self.sweep.gpu_lead() {
            let label = format!("Measured: the lines cross at {}", format_rough_count(size));
            self.draw_labelled_line(
                plot_ui,
                size.log10(),
                lines.len(),
                theme::palette().text,
                LineStyle::Solid,
                &label,
            );
        }

        for backend in Backend::ALL {
            let colour = theme::backend_colour(backend);
            let curve = log_curve(self.sweep, backend);
            plot_ui.line(Line::new("", curve.clone()).color(colour).width(2.0));
            plot_ui.points(Points::new("", curve).color(colour).radius(3.0));
        }
    }

    /// Draws a vertical line at `x`. Its label is `row` rows from the top, on the side that has more room.
    fn draw_labelled_line(
        &self,
        plot_ui: &mut PlotUi,
        x: f64,
        row: usize,
        colour: Color32,
        style: LineStyle,
        label: &str,
    ) {
        plot_ui.vline(VLine::new("", x).color(colour).style(style).width(1.5).allow_hover(false));

        let [left, right] = self.x_range;
        let [bottom, top] = self.y_range;
        let anchor = if x < left.midpoint(right) { Align2::LEFT_TOP } else { Align2::RIGHT_TOP };
        let y = top - (top - bottom) * LABEL_ROW_HEIGHT * row as f64 / f64::from(self.size.y - X_AXIS_HEIGHT);
        let text = RichText::new(format!("  {label}  ")).size(12.0);
        plot_ui.text(Text::new("", PlotPoint::new(x, y), text).color(colour).anchor(anchor));
    }
}

/// A backend's measurements as `[log size, log milliseconds per step]`.
fn log_curve(sweep: &Sweep, backend: Backend) -> Vec<[f64; 2]> {
    sweep.points_of(backend).map(|point| [(point.size as f64).log10(), point.ms_per_step.log10()]).collect()
}

/// The rule whose line the user is dragging. Also changes the cursor while it is over a line.
fn dragged_rule(ui: &Ui, shown: &PlotResponse<()>, lines: &[ThresholdLine]) -> Option<Rule> {
    let rule_near = |pointer: Pos2| {
        let distance = |line: &ThresholdLine| (shown.transform.position_from_point_x(line.x) - pointer.x).abs();
        let nearest = lines.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        (distance(nearest) < GRAB_TOLERANCE).then_some(nearest.rule)
    };
    if shown.response.hover_pos().and_then(rule_near).is_some() {
        ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
    }

    // The rule is chosen where the drag starts, and kept in egui's memory while the drag lasts.
    let grabbed_id = Id::unique("held threshold");
    if shown.response.drag_started() {
        let grabbed = ui.input(|input| input.pointer.press_origin()).and_then(rule_near);
        ui.data_mut(|data| data.insert_temp(grabbed_id, grabbed));
    }
    if !shown.response.dragged() {
        return None;
    }
    ui.data(|data| data.get_temp::<Option<Rule>>(grabbed_id)).flatten()
}
