//! Results as tables of typed, named columns. Every file format, picking and the library read these.

use std::ops::Range;

/// A column's values, one for each row.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnData {
    F32(Vec<f32>),
    F64(Vec<f64>),
    /// Numbers, some of which are not known. A file leaves those cells empty.
    OptionalF64(Vec<Option<f64>>),
    Integer(Vec<u64>),
    /// Words, which may come from the user's files. A writer keeps them from being taken for formulas.
    Text(Vec<String>),
}

impl ColumnData {
    pub fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
            Self::OptionalF64(values) => values.len(),
            Self::Integer(values) => values.len(),
            Self::Text(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value in `row` as a number. It is NaN for text, and where it is not known.
    pub fn number(&self, row: usize) -> f64 {
        match self {
            Self::F32(values) => values[row].into(),
            Self::F64(values) => values[row],
            Self::OptionalF64(values) => values[row].unwrap_or(f64::NAN),
            Self::Integer(values) => values[row] as f64,
            Self::Text(_) => f64::NAN,
        }
    }

    /// The values of all `parts`, one after another. Panics if they differ in type.
    pub(crate) fn concat(parts: Vec<Self>) -> Self {
        let append = |mut all: Self, part: Self| {
            match (&mut all, part) {
                (Self::F32(all), Self::F32(part)) => all.extend(part),
                (Self::F64(all), Self::F64(part)) => all.extend(part),
                (Self::OptionalF64(all), Self::OptionalF64(part)) => all.extend(part),
                (Self::Integer(all), Self::Integer(part)) => all.extend(part),
                (Self::Text(all), Self::Text(part)) => all.extend(part),
                _ => panic!("the parts of a column differ in type"),
            }
            all
        };
        parts.into_iter().reduce(append).unwrap_or(Self::F32(Vec::new()))
    }

    /// Every value as [`Self::number`] gives it, rounded to `f32`.
    pub fn into_f32(self) -> Vec<f32> {
        match self {
            Self::F32(values) => values,
            other => (0..other.len()).map(|row| other.number(row) as f32).collect(),
        }
    }
}

impl FromIterator<f32> for ColumnData {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        Self::F32(values.into_iter().collect())
    }
}

impl FromIterator<f64> for ColumnData {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::F64(values.into_iter().collect())
    }
}

impl FromIterator<Option<f64>> for ColumnData {
    fn from_iter<I: IntoIterator<Item = Option<f64>>>(values: I) -> Self {
        Self::OptionalF64(values.into_iter().collect())
    }
}

impl FromIterator<usize> for ColumnData {
    fn from_iter<I: IntoIterator<Item = usize>>(values: I) -> Self {
        Self::Integer(values.into_iter().map(|value| value as u64).collect())
    }
}

impl FromIterator<String> for ColumnData {
    fn from_iter<I: IntoIterator<Item = String>>(values: I) -> Self {
        Self::Text(values.into_iter().collect())
    }
}

/// A column of a [`Table`], or some rows of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The column's heading in a file.
    pub name: String,
    /// Empty for a count, a name or a pure number, and where the unit is the input file's own.
    pub unit: &'static str,
    pub data: ColumnData,
}

impl Column {
    /// A column whose type is that of `values`: `f32`, `f64`, `Option<f64>`, `usize` or `String`.
    pub fn new<T>(name: impl Into<String>, unit: &'static str, values: impl IntoIterator<Item = T>) -> Self
    where
        ColumnData: FromIterator<T>,
    {
        Self { name: name.into(), unit, data: values.into_iter().collect() }
    }
}

type ReadRows<'a> = dyn Fn(Range<usize>) -> Vec<Column> + Sync + 'a;

/// A table whose rows are made when they are read, a range at a time, so that a long one is never in memory whole.
pub struct Table<'a> {
    /// The name of the CSV file that an export writes.
    pub file_name: &'static str,
    pub row_count: usize,
    read: Box<ReadRows<'a>>,
}

impl<'a> Table<'a> {
    /// `read` gives every column for any range of the rows, the empty range included.
    pub fn new(
        file_name: &'static str,
        row_count: usize,
        read: impl Fn(Range<usize>) -> Vec<Column> + Sync + 'a,
    ) -> Self {
        Self { file_name, row_count, read: Box::new(read) }
    }

    /// Every column's values in `rows`.
    pub fn read(&self, rows: Range<usize>) -> Vec<Column> {
        (self.read)(rows)
    }

    /// All rows of the column called `name`. Panics if there is none.
    pub fn column(&self, name: &str) -> ColumnData {
        let column = self.read(0..self.row_count).into_iter().find(|column| column.name == name);
        column.unwrap_or_else(|| panic!("{} has no column {name}", self.file_name)).data
    }
}
