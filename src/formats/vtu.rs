//! VTK's XML unstructured grid, which ParaView opens.

use std::fmt::Display;
use std::io::{Result, Write};

use glam::{DVec3, Vec3};

const VTK_VERTEX: u8 = 1;
const VTK_TRIANGLE: u8 = 5;

/// Writes points with named fields: as a surface if there are `triangles`, otherwise as loose vertices.
/// The names are the program's own, so they need no escaping.
pub fn write(
    out: &mut impl Write,
    points: &[DVec3],
    triangles: &[[u32; 3]],
    fields: &[(&str, &[f32])],
    vectors: &[(&str, Vec<Vec3>)],
) -> Result<()> {
    let loose: Vec<u32>;
    let (connectivity, corners, cell_type) = if triangles.is_empty() {
        loose = (0..points.len() as u32).collect();
        (loose.as_slice(), 1, VTK_VERTEX)
    } else {
        (triangles.as_flattened(), 3, VTK_TRIANGLE)
    };
    let cells = connectivity.len() / corners;

    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(out, r#"<VTKFile type="UnstructuredGrid" version="0.1" byte_order="LittleEndian">"#)?;
    writeln!(out, "<UnstructuredGrid>")?;
    writeln!(out, r#"<Piece NumberOfPoints="{}" NumberOfCells="{cells}">"#, points.len())?;
    writeln!(out, "<Points>")?;
    array(out, r#"type="Float64" NumberOfComponents="3""#, points.iter().flat_map(DVec3::to_array))?;
    writeln!(out, "</Points>\n<Cells>")?;
    array(out, r#"type="Int64" Name="connectivity""#, connectivity)?;
    array(out, r#"type="Int64" Name="offsets""#, (1..=cells).map(|cell| cell * corners))?;
    array(out, r#"type="UInt8" Name="types""#, std::iter::repeat_n(cell_type, cells))?;
    writeln!(out, "</Cells>\n<PointData>")?;
    for (name, values) in fields {
        array(out, &format!(r#"type="Float32" Name="{name}""#), *values)?;
    }
    for (name, vectors) in vectors {
        let attributes = format!(r#"type="Float32" Name="{name}_vector" NumberOfComponents="3""#);
        array(out, &attributes, vectors.iter().flat_map(Vec3::to_array))?;
    }
    writeln!(out, "</PointData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>")
}

fn array(out: &mut impl Write, attributes: &str, values: impl IntoIterator<Item = impl Display>) -> Result<()> {
    const VALUES_PER_LINE: usize = 12;
    write!(out, r#"<DataArray {attributes} format="ascii">"#)?;
    for (index, value) in values.into_iter().enumerate() {
        write!(out, "{}{value}", if index % VALUES_PER_LINE == 0 { '\n' } else { ' ' })?;
    }
    writeln!(out, "\n</DataArray>")
}
