//! The current-based benchmark of Brette et al. (2007).

use anyhow::Result;

use super::cells::{Cells, Initial};
use super::circuit::Circuit;
use super::projection::Projection;
use super::{Model, NETWORK, excitatory_share, places};
use crate::model::{ParamSpec, Scene, SimulationInfo, Task};
use crate::sims::spiking::blueprint::{Blueprint, STEP_MS};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};
use crate::sims::spiking::validate;

/// In mV.
const EXCITATION: f64 = 1.62;
const INHIBITION: f64 = 9.0;
const RESET: f64 = -60.0;
const THRESHOLD: f64 = -50.0;

const G: ParamSpec =
    g([0.0, INHIBITION / EXCITATION, 12.0], "Strength of an inhibitory synapse over an excitatory one.");
const ETA: ParamSpec = eta([0.0, 1.1, 3.0], "The resting potential, from 0 at the reset to 1 at the threshold.");
const IN_DEGREE: ParamSpec = in_degree([0, 80, 2000], "Synapses onto each neuron on average, at any size of network.");

pub static CUBA: Model = Model {
    info: SimulationInfo {
        name: "cuba",
        params: &[G, ETA, IN_DEGREE, SETTLE, WATCH, SYNAPSES, EXPORT_WIRING],
        default_size: 4000,
        cases: &[validate::CUBA],
        ..NETWORK
    },
    bytes_needed: |scene| circuit(scene).bytes_needed(),
    blueprint,
};

fn circuit(scene: &Scene) -> Circuit {
    let cell = Cells {
        rest: RESET,
        current: THRESHOLD - RESET,
        threshold: THRESHOLD,
        reset: RESET,
        refractory: 5.0,
        tau_syn: Some(5.0),
        tau_inhibitory: Some(10.0),
        initial: Some(Initial::Uniform([RESET, THRESHOLD])),
        ..Cells::default()
    };
    let (neurons, [excitatory, inhibitory]) = (scene.size as usize, ["excitatory", "inhibitory"]);
    let projection = |from: &str, to: &str, weight| Projection {
        from: from.to_owned(),
        to: to.to_owned(),
        probability: Some((scene.params.number(&IN_DEGREE) / neurons as f64).min(1.0)),
        weight,
        delay: STEP_MS,
        ..Projection::default()
    };
    let onto = |to| [projection(excitatory, to, EXCITATION), projection(inhibitory, to, -EXCITATION)];
    Circuit {
        populations: vec![
            cell.clone().named(excitatory, excitatory_share(neurons)),
            cell.named(inhibitory, neurons - excitatory_share(neurons)),
        ],
        projections: [onto(excitatory), onto(inhibitory)].concat(),
    }
}

fn blueprint(scene: &Scene, task: &Task) -> Result<Blueprint> {
    const SHELLS: [[f32; 2]; 2] = [[0.85, 1.0], [0.0, 0.45]];
    Ok(Blueprint {
        usual_rate: 6.0,
        potential_range: [-70.0, THRESHOLD as f32],
        notes: vec![places::ONLY_FOR_SHOW.to_owned()],
        ..circuit(scene).blueprint(
            scene,
            &|population, random| places::in_shell(SHELLS[population], random(0)),
            task,
        )?
    })
}
