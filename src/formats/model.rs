//! Reading a mesh or a point cloud. Its contents say which format it has; the extension only settles doubts.
//!
//! The readers are our own, because they must name lines and never trust a count in a header.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{obj, off, ply, points, stl, text};
use crate::columns::Mapping;
use crate::geometry::{Polygons, Progress};
use crate::memory::check_room;

pub const MESH_EXTENSIONS: &[&str] = &["obj", "ply", "stl", "off"];
pub const EXTENSIONS: &[&str] = &["obj", "ply", "stl", "off", "xyz", "csv", "tsv", "txt", "pts", "asc"];
pub const MOST_VERTICES: usize = 50_000_000;
pub(super) const MOST_CORNERS: usize = 10_000;
pub(super) const LARGEST_FILE_BYTES: u64 = 4 << 30;

/// How files of other kinds begin.
const OTHER_KINDS: [(&[u8], &str); 9] = [
    (b"version https://git-lfs", "is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`"),
    (b"glTF", "looks like glTF; export it as OBJ or PLY"),
    (b"Kaydara", "looks like FBX; export it as OBJ or PLY"),
    (b"LASF", "looks like LAS; export it as PLY or XYZ"),
    (b"newmtl", "is a material library; open the .obj file beside it"),
    (b"PK\x03\x04", "is a ZIP archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\x1f\x8b", "is compressed with gzip; unpack it first"),
    (b"<!", "looks like HTML; if it was downloaded, fetch the raw file"),
    (b"<?xml", "looks like XML; export it as OBJ or PLY"),
];

/// Reads a mesh or a cloud, unless there is no memory to mend it. Errors name the file, and the line where there is one.
pub fn read(path: &Path, mapping: &Mapping, progress: Progress) -> Result<Polygons> {
    let name = path.display().to_string();
    let polygons = parse(text::read_bytes(path, LARGEST_FILE_BYTES)?, path, mapping, progress)?;
    check_room(&name, polygons.bytes_to_mend(), "use a smaller file")?;
    Ok(polygons)
}

pub(super) fn parse(bytes: Vec<u8>, path: &Path, mapping: &Mapping, progress: Progress) -> Result<Polygons> {
    let name = path.display();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_uppercase();
    let (format, polygons) = parse_by_contents(bytes, path, &extension, mapping, progress)?;
    let is_misnamed = !format.is_empty() && format != extension;
    let mut polygons = match polygons {
        Err(error) if is_misnamed => return Err(error).context(format!("{name} looks like {format}")),
        other => other?,
    };
    polygons.warnings.extend(is_misnamed.then(|| format!("the file looks like {format}, and was read as that")));
    ensure!(!polygons.positions.is_empty(), "{name} has no vertices");
    ensure!(polygons.positions.len() <= MOST_VERTICES, "{name} has more vertices than the limit of {MOST_VERTICES}");
    Ok(polygons)
}

pub(super) fn refuse_other_kinds(bytes: &[u8], name: &str) -> Result<()> {
    match OTHER_KINDS.iter().find(|(start, _)| bytes.trim_ascii_start().starts_with(start)) {
        Some((_, advice)) => bail!("{name} {advice}"),
        None => Ok(()),
    }
}

/// The format that the contents name, if they do, and what reading gave.
fn parse_by_contents(
    bytes: Vec<u8>,
    path: &Path,
    extension: &str,
    mapping: &Mapping,
    progress: Progress,
) -> Result<(&'static str, Result<Polygons>)> {
    let name = &path.display().to_string();
    if ply::is_ply(&bytes) {
        return Ok(("PLY", ply::parse(&bytes, name, progress)));
    }
    if stl::has_binary_length(&bytes) {
        return Ok(("STL", stl::parse_binary(&bytes, name)));
    }
    refuse_other_kinds(&bytes, name)?;
    if extension == "STL" && stl::looks_binary(&bytes) {
        return Ok(("STL", stl::parse_binary(&bytes, name)));
    }
    let text = text::decode(bytes, name, "OBJ or PLY")?;
    ensure!(!text.trim().is_empty(), "{name} is an empty file");
    let first_word =
        text.lines().find_map(|line| text::without_comment(line).split_whitespace().next()).unwrap_or_default();
    let is_mesh = MESH_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));
    Ok(match extension {
        _ if ply::is_ply(text.as_bytes()) => ("PLY", ply::parse(text.as_bytes(), name, progress)),
        _ if first_word.eq_ignore_ascii_case("solid") && (is_mesh || text.contains("endfacet")) => {
            ("STL", stl::parse_text(&text, name, progress))
        }
        _ if off::keyword_end(first_word).is_some() => ("OFF", off::parse(&text, name, progress)),
        "OBJ" => ("", obj::parse(&text, path, progress)),
        "OFF" => ("", off::parse(&text, name, progress)),
        "STL" => ("", stl::parse_text(&text, name, progress)),
        "PLY" => bail!("{name}, line 1: a PLY file starts with the word `ply`"),
        _ if text.lines().any(|line| line.starts_with("f ")) => ("OBJ", obj::parse(&text, path, progress)),
        _ => ("", points::parse(&text, name, mapping, progress)),
    })
}
