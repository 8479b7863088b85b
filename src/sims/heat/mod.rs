//! Heat on a surface: backward Euler steps with the robust Laplacian. `docs/scenes.md` has the method.

mod brush;
mod cpu;
mod gpu;
mod params;
mod setup;
mod solver;
mod sources;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Case, Scene, Setup, Simulation, SimulationInfo, Task};

/// The peak comes while the tufted cover and the Laplacian exist together.
const BYTES_PER_VERTEX: f64 = 900.0;
/// A compact OBJ spends about this on a vertex and its two triangles.
const FILE_BYTES_PER_VERTEX: f64 = 75.0;

pub struct Heat;

static INFO: SimulationInfo = SimulationInfo {
    name: "heat",
    items: "vertices",
    item: "Vertex",
    params: &params::ALL,
    tools: &brush::TOOLS,
    input_extensions: &["obj"],
    input_role: "as a surface for heat",
    input_sets_size: true,
    event_file: None,
    smallest_size: 12,
    default_size: 20_000,
    default_end: 10.0,
    default_pace: 1.0,
    comparison_steps: 100,
    cases: &[Case { name: "heat", run: validate::heat, takes_input: true }],
};

impl Simulation for Heat {
    fn info(&self) -> &'static SimulationInfo {
        &INFO
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        let vertices = match &scene.input {
            // Reading reports a file that is missing.
            Some(path) => std::fs::metadata(path).map_or(0.0, |file| file.len() as f64 / FILE_BYTES_PER_VERTEX),
            None => scene.size as f64,
        };
        vertices * BYTES_PER_VERTEX
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        Ok(Arc::new(setup::HeatedSurface::new(scene, task)?))
    }
}
