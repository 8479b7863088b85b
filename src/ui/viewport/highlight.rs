//! The mark on the neuron that the panel of neurons shows, and the lines to its partners.

use egui::{Painter, Stroke};

use super::Viewport;
use crate::model::Partner;
use crate::run::Run;
use crate::ui::theme;

/// Lines go to this many of the strongest partners.
const MAX_LINES: usize = 40;
/// The widths of the weakest line and of the strongest, in points.
const LINE_WIDTHS: [f32; 2] = [0.6, 2.4];

pub struct Highlight {
    element: usize,
    partners: Vec<Partner>,
}

impl Highlight {
    /// `partners` has the strongest first.
    pub fn new(element: usize, partners: &[Partner]) -> Self {
        Self { element, partners: partners.iter().take(MAX_LINES).copied().collect() }
    }
}

impl Viewport {
    /// Paints the highlight that the panel has set in this frame.
    pub(super) fn paint_highlight(&mut self, painter: &Painter, run: &Run) -> Option<()> {
        let Highlight { element, partners } = self.highlight.take()?;
        let on_screen = |element: usize| {
            let point = run.setup().interaction().drawn_position(run.checkpoint(), &run.scene().params, element)?;
            self.screen_position(run, point)
        };
        let palette = theme::palette_for(self.look.is_daylit);
        let centre = on_screen(element)?;

        for partner in partners.iter().rev() {
            let Some(end) = on_screen(partner.element) else { continue };
            let strength = (partner.weight / partners[0].weight).abs() as f32;
            let width = egui::lerp(LINE_WIDTHS[0]..=LINE_WIDTHS[1], strength.min(1.0));
            let colour = theme::weight_colour(palette, partner.weight);
            painter.line_segment([centre, end], Stroke::new(width, colour));
            painter.circle_filled(end, 2.5, colour);
        }
        painter.circle_stroke(centre, 7.0, Stroke::new(2.0, palette.text));
        Some(())
    }
}
