//! The bottom panel: the frame times, and then a few slots for the scene's plots.

use egui::{Rect, Ui};

use super::analysis_cache::AnalysisCache;
use super::bars::{self, SelectedBar};
use super::overlays::Overlays;
use super::plane::{self, HeatMapCache};
use super::request::{PathPurpose, Request};
use super::scan::{self, ScanCache};
use super::status::Status;
use super::{frame_times, plots, race_bar};
use crate::model::{Appearance, Plot, PlotKind};
use crate::run::Run;

const MAX_SLOTS: usize = 3;
/// A narrow window has one slot fewer, rather than slots narrower than this, in points.
const MIN_SLOT_WIDTH: f32 = 250.0;
/// The frame-time plot is this many times as wide as each of the scene's plots.
const FRAME_TIMES_WEIGHT: f32 = 1.5;
const GAP: f32 = 18.0;

#[derive(Default)]
pub struct PlotRow {
    /// The title of the plot that the user chose for each slot.
    chosen_titles: [Option<&'static str>; MAX_SLOTS],
    heat_map: HeatMapCache,
    scan: ScanCache,
}

impl PlotRow {
    /// A copy for another egui context: it has the user's choice of plots, but no texture.
    pub fn copy(&self) -> Self {
        Self { chosen_titles: self.chosen_titles, scan: self.scan.copy(), ..Self::default() }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        status: Status,
        appearance: &mut Appearance,
        analysis: &mut AnalysisCache,
        overlays: &mut Overlays,
        requests: &mut Vec<Request>,
    ) {
        let Some(run) = status.run_view.run else { return };
        let all_plots = &run.description().panels.plots;
        let space = ui.available_size();
        let slots = if slot_width(space.x, MAX_SLOTS) < MIN_SLOT_WIDTH { MAX_SLOTS - 1 } else { MAX_SLOTS };
        self.forget_stale_choices(all_plots, slots);
        let mut shown = self.plots_in_slots(all_plots);
        let level_race = status.run_view.race.filter(|race| race.settings().same_step);
        shown.truncate(slots - usize::from(level_race.is_some()));
        // Each title is a menu of all the plots, unless they all have a slot.
        let choices = if all_plots.len() > slots { &all_plots[..] } else { &[] };

        let slot_width = slot_width(space.x, shown.len() + usize::from(level_race.is_some()));
        let (row, _) = ui.allocate_exact_size(space, egui::Sense::hover());
        let mut left = row.left();
        let mut next_column = |width: f32| {
            let rect = Rect::from_x_y_ranges(left..=left + width, row.y_range());
            left += width + GAP;
            let mut column = ui.new_child(egui::UiBuilder::new().max_rect(rect));
            column.shrink_clip_rect(rect.expand(GAP / 2.0));
            column
        };

        frame_times::show(&mut next_column(FRAME_TIMES_WEIGHT * slot_width), run, status, appearance);
        if let Some(race) = level_race {
            race_bar::show_differences(&mut next_column(slot_width), race);
        }
        for (slot, plot) in shown.iter().enumerate() {
            let ui = &mut next_column(slot_width);
            if let Some(title) = show_heading(ui, plot, choices, overlays, requests) {
                self.choose(slot, title, &shown);
            }
            if let PlotKind::Scan(scan) = &plot.kind {
                self.scan.update(ui.ctx(), scan, run, status.is_live());
            }
            self.show_plot(ui, plot, run, analysis, overlays, requests);
        }
    }

    /// Forgets the user's choices if every plot has a slot anyway, or if the scene lacks a chosen plot.
    fn forget_stale_choices(&mut self, all_plots: &[Plot], slots: usize) {
        let exists = |title: &str| all_plots.iter().any(|plot| plot.title == title);
        if all_plots.len() <= slots || !self.chosen_titles.into_iter().flatten().all(exists) {
            self.chosen_titles = [None; MAX_SLOTS];
        }
    }

    /// The plot in each slot: the one that the user chose, or else the scene's plot with that index.
    fn plots_in_slots<'a>(&self, all_plots: &'a [Plot]) -> Vec<&'a Plot> {
        let plot_in = |slot: usize| {
            let chosen = all_plots.iter().find(|plot| Some(plot.title) == self.chosen_titles[slot]);
            chosen.unwrap_or(&all_plots[slot])
        };
        (0..all_plots.len().min(MAX_SLOTS)).map(plot_in).collect()
    }

    /// Puts the plot with `title` in `slot`. If it is shown in another slot, the two plots swap.
    fn choose(&mut self, slot: usize, title: &'static str, shown: &[&Plot]) {
        for (chosen, plot) in self.chosen_titles.iter_mut().zip(shown) {
            *chosen = Some(if plot.title == title { shown[slot].title } else { plot.title });
        }
        self.chosen_titles[slot] = Some(title);
    }

    fn show_plot(
        &mut self,
        ui: &mut Ui,
        plot: &Plot,
        run: &Run,
        analysis: &mut AnalysisCache,
        overlays: &Overlays,
        requests: &mut Vec<Request>,
    ) {
        let params = &run.scene().params;
        match &plot.kind {
            PlotKind::Lines { .. } | PlotKind::Raster => plots::show_against_time(ui, plot, run, overlays),
            PlotKind::Bars { values, highlighted, chosen_by } => {
                let selected = chosen_by.and_then(|key| SelectedBar::from_param(key, params, values.len()));
                bars::show(ui, plot.title, values, *highlighted, selected, requests);
            }
            PlotKind::Chart { index, unit, shows_zero } => {
                let traces = analysis.chart(ui.ctx(), *index);
                plots::show_chart(ui, plot.title, unit, *shows_zero, traces);
            }
            PlotKind::Plane(map) => plane::show(ui, map, params, &mut self.heat_map, requests),
            PlotKind::Scan(scan) => {
                let traces = analysis.chart(ui.ctx(), scan.chart);
                scan::show(ui, scan, params, &self.scan, traces, requests);
            }
        }
    }
}

/// The width of each of so many `slots`, in a row that also has the frame times.
fn slot_width(row_width: f32, slots: usize) -> f32 {
    ((row_width - GAP * slots as f32) / (FRAME_TIMES_WEIGHT + slots as f32)).max(1.0)
}

/// Shows a plot's title and its button for overlays. Returns the title of the plot that the user chose instead.
fn show_heading(
    ui: &mut Ui,
    plot: &Plot,
    choices: &[Plot],
    overlays: &mut Overlays,
    requests: &mut Vec<Request>,
) -> Option<&'static str> {
    let (chosen, ()) = egui::Sides::new().shrink_left().show(
        ui,
        |ui| show_title(ui, plot, choices),
        |ui| show_overlay_button(ui, plot, overlays, requests),
    );
    ui.add_space(-6.0);
    chosen
}

/// Shows a plot's title, as a menu if there are `choices`. Returns the title that the user chose from it.
fn show_title(ui: &mut Ui, plot: &Plot, choices: &[Plot]) -> Option<&'static str> {
    if choices.is_empty() {
        ui.add(egui::Label::new(plot.title).truncate());
        return None;
    }

    ui.spacing_mut().button_padding = egui::vec2(4.0, 0.0);
    let mut chosen = None;
    let menu = egui::ComboBox::from_id_salt(plot.title).truncate().selected_text(plot.title).show_ui(ui, |ui| {
        for other in choices {
            if ui.selectable_label(other.title == plot.title, other.title).clicked() {
                chosen = Some(other.title);
            }
        }
    });
    menu.response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::ComboBox, true, plot.title));
    chosen
}

/// Shows the button that removes the user's curves from a plot, or that adds some to a plot against time.
fn show_overlay_button(ui: &mut Ui, plot: &Plot, overlays: &mut Overlays, requests: &mut Vec<Request>) {
    if !overlays.curves_for(plot.title).is_empty() {
        if ui.small_button("Remove data").clicked() {
            overlays.remove(plot.title);
        }
    } else if plot.kind.is_against_time()
        && ui.small_button("Add data…").on_hover_text("Lay your own data over this plot").clicked()
    {
        requests.push(Request::AskForPath(PathPurpose::Overlay(plot.title)));
    }
}
