//! Writing a coloured PLY file, as MeshLab, Blender and CloudCompare open it.

use std::io::{Result, Write};

use glam::DVec3;

/// Other programs take properties with these names for texture coordinates.
const TEXTURE_NAMES: [&str; 4] = ["u", "v", "s", "t"];

/// Writes binary PLY with a value of each named field for each point, and a colour unless `colours` is empty.
/// It makes one small write for each vertex and face, so `out` should be buffered.
pub fn write(
    out: &mut impl Write,
    points: &[DVec3],
    colours: &[[u8; 3]],
    triangles: &[[u32; 3]],
    fields: &[(&str, &[f32])],
) -> Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", points.len())?;
    writeln!(out, "property double x\nproperty double y\nproperty double z")?;
    if !colours.is_empty() {
        writeln!(out, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
    }
    for (name, _) in fields {
        let prefix = if TEXTURE_NAMES.contains(name) { "field_" } else { "" };
        writeln!(out, "property float {prefix}{name}")?;
    }
    if !triangles.is_empty() {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", triangles.len())?;
    }
    writeln!(out, "end_header")?;

    let mut record = Vec::new();
    for (index, point) in points.iter().enumerate() {
        record.clear();
        record.extend_from_slice(point.to_array().map(f64::to_le_bytes).as_flattened());
        if let Some(colour) = colours.get(index) {
            record.extend_from_slice(colour);
        }
        for (_, values) in fields {
            record.extend_from_slice(&values[index].to_le_bytes());
        }
        out.write_all(&record)?;
    }
    for triangle in triangles {
        record.clear();
        record.push(triangle.len() as u8);
        record.extend_from_slice(triangle.map(u32::to_le_bytes).as_flattened());
        out.write_all(&record)?;
    }
    Ok(())
}
