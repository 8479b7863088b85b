//! A table's file in any of its formats, which are told by their first bytes.
//!
//! Each format is turned into tab-separated text, so that one reader finds the header and the columns of all. Only the
//! first rows of a Parquet or Arrow file are, since it may have millions. The rest are decoded as they are visited.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::columnar::Columnar;
use super::sample::Sample;
use super::{graphml, text_file, workbook};
use crate::columns::Mapping;
use crate::formats::limits::MAX_FILE_BYTES;
use crate::formats::{nodes, text};

/// Enough bytes for every signature.
const SIGNATURE_BYTES: u64 = 8;

/// How errors say where a row is.
#[derive(Clone, Copy)]
pub(super) enum RowPlace {
    /// By this word, and the number of its line of the text.
    Line(&'static str),
    /// By this word, and its number among the rows below the header.
    Record(&'static str),
}

/// How the sheet of a workbook is chosen.
#[derive(Clone, Copy)]
pub struct SheetChoice<'a> {
    /// The parameter that names it.
    pub key: &'static str,
    /// The sheet's name or its number from 1, unless that is left to `fits`.
    pub chosen: Option<&'a str>,
    /// Whether a sheet looks like the table that is wanted.
    pub fits: fn(&Sample) -> bool,
}

impl SheetChoice<'_> {
    /// For a table that has no parameter for its sheet, so that a workbook must have only one.
    pub const ONLY: Self = Self { key: "", chosen: None, fits: |_| true };
}

pub struct TableFile {
    /// What errors call the table.
    pub name: String,
    pub text: String,
    pub(super) row_place: RowPlace,
    /// Present if `text` has only the first rows.
    pub(super) columnar: Option<Columnar>,
    /// The table of a graph's nodes, where this is that of its edges.
    pub nodes: Option<Box<TableFile>>,
    pub warnings: Vec<String>,
}

impl TableFile {
    pub fn from_text(text: impl Into<String>, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            text: text.into(),
            row_place: RowPlace::Line("line"),
            columnar: None,
            nodes: None,
            warnings: Vec::new(),
        }
    }

    /// Opens a table of any format. Errors name the file.
    pub fn open(path: &Path, mapping: &Mapping, sheet: SheetChoice) -> Result<Self> {
        let name = path.display().to_string();
        let (file, _) = text::open_file(path, MAX_FILE_BYTES)?;
        let mut signature = Vec::new();
        file.take(SIGNATURE_BYTES).read_to_end(&mut signature)?;

        if let Some(columnar) = Columnar::recognise(path, &signature)? {
            let text = columnar.first_rows_as_text()?;
            return Ok(Self {
                row_place: RowPlace::Record("row"),
                columnar: Some(columnar),
                ..Self::from_text(text, &name)
            });
        }
        if workbook::has_signature(&signature) {
            return workbook::read(path, sheet);
        }
        let bytes = text_file::read_unpacked(path)?;
        if graphml::is_graphml(&bytes) {
            return graphml::parse(&text::decode(bytes, &name, "GraphML")?, &name, mapping.choice(nodes::ID));
        }
        Ok(Self::from_text(text_file::decode(bytes, &name, mapping)?, &name))
    }

    pub fn sample(&self) -> Sample<'_> {
        Sample::of_file(self)
    }
}
