//! A scene file's `[layout]`: the blocks of water, obstacles and probes that it places in the tank.
//!
//! Positions are in metres from the tank's low corner, with y up.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::Vec3;
use serde::Deserialize;

use crate::model::{Choice, Scene};

pub const MAX_PROBES: usize = 8;
/// No number in a layout is larger than this.
const MAX_COORDINATE: f64 = 1000.0;
/// No side of a block of water is shorter than this, in metres.
const MIN_BLOCK_SIDE: f64 = 1e-3;
/// The columns that every water series has, whose names a probe may not take.
const RESERVED_NAMES: [&str; 4] = ["time", "front", "energy", "compression"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Layout {
    /// If there are no blocks, the parameters give one against the back wall.
    pub water: Vec<Block>,
    pub obstacles: Vec<Obstacle>,
    pub probes: Vec<Probe>,
}

/// A box of water, given by two opposite corners in metres.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub min: [f64; 3],
    pub max: [f64; 3],
}

/// An obstacle has either a `shape` or a `file`, and never both.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    /// The name of a built-in shape.
    pub shape: Option<String>,
    /// The path of a mesh file.
    pub file: Option<PathBuf>,
    /// The middle of the obstacle's base, after rotation.
    pub position: [f64; 3],
    pub size: Size,
    /// Degrees about x, y and z; applied in the order z, x, y.
    #[serde(default)]
    pub rotation: [f64; 3],
    #[serde(default)]
    pub body: Body,
}

/// What a mesh stands for.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    /// Each connected part is a shell if it has an opening, and otherwise a solid.
    #[default]
    Auto,
    /// All that the surface encloses.
    Solid,
    /// Only the surface, as for a cup or a pipe.
    Shell,
}

impl Choice for Body {
    const VARIANTS: &'static [Self] = &[Self::Auto, Self::Solid, Self::Shell];
    const NAMES: &'static [&'static str] = &["auto", "solid", "shell"];
}

/// An obstacle's size in metres, before rotation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "size must be the longest side, or a list of all three sides")]
pub enum Size {
    LongestSide(f64),
    Sides([f64; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProbeKind {
    Height,
    Pressure,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The name of the probe's series.
    pub name: String,
    pub kind: ProbeKind,
    /// The probe's position in metres. A height probe ignores y.
    pub position: [f64; 3],
}

impl Probe {
    /// The probe's position in the precision of the particles.
    pub fn point(&self) -> Vec3 {
        Vec3::from_array(self.position.map(|coordinate| coordinate as f32))
    }
}

impl Layout {
    /// Reads the scene's layout, and fails on the first mistake in it.
    pub fn read(scene: &Scene) -> Result<Self> {
        let layout: Self = scene.read_layout()?;
        layout.check_water(&scene.name)?;
        layout.check_obstacles(&scene.name)?;
        layout.check_probes(&scene.name)?;
        Ok(layout)
    }

    fn check_water(&self, scene_name: &str) -> Result<()> {
        for (Block { min, max }, number) in self.water.iter().zip(1..) {
            let is_ordered = (0..3).all(|axis| 0.0 <= min[axis] && min[axis] + MIN_BLOCK_SIDE <= max[axis]);
            ensure!(
                is_in_range(*max) && is_ordered,
                "{scene_name}: water block {number} needs 0 <= min < max <= {MAX_COORDINATE} m on each axis"
            );
        }
        Ok(())
    }

    fn check_obstacles(&self, scene_name: &str) -> Result<()> {
        for (obstacle, number) in self.obstacles.iter().zip(1..) {
            ensure!(
                obstacle.shape.is_some() != obstacle.file.is_some(),
                "{scene_name}: obstacle {number} needs either a shape or a file"
            );
            let sides = match obstacle.size {
                Size::LongestSide(side) => [side; 3],
                Size::Sides(sides) => sides,
            };
            let has_volume = sides.iter().all(|side| *side > 0.0);
            ensure!(
                has_volume && [sides, obstacle.position, obstacle.rotation].into_iter().all(is_in_range),
                "{scene_name}: obstacle {number} needs a size above 0, and no number beyond {MAX_COORDINATE}"
            );
        }
        Ok(())
    }

    fn check_probes(&self, scene_name: &str) -> Result<()> {
        ensure!(self.probes.len() <= MAX_PROBES, "{scene_name}: a scene has at most {MAX_PROBES} probes");
        let mut taken_names = RESERVED_NAMES.to_vec();
        for Probe { name, position, .. } in &self.probes {
            let is_identifier = name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
            ensure!(
                is_identifier && !taken_names.contains(&name.as_str()),
                "{scene_name}: the probe name \"{name}\" must be new, and be a letter followed by letters, digits, _ or ."
            );
            ensure!(
                is_in_range(*position),
                "{scene_name}: the probe {name} needs a position within {MAX_COORDINATE} m"
            );
            taken_names.push(name);
        }
        Ok(())
    }
}

/// Whether no number is beyond [`MAX_COORDINATE`] or NaN.
fn is_in_range(numbers: [f64; 3]) -> bool {
    numbers.iter().all(|number| number.abs() <= MAX_COORDINATE)
}
