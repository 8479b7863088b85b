//! A stress test: thousands of seeded random commands, with a frame drawn after each.
//!
//! It measures the process's memory, so the test starts itself again in a process that no other test shares.

use std::path::{Path, PathBuf};
use std::time::Duration;

use glam::Vec3;
use sysinfo::{ProcessesToUpdate, System};

use crate::app::app_state::AppState;
use crate::app::canvas::Canvas;
use crate::app::offscreen_renderer::OFFSCREEN_FORMAT;
use crate::controller::{Command, Controller};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::gpu::testing::gpus;
use crate::model::{Action, ParamKind, RaceSettings, Scene};
use crate::numerics::random::{below, threefry};
use crate::player::{Mode, Playback};
use crate::run::{Machine, Run, Stepping};
use crate::select::{Backend, Policy, Rule, Thresholds};
use crate::sims::built_in_scenes;
use crate::ui::Request;
use crate::view::Capture;

const COMMAND_COUNT: u32 = 2000;
/// How many times the memory is measured, at even intervals.
const MEMORY_SAMPLES: u32 = 8;
const MAX_GROWTH_MEGABYTES: u64 = 64;
/// The environment variable that holds the seed. It is set only in the process that sends the commands.
const SEED_VARIABLE: &str = "TANDEM_RANDOM_COMMANDS_SEED";
const MESH_FILES: [&str; 3] =
    ["assets/meshes/shell.obj", "tests/data/obj-forms/plain.obj", "tests/data/obj-forms/err-empty.obj"];
const CHECKPOINT_FILE: &str = "tests/data/formats/checkpoint-1.tandem";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

struct Random {
    seed: u32,
    draws: u32,
}

impl Random {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.draws += 1;
        let bits = threefry([self.seed, 0], [self.draws, 0])[0];
        options[below(bits, options.len() as u32) as usize].clone()
    }
}

/// Sets a random parameter to one end of its range, or to one of its choices.
fn random_parameter_change(random: &mut Random, scene: &Scene) -> Command {
    let (spec, _) = random.pick(&scene.params.iter().collect::<Vec<_>>());
    let text = match spec.kind {
        ParamKind::Real { min, max } | ParamKind::RealOrAuto { min, max } => random.pick(&[min, max]).to_string(),
        ParamKind::Number { slider } => random.pick(&slider).to_string(),
        ParamKind::Formula => random.pick(&["0", "1 - u", "u *"]).to_owned(),
        ParamKind::Count { min, max } => random.pick(&[min, max]).to_string(),
        ParamKind::CountOrAuto { min, .. } => min.to_string(),
        ParamKind::Column => random.pick(&["auto", "none", "1"]).to_owned(),
        ParamKind::Element | ParamKind::Elements | ParamKind::Name => random.pick(&[0, u32::MAX]).to_string(),
        ParamKind::Switch => random.pick(&[false, true]).to_string(),
        ParamKind::Choice(words) | ParamKind::ChoiceOrFile(words) => random.pick(words).to_owned(),
    };
    Command::SetParam { key: spec.key, text }
}

/// An action of a random tool, towards the middle of the scene. With no such tool, a step.
fn random_tool_action(random: &mut Random, run: &Run) -> Command {
    let tools = &run.scene().simulation.info().tools;
    let acting_tools: Vec<usize> = (0..tools.len()).filter(|&index| tools[index].gesture.acts()).collect();
    if acting_tools.is_empty() {
        return Command::Step;
    }
    let bounds = run.description().bounds;
    let ray = Ray { origin: bounds.centre() + Vec3::new(0.3, 0.1, 3.0) * bounds.radius, direction: Vec3::NEG_Z };
    Command::Act(Action {
        tool: random.pick(&acting_tools),
        ray,
        radius: 0.2 * bounds.radius,
        velocity: Vec3::ZERO,
        seconds: 0.02,
    })
}

/// `size`, unless the scene's own small case is smaller.
fn affordable_size(scene: &Scene, size: u64) -> u64 {
    let mut small = scene.clone();
    small.size = size;
    small.simulation.shrink(&mut small).unwrap();
    small.size.min(size)
}

fn random_request(random: &mut Random, state: &AppState, scenes: &[Scene]) -> Request {
    let policies = Backend::ALL.map(Policy::Fixed).into_iter().chain([Policy::Rules, Policy::Auto]).collect::<Vec<_>>();
    // The width of an arm's range is its weight.
    match random.pick(&Vec::from_iter(0..40)) {
        0..9 => Command::SetPolicy(random.pick(&policies)).into(),
        9..12 => {
            let [small, large] = [100, 900].map(|size| affordable_size(state.controller.scene().unwrap(), size));
            Command::Resize(random.pick(&[0, 1, small, small.midpoint(large), large, 1 << 50])).into()
        }
        12..15 => random.pick(&[Command::Reset, Command::Step, Command::TogglePause]).into(),
        15..19 => Command::Open(Box::new(random.pick(scenes))).into(),
        19 => Request::OpenAsScene(in_repository(random.pick(&MESH_FILES))),
        20 => Request::Open(in_repository(CHECKPOINT_FILE)),
        21 => Request::UseAsInput(in_repository(random.pick(&MESH_FILES))),
        22..25 => {
            let mut thresholds = state.controller.tuner().thresholds();
            thresholds[random.pick(&Rule::ALL)] = random.pick(&[0.0, 1.0, 1e9]);
            Command::SetThresholds(thresholds).into()
        }
        25..28 => {
            let stepping = Stepping {
                steps_per_submit: random.pick(&[None, Some(1), Some(256)]),
                reads_back: random.pick(&[false, false, true]),
            };
            let multiplier = random.pick(&[0.05, 50.0]);
            let flat_out = random.pick(&[false, true]);
            Command::SetPlayback(Playback { multiplier, flat_out, stepping, ..Playback::default() }).into()
        }
        28 => random.pick(&[Command::Compare, Command::Explain]).into(),
        29..31 => Command::CloseBenchmark.into(),
        31 => {
            let all_lanes = RaceSettings::default();
            let two_lanes = all_lanes.with_lane_toggled(random.pick(&Backend::ALL)).unwrap();
            let mut same_step = all_lanes;
            same_step.same_step = true;
            let races = [all_lanes, two_lanes, same_step].map(Command::Race);
            random.pick(&[&races[..], &[Command::LeaveRace]].concat()).into()
        }
        32 => random.pick(&[Command::Undo, Command::Undo, Command::Redo, Command::ClearPaint]).into(),
        33 => Command::BeginStroke.into(),
        34 => random_tool_action(random, state.controller.run().unwrap()).into(),
        _ => random_parameter_change(random, state.controller.scene().unwrap()).into(),
    }
}

fn resident_megabytes() -> u64 {
    let mut system = System::new().unwrap();
    let pid = sysinfo::get_current_pid().unwrap();
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    system.process(pid).unwrap().memory() >> 20
}

fn small_scenes() -> Vec<Scene> {
    let mut scenes = built_in_scenes().unwrap();
    for scene in &mut scenes {
        let size = affordable_size(scene, 300).max(scene.simulation.info().min_size);
        scene.resize(size).unwrap();
    }
    scenes
}

fn run_random_commands(gpu: &Gpu, seed: u32) {
    let scenes = small_scenes();
    let mut controller = Controller::new(
        Machine::new(Ok(gpu.clone()), Some(2)).unwrap(),
        Mode::Watched,
        Policy::Auto,
        Thresholds::default(),
    );
    controller.send(Command::Open(Box::new(scenes[0].clone())));
    controller.wait_until_idle();
    let mut state = AppState::new(Canvas::new(gpu, OFFSCREEN_FORMAT), controller).unwrap();

    // The panels are laid out at full size, and drawn small.
    let capture = Capture::new(gpu, [320, 180], OFFSCREEN_FORMAT).unwrap();
    let mut input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1280.0, 720.0))),
        ..Default::default()
    };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(0.25);

    let mut random = Random { seed, draws: 0 };
    let mut memory = Vec::new();
    for command in 1..=COMMAND_COUNT {
        state.handle_request(random_request(&mut random, &state, &scenes));
        state.draw_frame(input.clone(), &capture.target);
        state.start_next_steps();
        gpu.fence().wait().unwrap();
        for _ in 0..random.pick(&[1, 2, 12]) {
            std::thread::sleep(Duration::from_millis(1));
            state.update().unwrap();
        }

        // The memory is always measured with the same scene open.
        if command % (COMMAND_COUNT / MEMORY_SAMPLES) == 0 {
            state.handle_request(Command::SetPlayback(Playback::default()).into());
            state.handle_request(Command::OpenAndPlay(Box::new(scenes[0].clone()), None).into());
            state.controller.wait_until_idle();
            memory.push(resident_megabytes());
            println!("after {command} commands: {memory:?} megabytes");
        }
    }

    gpu.probe_health().unwrap();
    assert!(state.controller.generation() > 150, "only {} scenes opened", state.controller.generation());
    // By half way nearly every shader has been compiled. The allocator may keep what one large scene freed.
    let growth = memory[6].min(memory[7]).saturating_sub(memory[4]);
    assert!(growth < MAX_GROWTH_MEGABYTES, "{memory:?}");
}

#[test]
fn random_commands_cause_no_panic_no_validation_error_and_no_growth() {
    let Some(gpu) = gpus().first() else { return };
    if let Ok(seed) = std::env::var(SEED_VARIABLE) {
        return run_random_commands(gpu, seed.parse().unwrap());
    }

    let this_test = std::thread::current().name().unwrap().to_owned();
    let program = std::env::current_exe().unwrap();
    let output = std::process::Command::new(program)
        .args(["--exact", &this_test, "--nocapture"])
        .env(SEED_VARIABLE, "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // A worker's panic only becomes a notice, but it is printed.
    assert!(output.status.success() && printed.contains("megabytes") && !printed.contains("panicked"), "{printed}");
}
