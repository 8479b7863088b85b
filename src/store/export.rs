//! The folder that `--out` and the Export button write.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec3};
use serde::Serialize;

use super::atomic::Draft;
use super::{checkpoint, write_whole};
use crate::formats::{ply, vtu};
use crate::model::{FieldKind, Scene, Setup, SideTable, Snapshot, Timings, Value};

/// Creates `folder` and makes sure that files can be written in it, so that a long run does not fail at its end.
pub fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    Draft::new(&folder.join(checkpoint::FILE_NAME)).map(drop)
}

/// The same for an export of `scene`, which must not replace a file that it reads.
pub fn prepare_export(folder: &Path, scene: &Scene) -> Result<()> {
    let events = scene.simulation.info().event_file.map(|(name, _)| name);
    spare_inputs(folder, scene, ["series.csv", "timings.csv", "state.csv", "state.ply"].into_iter().chain(events))?;
    create_folder(folder)
}

fn spare_inputs<'a>(folder: &Path, scene: &Scene, written: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let named = scene.params.iter().filter_map(|(_, value)| match value {
        Value::File(path) => Some(Path::new(path)),
        _ => None,
    });
    let inputs: Vec<_> = scene.input.as_deref().into_iter().chain(named).flat_map(Path::canonicalize).collect();
    for name in written {
        let is_input = folder.join(name).canonicalize().is_ok_and(|path| inputs.contains(&path));
        ensure!(!is_input, "{name} is this run's input; export to another folder");
    }
    Ok(())
}

/// The name of the scene whose results `folder` holds.
pub fn exported_scene(folder: &Path) -> Option<String> {
    let summary: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.join("summary.json")).ok()?).ok()?;
    summary["scene"].as_str().map(str::to_owned)
}

/// Whether an export to `folder` would replace something.
pub fn holds_results(folder: &Path) -> bool {
    [checkpoint::FILE_NAME, "scene.toml", "summary.json", "series.csv", "state.csv"]
        .iter()
        .any(|name| folder.join(name).exists())
}

/// Writes every file but the events. The checkpoint comes first, since the rest can be made from it.
/// `colour_of` is given an element's value of each field.
pub fn export(
    folder: &Path,
    setup: &dyn Setup,
    snapshot: &Snapshot,
    timings: &Timings,
    summary: &impl Serialize,
    colour_of: &dyn Fn(&[f32]) -> [u8; 3],
) -> Result<()> {
    prepare_export(folder, &snapshot.scene)?;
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

    for SideTable { file, write } in setup.side_tables(&snapshot.state, &snapshot.scene.params) {
        spare_inputs(folder, &snapshot.scene, [file])?;
        write_whole(&folder.join(file), |out| {
            let mut table = csv::Writer::from_writer(out);
            write(&mut table)?;
            Ok(table.flush()?)
        })?;
    }
    export_state(folder, setup, snapshot, colour_of)
}

/// The CSV lists a file's own vertices. The surfaces also need those that subdividing has added.
fn export_state(
    folder: &Path,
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

    write_whole(&folder.join("state.csv"), |out| {
        let components: Vec<_> =
            vectors.iter().flat_map(|(name, _)| ["x", "y", "z"].map(|axis| format!("{name}_{axis}"))).collect();
        let header = ["id", "x", "y", "z"]
            .into_iter()
            .chain(fields.iter().map(|field| field.0))
            .chain(components.iter().map(String::as_str));
        let row = |id: usize| {
            let values = columns
                .iter()
                .map(|column| column[id])
                .chain(vectors.iter().flat_map(|(_, vectors)| vectors[id].to_array()));
            (id, positions[id].to_array(), values.collect::<Vec<_>>())
        };
        write_table(out, header, (0..outline.file_elements.unwrap_or(count)).map(row))
    })?;
    if outline.file_elements.is_some() {
        write_whole(&folder.join("state.ply"), |mut out| {
            Ok(ply::write(&mut out, &positions, &colours, &outline.triangles, &fields)?)
        })?;
    }
    write_whole(&folder.join("state.vtu"), |mut out| {
        Ok(vtu::write(&mut out, &positions, &outline.triangles, &fields, &vectors)?)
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
