//! The dialog that shows a scene's layout as text, with buttons that add examples to it.

use egui::{Button, RichText, ScrollArea, TextEdit, Ui};

use super::request::Request;
use super::theme;
use crate::controller::{Command, RunView};
use crate::model::{LayoutExample, LayoutTable};
use crate::run::Run;

const MAX_WIDTH: f32 = 980.0;
/// The dialog takes at most this fraction of the window's width.
const WIDTH_FRACTION: f32 = 0.85;
/// The text takes at most this fraction of the window's height.
const HEIGHT_FRACTION: f32 = 0.45;
const MIN_ROWS: usize = 10;

pub struct LayoutEditor {
    text: String,
    /// The text when the dialog opened.
    original: String,
    examples: Vec<LayoutExample>,
    /// Why the text could not be read when that was last tried.
    error: Option<String>,
    /// The controller's generation when the text was applied. The next one is the run with the new layout.
    applied_at: Option<u64>,
}

impl LayoutEditor {
    pub fn new(run: &Run) -> Self {
        let text = run.scene().layout_table().to_text();
        let examples = run.setup().interaction().layout_examples(run.scene());
        Self { original: text.clone(), text, examples, error: None, applied_at: None }
    }

    pub(super) fn has_edits(&self) -> bool {
        self.text != self.original
    }

    /// Returns whether the dialog is finished. It stays until the new layout runs, so that a mistake loses no text.
    pub(super) fn show(&mut self, ui: &mut Ui, run_view: &RunView, requests: &mut Vec<Request>) -> bool {
        let window = ui.ctx().content_rect().size();
        ui.set_width(MAX_WIDTH.min(WIDTH_FRACTION * window.x));
        ui.heading("Layout");
        let label =
            ui.label(theme::muted("The scene file's [layout]. The manual's page for this scene lists the keys."));
        self.show_examples(ui);

        ScrollArea::vertical().max_height(HEIGHT_FRACTION * window.y).show(ui, |ui| {
            let editor = TextEdit::multiline(&mut self.text).code_editor().desired_rows(MIN_ROWS);
            ui.add(editor.desired_width(f32::INFINITY)).labelled_by(label.id);
        });
        if let Some(error) = &self.error {
            ui.label(RichText::new(theme::sentence(error)).color(theme::palette().error));
        }

        let buttons = ui.horizontal(|ui| {
            let apply = Button::new("Apply and start over").fill(theme::palette().accent);
            if ui.add_enabled(self.has_edits(), apply).clicked()
                && let Some(layout) = self.parse()
            {
                requests.push(Command::SetLayout(layout).into());
                self.applied_at = Some(run_view.generation);
            }
            ui.button("Cancel").clicked()
        });
        buttons.inner || self.applied_at.is_some_and(|generation| generation != run_view.generation)
    }

    fn show_examples(&mut self, ui: &mut Ui) {
        if self.examples.is_empty() {
            return;
        }
        let buttons = ui.horizontal_wrapped(|ui| {
            ui.label("Add");
            let mut clicked = None;
            for example in &self.examples {
                if ui.button(example.label).clicked() {
                    clicked = Some(example.addition.clone());
                }
            }
            clicked
        });
        if let Some(addition) = buttons.inner
            && let Some(mut layout) = self.parse()
        {
            layout.add(addition);
            self.text = layout.to_text();
        }
    }

    /// The layout that the text gives. If it gives none, the reason is shown.
    fn parse(&mut self) -> Option<LayoutTable> {
        let parsed = LayoutTable::parse(&self.text);
        self.error = parsed.as_ref().err().map(ToString::to_string);
        parsed.ok()
    }
}
