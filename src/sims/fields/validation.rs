//! Helpers for the validation cases and tests of all field simulations.

use anyhow::Result;

use crate::model::{Goal, Metrics, Scene, Simulation, State, max_relative_difference};
use crate::select::Backend;
use crate::validation::{Check, TestHarness, Validation};

const COMPARED_STEPS: u64 = 100;
/// The largest difference from the serial backend that passes, as a fraction of the field's range.
const GPU_TOLERANCE: f64 = 1e-4;

/// The built-in scene that is named after `simulation`, at `size` and with `settings` applied.
pub fn built_in_scene(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::built_in(simulation.info().name, &[simulation])?.with(Some(size), settings)
}

/// Builds [`built_in_scene`], ready to run.
pub fn build_built_in(
    simulation: &'static dyn Simulation,
    size: u64,
    settings: &[(&str, &str)],
) -> Result<TestHarness> {
    TestHarness::build(&built_in_scene(simulation, size, settings)?)
}

/// Builds `simulation` on the file that validation was given, or else on its built-in shape.
pub fn build_on_input(validation: &Validation, simulation: &'static dyn Simulation, size: u64) -> Result<TestHarness> {
    let mut scene = built_in_scene(simulation, size, &[])?;
    if let Some(path) = validation.input {
        scene.set_input(path)?;
    }
    TestHarness::build(&scene)
}

/// The state and the metrics after one step on the CPU.
pub fn solve(harness: &TestHarness) -> Result<(State, Metrics)> {
    let (state, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(1))?;
    let metrics = harness.metrics(&state);
    Ok((state, metrics))
}

/// Each element's position in the file.
pub fn positions(TestHarness { setup, params, start }: &TestHarness) -> Vec<glam::DVec3> {
    let results = setup.results();
    results.elements(start, params, 0..results.element_count(start)).positions
}

/// Checks that serial and parallel give the same bits, and that the GPU, if it can run the scene, stays close to them.
pub fn backends_agree(validation: &Validation, harness: &TestHarness) -> Result<Vec<Check>> {
    let (serial, same_bits) = harness.cpus_agree(&harness.start, COMPARED_STEPS)?;
    let mut checks = vec![same_bits];
    if harness.suits_gpu(validation) {
        let (on_gpu, _) = harness.run(validation, Backend::Gpu, Goal::steps(COMPARED_STEPS))?;
        let error = max_relative_difference(&*harness.setup, &harness.params, &serial, &on_gpu);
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
