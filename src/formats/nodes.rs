//! The node table that may go with an edge list: a row for each neuron, with its population, sign and position.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use rustc_hash::FxHashSet;

use super::edges::signs::{self, SignParser};
use super::edges::{Animal, Effect, header, ids};
use super::table::{Cells, Line, Mapper, NumberParser, Sample, cell, read_text};
use super::tokens::quoted;
use crate::columns::{ColumnReport, Mapping, Role};
use crate::geometry::Progress;

pub const ID: Role = Role { key: "node_id_column", name: "id" };
pub const POPULATION: Role = Role { key: "node_population_column", name: "population" };
pub const SIGN: Role = Role { key: "node_sign_column", name: "sign" };
pub const AXES: [Role; 3] = super::points::AXES;

/// Normalised names of the column of ids, in order of preference.
const ID_NAMES: &[&str] = &[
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
const POPULATION_NAMES: &[&str] = &["population", "superclass", "class", "group", "celltype", "type"];
const AXIS_NAMES: [&[&str]; 3] = [&["x", "posx", "somax"], &["y", "posy", "somay"], &["z", "posz", "somaz"]];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub id: String,
    /// The name of the neuron's population, or empty if it has none.
    pub population: String,
    /// Overrides the sign of the neuron's outgoing edges.
    pub effect: Option<Effect>,
    pub position: Option<DVec3>,
}

#[derive(Debug)]
pub struct NodeTable {
    /// No two nodes have the same id.
    pub nodes: Vec<Node>,
    /// The animals that the table's column names and transmitters point to.
    pub animals: Vec<Animal>,
    pub report: ColumnReport,
}

pub fn read(path: &Path, mapping: &Mapping, progress: Progress) -> Result<NodeTable> {
    parse(&read_text(path, mapping)?, &path.display().to_string(), mapping, progress)
}

/// The line that names an id and the most other columns, or else the first that is as wide as the next.
fn find_header<'a, 'b>(sample: &'b Sample<'a>, mapping: &Mapping) -> Option<&'b Line<'a>> {
    let count_known_columns = |line: &&Line| {
        [POPULATION_NAMES, signs::NAMES].iter().chain(&AXIS_NAMES).filter(|names| line.find(names).is_some()).count()
    };
    let is_chosen =
        |line: &Line| mapping.choice(ID).is_some_and(|id| line.cells.iter().any(|cell| cell.eq_ignore_ascii_case(id)));
    let named = sample
        .lines
        .iter()
        .rev()
        .filter(|line| line.find(ID_NAMES).is_some() || is_chosen(line))
        .max_by_key(count_known_columns);
    named.or_else(|| header::first_of_even_width(sample))
}

pub(super) fn parse(text: &str, name: &str, mapping: &Mapping, progress: Progress) -> Result<NodeTable> {
    let sample = Sample::new(text, name);
    let header = find_header(&sample, mapping)
        .with_context(|| format!("{name} has no column named id, so it is not a node table"))?;
    let table = sample.table_below(header);

    let mut mapper = Mapper::new(&table, &[[ID, POPULATION, SIGN], AXES].concat(), mapping)?;
    mapper.assign_by_name(ID, ID_NAMES)?;
    let id_column = Some(mapper.require(ID)?);
    mapper.assign_by_name(POPULATION, POPULATION_NAMES)?;
    signs::assign_column(&mut mapper, SIGN)?;
    for (axis, names) in AXES.into_iter().zip(AXIS_NAMES) {
        mapper.assign_by_name(axis, names)?;
    }
    let population_column = mapper.column(POPULATION);
    let sign_column = mapper.column(SIGN);
    let axes = AXES.map(|axis| mapper.column(axis));

    let mut signs = SignParser::new(&mapper, sign_column);
    let mut numbers = NumberParser::default();
    let mut seen = FxHashSet::default();
    let mut nodes = Vec::new();
    table.for_each_row(progress, |row| {
        let id = ids::parse_id(cell(row, id_column), "id")?.into_owned();
        ensure!(seen.insert(id.clone()), "the id {} is listed twice", quoted(&id));
        let position = read_position(row, axes, &mut numbers)?;
        let population = cell(row, population_column).to_owned();
        let mut effect = signs.read_sign(cell(row, sign_column))?;
        if effect.is_none() && is_inhibitory_population(&population, mapping) {
            effect = Some(Effect::Inhibits);
        }
        nodes.push(Node { id, population, effect, position });
        Ok(())
    })?;

    numbers.check_thousands_separators(&table)?;
    ensure!(!nodes.is_empty(), "{name} has a header, but no nodes");
    Ok(NodeTable { nodes, animals: signs.animals, report: mapper.report })
}

/// A row's position from the columns `axes`, with 0 for a missing coordinate. `None` if all three are missing.
fn read_position(row: &Cells, axes: [Option<usize>; 3], numbers: &mut NumberParser) -> Result<Option<DVec3>> {
    let mut position = None;
    for (axis, column) in axes.into_iter().enumerate() {
        let coordinate = cell(row, column);
        if !coordinate.is_empty() {
            position.get_or_insert(DVec3::ZERO)[axis] = numbers.read_finite(coordinate, "coordinate")?;
        }
    }
    Ok(position)
}

/// Whether a population's name says that its neurons inhibit.
fn is_inhibitory_population(population: &str, mapping: &Mapping) -> bool {
    let names: &[&str] =
        if mapping.is_as_stored { &["inhibitory"] } else { &["inhibitory", "inh", "gaba", "gabaergic"] };
    names.iter().any(|name| population.eq_ignore_ascii_case(name))
}
