//! The numbers in a table's cells, which may have decimal points or decimal commas.
//!
//! Thousands separators look the same, so a table that may have them is refused rather than read 1000 times too small.

use anyhow::{Context, Result, bail, ensure};

use super::rows::Table;
use crate::formats::tokens::{parse_number, quoted};

/// Whether a number has the shape of 1,200 or 1.200.
pub fn may_have_thousands(cell: &str) -> bool {
    let parts = cell.trim_start_matches('-').split_once(['.', ',']);
    parts.is_some_and(|(before, after)| (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3)
}

/// Reads a table's numbers, and notices when they leave in doubt what a comma or a point means.
#[derive(Default)]
pub struct NumberParser {
    has_points: bool,
    has_commas: bool,
    /// The first number whose point or comma could separate thousands.
    first_ambiguous: Option<String>,
    /// Whether some number has a point or comma that cannot separate thousands.
    has_fractions: bool,
}

impl NumberParser {
    /// Refuses the `table`, once all is read, if its points or commas may well separate thousands.
    pub fn check_thousands_separators(&self, table: &Table) -> Result<()> {
        // Semicolons go with decimal commas, and other separators with decimal points.
        let thousands_separator = if table.separator == ';' { '.' } else { ',' };
        if let Some(cell) = &self.first_ambiguous
            && !self.has_fractions
            && cell.contains(thousands_separator)
        {
            bail!(
                "{}: {} could be thousands or a fraction; save it without thousands separators, or with another number of decimals",
                table.name,
                quoted(cell)
            );
        }
        Ok(())
    }

    /// The value of a cell, or `None` if it is no number. Fails once the table has shown both points and commas.
    pub fn read(&mut self, cell: &str) -> Result<Option<f64>> {
        let Some(value) = parse_number(cell) else { return Ok(None) };
        self.has_points |= cell.contains('.');
        self.has_commas |= cell.contains(',');
        if !self.has_fractions {
            if may_have_thousands(cell) {
                self.first_ambiguous.get_or_insert_with(|| cell.to_owned());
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

    /// Reads a number within the range of `f32`. Errors call it the `role`.
    pub fn read_finite(&mut self, cell: &str, role: &str) -> Result<f64> {
        ensure!(!cell.is_empty(), "the {role} is missing");
        let value = self.read(cell)?.filter(|value| value.abs() <= f32::MAX.into());
        value.with_context(|| format!("the {role} {} is not a finite number", quoted(cell)))
    }
}
