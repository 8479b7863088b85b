//! A list of neurons' ids: one on each line, all on one line, a list from a script, or a column of a table.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Result, ensure};

use super::edges::{header, ids};
use super::nodes::ID_NAMES;
use super::table::{Line, Mapper, Sample, SheetChoice, Table, TableFile, cell};
use crate::columns::{Mapping, Role};
use crate::geometry::Progress;

const ID: Role = Role { key: "column", name: "id" };
/// Normalised headings that a list of ids may have, besides those of a node table.
const LIST_NAMES: &[&str] = &["ids", "rootids", "bodyids", "neurons", "neuronids", "names", "cell", "cells"];
const OPENING_BRACKETS: [char; 3] = ['[', '(', '{'];
const CLOSING_BRACKETS: [char; 3] = [']', ')', '}'];

/// Reads the ids in the file's order. `column` is the name or the number of the one that has them, if the user chose.
pub fn read(path: &Path, column: Option<&'static str>, progress: Progress) -> Result<Vec<String>> {
    let mapping = Mapping { chosen: Vec::from_iter(column.map(|column| (ID.key, column))), ..Mapping::default() };
    parse(&TableFile::open(path, &mapping, SheetChoice::ONLY)?, &mapping, progress)
}

/// The line that names a column of ids, cut at the separator that gives it the most cells.
fn find_header<'a, 'b>(sample: &'b Sample<'a>, mapping: &Mapping) -> Option<&'b Line<'a>> {
    let names_ids = |line: &&Line| match mapping.choice(ID) {
        Some(chosen) => line.cells.iter().any(|cell| cell.eq_ignore_ascii_case(chosen)),
        None => line.find(ID_NAMES).or(line.find(LIST_NAMES)).is_some(),
    };
    let fits_rows = |line: &&Line| {
        // Words with blanks between them may be a title or a name. They head columns only above numbers.
        let may_be_name = line.separator == ' ' && line.cells.len() > 1;
        let fits = |row: &Line| row.cells.len() == line.cells.len() && (!may_be_name || has_number(row));
        let is_certain = line.separator != ' ' && !line.is_comment;
        let has_rows = sample.rows_after(line).next().is_some();
        is_certain || has_rows && !has_number(line) && sample.rows_after(line).all(fits)
    };
    let headers = sample.lines.iter().filter(|line| names_ids(line) && fits_rows(line));
    headers.min_by_key(|line| (line.offset, Reverse(line.cells.len())))
}

fn has_number(line: &Line) -> bool {
    line.cells.iter().any(|cell| cell.parse::<f64>().is_ok())
}

/// The items of a list as Python, R or MATLAB has it, such as `sugar = [1, 2]` or `c("a", "b")`, if `text` is one.
fn script_items(text: &str) -> Option<Vec<String>> {
    let lines: Vec<&str> = text.lines().map(|line| line.split('#').next().unwrap_or_default()).collect();
    let code = lines.join("\n");
    let (before, inside) = code.split_at(code.find(OPENING_BRACKETS)?);
    let function = before.rsplit(['=', '-']).next().unwrap_or_default().trim();
    let is_list = (["", "c"].contains(&function) || inside.starts_with("([")) && !before.trim().contains(['\n', ',']);
    if !is_list || !inside.trim_end_matches([' ', '\n', ';']).ends_with(CLOSING_BRACKETS) {
        return None;
    }

    let mut items = Vec::new();
    let mut rest = inside;
    loop {
        let (unquoted, quoted) = rest.split_at(rest.find(['"', '\'']).unwrap_or(rest.len()));
        items.extend(unquoted_items(unquoted).map(str::to_owned));
        let Some(mark) = quoted.chars().next() else { return Some(items) };
        let (name, after) = quoted[1..].split_once(mark)?;
        let is_option = unquoted.trim_end().ends_with('=');
        if !is_option {
            items.push(name.to_owned());
        }
        rest = after;
    }
}

/// The words of some code with no quotation marks, but for functions and their options.
fn unquoted_items(code: &str) -> impl Iterator<Item = &str> {
    let separates =
        |letter: char| letter.is_whitespace() || ",;".contains(letter) || CLOSING_BRACKETS.contains(&letter);
    let words = code.split_inclusive(OPENING_BRACKETS).flat_map(move |piece| piece.split(separates));
    let items = words.filter(|word| !word.is_empty() && !word.ends_with(OPENING_BRACKETS) && !word.contains('='));
    // R marks a whole number with an L.
    items.map(|item| item.strip_suffix('L').filter(|digits| digits.parse::<u64>().is_ok()).unwrap_or(item))
}

/// The table of which one column has the ids, if the text has a header or several rows of several cells.
fn table_of_columns<'a>(sample: &Sample<'a>, mapping: &Mapping) -> Option<Table<'a>> {
    if let Some(header) = find_header(sample, mapping).or(sample.certain_header()) {
        return Some(sample.table_below(header));
    }
    let is_table = |first: &&Line| first.separator != ' ' && sample.rows_after(first).next().is_some();
    let first = header::first_of_even_width(sample).filter(is_table)?;
    let is_header = !has_number(first) && sample.rows_after(first).all(has_number);
    Some(if is_header { sample.table_below(first) } else { sample.table_starting_at(first) })
}

/// The table in which every cell is an id, cut at the separator that gives the most.
fn table_of_bare_ids<'a>(sample: &Sample<'a>) -> Option<Table<'a>> {
    let lines = || sample.lines.iter().filter(|line| !line.is_comment);
    let rows = |separator| lines().filter(move |line| line.separator == separator);
    // Blanks part the ids only where all are numbers, since a name may hold one.
    let blanks_separate = rows(' ').flat_map(|row| &row.cells).all(|cell| cell.parse::<u64>().is_ok());
    let candidates = lines().filter(|line| line.separator != ' ' || blanks_separate);
    let widest = candidates.rev().max_by_key(|line| line.cells.len()).or(lines().next())?;
    Some(sample.table_starting_at(rows(widest.separator).next()?))
}

pub(super) fn parse(file: &TableFile, mapping: &Mapping, progress: Progress) -> Result<Vec<String>> {
    let sample = file.sample();
    let name = &file.name;
    let mut found = Vec::new();
    let mut add = |cell: &str| {
        let bare = cell.trim_matches(',').trim();
        let bare = ['"', '\''].iter().find_map(|&mark| bare.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(bare);
        if !bare.is_empty() {
            found.push(ids::parse_id(bare, "id")?.into_owned());
        }
        Ok(())
    };

    let items = if mapping.choice(ID).is_none() { script_items(&file.text) } else { None };
    if let Some(items) = items {
        items.iter().try_for_each(|item| add(item))?;
    } else if let Some(table) = table_of_columns(&sample, mapping) {
        let mut mapper = Mapper::new(&table, &[ID], mapping)?;
        mapper.assign_by_name(ID, &[ID_NAMES, LIST_NAMES].concat())?;
        mapper.assign_matching(ID, |mapper, _| mapper.table.width == 1)?;
        let column = Some(mapper.require(ID)?);
        table.for_each_row(progress, |row| add(cell(row, column)))?;
    } else if let Some(table) = table_of_bare_ids(&sample) {
        table.for_each_row(progress, |row| row.iter().try_for_each(|cell| add(cell)))?;
    }
    ensure!(!found.is_empty(), "{name} lists no ids");
    Ok(found)
}
