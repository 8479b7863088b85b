//! The help, and the dialogs that ask for a path, a line of text or a choice.
//!
//! A path can always be typed, because Wayland has no file drop and a desktop with no portal has no file dialog.

use std::path::PathBuf;

use egui::text::{CCursor, CCursorRange};
use egui::{Context, Id, Key, Modal, TextEdit, Ui};

use super::{ColumnChoices, Request, keys, theme};
use crate::model::{Appearance, Metrics, format_metric, parse_resolution};

const WIDTH: f32 = 520.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Export,
    SaveScene,
    SaveCheckpoint,
    /// A table to lay over the plot of this title.
    Overlay(&'static str),
}

impl Purpose {
    /// Of the file that it saves.
    pub fn suffix(self) -> Option<&'static str> {
        match self {
            Self::Export => Some(""),
            Self::SaveScene => Some(".toml"),
            Self::SaveCheckpoint => Some(".tandem"),
            Self::Open | Self::Overlay(_) => None,
        }
    }

    pub fn request(self, path: PathBuf) -> Request {
        match self {
            Self::Open => Request::Open(path),
            Self::Export => Request::Export(path),
            Self::SaveScene | Self::SaveCheckpoint => {
                let (mut name, suffix) = (path.into_os_string(), self.suffix().unwrap_or_default());
                if !name.to_string_lossy().to_lowercase().ends_with(suffix) {
                    name.push(suffix);
                }
                Request::Save(name.into())
            }
            Self::Overlay(plot) => Request::Overlay(plot, path),
        }
    }
}

pub enum Dialog {
    Help,
    /// For the view that is being added to a tour.
    Caption(String),
    /// With the size that is being typed.
    Picture(String),
    Path {
        purpose: Purpose,
        text: String,
    },
    /// What an input holds, once that is known.
    Report {
        title: String,
        facts: Option<Metrics>,
    },
    Columns(Box<ColumnChoices>),
    /// A file could mean several things. Each answer has its label.
    Choice {
        question: String,
        answers: Vec<(String, Request)>,
    },
}

impl Dialog {
    pub(super) fn picture(appearance: Appearance) -> Self {
        Self::Picture(appearance.picture_size.map(|[width, height]| format!("{width}x{height}")).unwrap_or_default())
    }

    pub(super) fn takes_text(&self) -> bool {
        matches!(self, Self::Path { .. } | Self::Caption(_) | Self::Picture(_))
    }

    /// Returns itself while it stays open.
    pub(super) fn show(
        mut self,
        context: &Context,
        appearance: &mut Appearance,
        requests: &mut Vec<Request>,
    ) -> Option<Self> {
        let modal = Modal::new(Id::unique("dialog")).frame(theme::card().fill(theme::palette().panel).inner_margin(18));
        let response = modal.show(context, |ui| match &mut self {
            Self::Help => {
                keys::show_help(ui);
                ui.add_space(6.0);
                ui.button("Close").clicked()
            }
            Self::Path { purpose, text } => ask_for_path(ui, *purpose, text, requests),
            Self::Caption(text) => {
                let entry = show_entry(
                    ui,
                    "Add this view to a tour",
                    "Its scene, size, parameters, paint, camera and backend.",
                    "A caption",
                    text,
                );
                let answer = ui.horizontal(|ui| confirm(ui, &entry, "Add", true)).inner;
                requests.extend((answer == Some(true)).then(|| Request::AddView(text.trim().to_owned())));
                answer.is_some()
            }
            Self::Picture(text) => ask_about_picture(ui, text, appearance, requests),
            Self::Report { title, facts } => show_report(ui, title, facts.as_ref()),
            Self::Columns(choices) => choices.show(ui, requests),
            Self::Choice { question, answers } => {
                ui.set_max_width(WIDTH);
                ui.heading(question.as_str());
                let buttons = |ui: &mut Ui| {
                    let chosen: Vec<_> = answers.iter().filter(|(label, _)| ui.button(label).clicked()).collect();
                    requests.extend(chosen.iter().map(|(_, request)| request.clone()));
                    ui.button("Cancel").clicked() || !chosen.is_empty()
                };
                ui.horizontal_wrapped(buttons).inner
            }
        });
        (!response.inner && !response.should_close()).then_some(self)
    }
}

/// Returns whether it was closed.
fn show_report(ui: &mut Ui, title: &str, facts: Option<&Metrics>) -> bool {
    ui.set_max_width(WIDTH);
    ui.heading(title);
    egui::Grid::new("report").spacing([24.0, 4.0]).max_col_width(0.7 * WIDTH).show(ui, |ui| {
        for (key, value) in facts.into_iter().flatten() {
            ui.label(theme::muted(key.replace('_', " ")));
            ui.add(egui::Label::new(format_metric(value)).wrap());
            ui.end_row();
        }
    });
    if facts.is_none() {
        ui.spinner();
    }
    ui.button("Close").clicked()
}

/// Returns whether the dialog is finished.
fn ask_for_path(ui: &mut Ui, purpose: Purpose, text: &mut String, requests: &mut Vec<Request>) -> bool {
    let (title, help, verb) = match purpose {
        Purpose::Open => (
            "Open a file",
            "A mesh (OBJ, PLY, STL, OFF), points (XYZ, CSV), a scene, a checkpoint, a tour or a CSV table. \
             You can also drop one on the window.",
            "Open",
        ),
        Purpose::Export => (
            "Export to a folder",
            "The whole run: its state, series, spikes and timings, a checkpoint, and a scene that repeats it. \
             Results that are there already are kept.",
            "Export",
        ),
        Purpose::SaveScene => (
            "Save the scene",
            "Its size, parameters, input, paint, camera and backend, to run again from the start.",
            "Save",
        ),
        Purpose::SaveCheckpoint => {
            ("Save a checkpoint", "The scene and its present state, to continue on any backend.", "Save")
        }
        Purpose::Overlay(_) => {
            ("Overlay your own data", "A CSV table whose first column is the time in seconds.", "Overlay")
        }
    };
    let (entry, path) = (show_entry(ui, title, help, "Type or paste a path", text), typed_path(text));
    let buttons = |ui: &mut Ui| {
        let answer = confirm(ui, &entry, verb, path.is_some());
        requests.extend(ui.button("Browse…").clicked().then_some(Request::Browse(purpose)));
        answer
    };
    let answer = ui.horizontal(buttons).inner;
    requests.extend(path.filter(|_| answer == Some(true)).map(|path| purpose.request(path)));
    answer.is_some()
}

/// Returns whether the dialog is finished.
fn ask_about_picture(ui: &mut Ui, text: &mut String, appearance: &mut Appearance, requests: &mut Vec<Request>) -> bool {
    let help =
        "Its size in pixels, such as 3840x2160. It gets the next free number in the working folder, and S repeats it.";
    let entry = show_entry(ui, "Save a picture", help, "The window's size", text);
    ui.checkbox(&mut appearance.picture_omits_panels, "Only the view and its legend");
    let size = (!text.trim().is_empty()).then(|| parse_resolution(text)).transpose();
    let answer = ui.horizontal(|ui| confirm(ui, &entry, "Save", size.is_ok())).inner;
    if let (Some(true), Ok(size)) = (answer, size) {
        appearance.picture_size = size;
        requests.push(Request::Screenshot);
    }
    answer.is_some()
}

fn show_entry(ui: &mut Ui, title: &str, help: &str, hint: &str, text: &mut String) -> egui::Response {
    ui.set_width(WIDTH);
    ui.heading(title);
    let label = ui.label(theme::muted(help));
    let entry = ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(WIDTH).margin(6)).labelled_by(label.id);
    if ui.memory(|memory| memory.focused().is_none()) {
        entry.request_focus();
        // Typing replaces a suggestion.
        let mut state = TextEdit::load_state(ui.ctx(), entry.id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
        state.store(ui.ctx(), entry.id);
    }
    entry
}

/// A button for `verb` and one to cancel. Returns whether the user confirmed, once they have answered.
fn confirm(ui: &mut Ui, entry: &egui::Response, verb: &str, is_valid: bool) -> Option<bool> {
    let button = ui.add_enabled(is_valid, egui::Button::new(verb).fill(theme::palette().accent));
    let confirmed = is_valid && (button.clicked() || ui.input(|input| input.key_pressed(Key::Enter)));
    let answer = (ui.button("Cancel").clicked() || confirmed).then_some(confirmed);
    if answer.is_some() {
        // Otherwise the next key would still count as typing.
        entry.surrender_focus();
    }
    answer
}

/// A path as it is pasted from a file manager or typed as in a shell: perhaps quoted, or starting with `~`.
fn typed_path(text: &str) -> Option<PathBuf> {
    let text = text.trim().trim_matches(['"', '\'']);
    let text = text.strip_prefix("file://").unwrap_or(text);
    let in_home = text.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    in_home.or_else(|| (!text.is_empty()).then(|| text.into()))
}
