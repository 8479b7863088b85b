//! Water: weakly compressible delta-SPH in a closed tank, in 3D and `f32`. `docs/water.md` has the equations.

mod clusters;
mod constants;
mod cpu;
mod gauge;
#[cfg(test)]
mod geometry_tests;
mod gpu;
mod kernels;
mod kleefsman;
mod layout;
mod measure;
mod motion;
mod obstacles;
mod outline;
mod paddle;
mod pairs;
mod params;
mod rounding;
mod sensor;
mod setup;
mod state;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{AS_STORED, Case, Scene, Setup, Simulation, SimulationInfo, Task};

pub struct Water;

static INFO: SimulationInfo = SimulationInfo {
    name: "water",
    family: "Water",
    items: "particles",
    item: "Particle",
    params: &params::ALL,
    format_1_params: &[(AS_STORED.key, "true")],
    tools: &paddle::TOOLS,
    input_extensions: crate::formats::model::MESH_EXTENSIONS,
    takes_layout: true,
    input_role: "as an obstacle in the water",
    smallest_size: 100,
    default_size: 16_000,
    default_end: 2.0,
    default_pace: 0.5,
    comparison_steps: 100,
    cases: &[
        Case::new("dam-break", validate::dam_break),
        Case::new("impacts", validate::impacts),
        Case::new("still-tank", validate::still_tank),
        Case::new("slosh", validate::slosh),
        Case::new("kleefsman", kleefsman::validate),
        Case { name: "obstacle", run: validate::obstacle, takes_input: true },
    ],
    ..SimulationInfo::BLANK
};

impl Simulation for Water {
    fn info(&self) -> &'static SimulationInfo {
        &INFO
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        // Building reports a layout that is wrong.
        layout::Lattice::new(scene, &layout::Layout::of(scene).unwrap_or_default()).bytes_needed()
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(setup::Tank::new(scene, task)?))
    }
}
