//! A table of numbers, whose start is found by the shape of its rows.
//!
//! Whatever stands above the first row like the typical one is a title or the header. Columns of words are skipped.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::cells::{Cells, SEPARATORS, is_missing};
use super::names::normalised_name;
use super::numbers::NumberParser;
use super::rows::Table;
use super::sample::{Line, Sample};
use crate::formats::tokens::{parse_number, quoted};
use crate::geometry::Progress;

/// Columns beyond this many are ignored.
const MAX_COLUMNS: usize = 256;

pub struct NumericTable<'a> {
    pub table: Table<'a>,
    /// For each column, whether it holds a word in most rows.
    is_text: Vec<bool>,
    /// Whether a count stands before each run of rows, as in a PTS file.
    has_counts: bool,
}

/// Whether a cell is neither a number nor a missing value.
fn is_word(cell: &str) -> bool {
    parse_number(cell).is_none() && !is_missing(cell) && cell != "-"
}

/// Whether a cell could be in the row of units that instruments write below the header.
fn is_unit(cell: &str) -> bool {
    const UNITS: [&str; 18] =
        ["", "s", "ms", "m", "mm", "cm", "km", "um", "µm", "nm", "in", "ft", "pa", "kpa", "k", "c", "deg", "hz"];
    cell.starts_with(['(', '[']) || UNITS.contains(&normalised_name(cell).as_str())
}

fn count_numbers(row: &Line) -> usize {
    row.cells.iter().filter(|cell| parse_number(cell).is_some()).count()
}

/// Whether a row is one whole number alone.
fn is_count(cells: &Cells) -> bool {
    matches!(&cells[..], [only] if only.parse::<u64>().is_ok())
}

/// Whether a row reads 0, 1, 2 and so on, as pandas heads columns that have no names.
fn is_numbering(row: &Cells) -> bool {
    row.iter().skip_while(|cell| cell.is_empty()).zip(0..).all(|(cell, index)| *cell == index.to_string())
}

/// The sampled rows as they read with one separator, and what a typical row of data looks like among them.
struct Candidate<'s, 'a> {
    sample: &'s Sample<'a>,
    separator: char,
    /// The lines that are not comments.
    rows: Vec<&'s Line<'a>>,
    min_numbers: usize,
    /// How many of the rows have at least `min_numbers`.
    numeric_rows: usize,
    /// The commonest count of numbers in such a row. It is not the highest, as a column of words may hold a number.
    typical_numbers: usize,
    /// The first row that has `typical_numbers`.
    typical_row: &'s Cells<'a>,
}

impl<'s, 'a> Candidate<'s, 'a> {
    /// `None` if no row has `min_numbers`.
    fn new(sample: &'s Sample<'a>, separator: char, min_numbers: usize) -> Option<Self> {
        let rows: Vec<&Line> =
            sample.lines.iter().filter(|line| line.separator == separator && !line.is_comment).collect();
        let counts: Vec<usize> =
            rows.iter().map(|row| count_numbers(row)).filter(|count| *count >= min_numbers).collect();
        let frequency = |count: usize| counts.iter().filter(|other| **other == count).count();
        let typical_numbers = counts.iter().copied().max_by_key(|&count| (frequency(count), count))?;
        let typical_row = &rows.iter().copied().find(|row| count_numbers(row) == typical_numbers)?.cells;
        Some(Self { sample, separator, rows, min_numbers, numeric_rows: counts.len(), typical_numbers, typical_row })
    }

    /// The index of the first row that is like the typical one.
    fn first_data_row(&self) -> Option<usize> {
        let is_number = |cell: &str| parse_number(cell).is_some();
        let first_numeric_column = self.typical_row.iter().position(|cell| is_number(cell))?;
        self.rows.iter().position(|row| {
            let has_typical_width = row.cells.len() == self.typical_row.len();
            if has_typical_width && row.cells.iter().skip(first_numeric_column).all(|cell| is_missing(cell)) {
                return true;
            }
            if !row.cells.get(first_numeric_column).is_some_and(|cell| is_number(cell)) {
                return false;
            }
            // A row as wide as the rest is data even with a bad cell, so that the cell is reported.
            let has_bad_cell =
                row.cells.iter().zip(self.typical_row).any(|(cell, typical)| is_word(cell) && is_number(typical));
            if has_bad_cell { has_typical_width } else { count_numbers(row) >= self.min_numbers }
        })
    }

    fn is_wide_enough_for_header(&self, row: &Line) -> bool {
        row.cells.len() >= self.typical_numbers || count_numbers(row) == 0 && self.sample.has_row_names(row)
    }

    /// The index of the header's row, if there is one, and that of the row at which the data starts.
    fn header_and_start(&self) -> Option<(Option<usize>, usize)> {
        let rows = &self.rows;
        let mut start = self.first_data_row()?;
        let mut header = rows[..start].iter().rposition(|row| self.is_wide_enough_for_header(row));

        // What looks like the header may be a row of units, or a row of data that starts with a bad cell.
        while let Some(index) = header
            && index > 0
            && self.is_wide_enough_for_header(rows[index - 1])
            && rows[index].cells.len() <= rows[index - 1].cells.len() + 1
        {
            let numbers = count_numbers(rows[index]);
            let is_bad_data = numbers > 0 && numbers + 1 >= self.typical_numbers;
            if is_bad_data {
                start = index;
            } else if !rows[index].cells.iter().all(|cell| is_unit(cell)) {
                break;
            }
            header = Some(index - 1);
        }

        if header.is_none() && self.is_pandas_header(start) {
            start += 1;
        }
        Some((header, start))
    }

    /// Whether the row at `index` only numbers the columns. An index column or fractions in the next row must show it.
    fn is_pandas_header(&self, index: usize) -> bool {
        let row = self.rows[index];
        let Some(next) = self.rows.get(index + 1) else { return false };
        let has_index_column = row.cells[0].is_empty() && next.cells[0] == "0";
        let has_fractions = next.cells.iter().any(|cell| cell.contains('.'));
        self.separator == ','
            && self.typical_row.len() > 1
            && is_numbering(&row.cells)
            && (has_index_column || has_fractions)
    }

    /// A comment just above `first_row` that is as wide as the data, which is how NumPy writes its header.
    fn commented_header(&self, first_row: &Line) -> Option<&'s Line<'a>> {
        self.sample.lines.iter().find(|line| {
            line.separator == self.separator
                && line.is_comment
                && line.end == first_row.offset
                && line.cells.len() == self.typical_row.len()
        })
    }

    /// How well the separator fits: numbers in a typical row and a header of its width count for it, words against.
    fn score(&self, header: Option<&Line>) -> isize {
        const PER_NUMBER: isize = 2;
        const FOR_FITTING_HEADER: isize = 3;
        let words = self.typical_row.iter().filter(|cell| is_word(cell)).count();
        let header_fits = header.is_some_and(|header| header.cells.len() == self.typical_row.len());
        PER_NUMBER * self.typical_numbers as isize - words as isize + if header_fits { FOR_FITTING_HEADER } else { 0 }
    }

    /// The table as it reads with this separator, and its score.
    fn scored_table(&self) -> Option<(NumericTable<'a>, isize)> {
        let (header_index, start) = self.header_and_start()?;
        let first_row = self.rows[start];
        let header = header_index.map(|index| self.rows[index]).or_else(|| self.commented_header(first_row));
        let mut names = header.map(|header| self.sample.table_below(header).header).unwrap_or_default();
        // Names in fewer cells than a row has may hold blanks, or be a title.
        if !names.is_empty() && names.len() < self.typical_row.len() {
            names.resize(self.typical_row.len(), "".into());
        }

        let table = self.sample.table(names, first_row.offset, self.separator);
        let is_text = |column: usize| {
            let words = table.sampled_cells(column).filter(|cell| is_word(cell)).count();
            2 * words > self.numeric_rows
                && self.typical_row.get(column).is_none_or(|cell| parse_number(cell).is_none())
        };
        let is_text = (0..table.width.min(MAX_COLUMNS)).map(is_text).collect();
        let has_counts = self.min_numbers > 1 && start > 0 && is_count(&self.rows[start - 1].cells);
        Some((NumericTable { table, is_text, has_counts }, self.score(header)))
    }
}

impl<'a> NumericTable<'a> {
    /// The table as it reads with the separator that fits best, or `None` if no row near the top has `min_numbers`.
    pub fn find(sample: &Sample<'a>, min_numbers: usize) -> Option<Self> {
        // `max_by_key` keeps the last of equals, so the preferred separator comes last.
        let candidates =
            SEPARATORS.into_iter().rev().filter_map(|separator| Candidate::new(sample, separator, min_numbers));
        let (table, _) = candidates.filter_map(|candidate| candidate.scored_table()).max_by_key(|(_, score)| *score)?;
        Some(table)
    }

    /// Leaves out a first row that only numbers the columns, and is one cell short since the rows below have an index.
    pub fn skip_short_numbering(&mut self) {
        let table = &mut self.table;
        let [first, second, ..] = &table.first_rows[..] else { return };
        if table.header.is_empty() && first.len() + 1 == second.len() && is_numbering(first) {
            table.start += table.text[table.start..].split_inclusive('\n').next().map_or(0, str::len);
            table.first_rows.remove(0);
        }
    }

    /// Whether a column has numbers in its first rows.
    pub fn has_numbers(&self, column: usize) -> bool {
        self.is_text.get(column) == Some(&false)
            && self.table.sampled_cells(column).any(|cell| parse_number(cell).is_some())
    }

    /// Whether a column holds mostly words, or lies beyond those that are read.
    pub fn is_text(&self, column: usize) -> bool {
        self.is_text.get(column) != Some(&false)
    }

    /// Visits each row's values in these `columns`, with NaN for a missing one. An error gains the row's line.
    pub fn for_each_row(
        &self,
        columns: &[usize],
        progress: Progress,
        mut visit: impl FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let mut numbers = NumberParser::default();
        let mut values = Vec::new();
        self.table.for_each_row(progress, |row| {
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
        numbers.check_thousands_separators(&self.table)
    }

    /// Whether a column has distinct whole numbers, as the index of a table that was shuffled or filtered does.
    pub fn has_distinct_whole_numbers(&self, column: usize) -> bool {
        let numbers: Option<FxHashSet<u64>> = self.table.sampled_cells(column).map(|cell| cell.parse().ok()).collect();
        numbers.is_some_and(|numbers| numbers.len() > 2 && numbers.len() == self.table.first_rows.len())
    }

    /// Whether any of a column's first rows has a number that is not whole.
    pub fn has_fractions(&self, column: usize) -> bool {
        self.table.sampled_cells(column).filter_map(parse_number).any(|number| number.fract().abs() > 0.0)
    }

    /// Whether a column numbers the rows. Such numbers may have gaps, but most follow each other.
    pub fn is_row_index(&self, column: usize) -> bool {
        let rows = self.table.first_rows.iter().filter(|row| !(self.has_counts && is_count(row)));
        let values: Vec<f64> = rows.filter_map(|row| parse_number(row.get(column)?)).collect();
        let rises = values.array_windows().all(|[a, b]| b > a && b.fract() == 0.0);
        values.len() > 2 && rises && 2 * values.array_windows().filter(|[a, b]| b - a == 1.0).count() >= values.len()
    }
}
