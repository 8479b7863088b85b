//! Writing CSV.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

fn writer<W: Write>(out: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().has_headers(false).from_writer(out)
}

/// Writes CSV with a plain header row.
pub fn write_table<'a>(
    out: &mut dyn Write,
    header: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = impl Serialize>,
) -> Result<()> {
    let mut table = writer(out);
    table.write_record(header)?;
    rows.into_iter().try_for_each(|row| table.serialize(row))?;
    Ok(table.flush()?)
}

/// The text of some more rows for such a table.
pub(super) fn csv_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<u8>> {
    let mut table = writer(Vec::new());
    rows.into_iter().try_for_each(|row| table.serialize(row))?;
    Ok(table.into_inner()?)
}
