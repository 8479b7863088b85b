//! Checks geodesic distances against the great circles of a sphere.

use std::f64::consts::PI;

use anyhow::Result;
use glam::DVec3;

use super::Geodesic;
use crate::model::{Goal, max_relative_difference};
use crate::select::Backend;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{build_built_in, positions, solve};
use crate::validation::{Check, Validation, largest_error, metric};

/// On the unit sphere, the distance is the angle.
pub fn geodesic(validation: &Validation) -> Result<Vec<Check>> {
    const SIZE: u64 = 6000;
    const TARGET: usize = 3000;
    let mut checks = Vec::new();
    for (points, sources, name, tolerance) in [
        ("false", &[0][..], "sphere", 0.02),
        ("false", &[0, 1700, 5000], "sphere, three sources", 0.01),
        ("true", &[0], "sphere of random points", 0.05),
    ] {
        let listed = format!("{sources:?}");
        let settings = [("shape", "sphere"), ("sources", &listed), ("target", &TARGET.to_string()), ("points", points)];
        let harness = build_built_in(&Geodesic, SIZE, &settings)?;
        let positions = positions(&harness);
        let to_nearest = |position: &DVec3| {
            sources.iter().map(|&source| position.angle_between(positions[source])).fold(PI, f64::min)
        };
        let exact: Vec<f64> = positions.iter().map(to_nearest).collect();

        let (on_cpu, _) = solve(&harness)?;
        for &backend in validation.backends {
            let (state, _) = harness.run(validation, backend, Goal::steps(1))?;
            let metrics = harness.metrics(&state);
            let errors =
                field_values(&state, "distance").iter().zip(&exact).map(|(&found, exact)| f64::from(found) - exact);
            for (what, error) in [
                ("largest error", largest_error(errors)),
                ("error in the furthest", metric(&metrics, "max_distance") - exact.iter().copied().fold(0.0, f64::max)),
                ("error in a path's length", metric(&metrics, "path_length") - exact[TARGET]),
            ] {
                checks.push(Check::error(
                    &format!("{name}, {what}, over pi"),
                    backend,
                    error / PI,
                    tolerance,
                    "great circles",
                ));
            }
            if backend == Backend::Gpu {
                let difference = max_relative_difference(&*harness.setup, &harness.params, &on_cpu, &state);
                checks.push(Check::error(&format!("{name}, difference"), backend, difference, 1e-4, "the CPU"));
            }
        }
    }
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpus;
    use crate::sims::fields::validation::built_in_scene;
    use crate::validation::TestHarness;

    #[test]
    fn distances_on_a_sphere_are_its_great_circles() {
        Validation::CPU.assert_passes(geodesic);
        if let Some(gpu) = gpus().last() {
            Validation::on(gpu).assert_passes(geodesic);
        }
    }

    #[test]
    fn distances_hold_along_curves_across_scan_lines_and_beside_an_outlier() {
        let scan_lines = |lines: u32, points_per_line: u32| -> Vec<[f64; 2]> {
            (0..=lines)
                .flat_map(|line| {
                    (0..=points_per_line).map(move |step| {
                        [f64::from(step) / f64::from(points_per_line), f64::from(line) / f64::from(lines)]
                    })
                })
                .collect()
        };
        let circle =
            (0..400).map(|step| glam::DVec2::from_angle(std::f64::consts::TAU * f64::from(step) / 400.0).to_array());
        let cases = [
            ((0..=300).map(|x| [f64::from(x), 0.0]).collect(), 300.0),
            (circle.collect(), PI),
            (scan_lines(20, 500), 2f64.sqrt()),
            (scan_lines(20, 280), 2f64.sqrt()),
            ([scan_lines(40, 40), vec![[-9999.0; 2]]].concat(), 2f64.sqrt()),
        ];
        let file = tempfile::Builder::new().suffix(".xyz").tempfile().unwrap();
        for (points, expected) in cases {
            std::fs::write(&file, points.iter().map(|[x, y]| format!("{x} {y} 0\n")).collect::<String>()).unwrap();
            let mut scene = built_in_scene(&Geodesic, 100, &[]).unwrap();
            scene.set_input(file.path()).unwrap();
            let found = metric(&solve(&TestHarness::build(&scene).unwrap()).unwrap().1, "max_distance");
            assert!((found / expected - 1.0).abs() < 0.04, "{} points: {found}", points.len());
        }
    }

    #[test]
    fn a_strip_thousands_of_edges_long_does_not_underflow_and_another_part_has_no_distance() {
        // The GPU's iterations grow with the square of the length, so it takes a shorter, coarser strip.
        assert_strip_is_measured(3000, "true", None);
        assert_strip_is_measured(800, "false", gpus().last());
    }

    fn assert_strip_is_measured(length: u32, refines: &str, gpu: Option<&crate::gpu::Gpu>) {
        let folder = tempfile::tempdir().unwrap();
        let vertices = (0..=length).map(|x| format!("v {x} 0 0\nv {x} 1 0\n"));
        let faces = (0..length).map(|x| format!("f {} {} {} {}\n", 2 * x + 1, 2 * x + 3, 2 * x + 4, 2 * x + 2));
        let text = vertices.chain(faces).collect::<String>() + "v 0 5 0\nv 1 5 0\nv 0 6 0\nf -1 -2 -3";
        std::fs::write(folder.path().join("strip.obj"), text).unwrap();
        let mut scene = built_in_scene(&Geodesic, 100, &[]).unwrap();
        scene.set_input(&folder.path().join("strip.obj")).unwrap();
        scene.set("refine", refines).unwrap();
        let harness = TestHarness::build(&scene).unwrap();
        let (state, metrics) = solve(&harness).unwrap();
        if let Some(gpu) = gpu {
            let (on_gpu, _) = harness.run(&Validation::on(gpu), Backend::Gpu, Goal::steps(1)).unwrap();
            assert!(max_relative_difference(&*harness.setup, &harness.params, &state, &on_gpu) < 1e-4);
        }
        assert!((metric(&metrics, "max_distance") / f64::from(length) - 1.0).abs() < 1e-3, "{metrics:?}");
        assert!(field_values(&state, "distance").last().unwrap().is_nan());
    }
}
