//! The help, and the dialogs that ask for a path or a choice.
//!
//! A path can always be typed, because Wayland has no file drop and a desktop with no portal has no file dialog.

use std::path::PathBuf;

use egui::{Context, Id, Key, Modal, TextEdit, Ui};

use super::{Request, keys, theme};
use crate::model::{Metrics, format_metric};

const WIDTH: f32 = 520.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Export,
    /// A table to lay over the plot of this title.
    Overlay(&'static str),
}

impl Purpose {
    pub fn request(self, path: PathBuf) -> Request {
        match self {
            Self::Open => Request::Open(path),
            Self::Export => Request::Export(path),
            Self::Overlay(plot) => Request::Overlay(plot, path),
        }
    }
}

pub enum Dialog {
    Help,
    Path {
        purpose: Purpose,
        text: String,
    },
    /// What an input holds, once that is known.
    Report {
        title: String,
        facts: Option<Metrics>,
    },
    /// A file could mean several things. Each answer has its label.
    Choice {
        question: String,
        answers: Vec<(String, Request)>,
    },
}

impl Dialog {
    /// Returns itself while it stays open.
    pub(super) fn show(mut self, context: &Context, requests: &mut Vec<Request>) -> Option<Self> {
        let modal = Modal::new(Id::unique("dialog")).frame(theme::card().fill(theme::PANEL).inner_margin(18));
        let response = modal.show(context, |ui| match &mut self {
            Self::Help => {
                keys::show_help(ui);
                ui.add_space(6.0);
                ui.button("Close").clicked()
            }
            Self::Path { purpose, text } => ask_for_path(ui, *purpose, text, requests),
            Self::Report { title, facts } => show_report(ui, title, facts.as_ref()),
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
            "A mesh (OBJ, PLY, STL, OFF), points (XYZ, CSV), a TOML scene or a CSV table. You can also drop one on the window.",
            "Open",
        ),
        Purpose::Export => (
            "Export to a folder",
            "The scene, its state and series as CSV and VTU, the timings and a checkpoint.",
            "Export",
        ),
        Purpose::Overlay(_) => {
            ("Overlay your own data", "A CSV table whose first column is the time in seconds.", "Overlay")
        }
    };
    ui.set_width(WIDTH);
    ui.heading(title);
    let label = ui.label(theme::muted(help));
    let edit = ui
        .add(TextEdit::singleline(text).hint_text("Type or paste a path").desired_width(WIDTH).margin(6))
        .labelled_by(label.id);
    let entered = ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        edit.request_focus();
    }
    let path = typed_path(text);
    ui.horizontal(|ui| {
        let confirmed =
            ui.add_enabled(path.is_some(), egui::Button::new(verb).fill(theme::ACCENT)).clicked() || entered;
        if ui.button("Browse…").clicked() {
            requests.push(Request::Browse(purpose));
        }
        let chosen = path.filter(|_| confirmed);
        let is_finished = ui.button("Cancel").clicked() || chosen.is_some();
        requests.extend(chosen.map(|path| purpose.request(path)));
        if is_finished {
            // Otherwise the next key would still count as typing.
            edit.surrender_focus();
        }
        is_finished
    })
    .inner
}

/// A path as it is pasted from a file manager or typed as in a shell: perhaps quoted, or starting with `~`.
fn typed_path(text: &str) -> Option<PathBuf> {
    let text = text.trim().trim_matches(['"', '\'']);
    let text = text.strip_prefix("file://").unwrap_or(text);
    let in_home = text.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    in_home.or_else(|| (!text.is_empty()).then(|| text.into()))
}
