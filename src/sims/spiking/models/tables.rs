//! The user's tables for `connectome`: an edge list and perhaps tables of nodes, joined, and the
//! parameters that read them.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::demo_network;
use super::node_tables::{NAMES_ID, NodeTables, POSITIONS_ID};
use crate::columns::{ChoiceNeeded, ColumnReport};
use crate::formats::edges::{self, Animal, EdgeList, Effect, Options, columns};
use crate::formats::nodes::{self, Node};
use crate::model::shared_params::AS_STORED;
use crate::model::{ChoiceOrFile, Param, ParamSpec, Params, Scene, Task, choice};
use crate::select::format_count;
use crate::sims::spiking::params::in_degree;

choice! {
    /// What [`NODES`] can be other than a file.
    pub enum NodeTable { None = "none" }
}

choice! {
    pub enum Glutamate { Auto = "auto", Inhibits = "inhibits", Excites = "excites" }
}

choice! {
    pub enum DelayUnit { Auto = "auto", Milliseconds = "ms", Seconds = "s", Microseconds = "us" }
}

impl DelayUnit {
    /// The milliseconds in one of this unit, unless that is left to the table.
    fn milliseconds(self) -> Option<f64> {
        match self {
            Self::Auto => None,
            Self::Milliseconds => Some(1.0),
            Self::Seconds => Some(1e3),
            Self::Microseconds => Some(1e-3),
        }
    }
}

choice! {
    pub enum MatrixRows { Sources = "sources", Targets = "targets" }
}

choice! {
    pub enum LongIds { Auto = "auto", Exact = "exact" }
}

pub const IN_DEGREE: Param<usize> =
    in_degree([1, 30, 500]).help("Of the made-up network that runs until a table is given.");
pub const NODES: Param<ChoiceOrFile<NodeTable>> = Param::choice_or_file("nodes", "Take nodes from")
    .help("A table with the columns id, and any of name, population, sign, x, y and z.")
    .folded();
pub const POSITIONS: Param<ChoiceOrFile<NodeTable>> = Param::choice_or_file("positions", "Take positions from")
    .help("A table of ids and positions, such as FlyWire's coordinates.csv, in place of those of the node table.")
    .folded();
pub const NAMES: Param<ChoiceOrFile<NodeTable>> = Param::choice_or_file("names", "Take names from")
    .help("A table of ids and names, such as FlyWire's names.csv, in place of those of the node table.")
    .folded();
pub const SHEET: Param<Option<&str>> = Param::name(edges::SHEET_KEY, "Sheet")
    .help("The name or the number of a workbook's sheet of wiring. With auto, the only one that looks like it.")
    .folded();
pub const NODE_SHEET: Param<Option<&str>> = Param::name(nodes::SHEET_KEY, "Sheet of nodes")
    .help("The name or the number of a workbook's sheet of nodes. With auto, the only one that looks like it.")
    .folded();
pub const GLUTAMATE: Param<Glutamate> = Param::choice("glutamate", "Glutamate")
    .help(
        "It inhibits in the fly and excites in mammals. \
         With auto, the table's names and transmitters must tell which it is of.",
    )
    .folded();
pub const DELAY_UNIT: Param<DelayUnit> = Param::choice("delay_unit", "Unit of the delays")
    .help("With auto, the one that their column names, or else ms.")
    .folded();
pub const MATRIX_ROWS: Param<MatrixRows> = Param::choice("matrix_rows", "A matrix's rows are")
    .help("Whether a row of an adjacency matrix has a neuron's outputs or its inputs.")
    .folded();
pub const LONG_IDS: Param<LongIds> = Param::choice("long_ids", "Long ids")
    .help("With auto, ids of over 15 digits are refused if they look rounded. With exact, they are taken as they are.")
    .folded();

const EDGE_HELP: &str = "The column of the edge list that has this.";
const NODE_HELP: &str = "The column of the node table that has this.";
pub const COLUMNS: [ParamSpec; 16] = [
    Param::column(columns::SOURCE).help(EDGE_HELP).spec,
    Param::column(columns::TARGET).help(EDGE_HELP).spec,
    Param::column(columns::WEIGHT).help(EDGE_HELP).spec,
    Param::column(columns::DELAY).help(EDGE_HELP).spec,
    Param::column(columns::SIGN).help("The column of the edge list that has signs, transmitters or receptors.").spec,
    Param::column(columns::TYPE)
        .help("The column of the edge list that marks undirected edges and gap junctions.")
        .spec,
    Param::column(nodes::ID).help(NODE_HELP).spec,
    Param::column(nodes::NAME).help(NODE_HELP).spec,
    Param::column(nodes::POPULATION).help(NODE_HELP).spec,
    Param::column(nodes::SIGN).help(NODE_HELP).spec,
    Param::column(nodes::AXES[0]).help(NODE_HELP).spec,
    Param::column(nodes::AXES[1]).help(NODE_HELP).spec,
    Param::column(nodes::AXES[2]).help(NODE_HELP).spec,
    Param::column(nodes::POSITION).help("The column that has all three coordinates, as in [1 2 3].").spec,
    Param::column(POSITIONS_ID).help("The column of the table of positions that has this.").spec,
    Param::column(NAMES_ID).help("The column of the table of names that has this.").spec,
];

pub struct Tables {
    /// The edges, whose weights have their final signs.
    pub list: EdgeList,
    /// What the node table says of each neuron. A neuron that it lacks has the default.
    pub nodes: Vec<Node>,
    pub node_report: Option<ColumnReport>,
    /// How the tables of positions and of names were read.
    other_reports: Vec<ColumnReport>,
    /// Whether glutamate inhibits, where the tables name it.
    pub glutamate_inhibits: Option<bool>,
}

/// What follows a file's name in the error for ids that look rounded, such as this one.
pub fn rounded_ids_problem(id: u64) -> String {
    format!(
        "has ids that were rounded on their way here, such as {id}, so they would split or merge neurons; \
         export them as text or as 64-bit integers, or if they are exact set long_ids=exact"
    )
}

impl Tables {
    /// Reads the scene's tables, or makes some up if it has no input. Then joins them, and settles the edges' signs.
    pub fn read(scene: &Scene, task: &Task) -> Result<Self> {
        task.begin("Reading the wiring")?;
        let params = &scene.params;
        let options = Options {
            mapping: params.mapping(),
            ms_per_delay_unit: params.get(DELAY_UNIT).milliseconds(),
            matrix_rows_are_targets: params.get(MATRIX_ROWS) == MatrixRows::Targets,
            sheet: params.get(SHEET),
        };
        let (mut list, own_table, mut table_nodes) = match &scene.input {
            Some(path) => {
                let (list, own_table) = edges::read(path, &options, &task.progress())?;
                (list, own_table, Vec::new())
            }
            None => {
                let (list, nodes) =
                    demo_network::tables(u32::try_from(scene.size)?, params.get(IN_DEGREE) as u32, scene.seed);
                (list, None, nodes)
            }
        };
        let mut node_tables = NodeTables::read(scene, own_table, task)?;
        let mut node_report = None;
        if let Some(table) = node_tables.nodes.take() {
            table_nodes = table.nodes;
            list.animals.extend(table.animals);
            list.warnings.extend(table.warning);
            node_report = Some(table.report);
        }

        let neurons_with_edges = list.names.len();
        let node_rows = table_nodes.len();
        list.add_and_sort_neurons(table_nodes.iter().map(|node| node.id.as_str()));
        let mut by_id: FxHashMap<String, Node> = table_nodes.into_iter().map(|node| (node.id.clone(), node)).collect();
        let nodes = list.names.iter().map(|name| by_id.remove(name).unwrap_or_default()).collect();
        let mut tables = Self { list, nodes, node_report, other_reports: Vec::new(), glutamate_inhibits: None };

        let checks_ids = params.get(LONG_IDS) != LongIds::Exact && !params.get(AS_STORED);
        if checks_ids {
            tables.check_ids(scene)?;
        }
        let unlisted = tables.nodes.len() - node_rows;
        ensure!(
            node_rows == 0 || unlisted < neurons_with_edges,
            "the node table and the edge list have no id in common"
        );
        if node_rows > 0 && unlisted > 0 {
            tables.list.warnings.push(format!("{} neurons are not in the node table", format_count(unlisted as u64)));
        }
        tables.other_reports = node_tables.add_positions_and_names(&mut tables.list, &mut tables.nodes, checks_ids)?;
        tables.settle_signs(scene)?;
        Ok(tables)
    }

    /// How the columns of each table were read.
    pub fn reports(&self) -> Vec<ColumnReport> {
        self.list.report.iter().chain(&self.node_report).chain(&self.other_reports).cloned().collect()
    }

    /// An error that the window answers with its choices for the tables. The `problem` follows the file's name.
    fn choice_needed(&self, scene: &Scene, problem: &str) -> anyhow::Error {
        let file = scene.input.as_deref().map_or_else(|| scene.name.clone(), |path| path.display().to_string());
        let message = format!("{file} {problem}");
        match self.reports().into_iter().next() {
            Some(report) => ChoiceNeeded { message, report }.into(),
            None => anyhow::anyhow!(message),
        }
    }

    /// Fails on ids that look as if they had been through a floating-point number.
    fn check_ids(&self, scene: &Scene) -> Result<()> {
        let Some(id) = self.list.rounded_id() else { return Ok(()) };
        let has_id = |neuron: u32| self.list.names[neuron as usize].parse() == Ok(id);
        let has_edges = self.list.edges.iter().any(|edge| has_id(edge.source) || has_id(edge.target));
        Err(match self.node_report.clone().filter(|_| !has_edges) {
            Some(report) => {
                ChoiceNeeded { message: format!("{} {}", report.file, rounded_ids_problem(id)), report }.into()
            }
            None => self.choice_needed(scene, &rounded_ids_problem(id)),
        })
    }

    /// The animal that the user or the tables name. Tables that point to both name none.
    fn animal(&self, params: &Params) -> Option<Animal> {
        let found = &self.list.animals;
        match params.get(GLUTAMATE) {
            Glutamate::Inhibits => Some(Animal::Fly),
            Glutamate::Excites => Some(Animal::Mammal),
            Glutamate::Auto if params.get(AS_STORED) => Some(Animal::Fly),
            Glutamate::Auto => found.first().copied().filter(|first| found.iter().all(|other| other == first)),
        }
    }

    /// Whether the sign of some neuron or edge depends on what glutamate does.
    fn depends_on_glutamate(&self) -> bool {
        let source_has_no_sign =
            |&edge: &u32| self.nodes[self.list.edges[edge as usize].source as usize].effect.is_none();
        self.list.glutamate_edges.iter().any(source_has_no_sign)
            || self.nodes.iter().any(|node| node.effect == Some(Effect::InhibitsInTheFly))
    }

    /// Records what glutamate does, and warns if that was a guess. Fails if the animal is unknown.
    fn settle_glutamate(&mut self, scene: &Scene, animal: Option<Animal>) -> Result<()> {
        let Some(animal) = animal else {
            return Err(self.choice_needed(
                scene,
                "has synapses of glutamate, which inhibits in the fly and excites in mammals; \
                 set glutamate=inhibits or glutamate=excites",
            ));
        };
        self.glutamate_inhibits = Some(animal == Animal::Fly);
        if scene.params.get(GLUTAMATE) == Glutamate::Auto {
            let warning = match animal {
                Animal::Fly => "the table looks like a fly's, so glutamate inhibits; glutamate=excites changes that",
                Animal::Mammal => {
                    "the table looks like a mammal's, so glutamate excites; glutamate=inhibits changes that"
                }
            };
            self.list.warnings.push(warning.to_owned());
        }
        Ok(())
    }

    /// Gives each edge's weight its final sign. A neuron's own sign overrides those of its edges.
    fn settle_signs(&mut self, scene: &Scene) -> Result<()> {
        let animal = self.animal(&scene.params);
        if self.depends_on_glutamate() {
            self.settle_glutamate(scene, animal)?;
        }

        if animal == Some(Animal::Fly) {
            for &edge in &self.list.glutamate_edges {
                let weight = &mut self.list.edges[edge as usize].weight;
                *weight = -weight.abs();
            }
        }
        for edge in &mut self.list.edges {
            if let Some(inhibits) = self.nodes[edge.source as usize].effect.and_then(|effect| effect.inhibits(animal)) {
                edge.weight = edge.weight.copysign(if inhibits { -1.0 } else { 1.0 });
            }
        }
        Ok(())
    }
}
