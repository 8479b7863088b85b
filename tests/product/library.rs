//! The library's interface, against the command line and exact results. `python/tests` goes through more of it.

use std::ops::ControlFlow;

use tandem::ops::{self, Fluid, Particles};
use tandem::{Backend, Error, ErrorKind, Goal, Machine, Policy, Scene, Simulation};

use crate::support::{CommandChecks, has_adapter, read_table, tandem};

#[test]
fn stepping_on_a_backend_chosen_for_each_call_gives_the_field_that_run_exports() {
    let folder = tempfile::tempdir().unwrap();
    tandem("run heat --size 600 --set shape=torus --steps 12 --backend serial --out").arg(folder.path()).json();
    let exported: Vec<f32> = read_table(&folder.path().join("state.csv")).1.iter().map(|row| row[4] as f32).collect();

    let mut heat =
        Scene::open("heat").unwrap().with_size(600).unwrap().with("shape", "torus").unwrap().build().unwrap();
    heat.step(Backend::Parallel, 5).unwrap();
    heat.step(Backend::Serial, 7).unwrap();
    assert_eq!((heat.steps(), heat.field("u").unwrap()), (12, exported));
    assert_eq!(heat.decide().unwrap().by_rules, Backend::Serial);
    assert!(heat.field("v").unwrap_err().to_string().contains("unknown field"));
    assert!(Scene::open("heat").unwrap().with("shape", 3).err().unwrap().to_string().contains("parameter shape"));
}

fn build(scene: Result<Scene, Error>) -> Result<(), ErrorKind> {
    scene.and_then(Scene::build).map(drop).map_err(|error| error.kind())
}

#[test]
fn each_failure_has_the_kind_that_a_caller_would_match() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let heat = || Scene::open("heat").unwrap();

    assert_eq!(build(Scene::open("haet")), Err(ErrorKind::BadInput));
    assert_eq!(build(heat().with("k", -1)), Err(ErrorKind::BadInput));
    assert_eq!(build(Scene::open(file("broken.obj", "v 0 0 zero\n"))), Err(ErrorKind::BadInput));
    assert_eq!(build(Scene::open(file("broken.toml", "simulation ="))), Err(ErrorKind::BadInput));

    for name in ["absent.obj", "absent.toml", "absent.csv"] {
        assert_eq!(build(Scene::open(folder.path().join(name))), Err(ErrorKind::Io), "{name}");
    }
    let scene_with_absent_input = file("lost.toml", "simulation = 'water'\ninput = 'absent.stl'");
    assert_eq!(build(Scene::open(scene_with_absent_input)), Err(ErrorKind::Io));

    for name in ["dam-break", "heat", "brunel", "impact", "matmul"] {
        assert_eq!(build(Scene::open(name).unwrap().with_size(1 << 40)), Err(ErrorKind::TooLarge), "{name}");
    }

    let mut hodge = Scene::open("hodge").unwrap().with_size(300).unwrap().build().unwrap();
    assert_eq!(hodge.step(Backend::Gpu, 1).unwrap_err().kind(), ErrorKind::BackendUnavailable);
    hodge.step(Backend::Serial, 1).unwrap();
    assert_eq!(hodge.field("gradiant").unwrap_err().kind(), ErrorKind::BadInput);
}

#[test]
fn three_simulations_take_turns_and_each_ends_as_it_would_alone() {
    let build = |name: &str| Scene::open(name).unwrap().with_size(500).unwrap().build().unwrap();
    let scenes = [("dam-break", "speed"), ("heat", "u"), ("brunel", "voltage")];
    let mut together = scenes.map(|(name, _)| build(name));
    for backend in [Backend::Parallel, Backend::Serial, Backend::Parallel] {
        for simulation in &mut together {
            simulation.step(backend, 10).unwrap();
        }
    }

    for ((name, field), simulation) in scenes.into_iter().zip(&mut together) {
        let mut alone = build(name);
        alone.step(Backend::Serial, 30).unwrap();
        assert_eq!(simulation.field(field).unwrap(), alone.field(field).unwrap(), "{name}");
    }
}

#[test]
fn a_watcher_interrupts_a_run_which_keeps_its_steps_and_resumes_from_a_checkpoint() {
    let plain = Machine::new(Some(2), None).unwrap();
    let stops_stepping =
        |stage: &str| if stage == "Stepping" { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let watched = plain.clone().watched(move |progress| stops_stepping(progress.stage));
    let scene = Scene::open("brunel").unwrap().with_size(500).unwrap();
    let mut interrupted = scene.clone().build_on(&watched).unwrap();
    while interrupted.steps() == 0 {
        assert_eq!(interrupted.run(Policy::Auto, Goal::time(1e6)).unwrap_err().kind(), ErrorKind::Interrupted);
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.tandem");
    interrupted.save_checkpoint(&path).unwrap();
    let mut resumed = Simulation::resume(&plain, &path).unwrap();
    resumed.step(Backend::Parallel, 7).unwrap();
    let expected =
        tandem(&format!("run brunel --size 500 --backend serial --steps {}", interrupted.steps() + 7)).json();
    assert_eq!(resumed.summary().unwrap()["state_hash"], expected["state_hash"]);
}

#[test]
fn each_operation_gives_the_exact_answer_of_a_small_problem_on_every_backend() {
    let machine = Machine::new(Some(2), None).unwrap();
    let assert_close = |found: &[f64], expected: &[f64]| {
        let is_close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-5);
        assert!(found.len() == expected.len() && is_close, "{found:?} is not {expected:?}");
    };
    let positions = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 3.0, 0.0]];
    let particles = Particles { positions: &positions, masses: &[2.0, 4.0, 0.0], h: &[1.0; 3] };
    let velocities = &[[0.0; 3]; 3];
    let densities = &[2.0; 3];
    let pressures = &[2.0; 3];
    let fluid = Fluid { velocities, densities, pressures, sound_speeds: None, viscosity: 1.0 };
    // Wendland's kernel at its centre, and its value and its slope half way out.
    let centre = 21.0 / (16.0 * std::f64::consts::PI);
    let (value, slope) = (centre * 3.0 / 16.0, -centre * 5.0 / 8.0);

    for backend in
        [Backend::Serial, Backend::Parallel].into_iter().chain(has_adapter().then_some(Backend::Gpu)).map(Some)
    {
        assert_eq!(ops::knn(&machine, &positions, 2, backend).unwrap().value, [0, 1, 1, 0, 2, 0]);
        let densities = ops::sph_density(&machine, particles, backend).unwrap().value;
        assert_close(&densities, &[2.0 * centre + 4.0 * value, 4.0 * centre + 2.0 * value, 0.0]);
        let forces = ops::sph_forces(&machine, particles, fluid, backend).unwrap().value;
        assert_close(forces[..2].as_flattened(), &[4.0 * slope, 0.0, 0.0, -2.0 * slope, 0.0, 0.0]);
        let pulls = ops::gravity(&machine, &positions, particles.masses, 0.0, None, backend).unwrap().value;
        assert_close(pulls[..2].as_flattened(), &[4.0, 0.0, 0.0, -2.0, 0.0, 0.0]);
        let pairs = ops::eigh(&machine, &[5.0, 0.0, 0.0, 4.0, 2.0, 1.0, 1.0, 2.0], 2, backend).unwrap().value;
        assert_close(&pairs.values, &[4.0, 5.0, 1.0, 3.0]);
        assert_close(&Vec::from_iter(pairs.vectors[..4].iter().map(|entry| entry.abs())), &[0.0, 1.0, 1.0, 0.0]);
    }
}
