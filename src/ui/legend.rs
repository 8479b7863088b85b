//! What is written over the view: the scene's title and the colour legend.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Galley, Mesh, Painter, Pos2, Rect, Stroke, Vec2, pos2, vec2};

use super::{plots, theme};
use crate::model::{FieldKind, RunDescription, Scene};
use crate::view::Look;

const MARGIN: f32 = 16.0;
const BAR_SIZE: Vec2 = vec2(220.0, 10.0);
const BAR_SEGMENTS: u32 = 64;
const RIM_OPACITY: f32 = 0.4;

/// Text with a faint rim, which keeps it legible where the scene passes behind it.
pub fn paint_rimmed(painter: &Painter, look: &Look, corner: Pos2, galley: Arc<Galley>) {
    let rim = if look.is_daylit { Color32::WHITE } else { Color32::BLACK }.gamma_multiply(RIM_OPACITY);
    for offset in [Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT] {
        painter.galley_with_override_text_color(corner + offset, Arc::clone(&galley), rim);
    }
    painter.galley(corner, galley, Color32::PLACEHOLDER);
}

/// Returns where the text ends.
pub fn paint_title(
    painter: &Painter,
    view: Rect,
    look: &Look,
    scene: &Scene,
    finding: Option<&str>,
    warnings: &[String],
) -> f32 {
    let (palette, mut corner) = (theme::palette_for(look.is_daylit), view.min + vec2(MARGIN, 12.0));
    let mut paragraph = |text: String, size: f32, colour: Color32, gap: f32| {
        let galley = painter.layout(text, FontId::proportional(size), colour, view.width() - 2.0 * MARGIN);
        let height = galley.size().y;
        paint_rimmed(painter, look, corner, galley);
        corner.y += height + gap;
    };
    paragraph(scene.title.clone(), 20.0, palette.text, 2.0);
    paragraph(scene.about.clone(), 13.0, palette.muted, 4.0);
    if let Some(finding) = finding {
        paragraph(finding.to_owned(), 14.0, palette.text, 2.0);
    }
    warnings.iter().for_each(|warning| paragraph(theme::sentence(warning), 13.0, palette.warning, 2.0));
    corner.y
}

/// Each category's name in its colour, as far as there is room.
fn paint_categories(painter: &Painter, view: Rect, look: &Look, names: &[String]) {
    const MOST_NAMED: usize = 12;
    let palette = theme::palette_for(look.is_daylit);
    let mut corner = view.left_bottom() + vec2(MARGIN, -MARGIN);
    let rest = (names.len() > MOST_NAMED).then(|| (format!("and {} more", names.len() - MOST_NAMED), palette.muted));
    let named = names.iter().take(MOST_NAMED).enumerate().map(|(index, name)| {
        let [red, green, blue] = Look { field: 0, ..*look }.colour_of(&[index as f32]);
        (name.clone(), Color32::from_rgb(red, green, blue))
    });
    for (name, colour) in named.chain(rest).rev() {
        let text =
            painter.text(corner + vec2(14.0, 0.0), Align2::LEFT_BOTTOM, name, FontId::proportional(13.0), palette.text);
        painter.circle_filled(pos2(corner.x + 4.0, text.center().y), 4.0, colour);
        corner.y = text.top() - 1.0;
    }
}

/// The field's name and unit over a bar of its colours, with ticks.
pub fn paint_legend(painter: &Painter, view: Rect, look: &Look, description: &RunDescription) {
    let field = &description.fields[look.field];
    if field.kind == FieldKind::Categorical {
        return paint_categories(painter, view, look, &description.categories[field.name]);
    }
    let palette = theme::palette_for(look.is_daylit);
    let bar = Rect::from_min_size(view.left_bottom() + vec2(MARGIN + 8.0, -MARGIN - 26.0), BAR_SIZE);
    let name = if field.unit.is_empty() { field.label.to_owned() } else { format!("{}, {}", field.label, field.unit) };
    painter.text(bar.left_top() - vec2(0.0, 4.0), Align2::LEFT_BOTTOM, name, FontId::proportional(14.0), palette.text);

    let mut gradient = Mesh::default();
    for segment in 0..=BAR_SEGMENTS {
        let level = segment as f32 / BAR_SEGMENTS as f32;
        let ([red, green, blue], x) = (look.colour_map.colour(level), egui::lerp(bar.x_range(), level));
        for y in [bar.top(), bar.bottom()] {
            gradient.colored_vertex(pos2(x, y), Color32::from_rgb(red, green, blue));
        }
        if segment > 0 {
            let corner = 2 * segment;
            gradient.add_triangle(corner - 2, corner - 1, corner);
            gradient.add_triangle(corner - 1, corner, corner + 1);
        }
    }
    painter.add(gradient);

    let [low, high] = look.range.map(f64::from);
    for value in plots::round_values(low, high, 5.0) {
        let x = egui::lerp(bar.x_range(), ((value - low) / (high - low)) as f32);
        painter.vline(x, bar.bottom()..=bar.bottom() + 4.0, Stroke::new(1.0, palette.muted));
        painter.text(
            pos2(x, bar.bottom() + 5.0),
            Align2::CENTER_TOP,
            plots::tick(value),
            FontId::proportional(12.0),
            palette.muted,
        );
    }
}
