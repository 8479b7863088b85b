//! The panel of a network's neurons: find one, see its partners, add it to the experiment, and read who responds.
//!
//! It takes the place of the panel of backends while its tab is chosen.

mod responses;
mod rows;
mod search;
mod selection;

use std::path::PathBuf;

use egui::Ui;

use self::responses::ResponseTable;
use self::search::Search;
use self::selection::Selection;
use super::request::{PathPurpose, Request};
use super::status::Status;
use super::viewport::{Highlight, Viewport};
use super::{scene_panel, theme};
use crate::controller::{Command, RunView};
use crate::model::{Experiments, Place, Subject};
use crate::run::Run;

/// Tells one network from another. An element's index means the same neuron for as long as this stays the same.
#[derive(Default, PartialEq)]
struct NetworkKey {
    scene: String,
    input: Option<PathBuf>,
    size: usize,
}

#[derive(Default)]
pub struct NeuronPanel {
    /// Whether the panel's tab is chosen.
    is_chosen: bool,
    generation: u64,
    network: NetworkKey,
    /// The element that was picked in the view when the last frame was drawn.
    picked_in_view: Option<usize>,
    search: Search,
    selection: Selection,
    responses: ResponseTable,
}

impl NeuronPanel {
    /// A copy for another egui context, with the same tab and nothing found or in progress.
    pub fn copy(&self) -> Self {
        Self { is_chosen: self.is_chosen, generation: self.generation, ..Self::default() }
    }

    /// Follows a new run, and returns whether the panel is to be shown. A scene that opens with an experiment shows it.
    pub fn sync_with_run(&mut self, run: &Run, generation: u64) -> bool {
        let experiments = run.setup().experiments();
        if std::mem::replace(&mut self.generation, generation) != generation {
            let scene = run.scene();
            let network =
                NetworkKey { scene: scene.name.clone(), input: scene.input.clone(), size: run.description().size };
            if network != self.network {
                let is_chosen = scene.input.is_some() && experiments.is_some_and(|found| !found.entries().is_empty());
                *self = Self { is_chosen, generation, network, ..Self::default() };
            }
            self.search.forget_results();
            self.selection.forget_partners();
            self.responses.forget_rows();
        }
        self.is_chosen && experiments.is_some()
    }

    /// Shows the two tabs of the right panel, if the run has neurons to experiment on.
    pub fn show_tabs(&mut self, ui: &mut Ui, run: &Run) {
        if run.setup().experiments().is_none() {
            return;
        }
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.is_chosen, false, "Backends").on_hover_text("Where the run is computed");
            ui.selectable_value(&mut self.is_chosen, true, "Neurons")
                .on_hover_text("Find neurons, stimulate or silence them, and see who responds");
        });
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        run: &Run,
        status: Status,
        viewport: &mut Viewport,
        requests: &mut Vec<Request>,
    ) {
        let Some(experiments) = run.setup().experiments() else { return };
        let picked = viewport.picked_element();
        let newly_picked = picked.filter(|_| picked != self.picked_in_view).map(Subject::Element);
        self.picked_in_view = picked;

        ui.add_space(4.0);
        let found = self.search.show(ui, run, experiments);
        let partner = self.selection.show(ui, run, experiments, requests);
        show_experiment(ui, run, status.run_view, experiments, requests);
        let responder = self.responses.show(ui, run, status, experiments, requests);

        if let Some(subject) = found.or(partner).or(responder).or(newly_picked) {
            self.selection.select(subject);
            ui.ctx().request_repaint();
        }
        viewport.highlight = self.selection.highlight().map(|(element, partners)| Highlight::new(element, partners));
    }
}

/// Shows what the experiment does, each entry with a button that removes it, and its trials and its control.
fn show_experiment(
    ui: &mut Ui,
    run: &Run,
    run_view: &RunView,
    experiments: &dyn Experiments,
    requests: &mut Vec<Request>,
) {
    const MAX_ENTRY_ROWS: f32 = 4.0;
    theme::section(ui, "Experiment");
    let entries = experiments.entries();
    if entries.is_empty() {
        ui.label(theme::muted("Find a neuron or click one in the view, and stimulate it."));
    }

    let row_height = ui.spacing().interact_size.y;
    let max_height = MAX_ENTRY_ROWS * (row_height + ui.spacing().item_spacing.y);
    let area = egui::ScrollArea::vertical().id_salt("entries").max_height(max_height);
    // The entries are those of the running scene, so their places may not hold for one that is being built.
    let is_settled = run_view.loading.is_none();
    area.show_rows(ui, row_height, entries.len(), |ui, shown| {
        for entry in &entries[shown] {
            let (_, remove_button) = egui::Sides::new().shrink_left().truncate().show(
                ui,
                |ui| ui.label(&entry.text),
                |ui| ui.add_enabled(is_settled, egui::Button::new("Remove").small()),
            );
            if remove_button.clicked() {
                let mut layout = run.scene().layout_table();
                layout.remove(entry.list, entry.index);
                requests.push(Command::SetLayout(layout).into());
            }
        }
    });

    scene_panel::show_params(ui, scene_panel::scene_to_show(run, run_view), run, Place::Experiment, requests);
    ui.horizontal(|ui| {
        let buttons = [
            ("Save as a scene…", "The files, the experiment and the view, as a scene file", PathPurpose::SaveScene),
            ("Export…", "Every neuron's rate and spikes, as tables in a folder", PathPurpose::Export),
        ];
        for (label, help, purpose) in buttons {
            if ui.small_button(label).on_hover_text(help).clicked() {
                requests.push(Request::AskForPath(purpose));
            }
        }
        let mut playback = run_view.playback;
        if ui.checkbox(&mut playback.flat_out, "Flat out").on_hover_text("Get the answer as fast as possible").changed()
        {
            requests.push(Command::SetPlayback(playback).into());
        }
    });
}
