//! The runner, driven as the window drives it.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use glam::Vec3;

use super::{Command, Machine, Mode, Notice, Playback, Runner, Stepping};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::gpu::testing::{feeble_gpu, gpus};
use crate::model::{Action, Goal, Scene, Values};
use crate::select::{Backend, Policy, Profile, Rule, Source, Thresholds};
use crate::sims::SIMULATIONS;

pub(super) fn scene(name: &str, size: u64) -> Box<Scene> {
    let mut scene = Scene::built_in(name, SIMULATIONS).unwrap();
    scene.resize(size).unwrap();
    Box::new(scene)
}

pub(super) fn opened(gpu: Option<&Gpu>, mode: Mode, policy: Policy, scene: Box<Scene>) -> Runner {
    let machine = Machine::new(gpu.cloned().ok_or(anyhow!("no adapter in this test")), Some(3)).unwrap();
    let mut runner = Runner::new(machine, mode, policy, Thresholds::default());
    runner.send(Command::Open(scene));
    runner.wait_until_idle();
    runner
}

pub(super) fn obey(runner: &mut Runner, command: Command) {
    runner.send(command);
    runner.wait_until_idle();
}

/// Plays a twentieth of a second.
pub(super) fn play(runner: &mut Runner) {
    runner.tick(Duration::from_millis(50));
    runner.wait_until_idle();
}

pub(super) fn hash(runner: &mut Runner) -> u64 {
    obey(runner, Command::Checkpoint);
    runner.run().unwrap().checkpoint.hash()
}

pub(super) fn errors(runner: &mut Runner) -> Vec<String> {
    let message = |notice| if let Notice::Error(error) = notice { Some(format!("{error:#}")) } else { None };
    runner.take_notices().into_iter().filter_map(message).collect()
}

#[test]
fn a_switch_keeps_every_bit_of_every_simulation() {
    let gpu = gpus().first();
    let backends = Backend::with_gpu_if(gpu.is_some());
    for name in ["dam-break", "heat", "brunel", "evrard"] {
        let mut runner = opened(gpu, Mode::Watched, Policy::Fixed(Backend::Serial), scene(name, 500));
        for &backend in backends.iter().cycle().skip(1).take(backends.len()) {
            obey(&mut runner, Command::Step);
            obey(&mut runner, Command::TogglePause);
            play(&mut runner);
            let (before, time) = (hash(&mut runner), runner.run().unwrap().time());
            obey(&mut runner, Command::SetPolicy(Policy::Fixed(backend)));
            assert_eq!((runner.run().unwrap().backend(), runner.run().unwrap().time()), (backend, time));
            assert_eq!(hash(&mut runner), before, "{name} to {backend}");

            obey(&mut runner, Command::Frame);
            let fields = &runner.run().unwrap().frame.as_ref().unwrap().fields;
            assert_eq!(matches!(fields[0], Values::Device(_)), backend == Backend::Gpu);
        }
        assert!(runner.run().unwrap().step() > 0);
        assert_eq!(runner.run().unwrap().timings.switch_count, backends.len() as u64);
        assert_eq!(errors(&mut runner), [""; 0]);
    }
}

#[test]
fn a_watched_run_keeps_its_pace_and_can_step_and_reset() {
    let mut runner = opened(None, Mode::Watched, Policy::Auto, scene("heat", 200));
    let start = hash(&mut runner);
    (0..20).for_each(|_| play(&mut runner));
    let played = runner.run().unwrap().step();
    assert!((49..=50).contains(&played), "a second is 50 steps, not {played}");

    obey(&mut runner, Command::Step);
    play(&mut runner);
    assert_eq!((runner.run().unwrap().step(), runner.playback().paused), (played + 1, true));
    obey(&mut runner, Command::Reset);
    assert_eq!((hash(&mut runner), runner.run().unwrap().samples.series().recent().rows().len()), (start, 1));
}

#[test]
fn opening_a_scene_times_the_idle_backends() {
    let runner = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("heat", 200));
    let known = Backend::ALL.map(|backend| runner.run().unwrap().timings.known(backend).is_some());
    assert_eq!((known, runner.run().unwrap().step()), ([false, true, false], 0));
}

#[test]
fn editing_a_threshold_hands_over_to_the_rules_and_switches() {
    let mut runner = opened(None, Mode::Watched, Policy::Auto, scene("dam-break", 2000));
    assert_eq!(runner.run().unwrap().backend(), Backend::Parallel);
    let mut thresholds = runner.thresholds();
    thresholds[Rule::ParallelMinItems] = 2001.0;
    obey(&mut runner, Command::SetThresholds(thresholds));
    assert_eq!((runner.policy(), runner.run().unwrap().backend()), (Policy::Rules, Backend::Serial));
}

#[test]
fn a_live_parameter_keeps_the_run_and_another_restarts_it() {
    let mut runner = opened(None, Mode::Watched, Policy::Auto, scene("brunel", 200));
    obey(&mut runner, Command::SetParam { key: "eta", text: "0".into() });
    play(&mut runner);
    obey(&mut runner, Command::Checkpoint);
    let summary = runner.summary(0.0).unwrap();
    assert!(summary.steps > 0 && summary.metrics["spikes"] == 0, "nothing drives the network");
    obey(&mut runner, Command::SetParam { key: "in_degree", text: "10".into() });
    let summary = runner.summary(0.0).unwrap();
    assert_eq!((summary.steps, summary.metrics["synapses"].as_u64()), (0, Some(2000)));
}

#[test]
fn a_failed_request_leaves_the_run_going() {
    let mut runner = opened(None, Mode::Watched, Policy::Auto, scene("dam-break", 500));
    let mut missing = scene("heat", 100);
    missing.set_input("missing.obj".as_ref()).unwrap();
    let requests = [
        (Command::Open(missing), "missing.obj: file not found"),
        (Command::SetPolicy(Policy::Fixed(Backend::Gpu)), "no adapter in this test"),
        (Command::Resize(1 << 40), "would fit"),
        (Command::SetParam { key: "gravity", text: "-1".into() }, "use 0 to 25"),
    ];
    for (command, cause) in requests {
        let step = runner.run().unwrap().step();
        obey(&mut runner, command);
        let errors = errors(&mut runner);
        assert!(errors.len() == 1 && errors[0].contains(cause), "{errors:?}");
        play(&mut runner);
        assert!(runner.run().unwrap().step() > step);
    }
}

#[test]
fn a_switch_cuts_a_slow_batch_short_and_loses_nothing() {
    let mut runner = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("dam-break", 100_000));
    runner.send(Command::SetPlayback(Playback { flat_out: true, ..Playback::default() }));
    let started = Instant::now();
    while runner.run().unwrap().step() < 2 && started.elapsed() < Duration::from_secs(60) {
        runner.wait();
    }
    runner.send(Command::SetPolicy(Policy::Fixed(Backend::Parallel)));
    obey(&mut runner, Command::SetPlayback(Playback { paused: true, ..Playback::default() }));

    let mode = Mode::until(Goal::steps(runner.run().unwrap().step()));
    let mut unbroken = opened(None, mode, Policy::Fixed(Backend::Serial), scene("dam-break", 100_000));
    assert_eq!(hash(&mut runner), hash(&mut unbroken));
}

#[test]
fn a_comparison_lists_every_backend_and_leaves_the_run_alone() {
    let mut runner = opened(None, Mode::Watched, Policy::Auto, scene("heat", 300));
    play(&mut runner);
    let before = hash(&mut runner);
    obey(&mut runner, Command::Compare);
    let outcomes = runner.comparison().unwrap().outcomes().to_vec();
    assert_eq!(outcomes.iter().map(|outcome| outcome.max_difference).collect::<Vec<_>>(), [Some(0.0), Some(0.0), None]);
    assert_eq!((outcomes[0].speedup, outcomes[2].unavailable.as_deref()), (Some(1.0), Some("no adapter in this test")));
    assert_eq!(hash(&mut runner), before);
}

#[test]
fn auto_learns_both_cpu_backends_and_forgets_them_on_request() {
    let mut runner = opened(None, Mode::Watched, Policy::Auto, scene("heat", 300));
    (0..5).for_each(|_| play(&mut runner));
    let sources = |runner: &Runner| runner.decision().unwrap().estimates.map(|known| known.map(|known| known.source));
    assert_eq!(sources(&runner), [Some(Source::Live), Some(Source::Probe), None]);
    assert_ne!(runner.profile, Profile::default());
    runner.send(Command::Forget);
    assert_eq!((sources(&runner), &runner.profile), ([None; 3], &Profile::default()));
}

#[test]
fn chosen_steps_per_submit_set_the_batches_and_leave_the_answer_alone() {
    let Some(gpu) = gpus().first() else { return };
    let outcome = |stepping: Stepping| {
        let mode = |steps| Mode::until(Goal::steps(steps));
        let mut runner = opened(Some(gpu), mode(0), Policy::Fixed(Backend::Gpu), scene("brunel", 200));
        runner.mode = mode(41);
        obey(&mut runner, Command::SetPlayback(Playback { stepping, ..Playback::default() }));
        let submits: u64 = runner.run().unwrap().timings.samples.iter().map(|sample| sample.cost.traffic.submits).sum();
        (hash(&mut runner), submits)
    };
    let (expected, _) = outcome(Stepping::default());
    assert_eq!(outcome(Stepping { steps_per_submit: Some(1), reads_back: false }), (expected, 41));
    assert_eq!(outcome(Stepping { steps_per_submit: None, reads_back: true }), (expected, 2 * 41));
}

#[test]
fn a_blow_up_pauses_at_the_last_good_state() {
    let mut runner = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("dam-break", 500));
    play(&mut runner);
    let good = hash(&mut runner);
    let ray = Ray { origin: Vec3::new(0.2, 5.0, 0.2), direction: Vec3::NEG_Y };
    obey(&mut runner, Command::Act(Action { tool: 1, ray, radius: 1.0, velocity: Vec3::NAN, seconds: f32::NAN }));
    play(&mut runner);
    let errors = errors(&mut runner);
    assert!(errors.len() == 1 && errors[0].contains("blew up") && errors[0].contains("last good state"), "{errors:?}");
    assert_eq!((runner.playback().paused, hash(&mut runner)), (true, good));
}

#[test]
fn a_failed_pipeline_rules_the_gpu_out_with_its_reason_and_the_run_goes_on() {
    let Some(gpu) = feeble_gpu() else { return };
    let mut runner = opened(Some(&gpu), Mode::until(Goal::steps(0)), Policy::Rules, scene("heat", 300));
    let mut thresholds = runner.thresholds();
    (thresholds[Rule::SoftwareGpu], thresholds[Rule::GpuMinRows]) = (1.0, 1.0);
    runner.mode = Mode::until(Goal::steps(20));
    obey(&mut runner, Command::SetThresholds(thresholds));
    assert!(runner.gpu_obstacle().unwrap().contains("refused the work"), "{:?}", runner.gpu_obstacle());
    assert_eq!(
        (runner.run().unwrap().backend(), runner.run().unwrap().step(), errors(&mut runner)),
        (Backend::Serial, 20, vec![])
    );
}

#[test]
fn a_loop_shows_a_converged_answer_and_then_starts_over() {
    let mut runner = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("nucleus", 1));
    obey(&mut runner, Command::SetPlayback(Playback { looping: true, ..Playback::default() }));
    while !runner.is_between_loops() {
        play(&mut runner);
    }
    assert_eq!(runner.run().unwrap().step(), 15);
    while runner.is_between_loops() {
        std::thread::sleep(Duration::from_millis(50));
        runner.update();
    }
    assert_eq!(runner.run().unwrap().step(), 0);
}

#[test]
fn forgetting_the_profile_has_the_gpu_checked_again() {
    let Some(gpu) = gpus().first() else { return };
    let mut runner = opened(Some(gpu), Mode::Watched, Policy::Rules, scene("heat", 300));
    let mut thresholds = runner.thresholds();
    (thresholds[Rule::SoftwareGpu], thresholds[Rule::GpuMinRows]) = (1.0, 1.0);
    for command in [Command::SetThresholds(thresholds), Command::Forget] {
        obey(&mut runner, command);
        play(&mut runner);
        assert_eq!(runner.profile.gpu_differences.len(), 1);
    }
}
