//! The left panel: what is simulated, the tool, how it is coloured, and how fast it plays.

use egui::Ui;

use super::controls::{self, NumberRow};
use super::keys::Shortcut;
use super::viewport::Viewport;
use super::{Request, look_panel, theme};
use crate::controller::{Command, RunView};
use crate::model::{Gauge, ParamSpec, Place, Scene, Tool, format_number};
use crate::player::{Playback, Player};
use crate::run::Run;
use crate::select::format_count;

/// The ends of the size slider, and the same for a batch of whole problems. Other sizes can be typed.
const SLID_SIZES: [u64; 2] = [100, 2_000_000];
const SLID_PROBLEMS: [u64; 2] = [1, 2000];

pub fn show(ui: &mut Ui, viewport: &mut Viewport, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    // While a changed scene is being built, its values are shown, so that no slider jumps back.
    let is_changed_run = |scene: &&Scene| {
        scene.name == run.scene().name && scene.simulation.info().name == run.scene().simulation.info().name
    };
    let scene = run_view.scene.filter(is_changed_run).unwrap_or(run.scene());
    theme::section(ui, "Scene");
    show_input(ui, scene, run, requests);
    let help = "What each column of a table was taken for, and which were ignored";
    if !run.description().input.tables.is_empty() && ui.small_button("Columns…").on_hover_text(help).clicked() {
        requests.push(Request::ChooseColumns);
    }
    if scene.size_override().is_none() {
        show_size(ui, scene, run, requests);
    }
    show_params(ui, scene, run, Place::Main, requests);
    let mut notes = run.description().input.notes.iter().chain(&run.description().input.warnings).peekable();
    if notes.peek().is_some() || scene.params.iter().any(|(spec, _)| spec.place == Place::Folded) {
        ui.collapsing("More parameters", |ui| {
            show_params(ui, scene, run, Place::Folded, requests);
            notes.for_each(|note| drop(ui.label(theme::muted(theme::sentence(note)))));
        });
    }
    show_tools(ui, viewport, scene.simulation.info().tools);
    show_undo(ui, run, run_view, requests);
    theme::section(ui, "Look");
    look_panel::show(ui, &mut viewport.look, run);
    if run.description().time.last_step.is_some() {
        return;
    }
    theme::section(ui, "Playback");
    show_playback(ui, Player::natural_pace(run), run_view.playback, requests);
}

/// The scene's gauges, and how fast it plays.
pub fn show_readings(ui: &mut Ui, run: &Run, real_time_ratio: Option<f64>) {
    for Gauge { label, series, factor, unit } in &run.description().panels.gauges {
        let values = || run.samples().series().points(*series).map(|[_, value]| factor * value);
        let now = values().next_back().unwrap_or(0.0);
        let highest = values().fold(0.0, f64::max);
        ui.label(theme::muted(format!("{label}: {now:.1}{unit} now, {highest:.1}{unit} at most")));
    }
    if let Some(ratio) = real_time_ratio.filter(|_| !run.description().time.is_unitless) {
        ui.label(theme::muted(format!("Playing at {} × real time", format_number(ratio))));
    }
}

fn show_input(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let Some(path) = &scene.input else { return };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let file = |ui: &mut Ui| drop(ui.add(egui::Label::new(name).truncate()).on_hover_text(path.display().to_string()));
    egui::Sides::new().shrink_left().show(ui, file, |ui| {
        if ui.small_button("Close file").on_hover_text("Go back to the built-in input").clicked() {
            requests.push(Request::CloseInput);
        }
    });
    if scene.is_sized_by_input() {
        let size = format!("{} {}", format_count(run.description().size as u64), scene.simulation.info().items);
        egui::Sides::new().show(
            ui,
            |ui| drop(ui.label(theme::muted(size))),
            |ui| {
                if ui.small_button("Inspect").on_hover_text("What the file holds, and what loading mended").clicked() {
                    requests.push(Request::Inspect);
                }
            },
        );
    }
}

fn show_size(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let info = scene.simulation.info();
    let label = theme::sentence(info.items);
    let [least, most] = if run.description().time.converges { SLID_PROBLEMS } else { SLID_SIZES };
    let row = NumberRow {
        label: label.trim_end_matches('.'),
        unit: "",
        help: "About how many to simulate. Changing it starts the run over; [ and ] halve and double it.",
        range: info.min_size.max(least) as f64..=scene.sweep_sizes.map_or(0, |[_, largest]| largest).max(most) as f64,
        is_whole: true,
        is_live: false,
    };
    let shown = if scene.size == run.scene().size { run.description().size as u64 } else { scene.size };
    requests.extend(row.show(ui, shown as f64).map(|size| Command::Resize(size as u64).into()));
}

fn show_params(ui: &mut Ui, scene: &Scene, run: &Run, place: Place, requests: &mut Vec<Request>) {
    let moved = &run.description().panels.param_places;
    let place_of =
        |spec: &ParamSpec| moved.iter().find(|(key, _)| *key == spec.key).map_or(spec.place, |(_, place)| *place);
    for (spec, value) in scene.params.iter().filter(|(spec, _)| place_of(spec) == place) {
        let edited = controls::param(ui, spec, value, run.setup().analysis().automatic_value(spec.key, &scene.params));
        requests.extend(edited.map(|text| Command::SetParam { key: spec.key, text }.into()));
    }
}

fn show_tools(ui: &mut Ui, viewport: &mut Viewport, tools: &[Tool]) {
    if tools.is_empty() {
        return;
    }
    theme::section(ui, "Tool");
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(1.0, 2.0);
        for (index, tool) in tools.iter().enumerate() {
            ui.selectable_value(&mut viewport.tool, Some(index), tool.label).on_hover_text(tool.help);
        }
        ui.selectable_value(&mut viewport.tool, None, "Orbit").on_hover_text("Dragging anywhere turns the view.");
    });
    if viewport.tool.is_none_or(|tool| !tools[tool].gesture.has_brush()) {
        return;
    }
    let help = "The tool's radius, as a share of the scene's.";
    let row = NumberRow { label: "Radius", unit: "", help, range: 0.01..=0.4, is_whole: false, is_live: true };
    viewport.brush = row.show(ui, viewport.brush).filter(|radius| *radius > 0.0).unwrap_or(viewport.brush);
}

fn show_undo(ui: &mut Ui, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    let tools = run.scene().simulation.info().tools;
    if !tools.iter().any(|tool| tool.gesture.acts()) && !run_view.can_undo && !run_view.can_redo {
        return;
    }
    ui.horizontal(|ui| {
        let mut button = |label: &str, is_enabled: bool, help: &str, command: Command| {
            if ui.add_enabled(is_enabled, egui::Button::new(label).small()).on_hover_text(help).clicked() {
                requests.push(command.into());
            }
        };
        button("Undo", run_view.can_undo, &Shortcut::Undo.tooltip(), Command::Undo);
        button("Redo", run_view.can_redo, &Shortcut::Redo.tooltip(), Command::Redo);
        if tools.iter().any(|tool| tool.paints) {
            button("Clear paint", run.scene().timeline.has_paint(), "Start over with no paint", Command::ClearPaint);
        }
    });
}

fn show_playback(ui: &mut Ui, pace: f64, current: Playback, requests: &mut Vec<Request>) {
    let mut playback = current;
    let help = format!("Times the scene's own pace, which advances its time by {} a second.", format_number(pace));
    let row =
        NumberRow { label: "Time scale", unit: "×", help: &help, range: 0.05..=50.0, is_whole: false, is_live: true };
    let multiplier = ui.add_enabled_ui(!playback.flat_out, |ui| row.show(ui, playback.multiplier)).inner;
    playback.multiplier = multiplier.filter(|multiplier| *multiplier > 0.0).unwrap_or(playback.multiplier);
    ui.horizontal(|ui| {
        ui.checkbox(&mut playback.flat_out, "Flat out").on_hover_text("Step as fast as the backend can.");
        ui.checkbox(&mut playback.looping, "Loop").on_hover_text("Start over at the scene's end.");
    });
    requests.extend((playback != current).then(|| Command::SetPlayback(playback).into()));
}
