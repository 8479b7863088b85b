//! A network's wiring: a list with a row for each synapse, or an adjacency matrix.

pub mod columns;
pub(super) mod ids;
mod list;
mod matrix;
pub(super) mod signs;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
pub use signs::{Animal, Effect};

use self::matrix::Matrix;
use super::table::{Line, Sample, read_start, read_text};
use super::text::{number, quoted};
use crate::columns::{ColumnReport, Mapping};
use crate::geometry::Progress;

const MAX_EDGES: usize = 500_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// Indices into the names.
    pub source: u32,
    pub target: u32,
    /// Negative inhibits.
    pub weight: f32,
    /// NaN where the file gives none.
    pub delay_ms: f32,
}

#[derive(Debug, Default)]
pub struct EdgeList {
    pub names: Vec<String>,
    pub edges: Vec<Edge>,
    /// The rows that were read, or a matrix's weights that are not zero.
    pub rows: usize,
    /// The edges that inhibit in the fly and excite in mammals. Their weights are as the file has them.
    pub glutamate_edges: Vec<u32>,
    /// Those that the table's names and words point to.
    pub animals: Vec<Animal>,
    /// `None` for a matrix.
    pub report: Option<ColumnReport>,
    pub warnings: Vec<String>,
}

/// What the user has said about a table.
#[derive(Default)]
pub struct Options {
    pub mapping: Mapping,
    pub ms_per_delay_unit: Option<f64>,
    pub matrix_rows_are_targets: bool,
}

impl EdgeList {
    /// Adds the neurons that have no edge, and numbers all in order of name, so that the order of rows does not matter.
    pub fn include_and_sort<'a>(&mut self, more: impl Iterator<Item = &'a str>) {
        let wired = self.names.len();
        let mut listed: Vec<(String, usize)> = self.names.drain(..).chain(more.map(str::to_owned)).zip(0..).collect();
        listed.sort_by(|a, b| ids::by_name(&a.0, &b.0));
        listed.dedup_by(|a, b| a.0 == b.0);
        let mut numbers = vec![0; wired];
        for ((_, old), new) in listed.iter().zip(0..).filter(|((_, old), _)| *old < wired) {
            numbers[*old] = new;
        }
        for edge in &mut self.edges {
            edge.source = numbers[edge.source as usize];
            edge.target = numbers[edge.target as usize];
        }
        self.names = listed.into_iter().map(|(name, _)| name).collect();
    }

    /// An id that rounding has changed, if there plainly are such. The names must be sorted.
    pub fn rounded_id(&self) -> Option<u64> {
        ids::find_rounded(&self.names)
    }
}

/// Collects edges, and numbers their neurons as they appear.
#[derive(Default)]
struct Builder {
    list: EdgeList,
    by_name: FxHashMap<String, u32>,
    /// The index of each id that is a plain number. A key that needs no pointer halves the time to read a large table.
    by_number: FxHashMap<u64, u32>,
}

impl Builder {
    fn index(&mut self, id: &str) -> u32 {
        let mut add = || {
            self.list.names.push(id.to_owned());
            self.list.names.len() as u32 - 1
        };
        match id.parse().ok().filter(|_| !id.starts_with(['0', '+'])) {
            Some(number) => *self.by_number.entry(number).or_insert_with(add),
            None => {
                self.by_name.get(id).copied().unwrap_or_else(|| *self.by_name.entry(id.to_owned()).or_insert(add()))
            }
        }
    }

    fn push(&mut self, edge: Edge) -> Result<()> {
        ensure!(self.list.edges.len() < MAX_EDGES, "there are more edges than the limit of {MAX_EDGES}");
        self.list.edges.push(edge);
        Ok(())
    }
}

/// Whether the start of a file tells a network's wiring from a list of points.
pub fn looks_like_one(path: &Path) -> bool {
    let text = read_start(path);
    let sample = Sample::of(&text, "");
    // With k, or with x, the names i and j are the indices of a grid.
    let is_grid = |header: &Line| header.find(&["i"]).is_some() && header.find(&["x", "k"]).is_some();
    let is_half_named = |header: &Line| columns::names_a_weight(header) && header.find(&["x"]).is_none();
    columns::header(&sample, &Mapping::default()).is_some_and(|header| !is_grid(header))
        || columns::half_header(&sample).is_some_and(is_half_named)
        || Matrix::find(&sample).is_some()
        || columns::first_unnamed(&sample, true)
            .is_some_and(|first| first.cells.len() > 2 && has_ids_first(&sample, first))
}

/// Whether the first two columns hold names, or else, under a header that names no position, the same whole numbers.
fn has_ids_first(sample: &Sample, first: &Line) -> bool {
    let rows = sample.rows_after(first);
    let are_names = |row: &Line| row.cells.iter().take(2).all(|cell| number(cell).is_none());
    let [sources, targets] =
        [0, 1].map(|end| FxHashSet::from_iter(rows.clone().filter_map(|row| row.cells.get(end)?.parse::<u64>().ok())));
    let are_whole = rows.clone().all(|row| row.cells.iter().take(2).all(|cell| cell.parse::<u64>().is_ok()));
    let is_position = |name: &str| {
        name.to_lowercase().contains(['x', 'y']) || ["row", "u", "easting"].contains(&name.to_lowercase().as_str())
    };
    let are_shared =
        are_whole && !sources.is_disjoint(&targets) && !first.cells.iter().take(2).any(|name| is_position(name));
    are_names(first) && (rows.clone().all(are_names) || are_shared && columns::names_a_weight(first))
}

pub fn read(path: &Path, options: &Options, progress: Progress) -> Result<EdgeList> {
    parse(&read_text(path, &options.mapping)?, &path.display().to_string(), options, progress)
}

fn parse(text: &str, name: &str, options: &Options, progress: Progress) -> Result<EdgeList> {
    let sample = Sample::of(text, name);
    let mut builder = Builder::default();
    let is_listed =
        options.mapping.choice(columns::SOURCE).is_some() || columns::header(&sample, &options.mapping).is_some();
    match Matrix::find(&sample).filter(|_| !is_listed) {
        Some(matrix) => matrix.read(options.matrix_rows_are_targets, &mut builder, progress)?,
        None => list::read(&sample, name, options, &mut builder, progress)?,
    }
    let mut list = builder.list;
    ensure!(!list.edges.is_empty(), "{name} has a header, but no edges");

    let mut spellings = FxHashMap::default();
    let mut words = list.names.iter().filter(|id| id.contains(char::is_alphabetic));
    if let Some((one, other)) =
        words.find_map(|id| Some((spellings.insert(id.trim_end_matches('.').to_lowercase(), id)?, id)))
    {
        list.warnings.push(format!(
            "ids that differ only in spelling are different neurons, such as {} and {}",
            quoted(one),
            quoted(other)
        ));
    }
    Ok(list)
}
