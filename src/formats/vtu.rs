//! VTK's XML unstructured grid, which ParaView opens. Its arrays are compressed with zlib, and written in base64.
//!
//! The crate vtkio reads these files back in the tests, but does not write them: it hands zlib one value at a time,
//! on one thread, which takes several times as long.

use std::io::{Read, Result, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use base64::write::EncoderWriter;
use bytemuck::Pod;
use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

const VTK_VERTEX: u8 = 1;
const VTK_TRIANGLE: u8 = 5;
const VTK_HEXAHEDRON: u8 = 12;
const FILE_END: &str = "</Piece>\n</UnstructuredGrid>\n</VTKFile>";
/// An array is compressed in independent blocks of this size, which the threads share out.
const BLOCK_BYTES: usize = 1 << 18;
const FILE_ATTRIBUTES: &str =
    r#"version="1.0" byte_order="LittleEndian" header_type="UInt64" compressor="vtkZLibDataCompressor""#;

/// Writes points with named fields: as a surface if there are `triangles`, otherwise as loose vertices.
/// The array of one of `vectors` gets `_vector` after its name if one of `fields` has that name.
pub fn write(
    out: &mut impl Write,
    points: &[DVec3],
    triangles: &[[u32; 3]],
    fields: &[(&str, &[f32])],
    vectors: &[(&str, Vec<Vec3>)],
) -> Result<()> {
    if triangles.is_empty() {
        write_geometry(out, points, &Vec::from_iter(0..points.len() as u32), 1, VTK_VERTEX)?;
    } else {
        write_geometry(out, points, triangles.as_flattened(), 3, VTK_TRIANGLE)?;
    }
    writeln!(out, "<PointData>")?;
    for (name, values) in fields {
        write_array(out, "Float32", name, 1, values)?;
    }
    for (name, vectors) in vectors {
        let suffix = if fields.iter().any(|(field, _)| field == name) { "_vector" } else { "" };
        write_array(out, "Float32", &format!("{name}{suffix}"), 3, vectors)?;
    }
    writeln!(out, "</PointData>\n{FILE_END}")
}

/// Writes boxes as hexahedra, with named fields that have a value for each.
/// Bit `axis` of a corner's place in its box says whether it is on that axis's upper side.
pub fn write_boxes(
    out: &mut impl Write,
    corners: &[DVec3],
    boxes: &[[u32; 8]],
    fields: &[(&str, Vec<f32>)],
) -> Result<()> {
    // VTK goes round the bottom of a hexahedron, and then round its top.
    let in_vtk_order = boxes.iter().flat_map(|corners| [0, 1, 3, 2, 4, 5, 7, 6].map(|place| corners[place]));
    write_geometry(out, corners, &Vec::from_iter(in_vtk_order), 8, VTK_HEXAHEDRON)?;
    writeln!(out, "<CellData>")?;
    for (name, values) in fields {
        write_array(out, "Float32", name, 1, values)?;
    }
    writeln!(out, "</CellData>\n{FILE_END}")
}

/// Writes the file up to its data: the `points`, and cells of one type, whose `corners` follow one another.
fn write_geometry(
    out: &mut impl Write,
    points: &[DVec3],
    corners: &[u32],
    corners_per_cell: usize,
    cell_type: u8,
) -> Result<()> {
    let cell_count = corners.len() / corners_per_cell;
    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(out, r#"<VTKFile type="UnstructuredGrid" {FILE_ATTRIBUTES}>"#)?;
    writeln!(out, "<UnstructuredGrid>")?;
    writeln!(out, r#"<Piece NumberOfPoints="{}" NumberOfCells="{cell_count}">"#, points.len())?;

    writeln!(out, "<Points>")?;
    write_array(out, "Float64", "Points", 3, points)?;
    writeln!(out, "</Points>\n<Cells>")?;
    let mut indices: Vec<i64> = corners.iter().map(|&vertex| vertex.into()).collect();
    write_array(out, "Int64", "connectivity", 1, &indices)?;
    indices.clear();
    indices.extend((1..=cell_count).map(|cell| (cell * corners_per_cell) as i64));
    write_array(out, "Int64", "offsets", 1, &indices)?;
    write_array(out, "UInt8", "types", 1, &vec![cell_type; cell_count])?;
    writeln!(out, "</Cells>")
}

/// Writes a `DataArray` element. Each of `values` is so many `components` of the VTK type `scalar_type`.
fn write_array<T: Pod>(
    out: &mut impl Write,
    scalar_type: &str,
    name: &str,
    components: usize,
    values: &[T],
) -> Result<()> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    let blocks: Vec<Vec<u8>> = bytes.par_chunks(BLOCK_BYTES).map(compress).collect::<Result<_>>()?;
    // VTK also takes zero for a last block that is full, but vtkio does not.
    let last_block_bytes = bytes.chunks(BLOCK_BYTES).next_back().map_or(0, <[u8]>::len);
    // VTK's header: the number of blocks, a block's size, the last one's, and each one's size when compressed.
    // It is encoded apart from the blocks.
    let sizes = [blocks.len(), BLOCK_BYTES, last_block_bytes].into_iter().chain(blocks.iter().map(Vec::len));
    let header: Vec<u8> = sizes.flat_map(|size| (size as u64).to_le_bytes()).collect();

    let name = quick_xml::escape::escape(name);
    // One component is the default, and readers then give a flat array.
    let components = if components > 1 { format!(r#" NumberOfComponents="{components}""#) } else { String::new() };
    write!(out, r#"<DataArray type="{scalar_type}" Name="{name}"{components} format="binary">"#)?;
    out.write_all(BASE64_STANDARD.encode(header).as_bytes())?;
    let mut encoder = EncoderWriter::new(out, &BASE64_STANDARD);
    for block in &blocks {
        encoder.write_all(block)?;
    }
    writeln!(encoder.finish()?, "</DataArray>")
}

fn compress(block: &[u8]) -> Result<Vec<u8>> {
    let mut compressed = Vec::with_capacity(block.len());
    ZlibEncoder::new(block, Compression::fast()).read_to_end(&mut compressed)?;
    compressed.shrink_to_fit();
    Ok(compressed)
}

#[cfg(test)]
mod tests {
    use vtkio::IOBuffer;
    use vtkio::model::{Attribute, CellType, DataSet, UnstructuredGridPiece, Vtk};

    use super::*;

    fn read_back(file: &[u8]) -> UnstructuredGridPiece {
        let DataSet::UnstructuredGrid { mut pieces, .. } = Vtk::parse_xml(file).unwrap().data else {
            panic!("it is not an unstructured grid");
        };
        pieces.remove(0).into_loaded_piece_data(None).unwrap()
    }

    fn point_array<'a>(piece: &'a UnstructuredGridPiece, name: &str) -> &'a IOBuffer {
        match piece.data.point.iter().find(|attribute| attribute.name() == name) {
            Some(Attribute::DataArray(array)) => &array.data,
            _ => panic!("there is no array {name}"),
        }
    }

    #[test]
    fn a_surface_reads_back_with_its_exact_values() {
        let points = [DVec3::splat(1e9 + 0.1), DVec3::X, DVec3::Y, DVec3::Z];
        let heat = [0.1, -2.0, f32::INFINITY, 4.0];
        let mut file = Vec::new();
        let vectors = [("flow", vec![Vec3::Y; 4]), ("wind", vec![Vec3::X; 4])];
        write(&mut file, &points, &[[0, 1, 2], [0, 2, 3]], &[("a<b", &heat), ("flow", &[1.0; 4])], &vectors).unwrap();
        assert!(str::from_utf8(&file).unwrap().contains(r#"<DataArray type="Int64" Name="connectivity""#));

        let piece = read_back(&file);
        assert_eq!(piece.points, IOBuffer::F64(points.iter().flat_map(DVec3::to_array).collect()));
        assert_eq!(point_array(&piece, "a<b"), &IOBuffer::F32(heat.to_vec()));
        assert_eq!(point_array(&piece, "flow_vector"), &IOBuffer::F32([0.0, 1.0, 0.0].repeat(4)));
        assert_eq!(point_array(&piece, "wind"), &IOBuffer::F32([1.0, 0.0, 0.0].repeat(4)));
        assert_eq!(piece.cells.types, [CellType::Triangle; 2]);
        assert_eq!(piece.cells.cell_verts.into_xml(), (vec![0, 1, 2, 0, 2, 3], vec![3, 6]));
    }

    #[test]
    fn a_cloud_reads_back_whether_or_not_its_arrays_fill_their_last_block() {
        let floats_in_block = BLOCK_BYTES / size_of::<f32>();
        for count in [1, floats_in_block - 1, floats_in_block, floats_in_block + 1] {
            let values: Vec<f32> = (0..count).map(|index| index as f32).collect();
            let mut file = Vec::new();
            write(&mut file, &vec![DVec3::ONE; count], &[], &[("u", &values)], &[]).unwrap();

            let piece = read_back(&file);
            assert_eq!(point_array(&piece, "u"), &IOBuffer::F32(values));
            assert_eq!(piece.cells.types, vec![CellType::Vertex; count]);
        }
    }

    #[test]
    fn a_file_with_no_points_still_states_its_counts() {
        let mut file = Vec::new();
        write(&mut file, &[], &[], &[("u", &[])], &[]).unwrap();
        assert!(str::from_utf8(&file).unwrap().contains(r#"NumberOfPoints="0" NumberOfCells="0""#));
    }
}
