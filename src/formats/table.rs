//! A table of numbers, as a spreadsheet, an instrument or a script saves it.
//!
//! The first lines are sampled to find the separator and a typical row. Whatever stands above the first row like it
//! is a title or the header. Comments, empty rows and columns of words are skipped, and an empty cell is a gap.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::text::{self, number, quoted};
use crate::geometry::Progress;

/// In order of preference: a comma may also be a decimal comma, so it comes after those that cannot.
pub(super) const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
const SAMPLED_ROWS: usize = 100;
/// Later columns are ignored.
const MOST_COLUMNS: usize = 64;
const GAPS: [&str; 6] = ["", "NA", "N/A", "#N/A", "-", "NULL"];

pub struct Column {
    /// Empty where the table has no header.
    pub name: String,
    /// NaN for a gap.
    pub values: Vec<f64>,
}

/// A column's name in lower case, with no unit in brackets and no punctuation.
pub(super) fn plain_name(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Column {
    pub fn plain_name(&self) -> String {
        plain_name(&self.name)
    }
}

pub struct Table {
    /// Those that hold numbers.
    pub columns: Vec<Column>,
    /// Where each row stands in the file.
    pub lines: Vec<usize>,
}

type Cells<'a> = Vec<Cow<'a, str>>;

/// A `#` starts a comment after a space that follows a number. Elsewhere it is part of a label or a colour.
fn without_comment(line: &str) -> &str {
    let follows_number = |before: &str| {
        before.ends_with([' ', '\t']) && before.trim_end().ends_with(|letter: char| letter.is_ascii_digit())
    };
    let starts_comment = |&(at, _): &(usize, &str)| {
        follows_number(&line[..at]) && !line[at..].starts_with("#N/A") && !is_colour(&line[at..])
    };
    line.match_indices('#').find(starts_comment).filter(|_| !line.contains('"')).map_or(line, |(at, _)| &line[..at])
}

/// Whether `text` starts with a cell such as `#ff8000`.
fn is_colour(text: &str) -> bool {
    let digits = text.strip_prefix('#').and_then(|rest| rest.split(SEPARATORS).next());
    digits.is_some_and(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn cells(line: &str, separator: char) -> Cells<'_> {
    let line = without_comment(line);
    let mut cells: Cells = if line.contains('"') {
        unquoted_cells(line, separator)
    } else if separator == ' ' {
        line.split_whitespace().take(MOST_COLUMNS).map(Cow::Borrowed).collect()
    } else {
        line.split(separator).take(MOST_COLUMNS).map(|cell| Cow::Borrowed(cell.trim())).collect()
    };
    cells.retain(|cell| separator != ' ' || !cell.is_empty());
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

fn unquoted_cells(line: &str, separator: char) -> Cells<'_> {
    let mut is_quoted = false;
    let separates = |letter: char| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    line.split(separates).take(MOST_COLUMNS).map(|cell| Cow::Borrowed(cell.trim().trim_matches('"').trim())).collect()
}

pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '"']);
    line.starts_with(['#', '%']) && !is_colour(line)
}

fn is_word(cell: &str) -> bool {
    number(cell).is_none() && !GAPS.contains(&cell)
}

fn is_unit(cell: &str) -> bool {
    const UNITS: [&str; 18] =
        ["", "s", "ms", "m", "mm", "cm", "km", "um", "µm", "nm", "in", "ft", "pa", "kpa", "k", "c", "deg", "hz"];
    cell.starts_with(['(', '[']) || UNITS.contains(&plain_name(cell).as_str())
}

fn count_numbers(cells: &Cells) -> usize {
    cells.iter().filter(|cell| number(cell).is_some()).count()
}

/// How the sampled lines read with one separator.
struct Reading<'a> {
    separator: char,
    header: Cells<'a>,
    /// The index of the first row of data among the sampled lines.
    first: usize,
    /// Twice the numbers in a typical row, less its words. A header that fits adds to it.
    score: isize,
    /// The columns that hold a word in most rows.
    wordy: Vec<bool>,
}

impl<'a> Reading<'a> {
    fn new(sample: &[&'a str], separator: char, least_numbers: usize) -> Option<Self> {
        let rows: Vec<Cells> =
            sample.iter().map(|line| if is_comment(line) { Vec::new() } else { cells(line, separator) }).collect();
        // The commonest count of numbers, since one row may have a number in a column of words.
        let counts: Vec<usize> = rows.iter().map(count_numbers).filter(|count| *count >= least_numbers).collect();
        let usual =
            counts.iter().max_by_key(|count| (counts.iter().filter(|other| other == count).count(), **count))?;
        let typical = rows.iter().find(|row| count_numbers(row) == *usual)?;
        let leading = typical.iter().position(|cell| number(cell).is_some())?;
        let is_data = |row: &Cells| {
            let has_stray_word = row.iter().zip(typical).any(|(cell, usual)| is_word(cell) && number(usual).is_some());
            let leads = row.get(leading).is_some_and(|cell| number(cell).is_some());
            // A row as wide as the rest is data even with a bad cell, so that the cell is reported.
            leads && if has_stray_word { row.len() == typical.len() } else { count_numbers(row) >= least_numbers }
        };
        let mut first = rows.iter().position(is_data)?;
        let is_wide = |row: &Cells| row.len() >= count_numbers(typical);
        let mut named = rows[..first].iter().rposition(is_wide);
        // What looks like the header may be a row of units, or a row of data that starts with a bad cell.
        while let Some(row) =
            named.filter(|&row| row > 0 && is_wide(&rows[row - 1]) && rows[row].len() <= rows[row - 1].len() + 1)
        {
            let is_bad_data = count_numbers(&rows[row]) > 0 && count_numbers(&rows[row]) + 1 >= count_numbers(typical);
            if !is_bad_data && !rows[row].iter().all(|cell| is_unit(cell)) {
                break;
            }
            (first, named) = (if is_bad_data { row } else { first }, Some(row - 1));
        }
        // pandas numbers the columns that have no names.
        let is_numbering = |row: &Cells| {
            row.iter().skip_while(|cell| cell.is_empty()).zip(0..).all(|(cell, index)| *cell == index.to_string())
        };
        let has_fractions = |row: &Cells| row.iter().any(|cell| cell.contains('.'));
        if named.is_none()
            && separator == ','
            && typical.len() > 1
            && is_numbering(&rows[first])
            && rows.get(first + 1).is_some_and(has_fractions)
        {
            first += 1;
        }
        let named = named.map(|row| rows[row].clone());
        // NumPy writes its header as a comment.
        let commented = sample[..first]
            .last()
            .filter(|line| is_comment(line))
            .map(|line| cells(line.trim_start_matches(['#', '%', ' ']), separator));
        let header = named.or(commented.filter(|names| names.len() == typical.len())).unwrap_or_default();
        let words = typical.iter().filter(|cell| is_word(cell)).count();
        let score =
            2 * count_numbers(typical) as isize - words as isize + if header.len() == typical.len() { 3 } else { 0 };
        let is_wordy = |column: usize| {
            2 * rows[first..].iter().filter(|row| row.get(column).is_some_and(|cell| is_word(cell))).count()
                > counts.len()
        };
        let wordy = (0..MOST_COLUMNS)
            .map(|column| is_wordy(column) && typical.get(column).is_none_or(|cell| number(cell).is_none()))
            .collect();
        Some(Self { separator, header, first, score, wordy })
    }
}

impl Table {
    /// `None` if no row near the top has `least_numbers`.
    pub fn parse(text: &str, name: &str, least_numbers: usize, progress: Progress) -> Result<Option<Self>> {
        let mut rows_seen = 0;
        let is_sampled = |line: &&str| {
            rows_seen += usize::from(!is_comment(line) && !line.trim().is_empty());
            rows_seen <= SAMPLED_ROWS
        };
        let sample: Vec<&str> = text.lines().take_while(is_sampled).collect();
        let readings =
            SEPARATORS.into_iter().rev().filter_map(|separator| Reading::new(&sample, separator, least_numbers));
        let Some(Reading { separator, header, first, wordy, .. }) = readings.max_by_key(|reading| reading.score) else {
            return Ok(None);
        };
        let has_points = sample[first..]
            .iter()
            .flat_map(|line| cells(line, separator))
            .any(|cell| cell.contains('.') && number(&cell).is_some());

        // A PTS file puts a count before each scan.
        let is_bare = |row: &Cells| row.len() == 1 && row[0].parse::<u64>().is_ok();
        let has_counts = least_numbers > 1 && first > 0 && is_bare(&cells(sample[first - 1], separator));
        let is_count = |row: &Cells| has_counts && is_bare(row);

        // A column is `None` until its first number.
        let (mut columns, mut lines): (Vec<Option<Vec<f64>>>, _) = (Vec::new(), Vec::new());
        for line in text::numbered_lines(text, progress).skip(first) {
            let (line, statement) = line?;
            let row = cells(statement, separator);
            if is_comment(statement) || row.is_empty() || row == header || is_count(&row) {
                continue;
            }
            columns.resize(columns.len().max(row.len()), None);
            for (index, column) in columns.iter_mut().enumerate().filter(|(index, _)| !wordy[*index]) {
                let cell = row.get(index).map_or("", |cell| cell);
                let value = number(cell);
                let is_numeric =
                    column.is_some() || lines.is_empty() && starts_numeric(&sample[first + 1..], separator, index);
                if value.is_none() && is_numeric && is_word(cell) {
                    bail!("{name}, line {line}: {} is not a number", quoted(cell));
                }
                ensure!(
                    !(has_points && value.is_some() && cell.contains(',')),
                    "{name}, line {line}: \"{cell}\" has a comma, but other numbers have points; \
             save it without thousands separators"
                );
                if value.is_some() || column.is_some() {
                    column.get_or_insert_with(|| vec![f64::NAN; lines.len()]).push(value.unwrap_or(f64::NAN));
                }
            }
            lines.push(line);
        }
        let names = header.iter().map(|name| name.to_string()).chain(std::iter::repeat(String::new()));
        let columns =
            columns.into_iter().zip(names).filter_map(|(values, name)| Some(Column { name, values: values? }));
        Ok(Some(Self { columns: columns.collect(), lines }).filter(|table| table.columns.len() >= least_numbers))
    }

    /// The column with the earliest of these plain names.
    pub fn find(&self, names: &[&str]) -> Option<&Column> {
        names.iter().find_map(|name| self.columns.iter().find(|column| column.plain_name() == *name))
    }
}

/// Whether the first of `lines` has a number in that column.
fn starts_numeric(lines: &[&str], separator: char, column: usize) -> bool {
    lines.first().is_some_and(|line| cells(line, separator).get(column).is_some_and(|cell| number(cell).is_some()))
}
