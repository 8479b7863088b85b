//! An entry of `water`: a box, a level to fill to, or a mesh's shape.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::{MAX_COORDINATE, MeshKeys, Size, is_in_range};
use crate::model::shared_params::LengthUnit;

/// No side of a block of water is shorter than this, in metres.
const MIN_BLOCK_SIDE: f64 = 1e-3;

/// The keys are those of one [`Fill`], and `velocity`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Water {
    min: Option<[f64; 3]>,
    max: Option<[f64; 3]>,
    level: Option<f64>,
    from: Option<[f64; 3]>,
    shape: Option<String>,
    file: Option<PathBuf>,
    position: Option<[f64; 3]>,
    size: Option<Size>,
    unit: Option<LengthUnit>,
    rotation: Option<[f64; 3]>,
    /// The velocity at the start, in m/s.
    pub velocity: [f64; 3],
}

/// The space that an entry fills with water.
pub enum Fill<'a> {
    /// A box, given by two opposite corners.
    Block {
        min: [f64; 3],
        max: [f64; 3],
    },
    /// All under `level` that water reaches `from` a point, or else from above.
    Level {
        level: f64,
        from: Option<[f64; 3]>,
    },
    Mesh(MeshKeys<'a>),
}

impl Water {
    /// What messages call the entry with this index.
    pub fn label(index: usize) -> String {
        format!("water block {}", index + 1)
    }

    /// `None` if the keys are not those of one kind.
    pub fn fill(&self) -> Option<Fill<'_>> {
        let names_mesh = self.shape.is_some() || self.file.is_some();
        let places_mesh =
            self.position.is_some() || self.size.is_some() || self.unit.is_some() || self.rotation.is_some();
        match (self.min, self.max, self.level, self.from) {
            (None, None, None, None) if names_mesh => Some(Fill::Mesh(MeshKeys {
                shape: self.shape.as_deref(),
                file: self.file.as_deref(),
                position: self.position,
                size: self.size,
                unit: self.unit,
                rotation: self.rotation.unwrap_or_default(),
            })),
            _ if names_mesh || places_mesh => None,
            (Some(min), Some(max), None, None) => Some(Fill::Block { min, max }),
            (None, None, Some(level), from) => Some(Fill::Level { level, from }),
            _ => None,
        }
    }

    pub(super) fn check(&self, label: &str) -> Result<()> {
        ensure!(is_in_range(&self.velocity), "{label} needs a velocity within {MAX_COORDINATE} m/s");
        match self.fill() {
            Some(Fill::Block { min, max }) => {
                let is_ordered = (0..3).all(|axis| 0.0 <= min[axis] && min[axis] + MIN_BLOCK_SIDE <= max[axis]);
                ensure!(
                    is_in_range(&max) && is_ordered,
                    "{label} needs 0 <= min < max <= {MAX_COORDINATE} m on each axis"
                );
            }
            Some(Fill::Level { level, from }) => {
                let is_level = (MIN_BLOCK_SIDE..=MAX_COORDINATE).contains(&level);
                ensure!(is_level, "{label} needs a level from {MIN_BLOCK_SIDE} to {MAX_COORDINATE} m");
                let is_under = from.is_none_or(|from| is_in_range(&from) && from[1] <= level);
                ensure!(is_under, "{label} must be filled from a point in the tank that is under its level");
            }
            Some(Fill::Mesh(keys)) => keys.check(label)?,
            None => bail!("{label} needs one of these: min and max; a level; or a shape or a file, with its place"),
        }
        Ok(())
    }
}
