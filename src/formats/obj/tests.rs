//! The OBJ reader and mesh repair, against files with known counts and areas.

use std::path::Path;

use glam::{DVec3, dvec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::formats::model;
use crate::geometry::{Laplacian, Polygons, RepairOptions, RepairedMesh};

const FORMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/obj-forms");

fn parse(bytes: impl Into<Vec<u8>>) -> anyhow::Result<Polygons> {
    model::parse(bytes.into(), Path::new("test.obj"), &Default::default(), &|_| true)
}

fn read_form(name: &str) -> anyhow::Result<Polygons> {
    model::read(&Path::new(FORMS).join(name), &Default::default(), &|_| true)
}

#[test]
fn every_form_of_a_surface_gives_its_counts_and_area() {
    let mut table = csv::Reader::from_path(Path::new(FORMS).join("expected.csv")).unwrap();
    // The table accepts an error for UTF-16 with no byte-order mark.
    let is_readable = |row: &csv::StringRecord| !row[4].is_empty() && &row[0] != "utf16le-no-bom.obj";
    let surfaces: Vec<_> = table.records().map(Result::unwrap).filter(is_readable).collect();
    assert!(surfaces.len() > 50);
    for row in surfaces {
        let name = &row[0];
        let RepairedMesh { mesh, scale, .. } =
            RepairedMesh::new(read_form(name).unwrap(), RepairOptions::DEFAULT).unwrap();
        let parts = mesh.component_labels().iter().zip(0..).filter(|&(&part, vertex)| part == vertex).count();
        let expected = [1, 2, 3].map(|column| row[column].parse::<usize>().unwrap());
        assert_eq!([mesh.positions.len(), mesh.triangles.len(), parts], expected, "{name}");
        let area = mesh.area() * scale * scale;
        assert!((area / row[4].parse::<f64>().unwrap() - 1.0).abs() < 1e-6, "{name}: {area}");
    }
}

#[test]
fn each_broken_file_names_its_cause_and_line() {
    let cases = [
        ("err-nan-vertex.obj", "line 4: non-finite coordinate"),
        ("err-index-out-of-range.obj", "line 21: a face uses index 99, but the file has 8 vertices"),
        ("err-zero-based.obj", "line 9: a face uses index 0"),
        ("err-two-coordinates.obj", "line 4: a vertex needs 3 coordinates"),
        ("err-cut-short.obj", "line 20: a face with fewer than 3 vertices"),
        ("err-empty.obj", "empty file"),
        ("err-comments-only.obj", "no vertices"),
        ("err-git-lfs-pointer.obj", "Git LFS pointer"),
        ("err-nurbs-only.obj", "NURBS"),
        ("utf16le-no-bom.obj", "UTF-16 with no byte-order mark"),
        ("absent.obj", "file not found"),
    ];
    for (name, cause) in cases {
        let message = read_form(name).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}

#[test]
fn vertices_keep_their_file_numbers_and_repairs_are_reported() {
    let reversed =
        RepairedMesh::new(read_form("vertex-order-reversed-faces.obj").unwrap(), RepairOptions::DEFAULT).unwrap();
    assert_eq!(reversed.file_positions[0], dvec3(0.125, 0.5, 0.25));
    assert_eq!(reversed.file_of_vertex[reversed.vertex_of_file[0].unwrap() as usize], 0);

    let warnings = |name, weld| {
        RepairedMesh::new(read_form(name).unwrap(), RepairOptions { weld, ..RepairOptions::DEFAULT })
            .unwrap()
            .warnings
            .join("; ")
    };
    assert_eq!(warnings("plain.obj", true), "");
    assert_eq!(warnings("duplicate-face.obj", true), "repeated faces dropped: 1");
    assert_eq!(warnings("unreferenced-vertices.obj", true), "vertices that no face uses: 2");
    assert!(warnings("triangle-soup.obj", true).ends_with(": 28"));
    assert_eq!(warnings("triangle-soup.obj", false), "");
}

#[test]
fn points_lines_colours_and_a_misnamed_file_are_read_for_what_they_are() {
    let points = read_form("points-rgb.obj").unwrap();
    let lines = read_form("polyline-only.obj").unwrap();
    let renamed = read_form("err-stl-renamed.obj").unwrap();
    assert_eq!([points.positions.len(), points.colours.len(), points.arities.len()], [200, 200, 0]);
    assert!(lines.positions.len() == 8 && lines.warnings[0].contains("only lines"));
    assert!(!renamed.arities.is_empty() && renamed.warnings.last().unwrap().contains("looks like STL"));
    let colours = |text: &str| parse(format!("v 0 0 0 {text}\nv 1 0 0\nv 0 1 0 1")).unwrap().colours;
    assert_eq!(
        [colours("1 0.2 0"), colours("255 51 0")],
        [[glam::vec3(1.0, 0.2, 0.0), glam::Vec3::ZERO, glam::Vec3::ZERO]; 2]
    );
}

#[test]
fn faces_with_no_area_are_refused() {
    let flat = parse("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3").unwrap();
    assert!(RepairedMesh::new(flat, RepairOptions::DEFAULT).is_err_and(|error| error.to_string().contains("no area")));
}

fn polygons() -> impl Strategy<Value = Polygons> {
    let point = prop::array::uniform3(-1e6..1e6).prop_map(DVec3::from_array);
    prop::collection::vec(point, 3..12).prop_flat_map(|positions| {
        let face = prop::collection::vec(0..positions.len() as u32, 3..7);
        prop::collection::vec(face, 1..8).prop_map(move |faces| Polygons {
            positions: positions.clone(),
            arities: faces.iter().map(|face| face.len() as u32).collect(),
            corners: faces.concat(),
            ..Polygons::default()
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_spelling_of_a_file_gives_the_same_polygons(
        polygons in polygons(),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r", " # é \\\n", "\ng part\n\n"]),
        gap in prop::sample::select(vec![" ", "\t", "  ", " \\\n"]),
        suffix in prop::sample::select(vec!["", "/1", "//2", "/1/1"]),
        relative: bool,
        encoding in 0..4,
    ) {
        let mut text = String::new();
        for DVec3 { x, y, z } in &polygons.positions {
            text += &format!("v {x}{gap}{y:e}{gap}{z}{line_end}");
        }
        let first = if relative { -(polygons.positions.len() as i64) } else { 1 };
        let mut corners = polygons.corners.iter().map(|&corner| format!("{gap}{}{suffix}", first + i64::from(corner)));
        for &arity in &polygons.arities {
            text += &format!("f{}{line_end}", corners.by_ref().take(arity as usize).collect::<String>());
        }
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        prop_assert_eq!(parse(bytes).unwrap(), polygons);
    }

    #[test]
    fn a_damaged_file_gives_an_error_or_a_usable_operator(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(b"0189-.e/ \n\\fv#\0\xff".to_vec())), 0..4),
        kept in 100..260usize,
    ) {
        let mut bytes = std::fs::read(Path::new(FORMS).join("quads.obj")).unwrap();
        bytes.truncate(kept);
        for (index, byte) in edits {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(repaired) = parse(bytes).and_then(|polygons| RepairedMesh::new(polygons, RepairOptions::DEFAULT)) {
            let laplacian = Laplacian::robust(&repaired.mesh, crate::geometry::DEFAULT_NEIGHBOURS, &|_| true).unwrap();
            prop_assert!((0..laplacian.rows()).all(|row| laplacian.mass[row] > 0.0 && laplacian.diagonal(row).is_finite()));
        }
    }
}
