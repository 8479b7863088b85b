//! The card that says why a scene is as fast as it is: its speed-up against threads, and where a step's time goes.

use egui::{Align2, Color32, Context, Rect, RichText, Sense, Ui, vec2};
use egui_plot::{GridMark, Line, LineStyle, PlotPoint, Points, Text};

use super::request::Request;
use super::status::Status;
use super::{axes, theme};
use crate::benchmark::{Explanation, PartKind, StepBreakdown};
use crate::controller::Command;
use crate::model::{format_number, format_size};
use crate::select::Backend;

const MAX_CARD_WIDTH: f32 = 900.0;
const SIDE_MARGINS: f32 = 60.0;
const THREADS_CHART_HEIGHT: f32 = 220.0;
const BAR_HEIGHT: f32 = 12.0;

/// Shows the card in the middle of the window, if an explanation is being measured or has been.
pub fn show(context: &Context, view: Rect, status: Status, requests: &mut Vec<Request>) {
    let run_view = status.run_view;
    let (Some(explainer), Some(run)) = (run_view.explainer, run_view.run) else { return };
    let explanation = explainer.explanation();
    let screen = context.content_rect();
    let area = Rect::from_x_y_ranges(screen.x_range(), view.y_range());

    let is_closed = theme::benchmark_card(context, area, "explanation", |ui| {
        ui.set_width(MAX_CARD_WIDTH.min(screen.width() - SIDE_MARGINS));
        let size = format_size(explanation.size, run.items());
        let (_, is_closed) = egui::Sides::new().show(
            ui,
            |ui| ui.heading(format!("Where the time goes: {}, {size}", run.scene().title)),
            |ui| status.is_live() && theme::close_button(ui, explainer.is_done()),
        );

        ui.spacing_mut().item_spacing.x = 24.0;
        ui.columns_const(|[left, right]| {
            show_threads(left, explanation, run_view.machine.threads);
            show_steps(right, explanation, explainer.is_done());
            for failure in explainer.failures() {
                right.label(theme::muted(theme::sentence(failure)));
            }
        });
        is_closed
    });
    requests.extend(is_closed.then_some(Command::CloseBenchmark.into()));
}

/// Shows the measured speed-up beside the ideal line, on axes that reach the machine's `max_threads`.
fn show_threads(ui: &mut Ui, explanation: &Explanation, max_threads: usize) {
    let max_threads = max_threads as f64;
    let points: Vec<[f64; 2]> = explanation.threads.iter().map(|point| [point.threads as f64, point.speedup]).collect();
    let max_speedup = points.iter().map(|[_, speedup]| *speedup).fold(max_threads, f64::max);
    let marks: Vec<_> = points.iter().map(|&[value, _]| GridMark { value, step_size: max_threads }).collect();

    let plot = axes::titled_plot("threads", "threads", "times as fast as Serial").height(THREADS_CHART_HEIGHT);
    plot.x_grid_spacer(move |_| marks.clone()).show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_x(0.0..=1.1 * max_threads);
        plot_ui.set_plot_bounds_y(0.0..=1.1 * max_speedup);
        let muted = theme::palette().muted;
        let ideal = vec![[0.0, 0.0], [max_threads, max_threads]];
        plot_ui.line(Line::new("", ideal).color(muted).style(LineStyle::dashed_dense()));
        let place = PlotPoint::new(max_threads, max_threads);
        plot_ui
            .text(Text::new("", place, RichText::new("ideal  ").size(14.0)).color(muted).anchor(Align2::RIGHT_BOTTOM));

        let colour = theme::backend_colour(Backend::Parallel);
        plot_ui.line(Line::new("", points.clone()).color(colour).width(2.5));
        plot_ui.points(Points::new("", points).color(colour).radius(4.0));
    });
    ui.label(explanation.threads_sentence().unwrap_or_default());
}

fn part_colour(kind: PartKind, backend: Backend) -> Color32 {
    match kind {
        PartKind::Computing => theme::backend_colour(backend),
        PartKind::FixedCost => theme::palette().series[2],
        PartKind::Transfers => theme::palette().error,
    }
}

fn show_steps(ui: &mut Ui, explanation: &Explanation, is_done: bool) {
    ui.spacing_mut().item_spacing = vec2(8.0, 1.0);
    ui.label(theme::muted("Each bar is one whole step, however long that takes."));
    ui.add_space(4.0);
    for step in &explanation.steps {
        show_step(ui, step);
        ui.add_space(5.0);
    }
    // A spinner would ask for frames, which would be timed with the steps.
    let status = if is_done { explanation.gpu_sentence() } else { Some("Timing the next backend…".to_owned()) };
    ui.label(status.unwrap_or_default());
}

/// Shows one backend's step as a bar that its parts share, with their names below.
fn show_step(ui: &mut Ui, step: &StepBreakdown) {
    let heading = format!("{}: {} ms a step", step.label(), format_number(step.total_ms()));
    ui.label(RichText::new(heading).color(theme::backend_colour(step.backend)));

    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT), Sense::hover());
    let mut left = bar.left();
    for (index, part) in step.parts.iter().enumerate() {
        let right = left + bar.width() * (part.ms / step.total_ms()) as f32;
        let rect = Rect::from_x_y_ranges(left..=left.max(right - 1.5), bar.y_range());
        let opacity = if part.kind == PartKind::Computing && index % 2 == 1 { 0.6 } else { 1.0 };
        ui.painter().rect_filled(rect, 1, part_colour(part.kind, step.backend).gamma_multiply(opacity));
        left = right;
    }

    ui.horizontal_wrapped(|ui| {
        for kind in [PartKind::Computing, PartKind::FixedCost, PartKind::Transfers] {
            ui.label(theme::muted(step.shares(kind)).color(part_colour(kind, step.backend)));
        }
    });
}
