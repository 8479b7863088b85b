//! The wiring that the benchmarks of Brette et al. (2007) share, and where their neurons are drawn.

use anyhow::Result;

use super::circuit::Circuit;
use super::population::{PopulationSpec, split_four_to_one};
use super::positions;
use super::projection::Projection;
use crate::model::{Scene, Task};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::time_step::STEP_MS;

/// The radii between which each population is drawn.
const SHELLS: [[f32; 2]; 2] = [[0.85, 1.0], [0.0, 0.45]];

/// Excitatory and inhibitory neurons like `cell`, each pair of which is joined with one probability.
///
/// `g` scales the inhibitory weight up from the excitatory `weight` to the benchmark's.
pub fn circuit(scene: &Scene, cell: PopulationSpec, in_degree: usize, weight: f64) -> Circuit {
    let neurons = scene.size as usize;
    let [excitatory_count, inhibitory_count] = split_four_to_one(neurons);

    let projection = |from: &str, to: &str, weight| Projection {
        from: from.to_owned(),
        to: to.to_owned(),
        probability: Some((in_degree as f64 / neurons as f64).min(1.0)),
        weight,
        delay: STEP_MS,
        ..Projection::default()
    };
    let onto = |to| [projection("excitatory", to, weight), projection("inhibitory", to, -weight)];
    Circuit {
        populations: vec![
            cell.clone().named("excitatory", excitatory_count),
            cell.named("inhibitory", inhibitory_count),
        ],
        projections: [onto("excitatory"), onto("inhibitory")].concat(),
    }
}

pub fn network_spec(circuit: Circuit, scene: &Scene, typical_rate: f64, task: &Task) -> Result<NetworkSpec> {
    Ok(NetworkSpec {
        typical_rate,
        potential_range: [-70.0, -50.0],
        notes: vec![positions::ONLY_FOR_SHOW.to_owned()],
        ..circuit.network_spec(scene, &|population, random| positions::in_shell(SHELLS[population], random(0)), task)?
    })
}
