//! The 3D view as a widget: it shows the renderer's texture, and turns the mouse into camera moves, strokes and picks.
//!
//! It is an ordinary egui widget, so whatever a panel or a dialog takes never reaches it.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Color32, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui, pos2, vec2};
use glam::{Mat4, Vec2, Vec3};

use super::deferred::Deferred;
use super::picked::Picked;
use super::{Request, Status, legend, theme};
use crate::controller::{Command, RunView};
use crate::geometry::Ray;
use crate::model::{Action, Frame, Gesture, Hit, Verdict};
use crate::run::Run;
use crate::view::{Camera, Look};

/// Scrolling by this many points zooms by a factor e.
const SCROLL_PER_ZOOM: f32 = 400.0;
/// A fast stroke is filled in with a dab every so many points, up to a limit for each frame.
const DAB_SPACING: f32 = 8.0;
const MOST_DABS: f32 = 12.0;
/// A late frame counts as a touch of no more than this many seconds.
const LONGEST_TOUCH: f32 = 0.2;

/// A click that waits for a fresh checkpoint to cast its ray into.
#[derive(Clone, Copy)]
struct Click {
    ray: Ray,
    sets_pivot: bool,
    /// How the tool in hand uses the element that is hit.
    gesture: Option<Gesture>,
}

/// What is shown. While the scene and its fields stay the same, so does the look; the camera stays with a file too.
#[derive(Clone, Default, PartialEq)]
struct Subject {
    scene: String,
    input: Option<PathBuf>,
    fields: Vec<&'static str>,
}

pub struct Viewport {
    pub camera: Camera,
    pub look: Look,
    /// Where the view lay in the last pass, in points.
    pub rect: Rect,
    /// Where the text at its top ended.
    pub(super) title_bottom: f32,
    pub(super) tool: Option<usize>,
    /// The brush's radius over the scene's.
    pub(super) brush: f64,
    /// Where the stroke that is being painted last was.
    stroke: Option<Pos2>,
    click: Option<Click>,
    /// A click whose ray is being cast.
    picking: Option<Deferred<(Click, Option<Hit>)>>,
    picked: Option<Picked>,
    generation: u64,
    subject: Subject,
    /// The field's own range when it was last seen. The user's choice lasts until that changes.
    usual_range: [f32; 2],
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            camera: Camera::default(),
            look: Look::default(),
            rect: Rect::ZERO,
            title_bottom: 0.0,
            tool: None,
            brush: 0.12,
            stroke: None,
            picked: None,
            click: None,
            picking: None,
            generation: 0,
            subject: Subject::default(),
            usual_range: [0.0; 2],
        }
    }
}

fn world_from_frame(run: &Run) -> Mat4 {
    run.frame().as_ref().map_or(Mat4::IDENTITY, |frame| frame.world_from_frame)
}

impl Viewport {
    /// Adopts a newly opened scene, and a change in the range of its field.
    pub fn follow(&mut self, run_view: &RunView) {
        let Some(run) = run_view.run else { return };
        if std::mem::replace(&mut self.generation, run_view.generation) != run_view.generation {
            self.adopt(run);
        }
        let range = run.range_of(self.look.field);
        if std::mem::replace(&mut self.usual_range, range) != range {
            self.look.range = range;
        }
    }

    /// Takes the running scene's own camera and look, even if it has the name of the one before.
    pub fn start_afresh(&mut self) {
        (self.generation, self.subject) = (0, Subject::default());
    }

    /// The same view, with nothing picked or underway.
    pub(super) fn copy(&self) -> Self {
        Self { subject: self.subject.clone(), stroke: None, click: None, picking: None, picked: None, ..*self }
    }

    fn adopt(&mut self, run: &Run) {
        self.click = None;
        self.picking = None;
        self.picked = None;
        self.stroke = None;
        let (scene, description) = (run.scene(), run.description());
        let subject = Subject {
            scene: scene.name.clone(),
            input: scene.input.clone(),
            fields: description.fields.iter().map(|field| field.name).collect(),
        };
        if subject != self.subject {
            self.look = Look::for_scene(scene, description);
            self.tool = scene.simulation.info().tools.iter().position(|tool| tool.is_default);
        }
        if subject.input != self.subject.input || subject.scene != self.subject.scene && !scene.is_sized_by_input() {
            self.camera = Camera::new(scene.camera, description.bounds);
        }
        self.subject = subject;
    }

    fn gesture(&self, run: &Run) -> Option<Gesture> {
        Some(run.scene().simulation.info().tools.get(self.tool?)?.gesture)
    }

    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        status: Status,
        verdict: &Verdict,
        is_light: bool,
        requests: &mut Vec<Request>,
    ) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size().max(vec2(1.0, 1.0)), Sense::click_and_drag());
        self.rect = rect;
        let painter = ui.painter_at(rect);

        let Some(run) = status.run_view.run else { return };
        self.camera.update_bounds(run.description().bounds, rect.aspect_ratio());
        if let Some(texture) = status.view {
            painter.image(texture, rect, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        }

        self.look.is_daylit = is_light && !run.frame().is_some_and(Frame::needs_darkness);
        self.paint_labels(&painter, run);
        let finding = verdict.finding.as_deref().or(run.description().view.finding.as_deref());
        self.title_bottom = legend::paint_title(&painter, rect, &self.look, run.scene(), finding, &verdict.warnings);
        if !self.look.is_natural {
            legend::paint_legend(&painter, rect, &self.look, run.description());
        }

        self.handle_drag(ui, &response, run, status.run_view.real_time_ratio, requests);
        if response.hovered() {
            let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / SCROLL_PER_ZOOM).exp());
            if factor != 1.0 {
                self.camera.zoom(factor);
            }
        }
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            self.handle_click(self.ray(run, pointer), response.double_clicked(), run, requests);
        } else {
            self.resolve_click(ui, run, requests);
            self.show_picked(ui, run, requests);
        }
        self.paint_brush(&painter, &response, run);
        if let Some(pointer) = response.hover_pos().filter(|_| self.gesture(run) == Some(Gesture::Opens))
            && let Some(hit) =
                run.setup().interaction().pick(run.checkpoint(), &run.scene().params, self.ray(run, pointer))
            && let Some(name) = run.setup().results().element_name(hit.element)
        {
            response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text_at_pointer(format!("Open {name}"));
        }
    }

    /// Where a point of the run's frame is drawn, if it is before the camera.
    fn position_of(&self, run: &Run, point: Vec3) -> Option<Pos2> {
        let place = self.camera.project(world_from_frame(run).transform_point3(point))?;
        Some(self.rect.lerp_inside([place.x, place.y]))
    }

    fn paint_labels(&self, painter: &egui::Painter, run: &Run) {
        let colour = theme::palette_for(self.look.is_daylit).muted;
        for (point, label) in &run.description().view.labels {
            if let Some(position) = self.position_of(run, *point) {
                let galley = painter.layout_no_wrap(label.clone(), egui::FontId::proportional(12.0), colour);
                legend::paint_rimmed(painter, &self.look, position - galley.size() / 2.0, galley);
            }
        }
    }

    /// In the coordinates of the run's frame.
    fn ray(&self, run: &Run, pointer: Pos2) -> Ray {
        let place = (pointer - self.rect.min) / self.rect.size();
        let (ray, frame_from_world) = (self.camera.ray(Vec2::new(place.x, place.y)), world_from_frame(run).inverse());
        Ray {
            origin: frame_from_world.transform_point3(ray.origin),
            direction: frame_from_world.transform_vector3(ray.direction),
        }
    }

    fn tool_target(&self, run: &Run, pointer: Pos2) -> Option<Vec3> {
        run.setup().interaction().tool_target(self.ray(run, pointer))
    }

    fn brush_radius(&self, run: &Run) -> f32 {
        self.brush as f32 * run.description().bounds.radius
    }

    /// A drag that starts on the scene uses the tool. Any other moves the camera.
    fn handle_drag(
        &mut self,
        ui: &Ui,
        response: &Response,
        run: &Run,
        real_time_ratio: Option<f64>,
        requests: &mut Vec<Request>,
    ) {
        let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) else {
            self.stroke = None;
            return;
        };
        let pans = !response.dragged_by(PointerButton::Primary) || ui.input(|input| input.modifiers.shift);
        if response.drag_started() && !pans && self.gesture(run).is_some_and(Gesture::has_brush) {
            self.stroke = ui
                .input(|input| input.pointer.press_origin())
                .filter(|&origin| self.tool_target(run, origin).is_some());
            requests.extend(self.stroke.map(|_| Command::BeginStroke.into()));
        }
        if let Some((tool, from)) = self.tool.zip(self.stroke) {
            let dabs = (from.distance(pointer) / DAB_SPACING).ceil().clamp(1.0, MOST_DABS);
            // The water follows the pointer as it is seen to move, however slowly the scene plays.
            let seconds = ui.input(|input| input.unstable_dt).clamp(1e-3, LONGEST_TOUCH);
            let [start, end] = [from, pointer].map(|pointer| self.ray(run, pointer));
            let depth = start.origin.distance(run.description().bounds.centre());
            let velocity = (end.at(depth) - start.at(depth)) / (seconds * real_time_ratio.unwrap_or(1.0) as f32);
            let action = |dab: u32| Action {
                tool,
                ray: self.ray(run, from.lerp(pointer, dab as f32 / dabs)),
                radius: self.brush_radius(run),
                velocity,
                seconds: seconds / dabs,
            };
            ui.ctx().request_repaint();
            requests.extend((1..=dabs as u32).map(|dab| Command::Act(action(dab)).into()));
            self.stroke = Some(pointer);
            return;
        }
        let drag = Vec2::new(response.drag_delta().x, response.drag_delta().y) / self.rect.height();
        if pans { self.camera.pan(drag) } else { self.camera.orbit(drag) }
    }

    /// A ring of the brush's size under the pointer.
    fn paint_brush(&self, painter: &egui::Painter, response: &Response, run: &Run) {
        let is_brushing =
            self.gesture(run).is_some_and(Gesture::has_brush) && (self.stroke.is_some() || !response.dragged());
        let Some(pointer) = response.hover_pos().filter(|_| is_brushing) else { return };
        if let Some(target) = self.tool_target(run, pointer) {
            let radius = self.brush_radius(run) / self.camera.height_at(target) * self.rect.height();
            painter.circle_stroke(pointer, radius, Stroke::new(1.0, theme::palette_for(self.look.is_daylit).muted));
        }
    }

    /// A tool that acts takes the click. Any other click picks, once a fresh checkpoint has arrived.
    fn handle_click(&mut self, ray: Ray, is_double: bool, run: &Run, requests: &mut Vec<Request>) {
        let gesture = self.gesture(run).filter(|_| !is_double);
        if let (Some(tool), Some(Gesture::Click | Gesture::Touch)) = (self.tool, gesture) {
            let action = Action { tool, ray, radius: self.brush_radius(run), velocity: Vec3::ZERO, seconds: 0.0 };
            return requests.extend([Command::BeginStroke, Command::Act(action)].map(Request::from));
        }
        self.click = Some(Click { ray, sets_pivot: is_double, gesture });
        requests.push(Command::Checkpoint.into());
    }

    /// Casts the ray of a click that has waited for its checkpoint, and acts on what it hits.
    fn resolve_click(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) {
        if let Some(click) = self.click.take_if(|_| !run.awaits_checkpoint()) {
            let setup = Arc::clone(run.setup());
            let state = Arc::clone(run.checkpoint());
            let params = run.scene().params.clone();
            let pick = move || (click, setup.interaction().pick(&state, &params, click.ray));
            self.picking = Some(Deferred::start(run, pick));
        }
        let Some((click, hit)) = Deferred::take_result(&mut self.picking, ui.ctx()) else { return };
        self.picked = hit.map(|hit| Picked::new(hit.element));
        let Some(Hit { element, point }) = hit else { return };

        let interaction = run.setup().interaction();
        match click.gesture {
            Some(Gesture::Sets(key)) => {
                requests.push(Command::SetParam { key, text: interaction.element_as_value(element) }.into());
            }
            Some(Gesture::Opens) => {
                if let Some(scene) = interaction.scene_of(element, &run.scene().params) {
                    self.picked = None;
                    requests.push(Command::Open(Box::new(scene)).into());
                }
            }
            _ if click.sets_pivot => self.camera.set_pivot(world_from_frame(run).transform_point3(point)),
            _ => {}
        }
    }

    /// Marks the picked element in the view, and shows its card.
    fn show_picked(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) {
        let Some(mut picked) = self.picked.take() else { return };
        // An element that a tool added is gone after a reset, and its card goes with it.
        let Some(element) = picked.follow(ui, run, requests) else { return };
        if let Some(position) = element.drawn_at.and_then(|point| self.position_of(run, point)) {
            let stroke = Stroke::new(2.0, theme::palette_for(self.look.is_daylit).text);
            ui.painter_at(self.rect).circle_stroke(position, 7.0, stroke);
        }
        picked.show(ui, self.rect.max - vec2(12.0, 12.0), run, &element, self.look.field);
        self.picked = Some(picked);
    }
}
