//! Thousands of random commands through the window's own loop, with drawing.

use std::path::Path;
use std::time::Duration;

use glam::Vec3;
use sysinfo::{ProcessesToUpdate, System};

use super::canvas::Canvas;
use super::still::FORMAT;
use super::studio::Studio;
use crate::controller::{Command, Controller};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::gpu::testing::gpus;
use crate::model::{Action, ParamKind, Scene};
use crate::numerics::random::{below, threefry};
use crate::player::{Mode, Playback};
use crate::run::{Machine, Run, Stepping};
use crate::select::{Backend, Policy, Rule, Thresholds};
use crate::sims::built_in_scenes;
use crate::ui::Request;
use crate::view::Capture;

const COMMANDS: u32 = 2000;
/// Set in the process that does the soak, so that no other test shares its memory.
const IS_ALONE: &str = "TANDEM_SOAK_IS_ALONE";
const FILES: [&str; 4] = [
    "assets/meshes/shell.obj",
    "tests/data/obj-forms/plain.obj",
    "tests/data/obj-forms/err-empty.obj",
    "tests/data/formats/checkpoint-1.tandem",
];

struct Dice {
    seed: u32,
    throws: u32,
}

impl Dice {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.throws += 1;
        options[below(threefry([self.seed, 0], [self.throws, 0])[0], options.len() as u32) as usize].clone()
    }
}

/// One end of a random parameter's slider, or one of its choices.
fn slide(dice: &mut Dice, scene: &Scene) -> Command {
    let (spec, _) = dice.pick(&scene.params.iter().collect::<Vec<_>>());
    let text = match spec.kind {
        ParamKind::Real { min, max } | ParamKind::Automatic { min, max } => dice.pick(&[min, max]).to_string(),
        ParamKind::Count { min, max } => dice.pick(&[min, max]).to_string(),
        ParamKind::CountOrAuto { min, .. } => min.to_string(),
        ParamKind::Column => dice.pick(&["auto", "none", "1"]).to_owned(),
        ParamKind::Element | ParamKind::ElementName => dice.pick(&[0, u32::MAX]).to_string(),
        ParamKind::Switch => dice.pick(&[false, true]).to_string(),
        ParamKind::Choice(words) | ParamKind::ChoiceOrFile(words) => dice.pick(words).to_owned(),
    };
    Command::SetParam { key: spec.key, text }
}

/// An action of a random tool, towards the middle of the scene. With no such tool, a step.
fn touch(dice: &mut Dice, run: &Run) -> Command {
    let tools = run.scene().simulation.info().tools.iter().zip(0..).filter(|(tool, _)| tool.gesture.acts());
    let tools: Vec<usize> = tools.map(|(_, index)| index).collect();
    if tools.is_empty() {
        return Command::Step;
    }
    let bounds = run.description().bounds;
    let ray = Ray { origin: bounds.centre() + Vec3::new(0.3, 0.1, 3.0) * bounds.radius, direction: Vec3::NEG_Z };
    Command::Act(Action {
        tool: dice.pick(&tools),
        ray,
        radius: 0.2 * bounds.radius,
        velocity: Vec3::ZERO,
        seconds: 0.02,
    })
}

/// `size`, unless the scene's own small case is smaller.
fn affordable(scene: &Scene, size: u64) -> u64 {
    let mut small = scene.clone();
    small.size = size;
    small.simulation.shrink(&mut small).unwrap();
    small.size.min(size)
}

fn random_request(dice: &mut Dice, studio: &Studio, scenes: &[Scene]) -> Request {
    let policies = Backend::ALL.map(Policy::Fixed).into_iter().chain([Policy::Rules, Policy::Auto]).collect::<Vec<_>>();
    match dice.pick(&Vec::from_iter(0..40)) {
        0..9 => Command::SetPolicy(dice.pick(&policies)).into(),
        9..12 => {
            let [small, large] = [100, 900].map(|size| affordable(studio.controller.scene().unwrap(), size));
            Command::Resize(dice.pick(&[0, 1, small, small.midpoint(large), large, 1 << 50])).into()
        }
        12..15 => dice.pick(&[Command::Reset, Command::Step, Command::TogglePause]).into(),
        15..19 => Command::Open(Box::new(dice.pick(scenes))).into(),
        19 => Request::OpenAsScene(Path::new(env!("CARGO_MANIFEST_DIR")).join(dice.pick(&FILES[..3]))),
        20 => Request::Open(Path::new(env!("CARGO_MANIFEST_DIR")).join(FILES[3])),
        21 => Request::UseAsInput(Path::new(env!("CARGO_MANIFEST_DIR")).join(dice.pick(&FILES[..3]))),
        22..25 => {
            let mut thresholds = studio.controller.tuner().thresholds();
            thresholds[dice.pick(&Rule::ALL)] = dice.pick(&[0.0, 1.0, 1e9]);
            Command::SetThresholds(thresholds).into()
        }
        25..28 => {
            let stepping = Stepping {
                steps_per_submit: dice.pick(&[None, Some(1), Some(256)]),
                reads_back: dice.pick(&[false, false, true]),
            };
            let (multiplier, flat_out) = (dice.pick(&[0.05, 50.0]), dice.pick(&[false, true]));
            Command::SetPlayback(Playback { multiplier, flat_out, stepping, ..Playback::default() }).into()
        }
        28 => Command::Compare.into(),
        32 => dice.pick(&[Command::Undo, Command::Undo, Command::Redo, Command::ClearPaint]).into(),
        33 => Command::BeginStroke.into(),
        34 => touch(dice, studio.controller.run().unwrap()).into(),
        29..32 => Command::CloseComparison.into(),
        _ => slide(dice, studio.controller.scene().unwrap()).into(),
    }
}

fn resident_megabytes() -> u64 {
    let (mut system, pid) = (System::new().unwrap(), sysinfo::get_current_pid().unwrap());
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    system.process(pid).unwrap().memory() >> 20
}

fn soak(gpu: &Gpu, seed: u32) {
    let mut scenes = built_in_scenes().unwrap();
    scenes
        .iter_mut()
        .for_each(|scene| scene.resize(affordable(scene, 300).max(scene.simulation.info().min_size)).unwrap());
    let mut controller = Controller::new(
        Machine::new(Ok(gpu.clone()), Some(2)).unwrap(),
        Mode::Watched,
        Policy::Auto,
        Thresholds::default(),
    );
    controller.send(Command::Open(Box::new(scenes[0].clone())));
    controller.wait_until_idle();
    let (mut studio, mut dice, mut memory) =
        (Studio::new(Canvas::new(gpu, FORMAT), controller).unwrap(), Dice { seed, throws: 0 }, Vec::new());
    // The panels are laid out at full size, and drawn small.
    let capture = Capture::new(gpu, [320, 180], FORMAT).unwrap();
    let mut input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1280.0, 720.0))),
        ..Default::default()
    };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(0.25);

    for command in 1..=COMMANDS {
        studio.grant(random_request(&mut dice, &studio, &scenes));
        studio.frame(input.clone(), &capture.target);
        studio.step_on();
        gpu.fence().wait().unwrap();
        for _ in 0..dice.pick(&[1, 2, 12]) {
            std::thread::sleep(Duration::from_millis(1));
            studio.update().unwrap();
        }
        if command % (COMMANDS / 8) == 0 {
            studio.grant(Command::SetPlayback(Playback::default()).into());
            studio.grant(Command::Show(Box::new(scenes[0].clone()), None).into());
            studio.controller.wait_until_idle();
            memory.push(resident_megabytes());
            println!("after {command} commands: {memory:?} megabytes");
        }
    }
    gpu.probe_health().unwrap();
    assert!(studio.controller.generation() > 150, "only {} scenes opened", studio.controller.generation());
    // By half way nearly every shader has been compiled. The allocator may keep what one large scene freed.
    let growth = memory[6].min(memory[7]).saturating_sub(memory[4]);
    assert!(growth < 64, "{memory:?}");
}

#[test]
fn random_commands_cause_no_panic_no_validation_error_and_no_growth() {
    let Some(gpu) = gpus().first() else { return };
    if let Ok(seed) = std::env::var(IS_ALONE) {
        return soak(gpu, seed.parse().unwrap());
    }
    let (this_test, program) = (std::thread::current().name().unwrap().to_owned(), std::env::current_exe().unwrap());
    let output = std::process::Command::new(program)
        .args(["--exact", &this_test, "--nocapture"])
        .env(IS_ALONE, "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // A worker's panic only becomes a notice, but it is printed.
    assert!(output.status.success() && said.contains("megabytes") && !said.contains("panicked"), "{said}");
}
