//! The 3D view as a widget: it shows the renderer's texture, and turns the mouse into camera moves, strokes and picks.
//!
//! It is an ordinary egui widget, so whatever a panel or a dialog takes never reaches it.

mod clicking;
mod dragging;
mod guide;
mod highlight;
mod painting;
mod turning;

use std::path::PathBuf;

use egui::{Pos2, Rect, Sense, Ui, vec2};
use glam::{Mat4, Vec2, Vec3};

use self::clicking::Click;
pub(super) use self::highlight::Highlight;
use super::deferred::Deferred;
use super::picked::Picked;
use super::request::Request;
use super::status::{Status, ViewSlot};
use crate::controller::RunView;
use crate::geometry::Ray;
use crate::model::{Frame, Gesture, Hit, Quality, Verdict};
use crate::run::Run;
use crate::view::{Camera, Look};

const DEFAULT_BRUSH_FRACTION: f64 = 0.12;

/// What a run is of. It is compared when a new run opens, to decide whether the look and the camera are kept.
#[derive(Clone, Default, PartialEq)]
struct Subject {
    scene: String,
    input: Option<PathBuf>,
    fields: Vec<&'static str>,
}

pub struct Viewport {
    pub camera: Camera,
    pub look: Look,
    /// The quality that the view is being drawn with, which the menu shows beside an automatic choice.
    pub drawn_quality: Quality,
    /// Where the view lay in the last egui pass, in points. In a race, it is the picture of the lane under the pointer.
    pub rect: Rect,
    /// The room for the view or for all the lanes, in points.
    pub(super) area: Rect,
    /// The y at which the scene's title and the text under it ended, in points.
    pub(super) title_bottom: f32,
    /// The chosen tool, as an index into the simulation's tools. With `None`, every drag moves the camera.
    pub(super) tool: Option<usize>,
    /// The brush's radius, as a fraction of the scene's radius.
    pub(super) brush_fraction: f64,
    /// Where the pointer was in the last frame, while a stroke is being painted.
    stroke_end: Option<Pos2>,
    /// egui's time of the user's last input, while the camera may turn.
    last_input_time: f64,
    pending_click: Option<Click>,
    /// A click whose ray is being cast.
    picking: Option<Deferred<(Click, Option<Hit>)>>,
    picked: Option<Picked>,
    /// What the panel of neurons wants marked. The panel sets it in each frame.
    pub(super) highlight: Option<Highlight>,
    /// The generation of the run that was last adopted.
    generation: u64,
    subject: Subject,
    /// The shown field and its own range when they were last seen. The user's choice lasts until that range changes,
    /// or for good where it follows the run.
    default_range: (usize, [f32; 2]),
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            camera: Camera::default(),
            look: Look::default(),
            drawn_quality: Quality::Low,
            rect: Rect::ZERO,
            area: Rect::ZERO,
            title_bottom: 0.0,
            tool: None,
            brush_fraction: DEFAULT_BRUSH_FRACTION,
            stroke_end: None,
            last_input_time: 0.0,
            picked: None,
            highlight: None,
            pending_click: None,
            picking: None,
            generation: 0,
            subject: Subject::default(),
            default_range: (0, [0.0; 2]),
        }
    }
}

/// The transform from the coordinates of the run's frame to those of the camera's world.
fn world_from_frame(run: &Run) -> Mat4 {
    run.frame().as_ref().map_or(Mat4::IDENTITY, |frame| frame.world_from_frame)
}

impl Viewport {
    /// Adopts a newly opened scene, and a change in the range of its field.
    pub fn sync_with_run(&mut self, run_view: &RunView) {
        let Some(run) = run_view.run else { return };
        if self.generation != run_view.generation {
            self.generation = run_view.generation;
            self.adopt(run);
        }

        let range = run.range_of(self.look.field);
        let (old_field, old_range) = std::mem::replace(&mut self.default_range, (self.look.field, range));
        let is_followed = run.description().view.range_series.contains_key(&self.look.field);
        let keeps_choice = is_followed && old_field == self.look.field && self.look.range != old_range;
        if old_range != range && !keeps_choice {
            self.look.range = range;
        }
    }

    /// Makes the next frame take the running scene's own camera and look, even if that scene was shown before.
    pub fn reset_to_scene(&mut self) {
        self.generation = 0;
        self.subject = Subject::default();
    }

    /// A copy with the same camera, look and tool, but with nothing picked or in progress.
    pub(super) fn copy(&self) -> Self {
        Self {
            subject: self.subject.clone(),
            stroke_end: None,
            pending_click: None,
            picking: None,
            picked: None,
            highlight: None,
            ..*self
        }
    }

    /// Forgets what belonged to the previous run, and takes the new scene's look and camera if the subject changed.
    fn adopt(&mut self, run: &Run) {
        self.pending_click = None;
        self.picking = None;
        self.picked = None;
        self.stroke_end = None;

        let scene = run.scene();
        let description = run.description();
        let subject = Subject {
            scene: scene.name.clone(),
            input: scene.input.clone(),
            fields: description.fields.iter().map(|field| field.name).collect(),
        };
        if subject != self.subject {
            self.look = Look::for_scene(scene, description);
            self.default_range = (self.look.field, self.look.range);
            self.tool = scene.simulation.info().tools.iter().position(|tool| tool.is_default);
        }

        // Another scene on the same input file keeps the camera, if the file gives it its shape.
        let has_new_input = subject.input != self.subject.input;
        let has_new_scene = subject.scene != self.subject.scene;
        if has_new_input || (has_new_scene && !scene.is_sized_by_input()) {
            self.camera = Camera::new(scene.camera, description.bounds);
        }
        self.subject = subject;
    }

    /// The index of the element that the user has clicked, while its card is shown.
    pub(super) fn picked_element(&self) -> Option<usize> {
        self.picked.as_ref().map(|picked| picked.index)
    }

    /// How the chosen tool is used, if one is chosen.
    fn gesture(&self, run: &Run) -> Option<Gesture> {
        Some(run.scene().simulation.info().tools.get(self.tool?)?.gesture)
    }

    /// Fills the available space with the view and its text, and handles the mouse over it.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        status: Status,
        verdict: &Verdict,
        is_light: bool,
        requests: &mut Vec<Request>,
    ) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size().max(vec2(1.0, 1.0)), Sense::click_and_drag());
        self.area = rect;
        self.rect = rect;
        let painter = ui.painter_at(rect);

        let Some(run) = status.run_view.run else { return };
        self.look.is_daylit = is_light && !run.frame().is_some_and(Frame::needs_darkness);
        if let Some(race) = status.run_view.race {
            self.show_lanes(ui, status, race);
        } else {
            self.camera.update_bounds(run.description().bounds, rect.aspect_ratio());
            status.paint_view(&painter, ViewSlot::Whole, rect);
            self.paint_highlight(&painter, run);
            self.paint_text(&painter, run, verdict);
        }

        self.handle_drag(ui, &response, run, status.run_view.real_time_ratio, requests);
        if response.hovered() {
            self.handle_zoom(ui);
        }
        if response.clicked()
            && let Some(pointer) = response.interact_pointer_pos()
        {
            self.handle_click(self.ray_at(run, pointer), response.double_clicked(), run, requests);
        } else {
            self.resolve_click(ui, run, requests);
            // The card would give the leader's values, whichever lane was clicked.
            self.picked.take_if(|_| status.run_view.race.is_some());
            self.show_picked(ui, run, requests);
        }

        if status.run_view.race.is_none() {
            self.paint_guide(&painter, &response, run, requests);
        }
        self.paint_brush(&painter, &response, run);
        if self.gesture(run) == Some(Gesture::Opens) {
            self.show_open_tooltip(response, run);
        }
    }

    /// Where a point of the run's frame is drawn, if it is in front of the camera.
    fn screen_position(&self, run: &Run, point: Vec3) -> Option<Pos2> {
        let fraction = self.camera.project(world_from_frame(run).transform_point3(point))?;
        Some(self.rect.lerp_inside([fraction.x, fraction.y]))
    }

    /// The ray under `pointer`, in the coordinates of the run's frame.
    fn ray_at(&self, run: &Run, pointer: Pos2) -> Ray {
        let fraction = (pointer - self.rect.min) / self.rect.size();
        let ray = self.camera.ray(Vec2::new(fraction.x, fraction.y));
        let frame_from_world = world_from_frame(run).inverse();
        Ray {
            origin: frame_from_world.transform_point3(ray.origin),
            direction: frame_from_world.transform_vector3(ray.direction),
        }
    }
}
