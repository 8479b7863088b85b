//! The worked example's validation case.

use anyhow::Result;

use super::{Growth, GrowthState, RATE};
use crate::model::{Goal, Scene, max_relative_difference};
use crate::select::Backend;
use crate::validation::{Case, Check, TestHarness, Validation, largest_error};

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[Case::new("growth", logistic_curve)];

const STEPS: u64 = 2000;
/// Euler's error is of the order of the rate times the time step.
pub(super) const TOLERANCE: f64 = 3e-3;
/// A GPU may fuse a multiplication with an addition, and so round otherwise.
const GPU_TOLERANCE: f64 = 1e-5;

/// The solution of the logistic equation from `start`, once the rate times the time has reached `exponent`.
pub(super) fn exact(start: f64, exponent: f64) -> f64 {
    1.0 / (1.0 + (1.0 / start - 1.0) * (-exponent).exp())
}

/// A scene with several chunks of colonies, so that the parallel backend has work to share.
pub(super) fn scene() -> Result<Scene> {
    Scene::from_toml("simulation = 'growth'\nsize = 20000", "growth.toml".as_ref(), &[&Growth])
}

/// Holds the backends that were asked for against the exact solution, and every backend against serial.
fn logistic_curve(validation: &Validation) -> Result<Vec<Check>> {
    let harness = TestHarness::build(&scene()?)?;
    let mut checks = validation.on_each(|backend| {
        let (end, _) = harness.run(validation, backend, Goal::steps(STEPS))?;
        let exponent = f64::from(harness.params.get(RATE)) * end.time;
        let pairs = GrowthState::of(&harness.start).u.iter().zip(GrowthState::of(&end).u);
        let error = largest_error(pairs.map(|(&start, &found)| f64::from(found) - exact(start.into(), exponent)));
        Ok(vec![Check::error("cover", backend, error, TOLERANCE, "the logistic curve")])
    })?;

    let (serial, same_bits) = harness.cpus_agree(&harness.start, STEPS)?;
    checks.push(same_bits);
    if harness.suits_gpu(validation) {
        let (on_gpu, _) = harness.run(validation, Backend::Gpu, Goal::steps(STEPS))?;
        let difference = max_relative_difference(&*harness.setup, &harness.params, &serial, &on_gpu);
        checks.push(Check::error(
            "difference from serial",
            Backend::Gpu,
            difference,
            GPU_TOLERANCE,
            "the serial backend",
        ));
    }
    Ok(checks)
}
