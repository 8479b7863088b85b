//! Reading a file of wiring, as a list if its columns are named or chosen, or else as a matrix if it looks like one.

use std::path::Path;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::edge_list::{Builder, EdgeList};
use super::matrix::Matrix;
use super::options::Options;
use super::{columns, header, list};
use crate::formats::table::{Sample, read_text};
use crate::formats::tokens::quoted;
use crate::geometry::Progress;

/// Reads an edge list or an adjacency matrix. Its neurons are numbered in the order in which they first appear.
pub fn read(path: &Path, options: &Options, progress: Progress) -> Result<EdgeList> {
    parse(&read_text(path, &options.mapping)?, &path.display().to_string(), options, progress)
}

pub(super) fn parse(text: &str, name: &str, options: &Options, progress: Progress) -> Result<EdgeList> {
    let sample = Sample::new(text, name);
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
