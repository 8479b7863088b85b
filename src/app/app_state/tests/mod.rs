//! Tests that drive the application as the window does, with no display.

mod clicks;
mod random_commands;
mod saving;

use crate::app::app_state::AppState;
use crate::app::canvas::Canvas;
use crate::app::offscreen_renderer::OFFSCREEN_FORMAT;
use crate::controller::{Command, Controller};
use crate::gpu::testing::gpus;
use crate::model::Scene;
use crate::player::Mode;
use crate::run::Machine;
use crate::select::{Backend, Policy, Thresholds};
use crate::sims::SIMULATIONS;
use crate::ui::Request;
use crate::view::Capture;

/// Opens a small built-in scene, if there is an adapter.
/// The machine has one thread, so that work which waits for other work would hang.
fn open_scene(name: &str, settings: &[(&str, &str)]) -> Option<AppState> {
    let gpu = gpus().first()?;
    let scene = Scene::built_in(name, SIMULATIONS).unwrap().with(Some(100), settings).unwrap();
    let machine = Machine::new(Ok(gpu.clone()), Some(1)).unwrap();
    let mut controller = Controller::new(machine, Mode::Watched, Policy::Fixed(Backend::Serial), Thresholds::default());
    controller.send(Command::Open(Box::new(scene)));
    controller.wait_until_idle();
    Some(AppState::new(Canvas::new(gpu, OFFSCREEN_FORMAT), controller).unwrap())
}

#[test]
fn an_error_goes_once_a_scene_has_opened_even_outside_an_update() {
    let Some(mut state) = open_scene("heat", &[]) else { return };
    let capture = Capture::new(&state.canvas.gpu, [320, 180], OFFSCREEN_FORMAT).unwrap();
    state.update().unwrap();
    state.handle_request(Request::Open("absent.obj".into()));
    state.draw_frame(egui::RawInput::default(), &capture.target);
    state.update().unwrap();
    assert!(state.panels.notices.has_error());

    state.handle_request(Command::Resize(200).into());
    state.controller.wait_until_idle();
    state.update().unwrap();
    assert!(!state.panels.notices.has_error() && state.memory_release_due.is_some());
}
