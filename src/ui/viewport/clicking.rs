//! Clicks in the view, which use a tool, place something or pick an element.

use std::sync::Arc;

use egui::{Response, Stroke, Ui, vec2};
use glam::Vec3;

use super::{Viewport, world_from_frame};
use crate::controller::Command;
use crate::geometry::Ray;
use crate::model::{Action, Gesture, Hit, ParamKind, ParamSpec};
use crate::run::Run;
use crate::ui::deferred::Deferred;
use crate::ui::picked::Picked;
use crate::ui::request::Request;
use crate::ui::theme;

/// A click that waits for a fresh checkpoint to cast its ray into.
#[derive(Clone, Copy)]
pub(super) struct Click {
    ray: Ray,
    /// Whether the camera is to orbit round the point that is hit, as after a double click.
    sets_pivot: bool,
    /// How the chosen tool uses the element that is hit.
    gesture: Option<Gesture>,
}

impl Viewport {
    /// A tool that acts takes the click. Any other click picks, once a fresh checkpoint has arrived.
    pub(super) fn handle_click(&mut self, ray: Ray, is_double: bool, run: &Run, requests: &mut Vec<Request>) {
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
    pub(super) fn resolve_click(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) {
        if !run.awaits_checkpoint()
            && let Some(click) = self.pending_click.take()
        {
            if let Some(tool) = self.tool.filter(|_| click.gesture == Some(Gesture::Places)) {
                let addition = run.setup().interaction().addition_for_click(
                    tool,
                    run.checkpoint(),
                    &run.scene().params,
                    click.ray,
                );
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
                let mut text = interaction.element_as_value(element);
                if let Some((ParamSpec { kind: ParamKind::Elements, .. }, listed)) = run.scene().params.find(key) {
                    text = format!("{listed},{text}");
                }
                requests.push(Command::SetParam { key, text }.into());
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
    pub(super) fn show_picked(&mut self, ui: &Ui, run: &Run, requests: &mut Vec<Request>) {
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

    /// Names the element under the pointer, whose scene a click would open.
    pub(super) fn show_open_tooltip(&self, response: Response, run: &Run) {
        let Some(pointer) = response.hover_pos() else { return };
        let ray = self.ray_at(run, pointer);
        let Some(hit) = run.setup().interaction().pick(run.checkpoint(), &run.scene().params, ray) else { return };
        let Some(name) = run.setup().results().element_name(hit.element) else { return };
        response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text_at_pointer(format!("Open {name}"));
    }
}
