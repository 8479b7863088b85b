//! The top bar: scenes, files, playback and the clock.

use egui::{Align, Button, Layout, RichText, Ui, vec2};

use super::dialogs::Purpose;
use super::keys::Shortcut;
use super::{Panels, Request, Status, theme};
use crate::model::format_number;

pub fn show(ui: &mut Ui, panels: &mut Panels, status: Status, requests: &mut Vec<Request>) {
    let mut clicked = None;
    let mut button = |ui: &mut Ui, label: &str, width: f32, shortcut: Shortcut| {
        if ui.add(Button::new(label).min_size(vec2(width, 0.0))).on_hover_text(shortcut.tooltip()).clicked() {
            clicked = Some(shortcut);
        }
    };
    ui.horizontal(|ui| {
        ui.label(RichText::new("Tandem").heading().color(egui::Color32::WHITE));
        ui.add_space(10.0);
        for scene in status.scenes {
            let is_current = status.runner.scene().is_some_and(|current| current.name == scene.name);
            if ui.selectable_label(is_current, &scene.title).on_hover_text(&scene.about).clicked() {
                requests.push(Request::Open(scene.name.clone().into()));
            }
        }
        ui.separator();
        button(ui, "Open…", 0.0, Shortcut::Ask(Purpose::Open));
        button(ui, "Export…", 0.0, Shortcut::Ask(Purpose::Export));
        ui.separator();
        button(ui, if status.runner.playback().paused { "Play" } else { "Pause" }, 56.0, Shortcut::Pause);
        button(ui, "Step", 0.0, Shortcut::Step);
        button(ui, "Reset", 0.0, Shortcut::Reset);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            button(ui, "?", 0.0, Shortcut::Help);
            show_clock(ui, status);
        });
    });
    if let Some(shortcut) = clicked {
        shortcut.perform(panels, status, requests);
    }
}

/// From right to left, each figure in a space of its own so that none jitters. A narrow window drops the leftmost.
fn show_clock(ui: &mut Ui, status: Status) {
    let Some(run) = status.runner.run() else { return };
    let is_live = status.frame_split.is_some() && !status.runner.playback().paused;
    let ratio = status.runner.real_time_ratio().filter(|_| is_live);
    let frame_rate = status.frame_split.filter(|_| is_live).map(|split| split.frames_per_second);
    let decimals = if run.setup.outline().step_time < 1e-3 { 3 } else { 2 };
    let figures = [
        (84.0, Some(RichText::new(format!("t = {:.decimals$} s", run.time())))),
        (112.0, ratio.map(|ratio| theme::muted(format!("{} × real time", format_number(ratio))))),
        (44.0, frame_rate.map(|rate| theme::muted(format!("{rate:.0} fps")))),
    ];
    for (width, text) in figures {
        if let Some(text) = text.filter(|_| ui.available_width() >= width) {
            ui.add_sized([width, ui.available_height()], egui::Label::new(text).extend());
        }
    }
}
