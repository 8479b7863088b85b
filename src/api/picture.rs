//! Drawing a simulation with no window and no panels.

use anyhow::Result;
use serde::Deserialize;

use super::error::Error;
use super::simulation::Simulation;
use crate::model::{CameraPose, FieldKind, Frame, Scene, unknown_name, usage};
use crate::store::encode_png;
use crate::view::{Camera, Capture, Detail, Look, Pipelines, Renderer, Shot};

/// A legend has this many colours.
const LEGEND_COLOURS: usize = 16;

/// How to draw a picture. Whatever is `None` is the scene's own.
#[derive(Clone, Debug, Deserialize)]
pub struct View {
    /// The width and the height in pixels.
    pub size: [u32; 2],
    /// The field to colour by, or `natural` for the thing itself.
    pub field: Option<String>,
    /// The field's values at the ends of the colour map. Once a field has been written, the colours span its values.
    pub range: Option<[f32; 2]>,
    /// The camera's angle about the vertical, in degrees.
    pub yaw: Option<f64>,
    /// The camera's angle above the horizon, in degrees.
    pub pitch: Option<f64>,
    /// How many times nearer the camera is than where the whole scene just fits.
    pub zoom: Option<f64>,
    /// Whether the stage is light, as in the window's light theme.
    pub is_light: bool,
}

impl Default for View {
    fn default() -> Self {
        Self { size: [960, 540], field: None, range: None, yaw: None, pitch: None, zoom: None, is_light: false }
    }
}

/// What a picture's colours stand for.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Legend {
    pub label: &'static str,
    pub unit: &'static str,
    /// The values that the first and the last colour stand for.
    pub range: [f32; 2],
    /// sRGB colours at even steps through the range.
    pub colours: Vec<[u8; 3]>,
}

/// The 3D view of a simulation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// The width and the height.
    pub size: [u32; 2],
    /// sRGB pixels, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
    /// `None` for the natural look, and for a field of categories.
    pub legend: Option<Legend>,
}

impl Picture {
    /// The contents of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        let mut png = Vec::new();
        encode_png(&mut png, self.size, &self.pixels).map_err(Error::from_file)?;
        Ok(png)
    }
}

impl Simulation {
    /// Waits until the run has a frame of the present step.
    pub(super) fn fetch_frame(&mut self) -> Result<(), Error> {
        self.settle()?;
        self.run.request_frame();
        self.settle()
    }

    fn look_and_camera(&self, view: &View) -> Result<(Look, Camera)> {
        let description = self.run.description();
        let mut scene = self.run.scene().clone();
        if let Some(field) = &view.field {
            let mut names = self.field_names();
            names.extend(description.view.natural_look.map(|_| Scene::NATURAL_LOOK));
            anyhow::ensure!(names.contains(&field.as_str()), unknown_name("field", field, &names));
            scene.field = Some(field.clone());
        }
        let mut look = Look::for_scene(&scene, description);
        look.is_daylit = view.is_light && !self.run.frame().is_some_and(Frame::needs_darkness);
        look.range = view.range.unwrap_or(self.run.range_of(look.field));
        if view.range.is_some_and(|[first, last]| !(first.is_finite() && last.is_finite()) || first == last) {
            return Err(usage("range must be two finite values that differ"));
        }
        if view.size.contains(&0) {
            return Err(usage("a picture's width and height must be at least 1"));
        }

        let own = scene.camera;
        let yaw = view.yaw.unwrap_or(own.yaw);
        let pose = CameraPose { yaw, pitch: view.pitch.unwrap_or(own.pitch), zoom: view.zoom.or(own.zoom), ..own };
        pose.check()?;
        let mut camera = Camera::new(pose, description.bounds);
        camera.update_bounds(description.bounds, view.size[0] as f32 / view.size[1] as f32);
        Ok((look, camera))
    }

    /// The least and the greatest value of the field numbered `index`, if it is a quantity and they differ.
    fn range_of_values(&mut self, index: usize) -> Result<Option<[f32; 2]>, Error> {
        let field = &self.run.description().fields[index];
        if field.kind == FieldKind::Categorical {
            return Ok(None);
        }
        let widen = |[low, high]: [f32; 2], value: f32| [low.min(value), high.max(value)];
        let [low, high] = self.field(field.name)?.into_iter().fold([f32::MAX, f32::MIN], widen);
        Ok((low < high).then_some([low, high]))
    }

    /// Draws the present step. It needs an adapter, which may be software, but no display.
    pub fn picture(&mut self, view: &View) -> Result<Picture, Error> {
        self.fetch_frame()?;
        let (mut look, camera) = self.look_and_camera(view).map_err(Error::from_input)?;
        if self.has_written_field && view.range.is_none() {
            look.range = self.range_of_values(look.field)?.unwrap_or(look.range);
        }
        let no_adapter = |reason| anyhow::anyhow!("a picture needs an adapter to draw with, but {reason}");
        let gpu = self.run.machine().gpu().map_err(no_adapter).map_err(Error::from_backend)?;
        Capture::check_size(&gpu, view.size).map_err(Error::from_input)?;

        let description = self.run.description();
        let draw = |renderer: &mut Renderer| {
            let frame = self.run.frame().ok_or_else(|| anyhow::anyhow!("the GPU device was lost; try again"))?;
            let detail = Detail::for_picture(None, gpu.class(), view.size);
            let size = view.size;
            let shot = Shot { frame, description, camera: &camera, look: &look, size, pixels_per_point: 1.0, detail };
            gpu.catch_device_loss(|| Capture { target: renderer.draw(&shot)? }.read(&gpu)?.wait())
        };
        let drawn = self.renderer.with(&gpu, || Ok(Renderer::with_pipelines(&Pipelines::new(&gpu))), draw);
        let drawn = drawn.flatten().map_err(Error::from_backend)?;

        let field = &description.fields[look.field];
        let colour = |index: usize| look.colour_map.colour(index as f32 / (LEGEND_COLOURS - 1) as f32);
        let legend = (!look.is_natural && field.kind != FieldKind::Categorical).then(|| Legend {
            label: field.label,
            unit: field.unit,
            range: look.range,
            colours: (0..LEGEND_COLOURS).map(colour).collect(),
        });
        Ok(Picture { size: drawn.size, pixels: drawn.pixels, legend })
    }
}
