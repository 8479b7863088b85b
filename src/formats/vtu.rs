//! VTK's XML unstructured grid, which ParaView opens.
//!
//! vtkio compresses and encodes each array, and the arrays are done in parallel. The few tags round them are written
//! here, because vtkio's writer of whole files works on one thread, makes the cells' indices unsigned, leaves out a
//! count of 0 that VTK needs, and hides the cause of a failed write.

use std::io::{Error, Result, Write};

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use vtkio::IOBuffer;
use vtkio::model::{ByteOrder, CellType};
use vtkio::xml::{Compressor, DataArray, EncodingInfo, ScalarType};

/// zlib at its fastest level. It must agree with [`FILE_ATTRIBUTES`].
const ENCODING: EncodingInfo = EncodingInfo {
    byte_order: ByteOrder::LittleEndian,
    header_type: ScalarType::UInt64,
    compressor: Compressor::ZLib,
    compression_level: 1,
};
const FILE_ATTRIBUTES: &str =
    r#"version="1.0" byte_order="LittleEndian" header_type="UInt64" compressor="vtkZLibDataCompressor""#;

/// Writes points with named fields: as a surface if there are `triangles`, otherwise as loose vertices.
/// The array of each of `vectors` gets `_vector` after its name.
pub fn write(
    out: &mut impl Write,
    points: &[DVec3],
    triangles: &[[u32; 3]],
    fields: &[(&str, &[f32])],
    vectors: &[(&str, Vec<Vec3>)],
) -> Result<()> {
    let cell_count = if triangles.is_empty() { points.len() } else { triangles.len() };
    let coordinates = Array::new("Points", 3, bytemuck::cast_slice::<DVec3, f64>(points).to_vec());
    let scalar_arrays = fields.iter().map(|(name, values)| Array::new(name, 1, values.to_vec()));
    let vector_arrays = vectors.iter().map(|(name, vectors)| {
        Array::new(&format!("{name}_vector"), 3, bytemuck::cast_slice::<Vec3, f32>(vectors).to_vec())
    });
    let sections = [
        ("Points", vec![coordinates]),
        ("Cells", cell_arrays(cell_count, triangles)),
        ("PointData", scalar_arrays.chain(vector_arrays).collect()),
    ];
    let sections: Vec<(&str, Vec<String>)> = sections
        .into_par_iter()
        .map(|(tag, arrays)| Ok((tag, arrays.into_par_iter().map(Array::into_xml).collect::<Result<_>>()?)))
        .collect::<Result<_>>()?;

    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(out, r#"<VTKFile type="UnstructuredGrid" {FILE_ATTRIBUTES}>"#)?;
    writeln!(out, "<UnstructuredGrid>")?;
    writeln!(out, r#"<Piece NumberOfPoints="{}" NumberOfCells="{cell_count}">"#, points.len())?;
    for (tag, elements) in sections {
        writeln!(out, "<{tag}>")?;
        for element in elements {
            writeln!(out, "{element}")?;
        }
        writeln!(out, "</{tag}>")?;
    }
    writeln!(out, "</Piece>\n</UnstructuredGrid>\n</VTKFile>")
}

/// The arrays that describe the cells: the `triangles`, or with none, one vertex cell for each point.
fn cell_arrays(cell_count: usize, triangles: &[[u32; 3]]) -> Vec<Array> {
    let (connectivity, corners_per_cell, cell_type): (Vec<i64>, _, _) = if triangles.is_empty() {
        ((0..cell_count as i64).collect(), 1, CellType::Vertex)
    } else {
        (triangles.as_flattened().iter().map(|&vertex| vertex.into()).collect(), 3, CellType::Triangle)
    };
    let offsets: Vec<i64> = (1..=cell_count as i64).map(|cell| cell * corners_per_cell).collect();
    vec![
        Array::new("connectivity", 1, connectivity),
        Array::new("offsets", 1, offsets),
        Array::new("types", 1, vec![cell_type as u8; cell_count]),
    ]
}

/// An array that is yet to be encoded. vtkio needs to own the values.
struct Array {
    name: String,
    components: u32,
    values: IOBuffer,
}

impl Array {
    fn new(name: &str, components: u32, values: impl Into<IOBuffer>) -> Self {
        Self { name: name.to_owned(), components, values: values.into() }
    }

    /// The whole `DataArray` element.
    fn into_xml(self) -> Result<String> {
        let encoded = DataArray::from_io_buffer(self.values, ENCODING).map_err(Error::other)?;
        // The range is optional, and vtkio's may be NaN, or span a vector's components where VTK means its length.
        let array =
            DataArray { name: self.name, num_comp: self.components, range_min: None, range_max: None, ..encoded };
        vtkio::xml::se::to_string(&array).map_err(Error::other)
    }
}

#[cfg(test)]
mod tests {
    use vtkio::model::{Attribute, DataSet, UnstructuredGridPiece, Vtk};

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
        write(&mut file, &points, &[[0, 1, 2], [0, 2, 3]], &[("a<b", &heat)], &[("flow", vec![Vec3::Y; 4])]).unwrap();
        assert!(str::from_utf8(&file).unwrap().contains(r#"<DataArray type="Int64" Name="connectivity""#));

        let piece = read_back(&file);
        assert_eq!(piece.points, IOBuffer::F64(points.iter().flat_map(DVec3::to_array).collect()));
        assert_eq!(point_array(&piece, "a<b"), &IOBuffer::F32(heat.to_vec()));
        assert_eq!(point_array(&piece, "flow_vector"), &IOBuffer::F32([0.0, 1.0, 0.0].repeat(4)));
        assert_eq!(piece.cells.types, [CellType::Triangle; 2]);
        assert_eq!(piece.cells.cell_verts.into_xml(), (vec![0, 1, 2, 0, 2, 3], vec![3, 6]));
    }

    #[test]
    fn a_cloud_reads_back_whether_or_not_its_arrays_fill_their_last_block() {
        // vtkio compresses in blocks of 32 KiB, which 8192 floats fill.
        for count in [1, 8191, 8192, 8193] {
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
