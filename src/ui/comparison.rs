//! The result of Compare: a bar for each backend, and how far the answers differ.

use egui::{Align2, Context, Id, Rect, RichText, Sense, Ui, vec2};

use super::{Request, theme};
use crate::benchmark::{BackendResult, Benchmark};
use crate::controller::{Command, RunView};
use crate::model::format_number;

const CARD_WIDTH: f32 = 490.0;
const BAR_WIDTH: f32 = 150.0;
/// A pass with a smaller share of a step is not shown.
const LEAST_SHARE: f64 = 0.005;

pub fn show(context: &Context, view: Rect, run_view: &RunView, requests: &mut Vec<Request>) {
    let Some((comparison, run)) = run_view.comparison.zip(run_view.run) else { return };
    let area = egui::Area::new(Id::unique("comparison")).pivot(Align2::CENTER_CENTER).fixed_pos(view.center());
    area.show(context, |ui| {
        theme::card().fill(theme::palette().panel).inner_margin(16).show(ui, |ui| {
            ui.set_width(CARD_WIDTH);
            ui.heading(format!("The next {} steps on each backend", run.scene().simulation.info().comparison_steps));
            let slowest = comparison.results().iter().filter_map(|outcome| outcome.ms_per_step).fold(0.0, f64::max);
            egui::Grid::new("outcomes").spacing([14.0, 8.0]).show(ui, |ui| {
                for title in ["", "", "ms per step", "over serial", "difference"] {
                    ui.label(theme::muted(title));
                }
                ui.end_row();
                comparison.results().iter().for_each(|outcome| show_outcome(ui, outcome, slowest));
            });
            ui.add_space(4.0);
            if let Some(backend) = comparison.benchmark().map(Benchmark::backend) {
                ui.label(format!("Timing {}…", backend.label()));
            }
            if let Some(headline) = comparison.headline() {
                ui.label(headline);
            }
            for reason in comparison.results().iter().filter_map(|outcome| outcome.unavailable.as_ref()) {
                ui.label(theme::muted(theme::sentence(reason)));
            }
            ui.label(theme::muted("The difference is the largest from serial, as a share of a field's range."));
            let itemised: Vec<_> = comparison.results().iter().filter(|outcome| !outcome.passes.is_empty()).collect();
            if !itemised.is_empty() {
                theme::section(ui, "Milliseconds by pass");
            }
            let mut coloured = Vec::new();
            itemised.into_iter().for_each(|outcome| show_passes(ui, outcome, &mut coloured));
            let label = if comparison.is_done() { "Close" } else { "Cancel" };
            if ui.button(label).clicked() || ui.input(|input| input.key_pressed(egui::Key::Escape)) {
                requests.push(Command::CloseComparison.into());
            }
        });
    });
}

fn show_outcome(ui: &mut Ui, outcome: &BackendResult, slowest: f64) {
    let colour = theme::backend_colour(outcome.backend);
    ui.label(RichText::new(outcome.backend.label()).color(colour));
    if let Some(ms) = outcome.ms_per_step {
        let (space, _) = ui.allocate_exact_size(vec2(BAR_WIDTH, 14.0), Sense::hover());
        ui.painter().rect_filled(
            space.with_max_x(space.left() + (BAR_WIDTH * (ms / slowest) as f32).max(2.0)),
            2,
            colour,
        );
        ui.label(format_number(ms));
        ui.label(outcome.speedup.map(|speedup| format!("{} ×", format_number(speedup))).unwrap_or_default());
        ui.label(outcome.max_difference.map(format_number).unwrap_or_default());
    } else {
        ui.label(theme::muted("unavailable"));
    }
    ui.end_row();
}

/// A step's passes as parts of one bar, with their names and times above. A pass keeps its place in `coloured`, and so
/// its colour, from one backend to the next.
fn show_passes(ui: &mut Ui, outcome: &BackendResult, coloured: &mut Vec<&'static str>) {
    let Some(total) = outcome.ms_per_step else { return };
    let colours = theme::palette().series;
    let mut colour_of = |name| {
        let place = coloured.iter().position(|known| *known == name).unwrap_or(coloured.len());
        coloured.extend((place == coloured.len()).then_some(name));
        colours[place % colours.len()]
    };
    let visible = outcome.passes.iter().filter(|pass| pass.ms_per_step >= LEAST_SHARE * total);
    let visible: Vec<_> = visible.map(|pass| (pass, colour_of(pass.name))).collect();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(10.0, 0.0);
        ui.label(theme::muted(outcome.backend.label()).color(theme::backend_colour(outcome.backend)));
        for &(pass, colour) in &visible {
            let text = theme::muted(format!("{} {}", pass.name, format_number(pass.ms_per_step)));
            ui.add(egui::Label::new(text.color(colour)).extend());
        }
    });
    ui.add_space(-5.0);
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 6.0), Sense::hover());
    let mut left = bar.left();
    for (pass, colour) in visible {
        let right = left + bar.width() * (pass.ms_per_step / total) as f32;
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right - 1.0, bar.y_range()), 1, colour);
        left = right;
    }
}
