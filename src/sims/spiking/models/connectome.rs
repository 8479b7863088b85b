//! The user's own wiring, with the cell of Shiu et al.'s (2024) model of the fly.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use serde_json::json;

use super::cells::Cells;
use super::circuit::of_populations;
use super::tables::{COLUMNS, DELAY_UNIT, GLUTAMATE, IN_DEGREE, LONG_IDS, MATRIX_ROWS, NODES, Tables};
use super::{NETWORK, layout};
use crate::formats::edges::{self, Edge, EdgeList};
use crate::formats::nodes::Node;
use crate::memory::check_room;
use crate::model::{
    AS_STORED, Applies, Metrics, ParamKind, ParamSpec, Params, Scene, Setup, Simulation, SimulationInfo, Task,
    format_number, joined,
};
use crate::select::grouped;
use crate::sims::spiking::blueprint::{Blueprint, FINEST_WEIGHT, Roster, STEP_MS, is_between_steps, whole_steps};
use crate::sims::spiking::engine::Tuning;
use crate::sims::spiking::engine::neuron::MOST_INPUT;
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::network::Network;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, real, structural};
use crate::sims::spiking::validate;

/// In mV.
const REST: f64 = -52.0;
const THRESHOLD: f64 = -45.0;
const NOISE_WEIGHT: f64 = 2.5;
/// In ms.
const SYNAPSE_TIME: f64 = 5.0;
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
const WATCH_BY_ID: ParamSpec = ParamSpec {
    kind: ParamKind::ElementName,
    help: "The id of the neuron whose potential is plotted. With auto, the first.",
    ..WATCH
};

static PARAMS: [ParamSpec; 27] = joined(
    &[
        ETA,
        STRENGTH,
        G,
        DELAY,
        NODES,
        GLUTAMATE,
        DELAY_UNIT,
        MATRIX_ROWS,
        LONG_IDS,
        IN_DEGREE,
        SETTLE,
        WATCH_BY_ID,
        SYNAPSES,
        EXPORT_WIRING,
        AS_STORED,
    ],
    &COLUMNS,
);

pub struct Connectome;

static INFO: SimulationInfo = SimulationInfo {
    name: "connectome",
    params: &PARAMS,
    format_1_params: &[(AS_STORED.key, "true")],
    input_params: &[GLUTAMATE.key, DELAY_UNIT.key, MATRIX_ROWS.key, LONG_IDS.key, AS_STORED.key],
    input_extensions: &["csv", "tsv", "txt", "gz", "edges", "edgelist"],
    input_role: "as a network's wiring",
    input_sets_size: true,
    smallest_size: 16,
    default_size: 8000,
    cases: &[validate::CONNECTOME],
    ..NETWORK
};

impl Tables {
    /// What the tables lose or lack on their way into the engine.
    fn engine_warnings(&self, params: &Params) -> Vec<String> {
        let edges = &self.list.edges;
        let placed = self.nodes.iter().filter(|node| node.position.is_some()).count();
        let finest = (FINEST_WEIGHT / contact(params)) as f32;
        let usual_delay = params.number(&DELAY);
        let delays = edges.iter().map(|edge| delay_of(edge, usual_delay));
        let warnings = [
            (
                edges.iter().any(|edge| edge.weight != 0.0 && edge.weight.abs() < finest),
                "some weights are so small that they lose digits; raise `strength`",
            ),
            (edges.iter().all(|edge| edge.weight >= 0.0), "no synapse is marked as inhibitory, so all excite"),
            (delays.clone().any(|delay| whole_steps(delay) == 0), "delays under the step of 0.1 ms were raised to it"),
            (delays.clone().any(is_between_steps), "delays were rounded to the step of 0.1 ms, and half a step up"),
            (placed > 0 && placed < self.nodes.len(), "neurons with no position were put among the others"),
        ];
        let own = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned());
        self.list.warnings.iter().cloned().chain(own).collect()
    }

    /// Rows of one pair and one delay become one synapse. Gives the weight of each code too, if codes are enough.
    /// A weight of 1 in the table is `unit` in the engine.
    fn wiring(&self, unit: f64, params: &Params) -> Result<(Wiring, Vec<i32>)> {
        let EdgeList { names, edges, .. } = &self.list;
        let usual_delay = params.number(&DELAY);
        let g = params.number(&G);
        let synapse = |edge @ &Edge { source, target, weight, .. }: &Edge| {
            let weight = f64::from(weight) * unit * if weight < 0.0 { g } else { 1.0 };
            ([source, target, whole_steps(delay_of(edge, usual_delay)).max(1)], weight)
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

fn delay_of(edge: &Edge, usual_delay: f64) -> f64 {
    if edge.delay_ms.is_nan() { usual_delay } else { edge.delay_ms.into() }
}

pub fn cell() -> Cells {
    let drive_rate = 1e3 * (THRESHOLD - REST) / (NOISE_WEIGHT * SYNAPSE_TIME);
    Cells {
        rest: REST,
        reset: REST,
        threshold: THRESHOLD,
        refractory: 2.2,
        tau_syn: Some(SYNAPSE_TIME),
        resets_input: true,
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
    let usual_delay = params.number(&DELAY);
    let longest_delay = list.edges.iter().map(|edge| delay_of(edge, usual_delay)).fold(STEP_MS, f64::max);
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
        let table = Tables::read(scene, task)?;
        let bytes_needed =
            scene.input.as_deref().map(|path| check_room_for(&table.list, path, &scene.params)).transpose()?;
        task.begin("Wiring")?;
        let (wiring, weights) = table.wiring(contact(&scene.params), &scene.params)?;
        let positions = table.positions(&wiring, scene.seed, task)?;
        let warnings = table.engine_warnings(&scene.params);
        let tables = table.reports();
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
            tables,
            warnings,
            ..usual
        };
        Ok(Arc::new(Network::new(blueprint, scene)))
    }

    fn inspect(&self, scene: &Scene, task: &Task) -> Result<Metrics> {
        let table = Tables::read(scene, task)?;
        if let Some(path) = &scene.input {
            check_room_for(&table.list, path, &scene.params)?;
        }
        let (wiring, _) = table.wiring(contact(&scene.params), &scene.params)?;
        let EdgeList { names, edges, rows, report, .. } = &table.list;
        let mut facts = Metrics::from_iter([
            ("neurons".into(), json!(names.len())),
            ("synapses".into(), json!(rows)),
            ("after_summing_repeats".into(), json!(wiring.words.len())),
            ("inhibitory".into(), json!(edges.iter().filter(|edge| edge.weight < 0.0).count())),
            ("onto_themselves".into(), json!(edges.iter().filter(|edge| edge.source == edge.target).count())),
            ("total_weight".into(), json!(edges.iter().map(|edge| f64::from(edge.weight.abs())).sum::<f64>())),
            (
                "glutamate".into(),
                json!(table.glutamate_inhibits.map(|inhibits| if inhibits { "inhibits" } else { "excites" })),
            ),
        ]);
        facts.extend(report.iter().flat_map(|report| report.facts("")));
        facts.extend(table.node_report.iter().flat_map(|report| report.facts("node_")));
        facts.insert("warnings".into(), json!(table.engine_warnings(&scene.params)));
        Ok(facts)
    }
}
