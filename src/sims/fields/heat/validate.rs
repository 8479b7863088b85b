//! Checks heat against conservation, the maximum principle and the exact decay on a sphere, and across backends.

use anyhow::Result;

use super::Heat;
use crate::model::{Check, Goal, Lab, Rig, State};
use crate::sims::fields::field_arrays::{field_values, with_field_values};
use crate::sims::fields::validation::{backends_agree, build_built_in, build_on_input, positions};

const SIZE: u64 = 4000;
const CONSERVATION_STEPS: u64 = 1000;
/// The columns of a row of the series.
const TOTAL: usize = 1;
const MAX: usize = 3;
const MIN: usize = 4;
/// What `f32` and the solver's tolerance may add to the range.
const MAX_OVERSHOOT: f64 = 1e-6;

/// Runs on the file that validation was given, if any, and otherwise on the built-in knot.
pub fn heat(lab: &Lab) -> Result<Vec<Check>> {
    let rig = build_on_input(lab, &Heat, SIZE)?;
    Ok([check_conservation(lab, &rig)?, backends_agree(lab, &rig)?, check_decay_on_sphere(lab)?].concat())
}

/// Checks that the total heat stays the same, and that no temperature leaves the initial range.
pub fn check_conservation(lab: &Lab, rig: &Rig) -> Result<Vec<Check>> {
    let first = rig.setup.results().series_row(&rig.start, &rig.params);
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (_, series) = rig.run(lab, backend, Goal::steps(CONSERVATION_STEPS))?;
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
fn check_decay_on_sphere(lab: &Lab) -> Result<Vec<Check>> {
    const DEGREE: f64 = 3.0;
    const STEPS: u64 = 200;
    /// Copper, on a sphere of radius 1 cm.
    const DIFFUSIVITY: f64 = 1.11e-4;
    const RADIUS: f64 = 0.01;
    let mut rig =
        build_built_in(&Heat, SIZE, &[("shape", "sphere"), ("unit", "cm"), ("diffusivity", &DIFFUSIVITY.to_string())])?;
    let harmonic: Vec<f32> = positions(&rig).iter().map(|point| point.element_product() as f32).collect();
    rig.start = with_field_values(rig.start, "u", &harmonic);

    let amplitude = |state: &State| -> f64 {
        harmonic.iter().zip(field_values(state, "u")).map(|(harmonic, u)| f64::from(harmonic * u)).sum()
    };
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (end, _) = rig.run(lab, backend, Goal::steps(STEPS))?;
        let rate = (amplitude(&rig.start) / amplitude(&end)).ln() / end.time;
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
