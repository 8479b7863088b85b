//! Edge lists: a row for each synapse, with columns that the header names.

use std::cmp::Ordering;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::records::{self, Numbers, SPREADSHEET_DIGITS, Sample, cell};
use super::table::plain_name;
use super::text::{number, quoted};
use crate::geometry::Progress;

/// Plain names, in order of preference.
const SOURCES: &[&str] = &[
    "prerootid",
    "preptrootid",
    "presynapticid",
    "bodyidpre",
    "source",
    "sourceid",
    "pre",
    "preid",
    "presynaptic",
    "from",
    "fromnodeid",
    "src",
    "origin",
    "neuron1",
    "sender",
    "i",
];
const TARGETS: &[&str] = &[
    "postrootid",
    "postptrootid",
    "postsynapticid",
    "bodyidpost",
    "target",
    "targetid",
    "post",
    "postid",
    "postsynaptic",
    "to",
    "tonodeid",
    "dst",
    "destination",
    "neuron2",
    "receiver",
    "j",
];
const WEIGHTS: &[&str] = &["weight", "weights", "w", "weightmv", "strength"];
const COUNTS: &[&str] = &["syncount", "synapses", "count", "synapsecount", "nsynapses", "connectivity", "nbr"];
/// Each unit of a delay, in ms.
const DELAY_UNITS: [(&[&str], f64); 3] = [
    (&["", "ms", "msec", "milliseconds"], 1.0),
    (&["s", "sec", "seconds"], 1e3),
    (&["us", "µs", "μs", "microseconds"], 1e-3),
];
pub(super) const SIGNS: &[&str] =
    &["sign", "nttype", "nt", "topnt", "neurotransmitter", "transmitter", "polarity", "excitatory"];
const TYPES: &[&str] = &["type", "synapsetype", "syntype", "kind"];
const GAP_JUNCTIONS: [&str; 3] = ["electrical", "gapjunction", "ej"];
/// Without names, the columns are source, target, weight and delay.
const MOST_UNNAMED_COLUMNS: usize = 4;
const MOST_EDGES: usize = 500_000_000;
const LONGEST_DELAY_MS: f64 = 100.0;
const ADVICE: &str = "name the columns source, target and perhaps weight and delay_ms";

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

/// Which column holds what.
#[derive(Default)]
struct Columns {
    ends: [Option<usize>; 2],
    weight: Option<usize>,
    /// Whether the weights count contacts, and so are whole.
    are_counts: bool,
    delay: Option<usize>,
    /// `None` for a unit that is not known.
    ms_per_unit: Option<f64>,
    sign: Option<usize>,
    kind: Option<usize>,
}

impl Columns {
    fn named(header: &Sample) -> Self {
        let starting = |prefixes: &[&str]| {
            header.cells.iter().position(|cell| prefixes.iter().any(|prefix| plain_name(cell).starts_with(prefix)))
        };
        let (weight, delay) = (header.find(WEIGHTS), starting(&["delay"]));
        let unit = delay.and_then(|column| {
            header.cells[column]
                .to_lowercase()
                .split(|letter: char| !letter.is_alphabetic())
                .filter(|word| !word.is_empty())
                .skip(1)
                .last()
                .map(str::to_owned)
        });
        Self {
            ends: [
                header.find(SOURCES).or_else(|| starting(&["presyn", "source"])),
                header.find(TARGETS).or_else(|| starting(&["postsyn", "target"])),
            ],
            weight: weight.or(header.find(COUNTS)),
            are_counts: weight.is_none(),
            delay,
            ms_per_unit: DELAY_UNITS
                .iter()
                .find(|(names, _)| names.contains(&unit.as_deref().unwrap_or_default()))
                .map(|(_, ms)| *ms),
            sign: header.find(SIGNS),
            kind: header.find(TYPES),
        }
    }

    fn in_order(width: usize) -> Self {
        Self {
            ends: [Some(0), Some(1)],
            weight: (width > 2).then_some(2),
            delay: (width > 3).then_some(3),
            ms_per_unit: Some(1.0),
            ..Self::default()
        }
    }
}

/// The first line that names both ends and is as wide as the rows below, or else the first that names them.
/// A line of words with spaces between may be a title that says "from" and "to", so it must start with one of the ends.
fn header(samples: &[Sample]) -> Option<&Sample> {
    let mut named = samples.iter().filter(|sample| {
        let ends = Columns::named(sample).ends;
        ends.iter().all(Option::is_some) && (sample.separator != ' ' || ends.iter().flatten().all(|end| *end < 2))
    });
    let fits =
        |header: &&Sample| rows_like(samples, header).nth(1).is_some_and(|row| row.cells.len() == header.cells.len());
    named.clone().find(fits).or_else(|| named.next())
}

/// `first`, and the rows after it that are cut at its separator.
fn rows_like<'a>(samples: &'a [Sample], first: &'a Sample) -> impl Iterator<Item = &'a Sample> {
    samples.iter().filter(|row| {
        row.separator == first.separator && (row.offset == first.offset || row.offset > first.offset && !row.is_comment)
    })
}

/// The first row of a table that has no known names and the shape of an edge list.
fn first_unnamed(samples: &[Sample]) -> Option<&Sample> {
    samples.iter().filter(|first| !first.is_comment && (2..=MOST_UNNAMED_COLUMNS).contains(&first.cells.len())).find(
        |first| {
            let is_edge = |row: &Sample| {
                row.cells.len() == first.cells.len() && row.cells[2..].iter().all(|cell| number(cell).is_some())
            };
            // The last line of a sample may be cut short.
            let later: Vec<&Sample> = rows_like(samples, first).skip(1).collect();
            let whole = &later[..later.len().saturating_sub(1).max(1).min(later.len())];
            whole.iter().all(|row| is_edge(row))
                && (!whole.is_empty() || samples[0].offset == first.offset && is_edge(first))
        },
    )
}

/// Whether the start of a file tells an edge list from a list of points.
pub fn looks_like_one(path: &Path) -> bool {
    let samples = Sample::all(&records::read_start(path));
    let is_half_named = |sample: &Sample| {
        let columns = Columns::named(sample);
        sample.separator != ' '
            && columns.ends.iter().any(Option::is_some)
            && columns.weight.is_some()
            && sample.find(&["x"]).is_none()
    };
    let has_named_ends = |first: &Sample| {
        rows_like(&samples, first).all(|row| row.cells.iter().take(2).all(|cell| number(cell).is_none()))
    };
    header(&samples).is_some_and(|header| header.find(&["x", "k"]).is_none())
        || samples.iter().any(is_half_named)
        || first_unnamed(&samples).is_some_and(|first| first.cells.len() > 2 && has_named_ends(first))
}

pub fn read(path: &Path, progress: Progress) -> Result<EdgeList> {
    parse(&records::read_text(path)?, &path.display().to_string(), progress)
}

/// The first line to read, whether it is a header, and the columns.
fn layout<'a>(samples: &'a [Sample], name: &str, warnings: &mut Vec<String>) -> Result<(&'a Sample, bool, Columns)> {
    if let Some(header) = header(samples) {
        let columns = Columns::named(header);
        let is_twice = |column: &usize| {
            header.cells.iter().filter(|cell| plain_name(cell) == plain_name(&header.cells[*column])).count() > 1
        };
        if let Some(column) = columns.ends.into_iter().chain([columns.weight, columns.delay]).flatten().find(is_twice) {
            bail!("{name} has two columns named {}; remove one", quoted(&header.cells[column]));
        }
        warnings.extend(
            columns.weight.is_none().then(|| "no column is named weight or syn_count, so every weight is 1".to_owned()),
        );
        return Ok((header, true, columns));
    }
    for (sample, columns) in
        samples.iter().filter(|sample| sample.separator != ' ').map(|sample| (sample, Columns::named(sample)))
    {
        match columns.ends {
            [Some(_), None] if sample.cells.len() > 1 => bail!("{name} has no column named target or post; {ADVICE}"),
            [None, Some(_)] if sample.cells.len() > 1 => bail!("{name} has no column named source or pre; {ADVICE}"),
            _ => {}
        }
    }
    for sample in samples {
        ensure!(
            !sample.cells[0].starts_with("MatrixMarket"),
            "{name} is a MatrixMarket file; remove its line of sizes and its banner, or {ADVICE}"
        );
        ensure!(
            !sample.cells.iter().any(|cell| cell.starts_with('{')),
            "{name} has networkx's attributes; save it with write_weighted_edgelist"
        );
    }
    let first = first_unnamed(samples).filter(|first| !first.cells[0].is_empty()).with_context(|| {
        format!("{name} has no columns named source and target, so it is not an edge list; {ADVICE}")
    })?;
    ensure!(
        first.find(&["x"]).and(first.find(&["y"])).is_none(),
        "{name} has the columns x and y, so it is a list of points or nodes, not of edges"
    );
    let is_word = |row: &Sample, column: usize| number(&row.cells[column]).is_none();
    let next = rows_like(samples, first).nth(1).filter(|next| next.cells.len() == first.cells.len()).unwrap_or(first);
    let is_header = match first.cells.len() {
        2 => (0..2).all(|column| is_word(first, column) && !is_word(next, column)),
        _ => is_word(first, 2),
    };
    let roles = ["source", "target", "weight", "delay_ms"][..first.cells.len()].join(", ");
    warnings.push(format!("no header names the columns as Tandem does, so they were read as {roles}"));
    Ok((first, is_header, Columns::in_order(first.cells.len())))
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
