//! Draws frames into one viewport, and times the drawing.

use std::time::{Duration, Instant};

use anyhow::Result;
use glam::Vec4;

use super::draw_timer::DrawTimer;
use super::objects::{ObjectCache, add_objects};
use super::passes::ContinuumCache;
use super::recorder::Recorder;
use super::targets::{TargetSpec, Targets};
use super::uniforms::{PALETTE_ENTRIES, ViewUniform, palette};
use super::{ColourMap, Detail, DrawTime, MissingPipelines, Pipelines, Shot};
use crate::gpu::{Gpu, Work};
use crate::model::Quality;

/// Owns everything that belongs to one viewport: its textures, its uniforms and its copies of the frame's data.
/// Renderers share nothing that they write, so any number can draw within one displayed frame.
pub struct Renderer {
    pipelines: Pipelines,
    view_uniform: wgpu::Buffer,
    palette: wgpu::Buffer,
    /// The colour map that `palette` holds.
    colour_map: Option<ColourMap>,
    objects: ObjectCache,
    targets: Option<Targets>,
    continuum: ContinuumCache,
    /// Only one drawing is timed at a time.
    timed_drawing: Option<DrawTimer>,
    /// The host's time to send the last frame's data.
    pub upload_time: Duration,
}

/// What has come of an attempt to draw.
pub enum Drawing {
    /// The drawing will land in this texture, which the renderer's next drawing may overwrite.
    Submitted(wgpu::TextureView),
    /// Nothing has been drawn, and these must be compiled first.
    Lacks(MissingPipelines),
}

impl Renderer {
    /// A renderer with pipelines of its own.
    #[cfg(test)]
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_pipelines(&Pipelines::new(gpu))
    }

    /// A renderer that compiles nothing that another user of `pipelines` has compiled.
    pub fn with_pipelines(pipelines: &Pipelines) -> Self {
        Self {
            pipelines: pipelines.clone(),
            view_uniform: pipelines.gpu.zeroed::<ViewUniform>("view", 1),
            palette: pipelines.gpu.zeroed::<Vec4>("palette", PALETTE_ENTRIES),
            colour_map: None,
            objects: ObjectCache::default(),
            targets: None,
            continuum: ContinuumCache::default(),
            timed_drawing: None,
            upload_time: Duration::ZERO,
        }
    }

    /// Compiles what is missing, submits the drawing, and returns the texture that it lands in.
    pub fn draw(&mut self, shot: &Shot) -> Result<wgpu::TextureView> {
        loop {
            match self.try_draw(shot)? {
                Drawing::Submitted(texture) => return Ok(texture),
                Drawing::Lacks(missing) => missing.compile()?,
            }
        }
    }

    /// Submits the drawing, unless that would have to wait for a pipeline to be compiled.
    pub fn try_draw(&mut self, shot: &Shot) -> Result<Drawing> {
        shot.frame.check_drawable()?;
        let gpu = self.pipelines.gpu.clone();
        let max_scale = gpu.limits.max_texture_dimension_2d as f32 / shot.size[0].max(shot.size[1]) as f32;
        let shot = Shot { detail: Detail { scale: shot.detail.scale.min(max_scale), ..shot.detail }, ..*shot };
        let targets = self.targets_for(&gpu, &shot)?;

        let upload_start = Instant::now();
        let passes = add_objects(&gpu, &shot, &targets, &mut self.objects)?;
        let view = ViewUniform::new(&shot, targets.spec.scene, &passes.stage, !passes.shadow.is_empty());
        gpu.write(&self.view_uniform, &[view]);
        self.upload_palette(&gpu, shot.look.colour_map);
        self.upload_time = upload_start.elapsed();

        let mut recorder = Recorder {
            work: gpu.work("view"),
            pipelines: &self.pipelines,
            view: &self.view_uniform,
            palette: &self.palette,
            switches: if shot.detail.quality == Quality::Low { &["IS_LOW_QUALITY"] } else { &[] },
            light: Vec::new(),
            missing: Vec::new(),
        };
        passes.record(&mut recorder, &shot, &targets, &mut self.continuum)?;
        let Recorder { work, missing, .. } = recorder;
        if !missing.is_empty() {
            return Ok(Drawing::Lacks(MissingPipelines { pipelines: self.pipelines.clone(), specs: missing }));
        }
        self.submit(work);
        self.continuum.confirm();
        Ok(Drawing::Submitted(targets.output))
    }

    /// How long the device took over a recent drawing, if that is known yet.
    pub fn take_draw_time(&mut self) -> Option<DrawTime> {
        self.timed_drawing.take_if(DrawTimer::poll)?.wait()
    }

    /// Blocks until the drawing that is being timed has finished, and returns how long the device took over it.
    /// `None` if no drawing is being timed, or if it failed.
    pub fn wait_for_draw_time(&mut self) -> Option<DrawTime> {
        self.timed_drawing.take()?.wait()
    }

    /// Whether a drawing is being timed by the wall clock, so that [`Self::take_draw_time`] should be called often.
    pub fn is_timing_by_wall_clock(&self) -> bool {
        self.timed_drawing.is_some() && !self.pipelines.gpu.has_timestamps()
    }

    /// The last drawing's textures if they are those that `shot` needs, and otherwise new ones.
    fn targets_for(&mut self, gpu: &Gpu, shot: &Shot) -> Result<Targets> {
        let scene = shot.size.map(|side| ((side as f32 * shot.detail.scale) as u32).max(1));
        let spec = TargetSpec { scene, output: shot.size, quality: shot.detail.quality };
        let targets = match self.targets.take().filter(|targets| targets.spec == spec) {
            Some(targets) => targets,
            None => gpu.with_error_scopes(|| Ok(Targets::new(gpu, spec)))?,
        };
        self.targets = Some(targets.clone());
        Ok(targets)
    }

    fn upload_palette(&mut self, gpu: &Gpu, colour_map: ColourMap) {
        if self.colour_map != Some(colour_map) {
            gpu.write(&self.palette, &palette(colour_map));
            self.colour_map = Some(colour_map);
        }
    }

    /// Submits `work`, and times it unless an earlier drawing's time is still to be taken.
    fn submit(&mut self, work: Work) {
        if self.timed_drawing.is_some() {
            work.submit();
        } else {
            self.timed_drawing = Some(DrawTimer::submit(&self.pipelines.gpu, work));
        }
    }
}
