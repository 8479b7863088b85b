//! Competing synapses, after Song, Miller and Abbott (2000), with currents in place of conductances.

use anyhow::Result;
use glam::Vec3;

use super::cells::{Cells, decay};
use super::circuit::Circuit;
use super::projection::Projection;
use super::{Model, NETWORK, places};
use crate::model::{ParamSpec, Params, Scene, SimulationInfo, Task};
use crate::numerics::random::{below, threefry};
use crate::sims::spiking::blueprint::{Blueprint, STEP_MS};
use crate::sims::spiking::engine::neuron::share;
use crate::sims::spiking::engine::wiring::Wiring;
use crate::sims::spiking::engine::{Learning, Stream, Tuning};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, in_degree, real};
use crate::sims::spiking::validate;

/// In Hz, ms and mV.
const INPUT_RATE: f64 = 15.0;
const TRACE_TIME: f64 = 20.0;
const HEAVIEST: f64 = 0.6;
/// One neuron in so many learns. The rest are its inputs.
const NEURONS_PER_OUTPUT: usize = 101;
/// A synapse's word and weight, six copies of that in states, and its entry among its target's inputs.
const WORDS_PER_SYNAPSE: f64 = 10.0;

const ETA: ParamSpec = eta([0.0, 1.0, 4.0], "The inputs' rate, over 15 Hz.");
const GAIN: ParamSpec = real(
    "a_plus",
    "Gain, A+",
    "",
    [0.0, 0.01, 0.1],
    "The share of the highest weight that an input gains by firing just before its target.",
);
const LOSS: ParamSpec =
    real("a_ratio", "Loss, A-/A+", "", [0.5, 1.05, 2.0], "What it loses by firing just after, over that gain.");
const IN_DEGREE: ParamSpec =
    in_degree([1, 1000, 5000], "Synapses onto each neuron that learns, on average, if there are so many inputs.");

pub static STDP: Model = Model {
    info: SimulationInfo {
        name: "stdp",
        params: &[ETA, GAIN, LOSS, IN_DEGREE, SETTLE, WATCH, SYNAPSES, EXPORT_WIRING],
        smallest_size: 2,
        default_size: 1010,
        default_pace: 2.0,
        cases: &[validate::STDP],
        ..NETWORK
    },
    bytes_needed: |scene| {
        let synapses = outputs(scene) as f64 * scene.params.number(&IN_DEGREE);
        super::bytes_needed(scene.size as f64, WORDS_PER_SYNAPSE * synapses, 1.0)
    },
    blueprint,
};

fn outputs(scene: &Scene) -> usize {
    (scene.size as usize / NEURONS_PER_OUTPUT).max(1)
}

fn circuit(scene: &Scene) -> Circuit {
    let inputs =
        Cells { fires_at: Some(INPUT_RATE), ..Cells::default() }.named("inputs", scene.size as usize - outputs(scene));
    let cell = Cells {
        rest: -74.0,
        threshold: -54.0,
        reset: -60.0,
        tau_m: 10.0,
        refractory: 0.0,
        tau_syn: Some(5.0),
        ..Cells::default()
    };
    let learners = cell.named("learners", outputs(scene));
    let projection = Projection {
        from: inputs.name.clone(),
        to: learners.name.clone(),
        probability: Some((scene.params.number(&IN_DEGREE) / inputs.neurons as f64).min(1.0)),
        weight: HEAVIEST,
        delay: STEP_MS,
        ..Projection::default()
    };
    Circuit { populations: vec![inputs, learners], projections: vec![projection] }
}

/// The weights start uniform between their bounds.
fn blueprint(scene: &Scene, task: &Task) -> Result<Blueprint> {
    let place = |population: usize, random: &dyn Fn(u32) -> Vec3| match population {
        0 => places::in_cylinder(1.0, [-0.42, -0.4], random(0)),
        _ => places::in_cylinder(0.4, [0.4, 0.5], random(0)),
    };
    let fixed = circuit(scene).blueprint(scene, &place, task)?;
    let (heaviest, Wiring { packing, starts, words, .. }) = ((fixed.tune)(&scene.params).weights[0], fixed.wiring);
    anyhow::ensure!(!words.is_empty(), "no synapse was drawn, so nothing can learn; raise in_degree");
    let weight = |synapse: usize| {
        below(threefry(Stream::Potentials.key(scene.seed), [synapse as u32, 1])[0], heaviest as u32 + 1) as i32
    };
    let weights = (0..words.len()).map(weight).collect();
    let tune = move |params: &Params| {
        let gain = params.number(&GAIN) * f64::from(heaviest) / f64::from(Learning::TRACE_UNIT);
        let learning = Learning {
            decay: decay(TRACE_TIME),
            gain: share(gain),
            loss: share(gain * params.number(&LOSS)),
            heaviest,
        };
        Tuning { learning, ..(fixed.tune)(params) }
    };
    Ok(Blueprint {
        wiring: Wiring::new(packing, starts, words, weights),
        tune: Box::new(tune),
        usual_rate: INPUT_RATE,
        ..fixed
    })
}
