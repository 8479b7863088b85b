//! Stars and planets: compressible SPH with self-gravity, in 3D and `f32`. `docs/planets.md` has the equations.
//!
//! `scenes` builds the bodies. A step is kick-drift-kick: after the drift the particles are sorted into a `tree`, which
//! serves `gravity` and the two sums over neighbours, `density` and `force`. `solver` runs those stages on the CPU, and
//! `kernels` on the GPU.

mod analysis;
mod body;
mod clock;
mod constants;
mod cpu;
mod density;
mod description;
mod field_writer;
mod force;
mod gpu;
mod gravity;
mod interaction;
mod kernels;
mod lanes;
mod material;
mod measure;
mod neighbours;
mod params;
mod particle;
mod profile;
mod results;
mod scenes;
mod setup;
mod solver;
mod state;
mod system;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod units;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Scene, Setup, Simulation, SimulationInfo, Task};
use scenes::SceneKind;

/// The simulation behind one of the four scenes.
pub struct PlanetSimulation {
    kind: SceneKind,
    info: SimulationInfo,
}

const GAS: SimulationInfo = SimulationInfo {
    family: "Planets",
    items: "particles",
    item: "Particle",
    params: &params::GAS,
    tools: &tools::GAS_TOOLS,
    min_size: 200,
    default_size: 20_000,
    default_end: 10.0,
    default_pace: 0.5,
    comparison_steps: 20,
    is_chaotic: true,
    ..SimulationInfo::BLANK
};
const PLANETS: SimulationInfo =
    SimulationInfo { tools: &tools::PLANET_TOOLS, default_end: 86_400.0, default_pace: 1000.0, ..GAS };

pub static POLYTROPE: PlanetSimulation =
    PlanetSimulation { kind: SceneKind::Polytrope, info: SimulationInfo { name: "polytrope", ..GAS } };
pub static EVRARD: PlanetSimulation =
    PlanetSimulation { kind: SceneKind::Evrard, info: SimulationInfo { name: "evrard", default_end: 3.0, ..GAS } };
pub static PLANET: PlanetSimulation = PlanetSimulation {
    kind: SceneKind::Planet,
    info: SimulationInfo { name: "planet", params: &params::PLANET, ..PLANETS },
};
pub static IMPACT: PlanetSimulation = PlanetSimulation {
    kind: SceneKind::Impact,
    info: SimulationInfo { name: "impact", params: &params::IMPACT, ..PLANETS },
};

impl Simulation for PlanetSimulation {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        /// The relaxed body, two states, and the sorted copy and lists of neighbours of a stepper and of a probe.
        const BYTES_PER_PARTICLE: f64 = 1500.0;
        scene.size as f64 * BYTES_PER_PARTICLE
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(system::System::new(self.kind, scene, self.kind.build_bodies(scene, task)?)))
    }
}
