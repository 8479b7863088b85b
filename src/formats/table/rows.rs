//! A table whose start and separator are known, and the walk over its rows.

use anyhow::{Context, Result, anyhow, ensure};

use super::cells::{Cells, cell, is_comment, split_row};
use super::columnar::Columnar;
use super::file::RowPlace;
use crate::formats::tokens::parse_number;
use crate::geometry::{Cancelled, Progress};

const ROWS_BETWEEN_REPORTS: usize = 1 << 14;

pub struct Table<'a> {
    pub(super) text: &'a str,
    /// What errors call the table.
    pub name: &'a str,
    pub(super) row_place: RowPlace,
    /// Present if `text` has only the first rows.
    pub(super) columnar: Option<&'a Columnar>,
    pub(super) separator: char,
    /// The columns' names, or nothing if the table has no header.
    pub header: Cells<'a>,
    /// The number of columns.
    pub width: usize,
    /// The rows that lay within the sample.
    pub first_rows: Vec<Cells<'a>>,
    /// The byte offset in the text at which the rows start.
    pub(super) start: usize,
}

impl<'a> Table<'a> {
    /// The cells of a column in the first rows, without the missing values.
    pub fn sampled_cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.first_rows.iter().map(move |row| cell(row, Some(column))).filter(|cell| !cell.is_empty())
    }

    /// Whether a column has values in the first rows, and all of them are numbers.
    pub fn is_numeric(&self, column: usize) -> bool {
        self.sampled_cells(column).next().is_some()
            && self.sampled_cells(column).all(|cell| parse_number(cell).is_some())
    }

    /// Visits the rows, but for comments, empty rows and repeats of the header. An error gains the row's place.
    pub fn for_each_row(&self, progress: Progress, visit: impl FnMut(&Cells) -> Result<()>) -> Result<()> {
        self.for_each_row_of(&Vec::from_iter(0..self.width), progress, visit)
    }

    /// Visits the rows as [`Self::for_each_row`] does, but the cells outside these `columns` may be left empty.
    pub fn for_each_row_of(
        &self,
        columns: &[usize],
        progress: Progress,
        mut visit: impl FnMut(&Cells) -> Result<()>,
    ) -> Result<()> {
        let Some(columnar) = self.columnar else { return self.for_each_line(progress, visit) };
        // The header is line 1.
        columnar
            .for_each_row(columns, progress, |index, row| visit(row).map_err(|error| self.error_at(index + 2, error)))
    }

    /// `error` with the place of the row that has this line of the text, counted from 1.
    fn error_at(&self, line: usize, error: anyhow::Error) -> anyhow::Error {
        match self.row_place {
            RowPlace::Line(word) => anyhow!("{}, {word} {line}: {error}", self.name),
            RowPlace::Record(word) => anyhow!("{}, {word} {}: {error}", self.name, line - 1),
        }
    }

    fn for_each_line(&self, progress: Progress, mut visit: impl FnMut(&Cells) -> Result<()>) -> Result<()> {
        let mut row = Vec::new();
        let mut offset = self.start;
        for index in 1.. {
            let rest = &self.text[offset..];
            if rest.is_empty() {
                break;
            }
            ensure!(index % ROWS_BETWEEN_REPORTS != 0 || progress(offset as f32 / self.text.len() as f32), Cancelled);

            let line = rest.split_inclusive('\n').next().unwrap_or_default();
            if is_comment(line) && !self.is_labelled_row(line) {
                offset += line.len();
                continue;
            }
            let with_line_number = |error| self.error_at(1 + self.text[..offset].matches('\n').count(), error);
            let length = split_row(rest, self.separator, &mut row)
                .context("a quotation mark is never closed")
                .map_err(with_line_number)?;
            self.visit_row(&row, &mut visit).map_err(with_line_number)?;
            offset += length;
        }
        Ok(())
    }

    /// Whether a line that starts like a comment is a row with a label such as `#1`.
    /// It must be as wide as the header, with no blank after its mark.
    fn is_labelled_row(&self, line: &'a str) -> bool {
        let mut cells = Vec::new();
        split_row(line, self.separator, &mut cells);
        let is_label = |first: &str| {
            first.len() > 1
                && !first.starts_with("# ")
                && parse_number(&first[1..]).is_none_or(|label| label.fract() == 0.0)
        };
        cells.len() == self.header.len() && cells.first().is_some_and(|first| is_label(first)) && !self.is_numeric(0)
    }

    /// Passes `row` to `visit`, unless it is empty or repeats the header.
    fn visit_row(&self, row: &Cells<'a>, visit: &mut impl FnMut(&Cells) -> Result<()>) -> Result<()> {
        let is_header =
            row.len() == self.header.len() && row.iter().zip(&self.header).all(|(a, b)| a.eq_ignore_ascii_case(b));
        if row.is_empty() || is_header {
            return Ok(());
        }
        ensure!(
            self.header.is_empty() || row.len() <= self.width,
            "it has {} cells, but the header has {}; name every column, and quote a cell that holds {:?}",
            row.len(),
            self.width,
            self.separator
        );
        visit(row)
    }
}
