//! Finding where an edge list starts, and what its columns hold.

use anyhow::{Result, ensure};

use super::signs::{self, Effect};
use crate::columns::{Mapping, Role};
use crate::formats::table::{Line, Mapper, Sample, Table, plain_name, words_of};
use crate::formats::text::number;

pub const SOURCE: Role = Role { key: "source_column", name: "source" };
pub const TARGET: Role = Role { key: "target_column", name: "target" };
pub const WEIGHT: Role = Role { key: "weight_column", name: "weight" };
pub const DELAY: Role = Role { key: "delay_column", name: "delay" };
pub const SIGN: Role = Role { key: "sign_column", name: "sign" };
pub const TYPE: Role = Role { key: "type_column", name: "type" };
pub const ROLES: [Role; 6] = [SOURCE, TARGET, WEIGHT, DELAY, SIGN, TYPE];
/// The columns of a table that has no known names.
const IN_ORDER: [Role; 4] = [SOURCE, TARGET, WEIGHT, DELAY];

/// Plain names of a source and of a target, in order of preference.
const END_NAMES: [[&str; 2]; 16] = [
    ["prerootid", "postrootid"],
    ["preptrootid", "postptrootid"],
    ["presynapticid", "postsynapticid"],
    ["bodyidpre", "bodyidpost"],
    ["source", "target"],
    ["sourceid", "targetid"],
    ["pre", "post"],
    ["preid", "postid"],
    ["presynaptic", "postsynaptic"],
    ["from", "to"],
    ["fromnodeid", "tonodeid"],
    ["src", "dst"],
    ["origin", "destination"],
    ["neuron1", "neuron2"],
    ["sender", "receiver"],
    ["i", "j"],
];
/// Words that make a name a source's, and those that make it a target's.
const END_WORDS: [&[&str]; 2] = [
    &["pre", "presyn", "presynaptic", "source", "src", "from", "upstream", "sending", "sender", "origin", "start", "1"],
    &[
        "post",
        "postsyn",
        "postsynaptic",
        "target",
        "tgt",
        "dst",
        "dest",
        "to",
        "downstream",
        "receiving",
        "receiver",
        "end",
        "2",
    ],
];
/// What is left of an end's name without that word, in order of preference. A cell's type comes after all of them.
const END_KINDS: [&str; 24] = [
    "rootid",
    "ptrootid",
    "bodyid",
    "body",
    "skeletonid",
    "skeleton",
    "skid",
    "segmentid",
    "segid",
    "neuronid",
    "cellid",
    "gid",
    "id",
    "",
    "neuron",
    "cell",
    "idx",
    "index",
    "nodeid",
    "node",
    "name",
    "neuronname",
    "celltype",
    "type",
];
const WEIGHT_NAMES: &[&str] = &["weight", "weights", "w", "weightmv", "strength"];
const COUNT_NAMES: &[&str] = &["syncount", "synapses", "count", "synapsecount", "nsynapses", "connectivity", "nbr"];
const WEIGHT_WORDS: &[&str] = &["weight", "weights", "strength", "efficacy", "value"];
const COUNT_WORDS: &[&str] =
    &["count", "counts", "synapses", "syns", "nsyn", "nsyns", "contacts", "connections", "sections", "n", "num"];
const TIME_WORDS: &[&str] = &["ms", "msec", "milliseconds", "sec", "seconds", "conduction", "transmission"];
const TYPE_NAMES: &[&str] = &["type", "synapsetype", "syntype", "kind"];
const MORE_TYPE_NAMES: &[&str] = &["typeofconnection", "connectiontype", "edgetype", "directed"];
/// A column of numbers with one of these words in its name is no weight.
const NOT_WEIGHTS: &[&str] = &[
    "id",
    "index",
    "idx",
    "unnamed",
    "x",
    "y",
    "z",
    "confidence",
    "conf",
    "score",
    "prob",
    "label",
    "node",
    "treenode",
    "connector",
    "skid",
    "pre",
    "post",
];
const ADVICE: &str = "name the columns source, target and perhaps weight and delay_ms";

/// Two columns that are named alike but for a word for each end, such as `body_pre` and `body_post`.
fn paired_ends(header: &[impl AsRef<str>]) -> Option<[usize; 2]> {
    let names: Vec<Vec<String>> =
        header.iter().map(|name| words_of(name.as_ref().split('(').next().unwrap_or_default())).collect();
    let column_of = |end: usize, kind: &str| {
        let is_it = |words: &Vec<String>| {
            let is_marked = |at: &usize| {
                END_WORDS[end].contains(&words[*at].as_str()) && (!kind.is_empty() || !is_weak(&words[*at]))
            };
            (0..words.len()).filter(is_marked).any(|at| [&words[..at], &words[at + 1..]].concat().concat() == kind)
        };
        names.iter().position(is_it)
    };
    END_KINDS.into_iter().find_map(|kind| Some([column_of(0, kind)?, column_of(1, kind)?]))
}

/// Whether a word names an end only together with another, as in `cell 1`.
fn is_weak(word: &str) -> bool {
    ["1", "2", "start", "end"].contains(&word)
}

/// The columns of the source and the target, as far as a header names them.
fn named_ends(header: &Line, mapping: &Mapping) -> [Option<usize>; 2] {
    let paired = paired_ends(&header.cells);
    let prefixes = [["presyn", "source"], ["postsyn", "target"]];
    [0, 1].map(|end| {
        let has_prefix = |cell: &str| prefixes[end].iter().any(|prefix| plain_name(cell).starts_with(prefix));
        let prefixed = header.cells.iter().position(|cell| has_prefix(cell));
        let paired = paired.map(|ends| ends[end]);
        let named = header.find(&END_NAMES.map(|names| names[end]));
        if mapping.is_as_stored { named.or(prefixed).or(paired) } else { named.or(paired).or(prefixed) }
    })
}

/// The first line that names both ends and is as wide as the rows below, or else the first that names them.
/// A line of words with spaces between may be a title that says "from" and "to", so it must start with one of the ends.
pub fn header<'a, 'b>(sample: &'b Sample<'a>, mapping: &Mapping) -> Option<&'b Line<'a>> {
    let fits = |header: &&Line| {
        sample.rows_after(header).next().is_some_and(|row| row.cells.len() == sample.below(header).width)
    };
    let is_chosen = |line: &Line, role: Role| {
        mapping.choice(role).and_then(|choice| {
            line.cells.iter().position(|cell| cell.eq_ignore_ascii_case(choice) && number(cell).is_none())
        })
    };
    let mut named = sample.lines.iter().filter(|line| {
        let [source, target] = named_ends(line, mapping);
        let ends = [is_chosen(line, SOURCE).or(source), is_chosen(line, TARGET).or(target)];
        let is_table = line.separator != ' '
            || ends.iter().flatten().all(|end| *end < 2)
            || !line.is_comment
                && fits(line)
                && !sample.below(line).first_rows[0].iter().all(|cell| number(cell).is_some());
        ends.iter().all(Option::is_some) && is_table
    });
    named.clone().find(fits).or_else(|| named.next())
}

/// A line that names one end and has several cells.
pub fn half_header<'a, 'b>(sample: &'b Sample<'a>) -> Option<&'b Line<'a>> {
    let names_an_end = |line: &&Line| named_ends(line, &Mapping::default()).iter().any(Option::is_some);
    sample.lines.iter().filter(|line| line.separator != ' ' && line.cells.len() > 1).find(names_an_end)
}

pub fn names_a_weight(line: &Line) -> bool {
    line.find(WEIGHT_NAMES).or(line.find(COUNT_NAMES)).is_some()
}

/// The first line of a table whose rows are as wide as it is. If it `is_in_order`, numbers follow two ends.
pub fn first_unnamed<'a, 'b>(sample: &'b Sample<'a>, is_in_order: bool) -> Option<&'b Line<'a>> {
    let max_width = if is_in_order { IN_ORDER.len() } else { usize::MAX };
    let mut candidates =
        sample.lines.iter().filter(|first| !first.is_comment && (2..=max_width).contains(&first.cells.len()));
    candidates.find(|first| {
        let is_edge = |row: &Line| {
            row.cells.len() == first.cells.len()
                && (!is_in_order || row.cells[2..].iter().all(|cell| number(cell).is_some()))
        };
        // The last line of a sample may be cut short.
        let later: Vec<&Line> = sample.rows_after(first).collect();
        let whole = &later[..later.len().saturating_sub(1).max(1).min(later.len())];
        let is_only_row = || {
            sample.lines.iter().all(|line| {
                line.is_comment
                    || line.cells.len() == 1
                    || std::ptr::eq(line, *first)
                    || line.separator != first.separator
            })
        };
        whole.iter().all(|row| is_edge(row)) && (!whole.is_empty() || is_only_row() && is_edge(first))
    })
}

/// The table of an edge list, and whether its columns are simply in the usual order.
pub fn locate<'a>(sample: &Sample<'a>, name: &str, mapping: &Mapping) -> Result<(Table<'a>, bool)> {
    if let Some(header) = header(sample, mapping).or_else(|| half_header(sample)) {
        return Ok((sample.below(header), false));
    }
    for line in &sample.lines {
        ensure!(
            !line.cells[0].starts_with("MatrixMarket"),
            "{name} is a MatrixMarket file; remove its line of sizes and its banner, or {ADVICE}"
        );
        ensure!(
            !line.cells.iter().any(|cell| cell.starts_with('{')),
            "{name} has networkx's attributes; save it with write_weighted_edgelist"
        );
    }
    let in_order = first_unnamed(sample, true).filter(|first| !first.cells[0].is_empty());
    let Some(first) = in_order.or_else(|| first_unnamed(sample, false)) else {
        anyhow::bail!("{name} has no columns named source and target, so it is not an edge list; {ADVICE}");
    };
    ensure!(
        first.find(&["x"]).and(first.find(&["y"])).is_none() || mapping.choice(SOURCE).is_some(),
        "{name} has the columns x and y, so it is a list of points or nodes, not of edges"
    );
    let next = sample.rows_after(first).next().filter(|next| next.cells.len() == first.cells.len()).unwrap_or(first);
    let is_word = |row: &Line, column: usize| number(&row.cells[column]).is_none();
    let is_named = |column: usize| is_word(first, column) && !is_word(next, column);
    let is_header = match first.cells.len() {
        2 => (0..2).all(is_named),
        width => {
            (0..width).any(is_named) && (0..width).all(|column| is_word(first, column))
                || in_order.is_some() && is_word(first, 2)
        }
    };
    Ok((if is_header { sample.below(first) } else { sample.starting_at(first) }, in_order.is_some()))
}

/// Which column holds what.
pub struct Columns {
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    /// Whether the weights count contacts, and so are whole.
    pub are_counts: bool,
    pub delay: Option<usize>,
    pub sign: Option<usize>,
    pub kind: Option<usize>,
    /// Where there are no signs: the columns with the probability of each transmitter.
    pub probabilities: Vec<(usize, Effect)>,
}

impl Columns {
    pub fn map(mapper: &mut Mapper, mapping: &Mapping, is_in_order: bool) -> Result<Self> {
        let header = Line::of_names(&mapper.table.header);
        for (role, column) in [SOURCE, TARGET].into_iter().zip(named_ends(&header, mapping)) {
            if let Some(column) = column {
                mapper.offer_named(role, &[&plain_name(&header.cells[column])])?;
            }
        }
        if is_in_order {
            mapper.offer_in_order(&IN_ORDER[..2], &Vec::from_iter(mapper.free()));
        }
        let ends = [mapper.require(SOURCE)?, mapper.require(TARGET)?];

        let knows_more = !mapper.is_as_stored();
        mapper.offer(DELAY, |mapper, column| plain_name(mapper.name(column)).starts_with("delay"))?;
        mapper.offer(DELAY, |mapper, column| {
            knows_more
                && (plain_name(mapper.name(column)).contains("delay") || mapper.has_word(column, &["latency", "lag"]))
        })?;
        mapper.offer_named(TYPE, TYPE_NAMES)?;
        mapper.offer_named(TYPE, if knows_more { MORE_TYPE_NAMES } else { &[] })?;
        signs::offer(mapper, SIGN)?;
        let named_effect = |column: usize| Some((column, signs::named_effect(mapper.name(column))?));
        let mut probabilities: Vec<_> =
            mapper.free().filter(|&column| mapper.table.is_numeric(column)).filter_map(named_effect).collect();
        if probabilities.len() < 2 || !mapper.is_open(SIGN) || !knows_more {
            probabilities.clear();
        }

        mapper.offer_named(WEIGHT, WEIGHT_NAMES)?;
        mapper.offer_named(WEIGHT, COUNT_NAMES)?;
        for words in [WEIGHT_WORDS, COUNT_WORDS] {
            mapper.offer(WEIGHT, |mapper, column| {
                knows_more && mapper.has_word(column, words) && mapper.table.is_numeric(column)
            })?;
        }
        if is_in_order {
            let is_unknown_delay = mapper.table.width > 3 && !mapper.name(3).is_empty() && knows_more;
            mapper.offer_in_order(&IN_ORDER[2..if is_unknown_delay { 3 } else { 4 }], &Vec::from_iter(mapper.free()));
        }
        let could_weigh = |&column: &usize| {
            let is_spoken_for =
                mapper.has_word(column, NOT_WEIGHTS) || probabilities.iter().any(|(known, _)| *known == column);
            let is_named = !mapper.name(column).is_empty() || mapper.table.header.is_empty();
            mapper.table.is_numeric(column)
                && is_named
                && !is_spoken_for
                && !plain_name(mapper.name(column)).ends_with("id")
        };
        if mapper.is_open(WEIGHT) && knows_more && mapper.free().any(|column| could_weigh(&column)) {
            let candidates = mapper.listed(mapper.free().filter(could_weigh));
            return Err(mapper.refuse(&format!(
                "has no column named weight, but has numbers in {candidates}; \
                 set weight_column to one of them, or to none for a weight of 1"
            )));
        }

        let could_delay = |&column: &usize| {
            mapper.has_word(column, TIME_WORDS) && !mapper.has_word(column, &["tau"]) && mapper.table.is_numeric(column)
        };
        if mapper.is_open(DELAY) && knows_more && mapper.free().any(|column| could_delay(&column)) {
            let candidates = mapper.listed(mapper.free().filter(could_delay));
            return Err(mapper.refuse(&format!(
                "has no column named delay, but has times in {candidates}; set delay_column to one of them, or to none"
            )));
        }

        let weight = mapper.column(WEIGHT);
        Ok(Self {
            ends,
            weight,
            are_counts: weight.is_some_and(|column| COUNT_NAMES.contains(&plain_name(mapper.name(column)).as_str())),
            delay: mapper.column(DELAY),
            sign: mapper.column(SIGN),
            kind: mapper.column(TYPE),
            probabilities,
        })
    }
}

/// The milliseconds in the unit that a column of delays names. `Ok(None)` if it names none.
pub fn ms_per_unit(name: &str) -> Result<Option<f64>, ()> {
    const UNITS: [(&[&str], f64); 3] = [
        (&["ms", "msec", "millisecond", "milliseconds"], 1.0),
        (&["s", "sec", "secs", "second", "seconds"], 1e3),
        (&["us", "µs", "μs", "usec", "microseconds"], 1e-3),
    ];
    let known = |unit: &str| UNITS.iter().find(|(names, _)| names.contains(&unit)).map(|(_, ms)| *ms);
    let words = words_of(name);
    match words
        .iter()
        .position(|word| word.contains("delay") || word == "latency")
        .map_or(&words[..], |at| &words[at..])
    {
        [] => Ok(None),
        [only] => Ok(known(only.trim_start_matches("delay")).filter(|_| only != "delays")),
        [.., last] if last == "time" => Ok(None),
        [.., last] => known(last).map(Some).ok_or(()),
    }
}
