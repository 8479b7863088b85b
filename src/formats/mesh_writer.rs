//! Writing a bare mesh, in the format that its file's name asks for.

use std::io::{Result, Write};
use std::path::Path;

use super::{obj, off, ply, stl};
use crate::geometry::Mesh;

#[derive(Clone, Copy)]
pub enum MeshFormat {
    Obj,
    Ply,
    Stl,
    Off,
}

impl MeshFormat {
    pub const EXTENSIONS: [&str; 4] = ["obj", "ply", "stl", "off"];

    /// The format that the extension of `path` names. With no extension it is OBJ.
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "obj" | "" => Some(Self::Obj),
            "ply" => Some(Self::Ply),
            "stl" => Some(Self::Stl),
            "off" => Some(Self::Off),
            _ => None,
        }
    }

    /// Writes `mesh`. Only OBJ gets the `comment`.
    pub fn write(self, out: &mut impl Write, mesh: &Mesh, comment: &str) -> Result<()> {
        match self {
            Self::Obj => obj::write(out, mesh, comment),
            Self::Ply => ply::write(out, &mesh.positions, &[], &mesh.triangles, &[]),
            Self::Stl => stl::write(out, mesh),
            Self::Off => off::write(out, mesh),
        }
    }
}
