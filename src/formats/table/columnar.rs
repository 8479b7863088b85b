//! Parquet and Arrow (Feather) files. One thread decodes a batch of rows while another visits the batch before.

use std::borrow::Cow;
use std::fmt::Write;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;

use anyhow::{Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float16Type, Float32Type, Float64Type};
use arrow_array::{Array, RecordBatchReader, downcast_integer_array};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::DataType;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::cells::{Cells, DATE};
use super::sample::MAX_SAMPLED_ROWS;
use super::typed_cells::{
    MIN_INEXACT_DOUBLE, MIN_INEXACT_SINGLE, into_text, reporting_damage, text_writer, write_float,
};
use crate::error::ErrorKind;
use crate::formats::text::check_headroom_to_read;
use crate::geometry::{Cancelled, Progress};

const BATCH_ROWS: usize = 1 << 14;
const MAX_ROWS: usize = 500_000_000;
/// What pandas calls an index that has no name. In a CSV file it is the first column, with an empty heading.
const PANDAS_INDEX: &str = "__index_level_0__";

#[derive(Clone, Copy)]
enum Format {
    Parquet,
    ArrowFile,
    ArrowStream,
}

pub struct Columnar {
    path: PathBuf,
    format: Format,
    /// The heading of each of the table's columns, and its index in the file.
    columns: Vec<(String, usize)>,
}

/// Some rows of one column as text.
#[derive(Default)]
struct TextColumn {
    text: String,
    /// Where each row's cell ends in `text`.
    ends: Vec<usize>,
}

/// Some consecutive rows. A column that was not asked for has no cells.
struct TextBatch {
    rows: usize,
    columns: Vec<TextColumn>,
    /// The fraction of the table that has been decoded with this batch, or 0 if that is not known.
    done: f32,
}

impl TextColumn {
    /// The text that `write` gives each row of `array`. A null is an empty cell.
    fn from_rows(array: &dyn Array, mut write: impl FnMut(&mut String, usize)) -> Self {
        let nulls = array.logical_nulls();
        let mut column = Self::default();
        for row in 0..array.len() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                write(&mut column.text, row);
            }
            column.ends.push(column.text.len());
        }
        column
    }

    fn from_values<T: std::fmt::Display>(array: &dyn Array, value: impl Fn(usize) -> T) -> Self {
        Self::from_rows(array, |text, row| write!(text, "{}", value(row)).expect("a string takes any text"))
    }

    /// A list becomes its items in square brackets, as FlyWire writes a position.
    fn from_lists(array: &dyn Array, items: impl Fn(usize) -> arrow_array::ArrayRef) -> Self {
        Self::from_values(array, |row| {
            let items = Self::new(&*items(row));
            format!("[{}]", Vec::from_iter((0..items.ends.len()).map(|item| items.cell(item))).join(" "))
        })
    }

    fn new(array: &dyn Array) -> Self {
        downcast_integer_array! {
            array => Self::from_values(array, |row| array.value(row)),
            DataType::Float64 => {
                let values = array.as_primitive::<Float64Type>();
                Self::from_rows(array, |text, row| write_float(text, values.value(row), MIN_INEXACT_DOUBLE))
            }
            DataType::Float32 => {
                let values = array.as_primitive::<Float32Type>();
                Self::from_rows(array, |text, row| write_float(text, values.value(row), MIN_INEXACT_SINGLE))
            }
            DataType::Float16 => Self::from_values(array, |row| array.as_primitive::<Float16Type>().value(row)),
            DataType::Decimal128(..) => {
                Self::from_values(array, |row| array.as_primitive::<Decimal128Type>().value_as_string(row))
            }
            DataType::Boolean => Self::from_values(array, |row| array.as_boolean().value(row)),
            DataType::Utf8 => Self::from_values(array, |row| array.as_string::<i32>().value(row).trim()),
            DataType::LargeUtf8 => Self::from_values(array, |row| array.as_string::<i64>().value(row).trim()),
            DataType::Utf8View => Self::from_values(array, |row| array.as_string_view().value(row).trim()),
            DataType::Binary => Self::from_values(array, |row| array.as_binary::<i32>().value(row).escape_ascii()),
            DataType::List(_) => Self::from_lists(array, |row| array.as_list::<i32>().value(row)),
            DataType::LargeList(_) => Self::from_lists(array, |row| array.as_list::<i64>().value(row)),
            DataType::FixedSizeList(..) => Self::from_lists(array, |row| array.as_fixed_size_list().value(row)),
            DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
                let dictionary = array.as_any_dictionary();
                let keys = dictionary.normalized_keys();
                let values = Self::new(dictionary.values());
                Self::from_rows(array, |text, row| text.push_str(values.cell(keys[row])))
            }
            other if other.is_temporal() => Self::from_values(array, |_| DATE),
            // Such a column can be ignored. As an id its line break is refused, and it is no number.
            other => Self::from_values(array, |_| format!("a value of type\n{other}")),
        }
    }

    fn cell(&self, row: usize) -> &str {
        let Some(&end) = self.ends.get(row) else { return "" };
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }
}

impl Columnar {
    /// The table at `path`, if the file's first bytes are the `signature` of one of the formats.
    pub fn recognise(path: &Path, signature: &[u8]) -> Result<Option<Self>> {
        let format = match signature {
            [b'P', b'A', b'R', b'1', ..] => Format::Parquet,
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Format::ArrowFile,
            [0xff, 0xff, 0xff, 0xff, ..] => Format::ArrowStream,
            [b'F', b'E', b'A', b'1', ..] => {
                bail!("{} is in Feather's first version; save it again, or as Parquet", path.display())
            }
            _ => return Ok(None),
        };
        let mut table = Self { path: path.to_owned(), format, columns: Vec::new() };
        let schema = table.decoding(|| Ok(table.reader(None)?.0.schema()))?;

        let heading = |name: &String| if name == PANDAS_INDEX { String::new() } else { name.clone() };
        table.columns = schema.fields().iter().map(|field| heading(field.name())).zip(0..).collect();
        table.columns.sort_by_key(|(heading, _)| !heading.is_empty());
        ensure!(!table.columns.is_empty(), "{} has no columns", path.display());
        Ok(Some(table))
    }

    /// Runs `decode`, whose errors then name the file.
    fn decoding<T>(&self, decode: impl FnOnce() -> Result<T>) -> Result<T> {
        let format = if matches!(self.format, Format::Parquet) { "Parquet" } else { "Feather" };
        let name = self.path.display();
        reporting_damage(decode, |cause| {
            format!("{name} is a damaged or unfinished {format} file ({cause}); download or save it again")
        })
    }

    /// A reader of the file's columns with these rising indices, or of all. Also gives the rows, or 0 if not known.
    fn reader(&self, indices: Option<Vec<usize>>) -> Result<(Box<dyn RecordBatchReader>, usize)> {
        let file = File::open(&self.path)?;
        Ok(match self.format {
            Format::ArrowFile => (Box::new(FileReader::try_new(BufReader::new(file), indices)?), 0),
            Format::ArrowStream => (Box::new(StreamReader::try_new(BufReader::new(file), indices)?), 0),
            Format::Parquet => {
                let builder = ParquetRecordBatchReaderBuilder::try_new(file)?.with_batch_size(BATCH_ROWS);
                let rows = usize::try_from(builder.metadata().file_metadata().num_rows())?;
                self.check_row_count(rows)?;
                let mask = indices.map_or_else(ProjectionMask::all, |indices| {
                    ProjectionMask::roots(builder.parquet_schema(), indices)
                });
                (Box::new(builder.with_projection(mask).build()?), rows)
            }
        })
    }

    fn check_row_count(&self, rows: usize) -> Result<()> {
        let too_many = || format!("{} has more rows than the limit of {MAX_ROWS}", self.path.display());
        ensure!(rows <= MAX_ROWS, ErrorKind::TooLarge.error(too_many()));
        Ok(())
    }

    /// Refuses to go on unless there is room to decode more of the file, and for what has been made of the `rows_done`
    /// to grow.
    fn check_headroom(&self, rows_done: usize) -> Result<()> {
        const MAX_DECODING_BYTES: u64 = 64 << 20;
        const GROWTH_PER_ROW: f64 = 32.0;
        let decoding_bytes = self.path.metadata()?.len().min(MAX_DECODING_BYTES) as f64;
        check_headroom_to_read(&self.path, decoding_bytes + GROWTH_PER_ROW * rows_done as f64)
    }

    /// Gives `take` the cells of the `wanted` columns, at most `batch_rows` rows at a time, until it answers false.
    fn decode(&self, wanted: &[usize], batch_rows: usize, mut take: impl FnMut(TextBatch) -> bool) -> Result<()> {
        let mut indices: Vec<usize> = wanted.iter().filter_map(|&column| Some(self.columns.get(column)?.1)).collect();
        indices.sort_unstable();
        indices.dedup();

        self.decoding(|| {
            self.check_headroom(0)?;
            let (reader, row_count) = self.reader(Some(indices.clone()))?;
            let mut rows_done = 0;
            for batch in reader {
                let batch = batch?;
                self.check_row_count(rows_done + batch.num_rows())?;
                for first in (0..batch.num_rows()).step_by(batch_rows) {
                    self.check_headroom(rows_done)?;
                    let part = batch.slice(first, batch_rows.min(batch.num_rows() - first));
                    let column = |(_, index): &(String, usize)| {
                        indices
                            .binary_search(index)
                            .map(|place| TextColumn::new(part.column(place)))
                            .unwrap_or_default()
                    };
                    rows_done += part.num_rows();
                    let done = if row_count == 0 { 0.0 } else { rows_done as f32 / row_count as f32 };
                    if !take(TextBatch {
                        rows: part.num_rows(),
                        columns: self.columns.iter().map(column).collect(),
                        done,
                    }) {
                        return Ok(());
                    }
                }
            }
            Ok(())
        })
    }

    /// The header and the first rows, separated by tabs.
    pub fn first_rows_as_text(&self) -> Result<String> {
        let mut rows: Vec<Vec<String>> = vec![self.columns.iter().map(|(heading, _)| heading.clone()).collect()];
        self.decode(&Vec::from_iter(0..self.columns.len()), MAX_SAMPLED_ROWS, |batch| {
            // The sample is cut into lines.
            let cells = |row| batch.columns.iter().map(|column| column.cell(row).replace('\n', " ")).collect();
            rows.extend((0..batch.rows).map(cells));
            rows.len() <= MAX_SAMPLED_ROWS
        })?;

        let mut writer = text_writer();
        rows.iter().try_for_each(|row| writer.write_record(row))?;
        into_text(writer)
    }

    /// Visits every row with its index. Only the `wanted` columns have their cells.
    pub fn for_each_row(
        &self,
        wanted: &[usize],
        progress: Progress,
        mut visit: impl FnMut(usize, &Cells) -> Result<()>,
    ) -> Result<()> {
        std::thread::scope(|scope| {
            let (sender, batches) = sync_channel(2);
            let decoder = scope.spawn(move || self.decode(wanted, BATCH_ROWS, |batch| sender.send(batch).is_ok()));

            let mut index = 0;
            for batch in batches {
                ensure!(progress(batch.done), Cancelled);
                let mut cells = Vec::new();
                for row in 0..batch.rows {
                    cells.clear();
                    cells.extend(batch.columns.iter().map(|column| Cow::Borrowed(column.cell(row))));
                    visit(index, &cells)?;
                    index += 1;
                }
            }
            decoder.join().expect("the decoder catches its panics")
        })
    }
}
