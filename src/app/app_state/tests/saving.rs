//! Closing and exporting: nothing that the user has made is lost.

use std::path::Path;
use std::time::Duration;

use glam::Vec3;

use super::open_scene;
use crate::app::app_state::AppState;
use crate::controller::Command;
use crate::geometry::Ray;
use crate::model::Action;
use crate::player::Playback;
use crate::ui::{Dialog, Request, SweepRequest};

fn request_and_wait(state: &mut AppState, request: impl Into<Request>) {
    state.handle_request(request.into());
    state.update().unwrap();
    while state.is_busy() {
        std::thread::sleep(Duration::from_millis(1));
        state.update().unwrap();
    }
}

fn play_until(state: &mut AppState, step: u64) {
    state.controller.send(Command::SetPlayback(Playback { flat_out: true, ..Playback::default() }));
    state.controller.update();
    while state.controller.run().unwrap().step() < step {
        state.controller.wait();
    }
    request_and_wait(state, Command::TogglePause);
}

/// One use of the first tool, near the middle of the scene.
const DAB: Command = Command::Act(Action {
    tool: 0,
    ray: Ray { origin: Vec3::new(0.01, 0.02, 5.0), direction: Vec3::NEG_Z },
    radius: 0.3,
    velocity: Vec3::ZERO,
    seconds: 0.0,
});

#[test]
fn closing_asks_about_paint_and_waits_until_it_is_saved() {
    let Some(mut state) = open_scene("heat", &[("shape", "sphere")]) else { return };
    let folder = tempfile::tempdir().unwrap();
    request_and_wait(&mut state, DAB);
    request_and_wait(&mut state, Request::Close);
    assert!(!state.is_closed() && matches!(state.panels.dialog.take(), Some(Dialog::Choice { .. })));
    request_and_wait(&mut state, Request::SaveAndClose(folder.path().join("absent/a.toml")));
    assert!(!state.is_closed());

    request_and_wait(&mut state, Request::Save(folder.path().join("a.toml")));
    request_and_wait(&mut state, Command::Reset);
    request_and_wait(&mut state, Request::Close);
    assert!(state.is_closed() && state.panels.dialog.is_none());
}

#[test]
fn a_long_run_is_exported_whole_also_after_an_undo_and_after_resuming() {
    let Some(mut state) = open_scene("cuba", &[]) else { return };
    let folder = tempfile::tempdir().unwrap();
    let assert_export_is_complete = |state: &AppState, out: &Path| {
        let run = state.controller.run().unwrap();
        let series = std::fs::read_to_string(out.join("series.csv")).unwrap();
        let times = series.lines().skip(1).map(|row| row.split(',').next().unwrap().parse::<f64>().unwrap());
        assert!(times.eq((0..=run.step()).map(|step| step as f64 / 1e4)));
        let spikes = std::fs::read_to_string(out.join("spikes.csv")).unwrap().lines().count() as u64 - 1;
        assert_eq!(spikes, run.setup().results().event_count(run.checkpoint()));
    };

    play_until(&mut state, 60_000);
    for command in [Command::BeginStroke, DAB, Command::Step, Command::Reset, Command::Undo] {
        request_and_wait(&mut state, command);
    }
    request_and_wait(&mut state, Request::Export(folder.path().join("first")));
    assert_export_is_complete(&state, &folder.path().join("first"));

    request_and_wait(&mut state, Request::Open(folder.path().join("first/checkpoint.tandem")));
    request_and_wait(&mut state, DAB);
    let later_step = state.controller.run().unwrap().step() + 1000;
    play_until(&mut state, later_step);
    request_and_wait(&mut state, Request::Export(folder.path().join("second")));
    assert_export_is_complete(&state, &folder.path().join("second"));
}

#[test]
fn a_sweep_from_the_window_pauses_the_run_and_sweeps_the_scene_as_it_has_been_edited() {
    let Some(mut state) = open_scene("heat-sink", &[("sources.chip.watts", "7")]) else { return };
    let folder = tempfile::tempdir().unwrap();
    let request = SweepRequest {
        vary: "convection=10, 20\n\n".to_owned(),
        measures: "last:convection_watts".to_owned(),
        folder: folder.path().to_owned(),
        status: Default::default(),
    };
    request_and_wait(&mut state, Request::StartSweep(request.clone()));

    let status = request.status.lock().unwrap();
    assert_eq!(status.has_succeeded, Some(true), "{}", status.message);
    assert!(state.controller.player().playback().paused && folder.path().join("sweep.csv").exists());
    let points = &status.chart.plots[0].curves[0];
    assert!(points.len() == 2 && points.iter().all(|[_, watts]| (watts - 7.0).abs() < 1e-3), "{points:?}");
}
