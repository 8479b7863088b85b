//! The left panel: what is simulated, how fast it plays, how it is coloured, and the tool.

use egui::{DragValue, RichText, Ui};

use super::controls::{self, NumberRow};
use super::viewport::Viewport;
use super::{Request, theme};
use crate::model::{Gauge, ParamSpec, Place, Scene, Tool, format_number};
use crate::runner::{Command, Playback, Run, Runner};
use crate::select::grouped;
use crate::view::{ColourMap, Look};

/// The size slider ends here. Larger sizes can be typed.
const LARGEST_SLID_SIZE: f64 = 2e6;

pub fn show(ui: &mut Ui, viewport: &mut Viewport, run: &Run, runner: &Runner, requests: &mut Vec<Request>) {
    // While a changed scene is being built, its values are shown, so that no slider jumps back.
    let scene = runner.scene().filter(|scene| scene.name == run.scene.name).unwrap_or(&run.scene);
    theme::section(ui, "Scene");
    show_input(ui, scene, run, requests);
    if !scene.is_sized_by_input() {
        show_size(ui, scene, run, requests);
    }
    show_params(ui, scene, run, Place::Main, requests);
    ui.collapsing("More parameters", |ui| {
        show_params(ui, scene, run, Place::Folded, requests);
        for note in run.setup.outline().notes.iter().chain(&run.setup.outline().warnings) {
            ui.label(theme::muted(theme::sentence(note)));
        }
    });
    theme::section(ui, "Look");
    show_look(ui, &mut viewport.look, run);
    show_tools(ui, viewport, scene.simulation.info().tools);
    theme::section(ui, "Playback");
    show_playback(ui, scene, runner.playback(), requests);
}

/// The scene's gauges, and how fast it plays.
pub fn show_readings(ui: &mut Ui, run: &Run, real_time_ratio: Option<f64>) {
    for Gauge { label, series, factor, unit } in &run.setup.outline().gauges {
        let values = run.series.rows().iter().map(|row| factor * row[1 + series]);
        let (now, highest) = (values.clone().next_back().unwrap_or(0.0), values.fold(0.0, f64::max));
        ui.label(theme::muted(format!("{label}: {now:.1}{unit} now, {highest:.1}{unit} at most")));
    }
    if let Some(ratio) = real_time_ratio {
        ui.label(theme::muted(format!("Playing at {} × real time", format_number(ratio))));
    }
}

fn show_input(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let Some(path) = &scene.input else { return };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let file = |ui: &mut Ui| drop(ui.add(egui::Label::new(name).truncate()).on_hover_text(path.display().to_string()));
    egui::Sides::new().shrink_left().show(ui, file, |ui| {
        if ui.small_button("Close file").on_hover_text("Go back to the built-in input").clicked() {
            let mut built_in = scene.clone();
            built_in.input = None;
            requests.push(Command::Open(Box::new(built_in)).into());
        }
    });
    if scene.is_sized_by_input() {
        ui.label(theme::muted(format!(
            "{} {}",
            grouped(run.setup.outline().size as u64),
            scene.simulation.info().items
        )));
    }
}

fn show_size(ui: &mut Ui, scene: &Scene, run: &Run, requests: &mut Vec<Request>) {
    let info = scene.simulation.info();
    let label = theme::sentence(info.items);
    let row = NumberRow {
        label: label.trim_end_matches('.'),
        unit: "",
        help: "About how many to simulate. Changing it starts the run over; [ and ] halve and double it.",
        range: info.smallest_size.max(100) as f64..=LARGEST_SLID_SIZE,
        is_whole: true,
        is_live: false,
    };
    let shown = if scene.size == run.scene.size { run.setup.outline().size as u64 } else { scene.size };
    requests.extend(row.show(ui, shown as f64).map(|size| Command::Resize(size as u64).into()));
}

fn show_params(ui: &mut Ui, scene: &Scene, run: &Run, place: Place, requests: &mut Vec<Request>) {
    let moved = &run.setup.outline().param_places;
    let place_of =
        |spec: &ParamSpec| moved.iter().find(|(key, _)| *key == spec.key).map_or(spec.place, |(_, place)| *place);
    for (spec, value) in scene.params.iter().filter(|(spec, _)| place_of(spec) == place) {
        requests.extend(controls::param(ui, spec, value).map(|text| Command::SetParam { key: spec.key, text }.into()));
    }
}

fn show_tools(ui: &mut Ui, viewport: &mut Viewport, tools: &[Tool]) {
    if tools.is_empty() {
        return;
    }
    theme::section(ui, "Tool");
    ui.horizontal(|ui| {
        for (index, tool) in tools.iter().enumerate() {
            ui.selectable_value(&mut viewport.tool, Some(index), tool.label).on_hover_text(tool.help);
        }
        ui.selectable_value(&mut viewport.tool, None, "Orbit").on_hover_text("Dragging anywhere turns the view.");
    });
    if viewport.tool.is_none() {
        return;
    }
    let help = "The tool's radius, as a share of the scene's.";
    let row = NumberRow { label: "Radius", unit: "", help, range: 0.01..=0.4, is_whole: false, is_live: true };
    viewport.brush = row.show(ui, viewport.brush).filter(|radius| *radius > 0.0).unwrap_or(viewport.brush);
}

fn show_playback(ui: &mut Ui, scene: &Scene, current: Playback, requests: &mut Vec<Request>) {
    let mut playback = current;
    let help = format!("Times the scene's own pace of {} simulated seconds a second.", format_number(scene.pace));
    let row =
        NumberRow { label: "Time scale", unit: "×", help: &help, range: 0.05..=50.0, is_whole: false, is_live: true };
    let multiplier = ui.add_enabled_ui(!playback.flat_out, |ui| row.show(ui, playback.multiplier)).inner;
    playback.multiplier = multiplier.unwrap_or(playback.multiplier);
    ui.horizontal(|ui| {
        ui.checkbox(&mut playback.flat_out, "Flat out").on_hover_text("Step as fast as the backend can.");
        ui.checkbox(&mut playback.looping, "Loop").on_hover_text("Start over at the scene's end.");
    });
    requests.extend((playback != current).then(|| Command::SetPlayback(playback).into()));
}

fn show_look(ui: &mut Ui, look: &mut Look, run: &Run) {
    let outline = run.setup.outline();
    if outline.fields.len() > 1 || outline.natural_look.is_some() {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            ui.spacing_mut().button_padding.x = 4.0;
            if let Some(label) = outline.natural_look {
                look.is_natural |= ui.selectable_label(look.is_natural, RichText::new(label).size(13.0)).clicked();
            }
            for (index, field) in outline.fields.iter().enumerate() {
                if ui
                    .selectable_label(!look.is_natural && look.field == index, RichText::new(field.label).size(13.0))
                    .clicked()
                {
                    *look = Look { lighting: look.lighting, ..Look::of(index, field) };
                }
            }
        });
    }
    if look.is_natural {
        return;
    }
    let maps = ColourMap::ALL.map(|map| format!("{map:?}"));
    if let Some(map) = controls::choice(ui, "Map", &maps, look.colour_map as usize) {
        look.colour_map = ColourMap::ALL[map];
    }
    ui.horizontal(|ui| {
        let label = ui
            .label("Range")
            .on_hover_text("The values at the two ends of the map. Choosing a field restores its own.");
        let [mut low, mut high] = look.range;
        let speed = (high - low) / 200.0;
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.add(DragValue::new(&mut high).speed(speed).update_while_editing(false)).labelled_by(label.id);
            ui.label(theme::muted("to"));
            ui.add(DragValue::new(&mut low).speed(speed).update_while_editing(false)).labelled_by(label.id);
        });
        if low < high && (high - low).is_finite() {
            look.range = [low, high];
        }
    });
    ui.checkbox(&mut look.lighting, "Lighting").on_hover_text("Without it, colours match the legend exactly.");
}
