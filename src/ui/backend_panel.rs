//! The right panel: which backend runs, why, and the thresholds that decide.

use egui::{Button, RichText, Ui, vec2};

use super::keys::Shortcut;
use super::{Request, Status, frame_times, scene_panel, theme, thresholds};
use crate::model::format_number;
use crate::runner::{Command, Run, Runner};
use crate::select::{Backend, Decision, Policy};

/// The reason always gets this much room, so that the controls below it stay put as it changes.
const REASON_HEIGHT: f32 = 62.0;

pub fn show(ui: &mut Ui, run: &Run, status: Status, readings: &[String], requests: &mut Vec<Request>) {
    let runner = status.runner;
    let Some((decision, situation)) = runner.decision().zip(runner.situation()) else { return };
    theme::section(ui, "Backend");
    show_buttons(ui, run, runner, requests);
    show_running(ui, run, runner, &decision, requests);
    if let Some(split) = status.frame_split {
        frame_times::show_split(ui, split, run.backend());
    }
    scene_panel::show_readings(ui, run, runner.real_time_ratio().filter(|_| status.frame_split.is_some()));
    readings.iter().for_each(|reading| drop(ui.label(theme::muted(reading))));
    theme::section(ui, "Thresholds");
    requests.extend(
        thresholds::show(ui, &situation, runner.thresholds()).map(|edited| Command::SetThresholds(edited).into()),
    );
    ui.collapsing("Details", |ui| show_details(ui, run, runner, &decision));

    ui.add_space(2.0);
    let adapter = runner.machine.gpu.as_ref().map_or_else(|_| "none".to_owned(), |gpu| gpu.title());
    ui.label(theme::muted(format!("CPU: {} threads. GPU: {adapter}", runner.machine.threads)));
}

fn show_buttons(ui: &mut Ui, run: &Run, runner: &Runner, requests: &mut Vec<Request>) {
    let fixed = Backend::ALL.map(|backend| (backend.label(), Policy::Fixed(backend)));
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 7.0;
        for (label, policy) in fixed.into_iter().chain([("Rules", Policy::Rules), ("Auto", Policy::Auto)]) {
            let colour = policy.forced().map(theme::backend_colour);
            let is_chosen = runner.policy().name() == policy.name();
            let button = match (colour, is_chosen) {
                (Some(colour), true) => Button::new(RichText::new(label).color(theme::WELL)).fill(colour),
                (Some(colour), false) => Button::new(RichText::new(label).color(colour)),
                (None, _) => Button::new(label).selected(is_chosen),
            };
            let response = ui.add(button.min_size(vec2(44.0, 28.0)));
            if let Some(colour) = colour.filter(|_| policy.forced() == Some(run.backend())) {
                ui.painter().rect_stroke(response.rect, 4, egui::Stroke::new(1.0, colour), egui::StrokeKind::Inside);
            }
            let tooltip = match (policy, runner.gpu_obstacle()) {
                (Policy::Fixed(Backend::Gpu), Some(obstacle)) => theme::sentence(obstacle),
                (Policy::Rules, _) => "Let the thresholds below choose the backend".to_owned(),
                _ => Shortcut::Policy(policy).tooltip(),
            };
            if response.on_hover_text(tooltip).clicked() {
                requests.push(Command::SetPolicy(policy).into());
            }
        }
    });
}

fn show_running(ui: &mut Ui, run: &Run, runner: &Runner, decision: &Decision, requests: &mut Vec<Request>) {
    egui::Frame::new().fill(theme::WELL).corner_radius(6).inner_margin(8).show(ui, |ui| {
        ui.horizontal(|ui| {
            let cost = run.timings.known(run.backend()).map(|known| format!("{} ms", format_number(known.ms_per_step)));
            ui.label(
                RichText::new(cost.as_deref().unwrap_or("…")).heading().color(theme::backend_colour(run.backend())),
            );
            ui.label(theme::muted("per step"));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                if ui.button("Compare").on_hover_text(Shortcut::Compare.tooltip()).clicked() {
                    requests.push(Command::Compare.into());
                }
            });
        });
        ui.scope(|ui| {
            ui.set_min_height(REASON_HEIGHT);
            let mut reason = theme::sentence(&decision.to_string());
            if runner.policy().forced().is_some() {
                reason += &format!(" The rules would choose {}.", decision.by_rules.label());
            }
            ui.label(RichText::new(reason).size(13.0));
        });
    });
}

fn show_details(ui: &mut Ui, run: &Run, runner: &Runner, decision: &Decision) {
    let mut lines = vec![
        format!("Step {}, after {} switches.", run.step(), run.timings.switch_count),
        format!("The rules choose {}. Auto follows the rules.", decision.by_rules.label()),
    ];
    for backend in Backend::ALL {
        let finding = match (runner.gpu_obstacle().filter(|_| backend == Backend::Gpu), run.timings.known(backend)) {
            (Some(obstacle), _) => format!("ruled out, because {obstacle}"),
            (None, Some(known)) => {
                format!("{} ms per step, measured {:.0} s ago", format_number(known.ms_per_step), run.age() - known.at)
            }
            (None, None) => "not measured yet".to_owned(),
        };
        lines.push(format!("{}: {finding}.", backend.label()));
    }
    for line in lines {
        ui.label(theme::muted(line));
    }
}
