//! The lists of the panel of neurons: a label that can be clicked, and figures in columns on its right.

use egui::{Align2, Color32, Rect, Response, ScrollArea, Sense, TextStyle, Ui, pos2, vec2};

use crate::model::Identity;
use crate::ui::theme;

const ROW_HEIGHT: f32 = 17.0;
/// Keeps the last column clear of the scroll bar.
const RIGHT_MARGIN: f32 = 12.0;

/// A figure, which ends at the right of a column of this width.
pub struct Cell {
    pub text: String,
    pub width: f32,
    pub colour: Color32,
}

impl Cell {
    pub fn new(text: impl Into<String>, width: f32) -> Self {
        Self { text: text.into(), width, colour: theme::palette().text }
    }

    pub fn muted(self) -> Self {
        Self { colour: theme::palette().muted, ..self }
    }
}

/// Shows one row. The label is cut off where the cells begin.
pub fn show(ui: &mut Ui, label: Cell, cells: &[Cell], sense: Sense) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), sense);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, &label.text));
    if response.hovered() && sense.senses_click() {
        ui.painter().rect_filled(rect, 3.0, theme::palette().hovered);
    }

    let font = TextStyle::Small.resolve(ui.style());
    let mut right = rect.right() - RIGHT_MARGIN;
    for cell in cells.iter().rev() {
        ui.painter().text(pos2(right, rect.center().y), Align2::RIGHT_CENTER, &cell.text, font.clone(), cell.colour);
        right -= cell.width;
    }
    let label_painter = ui.painter().with_clip_rect(Rect::from_min_max(rect.min, pos2(right, rect.bottom())));
    label_painter.text(rect.left_center() + vec2(2.0, 0.0), Align2::LEFT_CENTER, label.text, font, label.colour);
    response
}

/// Shows a neuron's row, under its name or else its id. Returns whether it was clicked.
pub fn show_neuron(ui: &mut Ui, identity: &Identity, cells: &[Cell]) -> bool {
    let label = if identity.name.is_empty() { &identity.id } else { &identity.name };
    let mut label = Cell::new(label, 0.0);
    if identity.role.is_silenced {
        label.text += ", silenced";
    }
    let details = format!("{}, {}", identity.id, identity.population);
    show(ui, label, cells, Sense::click()).on_hover_text(details).clicked()
}

/// Shows a list of `count` rows, at most `max_rows` at once. `show_row` is called only for those in sight, and returns
/// whether its row was clicked. Returns the index of that row.
pub fn show_list(
    ui: &mut Ui,
    id: &str,
    count: usize,
    max_rows: usize,
    mut show_row: impl FnMut(&mut Ui, usize) -> bool,
) -> Option<usize> {
    let height = ROW_HEIGHT * count.min(max_rows) as f32;
    let mut clicked = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().id_salt(id).max_height(height).min_scrolled_height(height);
        area.show_rows(ui, ROW_HEIGHT, count, |ui, shown| {
            for index in shown {
                if show_row(ui, index) {
                    clicked = Some(index);
                }
            }
        });
    });
    clicked
}

/// How many rows fit in the rest of the panel.
pub fn rows_that_fit(ui: &Ui) -> usize {
    ((ui.clip_rect().bottom() - ui.cursor().top()) / ROW_HEIGHT - 0.5) as usize
}
