//! The node table that may go with an edge list.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use rustc_hash::FxHashSet;

use super::edges::signs::{self, Signs};
use super::edges::{Animal, Effect, ids};
use super::table::{Line, Mapper, Numbers, Sample, cell, read_text};
use super::text::quoted;
use crate::columns::{ColumnReport, Mapping, Role};
use crate::geometry::Progress;

pub const ID: Role = Role { key: "node_id_column", name: "id" };
pub const POPULATION: Role = Role { key: "node_population_column", name: "population" };
pub const SIGN: Role = Role { key: "node_sign_column", name: "sign" };
pub const AXES: [Role; 3] = super::points::AXES;

/// Plain names, in order of preference.
const IDS: &[&str] = &[
    "id",
    "rootid",
    "ptrootid",
    "bodyid",
    "name",
    "neuron",
    "node",
    "body",
    "skeletonid",
    "skid",
    "neuronid",
    "cellid",
    "nodeid",
    "gid",
];
const POPULATIONS: &[&str] = &["population", "superclass", "class", "group", "celltype", "type"];
const AXIS_NAMES: [&[&str]; 3] = [&["x", "posx", "somax"], &["y", "posy", "somay"], &["z", "posz", "somaz"]];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub id: String,
    /// Empty for none.
    pub population: String,
    /// Overrides the sign of its edges.
    pub effect: Option<Effect>,
    pub position: Option<DVec3>,
}

#[derive(Debug)]
pub struct NodeTable {
    /// No two have the same id.
    pub nodes: Vec<Node>,
    /// Those that its names and words point to.
    pub animals: Vec<Animal>,
    pub report: ColumnReport,
}

pub fn read(path: &Path, mapping: &Mapping, progress: Progress) -> Result<NodeTable> {
    parse(&read_text(path, mapping)?, &path.display().to_string(), mapping, progress)
}

/// The line that names an id and the most other columns, or else the first that is as wide as the next.
fn header<'a, 'b>(sample: &'b Sample<'a>, mapping: &Mapping) -> Option<&'b Line<'a>> {
    let known = |line: &&Line| {
        [POPULATIONS, signs::NAMES].iter().chain(&AXIS_NAMES).filter(|names| line.find(names).is_some()).count()
    };
    let is_chosen =
        |line: &Line| mapping.choice(ID).is_some_and(|id| line.cells.iter().any(|cell| cell.eq_ignore_ascii_case(id)));
    let named = sample.lines.iter().rev().filter(|line| line.find(IDS).is_some() || is_chosen(line)).max_by_key(known);
    named.or_else(|| super::edges::columns::first_unnamed(sample, false))
}

pub(super) fn parse(text: &str, name: &str, mapping: &Mapping, progress: Progress) -> Result<NodeTable> {
    let sample = Sample::of(text, name);
    let header = header(&sample, mapping)
        .with_context(|| format!("{name} has no column named id, so it is not a node table"))?;
    let table = sample.below(header);
    let mut mapper = Mapper::new(&table, &[[ID, POPULATION, SIGN], AXES].concat(), mapping)?;
    mapper.offer_named(ID, IDS)?;
    let id_column = Some(mapper.require(ID)?);
    mapper.offer_named(POPULATION, POPULATIONS)?;
    signs::offer(&mut mapper, SIGN)?;
    for (axis, names) in AXES.into_iter().zip(AXIS_NAMES) {
        mapper.offer_named(axis, names)?;
    }
    let [population_column, sign_column] = [POPULATION, SIGN].map(|role| mapper.column(role));
    let axes = AXES.map(|axis| mapper.column(axis));

    let mut signs = Signs::new(&mapper, sign_column);
    let mut numbers = Numbers::default();
    let mut seen = FxHashSet::default();
    let mut nodes = Vec::new();
    table.each_row(progress, |row| {
        let id = ids::id(cell(row, id_column), "id")?.into_owned();
        ensure!(seen.insert(id.clone()), "the id {} is listed twice", quoted(&id));
        let mut position = axes.iter().any(|axis| !cell(row, *axis).is_empty()).then_some(DVec3::ZERO);
        if let Some(position) = &mut position {
            for (axis, column) in axes.into_iter().enumerate().filter(|(_, column)| !cell(row, *column).is_empty()) {
                position[axis] = numbers.read_finite(cell(row, column), "coordinate")?;
            }
        }
        let population = cell(row, population_column).to_owned();
        let is_named_inhibitory = population.eq_ignore_ascii_case("inhibitory")
            || !mapping.is_as_stored
                && ["inh", "gaba", "gabaergic"].iter().any(|word| population.eq_ignore_ascii_case(word));
        let effect = signs.read(cell(row, sign_column), true)?.or(is_named_inhibitory.then_some(Effect::Inhibits));
        nodes.push(Node { id, population, effect, position });
        Ok(())
    })?;
    numbers.check_marks(&table)?;
    ensure!(!nodes.is_empty(), "{name} has a header, but no nodes");
    Ok(NodeTable { nodes, animals: signs.animals, report: mapper.report })
}
