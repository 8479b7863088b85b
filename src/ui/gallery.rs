//! The gallery of built-in scenes: a row of thumbnails for each family.

use anyhow::{Context, Result};
use egui::{Button, Color32, ColorImage, FontId, Id, Rect, Sense, Stroke, StrokeKind, TextureHandle, Ui, Vec2, vec2};
use include_dir::{Dir, include_dir};

use super::request::Request;
use super::status::Status;
use super::theme;
use crate::model::Scene;

/// A PNG for each built-in scene, under its name. `screenshots/remake` makes them.
static THUMBNAILS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/thumbnails");

const ASPECT_RATIO: f32 = 16.0 / 9.0;
const MAX_TILE_WIDTH: f32 = 190.0;
const TITLE_HEIGHT: f32 = 20.0;
const FAMILY_WIDTH: f32 = 72.0;
const GAP: f32 = 6.0;
/// About how much of the window the dialog's frame, heading and last line take, in points.
const SPACE_AROUND_ROWS: Vec2 = vec2(60.0, 116.0);

fn decode_thumbnail(name: &str) -> Result<ColorImage> {
    let file = THUMBNAILS.get_file(format!("{name}.png")).context("there is no thumbnail")?;
    let mut decoder = png::Decoder::new(std::io::Cursor::new(file.contents()));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut rgba = vec![0; reader.output_buffer_size().context("the thumbnail is too large")?];
    let info = reader.next_frame(&mut rgba)?;
    Ok(ColorImage::from_rgba_unmultiplied([info.width as usize, info.height as usize], &rgba))
}

/// The thumbnail of the scene `name`, if it has one. It is decoded once for each egui context.
fn thumbnail(context: &egui::Context, name: &str) -> Option<TextureHandle> {
    let id = Id::unique("thumbnails").with(name);
    context.data(|data| data.get_temp(id)).unwrap_or_else(|| {
        let texture = decode_thumbnail(name).ok().map(|image| context.load_texture(name, image, Default::default()));
        context.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    })
}

/// Shows the gallery. Returns whether it is finished, as it is once a scene has been chosen.
pub fn show(ui: &mut Ui, status: Status, requests: &mut Vec<Request>) -> bool {
    let family = |scene: &Scene| scene.simulation.info().family;
    let rows: Vec<&[Scene]> = status.scenes.chunk_by(|a, b| family(a) == family(b)).collect();
    let column_count = rows.iter().map(|row| row.len()).max().unwrap_or(1) as f32;

    let room = ui.ctx().content_rect().size() - SPACE_AROUND_ROWS;
    let width_that_fits = (room.x - FAMILY_WIDTH) / column_count - GAP;
    let height_that_fits = room.y / rows.len() as f32 - TITLE_HEIGHT - GAP;
    let tile_width = width_that_fits.min(ASPECT_RATIO * height_that_fits).min(MAX_TILE_WIDTH).floor();
    ui.set_width(FAMILY_WIDTH + column_count * (tile_width + GAP));

    let (_, close_button) =
        egui::Sides::new().show(ui, |ui| ui.heading("Choose a scene"), |ui| ui.add(Button::new("Close")));
    let mut is_finished = close_button.clicked();
    let mut about = "";
    for scenes in rows {
        ui.horizontal(|ui| {
            ui.add_sized([FAMILY_WIDTH - GAP, TITLE_HEIGHT], egui::Label::new(theme::muted(family(&scenes[0]))));
            for scene in scenes {
                let is_current = status.run_view.scene.is_some_and(|current| current.name == scene.name);
                let tile = show_tile(ui, scene, tile_width, is_current);
                if tile.hovered() || tile.has_focus() {
                    about = &scene.about;
                }
                if tile.clicked() {
                    requests.push(Request::Open(scene.name.clone().into()));
                    is_finished = true;
                }
            }
        });
    }
    ui.add(egui::Label::new(if about.is_empty() { "Point at a scene to read about it." } else { about }).truncate());
    is_finished
}

/// Shows a scene's thumbnail over its title, as one button.
fn show_tile(ui: &mut Ui, scene: &Scene, width: f32, is_current: bool) -> egui::Response {
    let picture_size = vec2(width, (width / ASPECT_RATIO).round());
    let (tile, response) = ui.allocate_exact_size(picture_size + vec2(0.0, TITLE_HEIGHT), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &scene.title));

    let palette = theme::palette();
    let is_lit = response.hovered() || response.has_focus();
    let fill = if is_current {
        palette.accent
    } else if is_lit {
        palette.hovered
    } else {
        palette.control
    };
    let painter = ui.painter_at(tile);
    painter.rect_filled(tile, 4, fill);
    if let Some(texture) = thumbnail(ui.ctx(), &scene.name) {
        let corners = egui::CornerRadius { nw: 4, ne: 4, sw: 0, se: 0 };
        egui::Image::from_texture(&texture)
            .corner_radius(corners)
            .paint_at(ui, Rect::from_min_size(tile.min, picture_size));
    }

    let font = title_font(ui, &scene.title, width);
    let middle = tile.center_bottom() - vec2(0.0, TITLE_HEIGHT / 2.0);
    painter.text(middle, egui::Align2::CENTER_CENTER, &scene.title, font, palette.text);
    if is_lit {
        painter.rect_stroke(tile, 4, Stroke::new(1.5, palette.text), StrokeKind::Inside);
    }
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// The usual font of a title on a tile of this `width`, or a smaller one if the title would not fit.
fn title_font(ui: &Ui, title: &str, width: f32) -> FontId {
    let usual = FontId::proportional((width / 9.0).min(13.0));
    let text_width = ui.painter().layout_no_wrap(title.to_owned(), usual.clone(), Color32::PLACEHOLDER).size().x;
    FontId::proportional(usual.size * ((width - GAP) / text_width).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::built_in_names;

    #[test]
    fn every_built_in_scene_has_a_thumbnail_that_shows_something() {
        for name in built_in_names() {
            let image = decode_thumbnail(name).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_eq!(image.width() as f32 / image.height() as f32, ASPECT_RATIO, "{name}");
            assert!(image.pixels().iter().any(|pixel| pixel.intensity() > 0.4), "{name} is dark");
        }
        assert_eq!(THUMBNAILS.files().count(), built_in_names().len());
    }
}
