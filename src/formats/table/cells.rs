//! Cutting a line into cells.
//!
//! Users' tables go beyond what the csv crate reads: runs of blanks and tabs as one separator, a blank before a
//! quotation mark, a spreadsheet's `="007"` and comments after a number. That crate also accepts a quotation mark
//! that is never closed, which would swallow the rest of the file.

use std::borrow::Cow;

use crate::formats::tokens::parse_number;

/// The separators in order of preference. A comma may also be a decimal comma, so it follows those that cannot.
pub(super) const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
/// What spreadsheets and scripts write for no value.
const MISSING_VALUES: [&str; 7] = ["", "NA", "N/A", "nan", "NaN", "NULL", "<NA>"];
const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!"];

/// Stands for a workbook's cell that holds a date.
pub const DATE: &str = "<a date>";

pub type Cells<'a> = Vec<Cow<'a, str>>;

/// Whether a cell is empty, or says that it has no value.
pub fn is_missing(cell: &str) -> bool {
    MISSING_VALUES.contains(&cell) || SPREADSHEET_ERRORS.contains(&cell)
}

/// The cell of a row in a column, or nothing where either is missing or the cell says so.
pub fn cell<'a>(row: &'a [Cow<str>], column: Option<usize>) -> &'a str {
    column.and_then(|column| row.get(column)).filter(|cell| !is_missing(cell)).map_or("", |cell| cell)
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

/// The line without its trailing comment.
/// A `#` starts a comment after a space that follows a number. Elsewhere it is part of a label or a value.
fn without_comment(line: &str) -> &str {
    let follows_number = |before: &str| {
        let last_cell = before.trim_end().rsplit(SEPARATORS).next().unwrap_or_default();
        before.ends_with([' ', '\t']) && parse_number(last_cell).is_some()
    };
    let starts_comment =
        |&(offset, _): &(usize, &str)| follows_number(&line[..offset]) && !starts_with_value(&line[offset..]);
    line.match_indices('#').find(starts_comment).map_or(line, |(offset, _)| &line[..offset])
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

/// Does the work of [`split_row`] for a row with quotation marks, which may run over several lines.
/// A quotation mark counts only at the start of a cell, or after the `=` by which a spreadsheet keeps text.
fn split_quoted<'a>(text: &'a str, separates: impl Fn(char) -> bool, cells: &mut Cells<'a>) -> Option<usize> {
    let mut rest = text;
    loop {
        let start = rest.trim_start_matches(|letter| letter == ' ' && !separates(letter));
        let mut in_quotes = "";
        if let Some(inside) = start.strip_prefix('"').or(start.strip_prefix("=\"")) {
            // A doubled quotation mark stands for one, and does not end the cell.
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
