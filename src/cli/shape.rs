//! `tandem shape`, which also makes the meshes in `assets/meshes/`.

use anyhow::Result;
use serde_json::json;

use super::args::ShapeArgs;
use super::output;
use crate::formats::model::MOST_VERTICES;
use crate::formats::obj;
use crate::geometry::Shape;
use crate::model::{unknown_name, usage};
use crate::select::grouped;
use crate::store::write_whole;

pub fn execute(ShapeArgs { name, file, size }: &ShapeArgs, json: bool) -> Result<()> {
    let shape = Shape::named(name).ok_or_else(|| unknown_name("shape", name, &Shape::NAMES))?;
    if *size > MOST_VERTICES as u64 {
        return Err(usage(format!(
            "size {size} is too large: an OBJ file has at most {} vertices",
            grouped(MOST_VERTICES as u64)
        )));
    }
    let mesh = shape.mesh(*size as usize);
    write_whole(file, |mut out| {
        Ok(obj::write(&mut out, &mesh, &format!("Made by `tandem shape {name} --size {size}`."))?)
    })?;
    let (vertices, triangles) = (mesh.positions.len(), mesh.triangles.len());
    let text = || format!("{}: {vertices} vertices, {triangles} triangles", file.display());
    output::result(json, &json!({ "vertices": vertices, "triangles": triangles }), text)
}
