//! Draws a run with no window, for screenshots and recordings.
//!
//! It uses the window's canvas and panels, so that a picture looks as the window does. egui lays things out in points,
//! and the number of pixels to a point is chosen here to suit the picture's size.

use anyhow::{Result, anyhow, ensure};

use super::canvas::Canvas;
use crate::controller::Controller;
use crate::gpu::{DeviceCache, Gpu, Pending};
use crate::model::Scene;
use crate::sims::built_in_scenes;
use crate::ui::{Panels, Presentation, Status};
use crate::view::{Capture, Detail, Picture};

pub(super) const OFFSCREEN_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// A taller picture scales the panels and the legend up with it.
const MAX_HEIGHT_IN_POINTS: f32 = 860.0;
/// A smaller picture scales the legend down, so that it fits.
const MIN_SIZE_IN_POINTS: egui::Vec2 = egui::vec2(560.0, 315.0);
/// A smaller picture with panels scales them down, so that they fit.
const MIN_SIZE_IN_POINTS_WITH_PANELS: egui::Vec2 = egui::vec2(1100.0, 640.0);
const MIN_PIXELS_PER_POINT: f32 = 0.2;
/// The size in points of the drawings that lead in to a picture.
const LEAD_IN_SIZE: egui::Vec2 = egui::vec2(8.0, 8.0);
/// egui sizes some things from the pass before, and fades others in over a few.
const PASSES_PER_PICTURE: u32 = 4;

/// Draws pictures of one size offscreen. Creating it fails if the adapter cannot draw that size.
pub struct OffscreenRenderer {
    size: [u32; 2],
    panels: Panels,
    scenes: Vec<Scene>,
    on_device: DeviceCache<Sheet>,
}

/// What pictures are drawn with on one device.
struct Sheet {
    canvas: Canvas,
    capture: Capture,
    /// How many egui passes have run. It serves as egui's clock, at one second a pass.
    pass_count: u32,
}

impl OffscreenRenderer {
    pub fn new(gpu: &Gpu, size: [u32; 2], panels: Panels) -> Result<Self> {
        let on_device = DeviceCache::default();
        on_device.with(gpu, || Sheet::new(gpu, size), |_| ())?;
        Ok(Self { size, panels, scenes: built_in_scenes()?, on_device })
    }

    /// Has the next pictures drawn with a copy of `panels`.
    pub fn copy_panels(&mut self, panels: &Panels, omits_panels: bool) {
        self.panels = panels.copy();
        self.panels.appearance.panels_hidden |= omits_panels;
    }

    /// Draws the run's latest frame, on the controller's device even if that has been replaced.
    pub fn render(&mut self, controller: &Controller) -> Result<Pending<Picture>> {
        let Self { size, panels, scenes, on_device } = self;
        let gpu = controller.machine().gpu().map_err(|reason| anyhow!("there is no adapter to draw with: {reason}"))?;
        let draw = |sheet: &mut Sheet| {
            if sheet.pass_count == 0 {
                // Textures that the panels hold belong to another egui context.
                *panels = panels.copy();
            }
            gpu.catch_device_loss(|| sheet.draw(panels, scenes, controller))
        };
        on_device.with(&gpu, || Sheet::new(&gpu, *size), draw)?
    }

    /// Draws the run's latest frame very small and keeps no picture, so that the next one has its foam.
    pub fn lead_in(&mut self, controller: &Controller) -> Result<()> {
        let Self { size, panels, on_device, .. } = self;
        let gpu = controller.machine().gpu().map_err(|reason| anyhow!("there is no adapter to draw with: {reason}"))?;
        panels.viewport.sync_with_run(&controller.view());
        panels.viewport.rect = egui::Rect::from_min_size(egui::Pos2::ZERO, LEAD_IN_SIZE);
        let detail = Detail::for_picture(panels.appearance.quality, gpu.class(), *size);
        let draw = |sheet: &mut Sheet| gpu.catch_device_loss(|| sheet.canvas.draw_views(controller, panels, detail));
        on_device.with(&gpu, || Sheet::new(&gpu, *size), draw)?
    }
}

impl Sheet {
    fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        let capture = Capture::new(gpu, size, OFFSCREEN_FORMAT)?;
        Ok(Self { canvas: Canvas::new(gpu, OFFSCREEN_FORMAT), capture, pass_count: 0 })
    }

    fn draw(&mut self, panels: &mut Panels, scenes: &[Scene], controller: &Controller) -> Result<Pending<Picture>> {
        let Self { canvas, capture, pass_count } = self;
        let wgpu::Extent3d { width, height, .. } = capture.target.texture().size();
        ensure!(controller.run().is_some(), "there is no run to draw");
        let pixels = egui::vec2(width as f32, height as f32);
        let pixels_per_point = choose_pixels_per_point(pixels, panels);
        let detail = Detail::for_picture(panels.appearance.quality, canvas.gpu.class(), [width, height]);

        panels.style(&canvas.context);
        for pass in 0..PASSES_PER_PICTURE {
            *pass_count += 1;
            let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, pixels / pixels_per_point));
            let mut input = egui::RawInput { screen_rect, time: Some((*pass_count).into()), ..Default::default() };
            input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);
            let status = Status { run_view: &controller.view(), scenes, views: &canvas.view_textures(), frames: None };
            let mut output = canvas.context.run_ui(input, |ui| drop(panels.show(ui, status)));
            canvas.store_ui_output(&mut output);
            // The view is drawn once its size has settled, with one pass left to show its texture.
            if pass == PASSES_PER_PICTURE - 2 {
                canvas.draw_views(controller, panels, detail)?;
            }
        }

        canvas.paint(&capture.target);
        capture.read(&canvas.gpu)
    }
}

/// The scale of the panels and the legend in a picture whose size is `pixels`.
fn choose_pixels_per_point(pixels: egui::Vec2, panels: &Panels) -> f32 {
    let pixels_per_point = if panels.presentation.is_on {
        Presentation::zoom(pixels)
    } else {
        let min_size =
            if panels.appearance.panels_hidden { MIN_SIZE_IN_POINTS } else { MIN_SIZE_IN_POINTS_WITH_PANELS };
        let for_height = (pixels.y / MAX_HEIGHT_IN_POINTS).max(1.0);
        let max_that_fits = (pixels / min_size).min_elem();
        for_height.min(max_that_fits)
    };
    pixels_per_point.max(MIN_PIXELS_PER_POINT)
}
