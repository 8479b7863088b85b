//! Reading a mesh or a point cloud. Its contents say which format it has; the extension only settles doubts.
//!
//! All readers but glTF's are our own, because they must name lines and never trust a count in a header.

#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::limits::MAX_FILE_BYTES;
use super::unsupported::refuse_unsupported;
use super::{gltf, obj, off, ply, points, stl, text, tokens};
use crate::columns::Mapping;
use crate::error::ErrorKind;
use crate::geometry::{Polygons, Progress};
use crate::memory::check_headroom;

pub const MESH_EXTENSIONS: &[&str] = &["obj", "ply", "stl", "off", "glb", "gltf"];
/// The extensions of meshes and of point lists.
pub const EXTENSIONS: &[&str] = &["obj", "ply", "stl", "off", "glb", "gltf", "xyz", "csv", "tsv", "txt", "pts", "asc"];
pub const MAX_VERTICES: usize = 50_000_000;

/// Reads a mesh or a cloud, unless there is no memory to repair it.
/// Errors name the file, and the line where there is one.
pub fn read(path: &Path, mapping: &Mapping, progress: Progress) -> Result<Polygons> {
    let name = path.display().to_string();
    let polygons = parse(text::read_bytes(path, MAX_FILE_BYTES)?, path, mapping, progress)?;
    check_headroom(&name, polygons.bytes_to_repair(), "use a smaller file")?;
    Ok(polygons)
}

pub(super) fn parse(bytes: Vec<u8>, path: &Path, mapping: &Mapping, progress: Progress) -> Result<Polygons> {
    let name = &path.display().to_string();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_uppercase();
    let contents = Contents::new(bytes, name, &extension)?;
    let detected = contents.detected_format(&extension);
    let format = match detected {
        Some(format) => format,
        None => Format::from_extension(&extension, name)?,
    };

    let parsed = match (&contents, format) {
        (Contents::Ply(bytes), _) => ply::parse(bytes, name, progress),
        (Contents::BinaryStl(bytes), _) => stl::parse_binary(bytes, name),
        (Contents::Glb(bytes), _) => gltf::parse_glb(bytes, path, progress),
        (Contents::Text(text), Format::Glb | Format::Gltf) => gltf::parse(text.as_bytes(), None, path, progress),
        (Contents::Text(text), Format::Ply) => ply::parse(text.as_bytes(), name, progress),
        (Contents::Text(text), Format::Stl) => stl::parse_text(text, name, progress),
        (Contents::Text(text), Format::Off) => off::parse(text, name, progress),
        (Contents::Text(text), Format::Obj) => obj::parse(text, path, progress),
        (Contents::Text(text), Format::Points) => points::parse(text, name, mapping, progress),
    };
    let polygons = if detected.is_some() && format.name() != extension {
        let mut polygons = parsed.with_context(|| format!("{name} looks like {}", format.name()))?;
        polygons.warnings.push(format!("the file looks like {}, and was read as that", format.name()));
        polygons
    } else {
        parsed?
    };

    ensure!(!polygons.positions.is_empty(), "{name} has no vertices");
    ensure!(
        polygons.positions.len() <= MAX_VERTICES,
        ErrorKind::TooLarge.error(format!("{name} has more vertices than the limit of {MAX_VERTICES}"))
    );
    Ok(polygons)
}

#[derive(Clone, Copy)]
enum Format {
    Ply,
    Stl,
    Off,
    Obj,
    Glb,
    Gltf,
    Points,
}

impl Format {
    /// The format of a file whose contents do not tell. The `extension` is in upper case.
    fn from_extension(extension: &str, name: &str) -> Result<Self> {
        Ok(match extension {
            "OBJ" => Self::Obj,
            "OFF" => Self::Off,
            "STL" => Self::Stl,
            "GLTF" => Self::Gltf,
            "GLB" => bail!("{name} is not a GLB file, which starts with the letters `glTF`"),
            "PLY" => bail!("{name}, line 1: a PLY file starts with the word `ply`"),
            _ => Self::Points,
        })
    }

    /// The name in messages, which is also the usual extension in upper case.
    fn name(self) -> &'static str {
        match self {
            Self::Ply => "PLY",
            Self::Stl => "STL",
            Self::Off => "OFF",
            Self::Obj => "OBJ",
            Self::Glb => "GLB",
            Self::Gltf => "GLTF",
            Self::Points => "XYZ",
        }
    }
}

/// A file's bytes where its format may be binary, and otherwise its decoded text.
enum Contents {
    Ply(Vec<u8>),
    BinaryStl(Vec<u8>),
    Glb(Vec<u8>),
    Text(String),
}

impl Contents {
    /// Refuses a file that is empty or of an unsupported kind. The `extension` is in upper case.
    fn new(bytes: Vec<u8>, name: &str, extension: &str) -> Result<Self> {
        if ply::is_ply(&bytes) {
            return Ok(Self::Ply(bytes));
        }
        // A binary STL's header is free text, so its length is tested before any signature.
        if stl::has_binary_length(&bytes) {
            return Ok(Self::BinaryStl(bytes));
        }
        if gltf::is_glb(&bytes) {
            return Ok(Self::Glb(bytes));
        }
        refuse_unsupported(&bytes, name)?;
        if extension == "STL" && stl::looks_binary(&bytes) {
            return Ok(Self::BinaryStl(bytes));
        }

        let expected_format = if ["CSV", "TSV", "TXT"].contains(&extension) { "CSV" } else { "OBJ or PLY" };
        let text = text::decode(bytes, name, expected_format)?;
        ensure!(!text.trim().is_empty(), "{name} is an empty file");
        Ok(Self::Text(text))
    }

    /// The format that the contents show, if they do. The `extension`, in upper case, says how much evidence it takes.
    fn detected_format(&self, extension: &str) -> Option<Format> {
        let text = match self {
            Self::Ply(_) => return Some(Format::Ply),
            Self::BinaryStl(_) => return Some(Format::Stl),
            Self::Glb(_) => return Some(Format::Glb),
            Self::Text(text) => text,
        };
        let first_word =
            text.lines().find_map(|line| tokens::without_comment(line).split_whitespace().next()).unwrap_or_default();
        let has_mesh_extension = MESH_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));

        if ply::is_ply(text.as_bytes()) {
            Some(Format::Ply)
        } else if first_word.eq_ignore_ascii_case("solid") && (has_mesh_extension || text.contains("endfacet")) {
            Some(Format::Stl)
        } else if gltf::is_json(text) {
            Some(Format::Gltf)
        } else if off::keyword_end(first_word).is_some() {
            Some(Format::Off)
        } else if !has_mesh_extension && text.lines().any(|line| line.starts_with("f ")) {
            Some(Format::Obj)
        } else {
            None
        }
    }
}
