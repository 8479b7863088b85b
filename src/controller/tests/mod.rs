//! The controller, driven as the window drives it.

mod racing;
mod timeline;

use std::time::{Duration, Instant};

use glam::Vec3;

use super::{Command, Controller, Notice};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::gpu::testing::{gpu_with_low_limits, gpus};
use crate::model::{Action, Goal, Scene, Task, Values};
use crate::player::{Mode, Playback};
use crate::run::tests::machine;
use crate::run::{Stepping, prepare};
use crate::select::{Backend, Policy, Profile, Rule, Source, Thresholds};

fn scene(name: &str, size: u64) -> Box<Scene> {
    Box::new(crate::run::tests::scene(name, size))
}

fn opened(gpu: Option<&Gpu>, mode: Mode, policy: Policy, scene: Box<Scene>) -> Controller {
    let mut controller = Controller::new(machine(gpu), mode, policy, Thresholds::default());
    controller.send(Command::Open(scene));
    controller.wait_until_idle();
    controller
}

fn execute(controller: &mut Controller, command: Command) {
    controller.send(command);
    controller.wait_until_idle();
}

/// Plays a twentieth of a second.
fn play(controller: &mut Controller) {
    controller.tick(Duration::from_millis(50));
    controller.wait_until_idle();
}

fn hash(controller: &mut Controller) -> u64 {
    execute(controller, Command::Checkpoint);
    controller.run().unwrap().checkpoint().hash()
}

fn errors(controller: &mut Controller) -> Vec<String> {
    let message = |notice| if let Notice::Error(error) = notice { Some(format!("{error:#}")) } else { None };
    controller.take_notices().into_iter().filter_map(message).collect()
}

#[test]
fn a_switch_keeps_every_bit_of_every_simulation() {
    let gpu = gpus().first();
    let backends = Backend::with_gpu_if(gpu.is_some());
    for name in ["dam-break", "heat", "brunel", "evrard"] {
        let mut controller = opened(gpu, Mode::Watched, Policy::Fixed(Backend::Serial), scene(name, 500));
        for &backend in backends.iter().cycle().skip(1).take(backends.len()) {
            execute(&mut controller, Command::Step);
            execute(&mut controller, Command::TogglePause);
            play(&mut controller);
            let before = hash(&mut controller);
            let time = controller.run().unwrap().time();
            execute(&mut controller, Command::SetPolicy(Policy::Fixed(backend)));
            assert_eq!((controller.run().unwrap().backend(), controller.run().unwrap().time()), (backend, time));
            assert_eq!(hash(&mut controller), before, "{name} to {backend}");

            execute(&mut controller, Command::Frame);
            let fields = &controller.run().unwrap().frame().unwrap().fields;
            assert_eq!(matches!(fields[0], Values::Device(_)), backend == Backend::Gpu);
        }
        assert!(controller.run().unwrap().step() > 0);
        assert_eq!(controller.run().unwrap().timings().switch_count, backends.len() as u64);
        assert_eq!(errors(&mut controller), [""; 0]);
    }
}

#[test]
fn a_watched_run_keeps_its_pace_and_can_step_and_reset() {
    let mut controller = opened(None, Mode::Watched, Policy::Auto, scene("heat", 200));
    let start = hash(&mut controller);
    (0..20).for_each(|_| play(&mut controller));
    let played = controller.run().unwrap().step();
    assert!((49..=50).contains(&played), "a second is 50 steps, not {played}");

    execute(&mut controller, Command::Step);
    play(&mut controller);
    assert_eq!((controller.run().unwrap().step(), controller.player().playback().paused), (played + 1, true));
    execute(&mut controller, Command::Reset);
    assert_eq!((hash(&mut controller), controller.run().unwrap().samples().series().recent().rows().len()), (start, 1));
}

#[test]
fn opening_a_scene_times_the_idle_backends() {
    let controller = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("heat", 200));
    let known = Backend::ALL.map(|backend| controller.run().unwrap().timings().known(backend).is_some());
    assert_eq!((known, controller.run().unwrap().step()), ([false, true, false], 0));
}

#[test]
fn editing_a_threshold_hands_over_to_the_rules_and_switches() {
    let mut controller = opened(None, Mode::Watched, Policy::Auto, scene("dam-break", 2000));
    assert_eq!(controller.run().unwrap().backend(), Backend::Parallel);
    let mut thresholds = controller.tuner().thresholds();
    thresholds[Rule::ParallelMinItems] = 2001.0;
    execute(&mut controller, Command::SetThresholds(thresholds));
    assert_eq!((controller.tuner().policy(), controller.run().unwrap().backend()), (Policy::Rules, Backend::Serial));
}

#[test]
fn a_live_parameter_keeps_the_run_and_another_restarts_it() {
    let mut controller = opened(None, Mode::Watched, Policy::Auto, scene("brunel", 200));
    execute(&mut controller, Command::SetParam { key: "eta", text: "0".into() });
    play(&mut controller);
    execute(&mut controller, Command::Checkpoint);
    let summary = controller.summary(0.0).unwrap();
    assert!(summary.steps > 0 && summary.metrics["spikes"] == 0, "nothing drives the network");
    execute(&mut controller, Command::SetParam { key: "in_degree", text: "10".into() });
    let summary = controller.summary(0.0).unwrap();
    assert_eq!((summary.steps, summary.metrics["synapses"].as_u64()), (0, Some(2000)));
}

#[test]
fn a_failed_request_leaves_the_run_going() {
    let mut controller = opened(None, Mode::Watched, Policy::Auto, scene("dam-break", 500));
    let mut missing = scene("heat", 100);
    missing.set_input("missing.obj".as_ref()).unwrap();
    let requests = [
        (Command::Open(missing), "missing.obj: file not found"),
        (Command::SetPolicy(Policy::Fixed(Backend::Gpu)), "no adapter in this test"),
        (Command::Resize(1 << 40), "would fit"),
        (Command::SetParam { key: "gravity", text: "-1".into() }, "use 0 to 25"),
    ];
    for (command, cause) in requests {
        let step = controller.run().unwrap().step();
        execute(&mut controller, command);
        let errors = errors(&mut controller);
        assert!(errors.len() == 1 && errors[0].contains(cause), "{errors:?}");
        play(&mut controller);
        assert!(controller.run().unwrap().step() > step);
    }
}

#[test]
fn a_switch_cuts_a_slow_batch_short_and_loses_nothing() {
    let mut controller = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("dam-break", 100_000));
    controller.send(Command::SetPlayback(Playback { flat_out: true, ..Playback::default() }));
    let started = Instant::now();
    while controller.run().unwrap().step() < 2 && started.elapsed() < Duration::from_secs(60) {
        controller.wait();
    }
    controller.send(Command::SetPolicy(Policy::Fixed(Backend::Parallel)));
    execute(&mut controller, Command::SetPlayback(Playback { paused: true, ..Playback::default() }));

    let mode = Mode::until(Goal::steps(controller.run().unwrap().step()));
    let mut unbroken = opened(None, mode, Policy::Fixed(Backend::Serial), scene("dam-break", 100_000));
    assert_eq!(hash(&mut controller), hash(&mut unbroken));
}

#[test]
fn a_comparison_lists_every_backend_and_leaves_the_run_alone() {
    let mut controller = opened(None, Mode::Watched, Policy::Auto, scene("heat", 300));
    play(&mut controller);
    let before = hash(&mut controller);
    execute(&mut controller, Command::Compare);
    let outcomes = controller.view().comparison.unwrap().results().to_vec();
    assert_eq!(outcomes.iter().map(|outcome| outcome.max_difference).collect::<Vec<_>>(), [Some(0.0), Some(0.0), None]);
    assert_eq!((outcomes[0].speedup, outcomes[2].unavailable.as_deref()), (Some(1.0), Some("no adapter in this test")));
    assert_eq!(hash(&mut controller), before);
}

#[test]
fn auto_learns_both_cpu_backends_and_forgets_them_on_request() {
    let mut controller = opened(None, Mode::Watched, Policy::Auto, scene("heat", 300));
    (0..5).for_each(|_| play(&mut controller));
    let sources = |controller: &Controller| {
        controller.view().selection.unwrap().decision.estimates.map(|known| known.map(|known| known.source))
    };
    assert_eq!(sources(&controller), [Some(Source::Live), Some(Source::Probe), None]);
    assert_ne!(controller.tuner().profile(), &Profile::default());
    controller.send(Command::ForgetProfile);
    assert_eq!((sources(&controller), controller.tuner().profile()), ([None; 3], &Profile::default()));
}

#[test]
fn chosen_steps_per_submit_set_the_batches_and_leave_the_answer_alone() {
    let Some(gpu) = gpus().first() else { return };
    let outcome = |stepping: Stepping| {
        let mode = |steps| Mode::until(Goal::steps(steps));
        let mut controller = opened(Some(gpu), mode(0), Policy::Fixed(Backend::Gpu), scene("brunel", 200));
        controller.set_mode(mode(41));
        execute(&mut controller, Command::SetPlayback(Playback { stepping, ..Playback::default() }));
        let submits: u64 =
            controller.run().unwrap().timings().samples.iter().map(|sample| sample.cost.traffic.submits).sum();
        (hash(&mut controller), submits)
    };
    let (expected, _) = outcome(Stepping::default());
    assert_eq!(outcome(Stepping { steps_per_submit: Some(1), reads_back: false }), (expected, 41));
    assert_eq!(outcome(Stepping { steps_per_submit: None, reads_back: true }), (expected, 2 * 41));
}

#[test]
fn a_blow_up_pauses_at_the_last_good_state() {
    let mut controller = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("dam-break", 500));
    play(&mut controller);
    let good = hash(&mut controller);
    let ray = Ray { origin: Vec3::new(0.2, 5.0, 0.2), direction: Vec3::NEG_Y };
    execute(
        &mut controller,
        Command::Act(Action { tool: 1, ray, radius: 1.0, velocity: Vec3::NAN, seconds: f32::NAN }),
    );
    play(&mut controller);
    let errors = errors(&mut controller);
    assert!(errors.len() == 1 && errors[0].contains("blew up") && errors[0].contains("last good state"), "{errors:?}");
    assert_eq!((controller.player().playback().paused, hash(&mut controller)), (true, good));
}

#[test]
fn a_failed_pipeline_rules_the_gpu_out_with_its_reason_and_the_run_goes_on() {
    let Some(gpu) = gpu_with_low_limits() else { return };
    let mut controller = opened(Some(&gpu), Mode::until(Goal::steps(0)), Policy::Rules, scene("heat", 300));
    let mut thresholds = controller.tuner().thresholds();
    (thresholds[Rule::SoftwareGpu], thresholds[Rule::GpuMinRows]) = (1.0, 1.0);
    controller.set_mode(Mode::until(Goal::steps(20)));
    execute(&mut controller, Command::SetThresholds(thresholds));
    assert!(
        controller.tuner().gpu_unavailable_reason().unwrap().contains("refused the work"),
        "{:?}",
        controller.tuner().gpu_unavailable_reason()
    );
    assert_eq!(
        (controller.run().unwrap().backend(), controller.run().unwrap().step(), errors(&mut controller)),
        (Backend::Serial, 20, vec![])
    );
}

#[test]
fn steps_on_an_unchecked_gpu_are_taken_back_if_its_check_fails() {
    let Some(gpu) = gpus().first() else { return };
    let mut thresholds = Thresholds::default();
    (thresholds[Rule::SoftwareGpu], thresholds[Rule::GpuMinParticles]) = (1.0, 1.0);
    let start = || {
        let mut controller =
            Controller::new(machine(Some(gpu)), Mode::until(Goal::steps(20)), Policy::Rules, thresholds);
        let prepared = prepare(*scene("dam-break", 300), &Task::default()).unwrap();
        controller.send(Command::OpenPrepared(Box::new(prepared)));
        controller
    };
    let mut trusted = start();
    trusted.wait_until_idle();
    let mut failed_check = trusted.tuner().profile().clone();
    failed_check.gpu_differences.values_mut().for_each(|difference| *difference = 1.0);

    let mut doubted = start();
    doubted.update();
    assert!(doubted.run().unwrap().is_provisional());
    *doubted.tuner_mut().profile_mut() = failed_check;
    doubted.wait_until_idle();

    let mut serial =
        opened(None, Mode::until(Goal::steps(20)), Policy::Fixed(Backend::Serial), scene("dam-break", 300));
    assert_ne!(hash(&mut trusted), hash(&mut serial));
    assert_eq!(hash(&mut doubted), hash(&mut serial));
}

#[test]
fn auto_probes_nothing_in_a_run_that_is_too_short_to_pay_for_it() {
    let controller = opened(None, Mode::until(Goal::steps(20)), Policy::Auto, scene("heat", 300));
    let estimates = controller.view().selection.unwrap().decision.estimates;
    assert!(estimates.iter().flatten().all(|estimate| estimate.source != Source::Probe));
    assert_eq!(controller.run().unwrap().step(), 20);
}

#[test]
fn a_loop_shows_a_converged_answer_and_then_starts_over() {
    let mut controller = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("nucleus", 1));
    execute(&mut controller, Command::SetPlayback(Playback { looping: true, ..Playback::default() }));
    while !controller.player().is_between_loops() {
        play(&mut controller);
    }
    assert_eq!(controller.run().unwrap().step(), 15);
    while controller.player().is_between_loops() {
        std::thread::sleep(Duration::from_millis(50));
        controller.update();
    }
    assert_eq!(controller.run().unwrap().step(), 0);
}

#[test]
fn an_experiment_pauses_once_at_its_end_and_plays_again_when_it_starts_over() {
    let mut experiment = scene("connectome", 200);
    experiment.set("trials", "2").unwrap();
    experiment.end = Goal::steps(70);
    let mut controller = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), experiment);
    let play_on = |controller: &mut Controller| {
        (0..100).for_each(|_| play(controller));
        (controller.run().unwrap().step(), controller.player().playback().paused)
    };
    assert_eq!(play_on(&mut controller), (70, true));
    execute(&mut controller, Command::Reset);
    assert_eq!(controller.run().unwrap().step(), 0);
    assert_eq!(play_on(&mut controller), (70, true));

    execute(&mut controller, Command::SetPlayback(Playback::default()));
    let (step, is_paused) = play_on(&mut controller);
    assert!(step > 70 && !is_paused);
}

#[test]
fn forgetting_the_profile_has_the_gpu_checked_again() {
    let Some(gpu) = gpus().first() else { return };
    let mut controller = opened(Some(gpu), Mode::Watched, Policy::Rules, scene("heat", 300));
    let mut thresholds = controller.tuner().thresholds();
    (thresholds[Rule::SoftwareGpu], thresholds[Rule::GpuMinRows]) = (1.0, 1.0);
    for command in [Command::SetThresholds(thresholds), Command::ForgetProfile] {
        execute(&mut controller, command);
        play(&mut controller);
        assert_eq!(controller.tuner().profile().gpu_differences.len(), 1);
    }
}
