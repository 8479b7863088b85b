//! The layout for a room: the view, a caption, the running backend with its reason, and the frame times.

use egui::{Panel, RichText, Ui, Vec2, vec2};

use super::keys::Shortcut;
use super::panels::{RIGHT_WIDTH, side_panel};
use super::{Panels, Request, backend_panel, frame_times, theme, thresholds};
use crate::controller::{Command, RunView, Selection};
use crate::model::format_number;
use crate::run::Run;

/// The type grows until the screen holds only so many points.
const POINTS: Vec2 = vec2(1000.0, 600.0);
const SMALLEST_ZOOM: f32 = 0.3;
const FOOT_HEIGHT: f32 = 150.0;
const BADGE_WIDTH: f32 = 490.0;
const REASON_HEIGHT: f32 = 52.0;

/// Where a tour stands.
#[derive(Clone, Copy)]
pub struct TourPlace {
    pub number: usize,
    pub stops: usize,
    pub loops: bool,
}

#[derive(Clone, Default)]
pub struct Presentation {
    pub is_on: bool,
    pub caption: Option<String>,
    pub place: Option<TourPlace>,
    pub shows_thresholds: bool,
}

impl Presentation {
    /// How much larger than usual everything is drawn on a screen of this size.
    pub fn zoom(screen: Vec2) -> f32 {
        (screen / POINTS).min_elem().max(SMALLEST_ZOOM)
    }
}

pub(super) fn show(ui: &mut Ui, panels: &mut Panels, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    Panel::bottom("foot").frame(theme::panel_frame(6)).exact_size(FOOT_HEIGHT).show(ui, |ui| {
        Panel::left("badge")
            .frame(egui::Frame::NONE)
            .show_separator_line(false)
            .resizable(false)
            .exact_size(BADGE_WIDTH)
            .show(ui, |ui| {
                show_badge(ui, run, run_view);
                show_controls(ui, panels, run, run_view, requests);
            });
        ui.indent("frame times", |ui| {
            frame_times::show_plot(ui, run, run_view, &mut panels.appearance.linear_frame_times)
        });
    });
    if let Some(place) = panels.presentation.place {
        let caption = panels.presentation.caption.as_deref().unwrap_or_default();
        Panel::bottom("caption").frame(theme::panel_frame(8)).show(ui, |ui| show_caption(ui, caption, place, requests));
    }
    if let Some(selection) = run_view.selection.as_ref().filter(|_| panels.presentation.shows_thresholds) {
        side_panel(ui, Panel::right("thresholds"), RIGHT_WIDTH, |ui| {
            theme::section(ui, "Thresholds");
            let edited = thresholds::show(ui, &selection.situation, run_view.thresholds);
            requests.extend(edited.map(|edited| Command::SetThresholds(edited).into()));
        });
    }
}

fn show_badge(ui: &mut Ui, run: &Run, run_view: &RunView) {
    let colour = theme::backend_colour(run.backend());
    ui.horizontal(|ui| {
        egui::Frame::new().fill(colour).corner_radius(6).inner_margin(vec2(12.0, 2.0)).show(ui, |ui| {
            ui.label(RichText::new(run.backend().label()).size(28.0).color(theme::palette().well));
        });
        if let Some(known) = run_view.known_cost(run.backend()) {
            ui.add_space(6.0);
            ui.label(
                RichText::new(format!("{} ms a step", format_number(1e3 * known.seconds))).size(24.0).color(colour),
            );
        }
        if run_view.playback.paused {
            ui.label(theme::muted("paused"));
        }
    });
    ui.scope(|ui| {
        ui.set_min_height(REASON_HEIGHT);
        if let Some(Selection { decision, .. }) = &run_view.selection {
            ui.label(format!("{} {}", theme::sentence(&decision.to_string()), backend_panel::others_choices(decision)));
        }
    });
}

fn show_controls(ui: &mut Ui, panels: &mut Panels, run: &Run, run_view: &RunView, requests: &mut Vec<Request>) {
    ui.horizontal(|ui| {
        backend_panel::show_buttons(ui, run, run_view, requests);
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().interact_size.y = 28.0;
        for (label, shortcut) in
            [("Compare", Shortcut::Compare), ("Thresholds", Shortcut::Thresholds), ("Leave", Shortcut::Present)]
        {
            if ui.button(label).on_hover_text(shortcut.tooltip()).clicked() {
                shortcut.perform(panels, requests);
            }
        }
    });
}

fn show_caption(ui: &mut Ui, caption: &str, place: TourPlace, requests: &mut Vec<Request>) {
    let text = |ui: &mut Ui| drop(ui.add(egui::Label::new(RichText::new(caption).size(19.0)).wrap()));
    egui::Sides::new().shrink_left().wrap().show(ui, text, |ui| {
        if ui.selectable_label(place.loops, "Loop").on_hover_text(Shortcut::Loop.tooltip()).clicked() {
            requests.push(Request::ToggleTourLoop);
        }
        requests.extend(
            ui.button("›").on_hover_text(Shortcut::Scene(1).tooltip()).clicked().then_some(Request::StepScenes(1)),
        );
        ui.label(format!("{} of {}", place.number, place.stops));
        requests.extend(
            ui.button("‹").on_hover_text(Shortcut::Scene(-1).tooltip()).clicked().then_some(Request::StepScenes(-1)),
        );
    });
}
