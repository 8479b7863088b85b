//! The right panel: which backend runs, why, and the thresholds that decide.

use egui::{Button, RichText, Ui, vec2};

use super::keys::Shortcut;
use super::{Request, Status, batching, frame_times, scene_panel, theme, thresholds};
use crate::auto_tuner::BackendStatus;
use crate::benchmark::SweepPurpose;
use crate::controller::{Command, RunView, Selection};
use crate::model::format_number;
use crate::run::Run;
use crate::select::{Backend, Decision, Policy};

/// The reason always gets this much room, so that the controls below it stay put as it changes.
const REASON_HEIGHT: f32 = 62.0;

pub fn show(ui: &mut Ui, run: &Run, status: Status, readings: &[String], requests: &mut Vec<Request>) {
    let run_view = status.run_view;
    let Some(Selection { decision, situation, statuses, .. }) = &run_view.selection else { return };
    theme::section(ui, "Backend");
    show_buttons(ui, run, run_view, requests);
    show_running(ui, run, run_view, decision, requests);
    if let Some(split) = status.frame_split {
        frame_times::show_split(ui, split, run.backend());
    }
    scene_panel::show_readings(ui, run, run_view.real_time_ratio.filter(|_| status.frame_split.is_some()));
    readings.iter().for_each(|reading| drop(ui.label(theme::muted(reading))));
    if run.description().time.last_step.is_none() {
        ui.collapsing("Batches and traffic", |ui| batching::show(ui, run, run_view.playback, requests));
    }
    theme::section(ui, "Thresholds");
    requests.extend(
        thresholds::show(ui, situation, run_view.thresholds).map(|edited| Command::SetThresholds(edited).into()),
    );
    ui.collapsing("Details", |ui| show_details(ui, run, statuses));
    theme::section(ui, "This machine");
    show_machine_buttons(ui, requests);

    ui.add_space(2.0);
    let adapter = run_view.machine.gpu.as_ref().map_or_else(|_| "none".to_owned(), |gpu| gpu.title());
    ui.label(theme::muted(format!("CPU: {} threads. GPU: {adapter}", run_view.machine.threads)));
}

pub fn show_buttons(ui: &mut Ui, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    let fixed = Backend::ALL.map(|backend| (backend.label(), Policy::Fixed(backend)));
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 7.0;
        for (label, policy) in fixed.into_iter().chain([("Rules", Policy::Rules), ("Auto", Policy::Auto)]) {
            let colour = policy.forced().map(theme::backend_colour);
            let is_chosen = run_view.policy.name() == policy.name();
            let button = match (colour, is_chosen) {
                (Some(colour), true) => Button::new(RichText::new(label).color(theme::palette().well)).fill(colour),
                (Some(colour), false) => Button::new(RichText::new(label).color(colour)),
                (None, _) => Button::new(label).selected(is_chosen),
            };
            let response = ui.add(button.min_size(vec2(44.0, 28.0)));
            if let Some(colour) = colour.filter(|_| policy.forced() == Some(run.backend())) {
                ui.painter().rect_stroke(response.rect, 4, egui::Stroke::new(1.0, colour), egui::StrokeKind::Inside);
            }
            let tooltip = match (policy, run_view.gpu_unavailable_reason) {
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

fn show_running(ui: &mut Ui, run: &Run, run_view: &RunView, decision: &Decision, requests: &mut Vec<Request>) {
    egui::Frame::new().fill(theme::palette().well).corner_radius(6).inner_margin(8).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal(|ui| {
            let cost =
                run_view.known_cost(run.backend()).map(|known| format!("{} ms", format_number(1e3 * known.seconds)));
            ui.label(
                RichText::new(cost.as_deref().unwrap_or("…")).heading().color(theme::backend_colour(run.backend())),
            );
            ui.label(theme::muted("per step"));
        });
        ui.scope(|ui| {
            ui.set_min_height(REASON_HEIGHT);
            let reason = format!("{} {}", theme::sentence(&decision.to_string()), others_choices(decision));
            ui.label(RichText::new(reason).size(13.0));
        });
        ui.horizontal(|ui| {
            if ui.button("Compare").on_hover_text(Shortcut::Compare.tooltip()).clicked() {
                requests.push(Command::Compare.into());
            }
            if ui.button("Crossover").on_hover_text(Shortcut::Crossover.tooltip()).clicked() {
                requests.push(Request::SweepSizes(SweepPurpose::Crossover));
            }
            if ui
                .button("Report")
                .on_hover_text("Write a page on where the GPU is worth it here. It takes about a minute.")
                .clicked()
            {
                requests.push(Request::SweepSizes(SweepPurpose::Report));
            }
        });
    });
}

/// What the policies that are not in charge would do.
pub fn others_choices(decision: &Decision) -> String {
    let [by_rules, by_auto] = [decision.by_rules, decision.by_auto].map(Backend::label);
    match decision.policy {
        Policy::Auto => format!("Rules would choose {by_rules}."),
        Policy::Rules => format!("Auto would choose {by_auto}."),
        Policy::Fixed(_) | Policy::Turn(_) => format!("Rules would choose {by_rules}, and Auto {by_auto}."),
    }
}

fn show_machine_buttons(ui: &mut Ui, requests: &mut Vec<Request>) {
    let buttons = [
        (
            "Calibrate",
            "Measure every kind of work, so that Auto starts on the right backend.",
            Request::SweepSizes(SweepPurpose::Calibration),
        ),
        ("Forget", "Delete what Auto has measured on this machine.", Request::Forget),
    ];
    ui.horizontal(|ui| {
        for (label, help, request) in buttons {
            requests.extend(ui.button(label).on_hover_text(help).clicked().then_some(request));
        }
    });
}

/// In its largest whole unit.
fn age(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1.0, "s"));
    format!("{:.0} {unit} ago", seconds / length)
}

fn show_details(ui: &mut Ui, run: &Run, statuses: &[BackendStatus]) {
    ui.label(theme::muted(format!("Step {}, after {} switches.", run.step(), run.timings().switch_count)));
    for BackendStatus { backend, ms_per_step, source, age_s, ruled_out } in statuses {
        let cost = match ms_per_step.zip(*source).zip(*age_s) {
            Some(((ms, source), age_s)) => format!("{source} {} ms a step, {}", format_number(ms), age(age_s)),
            None => "not measured yet".to_owned(),
        };
        let obstacle = ruled_out.as_ref().map(|reason| format!(" Ruled out, because {reason}.")).unwrap_or_default();
        ui.label(theme::muted(format!("{}: {cost}.{obstacle}", backend.label())));
    }
}
