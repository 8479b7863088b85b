//! Messages over the view, and the progress of opening, compiling, exporting and recording.

use std::time::Duration;

use egui::{Align2, Color32, Context, Id, Rect, RichText, Ui, vec2};

use super::request::Request;
use super::theme;
use crate::controller::{Command, RunView};
use crate::model::{Scene, Stage};

const MAX_MESSAGES: usize = 4;
const MIN_WIDTH: f32 = 200.0;
const MAX_WIDTH: f32 = 520.0;
/// The margin to either side of the view, in points.
const SIDE_MARGIN: f32 = 12.0;
const GAP_ABOVE: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Done,
    Warning,
    Error,
}

impl Severity {
    fn colour(self) -> Color32 {
        match self {
            Self::Done => theme::palette().text,
            Self::Warning => theme::palette().warning,
            Self::Error => theme::palette().error,
        }
    }

    /// How long a message stays up unless it is dismissed.
    fn seconds_shown(self) -> f64 {
        match self {
            Self::Done => 5.0,
            Self::Warning => 10.0,
            Self::Error => 30.0,
        }
    }
}

struct Message {
    severity: Severity,
    text: String,
    /// When the message goes, in seconds on egui's clock. `None` until it is first shown.
    expires_at: Option<f64>,
}

/// An export that is in progress. While it replays the run, this holds the fraction of the replay that is done.
#[derive(Clone, Copy)]
pub struct ExportProgress(pub Option<f32>);

#[derive(Default)]
pub struct Notices {
    messages: Vec<Message>,
    pub export: Option<ExportProgress>,
    /// The length so far of a video that is being recorded.
    pub recorded: Option<Duration>,
    /// The path of a shader that is being compiled.
    pub compiling: Option<&'static str>,
}

impl Notices {
    /// Shows `text` for a while: longer the more it matters. It replaces an equal message, and may push out the oldest.
    pub fn push(&mut self, severity: Severity, text: &str) {
        let text = theme::sentence(text);
        self.messages.retain(|message| message.text != text);
        self.messages.push(Message { severity, text, expires_at: None });
        self.messages.drain(..self.messages.len().saturating_sub(MAX_MESSAGES));
    }

    #[cfg(test)]
    pub fn has_error(&self) -> bool {
        self.messages.iter().any(|message| message.severity == Severity::Error)
    }

    /// Takes down the errors that have been on screen, as is due once a change has succeeded.
    pub fn dismiss_shown_errors(&mut self) {
        self.messages.retain(|message| message.severity != Severity::Error || message.expires_at.is_none());
    }

    /// Shows the progress of opening, compiling and exporting, and then the messages, at the top of `view`.
    pub(super) fn show(&mut self, context: &Context, view: Rect, run_view: &RunView, requests: &mut Vec<Request>) {
        let now = context.input(|input| input.time);
        self.messages.retain(|message| message.expires_at.is_none_or(|expires_at| now < expires_at));
        let is_busy = run_view.loading.is_some() || self.export.is_some() || self.compiling.is_some();
        if self.messages.is_empty() && !is_busy && self.recorded.is_none() {
            return;
        }

        let area = egui::Area::new(Id::unique("notices"))
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(view.center_top() + vec2(0.0, GAP_ABOVE));
        area.show(context, |ui| {
            ui.set_width(MAX_WIDTH.min(view.width() - 2.0 * SIDE_MARGIN).max(MIN_WIDTH));
            if let Some((scene, stage)) = run_view.loading {
                show_loading(ui, scene, stage, requests);
            }
            if let Some(shader) = self.compiling {
                show_busy_card(ui, &format!("Compiling shaders: {}…", shader.trim_end_matches(".wgsl")));
            }
            if let Some(progress) = self.export {
                show_export(ui, progress, requests);
            }
            if let Some(length) = self.recorded {
                let text = format!("Recording: {:.1} s of video so far.", length.as_secs_f64());
                if show_card_with_button(ui, "Stop and save", |ui| drop(ui.label(text))) {
                    requests.push(Request::StopRecording);
                }
            }
            self.messages.retain_mut(|message| {
                let is_dismissed = show_message(ui, message, now);
                !is_dismissed
            });
        });
    }
}

/// Shows `message`, and starts its timer the first time. Returns whether the user dismissed it.
fn show_message(ui: &mut Ui, message: &mut Message, now: f64) -> bool {
    let expires_at = *message.expires_at.get_or_insert(now + message.severity.seconds_shown());
    ui.ctx().request_repaint_after_secs((expires_at - now) as f32);

    let text = RichText::new(&message.text).color(message.severity.colour());
    show_card_with_button(ui, "Dismiss", |ui| {
        ui.add(egui::Label::new(text).wrap());
    })
}

fn show_loading(ui: &mut Ui, scene: &Scene, stage: Stage, requests: &mut Vec<Request>) {
    let percentage = stage.done.map(|fraction| format!(" {:.0}%", 100.0 * fraction)).unwrap_or_default();
    let text = format!("{}: {}…{percentage}", scene.title, stage.name);
    if show_card_with_button(ui, "Cancel", |ui| show_busy_label(ui, &text)) {
        requests.push(Command::CancelOpening.into());
    }
}

/// Shows an export's progress. It has a button to cancel only while it replays the run.
fn show_export(ui: &mut Ui, ExportProgress(replayed): ExportProgress, requests: &mut Vec<Request>) {
    let Some(fraction) = replayed else {
        return show_busy_card(ui, "Exporting…");
    };
    let text = format!("Exporting: replaying the run for all its spikes… {:.0}%", 100.0 * fraction);
    if show_card_with_button(ui, "Cancel", |ui| show_busy_label(ui, &text)) {
        requests.push(Request::CancelExport);
    }
}

fn show_busy_card(ui: &mut Ui, text: &str) {
    theme::card().show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal(|ui| show_busy_label(ui, text));
    });
}

fn show_busy_label(ui: &mut Ui, text: &str) {
    ui.spinner();
    ui.label(text);
}

/// Shows a card with `contents` and a button on its right. Returns whether the button was clicked.
fn show_card_with_button(ui: &mut Ui, button_label: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let card = theme::card().show(ui, |ui| {
        let sides = egui::Sides::new().shrink_left().wrap();
        let ((), button) = sides.show(ui, contents, |ui| ui.button(button_label));
        button.clicked()
    });
    card.inner
}
