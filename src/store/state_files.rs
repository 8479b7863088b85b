//! The state of a run as CSV, VTU and PLY.

use anyhow::Result;
use glam::Vec3;

use super::results_folder::ResultsFolder;
use super::tables::write_csv;
use crate::formats::{ply, vtu};
use crate::model::{ColumnData, Elements, FieldKind, RunDescription, STATE_TABLE_FILE, Setup, Snapshot, state_table};

const VTU_FILE: &str = "state.vtu";
const PLY_FILE: &str = "state.ply";

/// The names that [`stage_state`] writes. Only a mesh or a point cloud has a PLY file.
pub(super) fn state_file_names(description: &RunDescription) -> Vec<&'static str> {
    let mut names = vec![STATE_TABLE_FILE, VTU_FILE];
    if description.mesh.file_elements.is_some() {
        names.push(PLY_FILE);
    }
    names
}

/// Stages the state of `run` in `folder`. `colour_of` is given an element's value of each field.
///
/// The CSV lists only the vertices of the input file. The VTU and PLY also have those that refinement added.
pub(super) fn stage_state(
    folder: &mut ResultsFolder,
    setup: &dyn Setup,
    run: &Snapshot,
    colour_of: &dyn Fn(&[f32]) -> [u8; 3],
) -> Result<()> {
    let params = &run.scene.params;
    let description = setup.description();
    let triangles = &description.mesh.triangles;
    let count = setup.results().element_count(&run.state);
    let Elements { positions, fields, vectors } = setup.results().elements(&run.state, params, 0..count);
    let values: Vec<Vec<f32>> = fields.into_iter().map(ColumnData::into_f32).collect();
    let fields: Vec<(&str, &[f32])> =
        description.fields.iter().zip(&values).map(|(field, values)| (field.name, values.as_slice())).collect();
    let vector_fields = description.fields.iter().filter(|field| field.kind == FieldKind::Vector);
    let vectors: Vec<(&str, Vec<Vec3>)> = vector_fields.map(|field| field.name).zip(vectors).collect();

    // The VTU is made in memory meanwhile, so that the threads have work while the CSV waits for the disk.
    let mut vtu_text = Vec::new();
    let (csv_staged, vtu_made) = rayon::join(
        || folder.stage(STATE_TABLE_FILE, |out| write_csv(out, &state_table(setup, &run.state, params))),
        || vtu::write(&mut vtu_text, &positions, triangles, &fields, &vectors),
    );
    csv_staged?;
    vtu_made?;
    folder.stage(VTU_FILE, |out| Ok(out.write_all(&vtu_text)?))?;

    if description.mesh.file_elements.is_some() {
        let colours = element_colours(&values, count, colour_of);
        folder.stage(PLY_FILE, |mut out| Ok(ply::write(&mut out, &positions, &colours, triangles, &fields)?))?;
    }
    Ok(())
}

/// The colour of each of `count` elements, from its values in `fields`.
fn element_colours(fields: &[Vec<f32>], count: usize, colour_of: &dyn Fn(&[f32]) -> [u8; 3]) -> Vec<[u8; 3]> {
    let mut values = Vec::new();
    let colour = |element: usize| {
        values.clear();
        values.extend(fields.iter().map(|field| field[element]));
        colour_of(&values)
    };
    (0..count).map(colour).collect()
}
