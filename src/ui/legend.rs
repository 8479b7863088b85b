//! What is written over the view: the scene's title and the colour legend.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Galley, Mesh, Painter, Pos2, Rect, Stroke, Vec2, pos2, vec2};

use super::theme;
use crate::model::{FieldInfo, FieldKind, RunDescription, Scene, format_tick, round_values};
use crate::view::{ColourMap, Look};

const MARGIN: f32 = 16.0;
const BAR_SIZE: Vec2 = vec2(220.0, 10.0);
/// The height of the strip under the lanes of a race that holds their colour bar.
pub const STRIP_HEIGHT: f32 = 36.0;
const BAR_SEGMENTS: u32 = 64;
const MAX_TICK_INTERVALS: f64 = 5.0;
const MAX_NAMED_CATEGORIES: usize = 12;
const HALO_OPACITY: f32 = 0.4;
/// The colour bar lies on a plate, so that it can be read where the scene passes behind it.
const PLATE_OPACITY: f32 = 0.6;

/// Paints text with a faint halo, which keeps it legible where the scene passes behind it.
pub fn paint_with_halo(painter: &Painter, look: &Look, corner: Pos2, galley: Arc<Galley>) {
    let halo = if look.is_daylit { Color32::WHITE } else { Color32::BLACK }.gamma_multiply(HALO_OPACITY);
    for offset in [Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT] {
        painter.galley_with_override_text_color(corner + offset, Arc::clone(&galley), halo);
    }
    painter.galley(corner, galley, Color32::PLACEHOLDER);
}

/// Paints the scene's title, what it is about, its finding and any warnings. Returns the y at which the text ends.
pub fn paint_title(
    painter: &Painter,
    view: Rect,
    look: &Look,
    scene: &Scene,
    finding: Option<&str>,
    warnings: &[String],
) -> f32 {
    let palette = theme::palette_for(look.is_daylit);
    let mut corner = view.min + vec2(MARGIN, 12.0);
    let mut paragraph = |text: String, size: f32, colour: Color32, gap: f32| {
        let galley = painter.layout(text, FontId::proportional(size), colour, view.width() - 2.0 * MARGIN);
        let height = galley.size().y;
        paint_with_halo(painter, look, corner, galley);
        corner.y += height + gap;
    };

    paragraph(scene.title.clone(), 20.0, palette.text, 2.0);
    paragraph(scene.about.clone(), 13.0, palette.muted, 4.0);
    if let Some(finding) = finding {
        paragraph(finding.to_owned(), 14.0, palette.text, 2.0);
    }
    for warning in warnings {
        paragraph(theme::sentence(warning), 13.0, palette.warning, 2.0);
    }
    corner.y
}

/// Paints the legend of the shown field in the bottom left corner: a list of its categories, or else a colour bar.
pub fn paint_legend(painter: &Painter, view: Rect, look: &Look, description: &RunDescription) {
    let field = &description.fields[look.field];
    if field.kind == FieldKind::Categorical {
        paint_categories(painter, view, look, &description.categories[field.name]);
    } else {
        paint_colour_bar(painter, view, look, field);
    }
}

/// Paints the names of the first categories, each beside a dot of its colour, and says how many more there are.
fn paint_categories(painter: &Painter, view: Rect, look: &Look, names: &[String]) {
    let palette = theme::palette_for(look.is_daylit);
    // `colour_of` takes a value for each field, so it is given a look that reads the first.
    let first_field_look = Look { field: 0, ..*look };
    let mut rows = Vec::new();
    for (index, name) in names.iter().take(MAX_NAMED_CATEGORIES).enumerate() {
        let [red, green, blue] = first_field_look.colour_of(&[index as f32]);
        rows.push((name.clone(), Color32::from_rgb(red, green, blue)));
    }
    if names.len() > MAX_NAMED_CATEGORIES {
        rows.push((format!("and {} more", names.len() - MAX_NAMED_CATEGORIES), palette.muted));
    }

    // The rows are stacked upwards from the corner, so the last is painted first.
    let mut corner = view.left_bottom() + vec2(MARGIN, -MARGIN);
    for (name, colour) in rows.into_iter().rev() {
        let font = FontId::proportional(13.0);
        let text_rect = painter.text(corner + vec2(14.0, 0.0), Align2::LEFT_BOTTOM, name, font, palette.text);
        painter.circle_filled(pos2(corner.x + 4.0, text_rect.center().y), 4.0, colour);
        corner.y = text_rect.top() - 1.0;
    }
}

/// Paints the field's name and unit over a bar of its colours, with ticks.
fn paint_colour_bar(painter: &Painter, view: Rect, look: &Look, field: &FieldInfo) {
    let palette = theme::palette_for(look.is_daylit);
    let bar = Rect::from_min_size(view.left_bottom() + vec2(MARGIN + 8.0, -MARGIN - 26.0), BAR_SIZE);
    let plate = bar.expand2(vec2(14.0, 25.0));
    painter.rect_filled(plate, 6.0, palette.panel.gamma_multiply(PLATE_OPACITY));
    let corner = bar.left_top() - vec2(0.0, 4.0);
    painter.text(corner, Align2::LEFT_BOTTOM, name_with_unit(field), FontId::proportional(14.0), palette.text);
    paint_scale(painter, bar, look, palette.muted);
}

/// Paints the field's name and unit beside a bar of its colours, in a strip of their own.
pub fn paint_colour_strip(painter: &Painter, strip: Rect, look: &Look, field: &FieldInfo) {
    let palette = theme::palette();
    painter.rect_filled(strip, 0, palette.inset);
    let name = format!("{}, in every lane", name_with_unit(field));
    let start = strip.left_center() + vec2(MARGIN, 0.0);
    let text = painter.text(start, Align2::LEFT_CENTER, name, FontId::proportional(14.0), palette.text);
    let bar = Rect::from_min_size(pos2(text.right() + MARGIN, strip.top() + 6.0), BAR_SIZE);
    paint_scale(painter, bar, look, palette.muted);
}

fn name_with_unit(field: &FieldInfo) -> String {
    if field.unit.is_empty() { field.label.to_owned() } else { format!("{}, {}", field.label, field.unit) }
}

/// Fills `bar` with the colours of `look`, and paints the ticks under it.
fn paint_scale(painter: &Painter, bar: Rect, look: &Look, tick_colour: Color32) {
    painter.add(gradient_mesh(bar, look.colour_map));

    let [low, high] = look.range.map(f64::from);
    for value in round_values(low, high, MAX_TICK_INTERVALS) {
        let x = egui::lerp(bar.x_range(), ((value - low) / (high - low)) as f32);
        painter.vline(x, bar.bottom()..=bar.bottom() + 4.0, Stroke::new(1.0, tick_colour));
        let label = format_tick(value);
        painter.text(pos2(x, bar.bottom() + 5.0), Align2::CENTER_TOP, label, FontId::proportional(12.0), tick_colour);
    }
}

/// A strip of triangles that fills `bar` with the colour map, from left to right.
fn gradient_mesh(bar: Rect, colour_map: ColourMap) -> Mesh {
    let mut mesh = Mesh::default();
    for edge in 0..=BAR_SEGMENTS {
        let level = edge as f32 / BAR_SEGMENTS as f32;
        let [red, green, blue] = colour_map.colour(level);
        let x = egui::lerp(bar.x_range(), level);
        for y in [bar.top(), bar.bottom()] {
            mesh.colored_vertex(pos2(x, y), Color32::from_rgb(red, green, blue));
        }
        if edge > 0 {
            let top_vertex = 2 * edge;
            mesh.add_triangle(top_vertex - 2, top_vertex - 1, top_vertex);
            mesh.add_triangle(top_vertex - 1, top_vertex, top_vertex + 1);
        }
    }
    mesh
}
