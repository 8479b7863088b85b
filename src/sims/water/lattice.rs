//! The cubic lattice on which the water starts and boundary particles stand.
//!
//! A site is one cube of the lattice, with a particle at its centre. The tank and the water are rounded to whole sites.

use glam::{DVec3, UVec3, Vec3, dvec3};

use super::layout::Layout;
use super::params::{TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH, WATER_HEIGHT, WATER_LENGTH};
use crate::model::Scene;
use crate::numerics::grid::Grid;
use crate::numerics::wendland::SMOOTHING;

/// The tank spans at least this many spacings, so that no particle is within reach of two opposite walls.
const MIN_SITES_ACROSS: f64 = 6.0;
/// Covers the working copies and neighbour lists of two steppers, a frame and two snapshots.
const BYTES_PER_PARTICLE: f64 = 750.0;
/// Covers a word for each of two steppers and for the obstacles.
const BYTES_PER_CELL: f64 = 12.0;

/// The tank and the water as the scene gives them, in metres.
pub struct Dimensions {
    /// The tank's size, grown where needed to hold all the water.
    pub tank_size: DVec3,
    /// The low and high corners of each block of water.
    pub blocks: Vec<[DVec3; 2]>,
}

impl Dimensions {
    pub fn new(scene: &Scene, layout: &Layout) -> Self {
        let params = &scene.params;
        let mut blocks: Vec<_> =
            layout.water.iter().map(|block| [block.min, block.max].map(DVec3::from_array)).collect();
        if blocks.is_empty() {
            blocks
                .push([DVec3::ZERO, dvec3(params.get(WATER_LENGTH), params.get(WATER_HEIGHT), params.get(TANK_WIDTH))]);
        }
        let requested = dvec3(params.get(TANK_LENGTH), params.get(TANK_HEIGHT), params.get(TANK_WIDTH));
        let tank_size = blocks.iter().fold(requested, |size, [_, high]| size.max(*high));
        Self { tank_size, blocks }
    }
}

/// The tank and the water, measured in whole sites. Counts are floats, so that a huge scene cannot overflow them.
#[derive(Clone, Debug)]
pub struct Lattice {
    /// The side of a site, in metres.
    pub spacing: f64,
    /// The number of sites along each axis of the tank.
    pub tank_sites: DVec3,
    /// The first site of each block of water, and the site past its last.
    pub blocks: Vec<[DVec3; 2]>,
}

impl Lattice {
    pub fn new(scene: &Scene, layout: &Layout) -> Self {
        Self::fitting(&Dimensions::new(scene, layout), scene.size)
    }

    /// The lattice that gives the water about `particle_count` sites, and the tank's width a whole number of them.
    pub fn fitting(Dimensions { tank_size, blocks }: &Dimensions, particle_count: u64) -> Self {
        let volume: f64 = blocks.iter().map(|[low, high]| (high - low).element_product()).sum();
        let ideal_spacing = libm::cbrt(volume / particle_count as f64);
        let spacing = tank_size.z / (tank_size.z / ideal_spacing).round().max(MIN_SITES_ACROSS);

        let tank_sites = (tank_size / spacing).round().max(DVec3::splat(MIN_SITES_ACROSS));
        let in_sites = |[low, high]: [DVec3; 2]| {
            let first = (low / spacing).round().min(tank_sites - 1.0);
            [first, (high / spacing).round().max(first + 1.0)]
        };
        Self { spacing, tank_sites, blocks: blocks.iter().copied().map(in_sites).collect() }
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

    /// The grid of the neighbour search, whose radius is the kernel's support.
    pub fn neighbour_grid(&self) -> Grid {
        Grid::new(self.tank_size(), 2.0 * SMOOTHING * self.spacing as f32)
    }

    /// Each site of the water once, with the height in metres of the surface above it.
    pub fn water_sites(&self) -> impl Iterator<Item = (UVec3, f32)> {
        self.blocks.iter().enumerate().flat_map(move |(index, &[first, end])| {
            let earlier_blocks = &self.blocks[..index];
            let is_new = move |site: &UVec3| !earlier_blocks.iter().any(|block| contains(block, site.as_dvec3()));
            sites_in_box(first.as_uvec3(), end.as_uvec3())
                .filter(is_new)
                .map(move |site| (site, (self.surface_above(site.as_dvec3()) * self.spacing) as f32))
        })
    }

    /// The first dry layer above `site`. Blocks that stand on each other are one column of water.
    fn surface_above(&self, mut site: DVec3) -> f64 {
        while let Some([_, end]) = self.blocks.iter().find(|block| contains(block, site)) {
            site.y = end.y;
        }
        site.y
    }

    /// An upper bound on the number of particles: it ignores obstacles, and counts a site twice where blocks overlap.
    pub fn max_particle_count(&self) -> f64 {
        self.blocks.iter().map(|[first, end]| (end - first).element_product()).sum()
    }

    /// The number of cells in the grid of the neighbour search.
    pub fn cell_count(&self) -> f64 {
        Grid::cells_needed(self.tank_sites.as_vec3(), 2.0 * SMOOTHING)
    }

    /// An estimate of the memory that a run on this lattice takes.
    pub fn bytes_needed(&self) -> f64 {
        self.max_particle_count() * BYTES_PER_PARTICLE + self.cell_count() * BYTES_PER_CELL
    }
}

fn contains([first, end]: &[DVec3; 2], site: DVec3) -> bool {
    site.cmpge(*first).all() && site.cmplt(*end).all()
}

/// The sites from `first` up to but not including `end`, with x fastest and y slowest.
pub fn sites_in_box(first: UVec3, end: UVec3) -> impl Iterator<Item = UVec3> {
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
            tank_sites: DVec3::splat(9.0),
            blocks: vec![block(0.0, 1.0), block(1.0, 2.0), block(3.0, 4.0)],
        };
        assert_eq!(lattice.water_sites().map(|(_, surface)| surface).collect::<Vec<_>>(), [1.0, 1.0, 2.0]);
    }
}
