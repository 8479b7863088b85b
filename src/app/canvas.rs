//! Puts the 3D view and the panels into one texture, which is the window's or an offscreen one.
//!
//! The view, or each lane of a race, is drawn into a texture of its own. egui paints those as images among the panels.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use egui::epaint::ClippedPrimitive;
use egui_system_font_provider::SystemFontProvider;
use egui_wgpu::ScreenDescriptor;

use crate::controller::Controller;
use crate::gpu::Gpu;
use crate::run::Run;
use crate::ui::{Panels, ViewSlot};
use crate::view::{Detail, Drawing, MissingPipelines, Pipelines, Renderer, Shot, cleared_attachment, thinned};

/// The system's fonts, since egui's own have no Chinese, Japanese or Korean, among other scripts.
static SYSTEM_FONTS: LazyLock<Arc<SystemFontProvider>> = LazyLock::new(|| Arc::new(SystemFontProvider::new()));

/// The runs that the view shows, each with the slot that it is drawn into.
pub fn runs_in_view(controller: &Controller) -> Vec<(ViewSlot, &Run)> {
    match controller.race() {
        Some(race) => race.lanes().iter().map(|lane| (ViewSlot::Lane(lane.backend()), lane.run())).collect(),
        None => controller.run().map(|run| (ViewSlot::Whole, run)).into_iter().collect(),
    }
}

struct View {
    renderer: Renderer,
    /// The texture that holds the latest drawing, and its id in egui.
    texture: Option<(wgpu::TextureView, egui::TextureId)>,
}

impl View {
    /// Makes `texture` the one that egui paints for this view. Its id stays the same when the texture is replaced.
    fn show(&mut self, texture: wgpu::TextureView, gpu: &Gpu, egui_renderer: &mut egui_wgpu::Renderer) {
        let filter = wgpu::FilterMode::Nearest;
        match &mut self.texture {
            Some((shown, _)) if *shown == texture => {}
            Some((shown, id)) => {
                egui_renderer.update_egui_texture_from_wgpu_texture(&gpu.device, &texture, filter, *id);
                *shown = texture;
            }
            None => {
                let id = egui_renderer.register_native_texture(&gpu.device, &texture, filter);
                self.texture = Some((texture, id));
            }
        }
    }
}

pub struct Canvas {
    pub gpu: Gpu,
    pub context: egui::Context,
    pub format: wgpu::TextureFormat,
    /// A frame with more points than this is drawn from a sample of them.
    pub max_points: Option<usize>,
    egui_renderer: egui_wgpu::Renderer,
    pipelines: Pipelines,
    views: BTreeMap<ViewSlot, View>,
    /// The triangles of egui's last pass.
    shapes: Vec<ClippedPrimitive>,
    /// Textures that egui has released, but that `shapes` may still use.
    textures_to_free: Vec<egui::TextureId>,
}

impl Canvas {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        // Dithering would shift the view's colours away from the legend's.
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let context = egui::Context::default();
        context.add_font_provider(SYSTEM_FONTS.clone());
        Self {
            gpu: gpu.clone(),
            context,
            format,
            pipelines: Pipelines::new(gpu),
            egui_renderer: egui_wgpu::Renderer::new(&gpu.device, format, options),
            max_points: None,
            views: BTreeMap::new(),
            shapes: Vec::new(),
            textures_to_free: Vec::new(),
        }
    }

    /// The texture of each view that has been drawn.
    pub fn view_textures(&self) -> BTreeMap<ViewSlot, egui::TextureId> {
        self.views.iter().filter_map(|(slot, view)| Some((*slot, view.texture.as_ref()?.1))).collect()
    }

    /// Takes the shapes and texture changes out of the output of an egui pass, for [`Self::paint`].
    pub fn store_ui_output(&mut self, output: &mut egui::FullOutput) {
        for id in self.textures_to_free.drain(..) {
            self.egui_renderer.free_texture(&id);
        }
        for (id, deltas) in output.textures_delta.set.drain() {
            for delta in deltas.iter() {
                self.egui_renderer.update_texture(&self.gpu.device, &self.gpu.queue, id, delta);
            }
        }
        self.textures_to_free.extend(output.textures_delta.free.drain());
        self.shapes = self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
    }

    /// Draws the latest frame of the controller's run, or of each lane.
    pub fn draw_views(&mut self, controller: &Controller, panels: &Panels, detail: Detail) -> Result<()> {
        for (slot, run) in runs_in_view(controller) {
            while let Some(missing) = self.try_draw_view(slot, run, panels, detail)? {
                missing.compile()?;
            }
        }
        Ok(())
    }

    /// Draws the latest frame of `run` into `slot`, or else returns the pipelines that have to be compiled for that.
    pub fn try_draw_view(
        &mut self,
        slot: ViewSlot,
        run: &Run,
        panels: &Panels,
        detail: Detail,
    ) -> Result<Option<MissingPipelines>> {
        let Some(full_frame) = &run.frame() else { return Ok(None) };
        let sample = self.max_points.and_then(|max_points| thinned(full_frame, max_points));
        let frame = sample.as_ref().unwrap_or(full_frame);

        let viewport = &panels.viewport;
        let pixels_per_point = self.context.pixels_per_point();
        let size = <[f32; 2]>::from(viewport.rect.size() * pixels_per_point).map(|side| (side.round() as u32).max(1));
        let shot = Shot {
            frame,
            description: run.description(),
            camera: &viewport.camera,
            look: &viewport.look,
            size,
            pixels_per_point,
            detail,
        };

        let new_view = || View { renderer: Renderer::with_pipelines(&self.pipelines), texture: None };
        let view = self.views.entry(slot).or_insert_with(new_view);
        match view.renderer.try_draw(&shot)? {
            Drawing::Submitted(texture) => view.show(texture, &self.gpu, &mut self.egui_renderer),
            Drawing::Lacks(missing) => return Ok(Some(missing)),
        }
        Ok(None)
    }

    /// Frees the textures and uploads of the views that are not among `slots`.
    pub fn keep_only_views(&mut self, slots: &[ViewSlot]) {
        for (_, view) in self.views.extract_if(.., |slot, _| !slots.contains(slot)) {
            self.textures_to_free.extend(view.texture.map(|(_, id)| id));
        }
    }

    /// The renderer of each view that has been drawn.
    pub fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        self.views.values_mut().map(|view| &mut view.renderer)
    }

    /// Whether a drawing is being timed by the wall clock, so that its renderer should be asked for the time often.
    pub fn is_timing_by_wall_clock(&self) -> bool {
        self.views.values().any(|view| view.renderer.is_timing_by_wall_clock())
    }

    /// Paints the last pass of the panels, with the view in it, over all of `target`.
    pub fn paint(&mut self, target: &wgpu::TextureView) {
        let size_in_pixels = [target.texture().width(), target.texture().height()];
        let screen = ScreenDescriptor { size_in_pixels, pixels_per_point: self.context.pixels_per_point() };
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let uploads =
            self.egui_renderer.update_buffers(&self.gpu.device, &self.gpu.queue, &mut encoder, &self.shapes, &screen);

        let panel_fill = self.context.global_style().visuals.panel_fill;
        let background = if self.format.is_srgb() {
            egui::Rgba::from(panel_fill).to_array()
        } else {
            panel_fill.to_normalized_gamma_f32()
        };
        let [r, g, b, a] = background.map(f64::from);
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some("panels"),
            color_attachments: &[cleared_attachment(target, wgpu::Color { r, g, b, a })],
            ..Default::default()
        };
        self.egui_renderer.render(&mut encoder.begin_render_pass(&descriptor).forget_lifetime(), &self.shapes, &screen);
        self.gpu.queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}
