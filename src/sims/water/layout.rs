//! What a scene file's `[layout]` places in the tank, and the lattice that it is all measured in.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::{DVec3, UVec3, Vec3, dvec3};
use serde::Deserialize;

use super::measure::MOST_PROBES;
use super::params::{TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH, WATER_HEIGHT, WATER_LENGTH};
use crate::model::Scene;
use crate::numerics::grid::Grid;
use crate::numerics::wendland::SMOOTHING;

/// The tank spans at least this many spacings, so that no particle is within reach of two opposite walls.
const FEWEST_ACROSS: f64 = 6.0;
/// No length in a layout is larger, in metres.
const FURTHEST: f64 = 1000.0;
/// The working copies and neighbour lists of a stepper and of a probe, a frame and two snapshots.
const BYTES_PER_PARTICLE: f64 = 750.0;
/// A word for each of a stepper, a probe and the obstacles.
const BYTES_PER_CELL: f64 = 12.0;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Layout {
    /// With none, the parameters give one block against the back wall.
    pub water: Vec<Block>,
    pub obstacles: Vec<Obstacle>,
    pub probes: Vec<Probe>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Two opposite corners, in metres.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub min: [f64; 3],
    pub max: [f64; 3],
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    /// Either a built-in shape or a mesh file.
    pub shape: Option<String>,
    pub file: Option<PathBuf>,
    /// The middle of its base, once turned.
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
    /// Each part is a shell if it has an opening, and otherwise a solid.
    #[default]
    Auto,
    Solid,
    Shell,
}

/// In metres, before it is turned.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "size must be the longest side, or a list of all three sides")]
pub enum Size {
    Longest(f64),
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
    /// The name of its series.
    pub name: String,
    pub kind: ProbeKind,
    /// A height probe ignores y.
    pub position: [f64; 3],
}

impl Layout {
    pub fn of(scene: &Scene) -> Result<Self> {
        let mut layout: Self = scene.read_layout()?;
        let is_near = |point: [f64; 3]| point.iter().all(|value| value.abs() <= FURTHEST);
        for (Block { min, max }, number) in layout.water.iter().zip(1..) {
            let is_block = is_near(*max) && (0..3).all(|axis| 0.0 <= min[axis] && min[axis] + 1e-3 <= max[axis]);
            ensure!(is_block, "{}: water block {number} needs 0 <= min < max <= {FURTHEST} m on each axis", scene.name);
        }
        for (obstacle, number) in layout.obstacles.iter().zip(1..) {
            let sides = match obstacle.size {
                Size::Longest(side) => [side; 3],
                Size::Sides(sides) => sides,
            };
            ensure!(
                obstacle.shape.is_some() != obstacle.file.is_some(),
                "{}: obstacle {number} needs either a shape or a file",
                scene.name
            );
            let is_placed = [sides, obstacle.position, obstacle.rotation].into_iter().all(is_near)
                && sides.iter().all(|side| *side > 0.0);
            ensure!(
                is_placed,
                "{}: obstacle {number} needs a size above 0, and no number beyond {FURTHEST}",
                scene.name
            );
        }
        ensure!(layout.probes.len() <= MOST_PROBES, "{}: a scene has at most {MOST_PROBES} probes", scene.name);
        let mut names = vec!["time", "front", "energy", "compression"];
        for Probe { name, position, .. } in &layout.probes {
            let is_plain = name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
            ensure!(
                is_plain && !names.contains(&name.as_str()),
                "{}: the probe name \"{name}\" must be new, and be a letter followed by letters, digits, _ or .",
                scene.name
            );
            ensure!(is_near(*position), "{}: the probe {name} needs a position within {FURTHEST} m", scene.name);
            names.push(name);
        }
        let tank = Lattice::new(scene, &layout);
        for Probe { name, kind, position } in &layout.probes {
            let place = DVec3::from_array(*position) / tank.spacing;
            let place = if *kind == ProbeKind::Height { place.with_y(0.0) } else { place };
            let is_inside = place.cmpge(DVec3::NEG_ONE).all() && place.cmple(tank.tank + 1.0).all();
            layout
                .warnings
                .extend((!is_inside).then(|| format!("the probe {name} lies outside the tank, so it reads 0")));
        }
        Ok(layout)
    }
}

/// The tank and the water, measured in whole particle spacings.
#[derive(Clone, Debug)]
pub struct Lattice {
    /// Metres.
    pub spacing: f64,
    pub tank: DVec3,
    /// The first site of each block, and the site past its last.
    pub blocks: Vec<[DVec3; 2]>,
}

/// The tank and the water as the scene gives them, in metres.
pub struct Dimensions {
    /// It holds all the water.
    pub tank: DVec3,
    pub blocks: Vec<[DVec3; 2]>,
}

impl Dimensions {
    pub fn new(scene: &Scene, layout: &Layout) -> Self {
        let length = |spec| scene.params.number(spec);
        let mut blocks: Vec<_> =
            layout.water.iter().map(|block| [block.min, block.max].map(DVec3::from_array)).collect();
        if blocks.is_empty() {
            blocks.push([DVec3::ZERO, dvec3(length(&WATER_LENGTH), length(&WATER_HEIGHT), length(&TANK_WIDTH))]);
        }
        let tank = dvec3(length(&TANK_LENGTH), length(&TANK_HEIGHT), length(&TANK_WIDTH));
        Self { tank: blocks.iter().fold(tank, |tank, block| tank.max(block[1])), blocks }
    }
}

impl Lattice {
    pub fn new(scene: &Scene, layout: &Layout) -> Self {
        Self::fitting(&Dimensions::new(scene, layout), scene.size)
    }

    /// With about `size` particles.
    pub fn fitting(Dimensions { tank, blocks }: &Dimensions, size: u64) -> Self {
        let volume: f64 = blocks.iter().map(|[low, high]| (high - low).element_product()).sum();
        let spacing = tank.z / (tank.z / libm::cbrt(volume / size as f64)).round().max(FEWEST_ACROSS);

        let tank = (tank / spacing).round().max(DVec3::splat(FEWEST_ACROSS));
        let in_sites = |[low, high]: [DVec3; 2]| {
            let first = (low / spacing).round().min(tank - 1.0);
            [first, (high / spacing).round().max(first + 1.0)]
        };
        Self { spacing, tank, blocks: blocks.iter().copied().map(in_sites).collect() }
    }

    pub fn tank_size(&self) -> Vec3 {
        (self.tank * self.spacing).as_vec3()
    }

    /// The far corner of all the water, in metres. Its y is the depth that sets the speed of sound.
    pub fn water_reach(&self) -> Vec3 {
        (self.blocks.iter().fold(DVec3::ZERO, |reach, block| reach.max(block[1])) * self.spacing).as_vec3()
    }

    pub fn centre_of(&self, site: UVec3) -> Vec3 {
        (site.as_vec3() + 0.5) * self.spacing as f32
    }

    /// Blocks that stand on each other are one column of water.
    fn surface_above(&self, mut site: DVec3) -> f64 {
        while let Some([_, end]) = self.blocks.iter().find(|block| is_in(site, block)) {
            site.y = end.y;
        }
        site.y
    }

    /// Each site of the water once, with the height of the surface above it.
    pub fn water_sites(&self) -> impl Iterator<Item = (UVec3, f32)> {
        self.blocks.iter().enumerate().flat_map(move |(index, &[first, end])| {
            let is_new = move |site: &UVec3| !self.blocks[..index].iter().any(|block| is_in(site.as_dvec3(), block));
            sites(first.as_uvec3(), end.as_uvec3())
                .filter(is_new)
                .map(move |site| (site, (self.surface_above(site.as_dvec3()) * self.spacing) as f32))
        })
    }

    /// Counts a site twice where blocks overlap.
    pub fn most_particles(&self) -> f64 {
        self.blocks.iter().map(|[first, end]| (end - first).element_product()).sum()
    }

    pub fn cells(&self) -> f64 {
        Grid::cells_needed(self.tank.as_vec3(), 2.0 * SMOOTHING)
    }

    pub fn bytes_needed(&self) -> f64 {
        self.most_particles() * BYTES_PER_PARTICLE + self.cells() * BYTES_PER_CELL
    }
}

fn is_in(site: DVec3, [first, end]: &[DVec3; 2]) -> bool {
    site.cmpge(*first).all() && site.cmplt(*end).all()
}

/// The sites of a box, with x fastest and y slowest.
pub fn sites(first: UVec3, end: UVec3) -> impl Iterator<Item = UVec3> {
    (first.y..end.y)
        .flat_map(move |y| (first.z..end.z).flat_map(move |z| (first.x..end.x).map(move |x| UVec3::new(x, y, z))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacked_blocks_share_one_surface() {
        let block = |bottom: f64, top: f64| [dvec3(0.0, bottom, 0.0), dvec3(1.0, top, 1.0)];
        let lattice = Lattice {
            spacing: 0.5,
            tank: DVec3::splat(9.0),
            blocks: vec![block(0.0, 1.0), block(1.0, 2.0), block(3.0, 4.0)],
        };
        assert_eq!(lattice.water_sites().map(|(_, surface)| surface).collect::<Vec<_>>(), [1.0, 1.0, 2.0]);
    }
}
