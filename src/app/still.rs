//! Drawing a run with no window, for a picture.

use anyhow::{Context, Result, anyhow};

use super::canvas::Canvas;
use crate::controller::Controller;
use crate::gpu::{Gpu, Pending};
use crate::model::Scene;
use crate::sims::built_in_scenes;
use crate::ui::{Panels, Presentation, Status};
use crate::view::{Capture, Picture, Resolution};

pub(super) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// A taller picture scales the panels and the legend up with it.
const TALLEST_POINTS: f32 = 860.0;
/// A smaller one scales them down, so that they fit.
const LEAST_POINTS: egui::Vec2 = egui::vec2(560.0, 315.0);
const LEAST_POINTS_WITH_PANELS: egui::Vec2 = egui::vec2(1100.0, 640.0);
const SMALLEST_SCALE: f32 = 0.2;
/// A picture with more pixels is not supersampled.
const MOST_SUPERSAMPLED: u64 = 3840 * 2160;
/// egui sizes some things from the pass before, and fades others in over a few.
const PASSES: u32 = 4;

/// Takes pictures of any size. Making it finds out whether the adapter can draw them.
pub struct Still {
    size: [u32; 2],
    panels: Panels,
    scenes: Vec<Scene>,
    canvas: Canvas,
    capture: Capture,
    /// Serves as egui's clock.
    passes: u32,
}

impl Still {
    pub fn new(gpu: &Gpu, size: [u32; 2], panels: Panels) -> Result<Self> {
        let (canvas, capture) = (Canvas::new(gpu, FORMAT), Capture::new(gpu, size, FORMAT)?);
        Ok(Self { size, panels, scenes: built_in_scenes()?, canvas, capture, passes: 0 })
    }

    /// Draws the run's latest frame, on the controller's device even if that has been replaced.
    pub fn take(&mut self, controller: &Controller) -> Result<Pending<Picture>> {
        let gpu = controller
            .machine()
            .gpu
            .as_ref()
            .map_err(|reason| anyhow!("there is no adapter to draw with: {reason}"))?;
        if !gpu.is(&self.canvas.gpu) {
            *self = Self::new(gpu, self.size, self.panels.copy())?;
        }
        gpu.catch_device_loss(|| self.draw(controller))
    }

    fn draw(&mut self, controller: &Controller) -> Result<Pending<Picture>> {
        let Self { size: [width, height], panels, scenes, canvas, capture, passes } = self;
        let (run, pixels) =
            (controller.run().context("there is no run to draw")?, egui::vec2(*width as f32, *height as f32));
        let least_points = if panels.appearance.are_hidden { LEAST_POINTS } else { LEAST_POINTS_WITH_PANELS };
        let usual = (pixels.y / TALLEST_POINTS).max(1.0).min((pixels / least_points).min_elem());
        let pixels_per_point =
            if panels.presentation.is_on { Presentation::zoom(pixels) } else { usual }.max(SMALLEST_SCALE);
        let scale =
            if u64::from(*width) * u64::from(*height) > MOST_SUPERSAMPLED { 1.0 } else { Resolution::BEST_SCALE };
        panels.style(&canvas.context);
        for pass in 0..PASSES {
            *passes += 1;
            let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, pixels / pixels_per_point));
            let mut input = egui::RawInput { screen_rect, time: Some((*passes).into()), ..Default::default() };
            input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);
            let status =
                Status { run_view: &controller.view(), scenes, view: canvas.view_texture(), frame_split: None };
            let mut output = canvas.context.run_ui(input, |ui| drop(panels.show(ui, status)));
            canvas.take_pass(&mut output);
            if pass == PASSES - 2 {
                canvas.draw_view(run, panels, scale)?;
            }
        }
        canvas.paint(&capture.target);
        capture.read(&canvas.gpu)
    }
}
