//! What stands over the lanes of a race: its title, its buttons and its verdict. Also the plot of the lanes' difference.

use egui::{Button, RichText, Ui};
use egui_plot::Line;

use super::keys::Shortcut;
use super::request::Request;
use super::status::Status;
use super::{axes, theme};
use crate::controller::Command;
use crate::model::{RaceSettings, format_size, format_tick};
use crate::race::{Agreement, Likeness, Race, Span};
use crate::select::Backend;

/// The plot of differences shows one of zero at this fraction of a field's range, since its axis is logarithmic.
const MIN_PLOTTED_DIFFERENCE: f64 = 1e-9;

/// Shows the bar, with buttons if it `has_buttons`. Returns the shortcut whose button was clicked.
pub fn show(
    ui: &mut Ui,
    race: &Race,
    status: Status,
    has_buttons: bool,
    requests: &mut Vec<Request>,
) -> Option<Shortcut> {
    let run = race.leader().run();
    let scene = run.scene();
    let paused = if status.is_live() && status.run_view.playback.paused { ", paused" } else { "" };
    let size = format_size(run.description().size as u64, run.items());
    let title = RichText::new(format!("{}, {size}{paused}", scene.title)).size(20.0);

    let (_, clicked) = egui::Sides::new().height(26.0).shrink_left().truncate().show(
        ui,
        |ui| ui.label(title),
        |ui| has_buttons.then(|| show_buttons(ui, race.settings(), scene.size_override().is_none(), requests)),
    );
    ui.add_space(-4.0);
    show_verdict(ui, race);
    clicked.flatten()
}

/// Shows one line that says what the race has found. Its type shrinks, rather than let the lanes move.
fn show_verdict(ui: &mut Ui, race: &Race) {
    const SIZE: f32 = 16.0;
    let palette = theme::palette();
    let (text, colour) = match race.agreement() {
        Some(agreement) if race.settings().same_step => (
            format!("The lanes are kept level. {}", agreement.sentence()),
            if agreement.likeness() == Likeness::Different { palette.error } else { palette.text },
        ),
        _ if race.settings().same_step => ("The lanes are kept level.".to_owned(), palette.text),
        _ => (
            format!("Each lane gets the same time to compute. {}", race.verdict(Span::Lately).unwrap_or_default()),
            palette.text,
        ),
    };

    let full_width = ui.painter().layout_no_wrap(text.clone(), egui::FontId::proportional(SIZE), colour).size().x;
    let size = (SIZE * ui.available_width() / full_width).floor().clamp(1.0, SIZE);
    ui.horizontal(|ui| {
        ui.set_min_height(SIZE + 4.0);
        ui.add(egui::Label::new(RichText::new(text).size(size).color(colour)).truncate());
    });
}

/// Shows the buttons from right to left. Returns the shortcut whose button was clicked.
fn show_buttons(
    ui: &mut Ui,
    settings: RaceSettings,
    can_resize: bool,
    requests: &mut Vec<Request>,
) -> Option<Shortcut> {
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.spacing_mut().button_padding.x = 6.0;
    let mut clicked = Shortcut::buttons(ui, &[("End race", Shortcut::Race)]);
    if can_resize {
        ui.add_space(6.0);
        let buttons = [("Larger", Shortcut::ScaleSize(2.0)), ("Smaller", Shortcut::ScaleSize(0.5))];
        clicked = Shortcut::buttons(ui, &buttons).or(clicked);
    }

    ui.add_space(6.0);
    let same_step = Button::selectable(settings.same_step, "Same step").frame_when_inactive(true);
    if ui
        .add(same_step)
        .on_hover_text("Keep the lanes at the same step, and show where their answers differ (M)")
        .clicked()
    {
        clicked = Some(Shortcut::SameStep);
    }

    for backend in Backend::ALL.into_iter().rev() {
        ui.add_space(6.0);
        let colour = theme::backend_colour(backend);
        let mut has_lane = settings.has_lane(backend);
        let checkbox = ui.checkbox(&mut has_lane, RichText::new(backend.label()).color(colour));
        if checkbox.on_hover_text("Give it a lane. A race needs at least two.").clicked()
            && let Some(toggled) = settings.with_lane_toggled(backend)
        {
            requests.push(Command::Race(toggled).into());
        }
    }
    clicked
}

/// What to write in the lane of `backend` about its answer, where the lanes are kept at the same step.
pub fn lane_caption(agreement: &Agreement, backend: Backend) -> String {
    let reference = agreement.reference.label();
    match agreement.of_lane(backend) {
        None => "The others are compared with this".to_owned(),
        Some(lane) if lane.max_difference == 0.0 => format!("Identical to {reference}"),
        Some(lane) if lane.marks.is_empty() => format!("Differs from {reference}"),
        Some(_) => format!("Red marks where it differs most from {reference}"),
    }
}

/// Shows the plot of the lanes' largest difference against the step.
pub fn show_differences(ui: &mut Ui, race: &Race) {
    let colour = theme::palette().error;
    ui.horizontal(|ui| ui.add(egui::Label::new("Largest difference between the lanes").truncate()));
    ui.add_space(-6.0);
    theme::legend(ui, [("as a share of a field's range", colour)].into_iter());

    let place = |&(step, difference): &(u64, f64)| [step as f64, difference.clamp(MIN_PLOTTED_DIFFERENCE, 1.0).log10()];
    let points: Vec<[f64; 2]> = race.differences().iter().map(place).collect();
    let floor = MIN_PLOTTED_DIFFERENCE.log10();
    let plot = axes::titled_plot("differences", "step", "")
        .y_grid_spacer(|_| [0.0, -3.0, -6.0, -9.0].map(|value| egui_plot::GridMark { value, step_size: 10.0 }).into())
        .y_axis_formatter(
            move |mark, _| if mark.value == floor { "0".to_owned() } else { format_tick(10f64.powf(mark.value)) },
        );
    plot.show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_y(floor - 0.8..=0.8);
        plot_ui.set_auto_bounds([true, false]);
        plot_ui.line(Line::new("", points).color(colour).width(2.0));
    });
}
