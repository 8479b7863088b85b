//! The first lines of a text, cut at every possible separator, from which a table's start and separator are picked.

use super::cells::{Cells, SEPARATORS, is_comment, split_row};
use super::columnar::Columnar;
use super::file::{RowPlace, TableFile};
use super::names::normalised_name;
use super::rows::Table;
use crate::formats::tokens::parse_number;

/// Sampling stops after this many lines that are neither comments nor empty.
pub(super) const MAX_SAMPLED_ROWS: usize = 100;
/// Sampling stops beyond this many bytes, once it has [`MIN_SAMPLED_ROWS`].
const MAX_SAMPLED_BYTES: usize = 1 << 16;
const MIN_SAMPLED_ROWS: usize = 3;

/// One of the first lines, cut at one separator.
#[derive(Clone)]
pub struct Line<'a> {
    pub separator: char,
    /// For a comment, these are the cells after its `#` or `%`.
    pub cells: Cells<'a>,
    pub is_comment: bool,
    /// The byte offset in the text at which the line starts.
    pub offset: usize,
    /// The byte offset at which the next line starts.
    pub(super) end: usize,
}

impl<'a> Line<'a> {
    /// A header with these names, which belongs to no text.
    pub fn from_names(names: &Cells<'a>) -> Self {
        Self { separator: ',', cells: names.clone(), is_comment: false, offset: 0, end: 0 }
    }

    /// This line without so many of its first cells.
    pub fn without_first(&self, count: usize) -> Self {
        Self { cells: self.cells.iter().skip(count).cloned().collect(), ..*self }
    }

    /// The column whose normalised name comes earliest in `names`.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        let own_names: Vec<String> = self.cells.iter().map(|cell| normalised_name(cell)).collect();
        names.iter().find_map(|name| own_names.iter().position(|cell| cell == name))
    }
}

/// The first lines of a text, with each separator in turn, without those that have no cells.
pub struct Sample<'a> {
    text: &'a str,
    name: &'a str,
    row_place: RowPlace,
    columnar: Option<&'a Columnar>,
    pub lines: Vec<Line<'a>>,
    /// Whether the sample covers the whole text.
    pub is_whole: bool,
}

/// The names in a comment of the form in which PyNN writes its header: `# columns = ['i', 'j']`.
fn pynn_header(comment: &str) -> Option<Cells<'_>> {
    let list = comment.strip_prefix("columns")?.trim_start().strip_prefix('=')?;
    Some(list.split(',').map(|name| name.trim_matches(|letter: char| " \n[]()'\"".contains(letter)).into()).collect())
}

impl<'a> Sample<'a> {
    /// Samples `text`, which errors call `name`.
    pub fn new(text: &'a str, name: &'a str) -> Self {
        let mut lines = Vec::new();
        let mut offset = 0;
        let mut rows = 0;
        for line in text.split_inclusive('\n') {
            let is_comment = is_comment(line);
            let content = if is_comment { line.trim_start_matches(['#', '%', ' ']) } else { line };
            for separator in SEPARATORS {
                let mut cells = Vec::new();
                split_row(content, separator, &mut cells);
                if is_comment && let Some(names) = pynn_header(content) {
                    cells = names;
                }
                if !cells.is_empty() {
                    lines.push(Line { separator, cells, is_comment, offset, end: offset + line.len() });
                }
            }

            offset += line.len();
            rows += usize::from(!is_comment && !line.trim().is_empty());
            if rows == MAX_SAMPLED_ROWS || rows >= MIN_SAMPLED_ROWS && offset > MAX_SAMPLED_BYTES {
                break;
            }
        }
        let is_whole = text[offset..].trim().is_empty();
        Self { text, name, row_place: RowPlace::Line("line"), columnar: None, lines, is_whole }
    }

    pub(super) fn of_file(file: &'a TableFile) -> Self {
        let mut sample =
            Self { row_place: file.row_place, columnar: file.columnar.as_ref(), ..Self::new(&file.text, &file.name) };
        if matches!(file.row_place, RowPlace::Record(_)) {
            sample.lines.retain(|line| line.separator == '\t');
        }
        sample
    }

    /// The header, where the file's format leaves no doubt that there is one.
    pub fn certain_header(&self) -> Option<&Line<'a>> {
        self.lines.first().filter(|_| matches!(self.row_place, RowPlace::Record(_)))
    }

    /// The rows after `line` that are cut at its separator.
    pub fn rows_after(&self, line: &Line) -> impl Iterator<Item = &Line<'a>> + Clone + use<'_, 'a> {
        let Line { separator, offset, .. } = *line;
        self.lines.iter().filter(move |row| row.separator == separator && row.offset > offset && !row.is_comment)
    }

    /// Whether the rows below `header` start with a number that counts up and that it leaves unnamed, as R saves them.
    pub(super) fn has_row_names(&self, header: &Line) -> bool {
        let counts_from = |first: f64| {
            let is_numbered = |(row, index): (&Line, u32)| {
                row.cells.len() == header.cells.len() + 1
                    && parse_number(&row.cells[0]) == Some(first + f64::from(index))
            };
            self.rows_after(header).zip(0..).all(is_numbered)
        };
        self.rows_after(header).nth(1).is_some() && (counts_from(0.0) || counts_from(1.0))
    }

    /// The table whose columns `header` names.
    pub fn table_below(&self, header: &Line<'a>) -> Table<'a> {
        let mut names = header.cells.clone();
        if self.has_row_names(header) {
            names.insert(0, "".into());
        }
        self.table(names, header.end, header.separator)
    }

    /// The table that has no header, and starts with `first`.
    pub fn table_starting_at(&self, first: &Line) -> Table<'a> {
        self.table(Vec::new(), first.offset, first.separator)
    }

    /// The table whose rows begin at the byte offset `start`. An empty `header` means that it has none.
    pub(super) fn table(&self, header: Cells<'a>, start: usize, separator: char) -> Table<'a> {
        let is_row = |row: &&Line| row.separator == separator && row.offset >= start && !row.is_comment;
        let first_rows: Vec<Cells> = self.lines.iter().filter(is_row).map(|row| row.cells.clone()).collect();
        let width = if header.is_empty() { first_rows.iter().map(Vec::len).max().unwrap_or(0) } else { header.len() };
        let Self { text, name, row_place, columnar, .. } = *self;
        Table { text, name, row_place, columnar, separator, header, width, first_rows, start }
    }
}
