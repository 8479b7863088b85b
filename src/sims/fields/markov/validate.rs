//! Checks the chain against an `f64` matrix that is built by brute force, and across backends.

use anyhow::Result;
use glam::DVec3;

use super::Markov;
use crate::model::Goal;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{backends_agree, build_built_in, build_on_input, positions};
use crate::validation::{Check, Validation, metric};

const SIZE: u64 = 5000;
const SMALL_SIZE: u64 = 700;
const NEIGHBOURS: usize = 32;
const STEPS: u64 = 21;

pub fn markov(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = backends_agree(validation, &build_on_input(validation, &Markov, SIZE)?)?;
    let harness = build_built_in(&Markov, SMALL_SIZE, &[])?;
    let t = metric(&harness.metrics(&harness.start), "t");
    let expected =
        brute_force(&positions(&harness), t, field_values(&harness.start, "u").iter().map(|&u| u.into()).collect());
    for &backend in validation.backends {
        let (end, _) = harness.run(validation, backend, Goal::steps(STEPS))?;
        let errors =
            field_values(&end, "u").iter().zip(&expected).map(|(&found, expected)| (f64::from(found) - expected).abs());
        let error = errors.max_by(f64::total_cmp).unwrap_or(f64::NAN);
        checks.push(Check::error("largest error after 21 steps", backend, error, 1e-4, "brute force in f64"));
    }
    Ok(checks)
}

/// Takes [`STEPS`] steps from `u`, with neighbours found by sorting all points.
fn brute_force(points: &[DVec3], t: f64, mut u: Vec<f64>) -> Vec<f64> {
    let row = |point: &DVec3| {
        let mut weights: Vec<(f64, usize)> =
            points.iter().map(|other| (-other.distance_squared(*point) / t).exp()).zip(0..).collect();
        weights.sort_by(|a, b| b.0.total_cmp(&a.0));
        weights.truncate(NEIGHBOURS);
        weights
    };
    let rows: Vec<_> = points.iter().map(row).collect();
    for _ in 0..STEPS {
        let mean = |row: &Vec<(f64, usize)>| {
            row.iter().map(|(weight, other)| weight * u[*other]).sum::<f64>()
                / row.iter().map(|entry| entry.0).sum::<f64>()
        };
        u = rows.iter().map(mean).collect();
    }
    u
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpus;
    use crate::sims::fields::validation::built_in_scene;
    use crate::validation::TestHarness;

    #[test]
    fn the_chain_equals_a_dense_matrix_on_every_backend() {
        Validation::CPU.assert_passes(markov);
        for gpu in gpus() {
            Validation::on(gpu).assert_passes(markov);
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_chain_equals_a_dense_matrix_under_opengl() {
        if let Some(gpu) = &crate::gpu::testing::opengl_gpu() {
            Validation::on(gpu).assert_passes(markov);
        }
    }

    #[test]
    fn ties_duplicate_points_and_any_k_give_the_same_graph_on_the_gpu() {
        let Some(gpu) = gpus().last() else { return };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("grid.xyz");
        // Every point of the grid is there twice.
        std::fs::write(
            &path,
            (0..800).map(|index| format!("{} {} 0\n", index % 20, index / 20 % 20)).collect::<String>(),
        )
        .unwrap();
        for (k, weld) in [("2", "true"), ("7", "true"), ("33", "false"), ("64", "false")] {
            let mut scene = built_in_scene(&Markov, 100, &[("k", k), ("weld", weld)]).unwrap();
            scene.set_input(&path).unwrap();
            let checks = backends_agree(&Validation::on(gpu), &TestHarness::build(&scene).unwrap()).unwrap();
            assert!(checks.len() == 2 && checks.iter().all(Check::passed), "k = {k}: {checks:#?}");
        }
    }
}
