//! The node table that may go with an edge list: a row for each neuron, with its name, population, sign and position.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::edges::signs::{self, SignParser};
use super::edges::{Animal, Effect, header, ids, is_wiring};
use super::table::{Cells, Line, Mapper, NumberParser, Sample, SheetChoice, TableFile, cell, normalised_name};
use super::tokens::quoted;
use crate::columns::{ColumnReport, Mapping, Role};
use crate::geometry::Progress;

pub const ID: Role = Role { key: "node_id_column", name: "id" };
pub const NAME: Role = Role { key: "node_name_column", name: "name" };
pub const POPULATION: Role = Role { key: "node_population_column", name: "population" };
pub const SIGN: Role = Role { key: "node_sign_column", name: "sign" };
pub const AXES: [Role; 3] = super::points::AXES;
/// All three coordinates in one cell.
pub const POSITION: Role = Role { key: "position_column", name: "position" };
pub const ROLES: [Role; 8] = [ID, NAME, POPULATION, SIGN, AXES[0], AXES[1], AXES[2], POSITION];
/// The key of the parameter that names a workbook's sheet of nodes.
pub const SHEET_KEY: &str = "node_sheet";

/// Normalised names of the column of ids, in order of preference.
pub(super) const ID_NAMES: &[&str] = &[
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
const NAME_NAMES: &[&str] = &["name", "label", "instance", "cellname", "primarytype", "celltype", "type"];
const POSITION_NAMES: &[&str] =
    &["position", "somaposition", "somalocation", "ptposition", "pos", "location", "coordinates", "xyz"];
const AXIS_NAMES: [&[&str]; 3] = [&["x", "posx", "somax"], &["y", "posy", "somay"], &["z", "posz", "somaz"]];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub id: String,
    /// What the neuron is called besides its id, or empty.
    pub name: String,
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
    pub warning: Option<String>,
}

/// Reads those of [`ROLES`] that are among `roles`. The first of them is the one of the ids.
pub fn read(
    path: &Path,
    roles: &[Role],
    mapping: &Mapping,
    sheet: Option<&str>,
    progress: Progress,
) -> Result<NodeTable> {
    let fits = |sample: &Sample| !is_wiring(sample) && sample.lines.iter().any(|line| line.find(ID_NAMES).is_some());
    let file = TableFile::open(path, mapping, SheetChoice { key: SHEET_KEY, chosen: sheet, fits })?;
    parse(file.nodes.as_deref().unwrap_or(&file), roles, mapping, progress)
}

/// The line that names an id and the most other columns, or else the first that is as wide as the next.
fn find_header<'a, 'b>(sample: &'b Sample<'a>, id: Role, mapping: &Mapping) -> Option<&'b Line<'a>> {
    let count_known_columns = |line: &&Line| {
        [POPULATION_NAMES, signs::NAMES].iter().chain(&AXIS_NAMES).filter(|names| line.find(names).is_some()).count()
    };
    let is_chosen =
        |line: &Line| mapping.choice(id).is_some_and(|id| line.cells.iter().any(|cell| cell.eq_ignore_ascii_case(id)));
    let named = sample
        .lines
        .iter()
        .rev()
        .filter(|line| line.find(ID_NAMES).is_some() || is_chosen(line))
        .max_by_key(count_known_columns);
    named.or_else(|| header::first_of_even_width(sample))
}

fn assign_columns(mapper: &mut Mapper, roles: &[Role]) -> Result<()> {
    mapper.assign_by_name(roles[0], ID_NAMES)?;
    mapper.require(roles[0])?;
    mapper.assign_by_name(POPULATION, POPULATION_NAMES)?;
    signs::assign_column(mapper, SIGN)?;
    for (axis, names) in AXES.into_iter().zip(AXIS_NAMES) {
        mapper.assign_by_name(axis, names)?;
    }
    if mapper.is_as_stored() {
        return Ok(());
    }

    mapper.assign_by_name(NAME, NAME_NAMES)?;
    if AXES.iter().all(|axis| mapper.column(*axis).is_none()) {
        for name in POSITION_NAMES {
            mapper.assign_matching(POSITION, |mapper, column| {
                let has_points = mapper.table.sampled_cells(column).any(|cell| parse_point(cell).is_some());
                normalised_name(mapper.name(column)) == *name && has_points
            })?;
        }
    }
    Ok(())
}

/// Parses a node table. See [`read`] for the `roles`.
pub fn parse(file: &TableFile, roles: &[Role], mapping: &Mapping, progress: Progress) -> Result<NodeTable> {
    let name = &file.name;
    let sample = file.sample();
    let header = sample.certain_header().or_else(|| find_header(&sample, roles[0], mapping));
    let table = sample
        .table_below(header.with_context(|| format!("{name} has no column named id, so it is not a node table"))?);

    let mut mapper = Mapper::new(&table, roles, mapping)?;
    assign_columns(&mut mapper, roles)?;
    let [id_column, name_column, population_column, sign_column, position_column] =
        [roles[0], NAME, POPULATION, SIGN, POSITION].map(|role| mapper.column(role));
    let axes = AXES.map(|axis| mapper.column(axis));
    let used = mapper.report.taken();

    let mut signs = SignParser::new(&mapper, sign_column);
    let mut numbers = NumberParser::default();
    let mut collector = Collector { merges_points: position_column.is_some(), ..Collector::default() };
    table.for_each_row_of(&used, progress, |row| {
        let id = ids::parse_id(cell(row, id_column), "id")?.into_owned();
        let position = match cell(row, position_column) {
            "" => read_position(row, axes, &mut numbers)?,
            point => Some(
                parse_point(point).with_context(|| format!("the position {} is not three numbers", quoted(point)))?,
            ),
        };
        let population = cell(row, population_column).to_owned();
        let mut effect = signs.read_sign(cell(row, sign_column))?;
        if effect.is_none() && is_inhibitory_population(&population, mapping) {
            effect = Some(Effect::Inhibits);
        }
        collector.add(Node { id, name: cell(row, name_column).to_owned(), population, effect, position })
    })?;
    numbers.check_thousands_separators(&table)?;
    ensure!(!collector.nodes.is_empty(), "{name} has a header, but no nodes");

    let is_flywire = position_column.is_some() && id_column.is_some_and(|column| mapper.has_word(column, &["root"]));
    let (nodes, warning) = collector.finish(is_flywire);
    Ok(NodeTable { nodes, animals: signs.animals, report: mapper.report, warning })
}

/// Gathers the rows into nodes.
#[derive(Default)]
struct Collector {
    /// Whether rows that differ only in their positions are one node. FlyWire lists several points of a neuron.
    merges_points: bool,
    /// Each node's position is the sum of its points.
    nodes: Vec<Node>,
    point_counts: Vec<usize>,
    by_id: FxHashMap<String, usize>,
}

impl Collector {
    fn add(&mut self, node: Node) -> Result<()> {
        let index = *self.by_id.entry(node.id.clone()).or_insert(self.nodes.len());
        let point_count = usize::from(node.position.is_some());
        let Some(known) = self.nodes.get_mut(index) else {
            self.nodes.push(node);
            self.point_counts.push(point_count);
            return Ok(());
        };

        let sum = known.position.into_iter().chain(node.position).reduce(|a, b| a + b);
        known.position = sum;
        ensure!(
            self.merges_points && Node { position: sum, ..node } == *known,
            "the id {} is listed twice",
            quoted(&known.id)
        );
        self.point_counts[index] += point_count;
        Ok(())
    }

    /// The nodes, each at the mean of its points, and a warning if any has several. FlyWire's y points down.
    fn finish(mut self, is_flywire: bool) -> (Vec<Node>, Option<String>) {
        let turn = if is_flywire { DVec3::new(1.0, -1.0, -1.0) } else { DVec3::ONE };
        for (node, &count) in self.nodes.iter_mut().zip(&self.point_counts) {
            node.position = node.position.map(|sum| turn * sum / count as f64);
        }
        let merged = self.point_counts.iter().filter(|count| **count > 1).count();
        (
            self.nodes,
            (merged > 0).then(|| format!("{merged} neurons have several positions, and are drawn at their mean")),
        )
    }
}

/// Three finite numbers in one cell, as in `[352484 175164 229040]` or `(1.5, 2, 3)`.
fn parse_point(cell: &str) -> Option<DVec3> {
    let words = cell.split(['[', ']', '(', ')', ',', ';', ' ']).filter(|word| !word.is_empty());
    let numbers: Vec<f64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some(DVec3::from_array(numbers.try_into().ok()?)).filter(|point| point.as_vec3().is_finite())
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
