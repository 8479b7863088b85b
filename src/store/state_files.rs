//! The state of a run as CSV, VTU and PLY.

use std::io::Write;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::results_folder::ResultsFolder;
use super::tables::write_csv;
use crate::formats::{ply, vtu};
use crate::model::{ColumnData, Elements, RunDescription, STATE_TABLE_FILE, Setup, Snapshot, Volume, state_table};

const VTU_FILE: &str = "state.vtu";
const PLY_FILE: &str = "state.ply";
const INSIDE_FILE: &str = "inside.vtu";
const SURFACE_FILE: &str = "surface.ply";

/// The names that [`stage_state`] writes. Only a mesh or a point cloud has a PLY file, only a liquid a surface,
/// and only a solid an inside.
pub(super) fn state_file_names(description: &RunDescription) -> Vec<&'static str> {
    let mut names = vec![STATE_TABLE_FILE, VTU_FILE];
    if description.mesh.file_elements.is_some() {
        names.push(PLY_FILE);
    }
    if description.mesh.has_free_surface {
        names.push(SURFACE_FILE);
    }
    if description.mesh.has_volume {
        names.push(INSIDE_FILE);
    }
    names
}

/// All the elements of a state, in the form that the VTU and PLY writers take.
pub(super) struct NamedElements<'a> {
    description: &'a RunDescription,
    positions: Vec<DVec3>,
    values: Vec<Vec<f32>>,
    vectors: Vec<(&'static str, Vec<Vec3>)>,
}

impl<'a> NamedElements<'a> {
    pub fn of(setup: &'a dyn Setup, run: &Snapshot) -> Self {
        let description = setup.description();
        let count = setup.results().element_count(&run.state);
        let Elements { positions, fields, vectors } = setup.results().elements(&run.state, &run.scene.params, 0..count);
        Self {
            description,
            positions,
            values: fields.into_iter().map(ColumnData::into_f32).collect(),
            vectors: description.vector_names().map(|(name, _)| name).zip(vectors).collect(),
        }
    }

    fn fields(&self) -> Vec<(&str, &[f32])> {
        self.description
            .fields
            .iter()
            .zip(&self.values)
            .map(|(field, values)| (field.name, values.as_slice()))
            .collect()
    }

    pub fn write_vtu(&self, mut out: &mut dyn Write) -> Result<()> {
        Ok(vtu::write(&mut out, &self.positions, &self.description.mesh.triangles, &self.fields(), &self.vectors)?)
    }

    fn write_ply(&self, mut out: &mut dyn Write, colour_of: &dyn Fn(&[f32]) -> [u8; 3]) -> Result<()> {
        let colours = element_colours(&self.values, self.positions.len(), colour_of);
        Ok(ply::write(&mut out, &self.positions, &colours, &self.description.mesh.triangles, &self.fields())?)
    }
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
    let elements = NamedElements::of(setup, run);

    // The VTU is made in memory meanwhile, so that the threads have work while the CSV waits for the disk.
    let mut vtu_text = Vec::new();
    let (csv_staged, vtu_made) = rayon::join(
        || folder.stage(STATE_TABLE_FILE, |out| write_csv(out, &state_table(setup, &run.state, &run.scene.params))),
        || elements.write_vtu(&mut vtu_text),
    );
    csv_staged?;
    vtu_made?;
    folder.stage(VTU_FILE, |out| Ok(out.write_all(&vtu_text)?))?;

    if setup.description().mesh.file_elements.is_some() {
        folder.stage(PLY_FILE, |out| elements.write_ply(out, colour_of))?;
    }
    drop((elements, vtu_text));

    if setup.description().mesh.has_free_surface {
        folder.stage(SURFACE_FILE, |out| write_free_surface(out, setup, run))?;
    }
    if let Some(volume) = setup.results().volume(&run.state) {
        folder.stage(INSIDE_FILE, |out| write_volume(out, &volume))?;
    }
    Ok(())
}

pub(super) fn write_volume(mut out: &mut dyn Write, volume: &Volume) -> Result<()> {
    Ok(vtu::write_boxes(&mut out, &volume.corners, &volume.boxes, &volume.fields)?)
}

pub(super) fn write_free_surface(mut out: &mut dyn Write, setup: &dyn Setup, run: &Snapshot) -> Result<()> {
    let mesh = setup.results().free_surface(&run.state)?;
    Ok(ply::write(&mut out, &mesh.positions, &[], &mesh.triangles, &[])?)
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
