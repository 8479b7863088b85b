//! Finding where an edge list starts, and what its columns hold.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::records::{self, Sample};
use super::table::plain_name;
use super::text::{number, quoted};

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
/// Without names, the columns are source, target, weight and delay.
const MOST_UNNAMED_COLUMNS: usize = 4;
const ADVICE: &str = "name the columns source, target and perhaps weight and delay_ms";

/// Which column holds what.
#[derive(Default)]
pub struct Columns {
    pub ends: [Option<usize>; 2],
    pub weight: Option<usize>,
    /// Whether the weights count contacts, and so are whole.
    pub are_counts: bool,
    pub delay: Option<usize>,
    /// `None` for a unit that is not known.
    pub ms_per_unit: Option<f64>,
    pub sign: Option<usize>,
    pub kind: Option<usize>,
}

/// The unit is the last word of a name that starts with "delay", as in `delay (s)`, or its ending, as in `DelaySec`.
fn ms_per_unit(name: &str) -> Option<f64> {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let known = |unit: &str| DELAY_UNITS.iter().find(|(names, _)| names.contains(&unit)).map(|(_, ms)| *ms);
    match words[..] {
        [_, .., last] => known(last),
        ["delays"] | [] => Some(1.0),
        [only] => known(only.trim_start_matches("delay")).or(Some(1.0)),
    }
}

impl Columns {
    fn named(header: &Sample) -> Self {
        let starting = |prefixes: &[&str]| {
            header.cells.iter().position(|cell| prefixes.iter().any(|prefix| plain_name(cell).starts_with(prefix)))
        };
        let (weight, delay) = (header.find(WEIGHTS), starting(&["delay"]));
        Self {
            ends: [
                header.find(SOURCES).or_else(|| starting(&["presyn", "source"])),
                header.find(TARGETS).or_else(|| starting(&["postsyn", "target"])),
            ],
            weight: weight.or(header.find(COUNTS)),
            are_counts: weight.is_none(),
            delay,
            ms_per_unit: delay.and_then(|column| ms_per_unit(&header.cells[column])),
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

/// The first line to read, whether it is a header, and the columns.
pub fn layout<'a>(
    samples: &'a [Sample],
    name: &str,
    warnings: &mut Vec<String>,
) -> Result<(&'a Sample, bool, Columns)> {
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
