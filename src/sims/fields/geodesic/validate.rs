//! Checks geodesic distances against the great circles of a sphere.

use std::f64::consts::PI;

use anyhow::Result;

use super::Geodesic;
use crate::select::Backend;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{build_built_in, positions, solve};
use crate::validation::{Check, Validation, metric};

/// On the unit sphere, the distance is the angle.
pub fn geodesic(_: &Validation) -> Result<Vec<Check>> {
    const SIZE: u64 = 6000;
    let mut checks = Vec::new();
    for (points, name, tolerance) in [("false", "sphere", 0.02), ("true", "sphere of random points", 0.05)] {
        let harness = build_built_in(&Geodesic, SIZE, &[("shape", "sphere"), ("source", "0"), ("points", points)])?;
        let (state, metrics) = solve(&harness)?;
        let positions = positions(&harness);
        let errors = positions
            .iter()
            .zip(field_values(&state, "distance"))
            .map(|(position, &found)| (f64::from(found) - position.angle_between(positions[0])).abs());
        let errors = [
            ("largest error", errors.max_by(f64::total_cmp).unwrap_or(f64::NAN)),
            ("error in the furthest", metric(&metrics, "max_distance") - PI),
        ];
        for (what, error) in errors {
            checks.push(Check::error(
                &format!("{name}, {what}, over pi"),
                Backend::Parallel,
                error / PI,
                tolerance,
                "great circles",
            ));
        }
    }
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sims::fields::validation::built_in_scene;
    use crate::validation::TestHarness;

    #[test]
    fn distances_on_a_sphere_are_its_great_circles() {
        Validation::CPU.assert_passes(geodesic);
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
        let folder = tempfile::tempdir().unwrap();
        let vertices = (0..=3000).map(|x| format!("v {x} 0 0\nv {x} 1 0\n"));
        let faces = (0..3000).map(|x| format!("f {} {} {} {}\n", 2 * x + 1, 2 * x + 3, 2 * x + 4, 2 * x + 2));
        let text = vertices.chain(faces).collect::<String>() + "v 0 5 0\nv 1 5 0\nv 0 6 0\nf -1 -2 -3";
        std::fs::write(folder.path().join("strip.obj"), text).unwrap();
        let mut scene = built_in_scene(&Geodesic, 100, &[]).unwrap();
        scene.set_input(&folder.path().join("strip.obj")).unwrap();
        let (state, metrics) = solve(&TestHarness::build(&scene).unwrap()).unwrap();
        assert!((metric(&metrics, "max_distance") / 3000.0 - 1.0).abs() < 1e-3, "{metrics:?}");
        assert!(field_values(&state, "distance").last().unwrap().is_nan());
    }
}
