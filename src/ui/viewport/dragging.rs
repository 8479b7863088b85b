//! Drags and scrolling in the view, which move the camera or make strokes with a tool.

use egui::{PointerButton, Pos2, Response, Stroke, Ui};
use glam::{Vec2, Vec3};

use super::Viewport;
use crate::controller::Command;
use crate::model::{Action, Gesture};
use crate::run::Run;
use crate::ui::request::Request;
use crate::ui::theme;

/// Scrolling by this many points zooms by a factor e.
const SCROLL_POINTS_PER_ZOOM: f32 = 400.0;
/// A fast stroke is filled in with dabs that are this many points apart on screen.
const DAB_SPACING: f32 = 8.0;
const MAX_DABS_PER_FRAME: f32 = 12.0;
const MIN_TOUCH_SECONDS: f32 = 1e-3;
/// A late frame counts as a touch of no more than this many seconds.
const MAX_TOUCH_SECONDS: f32 = 0.2;

impl Viewport {
    /// The point under `pointer` that a tool would act round, if there is one.
    fn tool_target(&self, run: &Run, pointer: Pos2) -> Option<Vec3> {
        run.setup().interaction().tool_target(self.ray_at(run, pointer))
    }

    fn has_brush(&self, run: &Run) -> bool {
        self.gesture(run).is_some_and(Gesture::has_brush)
    }

    /// The radius of the brush, in the units of the scene.
    pub(super) fn brush_radius(&self, run: &Run) -> f32 {
        self.brush_fraction as f32 * run.description().bounds.radius
    }

    /// A drag that starts on the scene uses the tool. Any other moves the camera.
    pub(super) fn handle_drag(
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
            // A stroke would not be seen on a model's own materials.
            self.look.is_natural &= run.description().view.opens_natural;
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

    pub(super) fn handle_zoom(&mut self, ui: &Ui) {
        let pinch = ui.input(|input| input.zoom_delta());
        let scroll = ui.input(|input| input.smooth_scroll_delta.y);
        let factor = pinch * (scroll / SCROLL_POINTS_PER_ZOOM).exp();
        if factor != 1.0 {
            self.camera.zoom(factor);
        }
    }

    /// Paints a ring of the brush's size under the pointer, where the tool can act.
    pub(super) fn paint_brush(&self, painter: &egui::Painter, response: &Response, run: &Run) {
        let is_moving_camera = response.dragged() && self.stroke_end.is_none();
        if !self.has_brush(run) || is_moving_camera {
            return;
        }
        let Some(pointer) = response.hover_pos() else { return };
        let Some(target) = self.tool_target(run, pointer) else { return };

        let radius = self.brush_radius(run) / self.camera.height_at(target) * self.rect.height();
        painter.circle_stroke(pointer, radius, Stroke::new(1.0, theme::palette_for(self.look.is_daylit).muted));
    }
}
