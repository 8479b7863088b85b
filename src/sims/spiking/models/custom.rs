//! The network that a scene file declares in its `[layout]`.

use std::f32::consts::TAU;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use glam::{Vec3, vec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::circuit::Circuit;
use super::{NETWORK, places};
use crate::model::{AS_STORED, Scene, Setup, Simulation, SimulationInfo, Task};
use crate::sims::spiking::blueprint::Blueprint;
use crate::sims::spiking::network::Network;
use crate::sims::spiking::params::{ETA, EXPORT_WIRING, G, SETTLE, SYNAPSES, WATCH};

pub struct Custom;

static INFO: SimulationInfo = SimulationInfo {
    name: "spiking",
    params: &[G, ETA, SETTLE, WATCH, SYNAPSES, EXPORT_WIRING, AS_STORED],
    format_1_params: &[(AS_STORED.key, "true")],
    takes_layout: true,
    smallest_size: 1,
    default_size: 1,
    ..NETWORK
};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Layout {
    populations: Vec<toml::Table>,
    projections: Vec<toml::Table>,
}

/// One at a time, so that an error says which.
fn read_each<T: DeserializeOwned>(scene: &Scene, kind: &str, tables: Vec<toml::Table>) -> Result<Vec<T>> {
    let read = |(table, number): (toml::Table, u32)| {
        let problem = |error: toml::de::Error| {
            anyhow!("{}: in {kind} {number} of [layout], {}", scene.name, error.to_string().trim().replace('\n', " "))
        };
        table.try_into().map_err(problem)
    };
    tables.into_iter().zip(1..).map(read).collect()
}

/// At the scene's size. The populations grow in proportion, and each neuron keeps its inputs or their probability.
fn circuit(scene: &Scene) -> Result<Circuit> {
    let Layout { populations, projections } = scene.read_layout()?;
    let mut circuit = Circuit {
        populations: read_each(scene, "population", populations)?,
        projections: read_each(scene, "projection", projections)?,
    };
    let scale = scene.size as f64 / circuit.neurons() as f64;
    for cells in circuit.populations.iter_mut().filter(|cells| cells.neurons > 0) {
        cells.neurons = ((scale * cells.neurons as f64).round() as usize).max(1);
    }
    for total in circuit.projections.iter_mut().filter_map(|projection| projection.synapses.as_mut()) {
        *total = (scale * f64::from(*total)).round() as u32;
    }
    Ok(circuit)
}

impl Simulation for Custom {
    fn info(&self) -> &SimulationInfo {
        &INFO
    }

    fn size_of_layout(&self, scene: &Scene) -> Option<u64> {
        Some(scene.read_layout::<Circuit>().ok()?.neurons() as u64)
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        circuit(scene).map_or(0.0, |circuit| circuit.bytes_needed())
    }

    /// The populations are drawn as balls in a ring.
    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        const RING_RADIUS: f32 = 0.7;
        let circuit = circuit(scene)?;
        let checked = circuit.check(&scene.params).and_then(|_| circuit.check_fit(scene.params.is_on(&AS_STORED)));
        let warnings = checked.map_err(|error| anyhow!("{}: {error:#}", scene.name))?;
        let sizes: Vec<f32> = circuit.populations.iter().map(|cells| cells.neurons as f32).collect();
        let (turn, most) = (TAU / sizes.len() as f32, sizes.iter().copied().fold(0.0, f32::max));
        let largest_radius = 0.9 * RING_RADIUS * (turn.min(TAU / 2.0) / 2.0).sin();
        let place = |population: usize, random: &dyn Fn(u32) -> Vec3| {
            let (angle, radius) = (turn * population as f32, largest_radius * (sizes[population] / most).cbrt());
            RING_RADIUS * vec3(-angle.cos(), 0.0, angle.sin()) + places::in_shell([0.0, radius], random(0))
        };
        Ok(Arc::new(Network::new(Blueprint { warnings, ..circuit.blueprint(scene, &place, task)? }, scene)))
    }
}
