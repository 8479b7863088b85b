//! Sliders and parameter editors.

use std::ops::RangeInclusive;

use egui::{Align, ComboBox, DragValue, Layout, Slider, SliderClamping, Ui};

use super::theme;
use crate::model::{Applies, ParamKind, ParamSpec, Value, parse_number};
use crate::select::format_count;

/// A range that spans more than this factor gets a logarithmic slider.
const WIDEST_LINEAR_RANGE: f64 = 50.0;

/// A number with its label and a box to type it in on one line, and a slider across the panel below.
pub struct NumberRow<'a> {
    pub label: &'a str,
    pub unit: &'a str,
    pub help: &'a str,
    /// Of the slider. A typed value may lie outside it, and is checked where it is used.
    pub range: RangeInclusive<f64>,
    pub is_whole: bool,
    /// Whether values are reported during a drag, or only at its end.
    pub is_live: bool,
}

impl NumberRow<'_> {
    /// Returns the value that the user chose.
    pub fn show(&self, ui: &mut Ui, current: f64) -> Option<f64> {
        let draft_id = ui.scope_id().with(self.label);
        let mut value = ui.data(|data| data.get_temp(draft_id)).unwrap_or(current);
        let (low, high) = (*self.range.start(), *self.range.end());
        let is_logarithmic = low > 0.0 && high / low > WIDEST_LINEAR_RANGE;

        let response = ui
            .scope(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                let (label, typed) = ui
                    .horizontal(|ui| {
                        let label = ui.label(self.label).on_hover_text(self.help);
                        (
                            label,
                            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(self.entry(&mut value)))
                                .inner,
                        )
                    })
                    .inner;
                ui.spacing_mut().slider_width = ui.available_width();
                ui.spacing_mut().interact_size.y = 16.0;
                let slider = Slider::new(&mut value, self.range.clone()).show_value(false).logarithmic(is_logarithmic);
                let slid =
                    ui.add(slider.clamping(SliderClamping::Never)).on_hover_text(self.help).labelled_by(label.id);
                typed.labelled_by(label.id) | slid
            })
            .inner;

        let value = if self.is_whole { value.round() } else { value };
        let is_held = response.dragged() || response.is_pointer_button_down_on();
        if is_held {
            ui.data_mut(|data| data.insert_temp(draft_id, value));
        } else {
            ui.data_mut(|data| data.remove::<f64>(draft_id));
        }
        (value != current && (self.is_live || !is_held)).then_some(value)
    }

    fn entry<'v>(&self, value: &'v mut f64) -> DragValue<'v> {
        let (is_whole, is_signed) = (self.is_whole, *self.range.start() < 0.0);
        let shown = move |value: f64, _| {
            if is_whole { format_count(value.round() as u64) } else { rounded(value).to_string() }
        };
        let typed = move |text: &str| {
            parse_number(&text.replace(',', if is_whole { "" } else { "." }))
                .ok()
                .filter(|value| *value >= 0.0 || is_signed)
        };
        let suffix = if ["", "°"].contains(&self.unit) { self.unit.to_owned() } else { format!(" {}", self.unit) };
        // Dragging is the slider's job.
        DragValue::new(value)
            .speed(0.0)
            .custom_formatter(shown)
            .custom_parser(typed)
            .suffix(suffix)
            .update_while_editing(false)
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// A drop-down list with its label. Returns the index that the user chose.
pub fn choice(ui: &mut Ui, label: &str, options: &[impl AsRef<str>], current: usize) -> Option<usize> {
    const LIST_WIDTH: f32 = 104.0;
    let mut chosen = current;
    ui.horizontal(|ui| {
        let label_id = ui.label(label).id;
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let list = ComboBox::from_id_salt(label).width(LIST_WIDTH);
            list.show_index(ui, &mut chosen, options.len(), |index| options[index].as_ref()).labelled_by(label_id);
        });
    });
    (chosen != current).then_some(chosen)
}

/// The editor that a parameter's declaration calls for. Returns the new value as text.
/// One that may be `auto` gets a slider if the number that stands for is given.
pub fn param(ui: &mut Ui, spec: &ParamSpec, value: Value, automatic: Option<f64>) -> Option<String> {
    let is_live = spec.applies == Applies::Live;
    let help = format!("{}{}", spec.help, if is_live { "" } else { " Changing it starts the run over." });
    let mut number = |range, is_whole, current| {
        let row = NumberRow { label: spec.label, unit: spec.unit, help: &help, range, is_whole, is_live };
        row.show(ui, current).map(|value| value.to_string())
    };
    match (spec.kind, value) {
        (ParamKind::Real { min, max }, Value::Real(current)) => number(min..=max, false, current),
        (ParamKind::Count { min, max }, Value::Count(current)) => number(min as f64..=max as f64, true, current as f64),
        (ParamKind::Automatic { min, max }, Value::Auto) if let Some(usual) = automatic => {
            number(min..=max, false, usual)
        }
        (ParamKind::Automatic { min, max }, Value::Real(current)) if let Some(usual) = automatic => {
            let slid = number(min..=max, false, current);
            let restores = ui.small_button(format!("Back to {}", rounded(usual))).clicked();
            slid.or(restores.then(|| Value::Auto.to_string()))
        }
        (ParamKind::Choice(options), Value::Choice(current)) => {
            let index = options.iter().position(|option| *option == current)?;
            choice(ui, spec.label, options, index).map(|chosen| options[chosen].to_owned())
        }
        (ParamKind::ChoiceOrFile(words), Value::Choice(current) | Value::File(current)) => {
            // A file is chosen by opening it, and then joins the list.
            let options: Vec<&str> =
                words.iter().copied().chain((!words.contains(&current)).then_some("the file")).collect();
            let index = options.iter().position(|option| *option == current).unwrap_or(words.len());
            choice(ui, spec.label, &options, index).map(|chosen| options[chosen].to_owned())
        }
        (_, Value::Switch(mut is_on)) => {
            ui.checkbox(&mut is_on, spec.label).on_hover_text(help).changed().then(|| is_on.to_string())
        }
        _ if spec.unit.is_empty() => typed_text(ui, spec.label, &help, &value.to_string()),
        _ => typed_text(ui, &format!("{}, {}", spec.label, spec.unit), &help, &value.to_string()),
    }
}

/// Returns the text once the user leaves the box, if it has changed.
fn typed_text(ui: &mut Ui, label: &str, help: &str, current: &str) -> Option<String> {
    let draft_id = ui.scope_id().with(label);
    let mut text = ui.data_mut(|data| data.remove_temp(draft_id)).unwrap_or_else(|| current.to_owned());
    let response = ui
        .horizontal(|ui| {
            let label = ui.label(label).on_hover_text(help);
            let edit =
                egui::TextEdit::singleline(&mut text).desired_width(64.0).background_color(theme::palette().control);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(edit).labelled_by(label.id)).inner
        })
        .inner;
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(draft_id, text.clone()));
    }
    (response.lost_focus() && text != current).then_some(text)
}
