//! What the models have in common as simulations.

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Scene, Setup, Simulation, SimulationInfo, Task};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::interaction::{SILENCE, STIMULATE, WATCH_TOOL};
use crate::sims::spiking::setup::NetworkSetup;

/// The defaults that each model's own information overrides.
pub const NETWORK_INFO: SimulationInfo = SimulationInfo {
    family: "Networks",
    items: "neurons",
    item: "Neuron",
    tools: &[STIMULATE, SILENCE, WATCH_TOOL],
    event_file: Some(("spikes.csv", "neuron")),
    gpu_memory_factor: 2.5,
    min_size: 10,
    default_end: 1.2,
    default_pace: 0.02,
    comparison_steps: 2000,
    ..SimulationInfo::BLANK
};

/// A model that takes no file.
pub struct Model {
    pub(super) info: SimulationInfo,
    pub(super) bytes_needed: fn(&Scene) -> f64,
    pub(super) network_spec: fn(&Scene, &Task) -> Result<NetworkSpec>,
}

impl Simulation for Model {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        (self.bytes_needed)(scene)
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let spec = (self.network_spec)(scene, task)?;
        Ok(Arc::new(NetworkSetup::new(spec, scene)))
    }
}
