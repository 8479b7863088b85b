//! Water: weakly compressible delta-SPH in a closed tank, in 3D and `f32`. `docs/scenes.md` has the equations.

mod clusters;
mod constants;
mod cpu;
mod gpu;
mod measure;
mod pairs;
mod params;
mod setup;
mod state;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Case, Scene, Setup, Simulation, SimulationInfo, Task};

pub struct Water;

static INFO: SimulationInfo = SimulationInfo {
    name: "water",
    items: "particles",
    item: "Particle",
    params: &params::ALL,
    tools: &[],
    input_extensions: &[],
    event_file: None,
    smallest_size: 100,
    default_size: 16_000,
    default_end: 2.0,
    default_pace: 0.5,
    comparison_steps: 100,
    cases: &[
        Case { name: "dam-break", run: validate::dam_break },
        Case { name: "still-tank", run: validate::still_tank },
    ],
};

impl Simulation for Water {
    fn info(&self) -> &'static SimulationInfo {
        &INFO
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        setup::Lattice::of(scene).bytes_needed()
    }

    fn build(&self, scene: &Scene, _: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(setup::Tank::new(scene)?))
    }
}
