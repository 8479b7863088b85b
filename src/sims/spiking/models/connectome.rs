//! The user's own wiring, with the cell of Shiu et al.'s (2024) model of the fly.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::cells::Cells;
use super::circuit::of_populations;
use super::{NETWORK, layout, modules};
use crate::formats::edges::{self, Edge, EdgeList};
use crate::formats::nodes::{self, Node};
use crate::memory::check_room;
use crate::model::{
    Applies, Metrics, ParamKind, ParamSpec, Params, Scene, Setup, Simulation, SimulationInfo, Task, Value,
    format_number,
};
use crate::select::grouped;
use crate::sims::spiking::blueprint::{Blueprint, Roster, STEP_MS};
use crate::sims::spiking::engine::Tuning;
use crate::sims::spiking::engine::neuron::MOST_INPUT;
use crate::sims::spiking::engine::wiring::{LONGEST_DELAY, Packing, Wiring};
use crate::sims::spiking::network::Network;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree, real, structural};
use crate::sims::spiking::validate;

/// In mV.
const REST: f64 = -52.0;
const THRESHOLD: f64 = -45.0;
const NOISE_WEIGHT: f64 = 2.5;
/// In ms.
const SYNAPSE_TIME: f64 = 5.0;
/// Rounds a delay of exactly half a step up, whichever way `f32` has moved it.
const DELAY_SLACK: f64 = 1e-4;
/// In the engine's units. Rounding changes a smaller weight by over 1%.
const FINEST_WEIGHT: f64 = 50.0;
/// The host memory for each row of the table while it is wired, in words.
const WORDS_PER_ROW: f64 = 14.0;
/// The host memory for each neuron's name and node, besides what every network takes.
const BYTES_PER_NAME: f64 = 250.0;

const ETA: ParamSpec =
    eta([0.0, 0.65, 3.0], "Poisson input to every neuron, over the rate that alone would bring it to threshold.");
const STRENGTH: ParamSpec = ParamSpec {
    applies: Applies::Rebuild,
    ..real("strength", "Strength", "mV", [0.01, 0.275, 10.0], "Of a weight of 1 in the table: one contact.")
};
const G: ParamSpec =
    ParamSpec { applies: Applies::Rebuild, ..g([0.0, 1.0, 10.0], "Multiplies the inhibitory weights.") };
const DELAY: ParamSpec =
    structural(real("delay", "Delay", "ms", [STEP_MS, 1.8, 20.0], "Of a synapse that the table gives none."));
const NODES: ParamSpec = ParamSpec {
    kind: ParamKind::ChoiceOrFile(&["none"]),
    default: Value::Choice("none"),
    ..structural(real(
        "nodes",
        "Take nodes from",
        "",
        [0.0; 3],
        "A table with the columns id, and any of population, sign, x, y and z.",
    ))
};
const IN_DEGREE: ParamSpec = in_degree([1, 30, 500], "Of the made-up network that runs until a table is given.");

pub struct Connectome;

static INFO: SimulationInfo = SimulationInfo {
    name: "connectome",
    params: &[ETA, STRENGTH, G, DELAY, NODES, IN_DEGREE, SETTLE, WATCH, SYNAPSES, EXPORT_WIRING],
    input_extensions: &["csv", "tsv", "txt", "gz", "edges", "edgelist"],
    input_role: "as a network's wiring",
    input_sets_size: true,
    smallest_size: 16,
    default_size: 8000,
    cases: &[validate::CONNECTOME],
    ..NETWORK
};

/// The two tables, joined.
struct Table {
    list: EdgeList,
    /// For each neuron. One that the node table lacks has the default.
    nodes: Vec<Node>,
    /// The host memory of a run, for a table from a file.
    bytes_needed: Option<f64>,
}

impl Table {
    fn read(scene: &Scene, task: &Task) -> Result<Self> {
        task.begin("Reading the wiring")?;
        let (mut list, mut listed) = match &scene.input {
            Some(path) => (edges::read(path, &task.progress())?, Vec::new()),
            None => modules::table(u32::try_from(scene.size)?, scene.params.number(&IN_DEGREE) as u32, scene.seed),
        };
        if let Value::File(path) = scene.params.get(&NODES) {
            listed = nodes::read(Path::new(path), &task.progress())?;
        }
        let (wired, rows) = (list.names.len(), listed.len());
        list.include_and_sort(listed.iter().map(|node| node.id.as_str()));
        let bytes_needed = scene.input.as_deref().map(|path| check_room_for(&list, path, &scene.params)).transpose()?;
        let unlisted = list.names.len() - rows;
        ensure!(rows == 0 || unlisted < wired, "the node table and the edge list have no id in common");
        if rows > 0 && unlisted > 0 {
            list.warnings.push(format!("{} neurons are not in the node table", grouped(unlisted as u64)));
        }
        let mut by_id: FxHashMap<String, Node> = listed.into_iter().map(|node| (node.id.clone(), node)).collect();
        let nodes: Vec<Node> = list.names.iter().map(|name| by_id.remove(name).unwrap_or_default()).collect();
        for edge in &mut list.edges {
            if let Some(inhibits) = nodes[edge.source as usize].inhibits {
                edge.weight = edge.weight.copysign(if inhibits { -1.0 } else { 1.0 });
            }
        }
        let placed = nodes.iter().filter(|node| node.position.is_some()).count();
        let finest = (FINEST_WEIGHT / contact(&scene.params)) as f32;
        let warnings = [
            (
                list.edges.iter().any(|edge| edge.weight != 0.0 && edge.weight.abs() < finest),
                "some weights are so small that they lose digits; raise `strength`",
            ),
            (list.edges.iter().all(|edge| edge.weight >= 0.0), "no synapse is marked as inhibitory, so all excite"),
            (
                list.edges.iter().any(|edge| f64::from(edge.delay_ms) < STEP_MS / 2.0),
                "delays under the step of 0.1 ms were raised to it",
            ),
            (placed > 0 && placed < nodes.len(), "neurons with no position were put among the others"),
        ];
        list.warnings
            .extend(warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()));
        Ok(Self { list, nodes, bytes_needed })
    }

    /// Rows of one pair and one delay become one synapse. Gives the weight of each code too, if codes are enough.
    /// A weight of 1 in the table is `unit` in the engine.
    fn wiring(&self, unit: f64, params: &Params) -> Result<(Wiring, Vec<i32>)> {
        let (EdgeList { names, edges, .. }, usual_delay, g) = (&self.list, params.number(&DELAY), params.number(&G));
        let synapse = |&Edge { source, target, weight, delay_ms }: &Edge| {
            let delay = if delay_ms.is_nan() { usual_delay } else { delay_ms.into() };
            let weight = f64::from(weight) * unit * if weight < 0.0 { g } else { 1.0 };
            ([source, target, ((delay / STEP_MS + DELAY_SLACK).round() as u32).clamp(1, LONGEST_DELAY)], weight)
        };
        let mut synapses: Vec<([u32; 3], f64)> = edges.par_iter().map(synapse).collect();
        let mut inputs = vec![[0.0; 2]; names.len()];
        synapses
            .iter()
            .for_each(|&([_, target, _], weight)| inputs[target as usize][usize::from(weight < 0.0)] += weight.abs());
        if let Some(neuron) = inputs.iter().position(|sums| sums.iter().any(|sum| *sum > MOST_INPUT)) {
            anyhow::bail!(
                "the inputs of neuron {} could move it by over a volt in one step; lower `strength` or the weights",
                names[neuron]
            );
        }
        // Sorted by weight too, so that no sum depends on the order of the rows.
        synapses.par_sort_unstable_by_key(|(ends, weight)| (*ends, weight.to_bits()));
        synapses.dedup_by(|(ends, weight), (kept_ends, sum)| {
            *sum += if ends == kept_ends { *weight } else { 0.0 };
            ends == kept_ends
        });

        let delays = synapses.iter().map(|([.., delay], _)| *delay);
        let packing = Packing::new(names.len(), [delays.clone().min(), delays.max()].map(|delay| delay.unwrap_or(1)))?;
        let own: Vec<i32> = synapses.iter().map(|(_, weight)| weight.round() as i32).collect();
        let mut by_code = own.clone();
        by_code.par_sort_unstable();
        by_code.dedup();
        let (by_code, own) = if by_code.len() <= packing.codes() { (by_code, Vec::new()) } else { (Vec::new(), own) };
        let word = |&([_, target, delay], weight): &([u32; 3], f64)| {
            packing.traits(delay, by_code.binary_search(&(weight.round() as i32)).unwrap_or(0) as u32) | target
        };
        let starts = (0..=names.len() as u32)
            .map(|neuron| synapses.partition_point(|([source, ..], _)| *source < neuron) as u32)
            .collect();
        Ok((Wiring::new(packing, starts, synapses.par_iter().map(word).collect(), own), by_code))
    }

    /// The node table's, brought to the size of the others' scenes. A neuron with none takes a computed one.
    fn positions(&self, wiring: &Wiring, seed: u32, task: &Task) -> Result<Vec<Vec3>> {
        let given = || self.nodes.iter().filter_map(|node| node.position);
        let computed = if given().count() < self.nodes.len() { layout::of(wiring, seed, task)? } else { Vec::new() };
        let (low, high) = (given().fold(DVec3::INFINITY, DVec3::min), given().fold(DVec3::NEG_INFINITY, DVec3::max));
        let half_size = (0.5 * (high - low).max_element()).max(f64::MIN_POSITIVE);
        let position = |(neuron, node): (usize, &Node)| {
            node.position.map_or_else(|| computed[neuron], |given| ((given - low.midpoint(high)) / half_size).as_vec3())
        };
        Ok(self.nodes.iter().enumerate().map(position).collect())
    }

    /// A neuron with no population is named for its sign.
    fn into_roster(self, wiring: &Wiring, by_code: &[i32]) -> Roster {
        let mut balances = vec![0.0; self.nodes.len()];
        self.list.edges.iter().for_each(|edge| balances[edge.source as usize] += f64::from(edge.weight));
        let names: Vec<&str> = (self.nodes.iter().zip(balances))
            .map(|(node, balance)| match node.population.as_str() {
                "" if balance < 0.0 => "inhibitory",
                "" => "excitatory",
                name => name,
            })
            .collect();
        let mut distinct = names.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(bytemuck::cast_slice(&[wiring.packing.shortest_delay]));
        [&wiring.starts, &wiring.words].into_iter().for_each(|words| hasher.update(bytemuck::cast_slice(words)));
        [&wiring.own_weights, by_code].into_iter().for_each(|weights| hasher.update(bytemuck::cast_slice(weights)));
        Roster {
            populations: names.iter().map(|name| distinct.partition_point(|other| other < name) as u32).collect(),
            population_names: distinct.into_iter().map(str::to_owned).collect(),
            fingerprint: hasher.digest(),
            names: self.list.names,
        }
    }
}

fn cell() -> Cells {
    let drive_rate = 1e3 * (THRESHOLD - REST) / (NOISE_WEIGHT * SYNAPSE_TIME);
    Cells {
        rest: REST,
        reset: REST,
        threshold: THRESHOLD,
        refractory: 2.2,
        tau_syn: Some(SYNAPSE_TIME),
        drive_rate,
        drive_weight: NOISE_WEIGHT,
        ..Cells::default()
    }
}

/// The engine's weight for one contact. It is whole, so that whole weights are exported as they were read.
fn contact(params: &Params) -> f64 {
    (params.number(&STRENGTH) * cell().weight_units()[0]).round()
}

fn bytes_needed(neurons: f64, rows: f64, longest_delay_ms: f64) -> f64 {
    super::bytes_needed(neurons, WORDS_PER_ROW * rows, longest_delay_ms / STEP_MS) + neurons * BYTES_PER_NAME
}

/// Refuses a file's edges if there is no room to run them, and otherwise gives what that takes.
fn check_room_for(list: &EdgeList, path: &Path, params: &Params) -> Result<f64> {
    let delay = |edge: &Edge| if edge.delay_ms.is_nan() { params.number(&DELAY) } else { edge.delay_ms.into() };
    let longest_delay = list.edges.iter().map(delay).fold(STEP_MS, f64::max);
    let neurons = list.names.len();
    let bytes = bytes_needed(neurons as f64, list.edges.len() as f64, longest_delay);
    let request = format!(
        "{}, with {} neurons and delays of up to {} ms,",
        path.display(),
        grouped(neurons as u64),
        format_number(longest_delay)
    );
    check_room(&request, bytes, "use fewer neurons or shorter delays").map(|()| bytes)
}

impl Simulation for Connectome {
    fn info(&self) -> &SimulationInfo {
        &INFO
    }

    fn recognises(&self, input: &Path) -> bool {
        edges::looks_like_one(input)
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        let neurons = if scene.input.is_some() { 0.0 } else { scene.size as f64 };
        bytes_needed(neurons, neurons * scene.params.number(&IN_DEGREE), scene.params.number(&DELAY))
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let mut table = Table::read(scene, task)?;
        task.begin("Wiring")?;
        let (wiring, weights) = table.wiring(contact(&scene.params), &scene.params)?;
        let (positions, warnings) =
            (table.positions(&wiring, scene.seed, task)?, std::mem::take(&mut table.list.warnings));
        let bytes_needed = table.bytes_needed;
        let (roster, cells) = (table.into_roster(&wiring, &weights), cell().named("all", wiring.neurons()));
        let mut usual = of_populations(vec![cells], Vec::new(), wiring, positions, scene.seed);
        usual.groups[0].weight_units = [contact(&scene.params); 2];
        let tune = move |params: &Params| Tuning { weights: weights.clone(), ..(usual.tune)(params) };
        let notes =
            scene.input.is_none().then(|| "This network is made up. Open an edge list to run your own.".to_owned());
        let blueprint = Blueprint {
            tune: Box::new(tune),
            roster: Some(roster),
            bytes_needed,
            notes: notes.into_iter().collect(),
            warnings,
            ..usual
        };
        Ok(Arc::new(Network::new(blueprint, scene)))
    }

    fn inspect(&self, scene: &Scene, task: &Task) -> Result<Metrics> {
        let table = Table::read(scene, task)?;
        let ((wiring, _), EdgeList { names, edges, warnings }) =
            (table.wiring(contact(&scene.params), &scene.params)?, table.list);
        Ok(Metrics::from_iter([
            ("neurons".into(), json!(names.len())),
            ("synapses".into(), json!(edges.len())),
            ("after_summing_repeats".into(), json!(wiring.words.len())),
            ("inhibitory".into(), json!(edges.iter().filter(|edge| edge.weight < 0.0).count())),
            ("onto_themselves".into(), json!(edges.iter().filter(|edge| edge.source == edge.target).count())),
            ("total_weight".into(), json!(edges.iter().map(|edge| f64::from(edge.weight.abs())).sum::<f64>())),
            ("warnings".into(), json!(warnings)),
        ]))
    }
}
