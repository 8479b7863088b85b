//! The right panel: which backend runs, why, and the thresholds that decide.

use egui::{Button, RichText, Ui, vec2};

use super::keys::Shortcut;
use super::request::Request;
use super::status::Status;
use super::{batching, frame_split, theme, thresholds};
use crate::auto_tuner::BackendStatus;
use crate::benchmark::SweepPurpose;
use crate::controller::{Command, RunView, Selection};
use crate::model::{Gauge, format_number};
use crate::run::{Machine, Run};
use crate::select::{Backend, Decision, Policy};

/// The reason for the backend always gets this height, so that the controls below it stay put as it changes.
const MIN_REASON_HEIGHT: f32 = 62.0;

/// Shows the panel. `readings` are the lines of text that the analysis of the last checkpoint gave.
/// Returns the shortcut whose button was clicked.
pub fn show(
    ui: &mut Ui,
    run: &Run,
    status: Status,
    readings: &[String],
    requests: &mut Vec<Request>,
) -> Option<Shortcut> {
    let run_view = status.run_view;
    let Selection { decision, situation, statuses, .. } = run_view.selection.as_ref()?;

    theme::section(ui, "Where it runs");
    show_policy_buttons(ui, run, run_view, requests);
    let clicked = show_running_backend(ui, run, run_view, decision);
    if let Some(frames) = status.frames {
        frame_split::show(ui, frames.latest());
    }
    show_readings(ui, run, readings);
    if run.description().time.last_step.is_none() {
        ui.collapsing("How steps are sent", |ui| batching::show(ui, run, run_view.playback, requests));
    }

    thresholds::show(ui, situation, run.items(), run_view.thresholds, requests);
    ui.collapsing("What Auto knows", |ui| show_details(ui, run, statuses));

    show_machine(ui, run_view.machine, requests);
    clicked
}

/// Shows a row of buttons: one for each backend, and then Rules and Auto.
pub fn show_policy_buttons(ui: &mut Ui, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    let fixed = Backend::ALL.map(|backend| (backend.label(), Policy::Fixed(backend)));
    let automatic = [("Rules", Policy::Rules), ("Auto", Policy::Auto)];
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 7.0;
        for (label, policy) in fixed.into_iter().chain(automatic) {
            let is_chosen = run_view.policy.name() == policy.name();
            let response = ui.add(policy_button(label, policy, is_chosen));

            // The running backend gets a border, whichever policy chose it.
            if policy.forced() == Some(run.backend()) {
                let border = egui::Stroke::new(1.0, theme::backend_colour(run.backend()));
                ui.painter().rect_stroke(response.rect, 4, border, egui::StrokeKind::Inside);
            }
            if response.on_hover_text(policy_tooltip(policy, run_view)).clicked() {
                requests.push(Command::SetPolicy(policy).into());
            }
        }
    });
}

/// The button for `policy`, in a backend's colour if the policy forces that backend.
fn policy_button(label: &str, policy: Policy, is_chosen: bool) -> Button<'_> {
    let button = match policy.forced().map(theme::backend_colour) {
        Some(colour) if is_chosen => Button::new(RichText::new(label).color(theme::palette().inset)).fill(colour),
        Some(colour) => Button::new(RichText::new(label).color(colour)),
        None => Button::new(label).selected(is_chosen),
    };
    button.min_size(vec2(44.0, 28.0))
}

fn policy_tooltip(policy: Policy, run_view: &RunView) -> String {
    match (policy, run_view.gpu_unavailable_reason) {
        (Policy::Fixed(Backend::Gpu), Some(reason)) => theme::sentence(reason),
        (Policy::Rules, _) => "Let fixed thresholds choose the backend".to_owned(),
        _ => Shortcut::Policy(policy).tooltip(),
    }
}

/// Shows a box with what a step costs on the running backend, why that backend runs, and the benchmarks' buttons.
/// Returns the shortcut whose button was clicked.
fn show_running_backend(ui: &mut Ui, run: &Run, run_view: &RunView, decision: &Decision) -> Option<Shortcut> {
    let cost = match run_view.known_cost(run.backend()) {
        Some(cost) => format!("{} ms", format_number(1e3 * cost.seconds)),
        None => "…".to_owned(),
    };
    let shown = egui::Frame::new().fill(theme::palette().inset).corner_radius(6).inner_margin(8).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal(|ui| {
            ui.label(RichText::new(cost).heading().color(theme::backend_colour(run.backend())));
            ui.label(theme::muted("for one step"));
        });
        ui.scope(|ui| {
            ui.set_min_height(MIN_REASON_HEIGHT);
            ui.label(RichText::new(explain(decision)).size(13.0));
        });
        show_benchmark_buttons(ui)
    });
    shown.inner
}

/// Returns the shortcut whose button was clicked.
fn show_benchmark_buttons(ui: &mut Ui) -> Option<Shortcut> {
    let race = Button::new(RichText::new("Race").size(17.0)).fill(theme::palette().accent);
    let race = ui.add_sized([ui.available_width(), 30.0], race).on_hover_text(Shortcut::Race.tooltip());

    let buttons = [("Compare", Shortcut::Compare), ("Crossover", Shortcut::Crossover), ("Why?", Shortcut::Why)];
    let clicked = ui.horizontal(|ui| Shortcut::buttons(ui, &buttons)).inner;
    clicked.or(race.clicked().then_some(Shortcut::Race))
}

/// Two sentences: why the backend runs, and what the policies that are not in charge would choose.
pub fn explain(decision: &Decision) -> String {
    let by_rules = decision.by_rules.label();
    let by_auto = decision.by_auto.label();
    let alternatives = match decision.policy {
        Policy::Auto => format!("Rules would choose {by_rules}."),
        Policy::Rules => format!("Auto would choose {by_auto}."),
        _ if by_rules == by_auto => format!("Rules and Auto would both choose {by_auto}."),
        Policy::Fixed(_) | Policy::Turn(_) => {
            format!("Rules would choose {by_rules}, and Auto would choose {by_auto}.")
        }
    };
    format!("{} {alternatives}", theme::sentence(&decision.to_string()))
}

/// Shows the scene's gauges, and then the analysis's `readings`.
fn show_readings(ui: &mut Ui, run: &Run, readings: &[String]) {
    for Gauge { label, series, factor, unit } in &run.description().panels.gauges {
        let values = || run.samples().series().points(*series).map(|[_, value]| factor * value);
        let latest = values().next_back().unwrap_or(0.0);
        let max = values().fold(0.0, f64::max);
        ui.label(theme::muted(format!("{label}: {latest:.1}{unit} now, {max:.1}{unit} at most")));
    }
    for reading in readings {
        ui.label(theme::muted(reading));
    }
}

/// Shows what is known of each backend's cost, and why a backend is ruled out.
fn show_details(ui: &mut Ui, run: &Run, statuses: &[BackendStatus]) {
    ui.label(theme::muted(format!("Step {}, after {} switches.", run.step(), run.timings().switch_count)));
    for status in statuses {
        let cost = match (status.ms_per_step, status.source, status.age_s) {
            (Some(ms), Some(source), Some(age)) => {
                format!("{source} {} ms a step, {}", format_number(ms), format_age(age))
            }
            _ => "not measured yet".to_owned(),
        };
        let ruled_out = match &status.ruled_out {
            Some(reason) => format!(" Ruled out, because {reason}."),
            None => String::new(),
        };
        ui.label(theme::muted(format!("{}: {cost}.{ruled_out}", status.backend.label())));
    }
}

/// An age in its largest whole unit, such as "3 min ago".
fn format_age(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")];
    let (unit_seconds, unit) =
        units.into_iter().find(|(unit_seconds, _)| seconds >= *unit_seconds).unwrap_or((1.0, "s"));
    format!("{:.0} {unit} ago", seconds / unit_seconds)
}

/// Shows the section with the buttons for this machine's profile, and its hardware.
fn show_machine(ui: &mut Ui, machine: &Machine, requests: &mut Vec<Request>) {
    theme::section(ui, "This machine");
    ui.horizontal(|ui| {
        let calibrate_help = "Measure every kind of work, so that Auto starts on the right backend.";
        if ui.button("Calibrate").on_hover_text(calibrate_help).clicked() {
            requests.push(Request::SweepSizes(SweepPurpose::Calibration));
        }
        if ui.button("Forget").on_hover_text("Delete what Auto has measured on this machine.").clicked() {
            requests.push(Request::ForgetProfile);
        }
        let report_help = "Write a page on where the GPU is worth it here. It takes about a minute.";
        if ui.button("Report").on_hover_text(report_help).clicked() {
            requests.push(Request::SweepSizes(SweepPurpose::Report));
        }
    });

    let adapter = match &machine.gpu() {
        Ok(gpu) => gpu.title(),
        Err(_) => "none".to_owned(),
    };
    ui.add_space(2.0);
    ui.label(theme::muted(format!("CPU: {} threads. GPU: {adapter}", machine.threads)));
}
