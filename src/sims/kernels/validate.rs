//! Checking a kernel against `f64` on the host. Each kernel's own file lists its settings and its tolerances.

use anyhow::Result;

use crate::model::{Goal, Scene, Simulation};
use crate::select::Backend;
use crate::validation::{Check, TestHarness, Validation, largest_error, metric};

const SOURCE: &str = "f64 on the host";
const STEPS: u64 = 2;

/// The largest `max_error` metric that passes, on each kind of backend.
#[derive(Clone, Copy)]
pub struct Tolerances {
    pub cpu: f64,
    pub gpu: f64,
}

/// Runs `simulation` with each of `settings`, a list such as `n=37 batch=9`.
///
/// Returns a check called `name` of the worst error on the parallel backend, another for the GPU if there is one, and a
/// check that the serial and the parallel backend give the same bits.
pub fn check_against_f64(
    validation: &Validation,
    simulation: &'static dyn Simulation,
    name: &str,
    settings: &[impl AsRef<str>],
    tolerances: Tolerances,
) -> Result<Vec<Check>> {
    let mut checks = vec![Check::error(name, Backend::Parallel, 0.0, tolerances.cpu, SOURCE)];
    if validation.gpu.is_some() {
        checks.push(Check::error(name, Backend::Gpu, 0.0, tolerances.gpu, SOURCE));
    }

    let mut same_bits_checks = Vec::new();
    for assignments in settings {
        let harness = TestHarness::build(&scene_with(simulation, assignments.as_ref())?)?;
        for check in &mut checks {
            let (end, _) = harness.run(validation, check.backend, Goal::steps(STEPS))?;
            check.measured = largest_error([check.measured, metric(&harness.metrics(&end), "max_error")].into_iter());
        }
        let (_, same_bits) = harness.cpus_agree(&harness.start, STEPS)?;
        same_bits_checks.push(same_bits);
    }

    if let Some(worst) = same_bits_checks.into_iter().max_by(|a, b| a.measured.total_cmp(&b.measured)) {
        checks.push(worst);
    }
    Ok(checks)
}

/// The built-in scene of `simulation`, changed by `assignments` of the form `key=value`, with spaces between them.
fn scene_with(simulation: &'static dyn Simulation, assignments: &str) -> Result<Scene> {
    let mut scene = Scene::built_in(simulation.info().name, &[simulation])?;
    for (key, value) in assignments.split(' ').filter_map(|assignment| assignment.split_once('=')) {
        scene.set(key, value)?;
    }
    Ok(scene)
}

/// Asserts that a validation case passes with no GPU, and with each of the test GPUs.
#[cfg(test)]
pub fn assert_passes_on_every_backend(case: fn(&Validation) -> Result<Vec<Check>>) {
    Validation::CPU.assert_passes(case);
    for gpu in crate::gpu::testing::gpus() {
        Validation::on(gpu).assert_passes(case);
    }
}
