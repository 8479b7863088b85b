//! What must hold for every simulation's shaders on devices unlike the one at hand.

use super::{SIMULATIONS, built_in_scenes};
use crate::gpu::testing::{POISONS_WORKGROUP_MEMORY, fresh_gpu, gpus, unused_workgroup_programs};
use crate::gpu::{count_traffic, with_slowdown};
use crate::model::{Goal, Scene, Task};
use crate::operations::eigh::eigenpairs;
use crate::select::Backend;
use crate::validation::{TestHarness, Validation};

/// A device so slow that the lightest dispatch is cut into three parts.
const CRAWLING: f64 = 1.5e6;

/// Small forms of the built-in scenes, and of the settings that bring in other shaders.
fn small_scenes() -> Vec<Scene> {
    let mut scenes = built_in_scenes().unwrap();
    let variants: [(&str, &[(&str, &str)]); 4] = [
        ("polytrope", &[("gravity", "direct")]),
        ("vector", &[("op", "sum")]),
        ("matmul", &[("n", "128"), ("batch", "36")]),
        ("eigh", &[("n", "33")]),
    ];
    for (name, settings) in variants {
        scenes.push(Scene::built_in(name, SIMULATIONS).unwrap().with(None, settings).unwrap());
    }
    for scene in &mut scenes {
        scene.simulation.shrink(scene).unwrap();
    }
    scenes
}

#[test]
fn neither_rubbish_in_workgroup_memory_nor_cutting_every_dispatch_changes_a_result() {
    let Some(harsh_gpu) = fresh_gpu() else { return };
    for scene in small_scenes() {
        let harness = TestHarness::build(&scene).unwrap();
        if !harness.suits_gpu(&Validation::on(&harsh_gpu)) {
            continue;
        }
        // Water and the fields take a sample for their series only every few steps.
        let steps = if matches!(scene.name.as_str(), "obstacle" | "heat") { 30 } else { 2 };
        let run = |gpu, slowdown| {
            let run = || harness.run(&Validation::on(gpu), Backend::Gpu, Goal::steps(steps)).unwrap();
            count_traffic(false, || with_slowdown(Some(slowdown), run))
        };

        let ((state, series), plain_traffic) = run(&gpus()[0], 0.0);
        POISONS_WORKGROUP_MEMORY.set(true);
        let ((harsh_state, harsh_series), harsh_traffic) = run(&harsh_gpu, CRAWLING);
        POISONS_WORKGROUP_MEMORY.set(false);
        assert!(harsh_state == state && harsh_series == series, "{}", scene.name);
        // Distances are solved in a future, which keeps the count of its submissions to itself.
        assert!(scene.name == "geodesic" || harsh_traffic.submits > plain_traffic.submits, "{}", scene.name);
    }

    let matrices: Vec<f64> =
        (0..3 * 49).map(|entry| f64::from(entry % 49 / 7 * (entry % 7) + entry / 49).sin()).collect();
    let solve = |gpu| eigenpairs(&matrices, 7, Some(gpu), &Task::default()).unwrap().vectors;
    let vectors = solve(&gpus()[0]);
    POISONS_WORKGROUP_MEMORY.set(true);
    assert_eq!(solve(&harsh_gpu), vectors);
    POISONS_WORKGROUP_MEMORY.set(false);
    assert_eq!(unused_workgroup_programs(&harsh_gpu), [""; 0]);
}
