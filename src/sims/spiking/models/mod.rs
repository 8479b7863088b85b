//! The models. Each turns a scene into a [`Blueprint`].

mod brunel;
pub(super) mod burst;
pub(super) mod cells;
pub(super) mod circuit;
pub(super) mod connectome;
mod cuba;
mod custom;
pub(super) mod izhikevich;
mod layout;
pub(super) mod microcircuit;
mod modules;
mod places;
pub(super) mod projection;
mod stdp;
mod tables;

use std::sync::Arc;

use anyhow::Result;

pub use self::brunel::BRUNEL;
pub use self::burst::BURST;
pub use self::connectome::Connectome;
pub use self::cuba::CUBA;
pub use self::custom::Custom;
pub use self::izhikevich::IZHIKEVICH;
pub use self::microcircuit::MICROCIRCUIT;
pub use self::stdp::STDP;
use super::blueprint::Blueprint;
use super::network::Network;
use super::params::{PICK, SILENCE, STIMULATE};
use crate::model::{Scene, Setup, Simulation, SimulationInfo, Task};

/// What the models have in common.
const NETWORK: SimulationInfo = SimulationInfo {
    family: "Networks",
    items: "neurons",
    item: "Neuron",
    tools: &[STIMULATE, SILENCE, PICK],
    event_file: Some(("spikes.csv", "neuron")),
    gpu_memory_share: 2.5,
    smallest_size: 10,
    default_end: 1.2,
    default_pace: 0.02,
    comparison_steps: 2000,
    ..SimulationInfo::BLANK
};

/// The host memory of a network. `ring_depth` is the longest delay in steps, times the currents.
fn bytes_needed(neurons: f64, synapses: f64, ring_depth: f64) -> f64 {
    /// The states of a stepper and of a probe, and three snapshots.
    const COPIES: f64 = 5.5;
    /// Those copies of a cell and its history, a frame, and the counts used while wiring.
    const BYTES_PER_NEURON: f64 = 560.0;
    /// A synapse is one word. The parallel backend also lists where each part's share of a row begins.
    const WORDS_PER_SYNAPSE: f64 = 1.1;
    neurons * BYTES_PER_NEURON
        + (WORDS_PER_SYNAPSE * synapses + COPIES * neurons * ring_depth) * size_of::<u32>() as f64
}

/// A model that takes no file.
pub struct Model {
    info: SimulationInfo,
    bytes_needed: fn(&Scene) -> f64,
    blueprint: fn(&Scene, &Task) -> Result<Blueprint>,
}

impl Simulation for Model {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        (self.bytes_needed)(scene)
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(Network::new((self.blueprint)(scene, task)?, scene)))
    }
}

/// Four in five, rounded.
fn excitatory_share(count: usize) -> usize {
    count - (count + 2) / 5
}
