//! The user's own wiring, with the cell of Shiu et al.'s (2024) model of the fly.

mod neurons;
mod synapses;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use self::neurons::{labels, positions};
use self::synapses::{delay_ms, fingerprint, wire};
use super::memory::network_bytes;
use super::model::NETWORK_INFO;
use super::population::PopulationSpec;
use super::population_network::spec_from_populations;
use super::tables::{
    COLUMNS, DELAY_UNIT, GLUTAMATE, IN_DEGREE, LONG_IDS, MATRIX_ROWS, NAMES, NODE_SHEET, NODES, POSITIONS, SHEET,
    Tables,
};
use crate::formats::edges::{self, EdgeList};
use crate::memory::check_headroom;
use crate::model::shared_params::AS_STORED;
use crate::model::{
    LayoutTable, Metrics, Param, ParamSpec, Params, Scene, Setup, Simulation, SimulationInfo, Task, concat_specs,
    format_number,
};
use crate::select::format_count;
use crate::sims::spiking::built::BuiltNetwork;
use crate::sims::spiking::engine::constants::Coefficients;
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::neuron::MIN_ACCURATE_WEIGHT;
use crate::sims::spiking::engine::time_step::{STEP_MS, is_between_steps, whole_steps};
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
