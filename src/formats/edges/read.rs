//! Reading a file of wiring, as a list if its columns are named or chosen, or else as a matrix if it looks like one.

use std::path::Path;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::detect::is_wiring;
use super::edge_list::{Builder, EdgeList};
use super::matrix::Matrix;
use super::options::Options;
use super::{columns, header, list};
use crate::formats::table::{SheetChoice, TableFile, is_workbook};
use crate::formats::tokens::quoted;
use crate::geometry::Progress;

/// The key of the parameter that names a workbook's sheet of wiring.
pub const SHEET_KEY: &str = "sheet";

/// Reads an edge list or an adjacency matrix. Its neurons are numbered in the order in which they first appear.
/// Also gives the file's own table of nodes, if it has one.
pub fn read(path: &Path, options: &Options, progress: Progress) -> Result<(EdgeList, Option<TableFile>)> {
    let sheet = SheetChoice { key: SHEET_KEY, chosen: options.sheet, fits: is_wiring };
    let file = TableFile::open(path, &options.mapping, sheet)?;
    let is_chosen_in_vain = options.sheet.is_some() && !is_workbook(path);
    ensure!(!is_chosen_in_vain, "{} is not a workbook, so leave {SHEET_KEY} at auto", file.name);
    Ok((parse(&file, options, progress)?, file.nodes.map(|nodes| *nodes)))
}

pub(in crate::formats) fn parse(file: &TableFile, options: &Options, progress: Progress) -> Result<EdgeList> {
    let sample = file.sample();
    let name = &file.name;
    let mapping = &options.mapping;
    let is_list = mapping.choice(columns::SOURCE).is_some() || header::naming_both_ends(&sample, mapping).is_some();
    let mut builder = Builder::default();
    if !is_list && let Some(matrix) = Matrix::find(&sample) {
        matrix.read(options.matrix_rows_are_targets, &mut builder, progress)?;
    } else {
        list::read(&sample, name, options, &mut builder, progress)?;
    }

    let mut list = builder.list;
    ensure!(!list.edges.is_empty(), "{name} has a header, but no edges");
    list.warnings.extend_from_slice(&file.warnings);
    if let Some([one, other]) = similar_ids(&list.names) {
        list.warnings.push(format!(
            "ids that differ only in spelling are different neurons, such as {} and {}",
            quoted(one),
            quoted(other)
        ));
    }
    Ok(list)
}

/// The first two ids that differ only in case, or in full stops at the end.
fn similar_ids(ids: &[String]) -> Option<[&str; 2]> {
    let mut by_spelling = FxHashMap::default();
    for id in ids.iter().filter(|id| id.contains(char::is_alphabetic)) {
        if let Some(earlier) = by_spelling.insert(id.trim_end_matches('.').to_lowercase(), id.as_str()) {
            return Some([earlier, id]);
        }
    }
    None
}
