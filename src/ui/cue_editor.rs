//! The editor of a stop's cues: a row for each, with its time and what it does. The values are checked on saving.

use egui::{ComboBox, DragValue, TextEdit, Ui};

use crate::model::{CameraPose, Cue, CueAction, RaceSettings, Scene, TourStop};
use crate::select::{Backend, Policy};

/// A new cue comes this many seconds after the last.
const SECONDS_BETWEEN_CUES: f64 = 5.0;

/// The words that a cue's row begins with, and that name it in the list of those that can be added.
fn verb(action: &CueAction) -> &'static str {
    match action {
        CueAction::Backend(_) => "switch the backend to",
        CueAction::Race(Some(_)) => "race",
        CueAction::Race(None) => "end the race",
        CueAction::Size(_) => "change the size to",
        CueAction::Param { .. } => "set a parameter",
        CueAction::ReadBack(_) => "read back every step",
        CueAction::Compare => "compare the backends",
        CueAction::Crossover => "show the crossover",
        CueAction::Why => "show where the time goes",
        CueAction::Camera { .. } => "move the camera to",
        CueAction::Caption(_) => "change the caption to",
    }
}

/// One of each kind of action, with values that suit `scene`. A move goes to `camera`.
fn new_actions(scene: &Scene, camera: CameraPose) -> Vec<CueAction> {
    let mut actions = vec![
        CueAction::Backend(Policy::Fixed(Backend::Gpu)),
        CueAction::Race(Some(RaceSettings::default())),
        CueAction::Race(None),
    ];
    actions.extend(scene.size_override().is_none().then_some(CueAction::Size(2 * scene.size)));
    actions.extend(
        scene.params.iter().next().map(|(spec, value)| CueAction::Param { key: spec.key, text: value.to_string() }),
    );
    actions.extend([
        CueAction::Camera { pose: camera, seconds: Cue::DEFAULT_MOVE_SECONDS },
        CueAction::Caption(String::new()),
        CueAction::Crossover,
        CueAction::Why,
        CueAction::Compare,
        CueAction::ReadBack(true),
    ]);
    actions
}

/// Shows the cues of `stop`, and a menu that adds one. A new move of the camera goes to `camera`.
pub fn show(ui: &mut Ui, stop: &mut TourStop, camera: CameraPose) {
    let mut index = 0;
    stop.cues.retain_mut(|cue| {
        index += 1;
        let is_removed = ui.push_id(index, |ui| ui.horizontal(|ui| show_cue(ui, cue, &stop.scene)).inner).inner;
        !is_removed
    });

    ui.menu_button("Add a cue…", |ui| {
        for action in new_actions(&stop.scene, camera) {
            if ui.button(verb(&action).trim_end_matches(" to")).clicked() {
                let at = stop.cues.last().map_or(0.0, |last| last.at + SECONDS_BETWEEN_CUES);
                stop.cues.push(Cue { at, action });
                stop.seconds = stop.seconds.max(at + SECONDS_BETWEEN_CUES);
            }
        }
    });
}

/// Shows one cue's row. Returns whether the user has removed it.
fn show_cue(ui: &mut Ui, cue: &mut Cue, scene: &Scene) -> bool {
    let is_removed = ui.small_button("Remove").clicked();
    let label = ui.label("At");
    ui.add(DragValue::new(&mut cue.at).speed(0.1).suffix(" s")).labelled_by(label.id);
    ui.label(verb(&cue.action));

    match &mut cue.action {
        CueAction::Backend(policy) => {
            let fixed = Backend::ALL.map(|backend| (backend.label(), Policy::Fixed(backend)));
            for (label, option) in fixed.into_iter().chain([("Rules", Policy::Rules), ("Auto", Policy::Auto)]) {
                ui.selectable_value(policy, option, label);
            }
        }
        CueAction::Race(Some(settings)) => show_race(ui, settings),
        CueAction::Size(size) => {
            let suffix = format!(" {}", scene.simulation.info().items);
            ui.add(DragValue::new(size).speed(100.0).suffix(suffix));
        }
        CueAction::Param { key, text } => show_param(ui, key, text, scene),
        CueAction::ReadBack(is_on) => {
            ui.checkbox(is_on, "on");
        }
        CueAction::Camera { pose, seconds } => show_camera(ui, pose, seconds),
        CueAction::Caption(caption) => {
            ui.add(TextEdit::singleline(caption).desired_width(f32::INFINITY));
        }
        CueAction::Race(None) | CueAction::Compare | CueAction::Crossover | CueAction::Why => {}
    }
    is_removed
}

fn show_race(ui: &mut Ui, settings: &mut RaceSettings) {
    for backend in Backend::ALL {
        if ui.checkbox(&mut settings.has_lane(backend), backend.label()).clicked() {
            *settings = settings.with_lane_toggled(backend).unwrap_or(*settings);
        }
    }
    ui.checkbox(&mut settings.same_step, "at the same step");
}

fn show_param(ui: &mut Ui, key: &mut &'static str, text: &mut String, scene: &Scene) {
    let label = scene.params.iter().find(|(spec, _)| spec.key == *key).map_or(*key, |(spec, _)| spec.label);
    ComboBox::from_id_salt("parameter").selected_text(label).show_ui(ui, |ui| {
        for (spec, value) in scene.params.iter() {
            if ui.selectable_value(key, spec.key, spec.label).on_hover_text(spec.help).changed() {
                *text = value.to_string();
            }
        }
    });
    ui.label("to");
    ui.add(TextEdit::singleline(text).desired_width(90.0));
}

fn show_camera(ui: &mut Ui, pose: &mut CameraPose, seconds: &mut f64) {
    ui.add(DragValue::new(&mut pose.yaw).suffix("° round"));
    ui.add(DragValue::new(&mut pose.pitch).suffix("° up"));
    let mut zoom = pose.zoom.unwrap_or(1.0);
    if ui.add(DragValue::new(&mut zoom).speed(0.01).prefix("zoom ")).changed() {
        pose.zoom = Some(zoom);
    }
    ui.label("in");
    ui.add(DragValue::new(seconds).speed(0.1).suffix(" s"));
}
