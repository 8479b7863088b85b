//! The dialog that shows what a table's columns were taken for, and lets the user choose others.

use std::path::PathBuf;

use egui::{ComboBox, Ui};

use super::request::Request;
use super::{controls, theme};
use crate::columns::{ChoiceNeeded, ColumnReport, Mapping, Role};
use crate::controller::Command;
use crate::model::{ParamKind, ParamSpec, Scene, Value};

const WIDTH: f32 = 440.0;
const LIST_WIDTH: f32 = 220.0;
/// The fraction of the window's height that the lists take before they scroll.
const MAX_HEIGHT_FRACTION: f32 = 0.6;
/// The choices of sheets are shown only for files with these extensions.
const WORKBOOK_EXTENSIONS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];
/// The values of a column parameter that name no column.
const KEYWORDS: [&str; 2] = ["auto", Mapping::NONE];

/// A parameter's key, and the text that the user chose for it.
type ParamEdit = (&'static str, String);

/// The state of the dialog for choosing columns.
pub struct ColumnChoices {
    /// The scene to open, with the choices that have been made so far.
    scene: Scene,
    tables: Vec<ColumnReport>,
    /// Why the scene did not open, or why the last choice was refused.
    problem: Option<String>,
}

impl ColumnChoices {
    pub fn new(scene: Scene, tables: Vec<ColumnReport>) -> Self {
        Self { scene, tables, problem: None }
    }

    /// The dialog for a scene that did not open. If `error` is a [`ChoiceNeeded`], it shows that table and message.
    pub fn after_refusal(scene: Scene, error: &anyhow::Error) -> Self {
        let Some(refusal) = error.downcast_ref::<ChoiceNeeded>() else {
            return Self::new(scene, Vec::new());
        };
        // The dialog names the file, so its folder would only be in the way.
        let file_name_start = refusal.message.find(&refusal.report.file).unwrap_or(0);
        let problem = format!("{}.", &refusal.message[file_name_start..]);
        Self { scene, tables: vec![refusal.report.clone()], problem: Some(problem) }
    }

    /// Shows the dialog's contents. Returns whether the dialog is finished.
    pub(super) fn show(&mut self, ui: &mut Ui, requests: &mut Vec<Request>) -> bool {
        ui.set_width(WIDTH);
        let asks_for_sheet = self.scene.params.iter().any(|(spec, _)| self.is_listed_sheet(spec));
        ui.heading(if asks_for_sheet { "Which sheet?" } else { "Which column is which?" });
        if let Some(problem) = &self.problem {
            ui.label(problem);
        }

        let mut edits = Vec::new();
        let height = MAX_HEIGHT_FRACTION * ui.ctx().content_rect().height();
        egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            for table in &self.tables {
                self.show_table(ui, table, &mut edits);
            }
            self.show_other_choices(ui, &mut edits);
        });
        for (key, text) in edits {
            if let Err(error) = self.scene.set(key, &text) {
                self.problem = Some(error.to_string());
            }
        }

        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            let is_confirmed = ui.button("Open").clicked();
            let is_cancelled = ui.button("Cancel").clicked();
            if is_confirmed {
                requests.push(Command::Open(Box::new(self.scene.clone())).into());
            }
            is_confirmed || is_cancelled
        });
        buttons.inner
    }

    /// Whether this parameter names a sheet, and has a list of the workbook's sheets.
    fn is_listed_sheet(&self, spec: &ParamSpec) -> bool {
        let mut roles = self.tables.iter().flat_map(|table| &table.roles);
        matches!(spec.kind, ParamKind::Name) && roles.any(|(role, _)| role.key == spec.key)
    }

    /// Shows a list for each of the table's roles that a parameter can choose, and names the unused columns.
    fn show_table(&self, ui: &mut Ui, table: &ColumnReport, edits: &mut Vec<ParamEdit>) {
        theme::section(ui, &table.file);
        egui::Grid::new(&table.file).spacing([24.0, 4.0]).show(ui, |ui| {
            for &(role, column) in table.roles.iter().filter(|(role, _)| !role.key.is_empty()) {
                if let Some(text) = self.show_role(ui, table, role, column) {
                    edits.push((role.key, text));
                }
                ui.end_row();
            }
        });

        let ignored = table.ignored();
        if self.problem.is_none() && !ignored.is_empty() {
            ui.label(theme::muted(format!("Ignored: {}", ignored.join(", "))));
        }
    }

    /// Shows the list of columns for `role`, which was last read from `column`. Returns the new value of the role's
    /// parameter, if the user has chosen one.
    fn show_role(&self, ui: &mut Ui, table: &ColumnReport, role: Role, column: Option<usize>) -> Option<String> {
        let (spec, value) = self.scene.params.iter().find(|(spec, _)| spec.key == role.key)?;
        let choice = if let Value::Text(text) = value { Some(text) } else { None };
        let selected = match (choice, column) {
            (Some(choice), _) => name_of_numbered_column(table, choice).unwrap_or(choice).to_owned(),
            (None, Some(column)) => format!("auto: {}", table.columns[column]),
            (None, None) => "auto".to_owned(),
        };

        let label = ui.label(theme::sentence(role.name).trim_end_matches('.')).on_hover_text(role.key);
        let mut chosen = None;
        let list = ComboBox::from_id_salt(role.key).width(LIST_WIDTH).selected_text(&selected).show_ui(ui, |ui| {
            for keyword in KEYWORDS.into_iter().filter(|&word| word != Mapping::NONE || !self.is_listed_sheet(spec)) {
                if ui.selectable_label(keyword == selected, keyword).clicked() {
                    chosen = Some(keyword.to_owned());
                }
            }
            for (index, name) in table.columns.iter().enumerate() {
                if ui.selectable_label(*name == selected, name).clicked() {
                    chosen = Some(param_value_for_column(table, index));
                }
            }
        });
        list.response.labelled_by(label.id);
        chosen
    }

    /// Shows the input's other choices that can be `auto`, which the scene may be unable to work out too.
    fn show_other_choices(&self, ui: &mut Ui, edits: &mut Vec<ParamEdit>) {
        ui.add_space(6.0);
        let is_workbook = |file: &PathBuf| {
            WORKBOOK_EXTENSIONS
                .iter()
                .any(|known| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(known)))
        };
        let has_workbook = self.scene.input_files().iter().any(is_workbook);
        let input_params = self.scene.simulation.info().input_params;
        for (spec, value) in self.scene.params.iter() {
            let can_be_auto = matches!(spec.kind, ParamKind::Choice(["auto", ..]))
                || matches!(spec.kind, ParamKind::Name) && has_workbook && !self.is_listed_sheet(spec);
            if can_be_auto
                && input_params.contains(&spec.key)
                && let Some(text) = controls::param_editor(ui, spec, value, None)
            {
                edits.push((spec.key, text));
            }
        }
    }
}

/// The name of the column that `choice` gives by its number from 1, if it is such a number.
fn name_of_numbered_column<'a>(table: &'a ColumnReport, choice: &str) -> Option<&'a str> {
    let number: usize = choice.parse().ok()?;
    let index = number.checked_sub(1)?;
    table.columns.get(index).map(String::as_str)
}

/// The text that chooses the column at `index`. That is its name, which outlasts a change in the columns' order, or
/// its number from 1 if the name is ambiguous.
fn param_value_for_column(table: &ColumnReport, index: usize) -> String {
    let name = &table.columns[index];
    let is_unique = table.columns.iter().filter(|other| *other == name).count() == 1;
    let is_number = name.parse::<usize>().is_ok();
    let is_keyword = KEYWORDS.contains(&name.to_lowercase().as_str());
    if is_unique && !is_number && !is_keyword { name.clone() } else { (index + 1).to_string() }
}
