//! The help, and the dialogs that ask for a path, a line of text or a choice.
//!
//! A path can always be typed, because Wayland has no file drop and a desktop with no portal has no file dialog.

use std::path::PathBuf;

use egui::text::{CCursor, CCursorRange};
use egui::{Context, Id, Key, Modal, TextEdit, Ui};

use super::columns::ColumnChoices;
use super::layout_editor::LayoutEditor;
use super::request::{PathPurpose, Request};
use super::status::Status;
use super::sweep_dialog::SweepDialog;
use super::tour_editor::TourEditor;
use super::{gallery, keys, theme};
use crate::model::{Appearance, Metrics, format_metric, parse_resolution};
use crate::run::Run;

const WIDTH: f32 = 520.0;

/// A modal dialog, with what the user has entered in it so far.
pub enum Dialog {
    /// Lists the keys and what the mouse does.
    Help,
    /// Shows every built-in scene, to open one.
    Gallery,
    Tour(Box<TourEditor>),
    Layout(Box<LayoutEditor>),
    Sweep(Box<SweepDialog>),
    /// Asks for the caption of a view that is being added to a tour.
    Caption(String),
    /// Asks for the size of a picture to save.
    Picture(String),
    /// Asks for a path.
    Path {
        purpose: PathPurpose,
        text: String,
    },
    /// Shows what an input holds, or a spinner until that is known.
    Report {
        title: String,
        facts: Option<Metrics>,
    },
    /// Asks which column of a table is which.
    Columns(Box<ColumnChoices>),
    /// Asks a question. Each answer is a button's label, with the request that the button makes.
    Choice {
        question: String,
        answers: Vec<(String, Request)>,
    },
}

/// How the user closed a dialog that asks for text.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Confirmed,
    Cancelled,
}

impl Dialog {
    /// The dialog for saving a picture, filled in with the size that was last used.
    pub(super) fn picture(appearance: Appearance) -> Self {
        Self::Picture(appearance.picture_size.map(|[width, height]| format!("{width}x{height}")).unwrap_or_default())
    }

    /// The dialog that edits the layout of `run`.
    pub fn layout(run: &Run) -> Self {
        Self::Layout(Box::new(LayoutEditor::new(run)))
    }

    pub(super) fn takes_text(&self) -> bool {
        matches!(
            self,
            Self::Path { .. } | Self::Caption(_) | Self::Picture(_) | Self::Tour(_) | Self::Layout(_) | Self::Sweep(_)
        )
    }

    /// Shows the dialog over the window. Returns whether it is finished.
    pub(super) fn show(
        &mut self,
        context: &Context,
        status: Status,
        appearance: &mut Appearance,
        requests: &mut Vec<Request>,
    ) -> bool {
        let modal = Modal::new(Id::unique("dialog")).frame(theme::card().fill(theme::palette().panel).inner_margin(18));
        let response = modal.show(context, |ui| match self {
            Self::Help => show_help(ui),
            Self::Gallery => gallery::show(ui, status, requests),
            Self::Tour(editor) => editor.show(ui, requests),
            Self::Layout(editor) => editor.show(ui, status.run_view, requests),
            Self::Sweep(dialog) => dialog.show(ui, requests),
            Self::Path { purpose, text } => ask_for_path(ui, *purpose, text, requests),
            Self::Caption(text) => ask_for_caption(ui, text, requests),
            Self::Picture(text) => ask_about_picture(ui, text, appearance, requests),
            Self::Report { title, facts } => show_report(ui, title, facts.as_ref()),
            Self::Columns(choices) => choices.show(ui, requests),
            Self::Choice { question, answers } => ask_question(ui, question, answers, requests),
        });
        // A stray click or key must not throw edits away.
        let has_edits = match self {
            Self::Tour(editor) => editor.has_edits(),
            Self::Layout(editor) => editor.has_edits(),
            Self::Sweep(dialog) => dialog.has_edits(),
            _ => false,
        };
        response.inner || !has_edits && response.should_close()
    }
}

/// Shows the keys and what the mouse does. Returns whether the dialog is finished.
fn show_help(ui: &mut Ui) -> bool {
    keys::show_help(ui);
    ui.add_space(6.0);
    ui.button("Close").clicked()
}

/// Shows a table of `facts`, or a spinner if there are none yet. Returns whether the dialog is finished.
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

/// Shows a button for each answer, and one to cancel. Returns whether the dialog is finished.
fn ask_question(ui: &mut Ui, question: &str, answers: &[(String, Request)], requests: &mut Vec<Request>) -> bool {
    ui.set_max_width(WIDTH);
    ui.heading(question);
    let buttons = ui.horizontal_wrapped(|ui| {
        let mut is_answered = false;
        for (label, request) in answers {
            if ui.button(label).clicked() {
                requests.push(request.clone());
                is_answered = true;
            }
        }
        ui.button("Cancel").clicked() || is_answered
    });
    buttons.inner
}

/// Asks for the caption of a new stop in the user's tour. Returns whether the dialog is finished.
fn ask_for_caption(ui: &mut Ui, text: &mut String, requests: &mut Vec<Request>) -> bool {
    let help = "Its scene, size, parameters, paint, camera, and backend or race.";
    let entry = show_entry(ui, "Add this view to a tour", help, "A caption", text);
    let answer = ui.horizontal(|ui| show_answer_buttons(ui, &entry, "Add", true)).inner;
    if answer == Some(Answer::Confirmed) {
        requests.push(Request::AddView(text.trim().to_owned()));
    }
    answer.is_some()
}

/// Asks for a typed path, and offers the system's file dialog. Returns whether the dialog is finished.
fn ask_for_path(ui: &mut Ui, purpose: PathPurpose, text: &mut String, requests: &mut Vec<Request>) -> bool {
    let (title, help, verb) = match purpose {
        PathPurpose::Open => (
            "Open a file",
            "A mesh (OBJ, PLY, STL, OFF, GLB), points, an edge list, a table, a scene, a checkpoint or a tour. \
             You can also drop one on the window.",
            "Open",
        ),
        PathPurpose::Export => (
            "Export to a folder",
            "The whole run: its state, series, spikes and timings, a checkpoint, and a scene that repeats it. \
             Results that are there already are kept.",
            "Export",
        ),
        PathPurpose::ExportFrames => (
            "Export frames to a folder",
            "Plays the run so far again, and writes 30 frames for each second that it plays: state.pvd for ParaView, \
             and water's surfaces for Blender.",
            "Export",
        ),
        PathPurpose::SaveScene => (
            "Save the scene",
            "Its size, parameters, input, paint, camera and backend, to run again from the start.",
            "Save",
        ),
        PathPurpose::SaveCheckpoint => {
            ("Save a checkpoint", "The scene and its present state, to continue on any backend.", "Save")
        }
        PathPurpose::Video => (
            "Record a video",
            "A .gif, or with ffmpeg an .mp4, of what the window shows until you stop. It has the size and contents of \
             a saved picture. The window may play slower meanwhile, but the video does not.",
            "Record",
        ),
        PathPurpose::TourVideo => {
            ("Record the tour", "Every stop in turn, as one video: an .mp4, which needs ffmpeg, or a .gif.", "Record")
        }
        PathPurpose::Overlay(_) => {
            ("Overlay your own data", "A CSV table whose first column is the time in seconds.", "Overlay")
        }
    };
    let entry = show_entry(ui, title, help, "Type or paste a path", text);
    let path = parse_path(text);

    let buttons = ui.horizontal(|ui| {
        let answer = show_answer_buttons(ui, &entry, verb, path.is_some());
        if ui.button("Browse…").clicked() {
            requests.push(Request::Browse(purpose));
        }
        answer
    });
    let answer = buttons.inner;
    if answer == Some(Answer::Confirmed)
        && let Some(path) = path
    {
        requests.push(purpose.request(path));
    }
    answer.is_some()
}

/// Asks for a picture's size and contents, and keeps both in `appearance`. Returns whether the dialog is finished.
fn ask_about_picture(ui: &mut Ui, text: &mut String, appearance: &mut Appearance, requests: &mut Vec<Request>) -> bool {
    let help =
        "Its size in pixels, such as 3840x2160. It gets the next free number in the working folder, and S repeats it.";
    let entry = show_entry(ui, "Save a picture", help, "The window's size", text);
    ui.checkbox(&mut appearance.picture_omits_panels, "Only the view and its legend");
    let size = if text.trim().is_empty() { Ok(None) } else { parse_resolution(text).map(Some) };

    let answer = ui.horizontal(|ui| show_answer_buttons(ui, &entry, "Save", size.is_ok())).inner;
    if answer == Some(Answer::Confirmed)
        && let Ok(size) = size
    {
        appearance.picture_size = size;
        requests.push(Request::Screenshot);
    }
    answer.is_some()
}

/// Shows a dialog's title, its help and a box for `text`, which takes the focus. Returns the box's response.
fn show_entry(ui: &mut Ui, title: &str, help: &str, hint: &str, text: &mut String) -> egui::Response {
    ui.set_width(WIDTH);
    ui.heading(title);
    let label = ui.label(theme::muted(help));
    let entry = ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(WIDTH).margin(6)).labelled_by(label.id);
    if ui.memory(|memory| memory.focused().is_none()) {
        entry.request_focus();
        // All of the text is selected, so that typing replaces a suggestion.
        let mut state = TextEdit::load_state(ui.ctx(), entry.id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
        state.store(ui.ctx(), entry.id);
    }
    entry
}

/// Shows a button for `verb`, which Enter also presses, and one to cancel. Returns the answer once there is one.
fn show_answer_buttons(ui: &mut Ui, entry: &egui::Response, verb: &str, is_valid: bool) -> Option<Answer> {
    let confirm_button = ui.add_enabled(is_valid, egui::Button::new(verb).fill(theme::palette().accent));
    let is_confirmed = is_valid && (confirm_button.clicked() || ui.input(|input| input.key_pressed(Key::Enter)));
    let is_cancelled = ui.button("Cancel").clicked();
    if !is_confirmed && !is_cancelled {
        return None;
    }

    // With the focus still in the box, the next key would count as typing.
    entry.surrender_focus();
    Some(if is_confirmed { Answer::Confirmed } else { Answer::Cancelled })
}

/// Reads a path as it is pasted from a file manager or typed in a shell: perhaps quoted, or starting with `~`.
pub(super) fn parse_path(text: &str) -> Option<PathBuf> {
    let text = text.trim().trim_matches(['"', '\'']);
    let text = text.strip_prefix("file://").unwrap_or(text);
    if text.is_empty() {
        return None;
    }

    if let Some(relative) = text.strip_prefix("~/")
        && let Some(home) = std::env::home_dir()
    {
        return Some(home.join(relative));
    }
    Some(text.into())
}
