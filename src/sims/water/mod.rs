//! Water: weakly compressible delta-SPH in a closed tank, in 3D and `f32`. `docs/water.md` has the equations.
//!
//! The `builder` rounds a scene's `params` and `layout` to a `lattice`. On that it makes `bodies` of the `obstacles` and
//! the `inlets`, adds `outlets` and `waves`, and finds the water's `filling`. The `tank` then holds all that does not
//! change during a run. The time step is in `cpu/stepper.rs`, and again in `gpu/kernels.rs`; both read the same
//! `constants`. `measure` makes the series, `scenery` what is drawn, and `validate` holds the results against
//! experiments and theory.

mod additions;
mod anchors;
mod bodies;
mod builder;
mod clock;
mod constants;
mod cpu;
mod description;
mod field_writer;
mod filling;
mod free_surface;
mod gpu;
mod initial_state;
mod inlets;
mod interaction;
mod lattice;
mod layout;
mod martin_moyce;
mod measure;
mod meshes;
mod motion;
mod obstacles;
mod outlets;
mod params;
mod particle;
mod plausibility;
mod plots;
mod restore;
mod results;
mod rounding;
mod scenery;
mod setup;
mod shapes;
mod state;
mod tank;
#[cfg(test)]
mod tests;
mod tools;
pub(super) mod validate;
mod walls;
mod waves;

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
    tools: &tools::TOOLS,
    input_extensions: crate::formats::model::MESH_EXTENSIONS,
    takes_layout: true,
    input_role: "as an obstacle in the water",
    input_params: &params::INPUT_KEYS,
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
        builder::bytes_needed(scene, &layout, &[])
    }

    /// What moves or flows may not fit a coarse lattice, so such a scene is swapped for a small one that has everything.
    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        let layout = layout::Layout::read(scene)?;
        let has_flow = !layout.inlets.is_empty() || !layout.outlets.is_empty() || layout.waves.is_some();
        if has_flow || layout.obstacles.iter().any(layout::Obstacle::moves) || scene.sizing_param().is_some() {
            *scene = validate::support::busy_scene()?;
        }
        scene.make_small()
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(tank::Tank::new(scene, task)?))
    }
}
