//! Adjacency matrices: a row and a column for each neuron, and a weight where they cross.

use anyhow::{Result, anyhow, ensure};
use rustc_hash::FxHashSet;

use super::edge_list::{Builder, Edge};
use super::ends::named_ends;
use super::ids;
use crate::columns::Mapping;
use crate::formats::table::{Line, NumberParser, Sample, Table, is_missing, normalised_name};
use crate::formats::tokens::{parse_number, quoted};
use crate::geometry::Progress;

/// A square of numbers with no labels is an edge list if it is narrower than this.
const MIN_UNLABELLED_WIDTH: usize = 5;

pub struct Matrix<'a> {
    table: Table<'a>,
    /// The id of each column. With none, rows and columns are numbered from 0.
    labels: Vec<String>,
    /// The columns before that of the rows' ids, which have the headings of groups.
    skipped_columns: usize,
}

/// Whether a label is that of a pivot table's row or column of sums.
fn is_total(label: &str) -> bool {
    const NAMES: [&str; 9] =
        ["total", "totals", "grandtotal", "sum", "all", "summe", "gesamt", "gesamtergebnis", "totalgeneral"];
    NAMES.contains(&normalised_name(label).as_str())
}

/// Whether every cell is a number or a missing value.
fn holds_weights(cells: &[impl AsRef<str>]) -> bool {
    cells.iter().all(|cell| is_missing(cell.as_ref()) || parse_number(cell.as_ref()).is_some())
}

/// The sampled `rows`, of which there must be some, without a last one that may be cut short.
fn complete_rows<'r, Row>(sample: &Sample, rows: &'r [Row]) -> &'r [Row] {
    if sample.is_whole { rows } else { &rows[..rows.len() - 1] }
}

impl<'a> Matrix<'a> {
    /// The matrix that `sample` is the start of, if it looks like one.
    pub fn find(sample: &Sample<'a>) -> Option<Self> {
        let mut candidates = sample.lines.iter().filter(|line| !line.is_comment && line.cells.len() > 1);
        candidates
            .clone()
            .find_map(|line| Self::labelled(sample, line, 0))
            .or_else(|| candidates.clone().find_map(|line| Self::with_group_headings(sample, line)))
            .or_else(|| Self::unlabelled(sample, candidates.next()?))
    }

    /// The matrix whose columns `header` labels, if there is one.
    /// The labels of the rows must be mostly those of the columns, or else all be names under an empty corner.
    fn labelled(sample: &Sample<'a>, whole_header: &Line<'a>, skipped_columns: usize) -> Option<Self> {
        let header = whole_header.without_first(skipped_columns);
        let rows = sample.rows_after(whole_header).map(|row| row.without_first(skipped_columns));
        let rows: Vec<Line> = rows.filter(|row| !row.cells.is_empty()).collect();
        // R leaves out the corner.
        let lacks_corner = rows.iter().any(|row| row.cells.len() == header.cells.len() + 1);
        let labels = &header.cells[usize::from(!lacks_corner)..];
        let column_labels: FxHashSet<&str> = labels.iter().map(|label| &**label).collect();
        let shared_labels = rows.iter().filter(|row| column_labels.contains(&*row.cells[0])).count();
        let are_names = column_labels
            .iter()
            .copied()
            .chain(rows.iter().map(|row| &*row.cells[0]))
            .all(|label| parse_number(label).is_none());
        let is_position = header.find(&["x"]).and(header.find(&["y"])).is_some();
        let distinct_row_labels: FxHashSet<&str> = rows.iter().map(|row| &*row.cells[0]).collect();

        let has_corner_name = !lacks_corner && parse_number(&header.cells[0]).is_none();
        let is_square = rows.len() <= labels.len() && shared_labels == rows.len() && (has_corner_name || lacks_corner);
        // pandas heads the rows of a pivot table with their name, and leaves out neurons that have no edges that way.
        let names_source = !lacks_corner && named_ends(&header, &Mapping::default()) == [Some(0), None];
        let are_numbers = labels.iter().all(|label| label.parse::<u64>().is_ok());
        let is_pivot = names_source && (are_numbers || shared_labels > 0);
        let is_labelled = is_square
            || is_pivot
            || are_names && (2 * shared_labels > rows.len() || header.cells[0].is_empty() && !is_position);
        let fits = |row: &Line| row.cells.len() <= labels.len() + 1 && holds_weights(&row.cells[1..]);
        let is_matrix = is_labelled
            && labels.len() >= 2
            && rows.len() >= 2
            && distinct_row_labels.len() == rows.len()
            && complete_rows(sample, &rows).iter().all(fits);
        if !is_matrix {
            return None;
        }

        let mut table = sample.table_below(whole_header);
        table.width = skipped_columns + labels.len() + 1;
        Some(Self { table, labels: labels.iter().map(|label| label.to_string()).collect(), skipped_columns })
    }

    /// The matrix whose `header` starts with several empty cells, as the worm's do (Cook et al. 2019). The last of those
    /// stands above the rows' ids.
    fn with_group_headings(sample: &Sample<'a>, header: &Line<'a>) -> Option<Self> {
        let empty_cells = header.cells.iter().take_while(|cell| cell.is_empty()).count();
        let matrix = Self::labelled(sample, header, empty_cells.checked_sub(1).filter(|skipped| *skipped > 0)?)?;
        // A line of group headings has gaps.
        matrix.labels.iter().all(|label| !label.is_empty()).then_some(matrix)
    }

    /// The matrix with no labels that starts at `first`, if there is one.
    /// Only a whole sample shows that it is square. A part must be wider than it is long.
    fn unlabelled(sample: &Sample<'a>, first: &Line<'a>) -> Option<Self> {
        let table = sample.table_starting_at(first);
        let rows = &table.first_rows;
        let is_square = if sample.is_whole { rows.len() == table.width } else { rows.len() < table.width };
        let is_full = |row: &Vec<_>| row.len() == table.width && holds_weights(row);
        let is_matrix =
            table.width >= MIN_UNLABELLED_WIDTH && is_square && complete_rows(sample, rows).iter().all(is_full);
        is_matrix.then_some(Self { table, labels: Vec::new(), skipped_columns: 0 })
    }

    /// Adds the columns' neurons to an empty `builder`, and gives their indices. A last column of totals has none.
    fn add_column_neurons(&self, builder: &mut Builder) -> Result<Vec<u32>> {
        if self.labels.is_empty() {
            return Ok((0..self.table.width).map(|neuron| builder.neuron_index(&neuron.to_string())).collect());
        }

        let name = self.table.name;
        let count = self.labels.len() - usize::from(self.has_column_of_totals());
        let mut neurons = Vec::new();
        for label in &self.labels[..count] {
            let id = ids::parse_id(label, "column's id").map_err(|error| anyhow!("{name}: {error}"))?;
            let neuron = builder.neuron_index(&id);
            ensure!(neuron as usize == neurons.len(), "{name} has two columns named {}", quoted(label));
            neurons.push(neuron);
        }
        Ok(neurons)
    }

    fn has_column_of_totals(&self) -> bool {
        self.labels.last().is_some_and(|last| is_total(last))
    }

    /// Adds an edge to an empty `builder` for each weight that is not zero.
    pub(super) fn read(&self, rows_are_targets: bool, builder: &mut Builder, progress: Progress) -> Result<()> {
        let name = self.table.name;
        let columns = self.add_column_neurons(builder)?;

        let mut has_totals = self.has_column_of_totals();
        let mut numbers = NumberParser::default();
        let mut rows = FxHashSet::default();
        self.table.for_each_row(progress, |row| {
            let Some(row @ [_, ..]) = row.get(self.skipped_columns..) else { return Ok(()) };
            if is_total(&row[0]) {
                has_totals = true;
                return Ok(());
            }
            let (neuron, weights) = if self.labels.is_empty() {
                ensure!(
                    row.len() == columns.len() && rows.len() < columns.len(),
                    "a matrix with no labels must be square"
                );
                (rows.len() as u32, row)
            } else {
                (builder.neuron_index(&ids::parse_id(&row[0], "row's id")?), &row[1..])
            };
            ensure!(rows.insert(neuron), "{} has a second row", quoted(&row[0]));

            for (cell, &column) in weights.iter().zip(&columns).filter(|(cell, _)| !is_missing(cell) && *cell != "0") {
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
        numbers.check_thousands_separators(&self.table)
    }
}
