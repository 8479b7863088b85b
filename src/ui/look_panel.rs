//! The part of the left panel that says how the frame is coloured and drawn.

use egui::{DragValue, RichText, Ui};

use super::{controls, theme};
use crate::model::{FieldKind, Frame, format_within};
use crate::run::Run;
use crate::view::{ColourMap, Look};

/// Dragging an end of the range by this many points moves it by the range's whole width.
const DRAG_POINTS_PER_RANGE: f32 = 200.0;
const SWITCHES_PER_ROW: usize = 2;

/// Shows the controls that edit `look`.
pub fn show(ui: &mut Ui, look: &mut Look, run: &Run) {
    let description = run.description();
    if description.fields.len() > 1 || description.view.natural_look.is_some() {
        ui.horizontal_wrapped(|ui| show_field_buttons(ui, look, run));
    }
    if look.is_natural {
        return;
    }

    if description.fields[look.field].kind != FieldKind::Categorical {
        show_colour_map(ui, look);
        ui.horizontal(|ui| show_range(ui, look));
    }
    show_switches(ui, look, run);
}

/// Shows a button for the scene's natural look, if it has one, and a button for each field.
fn show_field_buttons(ui: &mut Ui, look: &mut Look, run: &Run) {
    ui.spacing_mut().item_spacing.x = 1.0;
    ui.spacing_mut().button_padding.x = 4.0;
    let description = run.description();

    if let Some(label) = description.view.natural_look
        && ui.selectable_label(look.is_natural, RichText::new(label).size(13.0)).clicked()
    {
        look.is_natural = true;
    }
    for (index, field) in description.fields.iter().enumerate() {
        let is_shown = !look.is_natural && look.field == index;
        if ui.selectable_label(is_shown, RichText::new(field.label).size(13.0)).clicked() {
            *look = Look { range: run.range_of(index), ..look.showing(index, field) };
        }
    }
}

fn show_colour_map(ui: &mut Ui, look: &mut Look) {
    let names = ColourMap::ALL.map(|map| format!("{map:?}"));
    if let Some(index) = controls::drop_down(ui, "Colours", &names, look.colour_map as usize) {
        look.colour_map = ColourMap::ALL[index];
    }
}

/// Shows the values at the two ends of the colour map. An edit that would leave no finite range is ignored.
fn show_range(ui: &mut Ui, look: &mut Look) {
    let help = "The values at the two ends of the map. Choosing a field restores its own.";
    let label = ui.label("Range").on_hover_text(help);
    let [mut low, mut high] = look.range;
    let speed = (high - low) / DRAG_POINTS_PER_RANGE;
    let span = f64::from(high - low);
    let show_end = |ui: &mut Ui, end: &mut f32| {
        let number = DragValue::new(end).speed(speed).custom_formatter(|value, _| format_within(value, span));
        ui.add(number.update_while_editing(false)).labelled_by(label.id);
    };
    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
        show_end(ui, &mut high);
        ui.label(theme::muted("to"));
        show_end(ui, &mut low);
    });

    if low < high && (high - low).is_finite() {
        look.range = [low, high];
    }
}

/// Shows a grid of the checkboxes that apply to this scene and field.
fn show_switches(ui: &mut Ui, look: &mut Look, run: &Run) {
    let description = run.description();
    let is_surface = description.mesh.file_elements.is_some();
    let is_mesh = !description.mesh.triangles.is_empty();
    let is_vector_field = description.fields[look.field].kind == FieldKind::Vector;
    let has_links = run.frame().is_some_and(Frame::has_links) && look.has_flashes(description);

    egui::Grid::new("look switches").spacing([10.0, 2.0]).show(ui, |ui| {
        let mut count = 0;
        let mut switch = |is_on: &mut bool, label: &str, help: &str| {
            ui.checkbox(is_on, label).on_hover_text(help);
            count += 1;
            if count % SWITCHES_PER_ROW == 0 {
                ui.end_row();
            }
        };

        switch(&mut look.lighting, "Lighting", "Without it, colours match the legend exactly.");
        if is_surface {
            switch(&mut look.isolines, "Isolines", "Lines of equal value, evenly over the range.");
        }
        if is_mesh {
            switch(&mut look.wireframe, "Wireframe", "The triangles' edges, where they are not too dense to see.");
            switch(&mut look.is_faceted, "Facets", "Lights each triangle flat, rather than smoothly.");
        }
        if is_vector_field {
            switch(&mut look.arrows, "Arrows", "The direction of the field.");
        }
        if has_links {
            switch(&mut look.links, "Links", "A sample of the connections, along which spikes travel.");
        }
    });
}
