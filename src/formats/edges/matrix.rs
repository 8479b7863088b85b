//! Adjacency matrices: a row and a column for each neuron, and a weight where they cross.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::{Builder, Edge, ids};
use crate::formats::table::{Line, Numbers, Sample, Table, is_gap, plain_name};
use crate::formats::text::{number, quoted};
use crate::geometry::Progress;

/// A narrower square of bare numbers is an edge list.
const MIN_BARE_WIDTH: usize = 5;

pub struct Matrix<'a> {
    table: Table<'a>,
    /// The id of each column. With none, rows and columns are numbered from 0.
    labels: Vec<String>,
}

fn is_total(label: &str) -> bool {
    const NAMES: [&str; 9] =
        ["total", "totals", "grandtotal", "sum", "all", "summe", "gesamt", "gesamtergebnis", "totalgeneral"];
    NAMES.contains(&plain_name(label).as_str())
}

fn holds_weights(cells: &[impl AsRef<str>]) -> bool {
    cells.iter().all(|cell| is_gap(cell.as_ref()) || number(cell.as_ref()).is_some())
}

impl<'a> Matrix<'a> {
    pub fn find(sample: &Sample<'a>) -> Option<Self> {
        let mut candidates = sample.lines.iter().filter(|line| !line.is_comment && line.cells.len() > 1);
        candidates
            .clone()
            .find_map(|line| Self::labelled(sample, line))
            .or_else(|| Self::bare(sample, candidates.next()?))
    }

    /// The labels of the rows must be mostly those of the columns, or else all be names under an empty corner.
    fn labelled(sample: &Sample<'a>, header: &Line<'a>) -> Option<Self> {
        let rows: Vec<&Line> = sample.rows_after(header).collect();
        // R leaves out the corner.
        let lacks_corner = rows.iter().any(|row| row.cells.len() == header.cells.len() + 1);
        let labels = &header.cells[usize::from(!lacks_corner)..];
        let known: FxHashSet<&str> = labels.iter().map(|label| &**label).collect();
        let shared = rows.iter().filter(|row| known.contains(&*row.cells[0])).count();
        let are_names =
            known.iter().copied().chain(rows.iter().map(|row| &*row.cells[0])).all(|label| number(label).is_none());
        let is_position = header.find(&["x"]).and(header.find(&["y"])).is_some();
        let distinct: FxHashSet<&str> = rows.iter().map(|row| &*row.cells[0]).collect();

        let has_corner_name = !lacks_corner && number(&header.cells[0]).is_none();
        let is_square = rows.len() <= labels.len() && shared == rows.len() && (has_corner_name || lacks_corner);
        let is_labelled =
            is_square || are_names && (2 * shared > rows.len() || header.cells[0].is_empty() && !is_position);
        let fits = |row: &&Line| row.cells.len() <= labels.len() + 1 && holds_weights(&row.cells[1..]);
        if !is_labelled
            || labels.len() < 2
            || rows.len() < 2
            || distinct.len() < rows.len()
            || !rows[..rows.len() - usize::from(!sample.is_whole)].iter().all(fits)
        {
            return None;
        }
        let mut table = sample.below(header);
        table.width = labels.len() + 1;
        Some(Self { table, labels: labels.iter().map(|label| label.to_string()).collect() })
    }

    /// Only a whole sample shows that it is square. A part must be wider than it is long.
    fn bare(sample: &Sample<'a>, first: &Line<'a>) -> Option<Self> {
        let table = sample.starting_at(first);
        let rows = &table.first_rows;
        let is_square = if sample.is_whole { rows.len() == table.width } else { rows.len() < table.width };
        let is_full = |row: &Vec<_>| row.len() == table.width && holds_weights(row);
        let is_matrix = table.width >= MIN_BARE_WIDTH
            && is_square
            && rows[..rows.len() - usize::from(!sample.is_whole)].iter().all(is_full);
        is_matrix.then_some(Self { table, labels: Vec::new() })
    }

    pub(super) fn read(&self, rows_are_targets: bool, builder: &mut Builder, progress: Progress) -> Result<()> {
        let name = self.table.name;
        // A pivot table ends with a column and a row of sums, which are no neuron.
        let labels =
            &self.labels[..self.labels.len() - usize::from(self.labels.last().is_some_and(|last| is_total(last)))];
        let mut has_totals = labels.len() < self.labels.len();
        let mut columns = Vec::new();
        for label in labels {
            let neuron =
                builder.index(&ids::id(label, "column's id").map_err(|error| anyhow::anyhow!("{name}: {error}"))?);
            ensure!(neuron as usize == columns.len(), "{name} has two columns named {}", quoted(label));
            columns.push(neuron);
        }
        if self.labels.is_empty() {
            columns = (0..self.table.width).map(|neuron| builder.index(&neuron.to_string())).collect();
        }

        let mut numbers = Numbers::default();
        let mut rows = FxHashSet::default();
        self.table.each_row(progress, |row| {
            if is_total(&row[0]) {
                has_totals = true;
                return Ok(());
            }
            let (neuron, weights) = if self.labels.is_empty() {
                ensure!(
                    row.len() == columns.len() && rows.len() < columns.len(),
                    "a matrix with no labels must be square"
                );
                (rows.len() as u32, &row[..])
            } else {
                (builder.index(&ids::id(&row[0], "row's id")?), &row[1..])
            };
            ensure!(rows.insert(neuron), "{} has a second row", quoted(&row[0]));
            for (cell, &column) in weights.iter().zip(&columns).filter(|(cell, _)| !is_gap(cell) && *cell != "0") {
                let weight = numbers.read_finite(cell, "weight")? as f32;
                let [source, target] = if rows_are_targets { [column, neuron] } else { [neuron, column] };
                if weight != 0.0 {
                    builder.push(Edge { source, target, weight, delay_ms: f32::NAN })?;
                }
            }
            Ok(())
        })?;
        ensure!(
            !self.labels.is_empty() || rows.len() == columns.len(),
            "{name}: a matrix with no labels must be square"
        );
        builder.list.rows = builder.list.edges.len();
        let [rows_are, columns_are] = if rows_are_targets { ["targets", "sources"] } else { ["sources", "targets"] };
        builder.list.warnings.push(format!(
            "it is an adjacency matrix, whose rows were read as {rows_are} and columns as {columns_are}; \
             matrix_rows={columns_are} turns that round"
        ));
        if has_totals {
            builder.list.warnings.push("its row or column of totals was left out".to_owned());
        }
        numbers.check_marks(&self.table)
    }
}
