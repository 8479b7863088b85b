//! The 3D view as a widget: it shows the renderer's texture, and turns the mouse into camera moves, strokes and picks.
//!
//! It is an ordinary egui widget, so whatever a panel or a dialog takes never reaches it.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui, vec2};
use glam::{Mat4, Vec2, Vec3};

use super::deferred::Deferred;
use super::picked::Picked;
use super::request::Request;
use super::status::{Status, ViewSlot};
use super::{lanes, legend, race_bar, theme};
use crate::controller::{Command, RunView};
use crate::geometry::Ray;
use crate::model::{Action, FieldKind, Frame, Gesture, Hit, Verdict};
use crate::race::{Agreement, Race};
use crate::run::Run;
use crate::select::Backend;
use crate::view::{Camera, Look};

/// Scrolling by this many points zooms by a factor e.
const SCROLL_POINTS_PER_ZOOM: f32 = 400.0;
/// A fast stroke is filled in with dabs that are this many points apart on screen.
const DAB_SPACING: f32 = 8.0;
const MAX_DABS_PER_FRAME: f32 = 12.0;
const MIN_TOUCH_SECONDS: f32 = 1e-3;
/// A late frame counts as a touch of no more than this many seconds.
const MAX_TOUCH_SECONDS: f32 = 0.2;
/// The radius of a dot that marks where a lane's answer differs, in points.
const MARK_RADIUS: f32 = 2.2;
const DEFAULT_BRUSH_FRACTION: f64 = 0.12;

/// A click that waits for a fresh checkpoint to cast its ray into.
#[derive(Clone, Copy)]
struct Click {
    ray: Ray,
    /// Whether the camera is to orbit round the point that is hit, as after a double click.
    sets_pivot: bool,
    /// How the chosen tool uses the element that is hit.
    gesture: Option<Gesture>,
}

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
    pending_click: Option<Click>,
    /// A click whose ray is being cast.
    picking: Option<Deferred<(Click, Option<Hit>)>>,
    picked: Option<Picked>,
    /// The generation of the run that was last adopted.
    generation: u64,
    subject: Subject,
    /// The field's own range when it was last seen. The user's choice lasts until that changes.
    default_range: [f32; 2],
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            camera: Camera::default(),
            look: Look::default(),
            rect: Rect::ZERO,
            area: Rect::ZERO,
            title_bottom: 0.0,
            tool: None,
            brush_fraction: DEFAULT_BRUSH_FRACTION,
            stroke_end: None,
            picked: None,
            pending_click: None,
            picking: None,
            generation: 0,
            subject: Subject::default(),
            default_range: [0.0; 2],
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
        if self.default_range != range {
            self.default_range = range;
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

        self.paint_brush(&painter, &response, run);
        if self.gesture(run) == Some(Gesture::Opens) {
            self.show_open_tooltip(response, run);
        }
    }

    /// Shows the lanes of `race`, and leaves `self.rect` on the one that the pointer is using.
    fn show_lanes(&mut self, ui: &mut Ui, status: Status, race: &Race) {
        let run = race.leader().run();
        let field = Some(&run.description().fields[self.look.field]).filter(|_| !self.look.is_natural);
        let lists_categories = field.is_some_and(|field| field.kind == FieldKind::Categorical);
        let mut area = self.area;
        if let Some(field) = field.filter(|_| !lists_categories) {
            let strip;
            (area, strip) = area.split_top_bottom_at_y(area.bottom() - legend::STRIP_HEIGHT);
            legend::paint_colour_strip(&ui.painter_at(strip), strip, &self.look, field);
        }

        let lanes = lanes::lay_out(area, race);
        self.camera.update_bounds(run.description().bounds, lanes[0].picture.aspect_ratio());
        self.title_bottom = lanes[0].picture.top();

        for rects in &lanes {
            self.rect = rects.picture;
            let painter = ui.painter_at(rects.picture);
            status.paint_view(&painter, ViewSlot::Lane(rects.backend), rects.picture);
            lanes::show_figures(ui, *rects, race);
            if race.lane(rects.backend).is_err() {
                continue;
            }

            self.paint_labels(&painter, run);
            if rects.backend == race.lanes()[0].backend() && lists_categories {
                legend::paint_legend(&painter, rects.picture, &self.look, run.description());
            }
            if let Some(agreement) = race.agreement().filter(|_| race.settings().same_step) {
                self.paint_differences(&painter, run, agreement, rects.backend);
            }
        }

        let pointer = ui.input(|input| input.pointer.press_origin().or(input.pointer.latest_pos()));
        let is_in_use = |rects: &&lanes::LaneRects| pointer.is_some_and(|pointer| rects.picture.contains(pointer));
        self.rect = lanes.iter().find(is_in_use).unwrap_or(&lanes[0]).picture;
    }

    /// Marks where the answer in the lane of `backend` differs most, and says what the marks mean.
    fn paint_differences(&self, painter: &egui::Painter, run: &Run, agreement: &Agreement, backend: Backend) {
        let palette = theme::palette_for(self.look.is_daylit);
        let marks = agreement.of_lane(backend).into_iter().flat_map(|lane| &lane.marks);
        for position in marks.filter_map(|point| self.screen_position(run, *point)) {
            painter.circle_filled(position, MARK_RADIUS, palette.error);
        }

        let caption = race_bar::lane_caption(agreement, backend);
        let galley = painter.layout(caption, egui::FontId::proportional(15.0), palette.text, self.rect.width() - 20.0);
        legend::paint_with_halo(painter, &self.look, self.rect.min + vec2(10.0, 6.0), galley);
    }

    /// Paints the scene's labels, its title and the legend.
    fn paint_text(&mut self, painter: &egui::Painter, run: &Run, verdict: &Verdict) {
        self.paint_labels(painter, run);
        let finding = verdict.finding.as_deref().or(run.description().view.finding.as_deref());
        self.title_bottom =
            legend::paint_title(painter, self.rect, &self.look, run.scene(), finding, &verdict.warnings);
        if !self.look.is_natural {
            legend::paint_legend(painter, self.rect, &self.look, run.description());
        }
    }

    /// Names the element under the pointer, whose scene a click would open.
    fn show_open_tooltip(&self, response: Response, run: &Run) {
        let Some(pointer) = response.hover_pos() else { return };
        let ray = self.ray_at(run, pointer);
        let Some(hit) = run.setup().interaction().pick(run.checkpoint(), &run.scene().params, ray) else { return };
        let Some(name) = run.setup().results().element_name(hit.element) else { return };
        response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text_at_pointer(format!("Open {name}"));
    }

    /// Where a point of the run's frame is drawn, if it is in front of the camera.
    fn screen_position(&self, run: &Run, point: Vec3) -> Option<Pos2> {
        let fraction = self.camera.project(world_from_frame(run).transform_point3(point))?;
        Some(self.rect.lerp_inside([fraction.x, fraction.y]))
    }

    fn paint_labels(&self, painter: &egui::Painter, run: &Run) {
        let palette = theme::palette_for(self.look.is_daylit);
        for (point, label) in &run.description().view.labels {
            if let Some(position) = self.screen_position(run, *point) {
                let galley = painter.layout_no_wrap(label.clone(), egui::FontId::proportional(12.0), palette.muted);
                legend::paint_with_halo(painter, &self.look, position - galley.size() / 2.0, galley);
            }
        }

        // A reading often lies over spray, where a halo would be lost.
        for (point, label) in run.frame().into_iter().flat_map(|frame| &frame.labels) {
            if let Some(position) = self.screen_position(run, *point) {
                let galley = painter.layout_no_wrap(label.clone(), egui::FontId::proportional(14.0), palette.text);
                let rect = egui::Rect::from_center_size(position, galley.size());
                painter.rect_filled(rect.expand2(egui::vec2(5.0, 2.0)), 4.0, palette.panel.gamma_multiply(0.8));
                painter.galley(rect.min, galley, palette.text);
            }
        }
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

    /// The point under `pointer` that a tool would act round, if there is one.
    fn tool_target(&self, run: &Run, pointer: Pos2) -> Option<Vec3> {
        run.setup().interaction().tool_target(self.ray_at(run, pointer))
    }

    fn has_brush(&self, run: &Run) -> bool {
        self.gesture(run).is_some_and(Gesture::has_brush)
    }

    /// The radius of the brush, in the units of the scene.
    fn brush_radius(&self, run: &Run) -> f32 {
        self.brush_fraction as f32 * run.description().bounds.radius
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
        let pointer = match response.interact_pointer_pos() {
            Some(pointer) if response.dragged() => pointer,
            _ => {
                self.stroke_end = None;
                return;
            }
        };

        let pans = !response.dragged_by(PointerButton::Primary) || ui.input(|input| input.modifiers.shift);
        if response.drag_started() && !pans && self.has_brush(run) {
            self.begin_stroke(ui, run, requests);
        }
        if self.tool.is_some() && self.stroke_end.is_some() {
            self.extend_stroke(ui, run, pointer, real_time_ratio, requests);
            return;
        }

        let drag = Vec2::new(response.drag_delta().x, response.drag_delta().y) / self.rect.height();
        if pans {
            self.camera.pan(drag);
        } else {
            self.camera.orbit(drag);
        }
    }

    /// Begins a stroke where the button was pressed, if the tool can act there.
    fn begin_stroke(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) {
        self.stroke_end = None;
        if let Some(origin) = ui.input(|input| input.pointer.press_origin())
            && self.tool_target(run, origin).is_some()
        {
            self.stroke_end = Some(origin);
            requests.push(Command::BeginStroke.into());
        }
    }

    /// Continues the stroke to `pointer`, with evenly spaced dabs that share the frame's time between them.
    fn extend_stroke(
        &mut self,
        ui: &Ui,
        run: &Run,
        pointer: Pos2,
        real_time_ratio: Option<f64>,
        requests: &mut Vec<Request>,
    ) {
        let Some(tool) = self.tool else { return };
        let Some(previous) = self.stroke_end else { return };

        // The velocity is per simulated second, so water follows the pointer however slowly the scene plays.
        let seconds = ui.input(|input| input.unstable_dt).clamp(MIN_TOUCH_SECONDS, MAX_TOUCH_SECONDS);
        let simulated_seconds = seconds * real_time_ratio.unwrap_or(1.0) as f32;
        let start_ray = self.ray_at(run, previous);
        let end_ray = self.ray_at(run, pointer);
        let depth = start_ray.origin.distance(run.description().bounds.centre());
        let velocity = (end_ray.at(depth) - start_ray.at(depth)) / simulated_seconds;

        let dab_count = (previous.distance(pointer) / DAB_SPACING).ceil().clamp(1.0, MAX_DABS_PER_FRAME);
        for dab in 1..=dab_count as u32 {
            let ray = self.ray_at(run, previous.lerp(pointer, dab as f32 / dab_count));
            let action = Action { tool, ray, radius: self.brush_radius(run), velocity, seconds: seconds / dab_count };
            requests.push(Command::Act(action).into());
        }
        self.stroke_end = Some(pointer);
        ui.ctx().request_repaint();
    }

    fn handle_zoom(&mut self, ui: &Ui) {
        let pinch = ui.input(|input| input.zoom_delta());
        let scroll = ui.input(|input| input.smooth_scroll_delta.y);
        let factor = pinch * (scroll / SCROLL_POINTS_PER_ZOOM).exp();
        if factor != 1.0 {
            self.camera.zoom(factor);
        }
    }

    /// Paints a ring of the brush's size under the pointer, where the tool can act.
    fn paint_brush(&self, painter: &egui::Painter, response: &Response, run: &Run) {
        let is_moving_camera = response.dragged() && self.stroke_end.is_none();
        if !self.has_brush(run) || is_moving_camera {
            return;
        }
        let Some(pointer) = response.hover_pos() else { return };
        let Some(target) = self.tool_target(run, pointer) else { return };

        let radius = self.brush_radius(run) / self.camera.height_at(target) * self.rect.height();
        painter.circle_stroke(pointer, radius, Stroke::new(1.0, theme::palette_for(self.look.is_daylit).muted));
    }

    /// A tool that acts takes the click. Any other click picks, once a fresh checkpoint has arrived.
    fn handle_click(&mut self, ray: Ray, is_double: bool, run: &Run, requests: &mut Vec<Request>) {
        let gesture = if is_double { None } else { self.gesture(run) };
        if let Some(tool) = self.tool
            && matches!(gesture, Some(Gesture::Click | Gesture::DragOrClick))
        {
            let action = Action { tool, ray, radius: self.brush_radius(run), velocity: Vec3::ZERO, seconds: 0.0 };
            requests.push(Command::BeginStroke.into());
            requests.push(Command::Act(action).into());
            return;
        }

        // The first half of a double click has placed something already.
        if is_double && self.gesture(run) == Some(Gesture::Places) {
            return;
        }
        self.pending_click = Some(Click { ray, sets_pivot: is_double, gesture });
        requests.push(Command::Checkpoint.into());
    }

    /// Casts the ray of a click that has waited for its checkpoint, and acts on what it hits.
    fn resolve_click(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) {
        if !run.awaits_checkpoint()
            && let Some(click) = self.pending_click.take()
        {
            if let Some(tool) = self.tool.filter(|_| click.gesture == Some(Gesture::Places)) {
                let addition = run.setup().interaction().addition_for_click(tool, run.checkpoint(), click.ray);
                requests.extend(addition.map(|addition| Command::AddToLayout(addition).into()));
                return;
            }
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
                if let Some(scene) = interaction.scene_for_element(element, &run.scene().params) {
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
        let Some(element) = picked.update(ui, run, requests) else { return };
        if let Some(position) = element.drawn_at.and_then(|point| self.screen_position(run, point)) {
            let stroke = Stroke::new(2.0, theme::palette_for(self.look.is_daylit).text);
            ui.painter_at(self.rect).circle_stroke(position, 7.0, stroke);
        }
        picked.show(ui, self.rect.max - vec2(12.0, 12.0), run, &element, self.look.field);
        self.picked = Some(picked);
    }
}
