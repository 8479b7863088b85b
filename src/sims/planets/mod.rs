//! Stars and planets: compressible SPH with self-gravity, in 3D and `f32`. `docs/planets.md` has the equations.

mod body;
mod constants;
mod cpu;
mod density;
mod force;
mod gpu;
mod gravity;
mod kernels;
mod lanes;
mod material;
mod measure;
mod outline;
mod params;
mod profile;
mod scenes;
mod setup;
mod solver;
mod state;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod units;
mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Case, Scene, Setup, Simulation, SimulationInfo, Task};
use scenes::Kind;

/// One of the four scenes.
pub struct Bodies {
    kind: Kind,
    info: SimulationInfo,
}

const GAS: SimulationInfo = SimulationInfo {
    family: "Planets",
    items: "particles",
    item: "Particle",
    params: &params::GAS,
    tools: &tools::FOR_GAS,
    smallest_size: 200,
    default_size: 20_000,
    default_end: 10.0,
    default_pace: 0.5,
    comparison_steps: 20,
    ..SimulationInfo::BLANK
};
const ROCK: SimulationInfo =
    SimulationInfo { tools: &tools::FOR_ROCK, default_end: 86_400.0, default_pace: 1000.0, ..GAS };

pub static POLYTROPE: Bodies = Bodies {
    kind: Kind::Polytrope,
    info: SimulationInfo {
        name: "polytrope",
        cases: &[Case::new("gravity", validate::gravity), Case::new("polytrope", validate::polytrope)],
        ..GAS
    },
};
pub static EVRARD: Bodies = Bodies {
    kind: Kind::Evrard,
    info: SimulationInfo { name: "evrard", default_end: 3.0, cases: &[Case::new("evrard", validate::evrard)], ..GAS },
};
pub static PLANET: Bodies = Bodies {
    kind: Kind::Planet,
    info: SimulationInfo {
        name: "planet",
        params: &params::PLANET,
        cases: &[Case::new("planet", validate::planet), Case::new("conduction", validate::conduction)],
        ..ROCK
    },
};
pub static IMPACT: Bodies = Bodies {
    kind: Kind::Impact,
    info: SimulationInfo {
        name: "impact",
        params: &params::IMPACT,
        cases: &[Case::new("impact", validate::impact)],
        ..ROCK
    },
};

impl Simulation for Bodies {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        /// The relaxed body, two states, and the sorted copy and lists of neighbours of a stepper and of a probe.
        const BYTES_PER_PARTICLE: f64 = 1500.0;
        scene.size as f64 * BYTES_PER_PARTICLE
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(setup::System::new(self.kind, scene, self.kind.cast(scene, task)?)))
    }
}
