//! Strokes and live parameters: rerunning them from a scene file, starting over with them, and undoing them.

use glam::Vec3;

use super::{errors, execute, hash, opened, play, scene};
use crate::benchmark::{Benchmark, Plan};
use crate::controller::{Command, Controller};
use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Action, Goal, Scene, Task};
use crate::player::{Mode, Playback};
use crate::run::prepare;
use crate::select::{Backend, Policy};
use crate::sims::SIMULATIONS;

const HOLD_HOT: usize = 2;
const SERIAL: Policy = Policy::Fixed(Backend::Serial);

/// A stroke of three actions, seen from the front and aimed near `target`.
fn stroke(controller: &mut Controller, tool: usize, target: Vec3) {
    let radius = 0.2 * controller.run().unwrap().description().bounds.radius;
    controller.send(Command::BeginStroke);
    for offset in [0.0, 0.1, 0.2] {
        let ray = Ray { origin: target + Vec3::new(offset * radius, 0.0, 9.0), direction: Vec3::NEG_Z };
        controller.send(Command::Act(Action { tool, ray, radius, velocity: Vec3::X * 0.3, seconds: 0.02 }));
    }
}

fn cold_sphere() -> Controller {
    let sphere = scene("heat", 2000).with(None, &[("shape", "sphere"), ("initial", "cold")]).unwrap();
    opened(None, Mode::Watched, SERIAL, Box::new(sphere))
}

/// The mean position of the held vertices, in the file's coordinates, and their share of all.
fn held_region(controller: &mut Controller) -> (Vec3, f32) {
    execute(controller, Command::Checkpoint);
    let run = controller.run().unwrap();
    let free = run.checkpoint().array::<f32>("free");
    let positions = run.setup().results().elements(run.checkpoint(), &run.scene().params, 0..free.len()).positions;
    let position = |index: usize| positions[index].as_vec3();
    let held: Vec<Vec3> = (0..free.len()).filter(|&index| free[index] == 0.0).map(position).collect();
    (held.iter().sum::<Vec3>() / held.len().max(1) as f32, held.len() as f32 / free.len() as f32)
}

fn step(controller: &Controller) -> u64 {
    controller.run().unwrap().step()
}

#[test]
fn the_scene_file_of_a_run_repeats_its_strokes_and_parameters_bit_for_bit() {
    let cases = [
        ("heat", 500, 0, None),
        ("turing", 500, 0, Some(("pattern", "maze"))),
        ("markov", 500, 0, None),
        ("modes", 300, 0, None),
        ("dam-break", 500, 1, Some(("gravity", "4"))),
        ("evrard", 300, 0, None),
        ("brunel", 300, 0, Some(("g", "3.5"))),
    ];
    for (name, size, tool, param) in cases {
        let mut controller = opened(None, Mode::Watched, SERIAL, scene(name, size));
        for backend in [Backend::Parallel, Backend::Serial, Backend::Serial] {
            let run = controller.run().unwrap();
            let target = run.setup().interaction().drawn_position(run.checkpoint(), &run.scene().params, 7).unwrap();
            // These meet a batch in flight, and a switch that cuts it short.
            stroke(&mut controller, tool, target);
            controller.tick(std::time::Duration::from_millis(100));
            stroke(&mut controller, tool, target);
            controller.send(Command::SetPolicy(Policy::Fixed(backend)));
            controller.update();
            if let Some((key, text)) = param {
                controller.send(Command::SetParam { key, text: text.into() });
            }
            execute(&mut controller, Command::Step);
            execute(&mut controller, Command::TogglePause);
        }
        let expected = hash(&mut controller);
        let text = controller.run().unwrap().scene().to_toml(".".as_ref()).unwrap();
        let stored = Scene::from_toml(&text, "a.toml".as_ref(), SIMULATIONS).unwrap();
        let mode = Mode::until(Goal::steps(step(&controller)));
        let mut rerun = opened(None, mode, SERIAL, Box::new(stored));
        assert_eq!(hash(&mut rerun), expected, "{name}");
        assert!(rerun.run().unwrap().samples().series() == controller.run().unwrap().samples().series(), "{name}");
        assert_ne!(hash(&mut opened(None, mode, SERIAL, scene(name, size))), expected, "{name}");
        assert_eq!(errors(&mut controller), [""; 0]);
    }
}

#[test]
fn paint_stays_where_it_is_through_starting_over_and_rebuilding() {
    let mut controller = cold_sphere();
    play(&mut controller);
    let radius = controller.run().unwrap().description().bounds.radius;
    stroke(&mut controller, HOLD_HOT, radius * Vec3::new(0.3, 0.4, 0.0));
    let (centre, share) = held_region(&mut controller);
    assert!(centre.distance(Vec3::new(0.32, 0.4, 0.85)) < 0.05 && share > 0.003, "{centre} {share}");
    let set = |key, text: &str| Command::SetParam { key, text: text.into() };
    for command in [Command::Reset, set("source", "3"), Command::ScaleSize(4.0), set("up", "z"), set("unit", "mm")] {
        execute(&mut controller, command);
        let (new_centre, new_share) = held_region(&mut controller);
        assert!(step(&controller) == 0 && new_centre.distance(centre) < 0.03 && (new_share / share - 1.0).abs() < 0.3);
        assert_eq!(
            controller.run().unwrap().samples().series().first_row()[3],
            1.0,
            "the first row's highest temperature"
        );
    }
}

#[test]
fn undo_takes_back_one_stroke_at_a_time_and_redo_returns() {
    let mut controller = cold_sphere();
    let mut hashes = Vec::new();
    for x in [-0.5, 0.0, 0.5] {
        (0..3).for_each(|_| play(&mut controller));
        // Asking for a checkpoint here would spare the undo its catching up.
        let mode = Mode::until(Goal::steps(step(&controller)));
        let text = controller.run().unwrap().scene().to_toml(".".as_ref()).unwrap();
        let so_far = Scene::from_toml(&text, "a.toml".as_ref(), SIMULATIONS).unwrap();
        hashes.push(hash(&mut opened(None, mode, SERIAL, Box::new(so_far))));
        stroke(&mut controller, HOLD_HOT, Vec3::X * x);
    }
    execute(&mut controller, Command::SetPlayback(Playback { paused: true, ..Playback::default() }));
    let last = hash(&mut controller);
    for expected in hashes.iter().rev() {
        execute(&mut controller, Command::Undo);
        assert_eq!(hash(&mut controller), *expected);
    }
    assert!(!controller.view().can_undo && !controller.run().unwrap().scene().timeline.has_paint());
    (0..3).for_each(|_| execute(&mut controller, Command::Redo));
    assert_eq!(hash(&mut controller), last);
}

#[test]
fn every_step_that_discards_paint_can_be_undone() {
    let mut controller = cold_sphere();
    play(&mut controller);
    stroke(&mut controller, HOLD_HOT, Vec3::ZERO);
    play(&mut controller);
    let painted = hash(&mut controller);
    let other_shape = Command::SetParam { key: "shape", text: "torus".into() };
    for command in [Command::ClearPaint, other_shape, Command::Open(scene("dam-break", 300))] {
        execute(&mut controller, command);
        assert!(!controller.run().unwrap().scene().timeline.has_paint());
        execute(&mut controller, Command::Undo);
        assert_eq!(hash(&mut controller), painted);
    }
}

#[test]
fn undo_forgets_a_large_scene_once_two_others_have_been_worked_on() {
    let scenes_undone = |first_size: u64, later_scenes: &[&str]| {
        let mut controller = opened(None, Mode::Watched, SERIAL, scene("vector", first_size));
        controller.send(Command::BeginStroke);
        for name in later_scenes {
            execute(&mut controller, Command::Open(scene(name, 300)));
            controller.send(Command::BeginStroke);
        }

        let mut names = Vec::new();
        while controller.view().can_undo {
            execute(&mut controller, Command::Undo);
            names.push(controller.run().unwrap().scene().name.clone());
        }
        names
    };
    assert_eq!(scenes_undone(5_000_000, &["heat", "heat"]), ["heat", "heat", "vector"]);
    assert_eq!(scenes_undone(5_000_000, &["heat", "dam-break"]), ["dam-break", "heat"]);
    assert_eq!(scenes_undone(1000, &["heat", "dam-break"]), ["dam-break", "heat", "vector"]);
}

#[test]
fn an_undo_that_is_cancelled_while_its_scene_is_rebuilt_can_be_made_again() {
    let mut controller = cold_sphere();
    stroke(&mut controller, HOLD_HOT, Vec3::ZERO);
    play(&mut controller);
    let painted = hash(&mut controller);
    execute(&mut controller, Command::Open(scene("dam-break", 300)));

    controller.send(Command::Undo);
    assert!(controller.loading().is_some());
    execute(&mut controller, Command::CancelOpening);
    assert_eq!(controller.run().unwrap().scene().name, "dam-break");
    assert!(!controller.view().can_redo);

    execute(&mut controller, Command::Undo);
    assert_eq!(hash(&mut controller), painted);
    execute(&mut controller, Command::Redo);
    assert_eq!(controller.run().unwrap().scene().name, "dam-break");
}

#[test]
fn strokes_outlive_a_lost_device() {
    let Some(gpu) = gpus().first() else { return };
    let mut controller = opened(Some(gpu), Mode::Watched, Policy::Fixed(Backend::Gpu), scene("brunel", 300));
    play(&mut controller);
    stroke(&mut controller, 0, Vec3::ZERO);
    play(&mut controller);
    let mode = Mode::until(Goal::steps(step(&controller)));
    let text = controller.run().unwrap().scene().to_toml(".".as_ref()).unwrap();
    let stored = Scene::from_toml(&text, "a.toml".as_ref(), SIMULATIONS).unwrap();

    controller.release_device();
    controller.replace_device(Ok(gpu.clone()));
    assert_eq!(step(&controller), 0);
    controller.set_mode(mode);
    controller.wait_until_idle();
    assert_eq!(hash(&mut controller), hash(&mut opened(None, mode, SERIAL, Box::new(stored))));
}

#[test]
fn a_benchmark_makes_each_change_once_as_a_run_does_also_after_a_lead_in() {
    let end = Goal::steps(60);
    for name in ["painted-1.toml", "pushed-1.toml"] {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/formats").join(name);
        let scene = Scene::from_toml(&std::fs::read_to_string(&path).unwrap(), &path, SIMULATIONS).unwrap();
        let mut controller = opened(None, Mode::until(end), SERIAL, Box::new(scene.clone()));
        let expected = hash(&mut controller);
        for lead_in in [0, 10, 30] {
            let mut prepared = prepare(scene.clone(), &Task::default()).unwrap();
            for goal in [Goal::steps(lead_in), end] {
                let benchmark =
                    Benchmark::new(controller.machine(), &prepared, Backend::Serial, Plan::Reach(goal)).unwrap();
                let measured = benchmark.wait().unwrap();
                prepared.start = measured.end.unwrap();
            }
            assert_eq!(prepared.start.state.hash(), expected, "{name} after {lead_in} steps");
        }
    }
}
