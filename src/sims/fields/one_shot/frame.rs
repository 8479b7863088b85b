//! Draws a solution, with each field scaled to its own values.

use glam::Vec3;

use crate::model::{FieldInfo, FieldKind, Frame, Object, State};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::field_arrays::{field_values, field_vectors};

/// About the most arrows that a vector field is drawn with.
const MAX_ARROWS: usize = 1800;
/// An arrow is at least this long, in vertex spacings.
const MIN_ARROW_LENGTH: f32 = 0.4;
/// Arrows are scaled to this percentile of the lengths, as a few vectors at a defect would make all others look short.
const ARROW_PERCENTILE: usize = 97;
/// The scale of the arrows is at least this fraction of the field's declared range, so that noise is not magnified.
const MIN_ARROW_SCALE: f32 = 1e-3;

/// The frame that shows `state`: the surface, each field with its range, and arrows for the vector fields.
pub fn frame(domain: &Domain, fields: &[FieldInfo], state: &State) -> Frame {
    let mut frame = Frame { objects: vec![domain.object()], ..Frame::default() };
    for (field, info) in fields.iter().enumerate() {
        let values: Vec<f32> = domain.in_mesh_order(field_values(state, info.name)).collect();
        let max = values.iter().copied().fold(0.0, f32::max);
        frame.ranges.push(match info.kind {
            FieldKind::Sequential => [0.0, if max > 0.0 { max } else { 1.0 }],
            FieldKind::Vector => [0.0, percentile(&values, ARROW_PERCENTILE).max(MIN_ARROW_SCALE * info.range[1])],
            _ => info.range,
        });
        frame.fields.push(values.into());
        if info.kind == FieldKind::Vector {
            frame.objects.push(arrows(domain, field, field_vectors(state, info.name)));
        }
    }
    frame
}

/// Puts an arrow at the first vertex in each cell of a grid, so that arrows stand evenly however the vertices do.
fn arrows(domain: &Domain, field: usize, by_file: &[Vec3]) -> Object {
    let spacing = domain.spacing as f32;
    let cell_size = spacing * (1.5 * domain.vertices() as f32 / MAX_ARROWS as f32).sqrt();
    let length = cell_size.max(MIN_ARROW_LENGTH * spacing);

    let mut occupied_cells = rustc_hash::FxHashSet::default();
    let mut arrows = Vec::new();
    for (position, vector) in domain.surface.positions.iter().zip(domain.in_mesh_order(by_file)) {
        if occupied_cells.insert((position / cell_size).round().as_ivec3()) {
            arrows.push(position.extend(length).to_array());
            arrows.push((domain.mesh_to_world * vector).extend(0.0).to_array());
        }
    }
    Object::arrows(field, arrows.into_flattened().into(), occupied_cells.len())
}

fn percentile(values: &[f32], percent: usize) -> f32 {
    *values.to_vec().select_nth_unstable_by(values.len() * percent / 100, f32::total_cmp).1
}
