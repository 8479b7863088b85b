//! The window's own work with no display, for the benchmark: its figure for a step, and the time to draw.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::canvas::Canvas;
use super::still::FORMAT;
use super::studio::Studio;
use crate::controller::{Command, Controller};
use crate::model::{Goal, Snapshot};
use crate::player::{Mode, Playback};
use crate::run::{Machine, Prepared, Stepping};
use crate::select::{Backend, Policy};
use crate::ui::Panels;
use crate::view::Capture;

const SIZE: [u32; 2] = [1280, 720];
/// The figure is read at each frame for this long, from when it first appears.
const READING_TIME: Duration = Duration::from_secs(2);

/// The median of the milliseconds per step that the panel shows while `backend` runs flat out. Blocks.
pub fn time_in_window(machine: &Machine, prepared: Prepared, backend: Backend, stepping: Stepping) -> Result<f64> {
    let gpu = machine.gpu.as_ref().map_err(|reason| anyhow!("--window needs an adapter, but {reason}"))?;
    let mut controller =
        Controller::new(machine.clone(), Mode::Watched, Policy::Fixed(backend), prepared.start.scene.thresholds);
    controller.send(Command::Begin(Box::new(prepared)));
    controller.wait_until_idle();
    controller.send(Command::SetPlayback(Playback { flat_out: true, stepping, ..Playback::default() }));
    let (mut studio, capture) = (Studio::new(Canvas::new(gpu, FORMAT), controller)?, Capture::new(gpu, SIZE, FORMAT)?);
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(SIZE[0] as f32, SIZE[1] as f32)));

    let (mut readings, mut first_reading) = (Vec::new(), None::<Instant>);
    while studio.is_playing() && first_reading.is_none_or(|first| first.elapsed() < READING_TIME) {
        let next_frame = Instant::now() + studio.frame_interval();
        studio.frame(egui::RawInput { screen_rect, ..Default::default() }, &capture.target);
        // As a swap chain does, this keeps the frames from piling up.
        let presented = gpu.fence();
        studio.step_on();
        while Instant::now() < next_frame + studio.frame_delay() || !presented.is_ready() {
            std::thread::sleep(studio.poll_interval());
            studio.update()?;
        }
        if let Some(cost) = studio.controller.run().and_then(|run| run.timings().latest_cost()) {
            first_reading.get_or_insert_with(Instant::now);
            readings.push(cost.ms_per_step());
        }
    }
    readings.sort_by(f64::total_cmp);
    readings.get(readings.len() / 2).copied().context("the window took no step")
}

/// The device's milliseconds for each of several drawings of `start` in its scene's first look, from least to most.
pub fn time_drawing(machine: &Machine, start: Snapshot, size: [u32; 2]) -> Result<Vec<f64>> {
    const DRAWINGS: usize = 21;
    let gpu = machine.gpu.as_ref().map_err(|reason| anyhow!("--draw needs an adapter, but {reason}"))?;
    let mode = Mode::until(Goal::steps(0));
    let mut controller = Controller::new(machine.clone(), mode, Policy::Fixed(Backend::Serial), start.scene.thresholds);
    for command in [Command::Resume(Box::new(start)), Command::Frame] {
        controller.send(command);
        controller.wait_until_idle();
    }
    controller.take_error()?;
    let (run, mut canvas, mut panels) =
        (controller.run().context("there is no run to draw")?, Canvas::new(gpu, FORMAT), Panels::default());
    panels.viewport.follow(&controller.view());
    panels.viewport.rect = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(size[0] as f32, size[1] as f32));
    panels.viewport.camera.update_bounds(run.description().bounds, panels.viewport.rect.aspect_ratio());
    let draw = |_| {
        canvas.draw_view(run, &panels, 1.0)?;
        Ok(1e3 * canvas.renderer.wait_for_draw_time().context("the drawing failed")?.as_secs_f64())
    };
    let mut times: Vec<f64> = (0..DRAWINGS).map(draw).collect::<Result<_>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times)
}
