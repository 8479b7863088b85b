//! The part of the left panel that says how the frame is coloured and drawn.

use egui::{DragValue, RichText, Ui};

use super::{controls, theme};
use crate::model::{FieldKind, Frame};
use crate::run::Run;
use crate::view::{ColourMap, Look};

pub fn show(ui: &mut Ui, look: &mut Look, run: &Run) {
    let description = run.description();
    if description.fields.len() > 1 || description.view.natural_look.is_some() {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            ui.spacing_mut().button_padding.x = 4.0;
            if let Some(label) = description.view.natural_look {
                look.is_natural |= ui.selectable_label(look.is_natural, RichText::new(label).size(13.0)).clicked();
            }
            for (index, field) in description.fields.iter().enumerate() {
                if ui
                    .selectable_label(!look.is_natural && look.field == index, RichText::new(field.label).size(13.0))
                    .clicked()
                {
                    *look = Look { range: run.range_of(index), ..look.showing(index, field) };
                }
            }
        });
    }
    if look.is_natural {
        return;
    }
    if description.fields[look.field].kind != FieldKind::Categorical {
        show_map(ui, look);
    }
    show_switches(ui, look, run);
}

fn show_map(ui: &mut Ui, look: &mut Look) {
    let maps = ColourMap::ALL.map(|map| format!("{map:?}"));
    if let Some(map) = controls::choice(ui, "Map", &maps, look.colour_map as usize) {
        look.colour_map = ColourMap::ALL[map];
    }
    ui.horizontal(|ui| {
        let label = ui
            .label("Range")
            .on_hover_text("The values at the two ends of the map. Choosing a field restores its own.");
        let [mut low, mut high] = look.range;
        let speed = (high - low) / 200.0;
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.add(DragValue::new(&mut high).speed(speed).update_while_editing(false)).labelled_by(label.id);
            ui.label(theme::muted("to"));
            ui.add(DragValue::new(&mut low).speed(speed).update_while_editing(false)).labelled_by(label.id);
        });
        if low < high && (high - low).is_finite() {
            look.range = [low, high];
        }
    });
}

fn show_switches(ui: &mut Ui, look: &mut Look, run: &Run) {
    let description = run.description();
    let has_links = run.frame().is_some_and(Frame::has_links);
    let (is_surface, is_mesh) = (description.mesh.file_elements.is_some(), !description.mesh.triangles.is_empty());
    let shows_links = has_links && look.has_flashes(description);
    let switches = [
        (true, &mut look.lighting, "Lighting", "Without it, colours match the legend exactly."),
        (is_surface, &mut look.isolines, "Isolines", "Lines of equal value, evenly over the range."),
        (is_mesh, &mut look.wireframe, "Wireframe", "The triangles' edges, where they are not too dense to see."),
        (is_mesh, &mut look.is_faceted, "Facets", "Lights each triangle flat, rather than smoothly."),
        (
            description.fields[look.field].kind == FieldKind::Vector,
            &mut look.arrows,
            "Arrows",
            "The direction of the field.",
        ),
        (shows_links, &mut look.links, "Links", "A sample of the connections, each lit while its source flashes."),
    ];
    egui::Grid::new("look switches").spacing([10.0, 2.0]).show(ui, |ui| {
        for (index, (_, is_on, label, help)) in switches.into_iter().filter(|switch| switch.0).enumerate() {
            ui.checkbox(is_on, label).on_hover_text(help);
            if index % 2 == 1 {
                ui.end_row();
            }
        }
    });
}
