//! Telling a network's wiring from a list of points by the start of a file, since both are tables of numbers.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::header;
use super::matrix::Matrix;
use crate::columns::Mapping;
use crate::formats::table::{Line, Sample, read_start, split_words};
use crate::formats::tokens::parse_number;

/// Whether the file at `path` starts like an edge list or an adjacency matrix.
pub fn looks_like_edge_list(path: &Path) -> bool {
    is_wiring(&Sample::new(&read_start(path), ""))
}

/// Whether a table starts like an edge list or an adjacency matrix.
pub fn is_wiring(sample: &Sample) -> bool {
    // With k, or with x, the names i and j are the indices of a grid.
    let is_grid = |line: &Line| line.find(&["i"]).is_some() && line.find(&["x", "k"]).is_some();
    let has_weight_but_no_x = |line: &Line| header::names_a_weight(line) && line.find(&["x"]).is_none();

    let names_both_ends = header::naming_both_ends(sample, &Mapping::default()).is_some_and(|line| !is_grid(line));
    let names_one_end_and_a_weight = header::naming_one_end(sample).is_some_and(has_weight_but_no_x);
    let is_matrix = Matrix::find(sample).is_some();
    let starts_with_ids = header::first_in_default_order(sample)
        .is_some_and(|first| first.cells.len() > 2 && starts_with_id_columns(sample, first));
    names_both_ends || names_one_end_and_a_weight || is_matrix || starts_with_ids
}

/// Whether the first two columns hold names, or else, under a header that names a weight and no position, whole numbers
/// of which some occur in both.
fn starts_with_id_columns(sample: &Sample, first: &Line) -> bool {
    let starts_with_names = |row: &Line| row.cells.iter().take(2).all(|cell| parse_number(cell).is_none());
    if !starts_with_names(first) {
        return false;
    }
    let rows = sample.rows_after(first);
    if rows.clone().all(starts_with_names) {
        return true;
    }

    let ids_in = |column: usize| -> FxHashSet<u64> {
        rows.clone().filter_map(|row| row.cells.get(column)?.parse().ok()).collect()
    };
    let are_whole = rows.clone().all(|row| row.cells.iter().take(2).all(|cell| cell.parse::<u64>().is_ok()));
    let names_a_position = names_two_axes(&first.cells[0], &first.cells[1]);
    are_whole && !ids_in(0).is_disjoint(&ids_in(1)) && !names_a_position && header::names_a_weight(first)
}

/// Whether two columns are named as coordinates: one has an axis for a word, or they differ only as `posx` and `posy`.
fn names_two_axes(first: &str, second: &str) -> bool {
    let is_axis = |word: &String| ["x", "y", "row", "u", "easting"].contains(&word.as_str());
    let has_axis_word = [first, second].into_iter().any(|name| split_words(name).iter().any(is_axis));
    let with_one_axis = |name: &str| name.to_lowercase().replace(['y', 'z'], "x");
    let differ_by_axis = first != second && with_one_axis(first) == with_one_axis(second);
    has_axis_word || differ_by_axis
}
