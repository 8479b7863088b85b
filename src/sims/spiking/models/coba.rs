//! The conductance-based benchmark of Brette et al. (2007), after Vogels and Abbott (2005).

use super::brette;
use super::circuit::Circuit;
use super::model::{Model, NETWORK_INFO};
use super::population::{Distribution, PopulationSpec};
use crate::model::{Param, Scene, SimulationInfo};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};

const EXCITATION_NS: f64 = 6.0;
const INHIBITION_NS: f64 = 67.0;
const TYPICAL_RATE_HZ: f64 = 20.0;
const CAPACITANCE_PF: f64 = 200.0;
const LEAK_NS: f64 = 10.0;
const REST_MV: f64 = -60.0;
const THRESHOLD_MV: f64 = -50.0;
/// The rate of each neuron's external input at an `eta` of 1.
const DRIVE_RATE_HZ: f64 = 10.0;

const G: Param<f64> = g([0.0, INHIBITION_NS / EXCITATION_NS, 16.0])
    .help("Strength of an inhibitory synapse over an excitatory one.")
    .live();
const ETA: Param<f64> =
    eta([0.0, 0.0, 10.0]).help("Excitatory Poisson input to each neuron, over 10 Hz. The benchmark has none.").live();
const IN_DEGREE: Param<usize> =
    in_degree([0, 80, 250]).help("Synapses onto each neuron on average, at any size of network.");

pub static COBA: Model = Model {
    info: SimulationInfo {
        name: "coba",
        params: &[G.spec, ETA.spec, IN_DEGREE.spec, SETTLE.spec, WATCH.spec, SYNAPSES.spec, EXPORT_WIRING.spec],
        default_size: 4000,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| circuit(scene).bytes_needed(),
    network_spec: |scene, task| brette::network_spec(circuit(scene), scene, TYPICAL_RATE_HZ, task),
};

fn circuit(scene: &Scene) -> Circuit {
    let cell = PopulationSpec {
        rest: REST_MV,
        reset: REST_MV,
        threshold: THRESHOLD_MV,
        refractory: 5.0,
        capacitance: Some(CAPACITANCE_PF),
        leak_conductance: Some(LEAK_NS),
        tau_m: CAPACITANCE_PF / LEAK_NS,
        tau_syn: Some(5.0),
        tau_inhibitory: Some(10.0),
        reversal_excitatory: Some(0.0),
        reversal_inhibitory: Some(-80.0),
        drive_rate: DRIVE_RATE_HZ,
        drive_weight: EXCITATION_NS,
        initial: Some(Distribution::Uniform([REST_MV, THRESHOLD_MV])),
        initial_excitatory: Some(Distribution::Normal([40.0, 15.0])),
        initial_inhibitory: Some(Distribution::Normal([200.0, 120.0])),
        ..PopulationSpec::default()
    };
    brette::circuit(scene, cell, scene.params.get(IN_DEGREE), EXCITATION_NS)
}
