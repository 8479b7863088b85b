//! The top bar: scenes, files, playback and the clock.

use egui::{Align, Button, Layout, RichText, Ui, vec2};

use super::keys::Shortcut;
use super::menu::Menu;
use super::request::{PathPurpose, Request};
use super::status::Status;
use super::theme;
use crate::model::{Scene, format_number};
use crate::run::Run;

/// A scene's button is about as wide as its title and this many more letters.
const BUTTON_PADDING_LETTERS: usize = 3;
/// The rough width of a letter on a button, in points.
const LETTER_WIDTH: f32 = 7.0;
/// The width that the scenes leave for the other buttons and the clock, in points.
const RESERVED_WIDTH: f32 = 680.0;
const LIST_WIDTH: f32 = 104.0;
const MIN_FAMILY_COLUMN_WIDTH: f32 = 90.0;
/// The button is this wide whether it says "Play" or "Pause", so that its neighbours stay put.
const PAUSE_BUTTON_WIDTH: f32 = 56.0;
const MAX_CLOCK_DECIMALS: f64 = 3.0;
/// With a step shorter than this many seconds, the clock shows significant digits rather than fixed decimals.
const MIN_STEP_FOR_FIXED_DECIMALS: f64 = 1e-5;

/// Shows the bar. Returns the shortcut whose button or menu entry was clicked.
pub fn show(ui: &mut Ui, menu: &Menu, status: Status, requests: &mut Vec<Request>) -> Option<Shortcut> {
    let mut clicked_entry = None;
    let mut clicked_button = None;
    let mut button = |ui: &mut Ui, label: &str, min_width: f32, shortcut: Shortcut| {
        if ui.add(Button::new(label).min_size(vec2(min_width, 0.0))).on_hover_text(shortcut.tooltip()).clicked() {
            clicked_button = Some(shortcut);
        }
    };

    ui.horizontal(|ui| {
        ui.label(RichText::new("Tandem").heading());
        ui.add_space(10.0);
        show_scenes(ui, status, requests);

        ui.separator();
        button(ui, "Open…", 0.0, Shortcut::AskForPath(PathPurpose::Open));
        button(ui, "Export…", 0.0, Shortcut::AskForPath(PathPurpose::Export));
        clicked_entry = menu.show(ui, requests);

        ui.separator();
        let pause_label = if status.run_view.playback.paused { "Play" } else { "Pause" };
        button(ui, pause_label, PAUSE_BUTTON_WIDTH, Shortcut::Pause);
        button(ui, "Step", 0.0, Shortcut::Step);
        button(ui, "Reset", 0.0, Shortcut::Reset);

        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            button(ui, "?", 0.0, Shortcut::Help);
            show_clock(ui, status);
        });
    });
    clicked_button.or(clicked_entry)
}

/// Shows some scenes as buttons, and all of them in a drop-down list with a column for each family.
fn show_scenes(ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
    let is_current = |scene: &Scene| status.run_view.scene.is_some_and(|current| current.name == scene.name);
    let mut scene_button = |ui: &mut Ui, scene: &Scene| {
        if ui.selectable_label(is_current(scene), &scene.title).on_hover_text(&scene.about).clicked() {
            requests.push(Request::Open(scene.name.clone().into()));
        }
    };

    let on_bar = scenes_that_fit(status.scenes, ui.available_width() - LIST_WIDTH - RESERVED_WIDTH);
    for scene in &on_bar {
        scene_button(ui, scene);
    }

    // The list names the current scene if no button does.
    let is_current_on_bar = on_bar.iter().any(|scene| is_current(scene));
    let title = match status.scenes.iter().find(|scene| is_current(scene)) {
        Some(current) if !is_current_on_bar => current.title.as_str(),
        _ => "More",
    };
    let list =
        egui::ComboBox::from_id_salt("scenes").width(LIST_WIDTH).height(f32::INFINITY).truncate().selected_text(title);
    let show_columns = |ui: &mut Ui| {
        for scenes in status.scenes.chunk_by(|a, b| family(a) == family(b)) {
            ui.vertical(|ui| {
                ui.set_min_width(MIN_FAMILY_COLUMN_WIDTH);
                theme::section(ui, family(&scenes[0]));
                for scene in scenes {
                    scene_button(ui, scene);
                }
            });
        }
    };
    let show_list = |ui: &mut Ui| list.show_ui(ui, |ui| ui.horizontal_top(show_columns)).response;
    let response = ui.allocate_ui(vec2(LIST_WIDTH, ui.available_height()), show_list).inner;
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::ComboBox, true, "More scenes"));
}

/// The showcase scenes whose buttons fit in `width`, in the order of `scenes`. Every family gets a button before any
/// gets two.
fn scenes_that_fit(scenes: &[Scene], width: f32) -> Vec<&Scene> {
    let showcase: Vec<&Scene> = scenes.iter().filter(|scene| scene.is_showcase).collect();
    let families = showcase.chunk_by(|a, b| family(a) == family(b));
    let mut by_rank: Vec<(usize, &&Scene)> = families.flat_map(|scenes| scenes.iter().enumerate()).collect();
    by_rank.sort_by_key(|(rank_in_family, _)| *rank_in_family);

    let mut remaining_width = width;
    let mut chosen_names = Vec::new();
    for (_, scene) in by_rank {
        remaining_width -= (scene.title.len() + BUTTON_PADDING_LETTERS) as f32 * LETTER_WIDTH;
        if remaining_width > 0.0 {
            chosen_names.push(&scene.name);
        }
    }
    scenes.iter().filter(|scene| chosen_names.contains(&&scene.name)).collect()
}

fn family(scene: &Scene) -> &'static str {
    scene.simulation.info().family
}

/// Shows, from right to left, the run's time and, while it plays in a window, its speed and the frame rate.
fn show_clock(ui: &mut Ui, status: Status) {
    let Some(run) = status.run_view.run else { return };
    show_figure(ui, 84.0, RichText::new(time_text(run)));
    if !status.run_view.is_playing {
        return;
    }

    if let Some(ratio) = status.live_real_time_ratio()
        && !run.description().time.is_unitless
    {
        show_figure(ui, 112.0, theme::muted(format!("{} × real time", format_number(ratio))));
    }
    if let Some(split) = status.frame_split {
        show_figure(ui, 44.0, theme::muted(format!("{:.0} fps", split.frames_per_second)));
    }
}

/// Shows `text` in a space of a fixed width, so that it does not jitter. It is left out if the bar is too narrow.
fn show_figure(ui: &mut Ui, width: f32, text: RichText) {
    if ui.available_width() >= width {
        ui.add_sized([width, ui.available_height()], egui::Label::new(text).extend());
    }
}

/// How far the run has come: a solver's iteration, or else the simulated time.
fn time_text(run: &Run) -> String {
    let time = &run.description().time;
    let decimals = (-time.step_time.log10()).ceil().clamp(0.0, MAX_CLOCK_DECIMALS) as usize;
    if run.is_solved() {
        "solved".to_owned()
    } else if time.converges {
        format!("iteration {}", run.step())
    } else if time.is_unitless {
        format!("t = {:.decimals$}", run.time())
    } else if time.step_time < MIN_STEP_FOR_FIXED_DECIMALS {
        format!("t = {} s", format_number(run.time()))
    } else {
        format!("t = {:.decimals$} s", run.time())
    }
}
