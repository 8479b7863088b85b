//! Drawing a frame: its layers over the stage in one pass, then a pass that brings the result to the view's size.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3};

use super::pipelines::{Pipelines, bind_two};
use super::targets::{Targets, cleared};
use super::uploads::{Mirror, SurfaceBuffers};
use super::{Camera, ColourMap, Look};
use crate::gpu::{Gpu, Pending};
use crate::model::{FieldKind, Frame, Layer, Outline, PointLook};

const PALETTE_ENTRIES: usize = 256;
const QUAD_VERTICES: u32 = 6;
/// Six panes and twelve edges.
const TANK_QUADS: u32 = 18;
/// A surface floats this share of its radius above the floor.
const SURFACE_LIFT: f32 = 0.04;

/// `view/common.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct View {
    view_from_world: Mat4,
    clip_from_view: Mat4,
    world_from_view: Mat4,
    bounds_min: Vec3,
    point_radius: f32,
    bounds_max: Vec3,
    floor_drop: f32,
    range: Vec2,
    pixels: Vec2,
    pixels_per_point: f32,
    lighting: f32,
    radiance: f32,
    padding: f32,
}

/// What to draw, and how large.
pub struct Shot<'a> {
    pub frame: &'a Frame,
    pub outline: &'a Outline,
    pub camera: &'a Camera,
    pub look: &'a Look,
    /// The view's size in pixels.
    pub size: [u32; 2],
    pub pixels_per_point: f32,
    /// The scene is drawn at this many times that size.
    pub scale: f32,
}

/// One draw call.
struct Draw {
    pipeline: wgpu::RenderPipeline,
    layer: Option<wgpu::BindGroup>,
    vertex_buffers: Vec<wgpu::Buffer>,
    vertices: u32,
}

pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    view: wgpu::Buffer,
    palette: wgpu::Buffer,
    view_group: wgpu::BindGroup,
    loaded_map: Option<ColourMap>,
    positions: Mirror,
    values: Mirror,
    surface: Option<SurfaceBuffers>,
    targets: Option<Targets>,
    /// The one drawing that is being timed.
    timed: Option<(Instant, Pending<()>)>,
    /// The host's time to send the last frame's data.
    pub upload_time: Duration,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let pipelines = gpu.guarded(|| Pipelines::new(gpu)).context("cannot draw")?;
        let (view, palette) = (gpu.zeroed::<View>("view", 1), gpu.zeroed::<[f32; 4]>("palette", PALETTE_ENTRIES));
        Ok(Self {
            view_group: bind_two(gpu, &pipelines.view_layout, [&view, &palette]),
            gpu: gpu.clone(),
            pipelines,
            view,
            palette,
            loaded_map: None,
            positions: Mirror::default(),
            values: Mirror::default(),
            surface: None,
            targets: None,
            timed: None,
            upload_time: Duration::ZERO,
        })
    }

    /// Submits the drawing, and gives the texture that it lands in.
    pub fn draw(&mut self, shot: &Shot) -> Result<wgpu::TextureView> {
        let scale =
            shot.scale.min(self.gpu.limits.max_texture_dimension_2d as f32 / shot.size[0].max(shot.size[1]) as f32);
        let sizes = [shot.size.map(|side| ((side as f32 * scale) as u32).max(1)), shot.size];
        let started = Instant::now();
        let draws = self.plan(shot)?;
        self.write_uniforms(shot, sizes[0], scale);
        self.upload_time = started.elapsed();
        self.targets.take_if(|targets| targets.sizes != sizes);
        let targets = self.targets.get_or_insert_with(|| Targets::new(&self.gpu, sizes, &self.pipelines.finish));

        let mut work = self.gpu.work("view");
        let mut pass = work.render(wgpu::RenderPassDescriptor {
            color_attachments: &[cleared(&targets.scene, wgpu::Color::BLACK)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &targets.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.view_group, &[]);
        for draw in draws {
            pass.set_pipeline(&draw.pipeline);
            pass.set_bind_group(1, draw.layer.as_ref(), &[]);
            draw.vertex_buffers
                .iter()
                .zip(0..)
                .for_each(|(buffer, slot)| pass.set_vertex_buffer(slot, buffer.slice(..)));
            pass.draw(0..draw.vertices, 0..1);
        }
        drop(pass);

        let mut pass = work.render(wgpu::RenderPassDescriptor {
            color_attachments: &[cleared(&targets.output, wgpu::Color::BLACK)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipelines.finish);
        pass.set_bind_group(0, &targets.finish_inputs, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);

        match self.timed {
            None => self.timed = Some((Instant::now(), work.submit_and_read([], |[]| ()))),
            Some(_) => work.submit(),
        }
        Ok(targets.output.clone())
    }

    /// How long the device took over a recent drawing, once that is known. Without timestamps, an upper bound.
    pub fn take_draw_time(&mut self) -> Option<Duration> {
        let (submitted, drawing) = self.timed.take_if(|(_, drawing)| drawing.is_ready())?;
        drawing.wait_timed().ok().map(|((), device)| device.unwrap_or_else(|| submitted.elapsed()))
    }

    /// Uploads what has changed, and lists the draw calls from back to front.
    fn plan(&mut self, shot: &Shot) -> Result<Vec<Draw>> {
        let Self { gpu, pipelines, .. } = self;
        let values =
            self.values.buffer(gpu, shot.frame.fields.get(shot.look.field).context("the frame has no such field")?)?;
        let plain = |pipeline: &wgpu::RenderPipeline, vertices| Draw {
            pipeline: pipeline.clone(),
            layer: None,
            vertex_buffers: Vec::new(),
            vertices,
        };
        let coloured = |positions: &wgpu::Buffer| Some(bind_two(gpu, &pipelines.layer_layout, [positions, &values]));

        let mut draws = vec![plain(&pipelines.backdrop, 3)];
        for layer in &shot.frame.layers {
            draws.push(match layer {
                Layer::Tank => plain(&pipelines.tank, TANK_QUADS * QUAD_VERTICES),
                Layer::Points { positions, count, look, .. } => {
                    let pipeline = if *look == PointLook::Glow { &pipelines.glow } else { &pipelines.spheres };
                    Draw {
                        layer: coloured(&self.positions.buffer(gpu, positions)?),
                        ..plain(pipeline, *count as u32 * QUAD_VERTICES)
                    }
                }
                Layer::Surface(surface) => {
                    let known = self.surface.take().filter(|buffers| Arc::ptr_eq(&buffers.surface, surface));
                    let buffers = self.surface.insert(known.map_or_else(|| SurfaceBuffers::new(gpu, surface), Ok)?);
                    let vertex_buffers = vec![buffers.corners.clone(), buffers.normals.clone()];
                    Draw {
                        layer: coloured(&buffers.positions),
                        vertex_buffers,
                        ..plain(&pipelines.surface, surface.normals.len() as u32)
                    }
                }
            });
        }
        Ok(draws)
    }

    fn write_uniforms(
        &mut self,
        Shot { frame, outline, camera, look, pixels_per_point, .. }: &Shot,
        size: [u32; 2],
        scale: f32,
    ) {
        if self.loaded_map.replace(look.colour_map) != Some(look.colour_map) {
            let entry = |index: usize| look.colour_map.colour(index as f32 / (PALETTE_ENTRIES - 1) as f32).map(decoded);
            let entries: Vec<_> =
                (0..PALETTE_ENTRIES).map(|index| Vec3::from_array(entry(index)).extend(1.0)).collect();
            self.gpu.write(&self.palette, &entries);
        }
        let (mut point_radius, mut floor_drop) = (0.0, -1.0);
        for layer in &frame.layers {
            match layer {
                Layer::Points { radius, .. } => point_radius = *radius,
                Layer::Surface(_) => floor_drop = SURFACE_LIFT * outline.bounds.radius,
                Layer::Tank => floor_drop = 0.0,
            }
        }
        let view = View {
            view_from_world: camera.view_from_world(),
            clip_from_view: camera.clip_from_view(),
            world_from_view: camera.view_from_world().inverse(),
            bounds_min: outline.bounds.min,
            point_radius,
            bounds_max: outline.bounds.max,
            floor_drop,
            range: look.range.into(),
            pixels: glam::UVec2::from_array(size).as_vec2(),
            pixels_per_point: pixels_per_point * scale,
            lighting: look.lighting.into(),
            radiance: (outline.fields[look.field].kind == FieldKind::Radiant).into(),
            padding: 0.0,
        };
        self.gpu.write(&self.view, &[view]);
    }
}

/// From sRGB to linear light.
fn decoded(channel: u8) -> f32 {
    let value = f32::from(channel) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layout_and_constants() {
        assert_layout!(
            "view/common.wgsl",
            View {
                view_from_world,
                clip_from_view,
                world_from_view,
                bounds_min,
                point_radius,
                bounds_max,
                floor_drop,
                range,
                pixels,
                pixels_per_point,
                lighting,
                radiance,
            }
        );
        assert_eq!(constant("view/common.wgsl", "PALETTE_ENTRIES"), PALETTE_ENTRIES as f64);
        assert_eq!(constant("view/corners.wgsl", "QUAD_VERTICES"), f64::from(QUAD_VERTICES));
    }
}
