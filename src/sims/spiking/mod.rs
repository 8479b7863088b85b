//! Brunel's (2000) network of leaky integrate-and-fire neurons, in integers throughout,
//! so that every backend fires the same spikes. `docs/scenes.md` has the model.

mod cloud;
mod cpu;
mod gpu;
mod neuron;
mod params;
mod setup;
mod state;
#[cfg(test)]
mod tests;
mod validate;
mod wiring;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Case, Scene, Setup, Simulation, SimulationInfo, Task};

/// The stepper's state, two snapshots of it, a frame, and the counts used while wiring.
const BYTES_PER_NEURON: f64 = 450.0;

pub struct Spiking;

static INFO: SimulationInfo = SimulationInfo {
    name: "spiking",
    items: "neurons",
    item: "Neuron",
    params: &params::ALL,
    tools: &[],
    input_extensions: &[],
    input_role: "",
    input_sets_size: false,
    input_params: &[],
    event_file: Some(("spikes.csv", "neuron")),
    smallest_size: 10,
    default_size: 12_500,
    default_end: 1.2,
    default_pace: 0.02,
    comparison_steps: 2000,
    cases: &[Case { name: "brunel", run: validate::brunel, takes_input: false }],
};

impl Simulation for Spiking {
    fn info(&self) -> &'static SimulationInfo {
        &INFO
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        scene.size as f64 * (BYTES_PER_NEURON + scene.params.number(&params::IN_DEGREE) * size_of::<u32>() as f64)
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(setup::Network::new(scene, task)?))
    }
}
