//! The top bar: scenes, files, playback and the clock.

use egui::{Align, Button, Layout, RichText, Ui, vec2};

use super::dialogs::Purpose;
use super::keys::Shortcut;
use super::{Panels, Request, Status, menu, theme};
use crate::model::{Scene, format_number};

/// A scene's button is about as wide as its title and this many more letters, each this wide.
const BUTTON_LETTERS: usize = 3;
const LETTER_WIDTH: f32 = 7.0;
const ROOM_FOR_THE_REST: f32 = 680.0;
const LIST_WIDTH: f32 = 104.0;
const COLUMN_WIDTH: f32 = 90.0;

pub fn show(ui: &mut Ui, panels: &mut Panels, status: Status, requests: &mut Vec<Request>) {
    let mut clicked = None;
    let mut button = |ui: &mut Ui, label: &str, width: f32, shortcut: Shortcut| {
        if ui.add(Button::new(label).min_size(vec2(width, 0.0))).on_hover_text(shortcut.tooltip()).clicked() {
            clicked = Some(shortcut);
        }
    };
    ui.horizontal(|ui| {
        ui.label(RichText::new("Tandem").heading());
        ui.add_space(10.0);
        show_scenes(ui, status, requests);
        ui.separator();
        button(ui, "Open…", 0.0, Shortcut::Ask(Purpose::Open));
        button(ui, "Export…", 0.0, Shortcut::Ask(Purpose::Export));
        menu::show(ui, panels, requests);
        ui.separator();
        button(ui, if status.run_view.playback.paused { "Play" } else { "Pause" }, 56.0, Shortcut::Pause);
        button(ui, "Step", 0.0, Shortcut::Step);
        button(ui, "Reset", 0.0, Shortcut::Reset);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            button(ui, "?", 0.0, Shortcut::Help);
            show_clock(ui, status);
        });
    });
    if let Some(shortcut) = clicked {
        shortcut.perform(panels, requests);
    }
}

/// The showcase scenes whose buttons fit in `room`, in the order of `scenes`. Every family gets one before any gets two.
fn with_buttons(scenes: &[Scene], mut room: f32) -> Vec<&Scene> {
    let showcase: Vec<&Scene> = scenes.iter().filter(|scene| scene.is_showcase).collect();
    let families = showcase.chunk_by(|a, b| family(a) == family(b));
    let mut ranked: Vec<(usize, &&Scene)> = families.flat_map(|scenes| scenes.iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.retain(|(_, scene)| {
        room -= (scene.title.len() + BUTTON_LETTERS) as f32 * LETTER_WIDTH;
        room > 0.0
    });
    scenes.iter().filter(|scene| ranked.iter().any(|(_, chosen)| chosen.name == scene.name)).collect()
}

fn family(scene: &Scene) -> &'static str {
    scene.simulation.info().family
}

/// Some scenes as buttons, and all of them in a list with a column for each family.
fn show_scenes(ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
    let is_current = |scene: &Scene| status.run_view.scene.is_some_and(|current| current.name == scene.name);
    let mut button = |ui: &mut Ui, scene: &Scene| {
        if ui.selectable_label(is_current(scene), &scene.title).on_hover_text(&scene.about).clicked() {
            requests.push(Request::Open(scene.name.clone().into()));
        }
    };
    let shown = with_buttons(status.scenes, ui.available_width() - LIST_WIDTH - ROOM_FOR_THE_REST);
    shown.iter().for_each(|scene| button(ui, scene));

    let current = status.scenes.iter().find(|scene| is_current(scene));
    let title = current.filter(|_| !shown.iter().any(|scene| is_current(scene))).map_or("More", |scene| &scene.title);
    let list =
        egui::ComboBox::from_id_salt("scenes").width(LIST_WIDTH).height(f32::INFINITY).truncate().selected_text(title);
    let columns = |ui: &mut Ui| {
        for scenes in status.scenes.chunk_by(|a, b| family(a) == family(b)) {
            ui.vertical(|ui| {
                ui.set_min_width(COLUMN_WIDTH);
                theme::section(ui, family(&scenes[0]));
                scenes.iter().for_each(|scene| button(ui, scene));
            });
        }
    };
    let show_list = |ui: &mut Ui| list.show_ui(ui, |ui| ui.horizontal_top(columns)).response;
    let list = ui.allocate_ui(vec2(LIST_WIDTH, ui.available_height()), show_list).inner;
    list.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::ComboBox, true, "More scenes"));
}

/// From right to left, each figure in a space of its own so that none jitters. A narrow window drops the leftmost.
fn show_clock(ui: &mut Ui, status: Status) {
    let Some(run) = status.run_view.run else { return };
    let (is_live, description) = (status.frame_split.is_some() && status.run_view.is_playing, run.description());
    let ratio = status.run_view.real_time_ratio.filter(|_| is_live && !description.time.is_unitless);
    let frame_rate = status.frame_split.filter(|_| is_live).map(|split| split.frames_per_second);
    let decimals = (-description.time.step_time.log10()).ceil().clamp(0.0, 3.0) as usize;
    let time = match description.time.step_time {
        _ if run.is_solved() => "solved".to_owned(),
        _ if description.time.converges => format!("iteration {}", run.step()),
        _ if description.time.is_unitless => format!("t = {:.decimals$}", run.time()),
        ..1e-5 => format!("t = {} s", format_number(run.time())),
        _ => format!("t = {:.decimals$} s", run.time()),
    };
    let figures = [
        (84.0, Some(RichText::new(time))),
        (112.0, ratio.map(|ratio| theme::muted(format!("{} × real time", format_number(ratio))))),
        (44.0, frame_rate.map(|rate| theme::muted(format!("{rate:.0} fps")))),
    ];
    for (width, text) in figures {
        if let Some(text) = text.filter(|_| ui.available_width() >= width) {
            ui.add_sized([width, ui.available_height()], egui::Label::new(text).extend());
        }
    }
}
