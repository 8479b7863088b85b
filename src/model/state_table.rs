//! A state's elements as one table, and how far two such tables lie apart.

use std::ops::Range;

use super::params::Params;
use super::results::Elements;
use super::run_description::RunDescription;
use super::setup::Setup;
use super::state::State;
use super::table::{Column, Table};

/// The name of the file that holds [`state_table`].
pub const STATE_TABLE_FILE: &str = "state.csv";
const AXES: [&str; 3] = ["x", "y", "z"];
/// Two states are compared this many elements at a time, which bounds the memory that takes.
const COMPARED_ROWS: usize = 1 << 16;

/// The table of `state.csv`: each element's number, position and fields, and then the components of vector fields.
/// Where the input file gives the elements ids, those come last.
/// For a mesh, it has only the vertices that the input file lists.
pub fn state_table<'a>(setup: &'a dyn Setup, state: &'a State, params: &'a Params) -> Table<'a> {
    let description = setup.description();
    let row_count = description.mesh.file_elements.unwrap_or_else(|| setup.results().element_count(state));
    let read = move |rows: Range<usize>| {
        let mut columns = columns(description, rows.clone(), setup.results().elements(state, params, rows.clone()));
        if description.exports_ids {
            let id = |element| setup.results().element_name(element).unwrap_or_default().to_owned();
            columns.push(Column::new("file_id", "", rows.map(id)));
        }
        columns
    };
    Table::new(STATE_TABLE_FILE, row_count, read)
}

/// Gives `elements`, whose numbers are `ids`, their headings and units.
fn columns(description: &RunDescription, ids: Range<usize>, elements: Elements) -> Vec<Column> {
    let mut columns = vec![Column::new("id", "", ids)];
    for (axis, name) in AXES.into_iter().enumerate() {
        columns.push(Column::new(name, "", elements.positions.iter().map(|position| position[axis])));
    }
    for (field, data) in description.fields.iter().zip(elements.fields) {
        columns.push(Column { name: field.name.to_owned(), unit: field.unit, data });
    }

    for ((field, unit), vectors) in description.vector_names().zip(&elements.vectors) {
        for (axis, name) in AXES.into_iter().enumerate() {
            let components = vectors.iter().map(|vector| vector[axis]);
            columns.push(Column::new(format!("{field}_{name}"), unit, components));
        }
    }
    columns
}

/// How far one field of a state lies from that of a reference state.
struct FieldDifference {
    max_gap: f64,
    /// The field's range, widened to hold the reference's values wherever the two states differ.
    low: f64,
    high: f64,
}

impl FieldDifference {
    fn new([first, last]: [f32; 2]) -> Self {
        Self { max_gap: 0.0, low: first.min(last).into(), high: first.max(last).into() }
    }

    fn add(&mut self, expected: f64, found: f64) {
        if expected.to_bits() == found.to_bits() {
            return;
        }
        let gap = if expected.is_finite() && found.is_finite() { (expected - found).abs() } else { f64::INFINITY };
        self.max_gap = self.max_gap.max(gap);
        self.low = self.low.min(expected);
        self.high = self.high.max(expected);
    }
}

/// The largest difference between two states in any field, as a fraction of that field's range.
/// It is 1 if they differ in their number of elements, and infinite if they differ in a value that is not finite.
pub fn max_relative_difference(setup: &dyn Setup, params: &Params, reference: &State, other: &State) -> f64 {
    let results = setup.results();
    let count = results.element_count(reference);
    if results.element_count(other) != count {
        return 1.0;
    }

    let mut differences: Vec<_> =
        setup.description().fields.iter().map(|field| FieldDifference::new(field.range)).collect();
    for first in (0..count).step_by(COMPARED_ROWS) {
        let rows = first..count.min(first + COMPARED_ROWS);
        let expected = results.elements(reference, params, rows.clone()).fields;
        let found = results.elements(other, params, rows.clone()).fields;
        for row in (0..rows.len()).filter(|row| results.is_comparable([reference, other], first + row)) {
            for (field, difference) in differences.iter_mut().enumerate() {
                difference.add(expected[field].number(row), found[field].number(row));
            }
        }
    }
    differences.iter().map(|field| field.max_gap / (field.high - field.low)).fold(0.0, f64::max)
}

/// The elements in which `other` differs most from `reference`, each with its largest difference in any field as a
/// fraction of that field's declared range. To spread them out, there is at most one from each of `count` equal blocks.
pub fn largest_differences(
    setup: &dyn Setup,
    params: &Params,
    reference: &State,
    other: &State,
    count: usize,
) -> Vec<(usize, f64)> {
    let results = setup.results();
    let element_count = results.element_count(reference).min(results.element_count(other));
    let block_length = element_count.div_ceil(count).max(1);
    let widths: Vec<f64> =
        setup.description().fields.iter().map(|field| (field.range[1] - field.range[0]).into()).collect();

    let worst_of_block = |first: usize| {
        let rows = first..element_count.min(first + block_length);
        let expected = results.elements(reference, params, rows.clone()).fields;
        let found = results.elements(other, params, rows.clone()).fields;
        let difference = |row: usize| {
            let in_field =
                |field: usize| (expected[field].number(row) - found[field].number(row)).abs() / widths[field];
            (0..widths.len()).map(in_field).fold(0.0, f64::max)
        };
        let comparable = (0..rows.len()).filter(|row| results.is_comparable([reference, other], first + row));
        comparable.map(|row| (first + row, difference(row))).max_by(|a, b| a.1.total_cmp(&b.1))
    };
    (0..element_count).step_by(block_length).filter_map(worst_of_block).filter(|&(_, worst)| worst > 0.0).collect()
}
