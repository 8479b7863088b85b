//! The cubic lattice on which the water starts and boundary particles stand.
//!
//! A site is one cube of the lattice, with a particle at its centre. The tank and the water are rounded to whole sites.

use glam::{DVec3, UVec3, Vec3, dvec3};

use super::filling::WaterShape;
use super::layout::{Fill, Layout, Water};
use super::params::{SPACING, TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH, WATER_HEIGHT, WATER_LENGTH};
use crate::model::{Param, Params, Scene, Value, format_rough_count};
use crate::numerics::grid::Grid;
use crate::numerics::wendland::SMOOTHING;

/// The tank spans at least this many spacings, so that no particle is within reach of two opposite walls.
const MIN_SITES_ACROSS: f64 = 6.0;
/// The smoothing length in spacings of a tank with a wave maker. With the usual one, the errors of the kernel's
/// gradient take 15% of a wave's height in each wavelength, at any spacing.
const WAVE_SMOOTHING: f32 = 1.5;
/// The size of a tank that starts empty counts the particles that fill this fraction of it.
const EMPTY_TANK_FRACTION: f64 = 0.25;
/// Covers the working copies and neighbour lists of two steppers, a frame and two snapshots.
const BYTES_PER_PARTICLE: f64 = 750.0;
/// Covers a word for each of two steppers and for the obstacles.
const BYTES_PER_CELL: f64 = 12.0;
/// What finding the water's surface for an export takes, however few the particles.
const BYTES_FOR_SURFACE: f64 = 8e6;

/// How a scene says how fine its lattice is.
#[derive(Clone, Copy)]
pub enum Resolution {
    /// The water has about this many sites, and the tank's width a whole number of them.
    Size(u64),
    /// The side of a site, in metres.
    Spacing(f64),
}

impl Resolution {
    pub fn of(scene: &Scene) -> Self {
        scene.params.get(SPACING).map_or(Self::Size(scene.size), Self::Spacing)
    }

    /// About this resolution with its spacing divided by `factor`, as a round number that a user can type.
    pub fn refined(self, factor: f64) -> Self {
        match self {
            Self::Size(size) => {
                let rounded = format_rough_count(size as f64 * factor.powi(3));
                Self::Size(rounded.replace(',', "").parse().unwrap_or(u64::MAX))
            }
            Self::Spacing(spacing) => Self::Spacing(format!("{:.1e}", spacing / factor).parse().unwrap_or(spacing)),
        }
    }

    /// What a user does for fewer particles, in words.
    pub fn advice_to_coarsen(self) -> &'static str {
        match self {
            Self::Size(_) => "lower the size",
            Self::Spacing(_) => "raise the spacing",
        }
    }
}

impl std::fmt::Display for Resolution {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Size(size) => write!(formatter, "a size of {size}"),
            Self::Spacing(spacing) => write!(formatter, "a spacing of {spacing}"),
        }
    }
}

/// The tank and the water as the scene gives them, in metres.
pub struct Dimensions {
    /// The tank's size, grown where needed to hold all the water.
    pub tank_size: DVec3,
    /// The low and high corners of the box round each entry of water.
    pub blocks: Vec<[DVec3; 2]>,
    /// The volume that the scene's size counts the particles of, in m³. It ignores obstacles.
    volume: f64,
    /// The smoothing length, in spacings.
    smoothing: f32,
}

impl Dimensions {
    /// `shapes` has those entries of water that are meshes. One that is missing counts as no water.
    pub fn new(scene: &Scene, layout: &Layout, shapes: &[WaterShape]) -> Self {
        let params = &scene.params;
        let mut shapes = shapes.iter();
        let mut blocks = Vec::new();
        let mut volume = 0.0;
        let mut levels = Vec::new();
        for fill in layout.water.iter().filter_map(Water::fill) {
            let block = match fill {
                Fill::Block { min, max } => [min, max].map(DVec3::from_array),
                Fill::Level { level, .. } => {
                    levels.push(blocks.len());
                    [DVec3::ZERO, level * DVec3::Y]
                }
                Fill::Mesh(_) => {
                    let Some(shape) = shapes.next() else { continue };
                    blocks.push(shape.mesh.bounding_box().map(|corner| corner.max(DVec3::ZERO)));
                    volume += shape.volume;
                    continue;
                }
            };
            blocks.push(block);
            volume += (block[1] - block[0]).element_product();
        }
        if has_default_block(params, layout) {
            let corner = dvec3(params.get(WATER_LENGTH), params.get(WATER_HEIGHT), params.get(TANK_WIDTH));
            blocks.push([DVec3::ZERO, corner]);
            volume = corner.element_product();
        }

        let requested = dvec3(params.get(TANK_LENGTH), params.get(TANK_HEIGHT), params.get(TANK_WIDTH));
        let tank_size = blocks.iter().fold(requested, |size, [_, high]| size.max(*high));
        for index in levels {
            let [_, high] = &mut blocks[index];
            *high = tank_size.with_y(high.y);
            volume += high.element_product();
        }
        if blocks.is_empty() {
            volume = EMPTY_TANK_FRACTION * tank_size.element_product();
        }
        let smoothing = if layout.waves.is_some() { WAVE_SMOOTHING } else { SMOOTHING };
        Self { tank_size, blocks, volume, smoothing }
    }
}

/// Whether the parameters place a block of water. A tank with inlets starts empty unless they have been changed.
pub fn has_default_block(params: &Params, layout: &Layout) -> bool {
    let is_changed = |param: Param<f64>| Value::Real(params.get(param)) != param.spec.default;
    layout.water.is_empty() && (layout.inlets.is_empty() || is_changed(WATER_LENGTH) || is_changed(WATER_HEIGHT))
}

/// The tank and the water, measured in whole sites. Counts are floats, so that a huge scene cannot overflow them.
#[derive(Clone, Debug)]
pub struct Lattice {
    /// The side of a site, in metres.
    pub spacing: f64,
    /// The smoothing length, in spacings.
    pub smoothing: f32,
    /// The number of sites along each axis of the tank.
    pub tank_sites: DVec3,
    /// The first site of each block of water, and the site past its last.
    pub blocks: Vec<[DVec3; 2]>,
}

impl Lattice {
    pub fn fitting(Dimensions { tank_size, blocks, volume, smoothing }: &Dimensions, resolution: Resolution) -> Self {
        let spacing = match resolution {
            Resolution::Spacing(spacing) => spacing,
            Resolution::Size(particle_count) => {
                let ideal_spacing = libm::cbrt(volume / particle_count as f64);
                tank_size.z / (tank_size.z / ideal_spacing).round().max(MIN_SITES_ACROSS)
            }
        };

        let tank_sites = (tank_size / spacing).round().max(DVec3::splat(MIN_SITES_ACROSS));
        let in_sites = |[low, high]: [DVec3; 2]| {
            let first = (low / spacing).round().min(tank_sites - 1.0);
            [first, (high / spacing).round().max(first + 1.0)]
        };
        Self { spacing, smoothing: *smoothing, tank_sites, blocks: blocks.iter().copied().map(in_sites).collect() }
    }

    /// The tank's size in metres, after rounding.
    pub fn tank_size(&self) -> Vec3 {
        (self.tank_sites * self.spacing).as_vec3()
    }

    /// The high corner of all the water, in metres. Its y is the depth that sets the speed of sound.
    pub fn water_extent(&self) -> Vec3 {
        (self.blocks.iter().fold(DVec3::ZERO, |extent, [_, end]| extent.max(*end)) * self.spacing).as_vec3()
    }

    pub fn centre_of(&self, site: UVec3) -> Vec3 {
        (site.as_vec3() + 0.5) * self.spacing as f32
    }

    /// The tank's site that holds `point`, or the nearest one.
    pub fn site_at(&self, point: Vec3) -> UVec3 {
        (point / self.spacing as f32).as_uvec3().min(self.tank_sites.as_uvec3() - 1)
    }

    /// The grid of the neighbour search, whose radius is the kernel's support.
    pub fn neighbour_grid(&self) -> Grid {
        Grid::new(self.tank_size(), self.support_radius())
    }

    /// How far the kernel reaches, in metres.
    pub fn support_radius(&self) -> f32 {
        2.0 * self.smoothing * self.spacing as f32
    }

    /// The tank's sites between two corners, or up to half a spacing outside them.
    pub fn sites_between(&self, [low, high]: [Vec3; 2]) -> impl Iterator<Item = UVec3> + use<> {
        let spacing = self.spacing as f32;
        sites_in_box((low / spacing).as_uvec3(), (high / spacing + 1.0).as_uvec3().min(self.tank_sites.as_uvec3()))
    }

    /// An upper bound on the number of particles: it ignores obstacles, and counts a site twice where blocks overlap.
    pub fn max_particle_count(&self) -> f64 {
        self.blocks.iter().map(|[first, end]| (end - first).element_product()).sum()
    }

    /// The size of a tank that starts empty.
    pub fn nominal_count(&self) -> usize {
        (EMPTY_TANK_FRACTION * self.tank_sites.element_product()) as usize
    }

    /// The number of cells in the grid of the neighbour search.
    pub fn cell_count(&self) -> f64 {
        Grid::cells_needed(self.tank_sites.as_vec3(), 2.0 * self.smoothing)
    }

    /// An estimate of the memory that a run on this lattice takes with so many particles.
    pub fn bytes_needed(&self, particle_count: f64) -> f64 {
        let relative_neighbours = f64::from(self.smoothing / SMOOTHING).powi(3);
        particle_count * BYTES_PER_PARTICLE * relative_neighbours
            + self.cell_count() * BYTES_PER_CELL
            + BYTES_FOR_SURFACE
    }
}

/// The sites from `first` up to but not including `end`, with x fastest and y slowest.
pub fn sites_in_box(first: UVec3, end: UVec3) -> impl Iterator<Item = UVec3> {
    (first.y..end.y)
        .flat_map(move |y| (first.z..end.z).flat_map(move |z| (first.x..end.x).map(move |x| UVec3::new(x, y, z))))
}
