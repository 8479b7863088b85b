//! Turns lists of [`Draw`]s into wgpu render passes, so that a pass is one call.

use anyhow::Result;

use super::Pipelines;
use super::draw::{Draw, Input, Vertices};
use super::pipelines::PassFormat;
use crate::gpu::{Gpu, Work};

// The `@binding` numbers of `view/common.wgsl` and `view/object.wgsl`.
const VIEW_BINDING: u32 = 0;
const PALETTE_BINDING: u32 = 1;
const OBJECT_BINDING: u32 = 2;
const FIRST_INPUT_BINDING: u32 = 3;

const FAR_PLANE_DEPTH: f32 = 1.0;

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

/// Records the submission that draws one viewport.
pub(super) struct Recorder<'a> {
    pub work: Work,
    pub pipelines: &'a Pipelines,
    /// The viewport's `ViewUniform`, which every draw binds.
    pub view: &'a wgpu::Buffer,
    /// The viewport's colour map, which every draw binds.
    pub palette: &'a wgpu::Buffer,
}

impl<'a> Recorder<'a> {
    pub fn gpu(&self) -> &'a Gpu {
        &self.pipelines.gpu
    }

    /// Clears `target` to zero, and draws into it.
    pub fn pass(&mut self, target: &wgpu::TextureView, depth: Depth, draws: &[Draw]) -> Result<()> {
        self.record(target, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), depth, draws)
    }

    /// Draws over what `target` holds. With no draws, it records no pass.
    pub fn pass_over(&mut self, target: &wgpu::TextureView, depth: Depth, draws: &[Draw]) -> Result<()> {
        if draws.is_empty() {
            return Ok(());
        }
        self.record(target, wgpu::LoadOp::Load, depth, draws)
    }

    fn record(
        &mut self,
        target: &wgpu::TextureView,
        load: wgpu::LoadOp<wgpu::Color>,
        depth: Depth,
        draws: &[Draw],
    ) -> Result<()> {
        let format = PassFormat { colour: target.texture().format(), has_depth: !matches!(depth, Depth::None) };
        let mut pass = self.work.render(wgpu::RenderPassDescriptor {
            color_attachments: &[Some(colour_attachment(target, load))],
            depth_stencil_attachment: depth.attachment(),
            ..Default::default()
        });
        for draw in draws {
            self.record_draw(&mut pass, format, draw)?;
        }
        Ok(())
    }

    fn record_draw(&self, pass: &mut wgpu::RenderPass, format: PassFormat, draw: &Draw) -> Result<()> {
        let bindings = self.bindings(draw);
        let pipeline = self.pipelines.get(draw, &bindings, format)?;
        let entries: Vec<_> = bindings.iter().map(|(binding, input)| input.group_entry(*binding)).collect();
        let bind_group = self.gpu().device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(draw.shader),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });

        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        if let Vertices::Mesh { indices, normals, .. } = &draw.vertices {
            pass.set_vertex_buffer(0, indices.slice(..));
            pass.set_vertex_buffer(1, normals.slice(..));
        }
        pass.draw(0..draw.vertices.count() as u32, 0..1);
        Ok(())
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
        bindings
    }
}
