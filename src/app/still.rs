//! A picture of a run, with no window.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::canvas::Canvas;
use crate::gpu::Gpu;
use crate::runner::{Command, Runner};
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
            canvas: Canvas::new(gpu, FORMAT)?,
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
