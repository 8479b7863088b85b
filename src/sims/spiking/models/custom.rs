//! The network that a scene file declares in its `[layout]`.

use std::f32::consts::TAU;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use glam::{Vec3, vec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::circuit::Circuit;
use super::model::NETWORK_INFO;
use super::positions;
use crate::model::shared_params::AS_STORED;
use crate::model::{Scene, Setup, Simulation, SimulationInfo, Task};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::params::{ETA, EXPORT_WIRING, G, SETTLE, SYNAPSES, WATCH};
use crate::sims::spiking::setup::NetworkSetup;

pub struct Custom;

static INFO: SimulationInfo = SimulationInfo {
    name: "spiking",
    params: &[G.spec, ETA.spec, SETTLE.spec, WATCH.spec, SYNAPSES.spec, EXPORT_WIRING.spec, AS_STORED.spec],
    format_1_params: &[(AS_STORED.key(), "true")],
    takes_layout: true,
    min_size: 1,
    default_size: 1,
    ..NETWORK_INFO
};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Layout {
    populations: Vec<toml::Table>,
    projections: Vec<toml::Table>,
}

/// Deserializes the tables one at a time, so that an error says which of them is wrong.
fn read_each<T: DeserializeOwned>(scene: &Scene, kind: &str, tables: Vec<toml::Table>) -> Result<Vec<T>> {
    let read = |(table, number): (toml::Table, u32)| {
        let problem = |error: toml::de::Error| {
            anyhow!("{}: in {kind} {number} of [layout], {}", scene.name, error.to_string().trim().replace('\n', " "))
        };
        table.try_into().map_err(problem)
    };
    tables.into_iter().zip(1..).map(read).collect()
}

/// The declared circuit at the scene's size.
/// The populations grow in proportion, and each neuron keeps its inputs or their probability.
fn circuit(scene: &Scene) -> Result<Circuit> {
    let Layout { populations, projections } = scene.read_layout()?;
    let mut circuit = Circuit {
        populations: read_each(scene, "population", populations)?,
        projections: read_each(scene, "projection", projections)?,
    };

    let scale = scene.size as f64 / circuit.neurons() as f64;
    for population in circuit.populations.iter_mut().filter(|population| population.neurons > 0) {
        population.neurons = ((scale * population.neurons as f64).round() as usize).max(1);
    }
    for total in circuit.projections.iter_mut().filter_map(|projection| projection.synapses.as_mut()) {
        *total = (scale * f64::from(*total)).round() as u32;
    }
    Ok(circuit)
}

/// Draws the populations as balls in a ring, each with a volume in proportion to its neurons.
fn balls_in_a_ring(circuit: &Circuit) -> impl Fn(usize, &dyn Fn(u32) -> Vec3) -> Vec3 + use<> {
    const RING_RADIUS: f32 = 0.7;
    /// The largest ball's radius, as a fraction of that at which neighbours would touch.
    const FILL: f32 = 0.9;
    let sizes: Vec<f32> = circuit.populations.iter().map(|population| population.neurons as f32).collect();
    let max_size = sizes.iter().copied().fold(0.0, f32::max);
    let angle_step = TAU / sizes.len() as f32;
    let max_radius = FILL * RING_RADIUS * (angle_step.min(TAU / 2.0) / 2.0).sin();
    move |population, random| {
        let angle = angle_step * population as f32;
        let radius = max_radius * (sizes[population] / max_size).cbrt();
        RING_RADIUS * vec3(-angle.cos(), 0.0, angle.sin()) + positions::in_shell([0.0, radius], random(0))
    }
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

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let circuit = circuit(scene)?;
        let checked = circuit.check(&scene.params).and_then(|()| circuit.check_fit(scene.params.get(AS_STORED)));
        let warnings = checked.map_err(|error| anyhow!("{}: {error:#}", scene.name))?;

        let position_of = balls_in_a_ring(&circuit);
        let spec = NetworkSpec { warnings, ..circuit.network_spec(scene, &position_of, task)? };
        Ok(Arc::new(NetworkSetup::new(spec, scene)))
    }
}
