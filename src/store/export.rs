//! The folder that `--out` and the Export button write.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use glam::DVec3;
use serde::Serialize;

use super::atomic::Draft;
use super::{checkpoint, write_whole};
use crate::formats::vtu;
use crate::model::{Setup, Snapshot, Timings};

/// Creates `folder` and makes sure that files can be written in it, so that a long run does not fail at its end.
pub fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    Draft::new(&folder.join(checkpoint::FILE_NAME)).map(drop)
}

/// Writes every file but the events. The checkpoint comes first, since the rest can be made from it.
pub fn export(
    folder: &Path,
    setup: &dyn Setup,
    snapshot: &Snapshot,
    timings: &Timings,
    summary: &impl Serialize,
) -> Result<()> {
    create_folder(folder)?;
    checkpoint::save(&folder.join(checkpoint::FILE_NAME), snapshot)?;
    write_whole(&folder.join("scene.toml"), |out| Ok(out.write_all(snapshot.scene.to_toml()?.as_bytes())?))?;
    write_whole(&folder.join("summary.json"), |out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(summary)?)?))?;

    let outline = setup.outline();
    write_whole(&folder.join("series.csv"), |out| {
        let header = ["time"].into_iter().chain(outline.series.iter().map(|series| series.name.as_str()));
        write_table(out, header, snapshot.series.rows())
    })?;
    write_whole(&folder.join("timings.csv"), |out| {
        let rows = timings.samples.iter().map(|sample| {
            (sample.at, sample.backend.name(), sample.step, sample.cost.steps, sample.cost.ms_per_step())
        });
        write_table(out, ["wall_s", "backend", "step", "steps", "ms_per_step"], rows)
    })?;

    let mut positions: Vec<DVec3> = Vec::with_capacity(outline.elements);
    let mut fields = vec![Vec::with_capacity(outline.elements); outline.fields.len()];
    write_whole(&folder.join("state.csv"), |out| {
        let header = ["id", "x", "y", "z"].into_iter().chain(outline.fields.iter().map(|field| field.name));
        let rows = (0..outline.elements).map(|id| {
            let element = setup.element(&snapshot.state, &snapshot.scene.params, id);
            positions.push(element.position);
            fields.iter_mut().zip(&element.values).for_each(|(field, &value)| field.push(value));
            (id, element.position.to_array(), element.values)
        });
        write_table(out, header, rows)
    })?;
    write_whole(&folder.join("state.vtu"), |mut out| {
        let named: Vec<_> =
            outline.fields.iter().zip(&fields).map(|(field, values)| (field.name, values.as_slice())).collect();
        Ok(vtu::write(&mut out, &positions, &outline.triangles, &named)?)
    })
}

/// CSV with a plain header row.
pub fn write_table<'a>(
    out: &mut dyn Write,
    header: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = impl Serialize>,
) -> Result<()> {
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    table.write_record(header)?;
    rows.into_iter().try_for_each(|row| table.serialize(row))?;
    Ok(table.flush()?)
}
