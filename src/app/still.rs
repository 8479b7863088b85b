//! Drawing a run with no window: for a picture, or to time it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use super::canvas::Canvas;
use crate::gpu::Gpu;
use crate::model::{Goal, Snapshot};
use crate::runner::{Command, Machine, Mode, Runner};
use crate::select::{Backend, Policy};
use crate::sims::built_in_scenes;
use crate::store::save_png;
use crate::ui::{Panels, Status};
use crate::view::{Capture, Resolution};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// A taller picture scales the panels and the legend up with it.
const TALLEST_POINTS: f32 = 860.0;
/// egui sizes some things from the pass before, and fades others in over a few.
const PASSES: u32 = 4;

/// What `--screenshot` asks for. Making it first finds out early whether the adapter can draw it.
pub struct Still {
    path: PathBuf,
    size: [u32; 2],
    with_panels: bool,
    canvas: Canvas,
    capture: Capture,
}

impl Still {
    pub fn new(gpu: &Gpu, path: PathBuf, size: [u32; 2], with_panels: bool) -> Result<Self> {
        Ok(Self {
            path,
            size,
            with_panels,
            canvas: Canvas::new(gpu, FORMAT),
            capture: Capture::new(gpu, size, FORMAT)?,
        })
    }
}

/// Draws the runner's present state and saves it. Blocks.
pub fn save_still(Still { path, size, with_panels, mut canvas, capture }: Still, runner: &mut Runner) -> Result<()> {
    runner.send(Command::Frame);
    runner.wait_until_idle();
    let (run, scenes) = (runner.run().context("there is no run to draw")?, built_in_scenes()?);
    let mut panels = Panels::default();
    panels.are_hidden = !with_panels;

    let pixels_per_point = (size[1] as f32 / TALLEST_POINTS).max(1.0);
    let points = egui::vec2(size[0] as f32, size[1] as f32) / pixels_per_point;
    for pass in 0..PASSES {
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, points));
        let mut input = egui::RawInput { screen_rect, time: Some(pass.into()), ..Default::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);
        let status = Status { runner, scenes: &scenes, view: canvas.view_texture(), frame_split: None };
        let mut output = canvas.context.run_ui(input, |ui| drop(panels.show(ui, status)));
        canvas.take_pass(&mut output);
        if pass == PASSES - 2 {
            canvas.draw_view(run, &panels, Resolution::BEST_SCALE)?;
        }
    }
    canvas.paint(&capture.target);
    let picture = capture.read(&canvas.gpu)?.wait()?;
    save_png(&path, picture.size, &picture.pixels)
}

/// The device's milliseconds for each of several drawings of `start` in its scene's first look, from least to most.
pub fn time_drawing(machine: &Machine, start: Snapshot, size: [u32; 2]) -> Result<Vec<f64>> {
    const DRAWINGS: usize = 21;
    let gpu = machine.gpu.as_ref().map_err(|reason| anyhow!("--draw needs an adapter, but {reason}"))?;
    let mode = Mode::Unwatched { goal: Goal::steps(0), all_events: false };
    let mut runner = Runner::new(machine.clone(), mode, Policy::Fixed(Backend::Serial), start.scene.thresholds);
    for command in [Command::Resume(Box::new(start)), Command::Frame] {
        runner.send(command);
        runner.wait_until_idle();
    }
    let (run, mut canvas, mut panels) =
        (runner.run().context("there is no run to draw")?, Canvas::new(gpu, FORMAT), Panels::default());
    panels.viewport.follow(&runner);
    panels.viewport.rect = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(size[0] as f32, size[1] as f32));
    panels.viewport.camera.frame(run.setup.outline().bounds, panels.viewport.rect.aspect_ratio());
    let draw = |_| {
        canvas.draw_view(run, &panels, 1.0)?;
        Ok(1e3 * canvas.renderer.wait_for_draw_time().context("the drawing failed")?.as_secs_f64())
    };
    let mut times: Vec<f64> = (0..DRAWINGS).map(draw).collect::<Result<_>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times)
}
