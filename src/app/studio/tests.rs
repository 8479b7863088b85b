//! Closing and exporting, through the window's own loop with no display.

use std::path::Path;
use std::time::Duration;

use glam::Vec3;

use super::Studio;
use crate::app::canvas::Canvas;
use crate::app::still::FORMAT;
use crate::controller::{Command, Controller};
use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Action, Scene};
use crate::player::{Mode, Playback};
use crate::run::Machine;
use crate::select::{Backend, Policy, Thresholds};
use crate::sims::SIMULATIONS;
use crate::ui::{Dialog, Request};

/// With one thread, so that work which waits for other work would hang.
fn studio(name: &str, settings: &[(&str, &str)]) -> Option<Studio> {
    let gpu = gpus().first()?;
    let scene = Scene::built_in(name, SIMULATIONS).unwrap().with(Some(100), settings).unwrap();
    let machine = Machine::new(Ok(gpu.clone()), Some(1)).unwrap();
    let mut controller = Controller::new(machine, Mode::Watched, Policy::Fixed(Backend::Serial), Thresholds::default());
    controller.send(Command::Open(Box::new(scene)));
    controller.wait_until_idle();
    Some(Studio::new(Canvas::new(gpu, FORMAT), controller).unwrap())
}

fn grant(studio: &mut Studio, request: impl Into<Request>) {
    studio.grant(request.into());
    studio.update().unwrap();
    while studio.is_busy() {
        std::thread::sleep(Duration::from_millis(1));
        studio.update().unwrap();
    }
}

fn play_until(studio: &mut Studio, step: u64) {
    studio.controller.send(Command::SetPlayback(Playback { flat_out: true, ..Playback::default() }));
    studio.controller.update();
    while studio.controller.run().unwrap().step() < step {
        studio.controller.wait();
    }
    grant(studio, Command::TogglePause);
}

const DAB: Command = Command::Act(Action {
    tool: 0,
    ray: Ray { origin: Vec3::new(0.01, 0.02, 5.0), direction: Vec3::NEG_Z },
    radius: 0.3,
    velocity: Vec3::ZERO,
    seconds: 0.0,
});

#[test]
fn closing_asks_about_paint_and_waits_until_it_is_saved() {
    let Some(mut studio) = studio("heat", &[("shape", "sphere")]) else { return };
    let folder = tempfile::tempdir().unwrap();
    grant(&mut studio, DAB);
    grant(&mut studio, Request::Close);
    assert!(!studio.is_closed() && matches!(studio.panels.dialog.take(), Some(Dialog::Choice { .. })));
    grant(&mut studio, Request::SaveAndClose(folder.path().join("absent/a.toml")));
    assert!(!studio.is_closed());

    grant(&mut studio, Request::Save(folder.path().join("a.toml")));
    grant(&mut studio, Command::Reset);
    grant(&mut studio, Request::Close);
    assert!(studio.is_closed() && studio.panels.dialog.is_none());
}

#[test]
fn a_long_run_is_exported_whole_also_after_an_undo_and_after_resuming() {
    let Some(mut studio) = studio("cuba", &[]) else { return };
    let folder = tempfile::tempdir().unwrap();
    let check = |studio: &Studio, out: &Path| {
        let run = studio.controller.run().unwrap();
        let series = std::fs::read_to_string(out.join("series.csv")).unwrap();
        let times = series.lines().skip(1).map(|row| row.split(',').next().unwrap().parse::<f64>().unwrap());
        assert!(times.eq((0..=run.step()).map(|step| step as f64 / 1e4)));
        let spikes = std::fs::read_to_string(out.join("spikes.csv")).unwrap().lines().count() as u64 - 1;
        assert_eq!(spikes, run.setup().results().event_count(run.checkpoint()));
    };
    play_until(&mut studio, 60_000);
    for command in [Command::BeginStroke, DAB, Command::Step, Command::Reset, Command::Undo] {
        grant(&mut studio, command);
    }
    grant(&mut studio, Request::Export(folder.path().join("first")));
    check(&studio, &folder.path().join("first"));

    grant(&mut studio, Request::Open(folder.path().join("first/checkpoint.tandem")));
    grant(&mut studio, DAB);
    let further = studio.controller.run().unwrap().step() + 1000;
    play_until(&mut studio, further);
    grant(&mut studio, Request::Export(folder.path().join("second")));
    check(&studio, &folder.path().join("second"));
}
