//! The editor of a formula. A mistake is shown under it while it is typed, and the text stays until it is mended.

use anyhow::Result;
use egui::{Key, RichText, TextEdit, TextStyle, Ui};

use super::theme;
use crate::model::ParamSpec;

/// Text that differs from the parameter's value, kept in egui's memory.
#[derive(Clone)]
struct Draft {
    text: String,
    /// The parameter's value when the typing began. The draft is dropped if that changes.
    began_from: String,
    error: Option<String>,
}

/// Shows the box with its label. Returns the text once the user leaves the box, if it is new and passes `check`.
pub fn show(ui: &mut Ui, spec: &ParamSpec, current: &str, check: impl Fn(&str) -> Result<()>) -> Option<String> {
    let id = ui.scope_id().with(spec.key);
    let kept = ui.data_mut(|data| data.get_temp::<Draft>(id)).filter(|draft| draft.began_from == current);
    let mut draft =
        kept.unwrap_or_else(|| Draft { text: current.to_owned(), began_from: current.to_owned(), error: None });

    let label = ui.label(spec.label).on_hover_text(spec.help);
    // The box has several lines so that a long formula wraps, but Enter applies it.
    let editor =
        TextEdit::multiline(&mut draft.text).id(id).desired_rows(1).return_key(None).font(TextStyle::Monospace);
    let editor = editor.desired_width(f32::INFINITY).background_color(theme::palette().control);
    let response = ui.add(editor).labelled_by(label.id);
    if response.changed() {
        draft.error = check(&draft.text).err().map(|error| format!("{error:#}"));
    }
    if let Some(error) = &draft.error {
        ui.label(RichText::new(error).size(13.0).color(theme::palette().error));
    }

    let is_entered = response.has_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    let is_applied = (is_entered || response.lost_focus()) && draft.error.is_none() && draft.text.trim() != current;
    let applied = is_applied.then(|| draft.text.clone());
    ui.data_mut(|data| data.insert_temp(id, draft));
    applied
}
