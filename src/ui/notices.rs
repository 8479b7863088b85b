//! Messages over the view, and the progress of a scene that is being opened or exported.

use egui::{Align2, Context, Id, Rect, RichText, Ui, vec2};

use super::{Request, theme};
use crate::controller::{Command, RunView};

const MOST_SHOWN: usize = 4;
const WIDEST: f32 = 520.0;
const GAP_ABOVE: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Done,
    Warning,
    Error,
}

struct Message {
    severity: Severity,
    text: String,
    /// On egui's clock, once it has been shown.
    expires: Option<f64>,
}

/// An export that is underway, with the share of its replay that is done while there is one.
#[derive(Clone, Copy)]
pub struct ExportProgress(pub Option<f32>);

#[derive(Default)]
pub struct Notices {
    messages: Vec<Message>,
    pub export: Option<ExportProgress>,
}

impl Notices {
    /// Shows `text` for a while: longer the more it matters.
    pub fn push(&mut self, severity: Severity, text: &str) {
        let text = theme::sentence(text);
        self.messages.retain(|message| message.text != text);
        self.messages.push(Message { severity, text, expires: None });
        self.messages.drain(..self.messages.len().saturating_sub(MOST_SHOWN));
    }

    pub(super) fn show(&mut self, context: &Context, view: Rect, run_view: &RunView, requests: &mut Vec<Request>) {
        let now = context.input(|input| input.time);
        self.messages.retain(|message| message.expires.is_none_or(|expires| now < expires));
        if self.messages.is_empty() && run_view.loading.is_none() && self.export.is_none() {
            return;
        }
        let area = egui::Area::new(Id::unique("notices"))
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(view.center_top() + vec2(0.0, GAP_ABOVE));
        area.show(context, |ui| {
            ui.set_width(WIDEST.min(view.width() - 24.0).max(200.0));
            if let Some((scene, stage)) = run_view.loading {
                let text = |ui: &mut Ui| {
                    ui.spinner();
                    let done = stage.done.map(|done| format!(" {:.0}%", 100.0 * done)).unwrap_or_default();
                    ui.label(format!("{}: {}…{done}", scene.title, stage.name));
                };
                if row(ui, "Cancel", text) {
                    requests.push(Command::CancelOpening.into());
                }
            }
            if let Some(progress) = self.export {
                show_export(ui, progress, requests);
            }
            self.messages.retain_mut(|message| {
                let (colour, seconds) = match message.severity {
                    Severity::Done => (theme::palette().text, 5.0),
                    Severity::Warning => (theme::palette().warning, 10.0),
                    Severity::Error => (theme::palette().error, 30.0),
                };
                context.request_repaint_after_secs((*message.expires.get_or_insert(now + seconds) - now) as f32);
                !row(ui, "Dismiss", |ui| {
                    drop(ui.add(egui::Label::new(RichText::new(&message.text).color(colour)).wrap()))
                })
            });
        });
    }
}

fn show_export(ui: &mut Ui, ExportProgress(replayed): ExportProgress, requests: &mut Vec<Request>) {
    let text = |ui: &mut Ui| {
        ui.spinner();
        ui.label(match replayed {
            Some(share) => format!("Exporting: replaying the run for all its spikes… {:.0}%", 100.0 * share),
            None => "Exporting…".to_owned(),
        });
    };
    if replayed.is_none() {
        theme::card().show(ui, |ui| ui.horizontal(text));
    } else if row(ui, "Cancel", text) {
        requests.push(Request::CancelExport);
    }
}

/// A card with `contents` and a button on its right. Returns whether that was clicked.
fn row(ui: &mut Ui, button: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let sides = egui::Sides::new().shrink_left().wrap();
    theme::card().show(ui, |ui| sides.show(ui, contents, |ui| ui.button(button).clicked()).1).inner
}
