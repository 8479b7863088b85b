//! The bottom panel: the frame times, and as many of the scene's plots as fit.

use egui::Ui;

use super::analysis_cache::AnalysisCache;
use super::overlays::Overlays;
use super::{Purpose, Request, bars, frame_times, plane, plots};
use crate::controller::RunView;
use crate::model::{Plot, PlotKind};

/// With more plots than this, each title is a menu of them all.
const SLOTS: usize = 3;
/// The frame-time plot is this many times as wide as each of the scene's plots.
const FRAME_TIMES_WEIGHT: f32 = 1.5;
const GAP: f32 = 18.0;

#[derive(Default)]
pub struct PlotRow {
    /// The title that the user chose for each slot.
    chosen: [Option<&'static str>; SLOTS],
    plane: plane::Picture,
}

impl PlotRow {
    /// The same plots, with no texture that belongs to one context.
    pub fn copy(&self) -> Self {
        Self { chosen: self.chosen, ..Self::default() }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        run_view: &RunView,
        is_linear: &mut bool,
        analysis: &mut AnalysisCache,
        overlays: &mut Overlays,
        requests: &mut Vec<Request>,
    ) {
        let Some(run) = run_view.run else { return };
        let all = &run.description().panels.plots;
        let (count, space) = (all.len().min(SLOTS), ui.available_size());
        let width = ((space.x - GAP * count as f32) / (FRAME_TIMES_WEIGHT + count as f32)).max(1.0);
        let (row, _) = ui.allocate_exact_size(space, egui::Sense::hover());
        let mut left = row.left();
        let mut column = |width: f32| {
            let rect = egui::Rect::from_x_y_ranges(left..=left + width, row.y_range());
            left += width + GAP;
            let mut column = ui.new_child(egui::UiBuilder::new().max_rect(rect));
            column.shrink_clip_rect(rect.expand(GAP / 2.0));
            column
        };
        frame_times::show_plot(&mut column(FRAME_TIMES_WEIGHT * width), run, run_view, is_linear);

        if all.len() <= SLOTS || self.chosen.iter().flatten().any(|title| all.iter().all(|plot| plot.title != *title)) {
            self.chosen = [None; SLOTS];
        }
        let shown: Vec<&Plot> = (0..count)
            .map(|slot| all.iter().find(|plot| Some(plot.title) == self.chosen[slot]).unwrap_or(&all[slot]))
            .collect();
        for (slot, plot) in shown.iter().enumerate() {
            let ui = &mut column(width);
            if let Some(title) = show_heading(ui, plot, all, overlays, requests) {
                // A plot that is shown elsewhere changes places with this one.
                self.chosen = std::array::from_fn(|other| {
                    Some(if shown[other].title == title { plot.title } else { shown[other].title })
                });
                self.chosen[slot] = Some(title);
            }
            match &plot.kind {
                PlotKind::Lines { .. } | PlotKind::Raster => plots::show(ui, plot, run, overlays),
                PlotKind::Bars { values, highlighted, chosen_by } => bars::show(
                    ui,
                    plot.title,
                    values,
                    *highlighted,
                    chosen_by.map(|key| (key, &run.scene().params)),
                    requests,
                ),
                PlotKind::Chart { index, unit, shows_zero } => {
                    let traces = analysis.chart(ui.ctx(), *index);
                    plots::show_chart(ui, plot.title, unit, *shows_zero, traces)
                }
                PlotKind::Plane(map) => plane::show(ui, map, &run.scene().params, &mut self.plane, requests),
            }
        }
    }
}

/// Returns the title that the user chose in place of this plot's.
fn show_heading(
    ui: &mut Ui,
    plot: &Plot,
    all: &[Plot],
    overlays: &mut Overlays,
    requests: &mut Vec<Request>,
) -> Option<&'static str> {
    let title = |ui: &mut Ui| {
        if all.len() <= SLOTS {
            ui.add(egui::Label::new(plot.title).truncate());
            return None;
        }
        ui.spacing_mut().button_padding = egui::vec2(4.0, 0.0);
        let list = egui::ComboBox::from_id_salt(plot.title).truncate().selected_text(plot.title);
        let chosen = list.show_ui(ui, |ui| {
            all.iter().filter(|other| ui.selectable_label(other.title == plot.title, other.title).clicked()).last()
        });
        chosen.response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::ComboBox, true, plot.title));
        chosen.inner.flatten().map(|plot| plot.title)
    };
    let (chosen, ()) = egui::Sides::new().shrink_left().show(ui, title, |ui| {
        if !overlays.over(plot.title).is_empty() {
            if ui.small_button("remove CSV").clicked() {
                overlays.remove(plot.title);
            }
        } else if plot.kind.is_against_time()
            && ui.small_button("+ CSV").on_hover_text("Lay your own data over this plot").clicked()
        {
            requests.push(Request::Ask(Purpose::Overlay(plot.title)));
        }
    });
    ui.add_space(-6.0);
    chosen
}
