//! Drawing a frame: shadows; the layers over the stage; a liquid over those; and a pass that brings it all to size.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::liquid::{Liquid, Particles};
use super::pass::Input::{Sampler, Storage, Texture};
use super::pass::{Blend, Depth, Draw, Geometry, Painter};
use super::targets::Targets;
use super::uniforms::{PALETTE_ENTRIES, View, palette};
use super::uploads::{Mirror, SurfaceBuffers};
use super::{Camera, ColourMap, Look};
use crate::gpu::{Gpu, Pending, Work};
use crate::model::{Frame, Layer, Outline, PointLook};

const BOX_FACES: usize = 6;
const TANK_EDGES: usize = 12;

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

/// A frame's data on the device. A frame has at most one layer of points and one mesh.
struct Resident {
    values: wgpu::Buffer,
    positions: Option<wgpu::Buffer>,
    mesh: Option<SurfaceBuffers>,
    /// Those of the shown field, and their count.
    arrows: Option<(wgpu::Buffer, usize)>,
    /// The first field if glowing points flash with it, and otherwise the shown one.
    flashes: wgpu::Buffer,
    links: Option<(wgpu::Buffer, usize)>,
}

pub struct Renderer {
    painter: Painter,
    loaded_map: Option<ColourMap>,
    positions: Mirror,
    values: Mirror,
    arrows: Mirror,
    flashes: Mirror,
    links: Mirror,
    mesh: Option<SurfaceBuffers>,
    targets: Option<Targets>,
    liquid: Option<Liquid>,
    /// The one drawing that is being timed.
    timed: Option<(Instant, Pending<()>)>,
    /// The host's time to send the last frame's data.
    pub upload_time: Duration,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        let (view, palette) = (gpu.zeroed::<View>("view", 1), gpu.zeroed::<[f32; 4]>("palette", PALETTE_ENTRIES));
        Self {
            painter: Painter { gpu: gpu.clone(), view, palette, pipelines: Default::default() },
            loaded_map: None,
            positions: Mirror::default(),
            values: Mirror::default(),
            arrows: Mirror::default(),
            flashes: Mirror::default(),
            links: Mirror::default(),
            mesh: None,
            targets: None,
            liquid: None,
            timed: None,
            upload_time: Duration::ZERO,
        }
    }

    /// Submits the drawing, and gives the texture that it lands in.
    pub fn draw(&mut self, shot: &Shot) -> Result<wgpu::TextureView> {
        let gpu = self.painter.gpu.clone();
        let scale = shot.scale.min(gpu.limits.max_texture_dimension_2d as f32 / shot.size[0].max(shot.size[1]) as f32);
        let sizes = [shot.size.map(|side| ((side as f32 * scale) as u32).max(1)), shot.size];
        let started = Instant::now();
        let resident = self.upload(shot)?;
        gpu.write(&self.painter.view, &[View::new(shot, sizes[0], scale)]);
        self.upload_time = started.elapsed();

        let targets = match self.targets.take().filter(|targets| targets.sizes == sizes) {
            Some(targets) => targets,
            None => gpu.guarded(|| Ok(Targets::new(&gpu, sizes)))?,
        };
        let mut work = gpu.work("view");
        let scene = self.draw_scene(&mut work, shot, &resident, &targets)?;
        let finish = Draw::new(
            "view/finish.wgsl",
            Blend::Background,
            Geometry::Screen,
            &[Texture(&scene), Sampler(&targets.bilinear)],
        );
        self.painter.pass(&mut work, &targets.output, Depth::None, &[finish])?;
        match self.timed {
            None => self.timed = Some((Instant::now(), work.submit_and_read([], |[]| ()))),
            Some(_) => work.submit(),
        }
        Ok(self.targets.insert(targets).output.clone())
    }

    /// How long the device took over a recent drawing, once that is known. Without timestamps, an upper bound.
    pub fn take_draw_time(&mut self) -> Option<Duration> {
        self.timed.as_ref().filter(|(_, drawing)| drawing.is_ready())?;
        self.wait_for_draw_time()
    }

    /// Like [`Self::take_draw_time`], but blocks.
    pub fn wait_for_draw_time(&mut self) -> Option<Duration> {
        let (submitted, drawing) = self.timed.take()?;
        drawing.wait_timed().ok().map(|((), device)| device.unwrap_or_else(|| submitted.elapsed()))
    }

    /// Sends what has changed.
    fn upload(&mut self, Shot { frame, look, outline, .. }: &Shot) -> Result<Resident> {
        let gpu = &self.painter.gpu;
        if self.loaded_map.replace(look.colour_map) != Some(look.colour_map) {
            gpu.write(&self.painter.palette, &palette(look.colour_map));
        }
        let field =
            frame.fields.get(if look.is_natural { 0 } else { look.field }).context("the frame has no such field")?;
        let (values, has_flashes) = (self.values.buffer(gpu, field)?, look.has_flashes(outline));
        let flashes =
            if has_flashes && look.field != 0 { self.flashes.buffer(gpu, &frame.fields[0])? } else { values.clone() };
        let mut resident = Resident { values, flashes, positions: None, mesh: None, arrows: None, links: None };
        for layer in &frame.layers {
            match layer {
                Layer::Points { positions, .. } | Layer::Bars { tops: positions, .. } => {
                    resident.positions = Some(self.positions.buffer(gpu, positions)?)
                }
                Layer::Surface(surface) | Layer::Solid(surface) => {
                    let known = self.mesh.take().filter(|buffers| Arc::ptr_eq(&buffers.surface, surface));
                    resident.mesh = Some(known.map_or_else(|| SurfaceBuffers::new(gpu, surface), Ok)?);
                }
                Layer::Arrows { field, arrows, count } if *field == look.field && look.arrows => {
                    resident.arrows = Some((self.arrows.buffer(gpu, arrows)?, *count))
                }
                Layer::Links { links, count } if has_flashes && look.links && *count > 0 => {
                    resident.links = Some((self.links.buffer(gpu, links)?, *count))
                }
                Layer::Arrows { .. } | Layer::Links { .. } | Layer::Tank => {}
            }
        }
        self.mesh = resident.mesh.clone();
        Ok(resident)
    }

    /// Gives the texture that holds the finished scene.
    fn draw_scene(
        &mut self,
        work: &mut Work,
        shot: &Shot,
        resident: &Resident,
        targets: &Targets,
    ) -> Result<wgpu::TextureView> {
        let (values, shadowed) = (Storage(&resident.values), [Texture(&targets.shadow), Sampler(&targets.bilinear)]);
        let edges = || Draw::new("view/tank_edges.wgsl", Blend::Over, Geometry::Quads(TANK_EDGES), &[]);
        let mut draws = vec![Draw::new("view/backdrop.wgsl", Blend::Background, Geometry::Screen, &shadowed)];
        let (mut casters, mut overlays, mut liquid, mut has_cloud) = (Vec::new(), Vec::new(), None, false);
        for layer in &shot.frame.layers {
            match (layer, &resident.positions, &resident.mesh) {
                (&Layer::Points { count, look: PointLook::Cloud, .. }, Some(positions), _) => {
                    draws.push(Draw::new(
                        "view/cloud.wgsl",
                        Blend::Opaque,
                        Geometry::Quads(count),
                        &[Storage(positions), values],
                    ));
                    has_cloud = true;
                }
                (&Layer::Points { count, look: PointLook::Matter, .. }, Some(positions), _) => {
                    let draw =
                        |path, blend| Draw::new(path, blend, Geometry::Quads(count), &[Storage(positions), values]);
                    draws.push(draw("view/matter.wgsl", Blend::Opaque));
                    overlays.push(draw("view/matter_glow.wgsl", Blend::Screen));
                    has_cloud = true;
                }
                (&Layer::Points { count, look, .. }, Some(positions), _) => {
                    let (quads, inputs) = (Geometry::Quads(count), [Storage(positions), values]);
                    let PointLook::Liquid { spacing } = look else {
                        let lights = |path, places, count| {
                            Draw::new(
                                path,
                                Blend::Screen,
                                Geometry::Quads(count),
                                &[Storage(places), values, Storage(&resident.flashes)],
                            )
                        };
                        draws.push(lights("view/glow.wgsl", positions, count));
                        draws.extend(
                            resident.links.as_ref().map(|(links, count)| lights("view/links.wgsl", links, *count)),
                        );
                        continue;
                    };
                    casters.push(Draw::new("view/water_shadow.wgsl", Blend::Add, quads, &inputs[..1]));
                    if shot.look.is_natural {
                        liquid = Some(Particles {
                            positions,
                            speeds: &resident.values,
                            count,
                            spacing,
                            bounds: shot.outline.bounds,
                        });
                    } else {
                        draws.push(Draw::new("view/spheres.wgsl", Blend::Opaque, quads, &inputs));
                    }
                }
                (&Layer::Bars { count, .. }, Some(tops), _) => {
                    let faces = Geometry::Quads(BOX_FACES * count);
                    draws.push(Draw::new("view/bars.wgsl", Blend::Opaque, faces, &[Storage(tops), values]));
                }
                (Layer::Surface(_), _, Some(mesh)) => {
                    draws.push(Draw::new(
                        "view/surface.wgsl",
                        Blend::Opaque,
                        mesh.geometry(),
                        &[Storage(&mesh.positions), values, Storage(&mesh.relief)],
                    ));
                }
                (Layer::Solid(_), _, Some(mesh)) => {
                    casters.push(Draw::new(
                        "view/solid_shadow.wgsl",
                        Blend::Add,
                        mesh.geometry(),
                        &[Storage(&mesh.positions)],
                    ));
                    draws.push(Draw::new(
                        "view/solid.wgsl",
                        Blend::Opaque,
                        mesh.geometry(),
                        &[Storage(&mesh.positions)],
                    ));
                }
                (Layer::Tank, ..) => {
                    // Far panes lie behind everything in the tank, so they go just over the stage.
                    draws.insert(
                        1,
                        Draw::new("view/tank_panes.wgsl", Blend::Over, Geometry::Quads(BOX_FACES), &shadowed),
                    );
                    draws.extend(liquid.is_none().then(edges));
                }
                _ => {}
            }
        }
        self.painter.pass(work, &targets.shadow, Depth::None, &casters)?;
        self.painter.pass(work, &targets.scene, Depth::Cleared(&targets.depth), &draws)?;
        if has_cloud && shot.look.lighting {
            let light = Draw::new("view/cloud_light.wgsl", Blend::Over, Geometry::Screen, &[Texture(&targets.depth)]);
            self.painter.pass_over(work, &targets.scene, Depth::None, &[light])?;
        }
        if let Some((arrows, count)) = &resident.arrows {
            overlays.push(Draw::new("view/arrows.wgsl", Blend::Over, Geometry::Quads(*count), &[Storage(arrows)]));
        }
        if !overlays.is_empty() {
            self.painter.pass_over(work, &targets.scene, Depth::Kept(&targets.depth), &overlays)?;
        }

        let (gpu, size, known) = (&self.painter.gpu, targets.sizes[0], self.liquid.take());
        let Some(particles) = liquid else { return Ok(targets.scene.clone()) };
        let known = known.filter(|liquid| liquid.suits(&particles, size));
        let liquid = self.liquid.insert(known.map_or_else(|| gpu.guarded(|| Liquid::new(gpu, &particles, size)), Ok)?);
        liquid.draw(&mut self.painter, work, targets, &particles, edges())?;
        Ok(liquid.wet_scene.clone())
    }
}
