//! Edge lists: a row for each synapse, with columns that the header names.

use std::cmp::Ordering;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

pub use super::edge_columns::looks_like_one;
use super::edge_columns::{Columns, layout};
use super::records::{self, Numbers, SPREADSHEET_DIGITS, Sample, cell};
use super::table::plain_name;
use super::text::quoted;
use crate::geometry::Progress;

const GAP_JUNCTIONS: [&str; 3] = ["electrical", "gapjunction", "ej"];
const MOST_EDGES: usize = 500_000_000;
const LONGEST_DELAY_MS: f64 = 100.0;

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
    /// One for each row.
    pub edges: Vec<Edge>,
    pub warnings: Vec<String>,
}

/// Whole numbers by value and before all other names.
fn by_name(a: &str, b: &str) -> Ordering {
    let length = |name: &str| if name.bytes().all(|byte| byte.is_ascii_digit()) { name.len() } else { usize::MAX };
    (length(a), a).cmp(&(length(b), b))
}

impl EdgeList {
    /// Adds the neurons that have no edge, and numbers all in order of name, so that the order of rows does not matter.
    pub fn include_and_sort<'a>(&mut self, more: impl Iterator<Item = &'a str>) {
        let wired = self.names.len();
        let mut listed: Vec<(String, usize)> = self.names.drain(..).chain(more.map(str::to_owned)).zip(0..).collect();
        listed.sort_by(|a, b| by_name(&a.0, &b.0));
        listed.dedup_by(|a, b| a.0 == b.0);
        let mut numbers = vec![0; wired];
        listed.iter().zip(0..).filter(|((_, old), _)| *old < wired).for_each(|((_, old), new)| numbers[*old] = new);
        self.edges.iter_mut().for_each(|edge| {
            (edge.source, edge.target) = (numbers[edge.source as usize], numbers[edge.target as usize])
        });
        self.names = listed.into_iter().map(|(name, _)| name).collect();
    }
}

pub fn read(path: &Path, progress: Progress) -> Result<EdgeList> {
    parse(&records::read_text(path)?, &path.display().to_string(), progress)
}

/// Collects the rows.
#[derive(Default)]
struct Reader {
    columns: Columns,
    numbers: Numbers,
    by_name: FxHashMap<String, u32>,
    /// For the ids that are plain numbers. A key that needs no pointer halves the time to read a large table.
    by_number: FxHashMap<u64, u32>,
    list: EdgeList,
    unsigned_rows: usize,
    gap_junctions: usize,
}

impl Reader {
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

    fn add(&mut self, row: &[&str]) -> Result<()> {
        let Columns { ends, weight, are_counts, delay, ms_per_unit, sign, kind } = self.columns;
        ensure!(self.list.edges.len() < MOST_EDGES, "there are more edges than the limit of {MOST_EDGES}");
        let source = self.index(&records::id(cell(row, ends[0]), "source")?);
        let target = self.index(&records::id(cell(row, ends[1]), "target")?);
        let size = if weight.is_some() { self.numbers.read(cell(row, weight), "weight")? } else { 1.0 };
        ensure!(
            !are_counts || size.fract() == 0.0 && !records::may_have_thousands(cell(row, weight)),
            "the count {} is not whole; save it without thousands separators",
            quoted(cell(row, weight))
        );
        let delay_ms = match cell(row, delay) {
            "" => f64::NAN,
            text => {
                self.numbers.read(text, "delay")?
                    * ms_per_unit.context("the unit of the delays is not known; name their column delay_ms")?
            }
        };
        ensure!(
            delay_ms.is_nan() || (0.0..=LONGEST_DELAY_MS).contains(&delay_ms),
            "the delay is {delay_ms} ms, but must be from 0 to {LONGEST_DELAY_MS}"
        );
        let inhibits = sign.or(kind).and_then(|column| records::inhibits(cell(row, Some(column))));
        self.unsigned_rows += usize::from(sign.is_some() && inhibits.is_none());
        self.gap_junctions +=
            usize::from(kind.is_some() && GAP_JUNCTIONS.contains(&plain_name(cell(row, kind)).as_str()));
        let weight = if inhibits == Some(true) { -size.abs() } else { size };
        self.list.edges.push(Edge { source, target, weight: weight as f32, delay_ms: delay_ms as f32 });
        Ok(())
    }
}

pub(super) fn parse(text: &str, name: &str, progress: Progress) -> Result<EdgeList> {
    let (samples, mut reader) = (Sample::all(text), Reader::default());
    let (first, is_header, columns) = layout(&samples, name, &mut reader.list.warnings)?;
    reader.columns = columns;
    first.each_row(is_header, text, name, progress, |row| reader.add(row))?;
    reader.numbers.check_marks(name, first.separator)?;
    let Reader { mut list, unsigned_rows, gap_junctions, .. } = reader;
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
    let is_rounded = |id: &String| {
        id.len() > SPREADSHEET_DIGITS + 1 && id.bytes().skip(SPREADSHEET_DIGITS).all(|digit| digit == b'0')
    };
    let warnings = [
        (unsigned_rows > 0, format!("{unsigned_rows} rows have no known sign or transmitter, so they excite")),
        (gap_junctions > 0, format!("{gap_junctions} rows are gap junctions, which run as chemical synapses")),
        (
            list.names.iter().all(is_rounded),
            "every id ends in zeros, so a spreadsheet may have rounded them and merged neurons".to_owned(),
        ),
    ];
    list.warnings.extend(warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning));
    Ok(list)
}
