//! The current-based benchmark of Brette et al. (2007).

use anyhow::Result;

use super::circuit::Circuit;
use super::model::{Model, NETWORK_INFO};
use super::population::{InitialPotential, PopulationSpec, split_four_to_one};
use super::positions;
use super::projection::Projection;
use crate::model::{Param, Scene, SimulationInfo, Task};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::time_step::STEP_MS;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};

const EXCITATION_MV: f64 = 1.62;
const INHIBITION_MV: f64 = 9.0;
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
    network_spec,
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
        initial: Some(InitialPotential::Uniform([RESET_MV, THRESHOLD_MV])),
        ..PopulationSpec::default()
    };
    let neurons = scene.size as usize;
    let [excitatory_count, inhibitory_count] = split_four_to_one(neurons);

    let projection = |from: &str, to: &str, weight| Projection {
        from: from.to_owned(),
        to: to.to_owned(),
        probability: Some((scene.params.get(IN_DEGREE) as f64 / neurons as f64).min(1.0)),
        weight,
        delay: STEP_MS,
        ..Projection::default()
    };
    // `g` scales the inhibitory weight up to the benchmark's.
    let onto = |to| [projection("excitatory", to, EXCITATION_MV), projection("inhibitory", to, -EXCITATION_MV)];
    Circuit {
        populations: vec![
            cell.clone().named("excitatory", excitatory_count),
            cell.named("inhibitory", inhibitory_count),
        ],
        projections: [onto("excitatory"), onto("inhibitory")].concat(),
    }
}

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    /// The radii between which each population is drawn.
    const SHELLS: [[f32; 2]; 2] = [[0.85, 1.0], [0.0, 0.45]];
    Ok(NetworkSpec {
        typical_rate: 6.0,
        potential_range: [-70.0, THRESHOLD_MV as f32],
        notes: vec![positions::ONLY_FOR_SHOW.to_owned()],
        ..circuit(scene).network_spec(
            scene,
            &|population, random| positions::in_shell(SHELLS[population], random(0)),
            task,
        )?
    })
}
