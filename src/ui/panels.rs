//! The layout of the window, and the state that the panels share.

use std::path::PathBuf;

use egui::{CentralPanel, Panel, ScrollArea, Ui};

use super::analysis_cache::AnalysisCache;
use super::dialogs::{Dialog, Purpose};
use super::frame_times::FrameSplit;
use super::notices::Notices;
use super::overlays::Overlays;
use super::plot_row::PlotRow;
use super::presentation::{self, Presentation};
use super::viewport::Viewport;
use super::{backend_panel, comparison, crossover, keys, scene_panel, theme, top_bar};
use crate::benchmark::SweepPurpose;
use crate::controller::{Command, RunView};
use crate::model::{Appearance, Scene};
use crate::run::Run;

const LEFT_WIDTH: f32 = 228.0;
pub(super) const RIGHT_WIDTH: f32 = 284.0;
const BOTTOM_HEIGHT: f32 = 184.0;
const BOTTOM_HEIGHTS: egui::Rangef = egui::Rangef { min: 120.0, max: 480.0 };

/// What the panels show.
#[derive(Clone, Copy)]
pub struct Status<'a> {
    pub run_view: &'a RunView<'a>,
    /// The built-in scenes.
    pub scenes: &'a [Scene],
    /// The 3D view, once something has been drawn.
    pub view: Option<egui::TextureId>,
    /// Absent where frames are not being drawn live.
    pub frame_split: Option<FrameSplit>,
}

impl Status<'_> {
    /// Whether the panels are in a window, rather than in a picture.
    pub(super) fn is_live(&self) -> bool {
        self.frame_split.is_some()
    }
}

/// What the user asked for.
#[derive(Clone)]
pub enum Request {
    Command(Command),
    /// A built-in scene's name, a scene file, an input file or a table. The window asks if that is ambiguous.
    Open(PathBuf),
    /// An input file, in the scene that is made from such a file.
    OpenAsScene(PathBuf),
    /// An input file, for the running scene.
    UseAsInput(PathBuf),
    /// Back to the running scene's built-in input.
    CloseInput,
    /// The report on the running scene's input.
    Inspect,
    /// The dialog for the columns of the running scene's tables.
    ChooseColumns,
    /// A table, over the plot of this title.
    Overlay(&'static str, PathBuf),
    /// The tour's stop, or else the built-in scene, this many places on.
    StepScenes(isize),
    /// The folder to export the run to.
    Export(PathBuf),
    CancelExport,
    /// A scene file or a checkpoint, by its extension. The window asks before it replaces a file.
    Save(PathBuf),
    SaveOver(PathBuf),
    /// Closes the window, which asks first if there is paint that has not been saved.
    Close,
    SaveAndClose(PathBuf),
    DiscardAndClose,
    /// Starts the built-in tour, or leaves the one that runs.
    ToggleTour,
    ToggleTourLoop,
    /// Adds what is shown to the user's tour, with this caption.
    AddView(String),
    /// Ask for a path, for this purpose.
    Ask(Purpose),
    /// The system's file dialog, for this purpose.
    Browse(Purpose),
    /// Time the running scene, or every family of work, over its sizes.
    SweepSizes(SweepPurpose),
    /// Delete the profile.
    Forget,
    Screenshot,
    ToggleFullScreen,
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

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
    /// Panels that show the same, in another context.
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

    /// Call before each pass.
    pub fn style(&self, context: &egui::Context) {
        theme::install(context, self.appearance.is_light);
    }

    pub fn show(&mut self, ui: &mut Ui, status: Status) -> Vec<Request> {
        let mut requests = Vec::new();
        self.viewport.follow(status.run_view);
        keys::handle(ui.ctx(), self, status.run_view, &mut requests);
        requests.extend(ui.input(|input| Some(Request::Open(input.raw.dropped_files.first()?.path().to_owned()))));

        // Only a solver's verdict shows without the panels, so only that is worth fetching states for.
        let has_panels = !self.appearance.are_hidden && !self.presentation.is_on;
        match status.run_view.run.filter(|run| has_panels || run.description().time.converges) {
            Some(run) => self.analysis.follow(ui.ctx(), status, run, &mut requests),
            None => self.analysis = AnalysisCache::default(),
        }
        match (self.appearance.are_hidden, self.presentation.is_on, status.run_view.run) {
            (true, ..) | (false, true, None) => {}
            (false, true, Some(run)) => presentation::show(ui, self, run, status.run_view, &mut requests),
            (false, false, run) => {
                Panel::top("top")
                    .frame(theme::panel_frame(8))
                    .show(ui, |ui| top_bar::show(ui, self, status, &mut requests));
                if let Some(caption) = &self.presentation.caption {
                    Panel::top("caption").frame(theme::panel_frame(6)).show(ui, |ui| ui.label(caption));
                }
                run.inspect(|run| self.show_run(ui, run, status, &mut requests));
            }
        }
        CentralPanel::no_frame().show(ui, |ui| {
            self.viewport.show(ui, status, self.analysis.verdict(), self.appearance.is_light, &mut requests)
        });

        let (context, area) = (ui.ctx(), self.viewport.rect);
        self.notices.show(
            context,
            area.with_min_y(self.viewport.title_bottom.max(area.top())),
            status.run_view,
            &mut requests,
        );
        comparison::show(context, area, status.run_view, &mut requests);
        crossover::show(context, area, status.run_view, &mut requests);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(context, &mut self.appearance, &mut requests));
        requests
    }

    fn show_run(&mut self, ui: &mut Ui, run: &Run, status: Status, requests: &mut Vec<Request>) {
        let height = self.appearance.plots_height.map_or(BOTTOM_HEIGHT, |height| BOTTOM_HEIGHTS.clamp(height as f32));
        let bottom = Panel::bottom("bottom").frame(theme::panel_frame(8)).resizable(true);
        let shown = bottom.default_size(height).size_range(BOTTOM_HEIGHTS).show(ui, |ui| {
            self.plots.show(
                ui,
                status.run_view,
                &mut self.appearance.linear_frame_times,
                &mut self.analysis,
                &mut self.overlays,
                requests,
            )
        });
        self.appearance.plots_height = Some(shown.response.rect.height().round() as u32);
        side_panel(ui, Panel::left("left"), LEFT_WIDTH, |ui| {
            scene_panel::show(ui, &mut self.viewport, run, status.run_view, requests)
        });
        side_panel(ui, Panel::right("right"), RIGHT_WIDTH, |ui| {
            backend_panel::show(ui, run, status, self.analysis.readings(), requests)
        });
    }
}

/// The margin lies inside the scrolled area, so that the scroll bar covers no control.
pub(super) fn side_panel(ui: &mut Ui, panel: Panel, width: f32, contents: impl FnOnce(&mut Ui)) {
    panel.frame(egui::Frame::NONE).resizable(false).exact_size(width).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| theme::panel_frame(4).show(ui, contents));
    });
}
