//! Finding the line at which an edge list starts: its header, or its first row if it has none.

use anyhow::{Result, bail, ensure};

use super::columns::{COUNT_NAMES, DEFAULT_ORDER, SOURCE, TARGET, WEIGHT_NAMES};
use super::ends::named_ends;
use crate::columns::{Mapping, Role};
use crate::formats::table::{Line, Sample, Table};
use crate::formats::tokens::parse_number;

const ADVICE: &str = "name the columns source, target and perhaps weight and delay_ms";

/// The table of an edge list, and whether its columns are to be taken in the [`DEFAULT_ORDER`].
pub fn find_table<'a>(sample: &Sample<'a>, name: &str, mapping: &Mapping) -> Result<(Table<'a>, bool)> {
    if let Some(header) = naming_both_ends(sample, mapping).or_else(|| naming_one_end(sample)) {
        return Ok((sample.table_below(header), false));
    }
    refuse_other_graph_formats(sample, name)?;

    let in_default_order = first_in_default_order(sample).filter(|first| !first.cells[0].is_empty());
    let Some(first) = in_default_order.or_else(|| first_of_even_width(sample)) else {
        bail!("{name} has no columns named source and target, so it is not an edge list; {ADVICE}");
    };
    ensure!(
        first.find(&["x"]).and(first.find(&["y"])).is_none() || mapping.choice(SOURCE).is_some(),
        "{name} has the columns x and y, so it is a list of points or nodes, not of edges"
    );

    let is_fraction = |cell: &str| parse_number(cell).is_some_and(|number| number.fract().abs() > 0.0);
    let has_coordinates = sample.rows_after(first).any(|row| row.cells.iter().take(2).all(|cell| is_fraction(cell)));
    ensure!(
        !has_coordinates || mapping.is_as_stored || mapping.choice(SOURCE).is_some(),
        "{name} has fractions in its first two columns, so it is a list of points, not of edges; \
         points are read only from plain text, such as CSV or XYZ"
    );

    let has_default_order = in_default_order.is_some();
    let table = if sample.certain_header().is_some() || is_header(sample, first, has_default_order) {
        sample.table_below(first)
    } else {
        sample.table_starting_at(first)
    };
    Ok((table, has_default_order))
}

fn refuse_other_graph_formats(sample: &Sample, name: &str) -> Result<()> {
    for line in &sample.lines {
        ensure!(
            !line.cells[0].starts_with("MatrixMarket"),
            "{name} is a MatrixMarket file; remove its line of sizes and its banner, or {ADVICE}"
        );
        ensure!(
            !line.cells.iter().any(|cell| cell.starts_with('{')),
            "{name} has networkx's attributes; save it with write_weighted_edgelist"
        );
    }
    Ok(())
}

/// Whether a `first` line with no known names is a header, as it has words where rows have numbers.
fn is_header(sample: &Sample, first: &Line, has_default_order: bool) -> bool {
    let width = first.cells.len();
    let next = sample.rows_after(first).next().filter(|next| next.cells.len() == width).unwrap_or(first);
    let is_word = |row: &Line, column: usize| parse_number(&row.cells[column]).is_none();
    let is_word_above_number = |column: usize| is_word(first, column) && !is_word(next, column);
    if width == 2 {
        return (0..width).all(is_word_above_number);
    }

    let is_all_words = (0..width).all(|column| is_word(first, column));
    let has_word_for_weight = has_default_order && is_word(first, 2);
    is_all_words && (0..width).any(is_word_above_number) || has_word_for_weight
}

/// The first line that names both ends and is as wide as the rows below, or else the first that names them.
pub fn naming_both_ends<'a, 'b>(sample: &'b Sample<'a>, mapping: &Mapping) -> Option<&'b Line<'a>> {
    let fits_rows = |line: &Line<'a>| {
        sample.rows_after(line).next().is_some_and(|row| row.cells.len() == sample.table_below(line).width)
    };
    let chosen_column = |line: &Line, role: Role| {
        let choice = mapping.choice(role)?;
        line.cells.iter().position(|cell| cell.eq_ignore_ascii_case(choice) && parse_number(cell).is_none())
    };
    let mut candidates = sample.lines.iter().filter(|line| {
        let [named_source, named_target] = named_ends(line, mapping);
        let Some(source) = chosen_column(line, SOURCE).or(named_source) else { return false };
        let Some(target) = chosen_column(line, TARGET).or(named_target) else { return false };
        if line.separator != ' ' || source < 2 && target < 2 {
            return true;
        }
        // Words with blanks between them may be a title that says "from" and "to", above a list of points.
        !line.is_comment
            && fits_rows(line)
            && sample.table_below(line).first_rows[0].iter().any(|cell| parse_number(cell).is_none())
    });
    candidates.clone().find(|line| fits_rows(line)).or_else(|| candidates.next())
}

/// The first line of several cells that names at least one end. Blanks do not count as separators here.
pub fn naming_one_end<'a, 'b>(sample: &'b Sample<'a>) -> Option<&'b Line<'a>> {
    let names_an_end = |line: &&Line| named_ends(line, &Mapping::default()).iter().any(Option::is_some);
    sample.lines.iter().filter(|line| line.separator != ' ' && line.cells.len() > 1).find(names_an_end)
}

pub fn names_a_weight(line: &Line) -> bool {
    line.find(WEIGHT_NAMES).or(line.find(COUNT_NAMES)).is_some()
}

/// The first line of a table whose rows have two ends, and then perhaps numbers for a weight and a delay.
pub fn first_in_default_order<'a, 'b>(sample: &'b Sample<'a>) -> Option<&'b Line<'a>> {
    let has_numbers_after_ends = |row: &Line| row.cells[2..].iter().all(|cell| parse_number(cell).is_some());
    first_above_rows(sample, DEFAULT_ORDER.len(), has_numbers_after_ends)
}

/// The first line of at least two cells that is as wide as all the rows below it.
pub fn first_of_even_width<'a, 'b>(sample: &'b Sample<'a>) -> Option<&'b Line<'a>> {
    first_above_rows(sample, usize::MAX, |_| true)
}

/// The first line of 2 to `max_width` cells below which every row is as wide and `is_valid`.
/// With no rows below, the line must be valid itself, and be the only one of several cells.
fn first_above_rows<'a, 'b>(
    sample: &'b Sample<'a>,
    max_width: usize,
    is_valid: impl Fn(&Line) -> bool,
) -> Option<&'b Line<'a>> {
    let mut candidates =
        sample.lines.iter().filter(|first| !first.is_comment && (2..=max_width).contains(&first.cells.len()));
    candidates.find(|first| {
        let mut rows: Vec<&Line> = sample.rows_after(first).collect();
        if rows.is_empty() {
            let could_be_row =
                |line: &&Line| !line.is_comment && line.cells.len() > 1 && line.separator == first.separator;
            return sample.lines.iter().filter(could_be_row).count() == 1 && is_valid(first);
        }
        // The last line of a sample may be cut short.
        if rows.len() > 1 {
            rows.pop();
        }
        rows.iter().all(|row| row.cells.len() == first.cells.len() && is_valid(row))
    })
}
