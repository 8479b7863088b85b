//! The card of the element that was clicked: its number, its values, and the shown field against time.

use std::collections::VecDeque;

use egui::{Align2, Pos2, Ui, vec2};
use glam::{DVec3, Vec3};

use super::request::Request;
use super::{axes, theme};
use crate::controller::Command;
use crate::model::{FieldKind, RunDescription, format_number};
use crate::run::Run;

/// How often a fresh checkpoint is asked for, to read the picked element's values from.
const FETCH_INTERVAL_SECONDS: f64 = 0.2;
const MAX_HISTORY_LENGTH: usize = 300;
const PLOT_SIZE: egui::Vec2 = vec2(210.0, 84.0);

/// The picked element at one moment.
pub struct Element {
    /// Where the element is, in the units of the scene or of the input file.
    position: DVec3,
    /// Where the element is drawn, in the coordinates of the frame.
    pub drawn_at: Option<Vec3>,
    /// A value for each field.
    values: Vec<f32>,
}

impl Element {
    /// Reads the element `index` from the run's last checkpoint, if that has it.
    fn read(run: &Run, index: usize) -> Option<Self> {
        let results = run.setup().results();
        let params = &run.scene().params;
        if index >= results.element_count(run.checkpoint()) {
            return None;
        }
        let row = results.elements(run.checkpoint(), params, index..index + 1);
        Some(Self {
            position: row.positions[0],
            drawn_at: run.setup().interaction().drawn_position(run.checkpoint(), params, index),
            values: row.fields.iter().map(|field| field.number(0) as f32).collect(),
        })
    }
}

/// The element that the user clicked, and the values that it has had since.
pub struct Picked {
    pub index: usize,
    /// When a checkpoint was last asked for, in seconds on egui's clock.
    fetched_at: f64,
    /// The simulated time and each field's value, for each checkpoint that was read.
    history: VecDeque<(f64, Vec<f32>)>,
}

impl Picked {
    pub fn new(index: usize) -> Self {
        Self { index, fetched_at: 0.0, history: VecDeque::new() }
    }

    /// Reads the element from the run's last checkpoint, and adds its values to the history. Asks for another
    /// checkpoint when one is due. Returns `None` if the element no longer exists.
    pub fn update(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) -> Option<Element> {
        let now = ui.input(|input| input.time);
        if run.checkpoint().step != run.step() && !run.awaits_checkpoint() {
            ui.ctx().request_repaint_after_secs(FETCH_INTERVAL_SECONDS as f32);
            if now - self.fetched_at > FETCH_INTERVAL_SECONDS {
                self.fetched_at = now;
                requests.push(Command::Checkpoint.into());
            }
        }

        let element = Element::read(run, self.index)?;
        // This drops the entry for a checkpoint that is read again, and later entries if the run has gone back.
        self.history.retain(|(time, _)| *time < run.checkpoint().time);
        self.history.push_back((run.checkpoint().time, element.values.clone()));
        self.history.drain(..self.history.len().saturating_sub(MAX_HISTORY_LENGTH));
        Some(element)
    }

    /// Shows the card with its bottom right at `corner`. Its plot is of the field with the index `shown_field`.
    pub fn show(&self, ui: &Ui, corner: Pos2, run: &Run, element: &Element, shown_field: usize) {
        let description = run.description();
        let area = egui::Area::new(ui.scope_id().with("picked")).pivot(Align2::RIGHT_BOTTOM).fixed_pos(corner);
        area.interactable(false).show(ui.ctx(), |ui| {
            theme::card().show(ui, |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                ui.label(self.title(run));
                show_values(ui, description, element);
                self.show_history(ui, description, shown_field);
            });
        });
    }

    /// What the element is and its number, and then its name or that refining added it.
    fn title(&self, run: &Run) -> String {
        let numbered = format!("{} {}", run.scene().simulation.info().item, self.index);
        let is_added = run.description().mesh.file_elements.is_some_and(|count| self.index >= count);
        match run.setup().results().element_name(self.index) {
            Some(name) => format!("{numbered}, {name}"),
            None if is_added => format!("{numbered}, added by refining"),
            None => numbered,
        }
    }

    /// Plots a field's history, if it has one and is a number that changes in time.
    fn show_history(&self, ui: &mut Ui, description: &RunDescription, field: usize) {
        if self.history.len() <= 1
            || description.time.last_step.is_some()
            || description.fields[field].kind == FieldKind::Categorical
        {
            return;
        }

        let points: Vec<[f64; 2]> = self.history.iter().map(|(time, values)| [*time, values[field].into()]).collect();
        let line = egui_plot::Line::new("", points).color(theme::palette().series[0]).width(1.5);
        let plot = axes::time_plot("picked", description).width(PLOT_SIZE.x).height(PLOT_SIZE.y);
        plot.show(ui, |plot_ui| plot_ui.line(line));
    }
}

/// Shows the element's position, and a line for each field.
fn show_values(ui: &mut Ui, description: &RunDescription, element: &Element) {
    ui.label(theme::muted(format!("at {}", element.position.to_array().map(format_number).join(", "))));
    for (field, &value) in description.fields.iter().zip(&element.values) {
        let text = if value.is_nan() {
            "none".to_owned()
        } else if field.kind == FieldKind::Categorical {
            description.categories[field.name][value as usize].clone()
        } else {
            format_number(value.into())
        };
        ui.label(theme::muted(format!("{}: {text} {}", field.label, field.unit)).color(theme::palette().text));
    }
}
