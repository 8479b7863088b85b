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
