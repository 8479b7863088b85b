//! Runs the window's own code with no display, so that `tandem bench` can time stepping in the window, and drawing.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::app_state::AppState;
use super::canvas::Canvas;
use super::offscreen_renderer::OFFSCREEN_FORMAT;
use crate::controller::{Command, Controller};
use crate::model::{Goal, Quality, Snapshot};
use crate::player::{Mode, Playback};
use crate::run::{Machine, Prepared, Stepping};
use crate::select::{Backend, Policy};
use crate::ui::Panels;
use crate::view::{Capture, Detail, Renderer};

/// The size of the imitated window, in pixels.
const WINDOW_SIZE: [u32; 2] = [1280, 720];
/// The time per step is sampled once a frame for this long, from when it is first known.
const SAMPLING_TIME: Duration = Duration::from_secs(2);
/// How many times [`time_drawing`] draws the scene.
const DRAW_COUNT: usize = 21;

fn rect_of_size([width, height]: [u32; 2]) -> egui::Rect {
    egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(width as f32, height as f32))
}

/// The median of the milliseconds per step that the panel shows while `backend` runs flat out. Blocks.
pub fn time_steps_in_window(
    machine: &Machine,
    prepared: Prepared,
    backend: Backend,
    stepping: Stepping,
) -> Result<f64> {
    let gpu = machine.gpu().map_err(|reason| anyhow!("--window needs an adapter, but {reason}"))?;
    let mut controller =
        Controller::new(machine.clone(), Mode::Watched, Policy::Fixed(backend), prepared.start.scene.thresholds);
    controller.send(Command::OpenPrepared(Box::new(prepared)));
    controller.wait_until_idle();
    controller.send(Command::SetPlayback(Playback { flat_out: true, stepping, ..Playback::default() }));

    let mut state = AppState::new(Canvas::new(&gpu, OFFSCREEN_FORMAT), controller)?;
    let capture = Capture::new(&gpu, WINDOW_SIZE, OFFSCREEN_FORMAT)?;
    let screen_rect = Some(rect_of_size(WINDOW_SIZE));

    let mut samples = Vec::new();
    let mut first_sample_at: Option<Instant> = None;
    while state.is_playing() && first_sample_at.is_none_or(|first| first.elapsed() < SAMPLING_TIME) {
        let next_frame = Instant::now() + state.frame_interval();
        state.draw_frame(egui::RawInput { screen_rect, ..Default::default() }, &capture.target);
        // Waiting for this fence keeps frames from piling up, as a swap chain does.
        let presented = gpu.fence();
        state.start_next_steps();
        while Instant::now() < next_frame + state.frame_delay() || !presented.is_ready() {
            std::thread::sleep(state.poll_interval());
            state.update()?;
        }

        if let Some(cost) = state.controller.run().and_then(|run| run.timings().latest_cost()) {
            first_sample_at.get_or_insert_with(Instant::now);
            samples.push(cost.ms_per_step());
        }
    }

    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().context("the window took no step")
}

/// Draws `start` several times with its scene's default look, and returns the device's milliseconds for each, sorted.
pub fn time_drawing(machine: &Machine, start: Snapshot, size: [u32; 2], quality: Option<Quality>) -> Result<Vec<f64>> {
    let gpu = machine.gpu().map_err(|reason| anyhow!("--draw needs an adapter, but {reason}"))?;
    let mode = Mode::until(Goal::steps(0));
    let mut controller = Controller::new(machine.clone(), mode, Policy::Fixed(Backend::Serial), start.scene.thresholds);
    for command in [Command::Resume(Box::new(start)), Command::Frame] {
        controller.send(command);
        controller.wait_until_idle();
    }
    controller.take_error()?;
    let run = controller.run().context("there is no run to draw")?;

    let mut canvas = Canvas::new(&gpu, OFFSCREEN_FORMAT);
    let mut panels = Panels::default();
    panels.viewport.sync_with_run(&controller.view());
    panels.viewport.rect = rect_of_size(size);
    panels.viewport.camera.update_bounds(run.description().bounds, panels.viewport.rect.aspect_ratio());

    let detail = Detail::native(quality, gpu.class());
    let mut times_ms = Vec::with_capacity(DRAW_COUNT);
    for _ in 0..DRAW_COUNT {
        canvas.draw_views(&controller, &panels, detail)?;
        let draw_time = canvas.renderers().find_map(Renderer::wait_for_draw_time).context("the drawing failed")?;
        times_ms.push(1e3 * draw_time.at_most.as_secs_f64());
    }
    times_ms.sort_by(f64::total_cmp);
    Ok(times_ms)
}
