//! Checks Hodge against the topology of known shapes, as meshes and as random points.

use anyhow::Result;
use glam::{DVec2, DVec3};

use super::Hodge;
use crate::select::Backend;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{built_in_scene, positions, solve};
use crate::validation::{Check, TestHarness, Validation, metric};

const MESH_SIZE: u64 = 2000;
const CLOUD_SIZE: u64 = 4000;
/// The radius of the circle through the middle of the built-in torus's tube.
const TORUS_RADIUS: f64 = 2.0;

pub fn hodge(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    // The shell is a tube with two open ends.
    for (shape, points, dimension) in [
        ("sphere", false, 0.0),
        ("torus", false, 2.0),
        ("shell", false, 1.0),
        ("sphere", true, 0.0),
        ("torus", true, 2.0),
    ] {
        let backend = if points { validation.fastest_backend() } else { Backend::Parallel };
        let scene = built_in_scene(
            &Hodge,
            if points { CLOUD_SIZE } else { MESH_SIZE },
            &[("shape", shape), ("points", &points.to_string())],
        )?;
        let harness = TestHarness::build_for(&scene, validation, backend)?;
        let (state, metrics) = solve(&harness)?;
        let name = |what: &str| format!("{shape}{}, {what}", if points { " of random points" } else { "" });
        let found = metric(&metrics, "harmonic_dimension");
        checks.push(Check::within(
            &name("harmonic dimension"),
            backend,
            found,
            dimension..=dimension,
            "the first Betti number",
        ));
        if !points {
            checks.push(Check::error(
                &name("overlap of the parts"),
                Backend::Parallel,
                metric(&metrics, "orthogonality"),
                1e-6,
                "Hodge's theorem",
            ));
        } else if shape == "torus" {
            let round_the_ring: fn(DVec3) -> f64 = |point| point.z.atan2(point.x);
            let round_the_tube: fn(DVec3) -> f64 = |point| point.y.atan2(point.x.hypot(point.z) - TORUS_RADIUS);
            for (field, exact) in [("angle_1", round_the_ring), ("angle_2", round_the_tube)] {
                let agreement = agreement(
                    field_values(&state, field),
                    &positions(&harness).into_iter().map(exact).collect::<Vec<_>>(),
                );
                checks.push(Check::within(
                    &name(&format!("{field} against the true one")),
                    backend,
                    agreement,
                    0.95..=1.0,
                    "the torus's own angles",
                ));
            }
        }
    }
    Ok(checks)
}

/// `|mean exp(i (found ± exact))|`, for whichever sense of turning is better.
fn agreement(found: &[f32], exact: &[f64]) -> f64 {
    let sum = |sense: f64| {
        found
            .iter()
            .zip(exact)
            .map(|(&found, exact)| DVec2::from_angle(f64::from(found) + sense * exact))
            .sum::<DVec2>()
    };
    sum(1.0).length().max(sum(-1.0).length()) / exact.len() as f64
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::super::mesh::HodgeDecomposer;
    use super::*;
    use crate::geometry::Shape;
    use crate::numerics::Threads;
    use crate::numerics::eigen::symmetric_eigen;
    use crate::sims::fields::validation::build_built_in;
    use crate::sims::fields::validation::built_in_scene;

    #[test]
    fn meshes_and_clouds_have_their_betti_numbers_and_a_torus_its_angles() {
        Validation::CPU.assert_passes(hodge);
    }

    #[test]
    fn a_dense_torus_still_counts_two_and_a_sparse_one_is_called_uncertain() {
        let metrics = |size| solve(&build_built_in(&Hodge, size, &[("points", "true")]).unwrap()).unwrap().1;
        let dense = metrics(30_000);
        let sparse = metrics(1500);
        assert!(dense["harmonic_dimension"] == 2 && dense["is_certain"] == true, "{dense:?}");
        assert_eq!(sparse["is_certain"], false);
    }

    #[test]
    fn the_harmonic_parts_of_random_fields_span_the_counted_dimension_whatever_the_winding() {
        const FIELDS: usize = 6;
        let mut mesh = Shape::Torus.mesh(600);
        mesh.append(Shape::Shell.mesh(600));
        mesh.append(Shape::Box.mesh(200));
        for triangle in mesh.triangles.iter_mut().step_by(3) {
            triangle.swap(0, 1);
        }
        let decomposer = HodgeDecomposer::new(&mesh, &built_in_scene(&Hodge, 100, &[]).unwrap()).unwrap();
        let harmonic = |seed| decomposer.split(&decomposer.random_field(seed), Threads::One)[2].clone();
        let parts: Vec<_> = (0..FIELDS as u32).map(harmonic).collect();
        let (eigenvalues, _) = symmetric_eigen(
            Mat::from_fn(FIELDS, FIELDS, |a, b| decomposer.inner_product(&parts[a], &parts[b])).as_ref(),
        )
        .unwrap();
        assert_eq!(
            [eigenvalues.iter().filter(|eigenvalue| **eigenvalue > 1e-10).count(), decomposer.dimension],
            [3, 3],
            "{eigenvalues:?}"
        );
    }
}
