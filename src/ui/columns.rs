//! The dialog that shows what a table's columns were taken for, and lets the user choose others.

use egui::{ComboBox, Ui};

use super::{Request, controls, theme};
use crate::columns::{ChoiceNeeded, ColumnReport, Mapping, Role};
use crate::controller::Command;
use crate::model::{ParamKind, ParamSpec, Scene, Value};

const WIDTH: f32 = 440.0;
const LIST_WIDTH: f32 = 220.0;

pub struct ColumnChoices {
    /// With the choices that have been made so far.
    scene: Scene,
    tables: Vec<ColumnReport>,
    /// Why the scene has not opened, if it has not.
    problem: Option<String>,
}

impl ColumnChoices {
    pub fn new(scene: Scene, tables: Vec<ColumnReport>) -> Self {
        Self { scene, tables, problem: None }
    }

    pub fn after_refusal(scene: Scene, error: &anyhow::Error) -> Self {
        let refusal = error.downcast_ref::<ChoiceNeeded>();
        // The dialog names the file, so its folder would only be in the way.
        let without_folder = |refusal: &ChoiceNeeded| {
            let start = refusal.message.find(&refusal.report.file).unwrap_or(0);
            format!("{}.", &refusal.message[start..])
        };
        Self {
            scene,
            tables: Vec::from_iter(refusal.map(|refusal| refusal.report.clone())),
            problem: refusal.map(without_folder),
        }
    }

    /// Returns whether the dialog is finished.
    pub(super) fn show(&mut self, ui: &mut Ui, requests: &mut Vec<Request>) -> bool {
        ui.set_width(WIDTH);
        ui.heading("Which column is which?");
        if let Some(problem) = &self.problem {
            ui.label(problem);
        }
        let mut chosen = Vec::new();
        let height = 0.6 * ui.ctx().content_rect().height();
        egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            for table in &self.tables {
                theme::section(ui, &table.file);
                egui::Grid::new(&table.file).spacing([24.0, 4.0]).show(ui, |ui| {
                    for &(role, taken) in table.roles.iter().filter(|(role, _)| !role.key.is_empty()) {
                        chosen.extend(self.show_role(ui, table, role, taken).map(|text| (role.key, text)));
                        ui.end_row();
                    }
                });
                if self.problem.is_none() && !table.ignored().is_empty() {
                    ui.label(theme::muted(format!("Ignored: {}", table.ignored().join(", "))));
                }
            }
            chosen.extend(self.show_other_choices(ui));
        });
        for (key, text) in chosen {
            if let Err(error) = self.scene.set(key, &text) {
                self.problem = Some(error.to_string());
            }
        }

        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            let opens = ui.button("Open").clicked();
            if opens {
                requests.push(Command::Open(Box::new(self.scene.clone())).into());
            }
            ui.button("Cancel").clicked() || opens
        });
        buttons.inner
    }

    /// Returns the parameter's new value, if the user has chosen one.
    fn show_role(&self, ui: &mut Ui, table: &ColumnReport, role: Role, taken: Option<usize>) -> Option<String> {
        let choice = self.scene.params.mapping().choice(role);
        let automatic = match taken.filter(|_| choice.is_none()) {
            Some(column) => format!("auto: {}", table.columns[column]),
            None => "auto".to_owned(),
        };
        let by_number = choice.and_then(|choice| table.columns.get(choice.parse::<usize>().ok()?.checked_sub(1)?));
        let shown = by_number.map_or(choice.unwrap_or(&automatic), String::as_str);

        let label = ui.label(theme::sentence(role.name).trim_end_matches('.')).on_hover_text(role.key);
        let mut chosen = None;
        let list = ComboBox::from_id_salt(role.key).width(LIST_WIDTH).selected_text(shown).show_ui(ui, |ui| {
            // A name outlasts a change in the columns' order, but only one that is unique and no keyword will do.
            let value_of = |(column, name): (usize, &String)| {
                let is_unique = table.columns.iter().filter(|other| *other == name).count() == 1;
                let is_plain = is_unique
                    && name.parse::<usize>().is_err()
                    && !["auto", Mapping::NONE].contains(&&*name.to_lowercase());
                (name.clone(), if is_plain { name.clone() } else { (column + 1).to_string() })
            };
            let keywords = ["auto", Mapping::NONE].map(|word| (word.to_owned(), word.to_owned()));
            for (name, value) in keywords.into_iter().chain(table.columns.iter().enumerate().map(value_of)) {
                if ui.selectable_label(name == shown, name).clicked() {
                    chosen = Some(value);
                }
            }
        });
        list.response.labelled_by(label.id);
        chosen
    }

    /// The other things about its input that the scene may be unable to work out.
    fn show_other_choices(&self, ui: &mut Ui) -> Vec<(&'static str, String)> {
        let input_params = self.scene.simulation.info().input_params;
        let is_about_tables = |(spec, _): &(&ParamSpec, Value)| {
            matches!(spec.kind, ParamKind::Choice(["auto", ..])) && input_params.contains(&spec.key)
        };
        ui.add_space(6.0);
        let edit =
            |(spec, value): (&ParamSpec, Value)| controls::param(ui, spec, value, None).map(|text| (spec.key, text));
        self.scene.params.iter().filter(is_about_tables).filter_map(edit).collect()
    }
}
