//! Sliders and parameter editors. Each takes the current value, and returns a new one only if the user changed it.
//!
//! A value that is still being dragged or typed is kept as a draft in egui's memory.

use std::ops::RangeInclusive;

use egui::{ComboBox, DragValue, Response, Slider, SliderClamping, Ui};

use super::theme;
use crate::model::{Applies, ParamKind, ParamSpec, Value, parse_number};
use crate::select::format_count;

/// A range that spans more than this factor gets a logarithmic slider.
const MAX_LINEAR_RATIO: f64 = 50.0;

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    Logarithmic,
    /// Linear, and a typed number may be negative even where the slider's are not.
    Unbounded,
}

/// A number with its label and a box to type it in on one line, and a slider across the panel below.
pub struct NumberRow<'a> {
    pub label: &'a str,
    pub unit: &'a str,
    pub help: &'a str,
    /// The ends of the slider. A typed value may lie outside them, and is checked where it is used.
    pub range: RangeInclusive<f64>,
    pub is_integer: bool,
    /// Whether values are reported during a drag, or only at its end.
    pub is_live: bool,
}

impl NumberRow<'_> {
    /// Shows the row. Returns the value that the user chose.
    pub fn show(&self, ui: &mut Ui, current: f64) -> Option<f64> {
        let (min, max) = (*self.range.start(), *self.range.end());
        let scale = if min > 0.0 && max / min > MAX_LINEAR_RATIO { Scale::Logarithmic } else { Scale::Linear };
        self.show_on_scale(ui, current, scale)
    }

    fn show_on_scale(&self, ui: &mut Ui, current: f64, scale: Scale) -> Option<f64> {
        let draft_id = ui.scope_id().with(self.label);
        let mut value = ui.data(|data| data.get_temp(draft_id)).unwrap_or(current);
        let response = ui.scope(|ui| self.show_widgets(ui, &mut value, scale)).inner;
        if self.is_integer {
            value = value.round();
        }

        let is_held = response.dragged() || response.is_pointer_button_down_on();
        if is_held {
            ui.data_mut(|data| data.insert_temp(draft_id, value));
        } else {
            ui.data_mut(|data| data.remove::<f64>(draft_id));
        }

        let is_reported = self.is_live || !is_held;
        (is_reported && value != current).then_some(value)
    }

    /// Shows the label, the box and the slider. Returns the joint response of the box and the slider.
    fn show_widgets(&self, ui: &mut Ui, value: &mut f64, scale: Scale) -> Response {
        ui.spacing_mut().item_spacing.y = 0.0;
        let (label, number_box) = egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| ui.label(self.label).on_hover_text(self.help),
            |ui| ui.add(self.number_box(value, scale)),
        );

        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().interact_size.y = 16.0;
        let slider = Slider::new(value, self.range.clone()).show_value(false).clamping(SliderClamping::Never);
        let slider =
            ui.add(slider.logarithmic(scale == Scale::Logarithmic)).on_hover_text(self.help).labelled_by(label.id);
        number_box.labelled_by(label.id) | slider
    }

    /// The box that the number is typed in.
    fn number_box<'v>(&self, value: &'v mut f64, scale: Scale) -> DragValue<'v> {
        let is_integer = self.is_integer;
        let allows_negative = *self.range.start() < 0.0 || scale == Scale::Unbounded;
        let format = move |value: f64, _| {
            if is_integer { format_count(value.round() as u64) } else { round_for_display(value).to_string() }
        };
        let parse = move |text: &str| {
            // A comma separates thousands in an integer, and is a decimal comma otherwise.
            let text = text.replace(',', if is_integer { "" } else { "." });
            let value = parse_number(&text).ok()?;
            (value >= 0.0 || allows_negative).then_some(value)
        };
        let suffix = if ["", "°"].contains(&self.unit) { self.unit.to_owned() } else { format!(" {}", self.unit) };

        // The speed is zero because dragging is the slider's job.
        DragValue::new(value)
            .speed(0.0)
            .custom_formatter(format)
            .custom_parser(parse)
            .suffix(suffix)
            .update_while_editing(false)
    }
}

/// Rounds to four decimals, or a smaller number to two digits.
fn round_for_display(value: f64) -> f64 {
    if value.abs() < 1e-3 { format!("{value:.1e}").parse().unwrap_or(value) } else { (value * 1e4).round() / 1e4 }
}

/// Shows a drop-down list with its label. Returns the index that the user chose.
pub fn drop_down(ui: &mut Ui, label: &str, options: &[impl AsRef<str>], current: usize) -> Option<usize> {
    const LIST_WIDTH: f32 = 104.0;
    let mut chosen = current;
    let (label, list) = egui::Sides::new().shrink_left().wrap().show(
        ui,
        |ui| ui.label(label),
        |ui| {
            let list = ComboBox::from_id_salt(label).width(LIST_WIDTH);
            list.show_index(ui, &mut chosen, options.len(), |index| options[index].as_ref())
        },
    );
    list.labelled_by(label.id);
    (chosen != current).then_some(chosen)
}

/// Shows the editor that a parameter's declaration calls for. Returns the new value as text.
///
/// A parameter that may be `auto` gets a slider if `automatic_value`, the number that `auto` stands for, is given.
pub fn param_editor(ui: &mut Ui, spec: &ParamSpec, value: Value, automatic_value: Option<f64>) -> Option<String> {
    let is_live = spec.applies == Applies::Live;
    let help = format!("{}{}", spec.help, if is_live { "" } else { " Changing it starts the run over." });
    let mut number_row = |range, current| {
        let is_integer = matches!(spec.kind, ParamKind::Count { .. });
        let row = NumberRow { label: spec.label, unit: spec.unit, help: &help, range, is_integer, is_live };
        let chosen = match spec.kind {
            ParamKind::Number { .. } => row.show_on_scale(ui, current, Scale::Unbounded),
            _ if spec.is_logarithmic => row.show_on_scale(ui, current, Scale::Logarithmic),
            _ => row.show(ui, current),
        };
        chosen.map(|value| value.to_string())
    };

    match (spec.kind, value) {
        (ParamKind::Real { min, max }, Value::Real(current)) => number_row(min..=max, current),
        (ParamKind::Number { slider: [min, max] }, Value::Real(current)) => number_row(min..=max, current),
        (ParamKind::Count { min, max }, Value::Count(current)) => number_row(min as f64..=max as f64, current as f64),
        (ParamKind::RealOrAuto { min, max }, value) if let Some(automatic) = automatic_value => {
            let chosen = if let Value::Real(current) = value { Some(current) } else { None };
            let edited = number_row(min..=max, chosen.unwrap_or(automatic));
            // The button is always there, so that the controls below it stay put.
            let reset_button = egui::Button::new(format!("Back to {}", round_for_display(automatic))).small();
            let is_reset = ui.add_enabled(chosen.is_some(), reset_button).clicked();
            edited.or(is_reset.then(|| Value::Auto.to_string()))
        }
        (ParamKind::Choice(options), Value::Choice(current)) => {
            let index = options.iter().position(|option| *option == current)?;
            drop_down(ui, spec.label, options, index).map(|chosen| options[chosen].to_owned())
        }
        (ParamKind::ChoiceOrFile(words), Value::Choice(current) | Value::File(current)) => {
            choice_or_file(ui, spec.label, words, current)
        }
        (_, Value::Switch(mut is_on)) => {
            let checkbox = ui.checkbox(&mut is_on, spec.label).on_hover_text(help);
            checkbox.changed().then(|| is_on.to_string())
        }
        _ if spec.unit.is_empty() => text_box(ui, spec.label, &help, &value.to_string()),
        _ => text_box(ui, &format!("{}, {}", spec.label, spec.unit), &help, &value.to_string()),
    }
}

/// Shows a drop-down list of `words`, and returns the one that the user chose. A file is chosen by opening it, so it
/// is in the list only while it is the `current` value.
fn choice_or_file(ui: &mut Ui, label: &str, words: &[&str], current: &str) -> Option<String> {
    let mut options = words.to_vec();
    if !words.contains(&current) {
        options.push("the file");
    }
    let index = words.iter().position(|word| *word == current).unwrap_or(words.len());
    drop_down(ui, label, &options, index).map(|chosen| options[chosen].to_owned())
}

/// Shows a box for text with its label. Returns the text once the user leaves the box, if it has changed.
fn text_box(ui: &mut Ui, label: &str, help: &str, current: &str) -> Option<String> {
    let draft_id = ui.scope_id().with(label);
    let mut text = ui.data_mut(|data| data.remove_temp(draft_id)).unwrap_or_else(|| current.to_owned());
    let edit = egui::TextEdit::singleline(&mut text).desired_width(64.0).background_color(theme::palette().control);
    let (label, response) =
        egui::Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(label).on_hover_text(help), |ui| ui.add(edit));

    let response = response.labelled_by(label.id);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(draft_id, text.clone()));
    }
    (response.lost_focus() && text != current).then_some(text)
}
