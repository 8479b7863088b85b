//! The dialog in which a tour's stops are reordered, edited and deleted. Nothing changes until it is saved.

use std::path::Path;

use egui::{Button, DragValue, RichText, ScrollArea, TextEdit, Ui};

use super::request::Request;
use super::{cue_editor, theme};
use crate::model::{EditedStop, TourStop, format_size};

const MAX_WIDTH: f32 = 900.0;
const LIST_WIDTH: f32 = 220.0;
const MAX_BODY_HEIGHT: f32 = 440.0;
/// About how much of the window the dialog's frame, heading and buttons take, in points.
const SPACE_AROUND_BODY: egui::Vec2 = egui::vec2(60.0, 160.0);

pub struct TourEditor {
    file_name: String,
    stops: Vec<EditedStop>,
    /// The index of the stop that is shown in full.
    chosen: usize,
    /// What the window showed when the dialog opened, as a stop.
    present_view: Option<TourStop>,
    has_edits: bool,
    /// Why the tour could not be saved.
    pub problem: Option<String>,
}

impl TourEditor {
    /// Opens the editor at the stop whose index is `chosen`.
    pub fn new(path: &Path, stops: Vec<EditedStop>, chosen: usize, present_view: Option<TourStop>) -> Self {
        let file_name = path.file_name().unwrap_or_default().display().to_string();
        Self { file_name, stops, chosen, present_view, has_edits: false, problem: None }
    }

    pub(super) fn has_edits(&self) -> bool {
        self.has_edits
    }

    /// Shows the editor. Returns whether the user has cancelled it. After saving, the window closes it.
    pub(super) fn show(&mut self, ui: &mut Ui, requests: &mut Vec<Request>) -> bool {
        let room = ui.ctx().content_rect().size() - SPACE_AROUND_BODY;
        let height = room.y.min(MAX_BODY_HEIGHT);
        ui.set_width(room.x.min(MAX_WIDTH));
        let seconds = self.stops.iter().map(|edited| edited.stop.seconds).sum::<f64>().round() as u64;
        ui.heading(format!("Edit {}: {} min {} s in all", self.file_name, seconds / 60, seconds % 60));

        ui.horizontal_top(|ui| {
            ui.vertical(|ui| {
                ui.set_width(LIST_WIDTH);
                ui.set_height(height);
                self.show_list_buttons(ui);
                ScrollArea::vertical().id_salt("stops").auto_shrink(false).show(ui, |ui| self.show_list(ui));
            });
            ui.add_space(12.0);
            ui.vertical(|ui| {
                ui.set_height(height);
                ScrollArea::vertical().id_salt("stop").auto_shrink(false).show(ui, |ui| self.show_stop(ui));
            });
        });

        if let Some(problem) = &self.problem {
            ui.label(RichText::new(theme::sentence(problem)).color(theme::palette().error));
        }
        ui.horizontal(|ui| self.show_answers(ui, requests)).inner
    }

    fn show_list(&mut self, ui: &mut Ui) {
        for (index, EditedStop { stop, .. }) in self.stops.iter().enumerate() {
            let text = format!("{}. {}: {}", index + 1, stop.scene.title, stop.caption.replace('\n', " "));
            if ui.add(Button::selectable(index == self.chosen, text.trim_end_matches([' ', ':'])).truncate()).clicked()
            {
                self.chosen = index;
            }
        }
    }

    /// Shows the buttons that move, delete and add stops.
    fn show_list_buttons(&mut self, ui: &mut Ui) {
        let chosen = self.chosen;
        let count = self.stops.len();
        ui.horizontal(|ui| {
            for (label, neighbour) in [("Earlier", chosen.wrapping_sub(1)), ("Later", chosen + 1)] {
                if ui.add_enabled(neighbour < count, Button::new(label)).clicked() {
                    self.stops.swap(chosen, neighbour);
                    self.chosen = neighbour;
                    self.has_edits = true;
                }
            }
            if ui.add_enabled(count > 0, Button::new("Delete")).clicked() {
                self.stops.remove(chosen);
                self.chosen = chosen.min(count.saturating_sub(2));
                self.has_edits = true;
            }
        });

        if let Some(stop) = &self.present_view
            && ui.button("Add the present view").clicked()
        {
            self.chosen = self.stops.len().min(self.chosen + 1);
            self.stops.insert(self.chosen, EditedStop { stop: stop.clone(), source: None });
            self.has_edits = true;
        }
    }

    fn show_stop(&mut self, ui: &mut Ui) {
        let Some(EditedStop { stop, .. }) = self.stops.get_mut(self.chosen) else {
            ui.label("The tour has no stops yet.");
            return;
        };
        let before = (stop.caption.clone(), stop.seconds, stop.cues.clone());

        ui.horizontal(|ui| {
            let scene = &stop.scene;
            let size = format_size(scene.size, scene.simulation.info().items);
            ui.label(format!(
                "{}, {}",
                scene.title,
                scene.size_override().map_or(size, |cause| format!("sized by {cause}"))
            ));
            let help = "Replace this stop's scene, size, parameters, camera and backend by those behind this dialog.";
            if let Some(view) = &self.present_view
                && ui.button("Use the present view").on_hover_text(help).clicked()
            {
                stop.scene = view.scene.clone();
                self.has_edits = true;
            }
        });

        let label = ui.label(theme::muted("Caption"));
        ui.add(TextEdit::multiline(&mut stop.caption).desired_rows(2).desired_width(f32::INFINITY))
            .labelled_by(label.id);
        ui.horizontal(|ui| {
            let label = ui.label("On a loop or in a video, it lasts");
            ui.add(DragValue::new(&mut stop.seconds).speed(0.2).suffix(" s")).labelled_by(label.id);
        });

        theme::section(ui, "What happens during the stop");
        let camera = self.present_view.as_ref().map_or(stop.scene.camera, |view| view.scene.camera);
        ui.push_id(self.chosen, |ui| cue_editor::show(ui, stop, camera));
        self.has_edits |= before != (stop.caption.clone(), stop.seconds, stop.cues.clone());
    }

    /// Shows the buttons that save or cancel. Returns whether the user has cancelled.
    fn show_answers(&self, ui: &mut Ui, requests: &mut Vec<Request>) -> bool {
        for (label, presents) in [("Save", false), ("Save and present", true)] {
            if ui.add_enabled(!self.stops.is_empty(), Button::new(label).fill(theme::palette().accent)).clicked() {
                requests.push(Request::SaveTour { stops: self.stops.clone(), presents });
            }
        }
        ui.button(if self.has_edits { "Discard the changes" } else { "Cancel" }).clicked()
    }
}
