//! The grid of rings that densities and fields live on, and how it is stretched to a nucleus.
//!
//! The grid is in units of the oscillator's lengths, so one grid serves every nucleus and every shape. It covers only
//! z > 0, since a nucleus is symmetric under reflection.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use glam::DVec2;

use super::oscillator::{Node, gauss_hermite, gauss_laguerre};
use crate::sims::nuclei::functional::LocalDensities;

/// The number of radii is a multiple of this, so that they fill whole SIMD registers.
pub const RADII_PER_CHUNK: usize = 8;
/// The basis is stretched by at most this factor either way. Only a solve that diverges gets that far.
pub const MAX_STRETCH: f64 = 2.0;

pub struct Grid {
    pub heights: Vec<Node>,
    pub radii: Vec<Node>,
    /// Every ring, height after height.
    pub rings: Vec<Ring>,
}

/// A point of the grid, which stands for a ring round the axis and for its mirror image.
#[derive(Clone, Copy)]
pub struct Ring {
    /// The squares of the height and of the radius.
    pub squares: DVec2,
    pub volume: f64,
}

impl Grid {
    /// The grid for a basis of so many `shells`.
    pub fn new(shells: usize) -> Result<Self> {
        /// With this many more nodes than shells, the binding of 238U is within 0.02 MeV of that on a fine grid.
        const EXTRA_NODES: usize = 4;
        const MIN_NODES: usize = 16;
        let count = (shells + EXTRA_NODES).max(MIN_NODES);
        let heights = gauss_hermite(count)?;
        let radii = gauss_laguerre(count.next_multiple_of(RADII_PER_CHUNK))?;
        let ring = |height: &Node, radius: &Node| Ring {
            squares: DVec2::new(height.position, radius.position).powf(2.0),
            volume: TAU * height.weight * radius.weight,
        };
        let rings = heights.iter().flat_map(|height| radii.iter().map(|radius| ring(height, radius))).collect();
        Ok(Self { heights, radii, rings })
    }

    /// The integrals of z² and of r² over the `sites` of one species or of both, in the grid's units.
    pub fn second_moments(&self, sites: &[LocalDensities]) -> DVec2 {
        let moments = |(site, ring): (&LocalDensities, &Ring)| ring.volume * site.floored().density * ring.squares;
        sites.iter().zip(self.rings.iter().cycle()).map(moments).sum()
    }
}

/// The oscillator's lengths in fm, which are the grid's units.
#[derive(Clone, Copy)]
pub struct Lengths {
    /// Along the axis.
    pub along: f64,
    /// At right angles to the axis.
    pub across: f64,
}

impl Lengths {
    /// The lengths whose ratio is `stretch`, with the volume of a spherical oscillator of this `length`.
    pub fn new(length: f64, stretch: f64) -> Self {
        let across = length / libm::cbrt(stretch);
        Self { along: stretch * across, across }
    }

    /// The volume of the grid's unit, in fm³.
    pub fn volume(self) -> f64 {
        self.along * self.across * self.across
    }

    /// The squares of the lengths, along and across.
    pub fn squares(self) -> DVec2 {
        DVec2::new(self.along * self.along, self.across * self.across)
    }
}

/// The ratio of a body's extent along the axis to that across it, from its integrals of z² and r².
pub fn axis_ratio(moments: DVec2) -> f64 {
    (2.0 * moments.x / moments.y).sqrt()
}

/// The quadrupole moment Q20 of a body, from its integrals of z² and r².
pub fn quadrupole_moment(moments: DVec2) -> f64 {
    2.0 * moments.x - moments.y
}

/// The deformation beta2 of a body, from its integrals of z² and r².
pub fn deformation(moments: DVec2) -> f64 {
    (PI / 5.0).sqrt() * quadrupole_moment(moments) / moments.element_sum()
}

/// The integrals of z² and r² of a body with the deformation `beta2`, up to a common factor.
pub fn moments_of_deformation(beta2: f64) -> DVec2 {
    let relative_moment = beta2 / (PI / 5.0).sqrt();
    DVec2::new(1.0 + relative_moment, 2.0 - relative_moment)
}
