//! Cutting a line into cells, and what a cell or a column's name says.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};

use crate::formats::text::{number, quoted};

/// In order of preference: a comma may also be a decimal comma, so it comes after those that cannot.
pub(super) const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
/// What spreadsheets and scripts write for no value.
const GAPS: [&str; 7] = ["", "NA", "N/A", "nan", "NaN", "NULL", "<NA>"];
const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!"];

pub type Cells<'a> = Vec<Cow<'a, str>>;

/// A column's name in lower case, with no unit in brackets and no punctuation.
pub fn plain_name(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The words of a name in lower case, whether marks, capitals or digits set them apart.
pub fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut before = ' ';
    for letter in name.chars() {
        let is_new = !before.is_alphanumeric()
            || before.is_lowercase() && letter.is_uppercase()
            || before.is_numeric() != letter.is_numeric();
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if !is_new => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        before = letter;
    }
    words
}

pub fn is_gap(cell: &str) -> bool {
    GAPS.contains(&cell) || SPREADSHEET_ERRORS.contains(&cell)
}

/// The cell of a row in a column, or nothing where either is missing or the cell says so.
pub fn cell<'a>(row: &'a [Cow<str>], column: Option<usize>) -> &'a str {
    column.and_then(|column| row.get(column)).filter(|cell| !is_gap(cell)).map_or("", |cell| cell)
}

/// Whether a `#` at the start of `text` begins a value, as in `#N/A` or the colour `#ff8000`.
fn starts_with_value(text: &str) -> bool {
    let digits = text.strip_prefix('#').and_then(|rest| rest.split(SEPARATORS).next());
    digits.is_some_and(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
        || SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error))
}

pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '"']);
    line.starts_with(['#', '%']) && !starts_with_value(line)
}

/// A `#` starts a comment after a space that follows a number. Elsewhere it is part of a label or a value.
fn without_comment(line: &str) -> &str {
    let follows_number = |before: &str| {
        let last_cell = before.trim_end().rsplit(SEPARATORS).next().unwrap_or_default();
        before.ends_with([' ', '\t']) && number(last_cell).is_some()
    };
    let starts_comment = |&(at, _): &(usize, &str)| follows_number(&line[..at]) && !starts_with_value(&line[at..]);
    line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at])
}

/// Replaces `cells` by those of the row that `text` starts with: trimmed, and without the empty ones at the end.
/// Gives the row's length with its line end, or `None` if a quotation mark is never closed.
pub(super) fn split_row<'a>(text: &'a str, separator: char, cells: &mut Cells<'a>) -> Option<usize> {
    cells.clear();
    let line = text.split_inclusive('\n').next().unwrap_or_default();
    let separates = |letter: char| letter == separator || separator == ' ' && letter == '\t';
    let length = if line.contains('"') {
        split_quoted(text, separates, cells)?
    } else {
        cells.extend(without_comment(line).split(separates).map(|cell| Cow::Borrowed(cell.trim())));
        line.len()
    };
    cells.retain(|cell| separator != ' ' || !cell.is_empty());
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    Some(length)
}

/// A quotation mark counts only at the start of a cell, or after the `=` by which a spreadsheet keeps text.
fn split_quoted<'a>(text: &'a str, separates: impl Fn(char) -> bool, cells: &mut Cells<'a>) -> Option<usize> {
    let mut rest = text;
    loop {
        let start = rest.trim_start_matches(|letter| letter == ' ' && !separates(letter));
        let mut in_quotes = "";
        if let Some(inside) = start.strip_prefix('"').or(start.strip_prefix("=\"")) {
            let mut end = inside.find('"')?;
            while inside[end + 1..].starts_with('"') {
                end += 2 + inside[end + 2..].find('"')?;
            }
            in_quotes = &inside[..end];
            rest = &inside[end + 1..];
        }
        let end = rest.find(|letter| separates(letter) || letter == '\n').unwrap_or(rest.len());
        cells.push(match [in_quotes.trim(), rest[..end].trim()] {
            ["", plain] => plain.into(),
            [inside, ""] if !inside.contains('"') => inside.into(),
            [inside, after] => (inside.replace("\"\"", "\"") + after).into(),
        });
        let is_last = !rest[end..].starts_with(&separates);
        rest = rest.get(end + 1..).unwrap_or_default();
        if is_last {
            return Some(text.len() - rest.len());
        }
    }
}

/// Whether a number has the shape of 1,200 or 1.200.
pub fn may_have_thousands(cell: &str) -> bool {
    let parts = cell.trim_start_matches('-').split_once(['.', ',']);
    parts.is_some_and(|(before, after)| (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3)
}

/// Reads a table's numbers, and notices when they leave in doubt what a comma or a point means.
#[derive(Default)]
pub struct Numbers {
    has_points: bool,
    has_commas: bool,
    /// The first whose mark could separate thousands, and whether any other shows that it does not.
    doubtful: Option<String>,
    has_fractions: bool,
}

impl Numbers {
    /// Semicolons go with decimal commas, and other separators with decimal points.
    pub fn check_marks(&self, table: &super::Table) -> Result<()> {
        let is_foreign =
            |cell: &&String| !self.has_fractions && cell.contains(if table.separator == ';' { '.' } else { ',' });
        match self.doubtful.as_ref().filter(is_foreign) {
            Some(cell) => bail!(
                "{}: {} could be thousands or a fraction; save it without thousands separators, or with another number of decimals",
                table.name,
                quoted(cell)
            ),
            None => Ok(()),
        }
    }

    /// `None` for a cell that is no number.
    pub fn read(&mut self, cell: &str) -> Result<Option<f64>> {
        let Some(value) = number(cell) else { return Ok(None) };
        self.has_points |= cell.contains('.');
        self.has_commas |= cell.contains(',');
        if !self.has_fractions {
            if may_have_thousands(cell) {
                self.doubtful.get_or_insert_with(|| cell.to_owned());
            } else {
                self.has_fractions = cell.contains(['.', ',']);
            }
        }
        ensure!(
            !(self.has_points && self.has_commas),
            "the numbers up to {} have both points and commas; save the file without thousands separators",
            quoted(cell)
        );
        Ok(Some(value))
    }

    /// A number within the range of `f32`. Errors call it the `role`.
    pub fn read_finite(&mut self, cell: &str, role: &str) -> Result<f64> {
        ensure!(!cell.is_empty(), "the {role} is missing");
        let value = self.read(cell)?.filter(|value| value.abs() <= f32::MAX.into());
        value.with_context(|| format!("the {role} {} is not a finite number", quoted(cell)))
    }
}
