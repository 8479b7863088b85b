//! Competing synapses, after Song, Miller and Abbott (2000), with currents in place of conductances.

use anyhow::{Result, ensure};
use glam::Vec3;

use super::circuit::Circuit;
use super::memory::{WORDS_PER_LEARNING_SYNAPSE, network_bytes};
use super::model::{Model, NETWORK_INFO};
use super::plasticity::StdpSpec;
use super::population::PopulationSpec;
use super::positions;
use super::projection::Projection;
use crate::model::{Param, Params, Scene, SimulationInfo, Task};
use crate::numerics::random::{below, threefry};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::random_stream::Stream;
use crate::sims::spiking::engine::time_step::STEP_MS;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, in_degree};

const INPUT_RATE_HZ: f64 = 15.0;
const MAX_WEIGHT_MV: f64 = 0.6;
/// One neuron in this many is an output, whose synapses learn. The rest are its inputs.
const NEURONS_PER_OUTPUT: usize = 101;

const ETA: Param<f64> = eta([0.0, 1.0, 4.0]).help("The inputs' rate, over 15 Hz.").live();
const A_PLUS: Param<f64> = Param::real("a_plus", "Strengthening, A+", [0.0, 0.01, 0.1])
    .help("The share of the highest weight that an input gains by firing just before its target.")
    .live();
const A_RATIO: Param<f64> = Param::real("a_ratio", "Weakening, A-/A+", [0.5, 1.05, 2.0])
    .help("What it loses by firing just after, over that gain.")
    .live();
const IN_DEGREE: Param<usize> =
    in_degree([1, 1000, 5000]).help("Synapses onto each neuron that learns, on average, if there are so many inputs.");

pub static STDP: Model = Model {
    info: SimulationInfo {
        name: "stdp",
        params: &[
            ETA.spec,
            A_PLUS.spec,
            A_RATIO.spec,
            IN_DEGREE.spec,
            SETTLE.spec,
            WATCH.spec,
            SYNAPSES.spec,
            EXPORT_WIRING.spec,
        ],
        min_size: 2,
        default_size: 1010,
        default_pace: 2.0,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| {
        let synapses = outputs(scene) as f64 * scene.params.get(IN_DEGREE) as f64;
        network_bytes(scene.size as f64, WORDS_PER_LEARNING_SYNAPSE * synapses, 1.0)
    },
    network_spec,
};

fn outputs(scene: &Scene) -> usize {
    (scene.size as usize / NEURONS_PER_OUTPUT).max(1)
}

fn rule(params: &Params) -> StdpSpec {
    let a_plus = params.get(A_PLUS);
    StdpSpec { a_plus, a_minus: a_plus * params.get(A_RATIO), max_weight: Some(MAX_WEIGHT_MV), ..StdpSpec::default() }
}

fn circuit(scene: &Scene) -> Circuit {
    let inputs = PopulationSpec { fires_at: Some(INPUT_RATE_HZ), ..PopulationSpec::default() }
        .named("inputs", scene.size as usize - outputs(scene));
    let cell = PopulationSpec {
        rest: -74.0,
        threshold: -54.0,
        reset: -60.0,
        tau_m: 10.0,
        refractory: 0.0,
        tau_syn: Some(5.0),
        ..PopulationSpec::default()
    };
    let learners = cell.named("learners", outputs(scene));
    let projection = Projection {
        from: inputs.name.clone(),
        to: learners.name.clone(),
        probability: Some((scene.params.get(IN_DEGREE) as f64 / inputs.neurons as f64).min(1.0)),
        weight: MAX_WEIGHT_MV,
        delay: STEP_MS,
        stdp: Some(rule(&scene.params)),
        ..Projection::default()
    };
    Circuit { populations: vec![inputs, learners], projections: vec![projection] }
}

/// The inputs are drawn as a wide disc, and the outputs as a small one above it.
fn position_of(population: usize, random: &dyn Fn(u32) -> Vec3) -> Vec3 {
    match population {
        0 => positions::in_cylinder(1.0, [-0.42, -0.4], random(0)),
        _ => positions::in_cylinder(0.4, [0.4, 0.5], random(0)),
    }
}

/// The weights start uniform between zero and the maximum, and the rule's amplitudes are live.
fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    let base = circuit(scene).network_spec(scene, &position_of, task)?;
    let synapses = base.wiring.synapses.len();
    ensure!(synapses > 0, "no synapse was drawn, so nothing can learn; raise in_degree");

    let max_weight = (base.coefficients)(&scene.params).rules[0].stdp.max_weight;
    let key = Stream::InitialState.key(scene.seed);
    let initial_weight = |synapse: usize| below(threefry(key, [synapse as u32, 1])[0], max_weight as u32 + 1) as i32;

    let coefficients = move |params: &Params| {
        let mut coefficients = (base.coefficients)(params);
        coefficients.rules[0].stdp = rule(params).coefficients(max_weight);
        coefficients
    };
    Ok(NetworkSpec {
        wiring: base.wiring.with_individual_weights((0..synapses).map(initial_weight).collect()),
        coefficients: Box::new(coefficients),
        typical_rate: INPUT_RATE_HZ,
        ..base
    })
}
