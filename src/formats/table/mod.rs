//! The one reader of tables, as a spreadsheet, a database, an instrument or a script saves them, perhaps gzipped.
//!
//! The first lines are sampled with each separator, to find where the table starts: by a header that a caller knows,
//! or in `numeric` by the shape of its rows. A [`Mapper`] then gives each role its column, by the user's choice or by
//! name, and refuses where that is in doubt.

mod cells;
mod file;
mod mapper;
mod numeric;

use anyhow::{Result, anyhow, ensure};
pub use cells::{Cells, Numbers, cell, is_gap, may_have_thousands, plain_name, words_of};
use cells::{SEPARATORS, is_comment, split_row};
pub use file::{read_start, read_text};
pub use mapper::Mapper;
pub use numeric::NumericTable;

use super::text::number;
use crate::geometry::{Cancelled, Progress};

/// A table's start is looked for in so many lines that are not comments, or in at least three that fill so many bytes.
const SAMPLED_LINES: usize = 100;
const SAMPLED_BYTES: usize = 1 << 16;
const ROWS_BETWEEN_REPORTS: usize = 1 << 14;

/// One of the first lines, cut at one separator.
#[derive(Clone)]
pub struct Line<'a> {
    pub separator: char,
    /// Those of a comment follow its mark.
    pub cells: Cells<'a>,
    pub is_comment: bool,
    /// Where it starts and ends in the text.
    offset: usize,
    end: usize,
}

impl<'a> Line<'a> {
    /// A header that stands nowhere.
    pub fn of_names(names: &Cells<'a>) -> Self {
        Self { separator: ',', cells: names.clone(), is_comment: false, offset: 0, end: 0 }
    }

    /// The column with the earliest of these plain names.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        let plain: Vec<String> = self.cells.iter().map(|cell| plain_name(cell)).collect();
        names.iter().find_map(|name| plain.iter().position(|cell| cell == name))
    }
}

/// The first lines of a text, with each separator in turn, without those that have no cells.
pub struct Sample<'a> {
    text: &'a str,
    name: &'a str,
    pub lines: Vec<Line<'a>>,
    /// Whether they are all that the text has.
    pub is_whole: bool,
}

/// PyNN writes its header as `# columns = ['i', 'j']`.
fn listed_names(comment: &str) -> Option<Cells<'_>> {
    let list = comment.strip_prefix("columns")?.trim_start().strip_prefix('=')?;
    Some(list.split(',').map(|name| name.trim_matches(|letter: char| " \n[]()'\"".contains(letter)).into()).collect())
}

impl<'a> Sample<'a> {
    /// Errors call the text `name`.
    pub fn of(text: &'a str, name: &'a str) -> Self {
        let mut lines = Vec::new();
        let mut offset = 0;
        let mut rows = 0;
        for line in text.split_inclusive('\n') {
            let is_comment = is_comment(line);
            let content = if is_comment { line.trim_start_matches(['#', '%', ' ']) } else { line };
            for separator in SEPARATORS {
                let mut cells = Vec::new();
                split_row(content, separator, &mut cells);
                let cells = listed_names(content).filter(|_| is_comment).unwrap_or(cells);
                if !cells.is_empty() {
                    lines.push(Line { separator, cells, is_comment, offset, end: offset + line.len() });
                }
            }
            offset += line.len();
            rows += usize::from(!is_comment && !line.trim().is_empty());
            if rows == SAMPLED_LINES || rows >= 3 && offset > SAMPLED_BYTES {
                break;
            }
        }
        Self { text, name, lines, is_whole: text[offset..].trim().is_empty() }
    }

    /// The rows after `line` that are cut at its separator.
    pub fn rows_after(&self, line: &Line) -> impl Iterator<Item = &Line<'a>> + Clone + use<'_, 'a> {
        let Line { separator, offset, .. } = *line;
        self.lines.iter().filter(move |row| row.separator == separator && row.offset > offset && !row.is_comment)
    }

    /// Whether the rows below `header` start with a number that counts up and that it leaves unnamed, as R saves them.
    fn has_row_names(&self, header: &Line) -> bool {
        let counts_from = |first: f64| {
            let is_numbered = |(row, index): (&Line, u32)| {
                row.cells.len() == header.cells.len() + 1 && number(&row.cells[0]) == Some(first + f64::from(index))
            };
            self.rows_after(header).zip(0..).all(is_numbered)
        };
        self.rows_after(header).nth(1).is_some() && (counts_from(0.0) || counts_from(1.0))
    }

    /// The table whose columns `header` names.
    pub fn below(&self, header: &Line<'a>) -> Table<'a> {
        let mut names = header.cells.clone();
        if self.has_row_names(header) {
            names.insert(0, "".into());
        }
        self.table(names, header.end, header.separator)
    }

    /// The table that has no header, and starts with `first`.
    pub fn starting_at(&self, first: &Line) -> Table<'a> {
        self.table(Vec::new(), first.offset, first.separator)
    }

    fn table(&self, header: Cells<'a>, start: usize, separator: char) -> Table<'a> {
        let is_row = |row: &&Line| row.separator == separator && row.offset >= start && !row.is_comment;
        let first_rows: Vec<Cells> = self.lines.iter().filter(is_row).map(|row| row.cells.clone()).collect();
        let width = if header.is_empty() { first_rows.iter().map(Vec::len).max().unwrap_or(0) } else { header.len() };
        Table { text: self.text, name: self.name, separator, header, width, first_rows, start }
    }
}

pub struct Table<'a> {
    text: &'a str,
    pub name: &'a str,
    separator: char,
    /// Empty where it has none.
    pub header: Cells<'a>,
    pub width: usize,
    /// Those that were sampled.
    pub first_rows: Vec<Cells<'a>>,
    /// Where the rows start in the text.
    start: usize,
}

impl<'a> Table<'a> {
    /// The cells of a column in the first rows, without its gaps.
    pub fn sampled(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.first_rows.iter().map(move |row| cell(row, Some(column))).filter(|cell| !cell.is_empty())
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.sampled(column).next().is_some() && self.sampled(column).all(|cell| number(cell).is_some())
    }

    /// Visits the rows, but for comments, empty rows and repeats of the header. An error gains the row's line.
    pub fn each_row(&self, progress: Progress, mut visit: impl FnMut(&Cells<'a>) -> Result<()>) -> Result<()> {
        let mut row = Vec::new();
        let mut offset = self.start;
        for index in 1.. {
            let rest = &self.text[offset..];
            if rest.is_empty() {
                break;
            }
            ensure!(index % ROWS_BETWEEN_REPORTS != 0 || progress(offset as f32 / self.text.len() as f32), Cancelled);
            let line = rest.split_inclusive('\n').next().unwrap_or_default();
            let length = if self.is_remark(line) {
                Ok(line.len())
            } else {
                let length = split_row(rest, self.separator, &mut row);
                let length = length.ok_or_else(|| anyhow!("a quotation mark is never closed"));
                length.and_then(|length| self.visit_row(&row, &mut visit).map(|()| length))
            };
            let line_number = || 1 + self.text[..offset].matches('\n').count();
            offset += length.map_err(|error| anyhow!("{}, line {}: {error}", self.name, line_number()))?;
        }
        Ok(())
    }

    /// A row may start with a label such as `#1`, so a comment that is as wide as the header needs a blank after its mark.
    fn is_remark(&self, line: &'a str) -> bool {
        let is_labelled_row = || {
            let mut cells = Vec::new();
            split_row(line, self.separator, &mut cells);
            let is_label = |first: &str| {
                first.len() > 1
                    && !first.starts_with("# ")
                    && number(&first[1..]).is_none_or(|label| label.fract() == 0.0)
            };
            cells.len() == self.header.len()
                && cells.first().is_some_and(|first| is_label(first))
                && !self.is_numeric(0)
        };
        is_comment(line) && !is_labelled_row()
    }

    fn visit_row(&self, row: &Cells<'a>, visit: &mut impl FnMut(&Cells<'a>) -> Result<()>) -> Result<()> {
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
