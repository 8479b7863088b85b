//! Water: weakly compressible delta-SPH in a closed tank, in 3D and `f32`. `docs/water.md` has the equations.
//!
//! A scene's `params` and `layout` are rounded to a `lattice`, on which the `obstacles` and the `initial_state` are
//! built. The `tank` holds all that does not change during a run. The time step is in `cpu/stepper.rs`, and again in
//! `gpu/kernels.rs`; both read the same `constants`. `measure` makes the series, and `validate` holds the results
//! against experiments and theory.

mod clock;
mod constants;
mod cpu;
mod description;
mod gpu;
mod initial_state;
mod interaction;
mod lattice;
mod layout;
mod martin_moyce;
mod measure;
mod motion;
mod obstacles;
mod paddle;
mod params;
mod particle;
mod restore;
mod results;
mod rounding;
mod setup;
mod state;
mod tank;
#[cfg(test)]
mod tests;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::shared_params::AS_STORED;
use crate::model::{Scene, Setup, Simulation, SimulationInfo, Task};

pub struct Water;

static INFO: SimulationInfo = SimulationInfo {
    name: "water",
    family: "Water",
    items: "particles",
    item: "Particle",
    params: &params::ALL,
    format_1_params: &[(AS_STORED.key(), "true")],
    tools: &paddle::TOOLS,
    input_extensions: crate::formats::model::MESH_EXTENSIONS,
    takes_layout: true,
    input_role: "as an obstacle in the water",
    min_size: 100,
    default_size: 16_000,
    default_end: 2.0,
    default_pace: 0.5,
    comparison_steps: 100,
    is_chaotic: true,
    ..SimulationInfo::BLANK
};

impl Simulation for Water {
    fn info(&self) -> &'static SimulationInfo {
        &INFO
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        // A layout with a mistake is reported when the scene is built.
        let layout = layout::Layout::read(scene).unwrap_or_default();
        lattice::Lattice::new(scene, &layout).bytes_needed()
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(tank::Tank::new(scene, task)?))
    }
}
