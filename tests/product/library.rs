//! The library's interface, against the command line.

use tandem::{Backend, Error, ErrorKind, Scene};

use crate::support::{CommandChecks, read_table, tandem};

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
