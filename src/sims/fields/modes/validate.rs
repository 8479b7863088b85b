//! Checks the modes against the unit sphere's, whose eigenvalues are l (l + 1), each 2l + 1 times.

use anyhow::{Result, ensure};

use super::Modes;
use crate::model::max_relative_difference;
use crate::select::Backend;
use crate::sims::fields::validation::{backends_agree, build_built_in, built_in_scene};
use crate::validation::{Check, TestHarness, Validation, largest_error};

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
    if validation.gpu.is_some() {
        checks.extend(check_gpu_eigensolver(validation)?);
    }
    Ok(checks)
}

fn check_gpu_eigensolver(validation: &Validation) -> Result<Vec<Check>> {
    let scene = built_in_scene(&Modes, 3000, &[("count", "24"), ("source", "5")])?;
    let on_cpu = TestHarness::build_for(&scene, validation, Backend::Serial)?;
    let on_gpu = TestHarness::build_for(&scene, validation, Backend::Gpu)?;
    let [cpu_metrics, gpu_metrics] = [&on_cpu, &on_gpu].map(|harness| harness.metrics(&harness.start));
    ensure!(gpu_metrics["eigensolver"] == "gpu", "{}", on_gpu.setup.description().input.notes.join(" "));

    let expected: Vec<f64> = serde_json::from_value(cpu_metrics["eigenvalues"].clone())?;
    let found: Vec<f64> = serde_json::from_value(gpu_metrics["eigenvalues"].clone())?;
    let value_error =
        largest_error(found.iter().zip(&expected).skip(1).map(|(found, expected)| found / expected - 1.0));
    let shape_error = max_relative_difference(&*on_cpu.setup, &on_cpu.params, &on_cpu.start, &on_gpu.start);
    Ok(vec![
        Check::error("torus, worst of 24 eigenvalues", Backend::Gpu, value_error, 1e-3, "the CPU's eigensolver"),
        Check::error("torus, a sum of its modes", Backend::Gpu, shape_error, 1e-3, "the CPU's eigensolver"),
    ])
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
