//! A table of numbers, whose start is found by the shape of its rows.
//!
//! Whatever stands above the first row like the typical one is a title or the header. Columns of words are skipped.

use anyhow::{Result, ensure};

use super::cells::{Cells, Numbers, SEPARATORS, is_gap, plain_name};
use super::{Line, Sample, Table};
use crate::formats::text::{number, quoted};
use crate::geometry::Progress;

/// Later columns are ignored.
const MAX_COLUMNS: usize = 256;

pub struct NumericTable<'a> {
    pub table: Table<'a>,
    /// For each column, whether it holds a word in most rows.
    is_wordy: Vec<bool>,
    /// Whether a count stands before each run of rows, as in a PTS file.
    has_counts: bool,
}

fn is_word(cell: &str) -> bool {
    number(cell).is_none() && !is_gap(cell) && cell != "-"
}

fn is_unit(cell: &str) -> bool {
    const UNITS: [&str; 18] =
        ["", "s", "ms", "m", "mm", "cm", "km", "um", "µm", "nm", "in", "ft", "pa", "kpa", "k", "c", "deg", "hz"];
    cell.starts_with(['(', '[']) || UNITS.contains(&plain_name(cell).as_str())
}

fn count_numbers(row: &Line) -> usize {
    row.cells.iter().filter(|cell| number(cell).is_some()).count()
}

fn is_count(cells: &Cells) -> bool {
    matches!(&cells[..], [only] if only.parse::<u64>().is_ok())
}

/// pandas numbers the columns that have no names.
fn is_numbering(row: &Line) -> bool {
    row.cells.iter().skip_while(|cell| cell.is_empty()).zip(0..).all(|(cell, index)| *cell == index.to_string())
}

impl<'a> NumericTable<'a> {
    /// `None` if no row near the top has `min_numbers`.
    pub fn find(sample: &Sample<'a>, min_numbers: usize) -> Option<Self> {
        let readings = SEPARATORS.into_iter().rev().filter_map(|separator| Self::with(sample, separator, min_numbers));
        readings.max_by_key(|(_, score)| *score).map(|(table, _)| table)
    }

    /// The table as it reads with one separator, and how well: by the numbers in a typical row, and a header that fits.
    fn with(sample: &Sample<'a>, separator: char, min_numbers: usize) -> Option<(Self, isize)> {
        let lines: Vec<&Line> = sample.lines.iter().filter(|line| line.separator == separator).collect();
        let rows: Vec<&Line> = lines.iter().copied().filter(|line| !line.is_comment).collect();
        // The commonest count of numbers, since one row may have a number in a column of words.
        let counts: Vec<usize> =
            rows.iter().map(|row| count_numbers(row)).filter(|count| *count >= min_numbers).collect();
        let usual =
            *counts.iter().max_by_key(|count| (counts.iter().filter(|other| other == count).count(), **count))?;
        let typical = &rows.iter().find(|row| count_numbers(row) == usual)?.cells;
        let leading = typical.iter().position(|cell| number(cell).is_some())?;

        let is_data = |row: &&Line| {
            let has_stray_word =
                row.cells.iter().zip(typical).any(|(cell, usual)| is_word(cell) && number(usual).is_some());
            let leads = row.cells.get(leading).is_some_and(|cell| number(cell).is_some());
            let is_missing =
                row.cells.iter().skip(leading).all(|cell| is_gap(cell)) && row.cells.len() == typical.len();
            // A row as wide as the rest is data even with a bad cell, so that the cell is reported.
            is_missing
                || leads
                    && if has_stray_word { row.cells.len() == typical.len() } else { count_numbers(row) >= min_numbers }
        };
        let mut first = rows.iter().position(is_data)?;
        let is_wide = |row: &&Line| row.cells.len() >= usual || count_numbers(row) == 0 && sample.has_row_names(row);
        let mut named = rows[..first].iter().rposition(is_wide);
        // What looks like the header may be a row of units, or a row of data that starts with a bad cell.
        let follows_wide_row =
            |&row: &usize| row > 0 && is_wide(&rows[row - 1]) && rows[row].cells.len() <= rows[row - 1].cells.len() + 1;
        while let Some(row) = named.filter(follows_wide_row) {
            let is_bad_data = count_numbers(rows[row]) > 0 && count_numbers(rows[row]) + 1 >= usual;
            if !is_bad_data && !rows[row].cells.iter().all(|cell| is_unit(cell)) {
                break;
            }
            if is_bad_data {
                first = row;
            }
            named = Some(row - 1);
        }
        let has_fractions = |row: &&Line| row.cells.iter().any(|cell| cell.contains('.'));
        let has_index = rows[first].cells[0].is_empty() && rows.get(first + 1).is_some_and(|row| row.cells[0] == "0");
        if named.is_none()
            && separator == ','
            && typical.len() > 1
            && is_numbering(rows[first])
            && (has_index || rows.get(first + 1).is_some_and(has_fractions))
        {
            first += 1;
        }

        // NumPy writes its header as a comment.
        let commented = lines
            .iter()
            .find(|line| line.is_comment && line.end == rows[first].offset && line.cells.len() == typical.len());
        let header = named.map(|row| rows[row]).or(commented.copied());
        let mut names = header.map(|header| sample.below(header).header).unwrap_or_default();
        // Names in fewer cells than a row has may hold blanks, or be a title.
        if names.len() < typical.len() {
            names.resize(if names.is_empty() { 0 } else { typical.len() }, "".into());
        }
        let words = typical.iter().filter(|cell| is_word(cell)).count();
        let fits = header.is_some_and(|header| header.cells.len() == typical.len());
        let score = 2 * usual as isize - words as isize + if fits { 3 } else { 0 };

        let table = sample.table(names, rows[first].offset, separator);
        let is_wordy = |column: usize| {
            let words = table.sampled(column).filter(|cell| is_word(cell)).count();
            2 * words > counts.len() && typical.get(column).is_none_or(|cell| number(cell).is_none())
        };
        let is_wordy = (0..table.width.min(MAX_COLUMNS)).map(is_wordy).collect();
        let has_counts = min_numbers > 1 && first > 0 && is_count(&rows[first - 1].cells);
        Some((Self { table, is_wordy, has_counts }, score))
    }

    /// Whether a column has numbers in its first rows.
    pub fn has_numbers(&self, column: usize) -> bool {
        self.is_wordy.get(column) == Some(&false) && self.table.sampled(column).any(|cell| number(cell).is_some())
    }

    pub fn is_wordy(&self, column: usize) -> bool {
        self.is_wordy.get(column) != Some(&false)
    }

    /// Visits each row's values in these `columns`, with NaN for a gap. An error gains the row's line.
    pub fn each_row(
        &self,
        columns: &[usize],
        progress: Progress,
        mut visit: impl FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let mut numbers = Numbers::default();
        let mut values = Vec::new();
        self.table.each_row(progress, |row| {
            if self.has_counts && is_count(row) {
                return Ok(());
            }
            values.clear();
            for &column in columns {
                let cell = row.get(column).map_or("", |cell| cell);
                let value = numbers.read(cell)?;
                ensure!(value.is_some() || !is_word(cell), "{} is not a number", quoted(cell));
                values.push(value.unwrap_or(f64::NAN));
            }
            visit(&values)
        })?;
        numbers.check_marks(&self.table)
    }

    /// Whether a column numbers the rows. Such numbers may have gaps, but most follow each other.
    pub fn counts_up(&self, column: usize) -> bool {
        let rows = self.table.first_rows.iter().filter(|row| !(self.has_counts && is_count(row)));
        let values: Vec<f64> = rows.filter_map(|row| number(row.get(column)?)).collect();
        let rises = values.array_windows().all(|[a, b]| b > a && b.fract() == 0.0);
        values.len() > 2 && rises && 2 * values.array_windows().filter(|[a, b]| b - a == 1.0).count() >= values.len()
    }
}
