//! The top bar: scenes, files, playback and the clock.

use egui::{Align, Button, Layout, RichText, Ui, vec2};

use super::clock::time_text;
use super::keys::Shortcut;
use super::menu::Menu;
use super::request::{PathPurpose, Request};
use super::status::Status;
use super::theme;
use crate::model::{Scene, format_number};

/// A scene's button is about as wide as its title and this many more letters.
const BUTTON_PADDING_LETTERS: usize = 3;
/// The rough width of a letter on a button, in points.
const LETTER_WIDTH: f32 = 7.0;
/// The width that the scenes leave for the other buttons and the clock, in points.
const RESERVED_WIDTH: f32 = 784.0;
/// The button is this wide whether it says "Play" or "Pause", so that its neighbours stay put.
const PAUSE_BUTTON_WIDTH: f32 = 56.0;

/// Shows the bar. Returns the shortcut whose button or menu entry was clicked.
pub fn show(ui: &mut Ui, menu: &mut Menu, status: Status, requests: &mut Vec<Request>) -> Option<Shortcut> {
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
        button(ui, "All scenes…", 0.0, Shortcut::Gallery);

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

/// Shows a button for each scene that there is room for.
fn show_scenes(ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
    for scene in scenes_that_fit(status.scenes, ui.available_width() - RESERVED_WIDTH) {
        let is_current = status.run_view.scene.is_some_and(|current| current.name == scene.name);
        if ui.selectable_label(is_current, &scene.title).on_hover_text(&scene.about).clicked() {
            requests.push(Request::Open(scene.name.clone().into()));
        }
    }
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
    if let Some(whole_ms) = status.frames.map(|frames| frames.latest().whole_ms).filter(|ms| *ms > 0.0) {
        show_figure(ui, 44.0, theme::muted(format!("{:.0} fps", 1e3 / whole_ms)));
    }
}

/// Shows `text` in a space of a fixed width, so that it does not jitter. It is left out if the bar is too narrow.
fn show_figure(ui: &mut Ui, width: f32, text: RichText) {
    if ui.available_width() >= width {
        ui.add_sized([width, ui.available_height()], egui::Label::new(text).extend());
    }
}
