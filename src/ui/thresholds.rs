//! The threshold editors: this scene's, each beside the value that it is held against, and then the rest.

use egui::{Stroke, Ui, vec2};

use super::controls::NumberRow;
use super::theme;
use crate::select::{GpuAvailability, Rule, Scale, Situation, Thresholds};

/// Returns the thresholds if the user changed any.
pub fn show(ui: &mut Ui, situation: &Situation, current: Thresholds) -> Option<Thresholds> {
    let mut edited = current;
    let applies = |rule: &Rule| {
        situation.check(*rule, &current).is_some()
            || *rule == Rule::SoftwareGpu && situation.gpu == GpuAvailability::Software
    };
    let (own, others): (Vec<_>, Vec<_>) = Rule::ALL.into_iter().partition(applies);
    for rule in own {
        show_rule(ui, rule, situation, &mut edited);
    }
    if ui.add_enabled(current != Thresholds::default(), egui::Button::new("Restore defaults")).clicked() {
        edited = Thresholds::default();
    }
    ui.collapsing("Other thresholds", |ui| {
        ui.label(theme::muted("These do not apply to this scene."));
        others.into_iter().for_each(|rule| show_rule(ui, rule, situation, &mut edited));
    });
    (edited != current).then_some(edited)
}

fn show_rule(ui: &mut Ui, rule: Rule, situation: &Situation, thresholds: &mut Thresholds) {
    let spec = rule.spec();
    let help = format!("rules.{}; the default is {}.", spec.key, rule.format(spec.default));
    let (range, is_whole) = match spec.scale {
        Scale::Count(highest) => (1.0..=highest, true),
        Scale::Ratio(lowest, highest) => (lowest..=highest, false),
        Scale::Switch => {
            let mut is_on = thresholds[rule] != 0.0;
            ui.checkbox(&mut is_on, spec.label).on_hover_text(help);
            thresholds[rule] = is_on.into();
            return;
        }
    };
    let row = NumberRow { label: spec.label, unit: "", help: &help, range: range.clone(), is_whole, is_live: true };
    let shown = ui.scope(|ui| row.show(ui, thresholds[rule]));
    thresholds[rule] = shown.inner.unwrap_or(thresholds[rule]);

    // The present value is marked on the slider's rail, in its backend's colour once it has passed.
    let Some(check) = situation.check(rule, thresholds) else { return };
    let backend = rule.backend();
    let colour = if check.passed { theme::backend_colour(backend) } else { theme::palette().muted };
    let share = ((check.value / range.start()).ln() / (range.end() / range.start()).ln()).clamp(0.0, 1.0) as f32;
    let rail = shown.response.rect.shrink2(vec2(3.0, 0.0));
    let x = egui::lerp(rail.x_range(), share);
    ui.painter().vline(x, rail.bottom() - 11.0..=rail.bottom() + 9.0, Stroke::new(2.0, colour));

    ui.add_space(-7.0);
    let layout = if share < 0.5 {
        egui::Layout::left_to_right(egui::Align::Min)
    } else {
        egui::Layout::right_to_left(egui::Align::Min)
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 12.0), layout, |ui| {
        ui.add_space(share.min(1.0 - share) * rail.width() + 7.0);
        ui.label(theme::muted(format!("now {}", rule.format(check.value))).color(colour));
    });
    ui.add_space(-4.0);
}
