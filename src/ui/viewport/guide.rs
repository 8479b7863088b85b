//! The line that a set-up draws to the pointer, such as the shortest path to it.

use egui::{Color32, FontId, Painter, Response, Stroke, vec2};

use super::Viewport;
use crate::controller::Command;
use crate::model::Guide;
use crate::run::Run;
use crate::ui::legend;
use crate::ui::request::Request;

/// A white line with a dark edge shows on every colour of every map.
const EDGE: Stroke = Stroke { width: 5.0, color: Color32::from_black_alpha(170) };
const LINE: Stroke = Stroke { width: 2.5, color: Color32::WHITE };
const HIDDEN_DOT_RADIUS: f32 = 1.2;
const END_RADIUS: f32 = 4.0;

impl Viewport {
    /// Paints the guide of a solved problem: as a line where it is in sight, and as dots behind the model.
    pub(super) fn paint_guide(&self, painter: &Painter, response: &Response, run: &Run, requests: &mut Vec<Request>) {
        if !run.is_solved() || run.description().time.last_step.is_none() {
            return;
        }
        if run.checkpoint().step != run.step() {
            if !run.awaits_checkpoint() {
                requests.push(Command::Checkpoint.into());
            }
            return;
        }

        let interaction = run.setup().interaction();
        let params = &run.scene().params;
        let pointer = response.hover_pos().filter(|_| !response.dragged()).map(|pointer| self.ray_at(run, pointer));
        let Some(Guide { points, label }) = interaction.guide(run.checkpoint(), params, pointer) else { return };
        let eye = self.ray_at(run, self.rect.center()).origin;
        let on_screen = |&point| Some((self.screen_position(run, point)?, interaction.is_hidden(eye, point, params)));
        let placed: Vec<_> = points.iter().filter_map(on_screen).collect();

        for stretch in placed.chunk_by(|(_, first_is_hidden), (_, next_is_hidden)| first_is_hidden == next_is_hidden) {
            let positions: Vec<_> = stretch.iter().map(|(position, _)| *position).collect();
            let (_, is_hidden) = stretch[0];
            if is_hidden {
                for position in positions {
                    painter.circle_filled(position, HIDDEN_DOT_RADIUS, LINE.color.gamma_multiply(0.6));
                }
            } else {
                painter.line(positions.clone(), EDGE);
                painter.line(positions, LINE);
            }
        }

        let (Some(&(start, _)), Some(&(end, _))) = (placed.first(), placed.last()) else { return };
        for position in [start, end] {
            painter.circle(position, END_RADIUS, LINE.color, Stroke::new(1.5, EDGE.color));
        }
        let colour = crate::ui::theme::palette_for(self.look.is_daylit).text;
        let galley = painter.layout_no_wrap(label, FontId::proportional(15.0), colour);
        legend::paint_with_halo(painter, &self.look, start + vec2(10.0, -24.0), galley);
    }
}
