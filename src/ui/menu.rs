//! The top bar's menu: all that has no button of its own.

use std::path::PathBuf;

use egui::{Button, Ui};

use super::keys::Shortcut;
use super::request::{PathPurpose, Request};
use crate::model::{Appearance, Choice, Quality};

/// What the menu's entries depend on.
pub struct Menu<'a> {
    pub recent_files: &'a [PathBuf],
    /// The latest copies of painted scenes that were never saved.
    pub unsaved_paint: &'a [PathBuf],
    pub is_touring: bool,
    pub appearance: &'a mut Appearance,
    /// The quality that the view is being drawn with.
    pub drawn_quality: Quality,
}

impl Menu<'_> {
    /// Shows the menu's button, and its entries while it is open. Returns the shortcut whose entry was clicked.
    pub fn show(&mut self, ui: &mut Ui, requests: &mut Vec<Request>) -> Option<Shortcut> {
        let entries = [
            ("Save the scene…", Shortcut::AskForPath(PathPurpose::SaveScene)),
            ("Save a checkpoint…", Shortcut::AskForPath(PathPurpose::SaveCheckpoint)),
            ("Export frames…", Shortcut::AskForPath(PathPurpose::ExportFrames)),
            ("Save a picture…", Shortcut::Picture),
            ("Record a video…", Shortcut::AskForPath(PathPurpose::Video)),
            ("Sweep parameters…", Shortcut::Sweep),
            ("Present", Shortcut::Present),
            (if self.is_touring { "Leave the tour" } else { "Take the tour" }, Shortcut::Tour),
            ("Add this view to a tour…", Shortcut::AddView),
            ("Edit the tour…", Shortcut::EditTour),
            ("Record the tour…", Shortcut::AskForPath(PathPurpose::TourVideo)),
            (if self.appearance.is_light { "Dark theme" } else { "Light theme" }, Shortcut::Theme),
        ];

        let mut clicked = None;
        ui.menu_button("Menu", |ui| {
            show_file_submenu(ui, "Open a recent file", self.recent_files, requests);
            show_file_submenu(ui, "Recover unsaved paint", self.unsaved_paint, requests);
            for (label, shortcut) in entries {
                let is_enabled = self.is_touring || shortcut != Shortcut::AskForPath(PathPurpose::TourVideo);
                let entry = ui.add_enabled(is_enabled, Button::new(label).shortcut_text(shortcut.key_name()));
                if entry.on_disabled_hover_text("Open or take a tour first").clicked() {
                    clicked = Some(shortcut);
                }
            }
            self.show_view_settings(ui);
        });
        clicked
    }

    fn show_view_settings(&mut self, ui: &mut Ui) {
        let Appearance { quality, turns_when_idle, .. } = self.appearance;
        let title = match quality {
            Some(chosen) => format!("Quality: {chosen}"),
            None => format!("Quality: auto, now {}", self.drawn_quality),
        };
        ui.menu_button(title, |ui| {
            ui.radio_value(quality, None, "auto").on_hover_text("Follows the adapter, and how long drawing takes");
            for &choice in Quality::VARIANTS {
                ui.radio_value(quality, Some(choice), choice.to_string());
            }
        });

        let help = "The camera circles the scene once a minute while you touch nothing";
        ui.checkbox(turns_when_idle, "Turn when left alone").on_hover_text(help);
    }
}

/// Shows a submenu of files to open, which is disabled if there are none.
fn show_file_submenu(ui: &mut Ui, title: &str, paths: &[PathBuf], requests: &mut Vec<Request>) {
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
