//! The top bar's menu: all that has no button of its own.

use std::path::PathBuf;

use egui::{Button, Ui};

use super::keys::Shortcut;
use super::{Panels, Purpose, Request};

/// A submenu of files to open.
fn show_files(ui: &mut Ui, title: &str, paths: &[PathBuf], requests: &mut Vec<Request>) {
    ui.add_enabled_ui(!paths.is_empty(), |ui| {
        ui.menu_button(title, |ui| {
            for path in paths {
                let button = ui.button(path.file_name().unwrap_or_default().to_string_lossy());
                if button.on_hover_text(path.display().to_string()).clicked() {
                    requests.push(Request::Open(path.clone()));
                }
            }
        });
    });
}

pub fn show(ui: &mut Ui, panels: &mut Panels, requests: &mut Vec<Request>) {
    ui.menu_button("Menu", |ui| {
        show_files(ui, "Open a recent file", &panels.recent_files, requests);
        show_files(ui, "Recover unsaved paint", &panels.unsaved_paint, requests);
        let tour = if panels.presentation.place.is_some() { "Leave the tour" } else { "Take the tour" };
        let theme = if panels.appearance.is_light { "Dark theme" } else { "Light theme" };
        let entries = [
            ("Save the scene…", Shortcut::Ask(Purpose::SaveScene)),
            ("Save a checkpoint…", Shortcut::Ask(Purpose::SaveCheckpoint)),
            ("Save a picture…", Shortcut::Picture),
            ("Present", Shortcut::Present),
            (tour, Shortcut::Tour),
            ("Add this view to a tour…", Shortcut::AddView),
            (theme, Shortcut::Theme),
        ];
        for (label, shortcut) in entries {
            if ui.add(Button::new(label).shortcut_text(shortcut.key_name())).clicked() {
                shortcut.perform(panels, requests);
            }
        }
    });
}
