//! Checks heat against conservation, the maximum principle and the exact decay on a sphere, and across backends.

use anyhow::Result;

use super::Heat;
use crate::model::{Goal, State};
use crate::sims::fields::field_arrays::{field_values, with_field_values};
use crate::sims::fields::validation::{backends_agree, build_built_in, build_on_input, positions};
use crate::validation::{Check, TestHarness, Validation};

const SIZE: u64 = 4000;
const CONSERVATION_STEPS: u64 = 1000;
/// The columns of a row of the series.
const TOTAL: usize = 1;
const MAX: usize = 3;
const MIN: usize = 4;
/// What `f32` and the solver's tolerance may add to the range.
const MAX_OVERSHOOT: f64 = 1e-6;

/// Runs on the file that validation was given, if any, and otherwise on the built-in knot.
pub fn heat(validation: &Validation) -> Result<Vec<Check>> {
    let harness = build_on_input(validation, &Heat, SIZE)?;
    Ok([
        check_conservation(validation, &harness)?,
        backends_agree(validation, &harness)?,
        check_decay_on_sphere(validation)?,
    ]
    .concat())
}

/// Checks that the total heat stays the same, and that no temperature leaves the initial range.
pub fn check_conservation(validation: &Validation, harness: &TestHarness) -> Result<Vec<Check>> {
    let first = harness.setup.results().series_row(&harness.start, &harness.params);
    let mut checks = Vec::new();
    for &backend in validation.backends {
        let (_, series) = harness.run(validation, backend, Goal::steps(CONSERVATION_STEPS))?;
        let worst = |error: &dyn Fn(&[f64]) -> f64| {
            series.rows().iter().map(|row| error(row)).max_by(f64::total_cmp).unwrap_or(f64::NAN)
        };
        let drift = worst(&|row| (row[TOTAL] / first[TOTAL] - 1.0).abs());
        let overshoot = worst(&|row| (row[MAX] - first[MAX]).max(first[MIN] - row[MIN]).max(0.0));
        checks.extend([
            Check::error("drift of the total over 1,000 steps", backend, drift, 1e-4, "conservation of heat"),
            Check::error("overshoot of the initial range", backend, overshoot, MAX_OVERSHOOT, "the maximum principle"),
        ]);
    }
    Ok(checks)
}

/// On a sphere of radius R, a harmonic of degree l decays at the diffusivity times l (l + 1) / R².
fn check_decay_on_sphere(validation: &Validation) -> Result<Vec<Check>> {
    const DEGREE: f64 = 3.0;
    const STEPS: u64 = 200;
    /// Copper, on a sphere of radius 1 cm.
    const DIFFUSIVITY: f64 = 1.11e-4;
    const RADIUS: f64 = 0.01;
    let mut harness = build_built_in(
        &Heat,
        SIZE,
        &[("shape", "sphere"), ("body", "surface"), ("unit", "cm"), ("diffusivity", &DIFFUSIVITY.to_string())],
    )?;
    let harmonic: Vec<f32> = positions(&harness).iter().map(|point| point.element_product() as f32).collect();
    harness.start = with_field_values(harness.start, "u", &harmonic);

    let amplitude = |state: &State| -> f64 {
        harmonic.iter().zip(field_values(state, "u")).map(|(harmonic, u)| f64::from(harmonic * u)).sum()
    };
    let mut checks = Vec::new();
    for &backend in validation.backends {
        let (end, _) = harness.run(validation, backend, Goal::steps(STEPS))?;
        let rate = (amplitude(&harness.start) / amplitude(&end)).ln() / end.time;
        let error = rate / (DIFFUSIVITY * DEGREE * (DEGREE + 1.0) / (RADIUS * RADIUS)) - 1.0;
        checks.push(Check::error(
            "error in a spherical harmonic's decay rate",
            backend,
            error,
            0.02,
            "the exact solution",
        ));
    }
    Ok(checks)
}
