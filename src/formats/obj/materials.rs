//! The materials that an OBJ gives its faces: as they are drawn, and as colours at the vertices.

use std::path::Path;

use anyhow::Result;
use glam::{DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::library::{self, Entry, MAX_LIBRARIES, Placement};
use crate::formats::colours::VertexColours;
use crate::formats::textures::Textures;
use crate::formats::tokens::{quoted, without_comment};
use crate::geometry::{Paint, Polygons};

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

    /// Gives `polygons` the paint of these materials, and their colours unless it has its own.
    /// `read_uvs` gives the texture coordinates of all corners as the file has them, and is only called for a texture.
    pub fn apply(
        &self,
        polygons: &mut Polygons,
        obj_path: &Path,
        read_uvs: impl FnOnce() -> Result<Vec<Vec2>>,
    ) -> Result<()> {
        if self.uses.is_empty() {
            return Ok(());
        }
        let entries = library::read_all(&self.libraries, obj_path.parent().unwrap_or(Path::new("")));
        let ends = self.uses.iter().skip(1).map(|(start, _)| *start).chain([polygons.corners.len()]);
        let run = |(&(start, name), end): (&(usize, &'a str), usize)| {
            let (name, entry) = entries.get_key_value(name).or(entries.get_key_value(without_comment(name)))?;
            (start < end).then_some(Run { corners: start..end, name, entry })
        };
        let runs: Vec<Run> = self.uses.iter().zip(ends).filter_map(run).collect();

        // Many exporters name a material with no library at all, and mean nothing by it.
        let is_unknown = |name: &&str| !entries.contains_key(*name) && !entries.contains_key(without_comment(name));
        let unknown = self.uses.iter().map(|(_, name)| *name).filter(|name| !name.is_empty()).find(is_unknown);
        if let Some((name, files)) = unknown.zip(self.libraries.first()) {
            let cause = if entries.is_empty() { "is missing or cannot be read" } else { "does not have it" };
            polygons.warnings.push(format!(
                "the material {} is not shown: its library {} {cause}",
                quoted(name),
                quoted(files)
            ));
        }

        let mut textures = Textures::default();
        let mut paint = paint_of(&runs, &polygons.arities, &mut textures, read_uvs)?;
        polygons.warnings.extend(textures.warning());
        polygons.warnings.extend(paint.warning());
        if polygons.colours.is_empty() {
            polygons.colours = mean_colours(&runs, polygons);
        } else if paint.corner_uvs.is_empty() {
            // Colours at the vertices override those of materials, but not a texture.
            paint.materials.clear();
        }
        polygons.paint = (!paint.materials.is_empty()).then_some(paint);
        Ok(())
    }
}

/// Consecutive faces that have one material.
struct Run<'a> {
    /// The indices of the faces' corners.
    corners: std::ops::Range<usize>,
    name: &'a str,
    entry: &'a Entry,
}

/// The paint of faces with these `arities`.
fn paint_of(
    runs: &[Run],
    arities: &[u32],
    textures: &mut Textures,
    read_uvs: impl FnOnce() -> Result<Vec<Vec2>>,
) -> Result<Paint> {
    let mut paint = Paint::default();
    let mut loaded: FxHashMap<&str, Option<(u32, Placement)>> = FxHashMap::default();
    for run in runs {
        loaded.entry(run.name).or_insert_with(|| {
            let (material, placement) = run.entry.load(textures)?;
            paint.materials.push(material);
            Some((paint.materials.len() as u32 - 1, placement))
        });
    }
    if paint.materials.iter().any(|material| material.colour_map.is_some()) {
        paint.corner_uvs = read_uvs()?;
    }

    let mut first = 0;
    let mut runs = runs.iter().peekable();
    for &arity in arities {
        let corners = first..first + arity as usize;
        while runs.next_if(|run| run.corners.end <= first).is_some() {}
        let found = runs.peek().filter(|run| run.corners.start <= first).and_then(|run| loaded[run.name]);
        paint.face_materials.push(found.map(|(index, _)| index));
        if let Some(((_, placement), uvs)) = found.zip(paint.corner_uvs.get_mut(corners.clone())) {
            for uv in uvs {
                // An OBJ counts up from the bottom of the picture.
                let placed = *uv * placement.scale + placement.offset;
                *uv = Vec2::new(placed.x, 1.0 - placed.y);
            }
        }
        first = corners.end;
    }
    Ok(paint)
}

/// For each vertex, the mean diffuse colour of its faces that have one, or else black. Empty if no face has one.
fn mean_colours(runs: &[Run], polygons: &Polygons) -> Vec<Vec3> {
    let vertices = polygons.positions.len();
    let mut sums = vec![DVec3::ZERO; vertices];
    let mut counts = vec![0.0; vertices];
    for run in runs {
        let Some(colour) = run.entry.diffuse_colour() else { continue };
        for &vertex in &polygons.corners[run.corners.clone()] {
            sums[vertex as usize] += colour;
            counts[vertex as usize] += 1.0;
        }
    }

    let mut colours = VertexColours::default();
    for vertex in (0..vertices).filter(|&vertex| counts[vertex] > 0.0) {
        colours.set(vertex, (sums[vertex] / counts[vertex]).to_array());
    }
    colours.finish(vertices)
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::formats::model;
    use crate::formats::obj::library::MAX_LIBRARY_BYTES;
    use crate::formats::textures::sample_png;

    const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 5 5 5\n";

    /// The colours of an OBJ that lies beside these libraries, each a file name and its text.
    fn colours(obj: &str, libraries: &[(&str, &str)]) -> Vec<Vec3> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in libraries.iter().chain(&[("a.obj", obj)]) {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let polygons = model::read(&folder.path().join("a.obj"), &Default::default(), &|_| true).unwrap();
        assert!(polygons.warnings.is_empty() || polygons.colours.is_empty());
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

    /// A square whose second triangle has the material that follows `newmtl` in `library`, beside `Tiles/My tile.png`.
    fn textured_square(library: &str) -> Polygons {
        let folder = tempfile::tempdir().unwrap();
        let obj =
            format!("mtllib a.mtl\n{VERTICES}vt 0 0\nvt 1 0.25\nf 1 2 3\nusemtl a\nf 1/1 3/-1/1 \\\n 4/3\nvt 0.5");
        std::fs::write(folder.path().join("a.obj"), obj).unwrap();
        std::fs::write(folder.path().join("a.mtl"), format!("newmtl a\n{library}")).unwrap();
        std::fs::create_dir(folder.path().join("Tiles")).unwrap();
        for name in ["Tiles/My tile.png", "beside.png"] {
            std::fs::write(folder.path().join(name), sample_png()).unwrap();
        }
        model::read(&folder.path().join("a.obj"), &Default::default(), &|_| true).unwrap()
    }

    #[test]
    fn a_texture_is_found_however_it_is_named_and_lies_the_right_way_up() {
        for name in [
            "Tiles/My tile.png",
            r".\TILES\MY TILE.PNG",
            "-bm 1 -clamp on beside.png",
            r"C:\Me\beside.png",
            "../maps/beside.png",
        ] {
            let polygons = textured_square(&format!("Kd 0 0 0\nmap_Kd {name}"));
            assert!(polygons.warnings.is_empty(), "{name}");
            let paint = polygons.paint.unwrap();
            assert_eq!(paint.face_materials, [None, Some(0)]);
            assert_eq!(paint.corner_uvs[3..], [Vec2::new(0.0, 1.0), Vec2::new(1.0, 0.75), Vec2::new(0.5, 1.0)]);
            assert_eq!(paint.materials[0].colour, Vec3::ONE);
            assert_eq!(paint.materials[0].colour_map.as_ref().unwrap().levels[0][..4], [255, 0, 0, 255]);
        }

        let repeated = textured_square("map_Kd -s 4 2 1 -o 0.5 beside.png").paint.unwrap();
        assert_eq!(repeated.corner_uvs[4], Vec2::new(4.5, 0.5));
    }

    #[test]
    fn a_missing_or_broken_texture_gives_a_warning_and_the_plain_colour() {
        for name in ["absent.png", "a.obj", "Tiles"] {
            let polygons = textured_square(&format!("Kd 1 0 0\nNs bright\nmap_Kd {name}"));
            assert!(polygons.warnings[0].contains(name), "{:?}", polygons.warnings);
            let material = &polygons.paint.unwrap().materials[0];
            assert!(material.colour == Vec3::X && material.colour_map.is_none());
        }
    }

    #[test]
    fn a_material_that_its_library_lacks_is_named_in_a_warning() {
        let warnings = textured_square("Kd 1").warnings;
        assert!(warnings.is_empty());
        let obj = format!("mtllib absent.mtl\n{VERTICES}usemtl brass\nf 1 2 3");
        let polygons = model::parse(obj.into(), Path::new("a.obj"), &Default::default(), &|_| true).unwrap();
        assert!(polygons.warnings[0].contains("brass") && polygons.warnings[0].contains("absent.mtl"));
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
