//! Turns lists of [`Draw`]s into wgpu render passes, so that a pass is one call, and so is a dispatch.

use super::Pipelines;
use super::draw::{Draw, Input, ObjectBinding, TRIANGLE_VERTICES, Vertices};
use super::pipelines::{Missing, PassFormat, PipelineSpec};
use crate::gpu::{Bind, Gpu, ReferenceTime, Switches, Work};

// The `@binding` numbers of `view/common.wgsl` and `view/object.wgsl`.
const VIEW_BINDING: u32 = 0;
const PALETTE_BINDING: u32 = 1;
const OBJECT_BINDING: u32 = 2;
const FIRST_INPUT_BINDING: u32 = 3;
/// The first `@binding` number of `view/light.wgsl`.
const FIRST_LIGHT_BINDING: u32 = 20;

const FAR_PLANE_DEPTH: f32 = 1.0;
/// With the pixels that a particle's triangle covers, the slowest integrated GPU draws about 25 million a second.
const TIME_PER_TRIANGLE: ReferenceTime = ReferenceTime::nanos(0.2);
/// The slowest integrated GPU fills about 100 million pixels a second with the costliest shader, the liquid's surface.
const TIME_PER_PIXEL: ReferenceTime = ReferenceTime::nanos(0.05);

/// A pass's depth buffer.
#[derive(Clone, Copy)]
pub(super) enum Depth<'a> {
    None,
    /// The pass starts by clearing it.
    Cleared(&'a wgpu::TextureView),
    /// The pass starts from what an earlier one left in it.
    Kept(&'a wgpu::TextureView),
}

impl<'a> Depth<'a> {
    /// The depth buffer for a pass that carries on from one with this.
    fn kept(self) -> Self {
        if let Self::Cleared(view) = self { Self::Kept(view) } else { self }
    }

    fn attachment(self) -> Option<wgpu::RenderPassDepthStencilAttachment<'a>> {
        let (view, load) = match self {
            Self::None => return None,
            Self::Cleared(view) => (view, wgpu::LoadOp::Clear(FAR_PLANE_DEPTH)),
            Self::Kept(view) => (view, wgpu::LoadOp::Load),
        };
        let depth_ops = Some(wgpu::Operations { load, store: wgpu::StoreOp::Store });
        Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None })
    }
}

/// A colour attachment that is cleared to `colour` when the pass starts, and stored when it ends.
pub fn cleared_attachment(
    view: &wgpu::TextureView,
    colour: wgpu::Color,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    Some(colour_attachment(view, wgpu::LoadOp::Clear(colour)))
}

fn colour_attachment(view: &wgpu::TextureView, load: wgpu::LoadOp<wgpu::Color>) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

/// A compute shader of the view.
#[derive(Clone, Copy)]
pub(super) struct Dispatch {
    /// The shader's path, relative to `shaders/`.
    pub path: &'static str,
    /// See [`crate::gpu::Kernel::with_group_nanos`].
    pub group_nanos: f64,
}

/// Records the work that draws one viewport.
pub(super) struct Recorder<'a> {
    pub work: Work,
    pub pipelines: &'a Pipelines,
    /// The viewport's `ViewUniform`, which every draw binds.
    pub view: &'a wgpu::Buffer,
    /// The viewport's colour map, which every draw binds.
    pub palette: &'a wgpu::Buffer,
    /// What every pipeline is compiled with.
    pub switches: Switches,
    /// What a lit draw binds, in the order of `view/light.wgsl`.
    pub light: Vec<Input>,
    /// The pipelines of the draws and dispatches that have been left out so far, for want of them.
    pub missing: Vec<Missing>,
}

impl<'a> Recorder<'a> {
    pub fn gpu(&self) -> &'a Gpu {
        &self.pipelines.gpu
    }

    /// Clears `target` to zero, and draws into it.
    pub fn pass(&mut self, target: &wgpu::TextureView, depth: Depth, draws: &[Draw]) {
        self.record(Some(target), wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), depth, draws);
    }

    /// Draws over what `target` holds. With no draws, it records no pass.
    pub fn pass_over(&mut self, target: &wgpu::TextureView, depth: Depth, draws: &[Draw]) {
        if !draws.is_empty() {
            self.record(Some(target), wgpu::LoadOp::Load, depth, draws);
        }
    }

    /// Clears `depth`, and draws into nothing else.
    pub fn depth_pass(&mut self, depth: &wgpu::TextureView, draws: &[Draw]) {
        self.record(None, wgpu::LoadOp::Load, Depth::Cleared(depth), draws);
    }

    /// Runs `shader` with a thread for each of `items`. Like a draw, it has the view, the palette and `object` bound
    /// before its own `binds`.
    pub fn dispatch(&mut self, shader: Dispatch, object: &ObjectBinding, binds: &[Bind], items: usize) {
        let shared = [self.view, self.palette, &object.0].map(Bind::Uniform);
        match self.gpu().compiled_kernel(shader.path, self.switches, &[&shared, binds].concat()) {
            Ok(kernel) => self.work.each(&kernel.with_group_nanos(shader.group_nanos), items),
            Err(spec) => self.note_missing(Missing::Kernel(spec)),
        }
    }

    pub fn clear(&mut self, buffer: &wgpu::Buffer) {
        self.work.encoder().clear_buffer(buffer, 0, None);
    }

    fn note_missing(&mut self, missing: Missing) {
        if self.missing.iter().all(|noted| noted.shader() != missing.shader()) {
            self.missing.push(missing);
        }
    }

    /// Records `draws` as one render pass, or as several where they are too much for one submission.
    fn record(
        &mut self,
        target: Option<&wgpu::TextureView>,
        load: wgpu::LoadOp<wgpu::Color>,
        depth: Depth,
        draws: &[Draw],
    ) {
        let texture = target.map(wgpu::TextureView::texture);
        let format =
            PassFormat { colour: texture.map(wgpu::Texture::format), has_depth: !matches!(depth, Depth::None) };
        let pixels = texture.map_or(0.0, |texture| f64::from(texture.width()) * f64::from(texture.height()));
        self.work.reserve(TIME_PER_PIXEL.times(pixels));
        let mut pass = self.begin_pass(target, load, depth);

        for draw in draws {
            let Some((pipeline, bind_group)) = self.bind(draw, format) else { continue };
            let triangles = draw.vertices.triangles();
            let time = TIME_PER_TRIANGLE.times(triangles.len() as f64);
            let triangles_per_part = triangles.len().div_ceil(self.work.parts_for(time)).max(1);

            for first in triangles.clone().step_by(triangles_per_part) {
                let end = triangles.end.min(first + triangles_per_part);
                let part_time = TIME_PER_TRIANGLE.times((end - first) as f64);
                if self.work.has_room_for(part_time) {
                    self.work.reserve(part_time);
                } else {
                    drop(pass);
                    self.work.reserve(part_time);
                    pass = self.begin_pass(target, wgpu::LoadOp::Load, depth.kept());
                }
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &bind_group, &[]);
                if let Vertices::Mesh { indices, normals, .. } = &draw.vertices {
                    pass.set_vertex_buffer(0, indices.slice(..));
                    pass.set_vertex_buffer(1, normals.slice(..));
                }
                pass.draw((TRIANGLE_VERTICES * first) as u32..(TRIANGLE_VERTICES * end) as u32, 0..1);
            }
        }
    }

    fn begin_pass(
        &mut self,
        target: Option<&wgpu::TextureView>,
        load: wgpu::LoadOp<wgpu::Color>,
        depth: Depth,
    ) -> wgpu::RenderPass<'static> {
        let colour = target.map(|target| Some(colour_attachment(target, load)));
        self.work.render(wgpu::RenderPassDescriptor {
            color_attachments: colour.as_slice(),
            depth_stencil_attachment: depth.attachment(),
            ..Default::default()
        })
    }

    /// The pipeline and the bind group of `draw`. If the pipeline has not been compiled, it is noted as missing.
    fn bind(&mut self, draw: &Draw, format: PassFormat) -> Option<(wgpu::RenderPipeline, wgpu::BindGroup)> {
        let bindings = self.bindings(draw);
        let Some(pipeline) = self.pipelines.get(draw.shader, self.switches) else {
            self.note_missing(Missing::Draw(PipelineSpec::new(draw, self.switches, &bindings, format)));
            return None;
        };

        let entries: Vec<_> = bindings.iter().map(|(binding, input)| input.as_bind().group_entry(*binding)).collect();
        let bind_group = self.gpu().device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(draw.shader),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        Some((pipeline, bind_group))
    }

    /// Everything that `draw` binds, each with its `@binding` number.
    fn bindings(&self, draw: &Draw) -> Vec<(u32, Input)> {
        let mut bindings = vec![
            (VIEW_BINDING, Input::Uniform(self.view.clone())),
            (PALETTE_BINDING, Input::Uniform(self.palette.clone())),
        ];
        if let Some(object) = &draw.object {
            bindings.push((OBJECT_BINDING, Input::Uniform(object.clone())));
        }
        bindings.extend((FIRST_INPUT_BINDING..).zip(draw.inputs.iter().cloned()));
        if draw.is_lit {
            bindings.extend((FIRST_LIGHT_BINDING..).zip(self.light.iter().cloned()));
        }
        bindings
    }
}
