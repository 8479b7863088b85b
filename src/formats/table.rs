//! A table of numbers, as a spreadsheet, an instrument or a script saves it.
//!
//! The first lines are sampled to find the separator and a typical row. Whatever stands above the first row like it
//! is a title or the header. Comments, empty rows and columns of words are skipped, and an empty cell is a gap.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::text::{self, number, quoted};
use crate::geometry::Progress;

/// In order of preference: a comma may also be a decimal comma, so it comes after those that cannot.
const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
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

impl Column {
    /// The name in lower case, with no unit in brackets and no punctuation.
    pub fn plain_name(&self) -> String {
        let name = self.name.split(['(', '[']).next().unwrap_or_default();
        name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    }
}

pub struct Table {
    /// Those that hold numbers.
    pub columns: Vec<Column>,
    /// Where each row stands in the file.
    pub lines: Vec<usize>,
}

type Cells<'a> = Vec<Cow<'a, str>>;

fn cells(line: &str, separator: char) -> Cells<'_> {
    let line = if line.contains("#N/A") || line.contains('"') { line } else { line.split('#').next().unwrap_or(line) };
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

fn is_comment(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '"']).starts_with(['#', '%'])
}

fn is_word(cell: &str) -> bool {
    number(cell).is_none() && !GAPS.contains(&cell)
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
}

impl<'a> Reading<'a> {
    fn new(sample: &[&'a str], separator: char, least_numbers: usize) -> Option<Self> {
        let rows: Vec<Cells> =
            sample.iter().map(|line| if is_comment(line) { Vec::new() } else { cells(line, separator) }).collect();
        let typical =
            rows.iter().filter(|row| count_numbers(row) >= least_numbers).max_by_key(|row| count_numbers(row))?;
        let leading = typical.iter().position(|cell| number(cell).is_some())?;
        let is_data = |row: &Cells| {
            let has_stray_word = row.iter().zip(typical).any(|(cell, usual)| is_word(cell) && number(usual).is_some());
            let leads = row.get(leading).is_some_and(|cell| number(cell).is_some());
            // A row as wide as the rest is data even with a bad cell, so that the cell is reported.
            leads && if has_stray_word { row.len() == typical.len() } else { count_numbers(row) >= least_numbers }
        };
        let first = rows.iter().position(is_data)?;
        let named = rows[..first].iter().rfind(|row| row.len() >= count_numbers(typical)).cloned();
        // NumPy writes its header as a comment.
        let commented = sample[..first]
            .last()
            .filter(|line| is_comment(line))
            .map(|line| cells(line.trim_start_matches(['#', '%', ' ']), separator));
        let header = named.or(commented.filter(|names| names.len() == typical.len())).unwrap_or_default();
        let words = typical.iter().filter(|cell| is_word(cell)).count();
        let score =
            2 * count_numbers(typical) as isize - words as isize + if header.len() == typical.len() { 3 } else { 0 };
        Some(Self { separator, header, first, score })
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
        let Some(Reading { separator, header, first, .. }) = readings.max_by_key(|reading| reading.score) else {
            return Ok(None);
        };
        let has_points = sample[first..]
            .iter()
            .flat_map(|line| cells(line, separator))
            .any(|cell| cell.contains('.') && number(&cell).is_some());

        // A column is `None` until its first number.
        let (mut columns, mut lines): (Vec<Option<Vec<f64>>>, _) = (Vec::new(), Vec::new());
        for line in text::numbered_lines(text, progress).skip(first) {
            let (line, statement) = line?;
            let row = cells(statement, separator);
            if is_comment(statement) || row.is_empty() || row == header {
                continue;
            }
            columns.resize(columns.len().max(row.len()), None);
            for (index, column) in columns.iter_mut().enumerate() {
                let cell = row.get(index).map_or("", |cell| cell);
                let value = number(cell);
                let is_numeric =
                    column.is_some() || lines.is_empty() && starts_numeric(&sample[first + 1..], separator, index);
                if value.is_none() && is_numeric && is_word(cell) {
                    bail!("{name}, line {line}: {} is not a number", quoted(cell));
                }
                ensure!(
                    !(has_points && value.is_some() && cell.contains(',')),
                    "{name}, line {line}: \"{cell}\" has a comma, but other numbers have points; save it without thousands separators"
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

    /// The first column with any of these plain names.
    pub fn find(&self, names: &[&str]) -> Option<&Column> {
        self.columns.iter().find(|column| names.contains(&column.plain_name().as_str()))
    }
}

/// Whether the first of `lines` has a number in that column.
fn starts_numeric(lines: &[&str], separator: char, column: usize) -> bool {
    lines.first().is_some_and(|line| cells(line, separator).get(column).is_some_and(|cell| number(cell).is_some()))
}
