//! The left panel: what is simulated, the tool, how it is coloured, and how fast it plays.

use egui::Ui;

use super::controls::{self, NumberRow};
use super::keys::Shortcut;
use super::request::Request;
use super::viewport::Viewport;
use super::{formula_box, look_panel, theme};
use crate::controller::{Command, RunView};
use crate::model::{ParamKind, ParamSpec, Place, Scene, Tool, format_number, format_size};
use crate::player::{Playback, Player};
use crate::run::Run;

/// The ends of the size slider. Other sizes can be typed.
const SIZE_SLIDER_ENDS: [u64; 2] = [100, 2_000_000];
/// The ends of the size slider for a solver, whose size is a number of whole problems.
const PROBLEM_COUNT_SLIDER_ENDS: [u64; 2] = [1, 2000];

pub fn show(ui: &mut Ui, viewport: &mut Viewport, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    let scene = scene_to_show(run, run_view);

    theme::section(ui, "Scene");
    show_input_file(ui, scene, run, requests);
    show_editor_buttons(ui, scene, run, requests);
    if scene.size_override().is_none() {
        show_size(ui, scene, run, requests);
    }
    show_params(ui, scene, run, Place::Main, requests);
    show_more_params(ui, scene, run, requests);

    show_tools(ui, viewport, scene.simulation.info().tools, &run.description().panels.hidden_tools);
    show_undo(ui, run, run_view, requests);

    theme::section(ui, "Look");
    look_panel::show(ui, &mut viewport.look, run);

    if run.description().time.last_step.is_none() {
        theme::section(ui, "Playback");
        show_playback(ui, Player::natural_pace(run), run_view.playback, requests);
    }
}

/// Shows the buttons that open the dialogs of the columns and of the layout, where the scene has those.
fn show_editor_buttons(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let has_tables = !run.description().input.tables.is_empty();
    let takes_layout = scene.simulation.info().takes_layout;
    if !has_tables && !takes_layout {
        return;
    }
    ui.horizontal(|ui| {
        let help = "What each column of a table was taken for, and which were ignored";
        if has_tables && ui.small_button("Columns…").on_hover_text(help).clicked() {
            requests.push(Request::ChooseColumns);
        }
        let help = "What the scene places where, as its file says it. Applying a change starts the run over";
        if takes_layout && ui.small_button("Layout…").on_hover_text(help).clicked() {
            requests.push(Request::EditLayout);
        }
    });
}

/// The running scene, or the edited version of it while that is being built, so that no slider jumps back.
pub(super) fn scene_to_show<'a>(run: &'a Run, run_view: &RunView<'a>) -> &'a Scene {
    let running = run.scene();
    let Some(edited) = run_view.scene else { return running };
    let is_same_scene = edited.name == running.name && edited.simulation.info().name == running.simulation.info().name;
    if is_same_scene { edited } else { running }
}

/// Shows the name of the scene's input file, if it has one, and the size if the file decides that.
fn show_input_file(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let Some(path) = &scene.input else { return };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (_, close_button) = egui::Sides::new().shrink_left().show(
        ui,
        |ui| ui.add(egui::Label::new(name).truncate()).on_hover_text(path.display().to_string()),
        |ui| ui.small_button("Close file").on_hover_text("Go back to the built-in input"),
    );
    if close_button.clicked() {
        requests.push(Request::CloseInput);
    }

    if scene.is_sized_by_input() {
        let size = format_size(run.description().size as u64, run.items());
        let (_, inspect_button) = egui::Sides::new().show(
            ui,
            |ui| ui.label(theme::muted(size)),
            |ui| ui.small_button("Inspect").on_hover_text("What the file holds, and what loading repaired"),
        );
        if inspect_button.clicked() {
            requests.push(Request::Inspect);
        }
    }
}

fn show_size(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let info = scene.simulation.info();
    let [default_min, default_max] =
        if run.description().time.converges { PROBLEM_COUNT_SLIDER_ENDS } else { SIZE_SLIDER_ENDS };
    let max_sweep_size = scene.sweep_sizes.map_or(0, |[_, max]| max);
    let label = theme::sentence(run.items());
    let row = NumberRow {
        label: label.trim_end_matches('.'),
        unit: "",
        help: "About how many to simulate. Changing it starts the run over; [ and ] halve and double it.",
        range: info.min_size.max(default_min) as f64..=max_sweep_size.max(default_max) as f64,
        is_integer: true,
        is_live: false,
    };

    // The size that was built may differ from the size that was asked for, and is shown once it is known.
    let current = if scene.size == run.scene().size { run.description().size as u64 } else { scene.size };
    if let Some(size) = row.show(ui, current as f64) {
        requests.push(Command::Resize(size as u64).into());
    }
}

/// Shows an editor for each parameter that belongs in `place`. The run's description can override where one belongs.
pub(super) fn show_params(ui: &mut Ui, scene: &Scene, run: &Run, place: Place, requests: &mut Vec<Request>) {
    let overrides = &run.description().panels.param_places;
    let place_of = |spec: &ParamSpec| match overrides.iter().find(|(key, _)| *key == spec.key) {
        Some(&(_, place)) => place,
        None => spec.place,
    };
    for (spec, value) in scene.params.iter().filter(|(spec, _)| place_of(spec) == place) {
        let automatic_value = run.setup().analysis().automatic_value(spec.key, &scene.params);
        let check = |text: &str| {
            let mut params = scene.params.clone();
            params.set(spec.key, text)?;
            run.setup().check_params(&params)
        };
        let edited = match spec.kind {
            ParamKind::Formula => formula_box::show(ui, spec, &value.to_string(), check),
            _ => controls::param_editor(ui, spec, value, automatic_value),
        };
        if let Some(text) = edited {
            requests.push(Command::SetParam { key: spec.key, text }.into());
        }
    }
}

/// Shows the folded section with the other parameters, and the notes and warnings about the input.
fn show_more_params(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let input = &run.description().input;
    let has_notes = !input.notes.is_empty() || !input.warnings.is_empty();
    let has_folded_params = scene.params.iter().any(|(spec, _)| spec.place == Place::Folded);
    if !has_notes && !has_folded_params {
        return;
    }

    ui.collapsing("More parameters", |ui| {
        show_params(ui, scene, run, Place::Folded, requests);
        for note in input.notes.iter().chain(&input.warnings) {
            ui.label(theme::muted(theme::sentence(note)));
        }
    });
}

/// Shows a button for each tool that is not `hidden`, and the brush's radius if the chosen tool has one.
fn show_tools(ui: &mut Ui, viewport: &mut Viewport, tools: &[Tool], hidden: &[usize]) {
    if tools.is_empty() {
        return;
    }
    viewport.tool.take_if(|tool| hidden.contains(tool));
    theme::section(ui, "Tool");
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(1.0, 2.0);
        for (index, tool) in tools.iter().enumerate().filter(|(index, _)| !hidden.contains(index)) {
            ui.selectable_value(&mut viewport.tool, Some(index), tool.label).on_hover_text(tool.help);
        }
        ui.selectable_value(&mut viewport.tool, None, "Orbit").on_hover_text("Dragging anywhere turns the view.");
    });

    let has_brush = viewport.tool.is_some_and(|tool| tools[tool].gesture.has_brush());
    if !has_brush {
        return;
    }
    let help = "The tool's radius, as a share of the scene's.";
    let row = NumberRow { label: "Radius", unit: "", help, range: 0.01..=0.4, is_integer: false, is_live: true };
    if let Some(fraction) = row.show(ui, viewport.brush_fraction)
        && fraction > 0.0
    {
        viewport.brush_fraction = fraction;
    }
}

/// Shows Undo, Redo and Clear paint, unless the scene has nothing that could be undone.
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

/// Shows the playback controls. `natural_pace` is the simulated time per wall second at a playing speed of 1.
fn show_playback(ui: &mut Ui, natural_pace: f64, current: Playback, requests: &mut Vec<Request>) {
    let mut edited = current;

    let help =
        format!("Times the scene's own pace, which advances its time by {} a second.", format_number(natural_pace));
    let row = NumberRow {
        label: "Playing speed",
        unit: "×",
        help: &help,
        range: 0.05..=50.0,
        is_integer: false,
        is_live: true,
    };
    if let Some(multiplier) = ui.add_enabled_ui(!current.flat_out, |ui| row.show(ui, current.multiplier)).inner
        && multiplier > 0.0
    {
        edited.multiplier = multiplier;
    }
    ui.horizontal(|ui| {
        ui.checkbox(&mut edited.flat_out, "Flat out").on_hover_text("Step as fast as the backend can.");
        ui.checkbox(&mut edited.looping, "Loop").on_hover_text("Start over at the scene's end.");
    });

    if edited != current {
        requests.push(Command::SetPlayback(edited).into());
    }
}
