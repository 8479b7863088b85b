//! Which column of an edge list holds what.
//!
//! A role is looked for by whole normalised names (`_NAMES`, in order of preference), and then by single words
//! (`_WORDS`). Scenes of format 1 know fewer names, and guess where newer ones ask.

use anyhow::Result;

use super::ends::named_ends;
use super::signs::{self, Effect};
use crate::columns::{Mapping, Role};
use crate::formats::table::{Line, Mapper, normalised_name};

pub const SOURCE: Role = Role { key: "source_column", name: "source" };
pub const TARGET: Role = Role { key: "target_column", name: "target" };
pub const WEIGHT: Role = Role { key: "weight_column", name: "weight" };
pub const DELAY: Role = Role { key: "delay_column", name: "delay" };
pub const SIGN: Role = Role { key: "sign_column", name: "sign" };
pub const TYPE: Role = Role { key: "type_column", name: "type" };
pub const ROLES: [Role; 6] = [SOURCE, TARGET, WEIGHT, DELAY, SIGN, TYPE];
/// The columns of a table that has no known names.
pub(super) const DEFAULT_ORDER: [Role; 4] = [SOURCE, TARGET, WEIGHT, DELAY];

pub(super) const WEIGHT_NAMES: &[&str] = &["weight", "weights", "w", "weightmv", "strength"];
pub(super) const COUNT_NAMES: &[&str] =
    &["syncount", "synapses", "count", "synapsecount", "nsynapses", "connectivity", "nbr"];
const WEIGHT_WORDS: &[&str] = &["weight", "weights", "strength", "efficacy", "value"];
const COUNT_WORDS: &[&str] =
    &["count", "counts", "synapses", "syns", "nsyn", "nsyns", "contacts", "connections", "sections", "n", "num"];
const TIME_WORDS: &[&str] = &["ms", "msec", "milliseconds", "sec", "seconds", "conduction", "transmission"];
const TYPE_NAMES: &[&str] = &["type", "synapsetype", "syntype", "kind"];
/// Names of the type that scenes of format 1 do not know.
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

/// The index of the column for each role.
pub(super) struct Columns {
    pub source: usize,
    pub target: usize,
    pub weight: Option<usize>,
    /// Whether the weights count contacts, and so are whole.
    pub weights_are_counts: bool,
    pub delay: Option<usize>,
    pub sign: Option<usize>,
    pub synapse_type: Option<usize>,
    /// Where there are no signs: the columns with the probability of each transmitter.
    pub probabilities: Vec<(usize, Effect)>,
}

impl Columns {
    /// Assigns every role that the user has not chosen a column for.
    /// With `has_default_order`, those that no name settles follow the [`DEFAULT_ORDER`].
    pub fn assign(mapper: &mut Mapper, mapping: &Mapping, has_default_order: bool) -> Result<Self> {
        assign_ends(mapper, mapping, has_default_order)?;
        let source = mapper.require(SOURCE)?;
        let target = mapper.require(TARGET)?;

        assign_delay_and_type(mapper)?;
        signs::assign_column(mapper, SIGN)?;
        let probabilities = probability_columns(mapper);
        assign_weight(mapper)?;
        if has_default_order {
            assign_weight_and_delay_by_order(mapper);
        }
        if !mapper.is_as_stored() {
            refuse_possible_weights(mapper, &probabilities)?;
            refuse_possible_delays(mapper)?;
        }

        let weight = mapper.column(WEIGHT);
        let is_count = |column: usize| COUNT_NAMES.contains(&normalised_name(mapper.name(column)).as_str());
        Ok(Self {
            source,
            target,
            weight,
            weights_are_counts: weight.is_some_and(is_count),
            delay: mapper.column(DELAY),
            sign: mapper.column(SIGN),
            synapse_type: mapper.column(TYPE),
            probabilities,
        })
    }
}

fn assign_ends(mapper: &mut Mapper, mapping: &Mapping, has_default_order: bool) -> Result<()> {
    let header = Line::from_names(&mapper.table.header);
    for (role, column) in [SOURCE, TARGET].into_iter().zip(named_ends(&header, mapping)) {
        if let Some(column) = column {
            // Going by the name rather than the index refuses a name that occurs twice.
            mapper.assign_by_name(role, &[&normalised_name(&header.cells[column])])?;
        }
    }
    if has_default_order {
        mapper.assign_in_order(&[SOURCE, TARGET], &Vec::from_iter(mapper.unused_columns()));
    }
    Ok(())
}

fn assign_delay_and_type(mapper: &mut Mapper) -> Result<()> {
    mapper.assign_matching(DELAY, |mapper, column| normalised_name(mapper.name(column)).starts_with("delay"))?;
    if !mapper.is_as_stored() {
        mapper.assign_matching(DELAY, |mapper, column| {
            normalised_name(mapper.name(column)).contains("delay") || mapper.has_word(column, &["latency", "lag"])
        })?;
    }

    mapper.assign_by_name(TYPE, TYPE_NAMES)?;
    if !mapper.is_as_stored() {
        mapper.assign_by_name(TYPE, MORE_TYPE_NAMES)?;
    }
    Ok(())
}

/// The columns of numbers that are named after transmitters, if there are several and no column of signs.
fn probability_columns(mapper: &Mapper) -> Vec<(usize, Effect)> {
    if mapper.is_as_stored() || !mapper.is_unassigned(SIGN) {
        return Vec::new();
    }
    let with_effect = |column: usize| Some((column, signs::named_effect(mapper.name(column))?));
    let columns: Vec<_> =
        mapper.unused_columns().filter(|&column| mapper.table.is_numeric(column)).filter_map(with_effect).collect();
    if columns.len() < 2 { Vec::new() } else { columns }
}

fn assign_weight(mapper: &mut Mapper) -> Result<()> {
    mapper.assign_by_name(WEIGHT, WEIGHT_NAMES)?;
    mapper.assign_by_name(WEIGHT, COUNT_NAMES)?;
    if !mapper.is_as_stored() {
        for words in [WEIGHT_WORDS, COUNT_WORDS] {
            mapper.assign_matching(WEIGHT, |mapper, column| {
                mapper.has_word(column, words) && mapper.table.is_numeric(column)
            })?;
        }
    }
    Ok(())
}

/// Gives the weight and the delay the next unused columns. A fourth column with a name of its own is no delay.
fn assign_weight_and_delay_by_order(mapper: &mut Mapper) {
    const DELAY_COLUMN: usize = 3;
    let is_named_otherwise = !mapper.name(DELAY_COLUMN).is_empty() && !mapper.is_as_stored();
    let roles: &[Role] = if is_named_otherwise { &[WEIGHT] } else { &[WEIGHT, DELAY] };
    mapper.assign_in_order(roles, &Vec::from_iter(mapper.unused_columns()));
}

/// Asks the user to choose if no weight was found, but an unused column could be one.
fn refuse_possible_weights(mapper: &Mapper, probabilities: &[(usize, Effect)]) -> Result<()> {
    let could_be_weight = |&column: &usize| {
        let is_something_else = mapper.has_word(column, NOT_WEIGHTS)
            || normalised_name(mapper.name(column)).ends_with("id")
            || probabilities.iter().any(|(known, _)| *known == column);
        let is_row_index = mapper.name(column).is_empty() && !mapper.table.header.is_empty();
        mapper.table.is_numeric(column) && !is_row_index && !is_something_else
    };
    if mapper.is_unassigned(WEIGHT) && mapper.unused_columns().any(|column| could_be_weight(&column)) {
        let candidates = mapper.quoted_names(mapper.unused_columns().filter(could_be_weight));
        return Err(mapper.choice_error(&format!(
            "has no column named weight, but has numbers in {candidates}; \
             set weight_column to one of them, or to none for a weight of 1"
        )));
    }
    Ok(())
}

/// Asks the user to choose if no delay was found, but an unused column holds times.
fn refuse_possible_delays(mapper: &Mapper) -> Result<()> {
    let could_be_delay = |&column: &usize| {
        mapper.has_word(column, TIME_WORDS) && !mapper.has_word(column, &["tau"]) && mapper.table.is_numeric(column)
    };
    if mapper.is_unassigned(DELAY) && mapper.unused_columns().any(|column| could_be_delay(&column)) {
        let candidates = mapper.quoted_names(mapper.unused_columns().filter(could_be_delay));
        return Err(mapper.choice_error(&format!(
            "has no column named delay, but has times in {candidates}; set delay_column to one of them, or to none"
        )));
    }
    Ok(())
}
