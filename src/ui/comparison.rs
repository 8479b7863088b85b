//! The card with the result of Compare: a bar for each backend, and how far the answers differ.

use egui::{Color32, Context, Rect, RichText, Sense, Ui, vec2};

use super::request::Request;
use super::theme;
use crate::benchmark::{BackendResult, Comparison};
use crate::controller::{Command, RunView};
use crate::model::format_number;
use crate::race::format_ratio;

const CARD_WIDTH: f32 = 520.0;
const MAX_BAR_WIDTH: f32 = 150.0;
const MIN_BAR_WIDTH: f32 = 2.0;
/// A pass that takes a smaller fraction of a step is not shown.
const MIN_PASS_FRACTION: f64 = 0.005;

/// Shows the card in the middle of `view`, if a comparison is running or has ended.
pub fn show(context: &Context, view: Rect, run_view: &RunView, requests: &mut Vec<Request>) {
    let Some(comparison) = run_view.comparison else { return };
    let Some(run) = run_view.run else { return };

    let is_closed = theme::benchmark_card(context, view, "comparison", |ui| {
        ui.set_width(CARD_WIDTH);
        ui.heading(format!("The next {} steps on each backend", run.scene().simulation.info().comparison_steps));
        show_table(ui, comparison.results());
        ui.add_space(4.0);
        show_summary(ui, comparison);
        show_pass_times(ui, comparison.results());
        theme::close_button(ui, comparison.is_done())
    });
    requests.extend(is_closed.then_some(Command::CloseBenchmark.into()));
}

fn show_table(ui: &mut Ui, results: &[BackendResult]) {
    let fastest_ms = results.iter().filter_map(|result| result.ms_per_step).fold(f64::INFINITY, f64::min);
    egui::Grid::new("outcomes").spacing([14.0, 8.0]).show(ui, |ui| {
        for title in [
            "",
            "Speed: longer is faster",
            "Time for\none step",
            "Speed-up\nover Serial",
            "Largest difference\nfrom Serial",
        ] {
            ui.label(theme::muted(title));
        }
        ui.end_row();
        for result in results {
            show_row(ui, result, fastest_ms);
            ui.end_row();
        }
    });
}

fn show_row(ui: &mut Ui, result: &BackendResult, fastest_ms: f64) {
    let colour = theme::backend_colour(result.backend);
    ui.label(RichText::new(result.backend.label()).color(colour));
    let Some(ms) = result.ms_per_step else {
        ui.label(theme::muted("unavailable"));
        return;
    };

    let (cell, _) = ui.allocate_exact_size(vec2(MAX_BAR_WIDTH, 14.0), Sense::hover());
    let bar_width = (MAX_BAR_WIDTH * (fastest_ms / ms) as f32).max(MIN_BAR_WIDTH);
    ui.painter().rect_filled(cell.with_max_x(cell.left() + bar_width), 2, colour);

    ui.label(format!("{} ms", format_number(ms)));
    ui.label(result.speedup.map(|speedup| format!("{}×", format_ratio(speedup))).unwrap_or_default());
    ui.label(result.max_difference.map(format_number).unwrap_or_default());
}

/// Shows the lines under the table: what is being timed, the verdicts, and why a backend could not run.
fn show_summary(ui: &mut Ui, comparison: &Comparison) {
    if let Some(benchmark) = comparison.benchmark() {
        ui.label(format!("Timing {}…", benchmark.backend().label()));
    }
    for sentence in comparison.headline().into_iter().chain(comparison.agreement()) {
        ui.label(sentence);
    }
    for reason in comparison.results().iter().filter_map(|result| result.unavailable.as_ref()) {
        ui.label(theme::muted(theme::sentence(reason)));
    }
}

/// Gives each pass a colour when it is first seen, so that it keeps that colour from one backend to the next.
#[derive(Default)]
struct PassColours {
    names: Vec<&'static str>,
}

impl PassColours {
    fn get_or_assign(&mut self, name: &'static str) -> Color32 {
        let index = self.names.iter().position(|known| *known == name).unwrap_or(self.names.len());
        if index == self.names.len() {
            self.names.push(name);
        }
        let colours = theme::palette().series;
        colours[index % colours.len()]
    }
}

/// Shows a section with a bar for each backend whose passes were timed.
fn show_pass_times(ui: &mut Ui, results: &[BackendResult]) {
    let with_passes: Vec<_> = results.iter().filter(|result| !result.passes.is_empty()).collect();
    if with_passes.is_empty() {
        return;
    }

    theme::section(ui, "Milliseconds in each stage of a step");
    let mut colours = PassColours::default();
    for result in with_passes {
        show_pass_bar(ui, result, &mut colours);
    }
}

/// Shows a step's passes as parts of one bar, with their names and times above.
fn show_pass_bar(ui: &mut Ui, result: &BackendResult, colours: &mut PassColours) {
    let Some(step_ms) = result.ms_per_step else { return };
    let mut visible = Vec::new();
    for pass in &result.passes {
        if pass.ms_per_step >= MIN_PASS_FRACTION * step_ms {
            visible.push((pass, colours.get_or_assign(pass.name)));
        }
    }

    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(10.0, 0.0);
        ui.label(theme::muted(result.backend.label()).color(theme::backend_colour(result.backend)));
        for &(pass, colour) in &visible {
            let text = theme::muted(format!("{} {}", pass.name, format_number(pass.ms_per_step)));
            ui.add(egui::Label::new(text.color(colour)).extend());
        }
    });

    ui.add_space(-5.0);
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 6.0), Sense::hover());
    let mut left = bar.left();
    for (pass, colour) in visible {
        let right = left + bar.width() * (pass.ms_per_step / step_ms) as f32;
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right - 1.0, bar.y_range()), 1, colour);
        left = right;
    }
}
