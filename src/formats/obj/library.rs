//! An OBJ's material libraries, which tobj reads.
//!
//! Meshes are often passed on without their libraries, so one that is missing or broken only gives no materials.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::{DVec3, Vec2};
use rustc_hash::FxHashMap;

use crate::formats::text;
use crate::formats::textures::{Textures, find_beside, read_picture};
use crate::formats::tokens::without_comment;
use crate::geometry::Material;

pub(super) const MAX_LIBRARY_BYTES: u64 = 4 << 20;
/// An OBJ's further library files are ignored.
pub(super) const MAX_LIBRARIES: usize = 16;
/// The options of a texture's statement that take one word. `-o`, `-s`, `-t` and `-mm` take numbers.
const OPTIONS_WITH_A_WORD: [&str; 9] =
    ["-blendu", "-blendv", "-bm", "-boost", "-cc", "-clamp", "-imfchan", "-texres", "-type"];

/// A material as its library has it.
pub(super) struct Entry {
    material: tobj::Material,
    /// The library's folder, from which textures are looked for.
    folder: PathBuf,
}

/// How a texture's options move it over the surface.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub scale: Vec2,
    pub offset: Vec2,
}

impl Entry {
    pub fn diffuse_colour(&self) -> Option<DVec3> {
        self.material.diffuse.map(DVec3::from_array)
    }

    /// The material with its texture read, and where that lies. `None` if it says nothing of its colour.
    pub fn load(&self, textures: &mut Textures) -> Option<(Material, Placement)> {
        let (file, placement) = parse_texture(self.material.diffuse_texture.as_deref().unwrap_or_default());
        let colour_map = if file.is_empty() { None } else { textures.get(file, || read_picture(file, &self.folder)) };
        // Exporters write any `Kd` beside a texture, even black, so the texture replaces it.
        let colour = if colour_map.is_some() { DVec3::ONE } else { self.diffuse_colour()? };

        let number = |key: &str| self.material.unknown_param.get(key)?.parse::<f32>().ok();
        // The roughness whose highlight is as wide as Phong's with the exponent `Ns`.
        let from_exponent = self.material.shininess.map(|exponent| (2.0 / (exponent.max(0.0) as f32 + 2.0)).powf(0.25));
        let defaults = Material::default();
        let material = Material {
            colour: colour.as_vec3(),
            roughness: number("Pr").or(from_exponent).unwrap_or(defaults.roughness),
            metallic: number("Pm").unwrap_or(defaults.metallic),
            colour_map,
            finish_map: None,
            has_holes: self.material.dissolve_texture.is_some(),
        };
        Some((material, placement))
    }
}

/// The file's name in what follows `map_Kd`, and what the options before it say.
fn parse_texture(statement: &str) -> (&str, Placement) {
    fn first_word(text: &str) -> (&str, &str) {
        text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
    }

    let mut placement = Placement { scale: Vec2::ONE, offset: Vec2::ZERO };
    let mut rest = statement.trim();
    loop {
        let (option, mut after) = first_word(rest);
        if OPTIONS_WITH_A_WORD.contains(&option) {
            after = first_word(after).1;
        } else if ["-o", "-s", "-t", "-mm"].contains(&option) {
            let mut axis = 0;
            while let Ok(value) = first_word(after).0.parse::<f32>() {
                match option {
                    "-s" if axis < 2 => placement.scale[axis] = value,
                    "-o" if axis < 2 => placement.offset[axis] = value,
                    _ => {}
                }
                after = first_word(after).1;
                axis += 1;
            }
        } else {
            return (rest.trim_matches('"'), placement);
        }
        rest = after;
    }
}

/// The materials by name, from those of the libraries that can be read. The first definition counts.
///
/// Each of `libraries` is what follows an `mtllib` in an OBJ in `folder`.
pub(super) fn read_all(libraries: &[&str], folder: &Path) -> FxHashMap<String, Entry> {
    let mut entries = FxHashMap::default();
    for path in libraries.iter().flat_map(|files| library_paths(files, folder)).take(MAX_LIBRARIES) {
        for material in read_library(&path).unwrap_or_default() {
            let folder = path.parent().unwrap_or(folder).to_owned();
            entries.entry(material.name.clone()).or_insert(Entry { material, folder });
        }
    }
    entries
}

/// The files that an `mtllib` names. Blanks may lie within one file's name, or between those of several.
fn library_paths(files: &str, folder: &Path) -> Vec<PathBuf> {
    let whole = find_beside(files, folder);
    if whole.is_file() {
        return vec![whole];
    }
    without_comment(files).split_whitespace().take(MAX_LIBRARIES).map(|file| find_beside(file, folder)).collect()
}

fn read_library(path: &Path) -> Result<Vec<tobj::Material>> {
    let text = text::decode(text::read_bytes(path, MAX_LIBRARY_BYTES)?, &path.display().to_string(), "MTL")?;
    let (materials, _) = tobj::load_mtl_buf(&mut usable_statements(&text).as_bytes())?;
    Ok(materials)
}

/// The statements of a library that are drawn and well formed, with three values in each colour.
///
/// tobj panics on any colour with fewer, although MTL allows one value for a grey. It also gives up a whole library at
/// a statement that it cannot parse, such as `Ka spectral`.
fn usable_statements(library: &str) -> String {
    let are_numbers = |words: &[&str]| words.iter().all(|word| word.parse::<f32>().is_ok_and(f32::is_finite));
    let mut kept = String::new();
    for line in library.lines() {
        let words: Vec<&str> = without_comment(line).split_whitespace().collect();
        match words[..] {
            ["newmtl", ..] if line.split_whitespace().count() == 1 => kept += "newmtl #\n",
            ["newmtl", ..] | ["map_Kd" | "map_d", _, ..] => kept += &format!("{line}\n"),
            ["Kd", grey] if are_numbers(&[grey]) => kept += &format!("Kd {grey} {grey} {grey}\n"),
            ["Kd", _, _, _] | ["Ns" | "Pr" | "Pm", _] if are_numbers(&words[1..]) => kept += &(words.join(" ") + "\n"),
            _ => {}
        }
    }
    kept
}
