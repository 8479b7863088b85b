//! Checks the modes against the unit sphere's, whose eigenvalues are l (l + 1), each 2l + 1 times.

use anyhow::Result;

use super::Modes;
use crate::select::Backend;
use crate::sims::fields::validation::{backends_agree, build_built_in};
use crate::validation::{Check, Validation};

const SIZE: u64 = 6000;

pub fn modes(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for (points, count, name, tolerance) in
        [("false", "49", "sphere", 0.01), ("true", "16", "sphere of random points", 0.1)]
    {
        let harness = build_built_in(
            &Modes,
            SIZE,
            &[("shape", "sphere"), ("count", count), ("points", points), ("source", "5")],
        )?;
        let values: Vec<f64> = serde_json::from_value(harness.metrics(&harness.start)["eigenvalues"].clone())?;
        let exact =
            (0u32..).flat_map(|degree| std::iter::repeat_n(f64::from(degree * (degree + 1)), 2 * degree as usize + 1));
        let error = values
            .iter()
            .zip(exact)
            .map(|(found, exact)| (found - exact).abs() / exact.max(1.0))
            .max_by(f64::total_cmp);
        let name = format!("{name}, worst of {count} eigenvalues");
        checks.push(Check::error(
            &name,
            Backend::Parallel,
            error.unwrap_or(f64::NAN),
            tolerance,
            "spherical harmonics",
        ));
        if points == "false" {
            checks.extend(backends_agree(validation, &harness)?);
        }
    }
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpus;
    use crate::model::Goal;
    use crate::sims::fields::field_arrays::field_values;
    use crate::sims::fields::validation::positions;

    #[test]
    fn a_sphere_has_its_harmonics_and_the_backends_sum_them_alike() {
        Validation { gpu: gpus().last(), ..Validation::CPU }.assert_passes(modes);
    }

    #[test]
    fn the_first_oscillating_mode_of_a_sphere_is_a_coordinate_and_turns_over_in_half_a_period() {
        // With four modes it is the highest, whose half period is 37.5 steps.
        let harness = build_built_in(&Modes, 1000, &[("shape", "sphere"), ("count", "4")]).unwrap();
        let positions = positions(&harness);
        let start = field_values(&harness.start, "u");
        let axis =
            positions.iter().zip(start).map(|(position, &u)| position * f64::from(u)).sum::<glam::DVec3>().normalize();
        let (later, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(37)).unwrap();
        for ((position, &first), &then) in positions.iter().zip(start).zip(field_values(&later, "u")) {
            assert!((position.dot(axis) - f64::from(first)).abs() < 0.01 && (first + then).abs() < 0.002);
        }
    }
}
