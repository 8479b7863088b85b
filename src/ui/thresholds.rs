//! The threshold editors. Those that apply to the scene come first, each with the value that it is compared with.

use std::ops::RangeInclusive;

use egui::{Align, Color32, Layout, Rect, Stroke, Ui, vec2};

use super::controls::NumberRow;
use super::request::Request;
use super::theme;
use crate::controller::Command;
use crate::select::{GpuAvailability, Rule, Scale, Situation, Thresholds};

/// Shows the section with an editor for every threshold. `items` is what the scene's size counts.
pub fn show(ui: &mut Ui, situation: &Situation, items: &str, current: Thresholds, requests: &mut Vec<Request>) {
    let applies = |rule: &Rule| {
        situation.check(*rule, &current).is_some()
            || (*rule == Rule::SoftwareGpu && situation.gpu == GpuAvailability::Software)
    };
    let (applicable, others): (Vec<_>, Vec<_>) = Rule::ALL.into_iter().partition(applies);

    theme::section(ui, "Thresholds that Rules goes by");
    let mut edited = current;
    for rule in applicable {
        ui.push_id(rule.spec().key, |ui| {
            show_rule(ui, rule, situation, Some(situation.workload.name_of_items(items)), &mut edited)
        });
    }
    if ui.add_enabled(current != Thresholds::default(), egui::Button::new("Restore defaults")).clicked() {
        edited = Thresholds::default();
    }
    ui.collapsing("Other thresholds", |ui| {
        ui.label(theme::muted("These do not apply to this scene."));
        for rule in others {
            ui.push_id(rule.spec().key, |ui| show_rule(ui, rule, situation, None, &mut edited));
        }
    });

    if edited != current {
        requests.push(Command::SetThresholds(edited).into());
    }
}

/// Shows a checkbox or a slider for one rule's threshold. The scene's own value is marked on a slider, in the colour of
/// the rule's backend once it has passed the threshold.
fn show_rule(ui: &mut Ui, rule: Rule, situation: &Situation, items: Option<&str>, thresholds: &mut Thresholds) {
    let spec = rule.spec();
    let help = format!("The default is {}. In a scene file it is rules.{}.", rule.format(spec.default), spec.key);
    let range = match spec.scale {
        Scale::Count(max) => 1.0..=max,
        Scale::Ratio(min, max) => min..=max,
        Scale::Switch => {
            let mut is_on = thresholds[rule] != 0.0;
            ui.checkbox(&mut is_on, spec.label).on_hover_text(help);
            thresholds[rule] = is_on.into();
            return;
        }
    };

    let is_integer = matches!(spec.scale, Scale::Count(_));
    let row = NumberRow {
        label: spec.label,
        unit: rule.unit(items),
        help: &help,
        range: range.clone(),
        is_integer,
        is_live: true,
    };
    let shown = ui.scope(|ui| row.show(ui, thresholds[rule]));
    if let Some(threshold) = shown.inner {
        thresholds[rule] = threshold;
    }

    if let Some(check) = situation.check(rule, thresholds) {
        let colour = if check.passed { theme::backend_colour(rule.backend()) } else { theme::palette().muted };
        let label = format!("this scene: {}", rule.format(check.value));
        show_marker(ui, shown.response.rect, log_fraction(check.value, &range), label, colour);
    }
}

/// How far along a logarithmic slider over `range` the value lies, from 0 to 1.
fn log_fraction(value: f64, range: &RangeInclusive<f64>) -> f32 {
    ((value / range.start()).ln() / (range.end() / range.start()).ln()).clamp(0.0, 1.0) as f32
}

/// Draws a tick at `fraction` of the slider at the bottom of `row`, with `label` on the side that has more room.
fn show_marker(ui: &mut Ui, row: Rect, fraction: f32, label: String, colour: Color32) {
    let rail = row.shrink2(vec2(3.0, 0.0));
    let x = egui::lerp(rail.x_range(), fraction);
    ui.painter().vline(x, rail.bottom() - 11.0..=rail.bottom() + 9.0, Stroke::new(2.0, colour));

    ui.add_space(-7.0);
    let layout = if fraction < 0.5 { Layout::left_to_right(Align::Min) } else { Layout::right_to_left(Align::Min) };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 12.0), layout, |ui| {
        ui.add_space(fraction.min(1.0 - fraction) * rail.width() + 7.0);
        ui.label(theme::muted(label).color(colour));
    });
    ui.add_space(-4.0);
}
