//! `tandem shape`: writes a built-in shape as a mesh file. The meshes in `assets/meshes/` are made with it.

use anyhow::Result;
use serde_json::json;

use super::args::ShapeArgs;
use super::output;
use super::output_file::OutputFile;
use crate::formats::mesh_writer::MeshFormat;
use crate::formats::model::MAX_VERTICES;
use crate::geometry::Shape;
use crate::memory::check_headroom;
use crate::model::{unknown_name, usage};
use crate::select::format_count;

/// The peak memory for each vertex while a shape is made.
const BYTES_PER_VERTEX: f64 = 130.0;

pub fn execute(ShapeArgs { name, file, size, overwrite }: &ShapeArgs, json: bool) -> Result<()> {
    let shape = Shape::named(name).ok_or_else(|| unknown_name("shape", name, &Shape::NAMES))?;
    if *size > MAX_VERTICES as u64 {
        return Err(usage(format!(
            "size {size} is too large: a mesh file has at most {} vertices",
            format_count(MAX_VERTICES as u64)
        )));
    }
    let format = MeshFormat::from_path(file).ok_or_else(|| {
        usage(format!("cannot write {}: its name must end in .{}", file.display(), MeshFormat::EXTENSIONS.join(", .")))
    })?;
    check_headroom(&format!("a {name} of size {size}"), *size as f64 * BYTES_PER_VERTEX, "lower the size")?;
    let mut output_file = OutputFile::new(file, overwrite)?;

    let mesh = shape.mesh(*size as usize);
    let comment = format!("Made by `tandem shape {name} --size {size}`.");
    output_file.write(|mut out| Ok(format.write(&mut out, &mesh, &comment)?))?;

    let vertices = mesh.positions.len();
    let triangles = mesh.triangles.len();
    let text = || format!("{}: {vertices} vertices, {triangles} triangles", file.display());
    output::result(json, &json!({ "vertices": vertices, "triangles": triangles }), text)
}
