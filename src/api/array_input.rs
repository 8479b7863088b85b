//! A mesh or an edge list that the caller gives as arrays.
//!
//! It is written to a temporary file, and read from there as any input is. So it gets the same checks and repairs, and
//! a checkpoint or an export can keep a copy to name as its input.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glam::DVec3;
use serde::Serialize;
use tempfile::TempDir;

use super::error::{Error, check_finite, check_length};
use crate::formats::ply;
use crate::store::{AtomicFile, IfExists, file_hash, prepare_file, write_table};

/// The line of a table that has its first row, below the header.
const FIRST_ROW_LINE: usize = 2;

pub(super) struct ArrayInput {
    folder: TempDir,
    file_name: &'static str,
}

/// Fails unless there are vertices, all finite, and every corner of `triangles` is one of them.
pub(super) fn check_mesh(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<(), Error> {
    if vertices.is_empty() {
        return Err(Error::bad_input("vertices is empty"));
    }
    check_finite("vertices", vertices.as_flattened(), 3)?;
    let corners = triangles.as_flattened();
    let Some(index) = corners.iter().position(|&corner| corner as usize >= vertices.len()) else { return Ok(()) };
    Err(Error::bad_input(format!(
        "triangles[{}, {}] is {}, but the vertices are numbered 0 to {}",
        index / 3,
        index % 3,
        corners[index],
        vertices.len() - 1
    )))
}

impl ArrayInput {
    fn write(file_name: &'static str, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<Self, Error> {
        let create = || {
            let input = Self { folder: TempDir::with_prefix("tandem-")?, file_name };
            let mut file = BufWriter::new(File::create(input.path())?);
            write(&mut file)?;
            file.flush()?;
            anyhow::Ok(input)
        };
        create().context("cannot keep the arrays in a temporary file").map_err(Error::from_file)
    }

    pub fn mesh(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        check_mesh(vertices, triangles)?;
        let points: &[DVec3] = bytemuck::cast_slice(vertices);
        Self::write("mesh.ply", |file| Ok(ply::write(file, points, &[], triangles, &[])?))
    }

    pub fn edges<Id: Serialize>(ends: [&[Id]; 2], weights: &[f64], delays: Option<&[f64]>) -> Result<Self, Error> {
        let [sources, targets] = ends;
        if sources.is_empty() {
            return Err(Error::bad_input("sources is empty"));
        }
        check_length("targets", targets.len(), sources.len(), "source")?;
        for (name, values) in [("weights", Some(weights)), ("delays", delays)] {
            let Some(values) = values else { continue };
            check_length(name, values.len(), sources.len(), "source")?;
            check_finite(name, values, 1)?;
        }

        let header = ["source", "target", "weight"];
        let rows = sources.iter().zip(targets).zip(weights);
        Self::write("edges.csv", |file| match delays {
            Some(delays) => write_table(file, header.into_iter().chain(["delay (s)"]), rows.zip(delays)),
            None => write_table(file, header, rows),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join(self.file_name)
    }

    /// `message` with the input called by the caller's name for it, and a line of its file by the index in the arrays.
    pub fn shorten(&self, message: &str) -> String {
        let name = self.file_name.split('.').next().unwrap_or_default();
        let message = message.replace(&self.path().display().to_string(), name);
        let by_index = || {
            let (before, after) = message.split_once("edges, line ")?;
            let (line, rest) = after.split_at(after.find(|letter: char| !letter.is_ascii_digit())?);
            Some(format!("{before}edges, at index {}{rest}", line.parse::<usize>().ok()?.checked_sub(FIRST_ROW_LINE)?))
        };
        by_index().unwrap_or(message)
    }

    /// Copies the input to `folder`, under a name that follows from its contents. Returns the copy's absolute path.
    pub fn keep_in(&self, folder: &Path) -> Result<PathBuf> {
        let name = self.file_name.replace('.', &format!("-{:016x}.", file_hash(&self.path())?));
        let copy = std::path::absolute(folder.join(name))?;
        prepare_file(&copy)?;
        let write = |out: &mut dyn Write| Ok(std::io::copy(&mut File::open(self.path())?, out).map(drop)?);
        AtomicFile::with(&copy, write)?.commit(IfExists::Keep)?;
        Ok(copy)
    }
}
