//! The current-based benchmark of Brette et al. (2007).

use super::brette;
use super::circuit::Circuit;
use super::model::{Model, NETWORK_INFO};
use super::population::{Distribution, PopulationSpec};
use crate::model::{Param, Scene, SimulationInfo};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};

const EXCITATION_MV: f64 = 1.62;
const INHIBITION_MV: f64 = 9.0;
const TYPICAL_RATE_HZ: f64 = 6.0;
const RESET_MV: f64 = -60.0;
const THRESHOLD_MV: f64 = -50.0;

const G: Param<f64> = g([0.0, INHIBITION_MV / EXCITATION_MV, 12.0])
    .help("Strength of an inhibitory synapse over an excitatory one.")
    .live();
const ETA: Param<f64> =
    eta([0.0, 1.1, 3.0]).help("The resting potential, from 0 at the reset to 1 at the threshold.").live();
const IN_DEGREE: Param<usize> =
    in_degree([0, 80, 2000]).help("Synapses onto each neuron on average, at any size of network.");

pub static CUBA: Model = Model {
    info: SimulationInfo {
        name: "cuba",
        params: &[G.spec, ETA.spec, IN_DEGREE.spec, SETTLE.spec, WATCH.spec, SYNAPSES.spec, EXPORT_WIRING.spec],
        default_size: 4000,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| circuit(scene).bytes_needed(),
    network_spec: |scene, task| brette::network_spec(circuit(scene), scene, TYPICAL_RATE_HZ, task),
};

fn circuit(scene: &Scene) -> Circuit {
    let cell = PopulationSpec {
        rest: RESET_MV,
        current: THRESHOLD_MV - RESET_MV,
        threshold: THRESHOLD_MV,
        reset: RESET_MV,
        refractory: 5.0,
        tau_syn: Some(5.0),
        tau_inhibitory: Some(10.0),
        initial: Some(Distribution::Uniform([RESET_MV, THRESHOLD_MV])),
        ..PopulationSpec::default()
    };
    brette::circuit(scene, cell, scene.params.get(IN_DEGREE), EXCITATION_MV)
}
