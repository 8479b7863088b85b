//! Puts the 3D view and the panels into one texture.

use anyhow::Result;
use egui::epaint::ClippedPrimitive;
use egui_wgpu::ScreenDescriptor;

use crate::gpu::Gpu;
use crate::run::Run;
use crate::ui::Panels;
use crate::view::{Renderer, Shot, cleared_attachment, thinned};

pub struct Canvas {
    pub gpu: Gpu,
    pub context: egui::Context,
    pub format: wgpu::TextureFormat,
    pub renderer: Renderer,
    /// Of more points than this, only a sample is drawn.
    pub max_points: Option<usize>,
    painter: egui_wgpu::Renderer,
    /// The renderer's output, and egui's name for it.
    view: Option<(wgpu::TextureView, egui::TextureId)>,
    shapes: Vec<ClippedPrimitive>,
    /// Textures that the last pass was the last to use.
    retired: Vec<egui::TextureId>,
}

impl Canvas {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        // Dithering would shift the view's colours away from the legend's.
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Self {
            gpu: gpu.clone(),
            context: egui::Context::default(),
            format,
            renderer: Renderer::new(gpu),
            painter: egui_wgpu::Renderer::new(&gpu.device, format, options),
            max_points: None,
            view: None,
            shapes: Vec::new(),
            retired: Vec::new(),
        }
    }

    pub fn view_texture(&self) -> Option<egui::TextureId> {
        self.view.as_ref().map(|(_, id)| *id)
    }

    /// Keeps what a pass of the panels produced, for [`Self::paint`].
    pub fn take_pass(&mut self, output: &mut egui::FullOutput) {
        self.retired.drain(..).for_each(|id| self.painter.free_texture(&id));
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.painter.update_texture(&self.gpu.device, &self.gpu.queue, id, delta));
        }
        self.retired.extend(output.textures_delta.free.drain());
        self.shapes = self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
    }

    /// Draws the run's latest frame to fill the viewport, at `scale` times its resolution.
    pub fn draw_view(&mut self, run: &Run, panels: &Panels, scale: f32) -> Result<()> {
        let Some(whole) = &run.frame() else { return Ok(()) };
        let sample = self.max_points.and_then(|most| thinned(whole, most));
        let frame = sample.as_ref().unwrap_or(whole);
        let (viewport, pixels_per_point) = (&panels.viewport, self.context.pixels_per_point());
        let size = <[f32; 2]>::from(viewport.rect.size() * pixels_per_point).map(|side| (side.round() as u32).max(1));
        let shot = Shot {
            frame,
            description: run.description(),
            camera: &viewport.camera,
            look: &viewport.look,
            size,
            pixels_per_point,
            scale,
        };
        let texture = self.renderer.draw(&shot)?;

        let (device, filter) = (&self.gpu.device, wgpu::FilterMode::Nearest);
        match &mut self.view {
            Some((shown, _)) if *shown == texture => {}
            Some((shown, id)) => {
                self.painter.update_egui_texture_from_wgpu_texture(device, &texture, filter, *id);
                *shown = texture;
            }
            None => self.view = Some((texture.clone(), self.painter.register_native_texture(device, &texture, filter))),
        }
        Ok(())
    }

    /// Paints the last pass of the panels, with the view in it, over all of `target`.
    pub fn paint(&mut self, target: &wgpu::TextureView) {
        let size_in_pixels = [target.texture().width(), target.texture().height()];
        let screen = ScreenDescriptor { size_in_pixels, pixels_per_point: self.context.pixels_per_point() };
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let uploads =
            self.painter.update_buffers(&self.gpu.device, &self.gpu.queue, &mut encoder, &self.shapes, &screen);
        let panel = self.context.global_style().visuals.panel_fill;
        let background =
            if self.format.is_srgb() { egui::Rgba::from(panel).to_array() } else { panel.to_normalized_gamma_f32() };
        let [r, g, b, a] = background.map(f64::from);
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some("panels"),
            color_attachments: &[cleared_attachment(target, wgpu::Color { r, g, b, a })],
            ..Default::default()
        };
        self.painter.render(&mut encoder.begin_render_pass(&descriptor).forget_lifetime(), &self.shapes, &screen);
        self.gpu.queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}
