//! The user's choices for reading an edge list or a matrix.

use crate::columns::Mapping;

/// What the user has said about a table.
#[derive(Default)]
pub struct Options {
    pub mapping: Mapping,
    /// Overrides the unit that the column of delays names.
    pub ms_per_delay_unit: Option<f64>,
    pub matrix_rows_are_targets: bool,
    /// The name or the number of a workbook's sheet.
    pub sheet: Option<&'static str>,
}
