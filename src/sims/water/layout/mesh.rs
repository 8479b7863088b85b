//! The keys that choose a mesh and place it, which obstacles and shaped water have in common.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::{MAX_COORDINATE, is_in_range};
use crate::model::shared_params::LengthUnit;

/// A mesh's size in metres, before rotation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "size must be the longest side, or a list of all three sides")]
pub enum Size {
    LongestSide(f64),
    Sides([f64; 3]),
}

#[derive(Clone, Copy)]
pub enum MeshSource<'a> {
    /// The name of a built-in shape.
    Shape(&'a str),
    File(&'a Path),
}

/// A mesh has a `size` and a `position`, or else it is a file with a `unit`, which keeps its own size.
#[derive(Clone, Copy)]
pub struct MeshKeys<'a> {
    pub shape: Option<&'a str>,
    pub file: Option<&'a Path>,
    /// The middle of the mesh's base, after rotation. Without it, a file keeps its own place.
    pub position: Option<[f64; 3]>,
    pub size: Option<Size>,
    pub unit: Option<LengthUnit>,
    /// Degrees about x, y and z; applied in the order z, x, y.
    pub rotation: [f64; 3],
}

impl<'a> MeshKeys<'a> {
    pub fn source(&self, label: &str) -> Result<MeshSource<'a>> {
        match (self.shape, self.file) {
            (Some(name), None) => Ok(MeshSource::Shape(name)),
            (None, Some(path)) => Ok(MeshSource::File(path)),
            _ => bail!("{label} needs either a shape or a file"),
        }
    }

    pub(super) fn check(&self, label: &str) -> Result<()> {
        let source = self.source(label)?;
        if self.unit.is_some() {
            ensure!(
                matches!(source, MeshSource::File(_)),
                "{label} is a built-in shape, so it takes a size and no unit"
            );
            ensure!(self.size.is_none(), "{label} has a unit, and so keeps its own size; remove the size or the unit");
        } else {
            let is_placed = self.size.is_some() && self.position.is_some();
            ensure!(is_placed, "{label} needs a size and a position, or the unit of its file to keep that file's own");
        }

        let sides = match self.size {
            Some(Size::LongestSide(side)) => [side; 3],
            Some(Size::Sides(sides)) => sides,
            None => [1.0; 3],
        };
        let numbers = [sides, self.position.unwrap_or_default(), self.rotation];
        ensure!(
            sides.iter().all(|side| *side > 0.0) && is_in_range(numbers.as_flattened()),
            "{label} needs a size above 0, and no number beyond {MAX_COORDINATE}"
        );
        Ok(())
    }
}
