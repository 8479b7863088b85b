//! The layout of the window, the state that the panels share, and what each shortcut does to it.

use std::path::PathBuf;

use egui::{CentralPanel, Context, Key, Panel, ScrollArea, Ui};

use super::analysis_cache::AnalysisCache;
use super::dialogs::Dialog;
use super::keys::{self, KeySituation, Shortcut};
use super::menu::Menu;
use super::neurons::NeuronPanel;
use super::notices::Notices;
use super::overlays::Overlays;
use super::plot_row::PlotRow;
use super::presentation::{self, Presentation};
use super::request::Request;
use super::status::Status;
use super::viewport::Viewport;
use super::{backend_panel, comparison, crossover, explanation, race_bar, scene_panel, theme, thresholds, top_bar};
use crate::benchmark::SweepPurpose;
use crate::controller::{Command, RunView};
use crate::model::{Appearance, RaceSettings};
use crate::run::Run;

const LEFT_WIDTH: f32 = 228.0;
const RIGHT_WIDTH: f32 = 284.0;
/// The panel of neurons has room for an id of 18 digits and three rates.
const NEURONS_WIDTH: f32 = 340.0;
const DEFAULT_PLOTS_HEIGHT: f32 = 196.0;
/// The least room in which the panels and the view are of use, in points.
const MIN_LAYOUT_SIZE: egui::Vec2 = egui::vec2(960.0, 560.0);
const MIN_ZOOM: f32 = 0.3;
const PLOTS_HEIGHT_RANGE: egui::Rangef = egui::Rangef { min: 120.0, max: 480.0 };

/// The state of the user interface that lasts from one frame to the next.
#[derive(Default)]
pub struct Panels {
    pub viewport: Viewport,
    pub notices: Notices,
    pub overlays: Overlays,
    pub dialog: Option<Dialog>,
    pub appearance: Appearance,
    pub presentation: Presentation,
    pub recent_files: Vec<PathBuf>,
    /// The latest copies of painted scenes that were never saved.
    pub unsaved_paint: Vec<PathBuf>,
    /// The lanes and the mode of the last race, which the next one starts with.
    race_settings: RaceSettings,
    plots: PlotRow,
    analysis: AnalysisCache,
    neurons: NeuronPanel,
}

impl Panels {
    /// A copy for another egui context. It has no dialog, notices, textures or work in progress.
    pub fn copy(&self) -> Self {
        Self {
            viewport: self.viewport.copy(),
            overlays: self.overlays.clone(),
            appearance: self.appearance,
            presentation: self.presentation.clone(),
            recent_files: self.recent_files.clone(),
            unsaved_paint: self.unsaved_paint.clone(),
            plots: self.plots.copy(),
            neurons: self.neurons.copy(),
            ..Self::default()
        }
    }

    /// The zoom at which the panels fit in a window of this `size`. It is 1 unless the window is small.
    pub fn zoom_to_fit(size: egui::Vec2) -> f32 {
        (size / MIN_LAYOUT_SIZE).min_elem().clamp(MIN_ZOOM, 1.0)
    }

    /// Applies the chosen theme to `context`. Call it before each egui pass.
    pub fn style(&self, context: &Context) {
        theme::install(context, self.appearance.is_light);
    }

    /// Draws one frame of the whole window, and returns what the user asked for in it.
    pub fn show(&mut self, ui: &mut Ui, status: Status) -> Vec<Request> {
        let mut requests = Vec::new();
        self.viewport.sync_with_run(status.run_view);
        self.race_settings = status.run_view.race_settings.unwrap_or(self.race_settings);
        self.handle_keys(ui.ctx(), status.run_view, &mut requests);
        if let Some(path) = first_dropped_file(ui) {
            requests.push(Request::Open(path));
        }
        self.update_analysis(ui.ctx(), status, &mut requests);
        if self.presentation.is_blank {
            self.show_blank_screen(ui);
            return requests;
        }

        if !self.appearance.panels_hidden {
            if self.presentation.is_on {
                self.show_presentation_layout(ui, status, &mut requests);
            } else {
                self.show_normal_layout(ui, status, &mut requests);
            }
        }
        self.show_race_bar(ui, status, &mut requests);
        if self.appearance.turns_when_idle && status.is_live() {
            self.viewport.turn_if_idle(ui.ctx());
        }
        CentralPanel::no_frame().show(ui, |ui| {
            self.viewport.show(ui, status, self.analysis.verdict(), self.appearance.is_light, &mut requests);
        });
        self.show_cards(ui.ctx(), status, &mut requests);
        requests
    }

    /// Covers the window in black, until it is clicked.
    fn show_blank_screen(&mut self, ui: &mut Ui) {
        let screen = ui.ctx().content_rect();
        ui.painter().rect_filled(screen, 0.0, egui::Color32::BLACK);
        if ui.allocate_rect(screen, egui::Sense::click()).on_hover_cursor(egui::CursorIcon::None).clicked() {
            self.presentation.is_blank = false;
            ui.ctx().request_repaint();
        }
    }

    /// Performs the shortcuts that were pressed, unless the user is typing.
    fn handle_keys(&mut self, context: &Context, run_view: &RunView, requests: &mut Vec<Request>) {
        if self.presentation.is_blank {
            self.presentation.is_blank = !keys::take_any_press(context);
            return;
        }
        if context.text_edit_focused() || self.dialog.as_ref().is_some_and(Dialog::takes_text) {
            return;
        }

        // Escape closes a card first, then leaves a race, and then the presentation.
        let has_card = self.dialog.is_some() || run_view.has_benchmark();
        if !has_card && context.input(|input| input.key_pressed(Key::Escape)) {
            match run_view.race_settings {
                Some(_) => requests.push(Command::LeaveRace.into()),
                None => self.presentation.is_on = false,
            }
        }

        let situation = KeySituation {
            is_presenting: self.presentation.is_on || self.presentation.place.is_some(),
            is_paused: run_view.playback.paused,
        };
        for shortcut in keys::take_pressed(context, situation) {
            self.perform(shortcut, run_view, requests);
        }
    }

    /// Does what a key, or the button for it, stands for.
    fn perform(&mut self, shortcut: Shortcut, run_view: &RunView, requests: &mut Vec<Request>) {
        let is_racing = run_view.race_settings.is_some();
        match shortcut {
            Shortcut::Policy(policy) => {
                requests.extend([Command::LeaveRace, Command::SetPolicy(policy)].map(Request::from))
            }
            Shortcut::Race if is_racing => requests.push(Command::LeaveRace.into()),
            Shortcut::Race | Shortcut::SameStep => {
                if shortcut == Shortcut::SameStep {
                    self.race_settings.same_step = !(is_racing && self.race_settings.same_step);
                }
                requests.extend([Command::CloseBenchmark, Command::Race(self.race_settings)].map(Request::from));
            }
            Shortcut::Why => requests.push(Command::Explain.into()),
            Shortcut::Sweep => requests.push(Request::PlanSweep),
            Shortcut::EditTour => requests.push(Request::EditTour),
            Shortcut::Gallery => self.dialog = Some(Dialog::Gallery),
            Shortcut::Compare => requests.push(Command::Compare.into()),
            Shortcut::Crossover => requests.push(Request::SweepSizes(SweepPurpose::Crossover)),
            Shortcut::Pause => requests.push(Command::TogglePause.into()),
            Shortcut::Step => requests.push(Command::Step.into()),
            Shortcut::Reset => requests.push(Command::Reset.into()),
            Shortcut::Undo => requests.push(Command::Undo.into()),
            Shortcut::Redo => requests.push(Command::Redo.into()),
            Shortcut::ScaleSize(factor) => requests.push(Command::ScaleSize(factor).into()),
            Shortcut::StepScenes(offset) => requests.push(Request::StepScenes(offset)),
            Shortcut::Fit => self.viewport.camera.fit(),
            Shortcut::Screenshot => requests.push(Request::Screenshot),
            Shortcut::AskForPath(purpose) => requests.push(Request::AskForPath(purpose)),
            Shortcut::Picture => self.dialog = Some(Dialog::picture(self.appearance)),
            Shortcut::Present => {
                self.presentation.is_on = !self.presentation.is_on;
                self.appearance.panels_hidden = false;
            }
            Shortcut::StartPresenting => {
                self.presentation.is_on = true;
                self.appearance.panels_hidden = false;
                requests.push(Request::EnterFullScreen);
            }
            Shortcut::Blank => self.presentation.is_blank = true,
            Shortcut::Thresholds => self.presentation.shows_thresholds = !self.presentation.shows_thresholds,
            Shortcut::Tour => requests.push(Request::ToggleTour),
            Shortcut::Loop => requests.push(Request::ToggleTourLoop),
            Shortcut::AddView => self.dialog = Some(Dialog::Caption(String::new())),
            Shortcut::Theme => self.appearance.is_light = !self.appearance.is_light,
            Shortcut::HidePanels => self.appearance.panels_hidden = !self.appearance.panels_hidden,
            Shortcut::FullScreen => requests.push(Request::ToggleFullScreen),
            Shortcut::Help => self.dialog = if self.dialog.is_some() { None } else { Some(Dialog::Help) },
        }
    }

    /// Keeps the analysis current while any of it is on screen, and drops it otherwise.
    fn update_analysis(&mut self, context: &Context, status: Status, requests: &mut Vec<Request>) {
        // Only a solver's verdict shows without the panels, so only that is worth fetching states for.
        let has_panels = !self.appearance.panels_hidden && !self.presentation.is_on;
        match status.run_view.run {
            Some(run) if has_panels || run.description().time.converges => {
                self.analysis.update(context, status, run, requests);
            }
            _ => self.analysis = AnalysisCache::default(),
        }
    }

    /// Shows the top bar and, once there is a run, the plots and the two side panels.
    fn show_normal_layout(&mut self, ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
        let mut menu = Menu {
            recent_files: &self.recent_files,
            unsaved_paint: &self.unsaved_paint,
            is_touring: self.presentation.place.is_some(),
            appearance: &mut self.appearance,
            drawn_quality: self.viewport.drawn_quality,
        };
        let top = Panel::top("top").frame(theme::panel_frame(8));
        let clicked = top.show(ui, |ui| top_bar::show(ui, &mut menu, status, requests)).inner;
        if let Some(shortcut) = clicked {
            self.perform(shortcut, status.run_view, requests);
        }
        if let Some(caption) = &self.presentation.caption {
            Panel::top("caption").frame(theme::panel_frame(6)).show(ui, |ui| ui.label(caption));
        }

        let Some(run) = status.run_view.run else { return };
        // The left panel comes first, so that it has the window's whole height.
        show_side_panel(ui, Panel::left("left"), LEFT_WIDTH, |ui| {
            scene_panel::show(ui, &mut self.viewport, run, status.run_view, requests);
        });
        self.show_plots(ui, status, requests);

        // In a race every backend runs, and the lanes have more use for the room.
        if status.run_view.race.is_none() {
            self.show_right_panel(ui, run, status, requests);
        }
    }

    /// Shows the panel of backends or, if its tab is chosen, that of neurons.
    fn show_right_panel(&mut self, ui: &mut Ui, run: &Run, status: Status, requests: &mut Vec<Request>) {
        let shows_neurons = self.neurons.sync_with_run(run, status.run_view.generation);
        let width = if shows_neurons { NEURONS_WIDTH } else { RIGHT_WIDTH };
        let clicked = show_side_panel(ui, Panel::right("right"), width, |ui| {
            self.neurons.show_tabs(ui, run);
            if shows_neurons {
                self.neurons.show(ui, run, status, &mut self.viewport, requests);
                return None;
            }
            backend_panel::show(ui, run, status, self.analysis.readings(), requests)
        });
        if let Some(shortcut) = clicked {
            self.perform(shortcut, status.run_view, requests);
        }
    }

    /// Shows the title and the verdict over the lanes of a race, even where the panels are hidden.
    fn show_race_bar(&mut self, ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
        let Some(race) = status.run_view.race else { return };
        let has_buttons = !self.appearance.panels_hidden && (status.is_live() || !self.presentation.is_on);
        let bar = Panel::top("race").frame(theme::panel_frame(5));
        if let Some(shortcut) = bar.show(ui, |ui| race_bar::show(ui, race, status, has_buttons, requests)).inner {
            self.perform(shortcut, status.run_view, requests);
        }
    }

    /// Shows the bottom panel, and remembers the height that the user has dragged it to.
    fn show_plots(&mut self, ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
        let height = match self.appearance.plots_height {
            Some(height) => PLOTS_HEIGHT_RANGE.clamp(height as f32),
            None => DEFAULT_PLOTS_HEIGHT,
        };
        let panel = Panel::bottom("bottom")
            .frame(theme::panel_frame(8))
            .resizable(true)
            .default_size(height)
            .size_range(PLOTS_HEIGHT_RANGE);
        let shown = panel.show(ui, |ui| {
            self.plots.show(ui, status, &mut self.appearance, &mut self.analysis, &mut self.overlays, requests);
        });
        self.appearance.plots_height = Some(shown.response.rect.height().round() as u32);
    }

    /// Shows the footer, a tour's caption and, if they were asked for, the thresholds.
    fn show_presentation_layout(&mut self, ui: &mut Ui, status: Status, requests: &mut Vec<Request>) {
        let run_view = status.run_view;
        let Some(run) = run_view.run else { return };
        if let Some(shortcut) = presentation::show_footer(ui, run, status, &mut self.appearance, requests) {
            self.perform(shortcut, run_view, requests);
        }

        self.presentation.show_tour_caption(ui, status.is_live(), requests);
        if self.presentation.shows_thresholds
            && let Some(selection) = &run_view.selection
        {
            show_side_panel(ui, Panel::right("thresholds"), RIGHT_WIDTH, |ui| {
                thresholds::show(ui, &selection.situation, run.items(), run_view.thresholds, requests);
            });
        }
    }

    /// Shows what floats over the view: notices, a benchmark's card and a dialog.
    fn show_cards(&mut self, context: &Context, status: Status, requests: &mut Vec<Request>) {
        let run_view = status.run_view;
        let view = self.viewport.area;
        let below_title = view.with_min_y(self.viewport.title_bottom.max(view.top()));
        self.notices.show(context, below_title, run_view, requests);
        comparison::show(context, view, run_view, requests);
        crossover::show(context, view, status, requests);
        explanation::show(context, view, status, requests);

        if let Some(dialog) = &mut self.dialog {
            let is_finished = dialog.show(context, status, &mut self.appearance, requests);
            if is_finished {
                self.dialog = None;
            }
        }
    }
}

fn first_dropped_file(ui: &Ui) -> Option<PathBuf> {
    ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
}

/// Shows a scrolling panel of a fixed width. Its margin scrolls too, so that the scroll bar covers no control.
fn show_side_panel<T>(ui: &mut Ui, panel: Panel, width: f32, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let scrolled = |ui: &mut Ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| theme::panel_frame(4).show(ui, contents).inner).inner
    };
    panel.frame(egui::Frame::NONE).resizable(false).exact_size(width).show(ui, scrolled).inner
}
