//! Vertex colours from an OBJ's materials, whose libraries tobj reads.
//!
//! Meshes are often passed on without their libraries, so one that is missing or broken only gives no colours.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::formats::colours::VertexColours;
use crate::formats::text;
use crate::formats::tokens::without_comment;
use crate::geometry::Polygons;

const MAX_LIBRARY_BYTES: u64 = 4 << 20;
/// An OBJ's further library files are ignored.
const MAX_LIBRARIES: usize = 16;

/// What an OBJ says about materials.
#[derive(Default)]
pub(super) struct Materials<'a> {
    /// What follows each distinct `mtllib`.
    libraries: Vec<&'a str>,
    /// For each `usemtl`, the index of the first face corner that it applies to, and the material's name.
    uses: Vec<(usize, &'a str)>,
}

impl<'a> Materials<'a> {
    /// Records `line` if it is an `mtllib` or a `usemtl`. The faces above it have `corner_count` corners in all.
    ///
    /// The line keeps its comment, since names such as `Material #25` are common.
    pub fn note_line(&mut self, line: &'a str, corner_count: usize) {
        let line = line.trim_start();
        if let Some(name) = line.strip_prefix("usemtl") {
            self.uses.push((corner_count, name.trim()));
        } else if let Some(files) = line.strip_prefix("mtllib").map(str::trim)
            && self.libraries.len() < MAX_LIBRARIES
            && !self.libraries.contains(&files)
        {
            self.libraries.push(files);
        }
    }

    /// For each vertex, the mean diffuse colour of its faces that have one, or else black. Empty if no face has one.
    pub fn vertex_colours(&self, polygons: &Polygons, obj_path: &Path) -> Vec<Vec3> {
        if self.uses.is_empty() {
            return Vec::new();
        }
        let diffuse_colours = self.diffuse_colours(obj_path.parent().unwrap_or(Path::new("")));
        if diffuse_colours.is_empty() {
            return Vec::new();
        }

        let vertices = polygons.positions.len();
        let mut sums = vec![DVec3::ZERO; vertices];
        let mut counts = vec![0.0; vertices];
        let ends = self.uses.iter().skip(1).map(|(start, _)| *start).chain([polygons.corners.len()]);
        for (&(start, name), end) in self.uses.iter().zip(ends) {
            let Some(colour) = diffuse_colours.get(name).or(diffuse_colours.get(without_comment(name))) else {
                continue;
            };
            for &vertex in &polygons.corners[start..end] {
                sums[vertex as usize] += *colour;
                counts[vertex as usize] += 1.0;
            }
        }

        let mut colours = VertexColours::default();
        for vertex in (0..vertices).filter(|&vertex| counts[vertex] > 0.0) {
            colours.set(vertex, (sums[vertex] / counts[vertex]).to_array());
        }
        colours.finish(vertices)
    }

    /// The diffuse colours by material name, from the libraries that can be read. The first definition counts.
    fn diffuse_colours(&self, folder: &Path) -> FxHashMap<String, DVec3> {
        let mut colours = FxHashMap::default();
        for path in self.libraries.iter().flat_map(|files| library_paths(files, folder)).take(MAX_LIBRARIES) {
            let Ok(library) = read_library(&path) else { continue };
            for material in library {
                if let Some(diffuse) = material.diffuse {
                    colours.entry(material.name).or_insert(DVec3::from_array(diffuse));
                }
            }
        }
        colours
    }
}

/// The files that an `mtllib` names. Blanks may lie within one file's name, or between those of several.
fn library_paths(files: &str, folder: &Path) -> Vec<PathBuf> {
    let resolve = |file: &str| {
        let path = PathBuf::from(file.replace('\\', "/"));
        let has_drive = file.contains(':');
        // An absolute path is one on the author's machine, so the file is looked for beside the OBJ.
        if has_drive || path.components().next() == Some(Component::RootDir) {
            folder.join(file.rsplit(['/', '\\', ':']).next().unwrap_or_default())
        } else {
            folder.join(path)
        }
    };
    let whole = resolve(files);
    if whole.is_file() { vec![whole] } else { without_comment(files).split_whitespace().map(resolve).collect() }
}

fn read_library(path: &Path) -> Result<Vec<tobj::Material>> {
    let text = text::decode(text::read_bytes(path, MAX_LIBRARY_BYTES)?, &path.display().to_string(), "MTL")?;
    let (materials, _) = tobj::load_mtl_buf(&mut names_and_diffuse_colours(&text).as_bytes())?;
    Ok(materials)
}

/// The `newmtl` and `Kd` statements of a library, with three values in each colour.
///
/// tobj panics on any colour with fewer, although MTL allows one value for a grey. It also gives up a whole library at
/// a statement that it cannot parse, such as `Ka spectral`.
fn names_and_diffuse_colours(library: &str) -> String {
    let mut kept = String::new();
    for line in library.lines() {
        let words: Vec<&str> = without_comment(line).split_whitespace().collect();
        match words[..] {
            ["newmtl", ..] => kept += &format!("{line}\n"),
            ["Kd", grey] => kept += &format!("Kd {grey} {grey} {grey}\n"),
            ["Kd", red, green, blue] => kept += &format!("Kd {red} {green} {blue}\n"),
            _ => {}
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::formats::model;

    const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 5 5 5\n";

    /// The colours of an OBJ that lies beside these libraries, each a file name and its text.
    fn colours(obj: &str, libraries: &[(&str, &str)]) -> Vec<Vec3> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in libraries.iter().chain(&[("a.obj", obj)]) {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let polygons = model::read(&folder.path().join("a.obj"), &Default::default(), &|_| true).unwrap();
        assert!(polygons.warnings.is_empty());
        polygons.colours
    }

    #[test]
    fn a_vertex_gets_the_mean_diffuse_colour_of_its_faces() {
        let obj = format!("mtllib a.mtl\n{VERTICES}usemtl Material #1\nf 1 2 3\nusemtl Material #2\nf 1 3 4");
        let library = "newmtl Material #1\nKa spectral a.rfl\nKd 1 0 0\nnewmtl Material #2\nKd 0 0 1 # blue";
        let purple = vec3(0.5, 0.0, 0.5);
        assert_eq!(colours(&obj, &[("a.mtl", library)]), [purple, Vec3::X, purple, Vec3::Z, Vec3::ZERO]);
    }

    #[test]
    fn a_library_is_found_however_it_is_named_and_one_value_is_a_grey() {
        let library = "newmtl a\nKs 1\nKd 0.5";
        for files in ["my a.mtl", "absent.mtl b.mtl", "b.mtl # mine", r".\b.mtl", r"C:\Me\my a.mtl", "/home/me/b.mtl"] {
            let obj = format!("mtllib {files}\n{VERTICES}usemtl a\nf 1 2 3");
            assert_eq!(colours(&obj, &[("my a.mtl", library), ("b.mtl", library)])[0], Vec3::splat(0.5), "{files}");
        }
    }

    #[test]
    fn vertex_colours_override_materials() {
        let obj = format!("mtllib a.mtl\nv 0 0 9 0 1 0\n{VERTICES}usemtl a\nf 1 2 3");
        assert_eq!(colours(&obj, &[("a.mtl", "newmtl a\nKd 1 0 0")])[..2], [Vec3::Y, Vec3::ZERO]);
    }

    #[test]
    fn a_missing_broken_or_huge_library_gives_no_colours_and_no_error() {
        let obj = |files: &str| format!("mtllib {files}\n{VERTICES}usemtl a\nf 1 2 3");
        for files in ["absent.mtl", ".", ""] {
            assert!(colours(&obj(files), &[]).is_empty(), "{files}");
        }
        let huge = "newmtl a\nKd 1 0 0\n".to_owned() + &" ".repeat(MAX_LIBRARY_BYTES as usize);
        for library in ["newmtl a\nKd 1 0", "newmtl a\nKd red", "newmtl\nKd 1 0 0", "newmtl b\nKd 1", "\0\u{1}", &huge]
        {
            assert!(colours(&obj("a.mtl"), &[("a.mtl", library)]).is_empty());
        }
    }
}
