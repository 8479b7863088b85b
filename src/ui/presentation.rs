//! The layout for an audience: the view, a caption, the running backend with its reason, and the frame times.

use egui::{Panel, RichText, Ui, Vec2, vec2};

use super::keys::Shortcut;
use super::request::{PathPurpose, Request};
use super::status::Status;
use super::{backend_panel, frame_times, race_bar, theme};
use crate::controller::RunView;
use crate::model::{Appearance, format_number};
use crate::run::Run;

/// Everything is enlarged until the screen is only this many points wide or high.
const MIN_SCREEN_POINTS: Vec2 = vec2(1000.0, 600.0);
const MIN_ZOOM: f32 = 0.3;
const FOOTER_HEIGHT: f32 = 150.0;
/// In a race the footer holds only plots, and leaves more room to the lanes.
const RACE_FOOTER_HEIGHT: f32 = 144.0;
const BADGE_WIDTH: f32 = 540.0;
/// The reason for the backend always gets this height, so that the buttons below it stay put as it changes.
const MIN_REASON_HEIGHT: f32 = 52.0;

/// How far a tour has come.
#[derive(Clone, Copy)]
pub struct TourProgress {
    /// The current stop, counted from 1.
    pub number: usize,
    /// How many stops the tour has.
    pub stops: usize,
    pub loops: bool,
}

#[derive(Clone, Default)]
pub struct Presentation {
    pub is_on: bool,
    /// The caption of the tour's current stop.
    pub caption: Option<String>,
    /// `None` unless a tour is running.
    pub place: Option<TourProgress>,
    pub shows_thresholds: bool,
    /// Whether the screen is black, so that the room looks at the speaker.
    pub is_blank: bool,
}

impl Presentation {
    /// How much larger than usual everything is drawn on a screen of this size.
    pub fn zoom(screen: Vec2) -> f32 {
        (screen / MIN_SCREEN_POINTS).min_elem().max(MIN_ZOOM)
    }

    /// Shows a panel with the stop's caption and the tour's buttons, if a tour is running. A video has no buttons.
    pub(super) fn show_tour_caption(&self, ui: &mut Ui, is_live: bool, requests: &mut Vec<Request>) {
        let Some(progress) = self.place else { return };
        let caption = RichText::new(self.caption.as_deref().unwrap_or_default()).size(22.0);
        Panel::bottom("caption").frame(theme::panel_frame(8)).show(ui, |ui| {
            egui::Sides::new().shrink_left().wrap().show(
                ui,
                |ui| ui.add(egui::Label::new(caption).wrap()),
                |ui| is_live.then(|| show_tour_buttons(ui, progress, requests)),
            );
        });
    }
}

/// Shows the buttons that move through a tour, from right to left.
fn show_tour_buttons(ui: &mut Ui, progress: TourProgress, requests: &mut Vec<Request>) {
    ui.menu_button("More", |ui| {
        if ui.add(egui::Button::new("Edit the tour…").shortcut_text(Shortcut::EditTour.key_name())).clicked() {
            requests.push(Request::EditTour);
        }
        if ui.button("Record the tour…").clicked() {
            requests.push(Request::AskForPath(PathPurpose::TourVideo));
        }
    });
    if ui.selectable_label(progress.loops, "Loop").on_hover_text(Shortcut::Loop.tooltip()).clicked() {
        requests.push(Request::ToggleTourLoop);
    }
    if ui.button("›").on_hover_text(Shortcut::StepScenes(1).tooltip()).clicked() {
        requests.push(Request::StepScenes(1));
    }
    ui.label(format!("{} of {}", progress.number, progress.stops));
    if ui.button("‹").on_hover_text(Shortcut::StepScenes(-1).tooltip()).clicked() {
        requests.push(Request::StepScenes(-1));
    }
}

/// Shows the running backend and its buttons beside the frame times, or for a race only its plots.
/// Returns the shortcut whose button was clicked.
pub(super) fn show_footer(
    ui: &mut Ui,
    run: &Run,
    status: Status,
    appearance: &mut Appearance,
    requests: &mut Vec<Request>,
) -> Option<Shortcut> {
    let run_view = status.run_view;
    let footer = Panel::bottom("foot").frame(theme::panel_frame(6));
    if let Some(race) = run_view.race {
        footer.exact_size(RACE_FOOTER_HEIGHT).show(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 20.0;
            ui.columns(1 + usize::from(race.settings().same_step), |columns| {
                columns.iter_mut().for_each(Ui::reset_style);
                frame_times::show(&mut columns[0], run, status, appearance);
                if let Some(column) = columns.get_mut(1) {
                    race_bar::show_differences(column, race);
                }
            });
        });
        return None;
    }

    let badge = Panel::left("badge")
        .frame(egui::Frame::NONE)
        .show_separator_line(false)
        .resizable(false)
        .exact_size(BADGE_WIDTH);

    let mut clicked = None;
    footer.exact_size(FOOTER_HEIGHT).show(ui, |ui| {
        badge.show(ui, |ui| {
            show_badge(ui, run, run_view);
            if status.is_live() {
                clicked = show_buttons(ui, run, run_view, requests);
            }
        });
        ui.indent("frame times", |ui| frame_times::show(ui, run, status, appearance));
    });
    clicked
}

/// Shows the running backend's name and cost in large type, and why it runs.
fn show_badge(ui: &mut Ui, run: &Run, run_view: &RunView) {
    let colour = theme::backend_colour(run.backend());
    ui.horizontal(|ui| {
        egui::Frame::new().fill(colour).corner_radius(6).inner_margin(vec2(12.0, 2.0)).show(ui, |ui| {
            ui.label(RichText::new(run.backend().label()).size(28.0).color(theme::palette().inset));
        });
        if let Some(cost) = run_view.known_cost(run.backend()) {
            let text = format!("{} ms a step", format_number(1e3 * cost.seconds));
            ui.add_space(6.0);
            ui.label(RichText::new(text).size(24.0).color(colour));
        }
        if run_view.playback.paused {
            ui.label(theme::muted("paused"));
        }
    });

    ui.scope(|ui| {
        ui.set_min_height(MIN_REASON_HEIGHT);
        if let Some(selection) = &run_view.selection {
            ui.label(backend_panel::explain(&selection.decision));
        }
    });
}

/// Shows the row of buttons under the badge. Returns the shortcut whose button was clicked.
fn show_buttons(ui: &mut Ui, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) -> Option<Shortcut> {
    let buttons = [
        ("Race", Shortcut::Race),
        ("Compare", Shortcut::Compare),
        ("Thresholds", Shortcut::Thresholds),
        ("Leave", Shortcut::Present),
    ];
    let row = ui.horizontal(|ui| {
        backend_panel::show_policy_buttons(ui, run, run_view, requests);
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().interact_size.y = 28.0;
        Shortcut::buttons(ui, &buttons)
    });
    row.inner
}
