//! Runs, driven directly as the library drives them.

use std::time::Duration;

use anyhow::anyhow;
use glam::Vec3;

use super::workers::wait_until;
use super::{DeviceLosses, Machine, Run, RunOptions, prepare};
use crate::error::ErrorKind;
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::gpu::testing::{fresh_gpu, gpu_with_low_limits, gpus};
use crate::model::{Action, Change, Goal, Scene, Task};
use crate::select::Backend;
use crate::sims::SIMULATIONS;

/// A machine with three threads.
pub fn machine(gpu: Option<&Gpu>) -> Machine {
    Machine::new(gpu.cloned().ok_or(anyhow!("no adapter in this test")), Some(3)).unwrap()
}

/// A built-in scene at `size`.
pub fn scene(name: &str, size: u64) -> Scene {
    let mut scene = Scene::built_in(name, SIMULATIONS).unwrap();
    scene.resize(size).unwrap();
    scene
}

fn serial_run(machine: &Machine, scene: Scene) -> Run {
    Run::new(machine, prepare(scene, &Task::default()).unwrap(), Backend::Serial, RunOptions::default()).unwrap()
}

#[test]
fn runs_side_by_side_on_every_backend_reach_the_state_of_a_lone_run() {
    let machine = machine(gpus().first());
    let goal = Goal::steps(300);
    let mut lone = serial_run(&machine, scene("brunel", 300));
    let start = lone.snapshot();
    lone.advance(Backend::Serial, goal, drop).unwrap();

    let new_run = |&backend: &Backend| Run::new(&machine, start.clone(), backend, RunOptions::default()).unwrap();
    let mut runs: Vec<Run> = Backend::with_gpu_if(machine.has_gpu()).iter().map(new_run).collect();
    while runs.iter().any(Run::is_busy) {
        for run in &mut runs {
            run.step_towards(run.backend(), goal, drop).unwrap();
        }
    }
    for run in &mut runs {
        assert_eq!(run.step(), 300);
        assert_eq!(run.fetch_state().unwrap(), lone.fetch_state().unwrap(), "{}", run.backend());
    }
}

#[test]
fn nothing_holds_a_lost_device_once_the_run_has_let_go() {
    // The first three keep uploads in their set-up. A run that has moved to the CPU still shows the GPU's last frame.
    for (name, backend) in [
        ("brunel", Backend::Gpu),
        ("markov", Backend::Serial),
        ("vector", Backend::Gpu),
        ("dam-break", Backend::Serial),
    ] {
        let Some(gpu) = fresh_gpu() else { return };
        let machine = Machine::new(Ok(gpu), Some(1)).unwrap();
        let mut run = serial_run(&machine, scene(name, 500));
        run.advance(Backend::Gpu, Goal::steps(2), drop).unwrap();
        run.request_frame();
        run.advance(backend, Goal::steps(4), drop).unwrap();

        let lost = machine.release_device().unwrap();
        assert!(lost.is_held(), "{name}");
        run.release_device();
        wait_until(Duration::from_secs(2), || !lost.is_held());
        assert!(!lost.is_held(), "{name}");
    }
}

#[test]
fn a_lost_device_is_not_opened_again_until_a_slow_worker_has_let_go_of_it() {
    let Some(gpu) = fresh_gpu() else { return };
    let buffer = gpu.zeroed::<u32>("held by a worker", 1);
    let lost = gpu.release();
    let worker = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(3));
        drop(buffer);
    });

    assert!(lost.is_held());
    let was_still_held = DeviceLosses::default().reopen(&lost, || Ok(lost.is_held())).unwrap();
    assert!(!was_still_held);
    worker.join().unwrap();
}

#[test]
fn a_run_that_blows_up_stands_at_its_checkpoint_and_can_go_on() {
    let mut run = serial_run(&machine(None), scene("dam-break", 500));
    run.advance(Backend::Serial, Goal::steps(5), drop).unwrap();
    let good = run.fetch_state().unwrap();

    let ray = Ray { origin: Vec3::new(0.2, 5.0, 0.2), direction: Vec3::NEG_Y };
    run.change(Change::Action(Action { tool: 1, ray, radius: 1.0, velocity: Vec3::NAN, seconds: f32::NAN }));
    let error = run.advance(Backend::Serial, Goal::steps(10), drop).unwrap_err();
    assert_eq!(ErrorKind::of(&error), Some(ErrorKind::BlownUp));
    assert_eq!(run.fetch_state().unwrap(), good);

    run.advance(Backend::Parallel, Goal::steps(10), drop).unwrap();
    assert_eq!(run.step(), 10);
}

#[test]
fn a_gpu_that_is_missing_or_fails_is_an_error_after_which_the_cpu_goes_on() {
    for gpu in [None, gpu_with_low_limits()] {
        let mut run = serial_run(&machine(gpu.as_ref()), scene("heat", 300));
        let error = run.advance(Backend::Gpu, Goal::steps(5), drop).unwrap_err();
        assert_eq!(ErrorKind::of(&error), Some(ErrorKind::BackendUnavailable), "{error:#}");
        run.advance(Backend::Serial, Goal::steps(5), drop).unwrap();
        assert_eq!(run.step(), 5);
    }
}

#[test]
fn a_run_replaces_its_lost_device_and_ends_with_the_same_bits() {
    if gpus().is_empty() {
        return;
    }
    // A device of its own, since the other tests share theirs.
    let gpu = Gpu::headless(None).unwrap();
    let machine = machine(Some(&gpu));
    let mut unbroken = serial_run(&machine, scene("brunel", 300));
    unbroken.advance(Backend::Serial, Goal::steps(200), drop).unwrap();
    let expected = unbroken.fetch_state().unwrap();

    let mut run = serial_run(&machine, scene("brunel", 300));
    run.advance(Backend::Gpu, Goal::steps(100), drop).unwrap();
    gpu.device.destroy();
    assert!(gpu.probe_health().is_err());
    run.advance(Backend::Gpu, Goal::steps(200), drop).unwrap();
    assert_eq!(run.backend(), Backend::Gpu);
    assert_eq!(run.fetch_state().unwrap(), expected);
}
