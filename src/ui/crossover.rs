//! A survey as it runs: the crossover chart, with the thresholds as lines to drag.

use egui::{Align2, Context, CursorIcon, Id, Rect, RichText, Ui, vec2};
use egui_plot::{Line, LineStyle, PlotPoint, Points, Text, VLine};

use super::{Request, frame_times, plots, theme};
use crate::benchmark::{Lead, Sweep, SweepPurpose};
use crate::controller::{Command, RunView};
use crate::model::{axis_label, rough_count};
use crate::select::{Backend, Rule, Thresholds};

const LARGEST: egui::Vec2 = vec2(640.0, 300.0);
/// The card's text and buttons take about this height.
const ROOM_FOR_THE_REST: f32 = 190.0;
/// A line is grabbed within so many points of it.
const GRAB_REACH: f32 = 10.0;
/// In decades, on either side of the sizes.
const MARGIN: f64 = 0.35;

pub fn show(context: &Context, view: Rect, run_view: &RunView, requests: &mut Vec<Request>) {
    let Some((survey, sweep)) = run_view.size_sweep.and_then(|survey| Some((survey, survey.results().last()?))) else {
        return;
    };
    let size = (view.size() - vec2(56.0, ROOM_FOR_THE_REST)).clamp(vec2(320.0, 150.0), LARGEST);
    egui::Area::new(Id::unique("crossover")).pivot(Align2::CENTER_CENTER).fixed_pos(view.center()).show(
        context,
        |ui| {
            theme::card().fill(theme::palette().panel).inner_margin(14).show(ui, |ui| {
                ui.set_width(size.x);
                let task = match survey.purpose() {
                    SweepPurpose::Crossover => "Crossover",
                    SweepPurpose::Calibration => "Calibrating",
                    SweepPurpose::Tour => "Measuring for the tour",
                    SweepPurpose::Report => "Measuring for the report",
                };
                ui.heading(format!("{task}: {}", sweep.title));
                ui.horizontal(|ui| {
                    ui.label(theme::muted(format!("Milliseconds per step against {}.", sweep.items)));
                    Backend::ALL.into_iter().for_each(|backend| {
                        drop(ui.label(theme::muted(backend.label()).color(theme::backend_colour(backend))))
                    });
                });
                let thresholds = (survey.purpose() == SweepPurpose::Crossover).then_some(run_view.thresholds);
                requests.extend(
                    show_chart(ui, sweep, thresholds, size).map(|edited| Command::SetThresholds(edited).into()),
                );
                if survey.is_done() {
                    ui.label(sweep.verdict());
                } else {
                    ui.add(egui::ProgressBar::new(survey.progress()).desired_height(6.0));
                }
                ui.horizontal(|ui| {
                    if let Some(adopted) = thresholds.filter(|_| survey.is_done()).map(|current| sweep.adopted(current))
                    {
                        let button = ui.add_enabled(
                            adopted != run_view.thresholds,
                            egui::Button::new("Adopt measured").fill(theme::palette().accent),
                        );
                        if button
                            .on_hover_text("Move this scene's thresholds to the crossovers, and hand over to Rules")
                            .clicked()
                        {
                            requests.push(Command::SetThresholds(adopted).into());
                        }
                    }
                    if ui.button(if survey.is_done() { "Close" } else { "Cancel" }).clicked()
                        || ui.input(|input| input.key_pressed(egui::Key::Escape))
                    {
                        requests.push(Command::CloseSizeSweep.into());
                    }
                    if thresholds.is_some() {
                        ui.label(theme::muted("Drag a dashed line to move its threshold."));
                    }
                });
            });
        },
    );
}

/// Returns the thresholds if the user dragged one.
fn show_chart(ui: &mut Ui, sweep: &Sweep, thresholds: Option<Thresholds>, size: egui::Vec2) -> Option<Thresholds> {
    let curve = |backend| {
        sweep.of(backend).map(|point| [(point.size as f64).log10(), point.ms_per_step.log10()]).collect::<Vec<_>>()
    };
    let span = |axis: usize| {
        let values = Backend::ALL.into_iter().flat_map(curve).map(|point| point[axis]);
        let [low, high] =
            values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0]);
        [low - MARGIN, high + MARGIN]
    };
    let ([left, right], [bottom, top]) = (span(0), span(1));
    // A threshold beyond the chart waits at its edge.
    let place = |rule: Rule| {
        Some((rule, sweep.size_at(rule, thresholds?[rule])?.log10().clamp(left + MARGIN / 4.0, right - MARGIN / 4.0)))
    };
    let lines: Vec<(Rule, f64)> = Rule::ALL.into_iter().filter_map(place).collect();
    let chart = plots::still("crossover")
        .width(size.x)
        .height(size.y)
        .x_grid_spacer(frame_times::half_decades)
        .y_grid_spacer(frame_times::half_decades)
        .x_axis_formatter(|mark, _| axis_label(10f64.powf(mark.value)))
        .y_axis_formatter(|mark, _| plots::tick(10f64.powf(mark.value)));
    let shown = chart.show(ui, |canvas| {
        canvas.set_plot_bounds_x(left..=right);
        canvas.set_plot_bounds_y(bottom..=top);
        let mut mark = |x: f64, row: usize, colour, style, text: String| {
            let (anchor, y) = (
                if x < left.midpoint(right) { Align2::LEFT_TOP } else { Align2::RIGHT_TOP },
                top - (top - bottom) * 16.0 * row as f64 / f64::from(size.y - 20.0),
            );
            canvas.vline(VLine::new("", x).color(colour).style(style).width(1.5).allow_hover(false));
            canvas.text(
                Text::new("", PlotPoint::new(x, y), RichText::new(format!("  {text}  ")).size(12.0))
                    .color(colour)
                    .anchor(anchor),
            );
        };
        for (row, &(rule, x)) in lines.iter().enumerate() {
            let colour = theme::backend_colour(rule.backend());
            let text = format!("{} {}", rule.spec().label, rule.format(thresholds.unwrap_or_default()[rule]));
            mark(x, row, colour, LineStyle::dashed_dense(), text);
        }
        if let Some(Lead::From(size) | Lead::Until(size)) = sweep.gpu_lead() {
            mark(
                size.log10(),
                lines.len(),
                theme::palette().text,
                LineStyle::Solid,
                format!("measured {}", rough_count(size)),
            );
        }
        for (backend, colour) in Backend::ALL.map(|backend| (backend, theme::backend_colour(backend))) {
            canvas.line(Line::new("", curve(backend)).color(colour).width(2.0));
            canvas.points(Points::new("", curve(backend)).color(colour).radius(3.0));
        }
    });

    let (response, held_id) = (shown.response, Id::unique("held threshold"));
    let line_near = |pointer: egui::Pos2| {
        let gap = |line: &&(Rule, f64)| (shown.transform.position_from_point_x(line.1) - pointer.x).abs();
        lines.iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).filter(|line| gap(line) < GRAB_REACH).map(|line| line.0)
    };
    if response.hover_pos().and_then(line_near).is_some() {
        ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
    }
    if response.drag_started() {
        let grabbed = ui.input(|input| input.pointer.press_origin()).and_then(line_near);
        ui.data_mut(|data| data.insert_temp(held_id, grabbed));
    }
    let rule = ui.data(|data| data.get_temp::<Option<Rule>>(held_id)).flatten().filter(|_| response.dragged())?;
    let (mut edited, x) = (thresholds?, shown.transform.value_from_position(response.interact_pointer_pos()?).x);
    edited[rule] = sweep.threshold_at(rule, 10f64.powf(x.clamp(left, right)))?;
    Some(edited)
}
