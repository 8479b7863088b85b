//! The user's own wiring, with the cell of Shiu et al.'s (2024) model of the fly.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use serde_json::json;

use super::graph_layout::spectral_layout;
use super::memory::network_bytes;
use super::model::NETWORK_INFO;
use super::population::PopulationSpec;
use super::population_network::spec_from_populations;
use super::tables::{
    COLUMNS, DELAY_UNIT, GLUTAMATE, IN_DEGREE, LONG_IDS, MATRIX_ROWS, NAMES, NODE_SHEET, NODES, POSITIONS, SHEET,
    Tables,
};
use crate::formats::edges::{self, Edge, EdgeList};
use crate::formats::nodes::Node;
use crate::memory::check_headroom;
use crate::model::shared_params::AS_STORED;
use crate::model::{
    LayoutTable, Metrics, Param, ParamSpec, Params, Scene, Setup, Simulation, SimulationInfo, Task, concat_specs,
    format_number,
};
use crate::select::format_count;
use crate::sims::spiking::built::BuiltNetwork;
use crate::sims::spiking::engine::constants::Coefficients;
use crate::sims::spiking::engine::network_spec::{NetworkSpec, NeuronLabels};
use crate::sims::spiking::engine::neuron::{MAX_INPUT, MIN_ACCURATE_WEIGHT};
use crate::sims::spiking::engine::time_step::{STEP_MS, is_between_steps, whole_steps};
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::experiment::{self, CONTROL, Plan, TRIALS};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH_BY_ID, eta_or_auto, g};
use crate::sims::spiking::setup::NetworkSetup;

const REST_MV: f64 = -52.0;
const THRESHOLD_MV: f64 = -45.0;
const NOISE_WEIGHT_MV: f64 = 2.5;
const TAU_SYN_MS: f64 = 5.0;
/// The host memory for each row of the table while it is wired, in words.
const WORDS_PER_ROW: f64 = 14.0;
/// The host memory for each neuron's name and node, besides what every network takes.
const BYTES_PER_NAME: f64 = 250.0;

/// This much input keeps a network that has no stimuli firing at a few hertz.
const ETA_WITHOUT_STIMULI: f64 = 0.65;

const ETA: Param<Option<f64>> = eta_or_auto([0.0, 3.0])
    .help(
        "Poisson input to every neuron, over the rate that alone would bring it to threshold. \
         With auto it is 0.65, or 0 where there are stimuli.",
    )
    .live();
const STRENGTH: Param<f64> = Param::real("strength", "Synapse strength", [0.01, 0.275, 10.0])
    .unit("mV")
    .help("Of a weight of 1 in the table: one contact.");
const G: Param<f64> = g([0.0, 1.0, 10.0]).help("Multiplies the inhibitory weights.");
const DELAY: Param<f64> = Param::real("delay", "Delay", [STEP_MS, 1.8, 20.0])
    .unit("ms")
    .help("Of a synapse that the table gives none.")
    .folded();

static PARAMS: [ParamSpec; 37] = concat_specs(
    &[
        ETA.spec,
        STRENGTH.spec,
        G.spec,
        TRIALS.spec,
        CONTROL.spec,
        DELAY.spec,
        NODES.spec,
        POSITIONS.spec,
        NAMES.spec,
        SHEET.spec,
        NODE_SHEET.spec,
        GLUTAMATE.spec,
        DELAY_UNIT.spec,
        MATRIX_ROWS.spec,
        LONG_IDS.spec,
        IN_DEGREE.spec,
        SETTLE.spec,
        WATCH_BY_ID.spec,
        SYNAPSES.spec,
        EXPORT_WIRING.spec,
        AS_STORED.spec,
    ],
    &COLUMNS,
);

pub struct Connectome;

static INFO: SimulationInfo = SimulationInfo {
    name: "connectome",
    params: &PARAMS,
    format_1_params: &[(AS_STORED.key(), "true")],
    input_params: &[
        SHEET.key(),
        NODE_SHEET.key(),
        GLUTAMATE.key(),
        DELAY_UNIT.key(),
        MATRIX_ROWS.key(),
        LONG_IDS.key(),
        AS_STORED.key(),
    ],
    input_extensions: &[
        "csv", "tsv", "txt", "gz", "edges", "edgelist", "parquet", "pq", "feather", "arrow", "xlsx", "xlsm", "xlsb",
        "xls", "ods", "graphml",
    ],
    input_role: "as a network's wiring",
    input_sets_size: true,
    takes_layout: true,
    min_size: 16,
    default_size: 8000,
    ..NETWORK_INFO
};

/// A row of the edge list, in the engine's units.
#[derive(Clone, Copy)]
struct Synapse {
    source: u32,
    target: u32,
    delay_steps: u32,
    weight: f64,
}

impl Synapse {
    /// Rows that agree in this become one synapse.
    fn key(&self) -> [u32; 3] {
        [self.source, self.target, self.delay_steps]
    }
}

fn delay_ms(edge: &Edge, default_delay: f64) -> f64 {
    if edge.delay_ms.is_nan() { default_delay } else { edge.delay_ms.into() }
}

/// The tables' own warnings, and what they lose or lack on their way into the engine.
fn warnings(tables: &Tables, params: &Params) -> Vec<String> {
    let edges = &tables.list.edges;
    let positioned = tables.nodes.iter().filter(|node| node.position.is_some()).count();
    let min_weight = (MIN_ACCURATE_WEIGHT / contact_weight(params)) as f32;
    let default_delay = params.get(DELAY);
    let delays = || edges.iter().map(|edge| delay_ms(edge, default_delay));

    let mut warnings = tables.list.warnings.clone();
    if edges.iter().any(|edge| edge.weight != 0.0 && edge.weight.abs() < min_weight) {
        warnings.push("some weights are so small that they lose digits; raise `strength`".to_owned());
    }
    if edges.iter().all(|edge| edge.weight >= 0.0) {
        warnings.push("no synapse is marked as inhibitory, so all excite".to_owned());
    }
    if delays().any(|delay| whole_steps(delay) == 0) {
        warnings.push("delays under the step of 0.1 ms were raised to it".to_owned());
    }
    if delays().any(is_between_steps) {
        warnings.push("delays were rounded to the step of 0.1 ms, and half a step up".to_owned());
    }
    if positioned > 0 && positioned < tables.nodes.len() {
        let [given, all] = [positioned, tables.nodes.len()].map(|count| format_count(count as u64));
        warnings.push(format!("only {given} of {all} neurons have a position; the rest were put among them"));
    }
    warnings
}

/// Fails if a neuron's input in one step could overflow.
fn check_input_fits(synapses: &[Synapse], ids: &[String]) -> Result<()> {
    let mut sums_by_sign = vec![[0.0; 2]; ids.len()];
    for synapse in synapses {
        sums_by_sign[synapse.target as usize][usize::from(synapse.weight < 0.0)] += synapse.weight.abs();
    }
    if let Some(neuron) = sums_by_sign.iter().position(|sums| sums.iter().any(|sum| *sum > MAX_INPUT)) {
        bail!(
            "the inputs of neuron {} could move it by over a volt in one step; lower `strength` or the weights",
            ids[neuron]
        );
    }
    Ok(())
}

/// The synapses in order of source and target. Rows of one pair and one delay are summed.
fn merged_synapses(list: &EdgeList, params: &Params) -> Result<Vec<Synapse>> {
    let contact_weight = contact_weight(params);
    let default_delay = params.get(DELAY);
    let g = params.get(G);
    let synapse = |edge: &Edge| Synapse {
        source: edge.source,
        target: edge.target,
        delay_steps: whole_steps(delay_ms(edge, default_delay)).max(1),
        weight: f64::from(edge.weight) * contact_weight * if edge.weight < 0.0 { g } else { 1.0 },
    };
    let mut synapses: Vec<Synapse> = list.edges.par_iter().map(synapse).collect();
    check_input_fits(&synapses, &list.names)?;

    // Sorted by weight too, so that no sum depends on the order of the rows.
    synapses.par_sort_unstable_by_key(|synapse| (synapse.key(), synapse.weight.to_bits()));
    synapses.dedup_by(|next, kept| {
        let is_repeat = next.key() == kept.key();
        if is_repeat {
            kept.weight += next.weight;
        }
        is_repeat
    });
    Ok(synapses)
}

/// Packs the edges. Also returns the weight of each code, or nothing where the weights are too many for the codes.
fn wire(list: &EdgeList, params: &Params) -> Result<(Wiring, Vec<i32>)> {
    let neurons = list.names.len();
    let synapses = merged_synapses(list, params)?;
    let min_delay = synapses.iter().map(|synapse| synapse.delay_steps).min().unwrap_or(1);
    let max_delay = synapses.iter().map(|synapse| synapse.delay_steps).max().unwrap_or(1);
    let packing = Packing::new(neurons, [min_delay, max_delay])?;

    let mut individual_weights: Vec<i32> = synapses.iter().map(|synapse| synapse.weight.round() as i32).collect();
    let mut weights_by_code = individual_weights.clone();
    weights_by_code.par_sort_unstable();
    weights_by_code.dedup();
    if weights_by_code.len() <= packing.code_count() {
        individual_weights = Vec::new();
    } else {
        weights_by_code = Vec::new();
    }

    let word = |synapse: &Synapse| {
        let code = weights_by_code.binary_search(&(synapse.weight.round() as i32)).unwrap_or(0);
        packing.delay_and_code(synapse.delay_steps, code as u32) | synapse.target
    };
    let words = synapses.par_iter().map(word).collect();
    let row_starts =
        (0..=neurons as u32).map(|neuron| synapses.partition_point(|synapse| synapse.source < neuron) as u32).collect();
    Ok((Wiring::new(packing, row_starts, words, individual_weights), weights_by_code))
}

/// The node table's positions, scaled to fit between -1 and 1. A neuron with none takes a computed one.
fn positions(nodes: &[Node], wiring: &Wiring, seed: u32, task: &Task) -> Result<Vec<Vec3>> {
    let given = || nodes.iter().filter_map(|node| node.position);
    let computed = if given().count() < nodes.len() { spectral_layout(wiring, seed, task)? } else { Vec::new() };
    let low = given().fold(DVec3::INFINITY, DVec3::min);
    let high = given().fold(DVec3::NEG_INFINITY, DVec3::max);
    let half_size = (0.5 * (high - low).max_element()).max(f64::MIN_POSITIVE);
    let position = |(neuron, node): (usize, &Node)| match node.position {
        Some(given) => ((given - low.midpoint(high)) / half_size).as_vec3(),
        None => computed[neuron],
    };
    Ok(nodes.iter().enumerate().map(position).collect())
}

/// A hash of every synapse's source, target, delay and weight.
fn fingerprint(wiring: &Wiring, weights_by_code: &[i32]) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    hasher.update(bytemuck::bytes_of(&wiring.packing.min_delay));
    hasher.update(bytemuck::cast_slice(&wiring.row_starts));
    hasher.update(bytemuck::cast_slice(&wiring.synapses));
    hasher.update(bytemuck::cast_slice(&wiring.individual_weights));
    hasher.update(bytemuck::cast_slice(weights_by_code));
    hasher.digest()
}

/// A neuron with no population is put in one named for the sign of its summed outputs.
fn labels(tables: Tables, fingerprint: u64) -> NeuronLabels {
    let mut output_sums = vec![0.0; tables.nodes.len()];
    for edge in &tables.list.edges {
        output_sums[edge.source as usize] += f64::from(edge.weight);
    }
    let names: Vec<&str> = (tables.nodes.iter().zip(output_sums))
        .map(|(node, output_sum)| match node.population.as_str() {
            "" if output_sum < 0.0 => "inhibitory",
            "" => "excitatory",
            name => name,
        })
        .collect();

    let mut distinct = names.clone();
    distinct.sort_unstable();
    distinct.dedup();
    NeuronLabels {
        populations: names.iter().map(|name| distinct.partition_point(|other| other < name) as u32).collect(),
        population_names: distinct.into_iter().map(str::to_owned).collect(),
        fingerprint,
        names: tables.nodes.iter().map(|node| node.name.clone()).collect(),
        ids: tables.list.names,
    }
}

/// The neuron of the fly model. At `eta` = 1, its drive alone would hold it at the threshold.
pub fn cell() -> PopulationSpec {
    let drive_rate = 1e3 * (THRESHOLD_MV - REST_MV) / (NOISE_WEIGHT_MV * TAU_SYN_MS);
    PopulationSpec {
        rest: REST_MV,
        reset: REST_MV,
        threshold: THRESHOLD_MV,
        refractory: 2.2,
        tau_syn: Some(TAU_SYN_MS),
        resets_input: true,
        drive_rate,
        drive_weight: NOISE_WEIGHT_MV,
        ..PopulationSpec::default()
    }
}

/// The engine's weight for one contact. It is whole, so that whole weights are exported as they were read.
fn contact_weight(params: &Params) -> f64 {
    (params.get(STRENGTH) * cell().weight_units()[0]).round()
}

fn bytes_needed(neurons: f64, rows: f64, max_delay_ms: f64) -> f64 {
    network_bytes(neurons, WORDS_PER_ROW * rows, max_delay_ms / STEP_MS) + neurons * BYTES_PER_NAME
}

/// Refuses a file's edges if there is no room to run them, and otherwise returns the bytes that a run takes.
fn check_room_for(list: &EdgeList, path: &Path, params: &Params) -> Result<f64> {
    let default_delay = params.get(DELAY);
    let max_delay = list.edges.iter().map(|edge| delay_ms(edge, default_delay)).fold(STEP_MS, f64::max);
    let neurons = list.names.len();
    let bytes = bytes_needed(neurons as f64, list.edges.len() as f64, max_delay);
    let request = format!(
        "{}, with {} neurons and delays of up to {} ms,",
        path.display(),
        format_count(neurons as u64),
        format_number(max_delay)
    );
    check_headroom(&request, bytes, "use fewer neurons or shorter delays")?;
    Ok(bytes)
}

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    let tables = Tables::read(scene, task)?;
    let bytes_needed = match &scene.input {
        Some(path) => Some(check_room_for(&tables.list, path, &scene.params)?),
        None => None,
    };

    task.begin("Wiring")?;
    let (wiring, weights) = wire(&tables.list, &scene.params)?;
    let positions = positions(&tables.nodes, &wiring, scene.seed, task)?;
    let warnings = warnings(&tables, &scene.params);
    let reports = tables.reports();
    let labels = labels(tables, fingerprint(&wiring, &weights));
    let mut notes = Vec::new();
    if scene.input.is_none() {
        notes.push("This network is made up. Open an edge list to run your own.".to_owned());
    }

    let population = cell().named("all", wiring.neurons());
    let mut base = spec_from_populations(vec![population], Vec::new(), wiring, positions);
    base.populations[0].weight_units = [contact_weight(&scene.params); 2];
    base.populations[0].weight_symbol = "";
    let coefficients = move |params: &Params| Coefficients { weights: weights.clone(), ..(base.coefficients)(params) };
    Ok(NetworkSpec {
        coefficients: Box::new(coefficients),
        labels: Some(labels),
        bytes_needed,
        notes,
        tables: reports,
        warnings,
        ..base
    })
}

impl Simulation for Connectome {
    fn info(&self) -> &SimulationInfo {
        &INFO
    }

    fn recognises(&self, input: &Path) -> bool {
        edges::looks_like_edge_list(input)
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        let neurons = if scene.input.is_some() { 0.0 } else { scene.size as f64 };
        bytes_needed(neurons, neurons * scene.params.get(IN_DEGREE) as f64, scene.params.get(DELAY))
    }

    fn layout_params(&self, layout: &LayoutTable) -> Vec<ParamSpec> {
        experiment::layout_params(layout)
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let plan = Plan::read(scene, &[])?;
        let built = BuiltNetwork::shared(scene, &[], || network_spec(scene, task))?;
        let automatic_eta = if plan.has_stimuli() { 0.0 } else { ETA_WITHOUT_STIMULI };
        Ok(Arc::new(NetworkSetup::with_plan(built, &plan, scene, automatic_eta, task)?))
    }

    fn inspect(&self, scene: &Scene, task: &Task) -> Result<Metrics> {
        let tables = Tables::read(scene, task)?;
        if let Some(path) = &scene.input {
            check_room_for(&tables.list, path, &scene.params)?;
        }
        let (wiring, _) = wire(&tables.list, &scene.params)?;

        let EdgeList { names, edges, rows, report, .. } = &tables.list;
        let mut facts = Metrics::from_iter([
            ("neurons".into(), json!(names.len())),
            ("synapses".into(), json!(rows)),
            ("after_summing_repeats".into(), json!(wiring.synapses.len())),
            ("inhibitory".into(), json!(edges.iter().filter(|edge| edge.weight < 0.0).count())),
            ("onto_themselves".into(), json!(edges.iter().filter(|edge| edge.source == edge.target).count())),
            ("total_weight".into(), json!(edges.iter().map(|edge| f64::from(edge.weight.abs())).sum::<f64>())),
            (
                "glutamate".into(),
                json!(tables.glutamate_inhibits.map(|inhibits| if inhibits { "inhibits" } else { "excites" })),
            ),
        ]);
        facts.extend(report.iter().flat_map(|report| report.to_json("")));
        facts.extend(tables.node_report.iter().flat_map(|report| report.to_json("node_")));
        facts.insert("warnings".into(), json!(warnings(&tables, &scene.params)));
        Ok(facts)
    }
}
