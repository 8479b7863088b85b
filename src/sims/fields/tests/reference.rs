//! Tests on public meshes and clouds, against values from libigl and robust_laplacian.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::gpu::testing::{gpus, test_data};
use crate::model::{Goal, Scene, Simulation, Task};
use crate::select::Backend;
use crate::sims::fields::heat::validate::check_conservation;
use crate::sims::fields::validation::{backends_agree, built_in_scene, solve};
use crate::sims::fields::{Geodesic, Heat, Hodge, Modes};
use crate::validation::{Check, TestHarness, Validation, metric};

/// A row of `reference.csv`.
struct Reference {
    path: PathBuf,
    cells: HashMap<String, String>,
}

impl Reference {
    fn all() -> Vec<Self> {
        let Some(folder) = test_data().map(|data| data.join("meshes")) else { return Vec::new() };
        let row = |cells: HashMap<String, String>| Self { path: folder.join(&cells["file"]), cells };
        csv::Reader::from_path(folder.join("reference.csv"))
            .unwrap()
            .deserialize()
            .map(|cells| row(cells.unwrap()))
            .collect()
    }

    fn number(&self, column: &str) -> Option<f64> {
        self.cells[column].parse().ok()
    }

    fn scene(&self, simulation: &'static dyn Simulation, settings: &[(&str, &str)]) -> Scene {
        let mut scene = on_file(simulation, &self.path, settings);
        scene.set("weld", &(self.cells["mode"] != "indexed").to_string()).unwrap();
        // The references weld only equal positions, and this file has cracks.
        if self.path.ends_with("assimp-regr01.obj") {
            scene.set("crack_tolerance", "0").unwrap();
        }
        scene
    }
}

fn on_file(simulation: &'static dyn Simulation, path: &Path, settings: &[(&str, &str)]) -> Scene {
    let mut scene = built_in_scene(simulation, 100, settings).unwrap();
    scene.set_input(path).unwrap();
    scene
}

#[test]
fn every_file_has_the_reference_counts_and_area() {
    for row in Reference::all() {
        let report = Heat.inspect(&row.scene(&Heat, &[]), &Task::default()).unwrap();
        let is_cloud = row.cells["mode"] == "points";
        let counts = [
            "file_vertices",
            "vertices",
            "triangles",
            "components",
            "boundary_loops",
            "nonmanifold_edges",
            "nonmanifold_vertices",
            "genus",
        ];
        for key in counts.into_iter().filter(|key| !is_cloud || row.number(key).is_some()) {
            assert_eq!(report[key].as_f64(), row.number(key), "{key} of {:?}", row.cells);
        }
        assert_eq!(
            report["orientable"],
            json!(row.cells["orientable"].to_lowercase().parse::<bool>().ok()),
            "{:?}",
            row.path
        );
        let error = row.number("area").map_or(0.0, |area| metric(&report, "area") / area - 1.0);
        // A cloud's area depends on how its tangent planes are fitted, and the reference's lean towards its origin.
        assert!(error.abs() < if is_cloud { 0.1 } else { 1e-3 }, "{:?}: {error}", row.path);
    }
}

#[test]
fn parts_from_cad_tools_are_closed_and_have_trimeshs_counts() {
    let Some(folder) = test_data().map(|data| data.join("cad")) else { return };
    for (file, vertices, genus) in [("angle_block.STL", 352, 1), ("featuretype.STL", 1722, 9), ("cylinder.stl", 210, 0)]
    {
        let report = Heat.inspect(&on_file(&Heat, &folder.join(file), &[]), &Task::default()).unwrap();
        let found = ["vertices", "genus", "boundary_loops", "components"].map(|key| report[key].as_u64());
        assert_eq!(found, [vertices, genus, 0, 1].map(Some), "{file}");
    }
}

#[test]
fn every_file_conserves_heat() {
    for row in Reference::all() {
        let harness = TestHarness::build(&on_file(&Heat, &row.path, &[])).unwrap();
        // The largest take too long over 1,000 steps, so they only start.
        if harness.setup.description().size > 12_000 {
            let (_, series) = harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(10)).unwrap();
            assert!((series.rows()[9][1] / series.rows()[0][1] - 1.0).abs() < 1e-5, "{:?}", row.path);
            continue;
        }
        let mut checks = check_conservation(&Validation::CPU, &harness).unwrap();
        if row.path.ends_with("spot.obj") {
            checks.extend(backends_agree(&Validation { gpu: gpus().first(), ..Validation::CPU }, &harness).unwrap());
        }
        assert!(checks.iter().all(Check::passed), "{:?}: {checks:#?}", row.path);
    }
}

#[test]
fn the_ten_lowest_eigenvalues_are_the_references() {
    for row in Reference::all().iter().filter(|row| row.number("vertices") >= Some(700.0)) {
        let harness = TestHarness::build(&row.scene(&Modes, &[("count", "10"), ("refine", "false")])).unwrap();
        let found: Vec<f64> = serde_json::from_value(harness.metrics(&harness.start)["eigenvalues"].clone()).unwrap();
        let expected: Vec<f64> = row.cells["eig_robust"].split(' ').map(|value| value.parse().unwrap()).collect();
        let tolerance = if row.cells["mode"] == "points" { 0.1 } else { 0.01 };
        let agree = found
            .iter()
            .zip(&expected)
            .all(|(found, expected)| (found - expected).abs() < tolerance * expected.abs() + 1e-8);
        assert!(agree && found.len() == 10, "{:?}: {found:?} {expected:?}", row.path);
    }
}

#[test]
fn the_furthest_distance_is_the_exact_one_within_five_percent() {
    for row in Reference::all()
        .iter()
        .filter(|row| row.cells["exact_trusted"] == "True" && row.number("vertices") >= Some(2400.0))
    {
        let (_, metrics) =
            solve(&TestHarness::build(&row.scene(&Geodesic, &[("source", &row.cells["source_vertex"])])).unwrap())
                .unwrap();
        assert!(
            (metric(&metrics, "max_distance") / row.number("exact_max").unwrap() - 1.0).abs() < 0.05,
            "{:?}: {metrics:?}",
            row.path
        );
    }
}

#[test]
fn hodge_counts_the_handles_of_a_manifold_and_explains_any_other_mesh() {
    for row in
        Reference::all().iter().filter(|row| row.cells["mode"] != "points" && row.number("vertices") < Some(12_000.0))
    {
        match (TestHarness::build(&row.scene(&Hodge, &[])), row.number("genus")) {
            (Ok(harness), Some(genus)) => {
                let (_, metrics) = solve(&harness).unwrap();
                let from_holes = metric(&metrics, "harmonic_dimension") - 2.0 * genus;
                assert!(
                    (0.0..row.number("boundary_loops").unwrap().max(1.0)).contains(&from_holes),
                    "{:?}: {metrics:?}",
                    row.path
                );
                assert!(metric(&metrics, "orthogonality") < 1e-6, "{:?}: {metrics:?}", row.path);
            }
            (Err(error), None) => assert!(error.to_string().contains("no Hodge decomposition: it is non-"), "{error}"),
            (result, _) => panic!("{:?}: {:?}", row.path, result.err()),
        }
    }
}
