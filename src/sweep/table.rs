//! A sweep's results as one table: the varied keys, then the metrics and measures, and then how each run went.

use std::ops::Range;

use serde_json::{Map, Value, json};

use super::plan::Plan;
use super::record::{Record, Status};
use crate::model::{Column, Table};
use crate::store::SweepFolder;

/// A list of numbers gets a column for each of its first so many.
const MAX_LIST_COLUMNS: usize = 64;
/// Results that differ by no more than this fraction count as equal.
const ROUNDING: f64 = 1e-6;

/// One run's cells, by heading.
type Row = Map<String, Value>;

pub struct Results {
    pub headings: Vec<String>,
    /// The places among the headings of the metrics, and then of the measures.
    pub(super) figures: [Range<usize>; 2],
    pub rows: Vec<Row>,
    pub statuses: Vec<Status>,
}

/// Adds `value` under `name`. A table or a list of numbers gets a cell for each part, and anything else is one cell.
fn flatten(name: String, value: &Value, cells: &mut Row) {
    match value {
        Value::Object(parts) => parts.iter().for_each(|(key, part)| flatten(format!("{name}_{key}"), part, cells)),
        Value::Array(items) if items.iter().all(Value::is_number) => {
            for (index, item) in items.iter().enumerate().take(MAX_LIST_COLUMNS) {
                cells.insert(format!("{name}_{index}"), item.clone());
            }
        }
        _ => drop(cells.insert(name, value.clone())),
    }
}

/// A varied value as a number, if that prints as it was typed, and otherwise as text.
fn typed_cell(text: String) -> Value {
    let number = text.parse::<serde_json::Number>().ok().filter(|number| number.to_string() == text);
    number.map_or(text.into(), Value::Number)
}

/// A cell as the CSV file has it.
pub fn cell_text(cell: Option<&Value>) -> String {
    match cell {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    }
}

impl Results {
    pub(super) fn new(plan: &Plan, records: Vec<Record>) -> Self {
        let mut results = Self {
            headings: Vec::new(),
            figures: Default::default(),
            rows: vec![Row::new(); records.len()],
            statuses: records.iter().map(|record| record.status).collect(),
        };
        let as_cell = |(key, text): (String, String)| (key, typed_cell(text));
        results.add_columns(plan.runs.iter().map(|run| plan.settings(run).into_iter().map(as_cell).collect()));

        let metrics = |record: &Record| {
            let mut cells = Row::new();
            record.metrics.iter().for_each(|(name, value)| flatten(name.clone(), value, &mut cells));
            cells
        };
        let measures = |record: &Record| {
            let value = |series: &String, statistic: usize| json!(record.series.get(series).map(|all| all[statistic]));
            plan.measures.iter().map(|measure| (measure.heading(), value(&measure.series, measure.statistic))).collect()
        };
        results.figures =
            [results.add_columns(records.iter().map(metrics)), results.add_columns(records.iter().map(measures))];

        let course = |(index, record): (usize, &Record)| {
            let cells = [
                ("run", json!(index + 1)),
                ("status", json!(record.status)),
                ("backend", json!(record.backend)),
                ("steps", json!(record.steps)),
                ("sim_time", json!(record.sim_time)),
                ("wall_s", json!(record.wall_s)),
                ("folder", json!(plan.runs[index].folder)),
                ("warnings", json!(record.warnings.join("; "))),
                ("error", json!(record.error)),
            ];
            cells.into_iter().map(|(heading, cell)| (heading.to_owned(), cell)).collect()
        };
        results.add_columns(records.iter().enumerate().map(course));
        results
    }

    /// Adds some cells to each row, and gives the places of their headings. One that is taken gets `_result` added.
    fn add_columns(&mut self, additions: impl Iterator<Item = Row>) -> Range<usize> {
        let first = self.headings.len();
        for (row, cells) in self.rows.iter_mut().zip(additions) {
            for (mut heading, cell) in cells {
                while self.headings[..first].contains(&heading) {
                    heading += "_result";
                }
                if !self.headings[first..].contains(&heading) {
                    self.headings.push(heading.clone());
                }
                row.insert(heading, cell);
            }
        }
        first..self.headings.len()
    }

    /// The headings of the figures that are worth a look: the measures, and then the metrics that differ between runs.
    /// If none does, it is all the metrics that are numbers.
    pub fn telling_headings(&self) -> Vec<&str> {
        let [metrics, measures] = self.figures.clone().map(|places| self.headings[places].iter().map(String::as_str));
        let numbers = |heading: &str| Vec::from_iter(self.rows.iter().filter_map(|row| row.get(heading)?.as_f64()));
        let is_apart = |[first, second]: &[f64; 2]| (first - second).abs() > ROUNDING * first.abs();
        let differs = |heading: &&str| numbers(heading).array_windows().any(is_apart);
        let telling: Vec<&str> = measures.chain(metrics.clone().filter(differs)).collect();
        if telling.is_empty() { metrics.filter(|heading| !numbers(heading).is_empty()).collect() } else { telling }
    }

    /// The headings of the varied keys.
    pub fn varied_headings(&self) -> &[String] {
        &self.headings[..self.figures[0].start]
    }

    /// How the runs of `share` stand, as a sentence. It is an error unless all of them are done.
    pub fn verdict(&self, share: Range<usize>) -> Result<String, String> {
        let count = |wanted: Status| self.statuses[share.clone()].iter().filter(|status| **status == wanted).count();
        let done = count(Status::Done);
        let failed = count(Status::Failed);
        let total = share.len();
        let mut verdict = format!("{done} of {total} {} done", if total == 1 { "run is" } else { "runs are" });
        if failed > 0 {
            verdict += &format!("; {failed} failed, and the column error of {} says why", SweepFolder::TABLE_FILE);
        }
        if done + failed < total {
            verdict = format!("interrupted: {verdict}; start the same sweep again to continue it");
        }
        if done == total { Ok(verdict) } else { Err(verdict) }
    }

    pub(super) fn table(&self) -> Table<'_> {
        Table::new(SweepFolder::TABLE_FILE, self.rows.len(), |rows| {
            let column = |heading: &String| {
                Column::new(heading, "", self.rows[rows.clone()].iter().map(|row| cell_text(row.get(heading))))
            };
            self.headings.iter().map(column).collect()
        })
    }
}
