//! The network that a scene file declares in its `[layout]`.

use std::f32::consts::TAU;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use glam::{Vec3, vec3};

use super::circuit::Circuit;
use super::model::NETWORK_INFO;
use super::population::PopulationSpec;
use super::positions;
use crate::model::shared_params::AS_STORED;
use crate::model::{LayoutTable, ParamSpec, Scene, Setup, Simulation, SimulationInfo, Task};
use crate::sims::spiking::built::BuiltNetwork;
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::experiment::{self, CONTROL, Plan, TRIALS};
use crate::sims::spiking::layout::{deserialize, read_each, read_layout};
use crate::sims::spiking::params::{ETA, EXPORT_WIRING, G, SETTLE, SYNAPSES, WATCH};
use crate::sims::spiking::setup::NetworkSetup;

pub struct Custom;

static INFO: SimulationInfo = SimulationInfo {
    name: "spiking",
    params: &[
        G.spec,
        ETA.spec,
        TRIALS.spec,
        CONTROL.spec,
        SETTLE.spec,
        WATCH.spec,
        SYNAPSES.spec,
        EXPORT_WIRING.spec,
        AS_STORED.spec,
    ],
    format_1_params: &[(AS_STORED.key(), "true")],
    takes_layout: true,
    min_size: 1,
    default_size: 1,
    ..NETWORK_INFO
};

/// The keys of the layout that declare the network. The others are the experiment's.
const NETWORK_KEYS: [&str; 2] = ["populations", "projections"];

/// The circuit as the layout declares it.
fn declared_circuit(scene: &Scene) -> Result<Circuit> {
    let layout = read_layout(scene, &NETWORK_KEYS)?;
    let population = |table: toml::Value| {
        let spec: PopulationSpec = deserialize(table.clone())?;
        spec.complete(|key| table.get(key).is_some())
    };
    Ok(Circuit {
        populations: read_each(scene, &layout, NETWORK_KEYS[0], "population", population)?,
        projections: read_each(scene, &layout, NETWORK_KEYS[1], "projection", deserialize)?,
    })
}

/// The declared circuit at the scene's size.
/// The populations grow in proportion, and each neuron keeps its inputs or their probability.
pub fn circuit(scene: &Scene) -> Result<Circuit> {
    let mut circuit = declared_circuit(scene)?;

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

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    let circuit = circuit(scene)?;
    let checked = circuit.check(&scene.params).and_then(|()| circuit.check_fit(scene.params.get(AS_STORED)));
    let warnings = checked.map_err(|error| anyhow!("{}: {error:#}", scene.name))?;

    let position_of = balls_in_a_ring(&circuit);
    Ok(NetworkSpec { warnings, ..circuit.network_spec(scene, &position_of, task)? })
}

impl Simulation for Custom {
    fn info(&self) -> &SimulationInfo {
        &INFO
    }

    fn size_of_layout(&self, scene: &Scene) -> Option<u64> {
        Some(declared_circuit(scene).ok()?.neurons() as u64)
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        circuit(scene).map_or(0.0, |circuit| circuit.bytes_needed())
    }

    fn layout_params(&self, layout: &LayoutTable) -> Vec<ParamSpec> {
        experiment::layout_params(layout)
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let plan = Plan::read(scene, &NETWORK_KEYS)?;
        let built = BuiltNetwork::shared(scene, &NETWORK_KEYS, || network_spec(scene, task))?;
        Ok(Arc::new(NetworkSetup::with_plan(built, &plan, scene, 1.0, task)?))
    }
}
