//! The layout of the window, the state that the panels share, and what each shortcut does to it.

use std::path::PathBuf;

use egui::{CentralPanel, Context, Key, Panel, ScrollArea, Ui};

use super::analysis_cache::AnalysisCache;
use super::dialogs::Dialog;
use super::keys::{self, KeySituation, Shortcut};
use super::menu::Menu;
use super::notices::Notices;
use super::overlays::Overlays;
use super::plot_row::PlotRow;
use super::presentation::{self, Presentation};
use super::request::Request;
use super::status::Status;
use super::viewport::Viewport;
use super::{backend_panel, comparison, crossover, scene_panel, theme, thresholds, top_bar};
use crate::benchmark::SweepPurpose;
use crate::controller::{Command, RunView};
use crate::model::Appearance;

const LEFT_WIDTH: f32 = 228.0;
const RIGHT_WIDTH: f32 = 284.0;
const DEFAULT_PLOTS_HEIGHT: f32 = 184.0;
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
    plots: PlotRow,
    analysis: AnalysisCache,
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
                self.show_presentation_layout(ui, status.run_view, &mut requests);
            } else {
                self.show_normal_layout(ui, status, &mut requests);
            }
        }
        CentralPanel::no_frame().show(ui, |ui| {
            self.viewport.show(ui, status, self.analysis.verdict(), self.appearance.is_light, &mut requests);
        });
        self.show_cards(ui.ctx(), status.run_view, &mut requests);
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

        // Escape closes a card first, and leaves the presentation only when none is open.
        let has_card = self.dialog.is_some() || run_view.comparison.is_some() || run_view.size_sweep.is_some();
        if !has_card && context.input(|input| input.key_pressed(Key::Escape)) {
            self.presentation.is_on = false;
        }

        let situation = KeySituation {
            is_presenting: self.presentation.is_on || self.presentation.place.is_some(),
            is_paused: run_view.playback.paused,
        };
        for shortcut in keys::take_pressed(context, situation) {
            self.perform(shortcut, requests);
        }
    }

    /// Does what a key, or the button for it, stands for.
    fn perform(&mut self, shortcut: Shortcut, requests: &mut Vec<Request>) {
        match shortcut {
            Shortcut::Policy(policy) => requests.push(Command::SetPolicy(policy).into()),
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
        let menu = Menu {
            recent_files: &self.recent_files,
            unsaved_paint: &self.unsaved_paint,
            is_touring: self.presentation.place.is_some(),
            is_light: self.appearance.is_light,
        };
        let top = Panel::top("top").frame(theme::panel_frame(8));
        let clicked = top.show(ui, |ui| top_bar::show(ui, &menu, status, requests)).inner;
        if let Some(shortcut) = clicked {
            self.perform(shortcut, requests);
        }
        if let Some(caption) = &self.presentation.caption {
            Panel::top("caption").frame(theme::panel_frame(6)).show(ui, |ui| ui.label(caption));
        }

        let Some(run) = status.run_view.run else { return };
        self.show_plots(ui, status.run_view, requests);
        show_side_panel(ui, Panel::left("left"), LEFT_WIDTH, |ui| {
            scene_panel::show(ui, &mut self.viewport, run, status.run_view, requests);
        });
        show_side_panel(ui, Panel::right("right"), RIGHT_WIDTH, |ui| {
            backend_panel::show(ui, run, status, self.analysis.readings(), requests);
        });
    }

    /// Shows the bottom panel, and remembers the height that the user has dragged it to.
    fn show_plots(&mut self, ui: &mut Ui, run_view: &RunView, requests: &mut Vec<Request>) {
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
            let is_linear = &mut self.appearance.linear_frame_times;
            self.plots.show(ui, run_view, is_linear, &mut self.analysis, &mut self.overlays, requests);
        });
        self.appearance.plots_height = Some(shown.response.rect.height().round() as u32);
    }

    /// Shows the footer, a tour's caption and, if they were asked for, the thresholds.
    fn show_presentation_layout(&mut self, ui: &mut Ui, run_view: &RunView, requests: &mut Vec<Request>) {
        let Some(run) = run_view.run else { return };
        let clicked = presentation::show_footer(ui, run, run_view, &mut self.appearance.linear_frame_times, requests);
        if let Some(shortcut) = clicked {
            self.perform(shortcut, requests);
        }

        self.presentation.show_tour_caption(ui, requests);
        if self.presentation.shows_thresholds
            && let Some(selection) = &run_view.selection
        {
            show_side_panel(ui, Panel::right("thresholds"), RIGHT_WIDTH, |ui| {
                thresholds::show(ui, &selection.situation, run_view.thresholds, requests);
            });
        }
    }

    /// Shows what floats over the view: notices, a comparison, a size sweep and a dialog.
    fn show_cards(&mut self, context: &Context, run_view: &RunView, requests: &mut Vec<Request>) {
        let view = self.viewport.rect;
        let below_title = view.with_min_y(self.viewport.title_bottom.max(view.top()));
        self.notices.show(context, below_title, run_view, requests);
        comparison::show(context, view, run_view, requests);
        crossover::show(context, view, run_view, requests);

        if let Some(dialog) = &mut self.dialog {
            let is_finished = dialog.show(context, &mut self.appearance, requests);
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
fn show_side_panel(ui: &mut Ui, panel: Panel, width: f32, contents: impl FnOnce(&mut Ui)) {
    panel.frame(egui::Frame::NONE).resizable(false).exact_size(width).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| theme::panel_frame(4).show(ui, contents));
    });
}
