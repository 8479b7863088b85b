//! Helpers for the validation cases and tests of all field simulations.

use anyhow::Result;

use crate::model::{Check, Goal, Lab, Metrics, Rig, Scene, Simulation, State, difference};
use crate::select::Backend;

const COMPARED_STEPS: u64 = 100;
/// The largest difference from the serial backend that passes, as a fraction of the field's range.
const GPU_TOLERANCE: f64 = 1e-4;

/// The built-in scene that is named after `simulation`, at `size` and with `settings` applied.
pub fn built_in_scene(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::built_in(simulation.info().name, &[simulation])?.with(Some(size), settings)
}

/// Builds [`built_in_scene`], ready to run.
pub fn build_built_in(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Rig> {
    Rig::build(&built_in_scene(simulation, size, settings)?)
}

/// Builds `simulation` on the file that validation was given, or else on its built-in shape.
pub fn build_on_input(lab: &Lab, simulation: &'static dyn Simulation, size: u64) -> Result<Rig> {
    let mut scene = built_in_scene(simulation, size, &[])?;
    if let Some(path) = lab.input {
        scene.set_input(path)?;
    }
    Rig::build(&scene)
}

/// The state and the metrics after one step on the CPU.
pub fn solve(rig: &Rig) -> Result<(State, Metrics)> {
    let (state, _) = rig.run(&Lab::CPU, Backend::Parallel, Goal::steps(1))?;
    let metrics = rig.metrics(&state);
    Ok((state, metrics))
}

/// Each element's position in the file.
pub fn positions(Rig { setup, params, start }: &Rig) -> Vec<glam::DVec3> {
    let results = setup.results();
    results.elements(start, params, 0..results.element_count(start)).positions
}

/// Checks that serial and parallel give the same bits, and that the GPU, if it can run the scene, stays close to them.
pub fn backends_agree(lab: &Lab, rig: &Rig) -> Result<Vec<Check>> {
    let (serial, same_bits) = rig.cpus_agree(&rig.start, COMPARED_STEPS)?;
    let mut checks = vec![same_bits];
    if rig.suits_gpu(lab) {
        let (on_gpu, _) = rig.run(lab, Backend::Gpu, Goal::steps(COMPARED_STEPS))?;
        let error = difference(&*rig.setup, &rig.params, &serial, &on_gpu);
        checks.push(Check::error(
            "difference after 100 steps",
            Backend::Gpu,
            error,
            GPU_TOLERANCE,
            "the serial backend",
        ));
    }
    Ok(checks)
}
