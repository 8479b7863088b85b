//! The state of a run as CSV, VTU and PLY.

use anyhow::Result;
use glam::{DVec3, Vec3};
use serde::Serialize;

use super::ResultsFolder;
use super::tables::write_table;
use crate::formats::{ply, vtu};
use crate::model::{FieldKind, Outline, Setup, Snapshot};

const CSV_FILE: &str = "state.csv";
const VTU_FILE: &str = "state.vtu";
const PLY_FILE: &str = "state.ply";

/// A cell, which is written with the digits that its type has.
#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Single(f32),
    Double(f64),
}

/// The names that [`stage_state`] writes.
pub(super) fn state_file_names(outline: &Outline) -> impl Iterator<Item = &'static str> {
    [CSV_FILE, VTU_FILE].into_iter().chain(outline.file_elements.map(|_| PLY_FILE))
}

/// The CSV lists a file's own vertices. The surfaces also need those that refining has added.
pub(super) fn stage_state(
    folder: &mut ResultsFolder,
    setup: &dyn Setup,
    Snapshot { scene, state, .. }: &Snapshot,
    colour_of: &dyn Fn(&[f32]) -> [u8; 3],
) -> Result<()> {
    let (outline, count) = (setup.outline(), setup.element_count(state));
    let (mut positions, mut colours): (Vec<DVec3>, _) = (Vec::with_capacity(count), Vec::new());
    let mut columns = vec![Vec::with_capacity(count); outline.fields.len()];
    for element in (0..count).map(|id| setup.element(state, &scene.params, id)) {
        positions.push(element.position);
        colours.extend(outline.file_elements.map(|_| colour_of(&element.values)));
        columns.iter_mut().zip(element.values).for_each(|(column, value)| column.push(value));
    }
    let fields: Vec<_> =
        outline.fields.iter().zip(&columns).map(|(field, values)| (field.name, values.as_slice())).collect();
    let with_vectors = outline.fields.iter().zip(0..).filter(|(field, _)| field.kind == FieldKind::Vector);
    let vectors: Vec<(&str, Vec<Vec3>)> = with_vectors
        .map(|(field, index)| (field.name, (0..count).map(|id| setup.vector(state, id, index)).collect()))
        .collect();

    folder.stage(CSV_FILE, |out| {
        let components: Vec<_> =
            vectors.iter().flat_map(|(name, _)| ["x", "y", "z"].map(|axis| format!("{name}_{axis}"))).collect();
        let header = ["id", "x", "y", "z"]
            .into_iter()
            .chain(fields.iter().map(|field| field.0))
            .chain(components.iter().map(String::as_str));
        let row = |id: usize| {
            let cell = |(field, column): (usize, &Vec<f32>)| {
                setup.precise_value(state, id, field).map_or(Number::Single(column[id]), Number::Double)
            };
            let components = vectors.iter().flat_map(|(_, vectors)| vectors[id].to_array().map(Number::Single));
            let values = columns.iter().enumerate().map(cell).chain(components);
            (id, positions[id].to_array(), values.collect::<Vec<_>>())
        };
        write_table(out, header, (0..outline.file_elements.unwrap_or(count)).map(row))
    })?;
    if outline.file_elements.is_some() {
        folder
            .stage(PLY_FILE, |mut out| Ok(ply::write(&mut out, &positions, &colours, &outline.triangles, &fields)?))?;
    }
    folder.stage(VTU_FILE, |mut out| Ok(vtu::write(&mut out, &positions, &outline.triangles, &fields, &vectors)?))
}
