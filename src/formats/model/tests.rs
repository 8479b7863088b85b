//! PLY, STL, OFF and point lists: every spelling gives the same model, and no damage gets past an error.

use std::path::Path;

use glam::{DVec3, Vec3, dvec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::formats::{model, ply};
use crate::geometry::{Laplacian, Polygons, RepairOptions, RepairedMesh};

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.5, 0.0, 0.0], [0.0, -2.0, 0.0], [0.0, 0.0, 0.25]];
const FACES: [[u32; 3]; 2] = [[0, 1, 2], [0, 2, 3]];
const VERTEX_LINES: &str = "0 0 0\n1.5 0 0\n0 -2 0\n0 0 2.5e-1\n";
const FACE_LINES: &str = "3 0 1 2\n3 0 2 3\n";

fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> anyhow::Result<Polygons> {
    model::parse(bytes.into(), Path::new(name), &Default::default(), &|_| true)
}

fn positions() -> Vec<DVec3> {
    CORNERS.iter().map(|corner| Vec3::from_array(*corner).as_dvec3()).collect()
}

fn ply_header(format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment é\nelement vertex 4\nproperty float x\nproperty float y\nproperty float32 z\n\
         element face 2\nproperty list uchar int vertex_index\nelement nothing 99999999999999\nend_header\n"
    )
}

fn text_stl() -> String {
    let vertex = |index: u32| {
        format!(
            "  vertex {} {} {}\n",
            CORNERS[index as usize][0], CORNERS[index as usize][1], CORNERS[index as usize][2]
        )
    };
    let facet = |face: [u32; 3]| {
        format!("facet normal nan 0 0\n outer loop\n{} endloop\nendfacet\n", face.map(vertex).concat())
    };
    format!("solid a vertex test\n{}endsolid a vertex test\n", FACES.map(facet).concat())
}

/// One pair of triangles in each format, by file name.
fn meshes() -> Vec<(&'static str, Vec<u8>)> {
    let mut big_endian = ply_header("binary_big_endian").replace('\n', "\r\n").into_bytes();
    big_endian.extend(CORNERS.as_flattened().iter().flat_map(|value| value.to_be_bytes()));
    big_endian.extend(FACES.iter().flat_map(|face| [&[3], face.map(u32::to_be_bytes).as_flattened()].concat()));
    let mut written = Vec::new();
    ply::write(&mut written, &positions(), &[[9; 3]; 4], &FACES, &[("u", &[0.5; 4])]).unwrap();
    let mut binary_stl = format!("{:80}\u{2}\0\0\0", "solid, as some programs begin it").into_bytes();
    for face in FACES {
        let corners = face.map(|index| CORNERS[index as usize]);
        binary_stl
            .extend([0.0; 3].iter().chain(corners.as_flattened()).flat_map(|value| value.to_le_bytes()).chain([0, 0]));
    }
    vec![
        ("a.ply", (ply_header("ascii") + VERTEX_LINES + FACE_LINES).into()),
        ("a.ply", big_endian),
        ("a.ply", written),
        ("a.stl", text_stl().into()),
        ("a.stl", [binary_stl.as_slice(), &[0; 120]].concat()),
        ("a.STL", binary_stl),
        ("a.off", format!("OFF\n# made here\n\n4 2 0\n{VERTEX_LINES}{FACE_LINES}").into()),
        ("a.off", format!("4OFF\n4 2 1\n0 0 0 1\n3 0 0 2\n0 1 0 -0.5\n0 0 1 4\n{FACE_LINES}0 1\n").into()),
        ("a.off", format!("OFF4 2 0\n{VERTEX_LINES}{}", FACE_LINES.replace('\n', " 255 0 0\n")).into()),
    ]
}

#[test]
fn every_format_encoding_and_line_end_gives_the_same_mesh() {
    for (name, bytes) in meshes() {
        let mut spellings = vec![bytes.clone()];
        if let Some(text) = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) {
            spellings.extend(["\r\n", "\r"].map(|line_end| text.replace('\n', line_end).into_bytes()));
            spellings.extend([
                format!("\u{feff}{text}").into(),
                text.replace(' ', " \t").into(),
                text.replace("1.5", "1,5").into(),
            ]);
            spellings.push(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        for bytes in spellings {
            let shown = String::from_utf8_lossy(&bytes).into_owned();
            let found = parse(name, bytes).unwrap_or_else(|error| panic!("{error:#}\n{shown}"));
            assert_eq!(
                (found.positions, found.corners, found.warnings),
                (positions(), FACES.concat(), Vec::new()),
                "{shown}"
            );
        }
    }
}

#[test]
fn every_way_of_saving_points_gives_the_same_cloud() {
    let rows_with = |before: &str, after: &str, separator: &str| {
        let row = |(line, id): (&str, u32)| {
            format!("{}{line}{after}\n", before.replace('N', &id.to_string())).replace(' ', separator)
        };
        VERTEX_LINES.lines().zip(1..).map(row).collect::<String>()
    };
    let reversed: String = CORNERS.iter().map(|[x, y, z]| format!("\"{z}\",\"{y}\",\"{x}\"\n")).collect();
    for text in [
        VERTEX_LINES.to_owned(),
        format!("4\n{}", rows_with("", " -1024 255 0 51", "\t")),
        format!("Scan of 2024\n\nX [m];Y [m];Z [m];\n{};;\n", rows_with("", " ", ";").replace('.', ",")),
        format!("//X,Y,Z,R,G,B\n{}", rows_with("", " 255 0 51", ", ")),
        format!("# x y z\n{}", rows_with("", " 0 0 1", "   ")),
        format!("id,x,y,z,note\n{}", rows_with("N ", " wet", ",")),
        rows_with("N ", "", ","),
        rows_with("PN ", "", "|"),
        format!("z,y,x\n{reversed}"),
        format!(
            "\"z\" \"y\" \"x\"\n{}",
            reversed
                .lines()
                .zip(1..)
                .map(|(row, id)| format!("\"{id}\" {}\n", row.replace(',', " ")))
                .collect::<String>()
        ),
        format!("area,center_x,center_y,center_z,normal_x\n{}", rows_with("0.5 ", " 1", ",")),
        format!("height,x,y,z\n{}", rows_with("9 ", "", ",")),
        format!("t,x,y,depth\ns,mm,mm,mm\n{}", rows_with("0.5 ", "", ",")),
        format!("Node Number;X Location (mm);Y Location (mm);Z Location (mm)\n{}", rows_with("N0 ", "", ";")),
        format!("colour,x,y,z\n{}", rows_with("#ff0000 ", "", ",")),
        format!("name,x,y,z\n{}", rows_with("Pt_#N ", "", ",").replace('_', " ")),
        rows_with("N ", " GND", ",").replacen("GND", "101", 1).replace("\n4,", "\n7,"),
        format!("2\n{}", rows_with("N ", "", " ").replace("\n3 ", "\n2\n3 ")),
    ] {
        let found = parse("a.csv", text.clone()).unwrap_or_else(|error| panic!("{error:#}\n{text}"));
        assert_eq!(found.positions, positions(), "{text}");
        assert_eq!(found.colours.first(), text.contains("255").then_some(&glam::vec3(1.0, 0.0, 0.2)), "{text}");
    }
    for text in ["x,y\n1,2", "id,x,y\n0,1,2", "0,1,2\n1.0,2.0,0.0"] {
        assert_eq!(parse("a.csv", text).unwrap().positions, [dvec3(1.0, 2.0, 0.0)], "{text}");
    }
}

#[test]
fn a_row_of_spreadsheet_errors_keeps_its_number_and_columns_can_be_chosen() {
    let found = parse("a.csv", "x,y,z\n#N/A,#N/A,#N/A\n1,2,3\n#N/A,#N/A,#N/A\n4,5,6").unwrap().positions;
    assert!(found[0].is_nan() && found[2].is_nan() && found[3] == dvec3(4.0, 5.0, 6.0));

    let text = "when,lat,lon,alt\n0.5,1,2,3\n0.7,4,5,6";
    assert!(parse("a.csv", text).unwrap_err().to_string().contains("set x_column"));
    let chosen = vec![("x_column", "lon"), ("y_column", "LAT"), ("z_column", "4")];
    let mapping = crate::columns::Mapping { chosen, ..Default::default() };
    let found = model::parse(text.into(), Path::new("a.csv"), &mapping, &|_| true).unwrap();
    assert_eq!(found.positions[0], dvec3(2.0, 1.0, 3.0));
    assert_eq!(found.table.unwrap().sentence(), "a.csv: took x from lon, y from lat, z from alt; ignored when");
}

#[test]
fn an_stl_is_read_to_its_end_whatever_its_header_counts() {
    let (_, mut bytes) = meshes().into_iter().find(|(name, _)| *name == "a.STL").unwrap();
    bytes[80] = 1;
    let found = parse("a.stl", bytes.clone()).unwrap();
    assert_eq!(found.corners, FACES.concat());
    assert_eq!(found.warnings, ["the header counts 1 triangles, but all 2 were read"]);
    bytes.push(7);
    assert!(parse("a.stl", bytes).unwrap_err().to_string().contains("not whole triangles"));
}

#[test]
fn a_splats_colour_comes_from_its_lowest_harmonic() {
    let properties = ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2"].map(|name| format!("property float {name}\n"));
    let text = format!("ply\nformat ascii 1.0\nelement vertex 1\n{}end_header\n0 0 0 1 -9 20", properties.concat());
    assert!(parse("a.ply", text).unwrap().colours[0].abs_diff_eq(glam::vec3(0.782_094_8, 0.0, 1.0), 1e-6));
}

#[test]
fn no_written_field_has_the_name_of_a_texture_coordinate() {
    let mut written = Vec::new();
    ply::write(&mut written, &positions(), &[], &[], &[("u", &[0.0; 4]), ("v", &[0.0; 4]), ("curl", &[0.0; 4])])
        .unwrap();
    let expected = "property float field_u\nproperty float field_v\nproperty float curl\n";
    assert!(String::from_utf8_lossy(&written).contains(expected));
}

#[test]
fn a_broken_file_names_its_cause_and_line() {
    let ply = ply_header("ascii") + VERTEX_LINES;
    for (name, text, cause) in [
        ("a.ply", ply.clone() + "3 0 1 2\n3 0 2 4", "a.ply, line 17, face 1 of 2: it uses index 4"),
        ("a.ply", ply.replace("vertex 4", "vertex 4000000000000"), "cut short"),
        ("a.ply", ply.replace("float y", "real y"), "a.ply, line 6: \"real\" is not a type"),
        ("a.ply", ply.replace("1.5 0 0", "1.5 0 0 200 100 50"), "line 13, vertex 1 of 4: the line has more values"),
        ("a.ply", ply.replace("1.5 0 0", "1.5 0") + FACE_LINES, "line 13, vertex 1 of 4: the line has no value for z"),
        ("a.ply", ply.replace("face 2", "face 1") + FACE_LINES, "more than its header accounts for"),
        ("a.off", format!("OFF\n4 1 0\n{VERTEX_LINES}{FACE_LINES}"), "line 8: the file goes on after the 4 vertices"),
        ("a.off", "4OFF\n1 0 0\n1 2 3 0".to_owned(), "line 3: this vertex of 4OFF lies at infinity"),
        ("a.off", "OFF\n4000000000000 1 0\n0 0 0".to_owned(), "a.off, line 3: the file ends before its last vertex"),
        ("a.stl", text_stl().replace("1.5", "one"), "a.stl, line 5: the coordinate \"one\" is not a number"),
        ("a.stl", format!("{:80}\x7f\x7f\x7f\0{:70}", "", ""), "promises 8355711 triangles but holds 1"),
        ("a.xyz", "0 0 0\n1 1 1\n2 2".to_owned(), "a.xyz, line 3: a point needs 3 finite coordinates"),
        ("a.xyz", "0 0 0\n1 x 1\n2 2 2".to_owned(), "a.xyz, line 2: \"x\" is not a number"),
        ("a.csv", "x\0,\0y\0".to_owned(), "no byte-order mark; save it as CSV"),
        ("a.csv", "name,age\nAda,36".to_owned(), "neither points nor edges"),
        ("a.csv", "x,y,z\noops,0,0\n1,1,1\n2,2,2".to_owned(), "a.csv, line 2: \"oops\" is not a number"),
        ("a.csv", "x,y,z\n,0,0\n1,1,1\n2,2,2".to_owned(), "a.csv, line 2: a point needs 3"),
    ] {
        let message = format!("{:#}", parse(name, text).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..Default::default() })]

    #[test]
    fn a_cut_or_damaged_file_gives_an_error_or_a_usable_operator(
        file in prop::sample::select([meshes(), vec![("a.xyz", VERTEX_LINES.into())]].concat()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(b"0199-.e, \n#\0\x7f\xff".to_vec())), 0..4),
        cut in prop::option::of(any::<prop::sample::Index>()),
    ) {
        let (name, mut bytes) = file;
        for (index, byte) in edits {
            *index.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        if let Ok(repaired) = parse(name, bytes).and_then(|polygons| RepairedMesh::new(polygons, RepairOptions::DEFAULT)) {
            let laplacian = Laplacian::robust(&repaired.mesh, crate::geometry::DEFAULT_NEIGHBOURS, &|_| true).unwrap();
            prop_assert!((0..laplacian.rows()).all(|row| laplacian.mass[row] > 0.0 && laplacian.diagonal(row).is_finite()));
        }
    }
}
