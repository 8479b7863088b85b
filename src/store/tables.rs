//! Writing CSV. Large tables are formatted in parallel, a chunk of rows at a time, and written in order.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::model::{Column, ColumnData, Table};

/// A thread formats about this many cells at a time.
const CELLS_PER_CHUNK: usize = 1 << 16;
/// This many chunks for each thread are formatted before any is written, which bounds the text in memory.
const CHUNKS_PER_THREAD: usize = 4;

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
    for row in rows {
        table.serialize(row)?;
    }
    Ok(table.flush()?)
}

/// The CSV text of some rows, with no header.
pub(super) fn csv_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<u8>> {
    let mut table = writer(Vec::new());
    for row in rows {
        table.serialize(row)?;
    }
    Ok(table.into_inner()?)
}

/// Writes a table of results as CSV. Its rows are made and formatted in chunks, on the threads of the current pool.
pub(super) fn write_csv(out: &mut dyn Write, table: &Table) -> Result<()> {
    let headings: Vec<String> =
        table.read(0..0).into_iter().map(|column| escape_formula(&column.name).into_owned()).collect();
    out.write_all(&csv_rows([&headings])?)?;

    let chunk_rows = CELLS_PER_CHUNK.div_ceil(headings.len());
    let format_chunk = |&first: &usize| {
        let rows = first..table.row_count.min(first + chunk_rows);
        let columns = table.read(rows.clone());
        csv_rows((0..rows.len()).map(|index| Row { columns: &columns, index }))
    };

    let chunk_starts: Vec<usize> = (0..table.row_count).step_by(chunk_rows).collect();
    for group in chunk_starts.chunks(CHUNKS_PER_THREAD * rayon::current_num_threads()) {
        for text in group.par_iter().map(format_chunk).collect::<Result<Vec<_>>>()? {
            out.write_all(&text)?;
        }
    }
    Ok(())
}

/// One row of some columns. Each number is written with the digits that its type has.
struct Row<'a> {
    columns: &'a [Column],
    index: usize,
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut row = serializer.serialize_seq(Some(self.columns.len()))?;
        for column in self.columns {
            match &column.data {
                ColumnData::F32(values) => row.serialize_element(&values[self.index]),
                ColumnData::F64(values) => row.serialize_element(&values[self.index]),
                ColumnData::OptionalF64(values) => row.serialize_element(&values[self.index]),
                ColumnData::Integer(values) => row.serialize_element(&values[self.index]),
                ColumnData::Text(values) => row.serialize_element(&escape_formula(&values[self.index])),
            }?;
        }
        row.end()
    }
}

/// `text`, with an apostrophe before it if a spreadsheet would otherwise run it as a formula.
pub(super) fn escape_formula(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn csv_of(table: &Table) -> String {
        let mut text = Vec::new();
        write_csv(&mut text, table).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn each_type_keeps_its_own_digits_and_text_stays_text() {
        let names = ["=SUM(A1)", "-5", "a,b"];
        let read = |rows: Range<usize>| {
            vec![
                Column::new("id", "", rows.clone()),
                Column::new("single", "m", rows.clone().map(|_| 0.1f32)),
                Column::new("double", "m", rows.clone().map(|_| f64::from(0.1f32))),
                Column::new("known", "", rows.clone().map(|row| (row == 1).then_some(2.5))),
                Column::new("name", "", names[rows].iter().map(|name| name.to_string())),
            ]
        };
        assert_eq!(
            csv_of(&Table::new("t.csv", 3, read)),
            "id,single,double,known,name\n\
             0,0.1,0.10000000149011612,,'=SUM(A1)\n\
             1,0.1,0.10000000149011612,2.5,-5\n\
             2,0.1,0.10000000149011612,,\"a,b\"\n"
        );
    }

    #[test]
    fn a_table_of_any_number_of_chunks_has_every_row_once_and_in_order() {
        let rows_in_group = CELLS_PER_CHUNK * CHUNKS_PER_THREAD * rayon::current_num_threads();
        for row_count in [0, CELLS_PER_CHUNK, rows_in_group + 1] {
            let text = csv_of(&Table::new("t.csv", row_count, |rows| vec![Column::new("id", "", rows)]));
            assert!(text.lines().skip(1).map(|line| line.parse::<usize>().unwrap()).eq(0..row_count));
        }
    }
}
