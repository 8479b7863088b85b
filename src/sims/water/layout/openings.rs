//! The entries that bring water in, take it out or make waves.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{MAX_COORDINATE, is_in_range, is_positive};

/// The most inlets that a scene has, and the most outlets.
pub const MAX_OPENINGS: usize = 16;

/// A rectangle or a box that water flows out of.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inlet {
    pub min: [f64; 3],
    pub max: [f64; 3],
    /// In m/s.
    pub velocity: [f64; 3],
}

/// A box that takes away the water that enters it.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outlet {
    pub min: [f64; 3],
    pub max: [f64; 3],
    /// The height at which the outlet holds the water, in metres. At 0 the water falls out freely.
    pub level: Option<f64>,
}

/// Regular waves.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waves {
    /// From trough to crest, in metres.
    pub height: f64,
    /// In seconds.
    pub period: f64,
    /// The length of the beach in metres, which is 0 for none. Without it, a wavelength if there is room.
    pub beach: Option<f64>,
}

impl Inlet {
    /// What messages call the inlet with this index.
    pub fn label(index: usize) -> String {
        format!("inlet {}", index + 1)
    }

    pub(super) fn check(&self, label: &str) -> Result<()> {
        check_box(self.min, self.max, label)?;
        let flows = is_in_range(&self.velocity) && self.velocity != [0.0; 3];
        ensure!(flows, "{label} needs a velocity that is not zero, within {MAX_COORDINATE} m/s");
        Ok(())
    }
}

impl Outlet {
    /// What messages call the outlet with this index.
    pub fn label(index: usize) -> String {
        format!("outlet {}", index + 1)
    }

    pub(super) fn check(&self, label: &str) -> Result<()> {
        check_box(self.min, self.max, label)?;
        let is_within = |level: f64| level == 0.0 || (self.min[1] < level && level <= self.max[1]);
        ensure!(self.level.is_none_or(is_within), "{label} needs a level between its bottom and its top, or 0");
        Ok(())
    }
}

impl Waves {
    pub(super) fn check(&self) -> Result<()> {
        let sizes = [self.height, self.period];
        ensure!(
            sizes.into_iter().all(is_positive) && is_in_range(&sizes),
            "the waves need a height and a period above 0"
        );
        let is_length = |length: f64| (0.0..=MAX_COORDINATE).contains(&length);
        ensure!(self.beach.is_none_or(is_length), "the waves need a beach of 0 to {MAX_COORDINATE} m");
        Ok(())
    }
}

/// Fails unless the corners are those of a box or of a rectangle.
fn check_box(min: [f64; 3], max: [f64; 3], label: &str) -> Result<()> {
    let is_ordered = (0..3).all(|axis| min[axis] <= max[axis]);
    let flat_axes = (0..3).filter(|&axis| min[axis] == max[axis]).count();
    ensure!(
        is_in_range(&min) && is_in_range(&max) && is_ordered && flat_axes <= 1,
        "{label} needs min < max on each axis, or min = max on one, within {MAX_COORDINATE} m"
    );
    Ok(())
}
