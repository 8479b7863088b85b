//! The card of the element that was clicked: its number, its values, and the shown field against time.

use std::collections::VecDeque;

use egui::{Align2, Pos2, Ui, vec2};
use glam::{DVec3, Vec3};

use super::{Request, plots, theme};
use crate::controller::Command;
use crate::model::{FieldKind, format_number};
use crate::run::Run;

/// Its values are fetched this often, in seconds.
const FETCH_INTERVAL: f64 = 0.2;
const MOST_SAMPLES: usize = 300;
const PLOT_SIZE: egui::Vec2 = vec2(210.0, 84.0);

/// The picked element at one moment.
pub struct Element {
    /// In the units of the scene or of the input file.
    position: DVec3,
    /// In the coordinates of the frame.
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

pub struct Picked {
    index: usize,
    last_fetch: f64,
    /// The time, and each field's value.
    history: VecDeque<(f64, Vec<f32>)>,
}

impl Picked {
    pub fn new(index: usize) -> Self {
        Self { index, last_fetch: 0.0, history: VecDeque::new() }
    }

    /// The element as of the run's last checkpoint. Asks for another when one is due.
    pub fn follow(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) -> Option<Element> {
        let now = ui.input(|input| input.time);
        if run.checkpoint().step != run.step() && !run.awaits_checkpoint() {
            ui.ctx().request_repaint_after_secs(FETCH_INTERVAL as f32);
            if now - self.last_fetch > FETCH_INTERVAL {
                self.last_fetch = now;
                requests.push(Command::Checkpoint.into());
            }
        }
        let element = Element::read(run, self.index)?;
        self.history.retain(|(time, _)| *time < run.checkpoint().time);
        self.history.push_back((run.checkpoint().time, element.values.clone()));
        self.history.drain(..self.history.len().saturating_sub(MOST_SAMPLES));
        Some(element)
    }

    pub fn show(&self, ui: &Ui, corner: Pos2, run: &Run, element: &Element, shown_field: usize) {
        let description = run.description();
        let card = egui::Area::new(ui.scope_id().with("picked")).pivot(Align2::RIGHT_BOTTOM).fixed_pos(corner);
        card.interactable(false).show(ui.ctx(), |ui| {
            theme::card().show(ui, |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                let is_added = description.mesh.file_elements.is_some_and(|listed| self.index >= listed);
                let remark = run.setup().results().element_name(self.index).or(is_added.then_some("added by refining"));
                let remark = remark.map(|remark| format!(", {remark}")).unwrap_or_default();
                ui.label(format!("{} {}{remark}", run.scene().simulation.info().item, self.index));
                ui.label(theme::muted(format!("at {}", element.position.to_array().map(format_number).join(", "))));
                for (field, &value) in description.fields.iter().zip(&element.values) {
                    let value = match field.kind {
                        _ if value.is_nan() => "none".to_owned(),
                        FieldKind::Categorical => description.categories[field.name][value as usize].clone(),
                        _ => format_number(value.into()),
                    };
                    ui.label(
                        theme::muted(format!("{}: {value} {}", field.label, field.unit)).color(theme::palette().text),
                    );
                }
                if self.history.len() > 1
                    && description.time.last_step.is_none()
                    && description.fields[shown_field].kind != FieldKind::Categorical
                {
                    let points: Vec<[f64; 2]> =
                        self.history.iter().map(|(time, values)| [*time, values[shown_field].into()]).collect();
                    plots::against_time("picked", description).width(PLOT_SIZE.x).height(PLOT_SIZE.y).show(
                        ui,
                        |canvas| {
                            canvas.line(egui_plot::Line::new("", points).color(theme::palette().series[0]).width(1.5));
                        },
                    );
                }
            });
        });
    }
}
