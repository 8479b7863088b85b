//! Tests of heat's physics, solvers, initial conditions and brush.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::{Heat, build_with_tolerance, validate};
use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Action, Edit, Goal, Scene, Task, max_relative_difference};
use crate::select::Backend;
use crate::sims::fields::evolving::EvolvingState;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{build_built_in, built_in_scene, positions};
use crate::validation::{TestHarness, Validation};

/// Builds a heat scene on a strip of 4 by 1. `text` is the rest of the scene file, and `files` lie beside it.
fn on_a_strip(text: &str, files: &[(&str, &str)]) -> anyhow::Result<TestHarness> {
    let folder = tempfile::tempdir()?;
    let strip = "v 0 0 0 0 0 0\nv 4 0 0 255 255 255\nv 4 1 0 255 0 0\nv 0 1 0 0 0 0\nf 1 2 3 4";
    for (name, text) in files.iter().chain(&[("strip.obj", strip)]) {
        std::fs::write(folder.path().join(name), text)?;
    }
    let text = format!("simulation = 'heat'\ninput = 'strip.obj'\n{text}");
    TestHarness::build(&Scene::from_toml(&text, &folder.path().join(Path::new("mine.toml")), &[&Heat])?)
}

#[test]
fn heat_is_conserved_bounded_and_decays_at_the_exact_rate() {
    Validation::CPU.assert_passes(validate::heat);
    if let Some(gpu) = gpus().last() {
        Validation::on(gpu).assert_passes(validate::heat);
    }
}

#[test]
fn chebyshev_iterations_agree_with_the_direct_solver() {
    let scene = built_in_scene(&Heat, 2000, &[("shape", "shell"), ("time_step", "0.05"), ("hold", "rim")]).unwrap();
    let harness = TestHarness::build(&scene).unwrap();
    let by_cholesky: TestHarness =
        TestHarness::new(Arc::new(build_with_tolerance(&scene, 0.0, &Task::default()).unwrap()), &scene.params);
    let ends = [&harness, &by_cholesky]
        .map(|harness| harness.run(&Validation::CPU, Backend::Serial, Goal::steps(50)).unwrap().0);
    assert!(harness.metrics(&harness.start)["iterations"].as_u64().unwrap() < 40, "so that the CPU iterates");
    assert!(max_relative_difference(&*harness.setup, &harness.params, &harness.start, &ends[0]) > 0.1);
    assert!(max_relative_difference(&*harness.setup, &harness.params, &ends[0], &ends[1]) < 1e-5);
}

#[test]
fn a_strip_held_at_both_ends_settles_on_a_straight_line() {
    let text = "params = { subdivide = 3, diffusivity = 1, time_step = 2, initial = 'cold' }
        layout.ambient = 20
        layout.held = [{ min = [-1, -1, -1], max = [0, 2, 1], temperature = 20 },
            { min = [4, -1, -1], max = [5, 2, 1], temperature = 100 }]";
    let harness = on_a_strip(text, &[]).unwrap();
    assert_eq!(harness.setup.description().fields[0].range, [20.0, 100.0]);
    let on_gpus = gpus().iter().map(|gpu| harness.run(&Validation::on(gpu), Backend::Gpu, Goal::steps(20)));
    for end in on_gpus.chain([harness.run(&Validation::CPU, Backend::Serial, Goal::steps(20))]) {
        for (position, u) in positions(&harness).iter().zip(field_values(&end.unwrap().0, "u")) {
            assert!((f64::from(*u) - 20.0 - 20.0 * position.x).abs() < 1e-3, "{position} {u}");
        }
    }
}

#[test]
fn heat_starts_from_colours_or_a_table_and_names_what_is_wrong_with_a_region() {
    let start = |text: &str| {
        on_a_strip(text, &[("t.csv", "id;u\n2;-5,5\n1;8")])
            .map(|harness| field_values(&harness.start, "u")[..4].to_vec())
    };
    assert_eq!(start("params.initial = 'colours'").unwrap(), [0.0, 1.0, 0.2126, 0.0]);
    assert_eq!(start("params.initial = 't.csv'\nlayout.ambient = 1").unwrap(), [1.0, 8.0, -5.5, 1.0]);
    for (region, cause) in [
        ("vertices = [4]", "names vertex 4"),
        ("centre = [9, 9, 9], radius = 1", "holds no vertex"),
        ("radius = 1", "needs one of"),
    ] {
        let error = start(&format!("layout.held = [{{ temperature = 1, {region} }}]")).unwrap_err().to_string();
        assert!(error.contains("held region 1") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_source_heats_its_own_vertex_and_by_default_the_largest_part() {
    let mut scene = built_in_scene(&Heat, 2000, &[("source", "123"), ("spot_radius", "0")]).unwrap();
    let harness = TestHarness::build(&scene).unwrap();
    let hot = |harness: &TestHarness| {
        field_values(&harness.start, "u")
            .iter()
            .zip(0..)
            .filter(|(u, _)| **u > 0.0)
            .map(|(_, id)| id)
            .collect::<Vec<_>>()
    };
    assert_eq!(hot(&harness), [123]);
    scene.set("source", "1M").unwrap();
    assert!(
        harness.setup.check_params(&scene.params).unwrap_err().to_string().contains("source 1000000 is not a vertex")
    );

    scene.set("source", "auto").unwrap();
    scene.set("refine", "false").unwrap();
    scene.set_input(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/obj-forms/two-objects.obj"))).unwrap();
    assert!(matches!(hot(&TestHarness::build(&scene).unwrap())[..], [8..16]), "the second box is the larger");
}

#[test]
fn the_brush_heats_the_near_side_under_the_ray_and_can_hold_it_on_every_backend() {
    let harness = build_built_in(&Heat, 2000, &[("shape", "sphere"), ("initial", "cold")]).unwrap();
    let TestHarness { setup, params, start } = &harness;
    let ray = Ray { origin: Vec3::new(0.01, 0.02, 5.0), direction: Vec3::NEG_Z };
    let radius = 0.2;
    let centre = setup.interaction().pick(start, params, ray).unwrap().point;
    assert!(centre.z > 0.0);
    for (tool, is_held) in [(0, false), (2, true)] {
        for mut stepper in harness.steppers() {
            let action = Action { tool, ray, radius, velocity: Vec3::ZERO, seconds: 0.01 };
            stepper.apply(&Edit::Paint(setup.interaction().dab_for_action(&action).unwrap()));
            let painted = stepper.state().wait().unwrap();
            let count = setup.results().element_count(&painted);
            let temperatures = setup.results().elements(&painted, params, 0..count).fields.remove(0).into_f32();
            for (index, temperature) in temperatures.into_iter().enumerate() {
                let position = setup.interaction().drawn_position(&painted, params, index).unwrap_or_default();
                let free = EvolvingState::of(&painted).free[index];
                match position.distance(centre) / radius {
                    ..0.49 => assert_eq!((temperature, free == 0.0), (1.0, is_held)),
                    1.01.. => assert_eq!((temperature, free), (0.0, 1.0)),
                    _ => assert!((0.0..=1.0).contains(&temperature)),
                }
            }
        }
    }
}
