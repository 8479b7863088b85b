//! One nucleus to be solved from one starting shape, and the densities that an iteration changes.

use bytemuck::{Pod, Zeroable};
use glam::DVec4;

use super::grid::{Grid, Lengths, MAX_STRETCH, axis_ratio, moments_of_deformation};
use super::pairing::PairingForce;
use crate::sims::nuclei::functional::{DIFFUSENESS, LocalDensities};
use crate::sims::nuclei::nuclide::{HBAR_SQUARED_OVER_2M, NEUTRONS, Nuclide, SPECIES_COUNT};

/// Without pairing, a descent can circle between two sets of occupied levels. After so many iterations it gives way to
/// Broyden's method alone, which often settles on one.
pub const MAX_UNPAIRED_DESCENT: usize = 60;

/// All fields are reals, so that the struct can be sent to the GPU in either precision. A switch is 0 or 1.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Problem {
    /// The numbers of neutrons and of protons.
    pub counts: [f64; SPECIES_COUNT],
    pub pairing_forces: [PairingForce; SPECIES_COUNT],
    pub kinetic_coefficient: f64,
    /// The oscillator's length in fm, before it is stretched.
    pub oscillator_length: f64,
    /// The radius in fm of the starting shape, before it is stretched.
    pub start_radius: f64,
    /// The beta2 of the starting shape.
    pub start_deformation: f64,
    /// Whether the nucleus is held at `start_deformation`.
    pub is_constrained: f64,
    /// Whether the basis follows the shape, rather than staying spherical.
    pub stretches_basis: f64,
}

/// The length in fm of the spherical oscillator for a nucleus, as HFBTHO chooses it.
pub fn oscillator_length(nuclide: &Nuclide) -> f64 {
    /// The oscillator's quantum is this many MeV over the cube root of the mass number.
    const QUANTUM: f64 = 1.2 * 41.0;
    (2.0 * HBAR_SQUARED_OVER_2M * libm::cbrt(nuclide.mass_number().into()) / QUANTUM).sqrt()
}

impl Problem {
    /// Whether the mixing of this `iteration` must go downhill. A constrained shape is no minimum, and a sphere need
    /// not be one.
    pub fn descends(&self, iteration: usize) -> bool {
        let has_pairing = self.pairing_forces[NEUTRONS].strength > 0.0;
        self.is_constrained == 0.0 && self.start_deformation != 0.0 && (has_pairing || iteration < MAX_UNPAIRED_DESCENT)
    }

    /// The oscillator's lengths for these `densities`.
    ///
    /// A truncated basis does best where the ratio of its lengths is the root of the nucleus's own ratio of axes. The
    /// nucleus then has that same ratio in the grid's units, so the densities alone say how the basis is stretched.
    pub fn lengths(&self, grid: &Grid, densities: &Densities) -> Lengths {
        let stretch = if self.stretches_basis == 0.0 {
            1.0
        } else {
            axis_ratio(grid.second_moments(densities.of_both())).clamp(1.0 / MAX_STRETCH, MAX_STRETCH)
        };
        Lengths::new(self.oscillator_length, stretch)
    }

    /// The densities that the first iteration starts from: a sphere with a Fermi profile, stretched at the same volume.
    pub fn initial_densities(&self, grid: &Grid) -> Densities {
        let ratio = axis_ratio(moments_of_deformation(self.start_deformation));
        let ratio_on_grid = if self.stretches_basis == 0.0 { ratio } else { ratio.sqrt() };
        let to_sphere = Lengths::new(self.oscillator_length, 1.0 / ratio_on_grid);
        let radii = grid.rings.iter().map(|ring| ring.squares.dot(to_sphere.squares()).sqrt());
        let fermi = |radius: f64| 1.0 / (1.0 + libm::exp((radius - self.start_radius) / DIFFUSENESS));
        let volume: f64 = grid.rings.iter().zip(radii.clone()).map(|(ring, radius)| ring.volume * fermi(radius)).sum();

        let site = |count: f64, radius: f64| {
            let fraction = fermi(radius);
            let density = count * fraction / (volume * to_sphere.volume());
            let derivative = -density * (1.0 - fraction) / DIFFUSENESS;
            LocalDensities::of_fermi_gas(density, derivative * (2.0 / radius + (2.0 * fraction - 1.0) / DIFFUSENESS))
        };
        let sites = self.counts.into_iter().flat_map(|count| radii.clone().map(move |radius| site(count, radius)));
        Densities::new(sites)
    }
}

/// All that is mixed from one iteration to the next: a site for each species and ring, and then one more, whose first
/// number is the multiplier of the constraint.
#[derive(Clone)]
pub struct Densities(pub Vec<DVec4>);

impl Densities {
    /// The number of sites, with the multiplier's.
    pub fn site_count(grid: &Grid) -> usize {
        SPECIES_COUNT * grid.rings.len() + 1
    }

    /// `sites` are the neutrons' and then the protons'. The multiplier is zero.
    pub fn new(sites: impl IntoIterator<Item = LocalDensities>) -> Self {
        Self(sites.into_iter().map(bytemuck::cast).chain([DVec4::ZERO]).collect())
    }

    /// The densities of several slots, from all their `sites`.
    pub fn of_slots(sites: &[DVec4], grid: &Grid) -> Vec<Self> {
        sites.chunks_exact(Self::site_count(grid)).map(|sites| Self(sites.to_vec())).collect()
    }

    /// All sites. The multiplier stands as the last one's density.
    pub fn with_multiplier(&self) -> &[LocalDensities] {
        bytemuck::cast_slice(&self.0)
    }

    /// The sites of the neutrons, and then those of the protons.
    pub fn of_both(&self) -> &[LocalDensities] {
        bytemuck::cast_slice(&self.0[..self.0.len() - 1])
    }

    /// The sites of one species.
    pub fn of(&self, species: usize) -> &[LocalDensities] {
        let rings = self.0.len() / SPECIES_COUNT;
        &self.of_both()[species * rings..][..rings]
    }

    /// The strength of the field that holds a constrained shape, as the beta2 that it would give a free oscillator.
    pub fn multiplier(&self) -> f64 {
        self.0[self.0.len() - 1].x
    }

    pub fn set_multiplier(&mut self, multiplier: f64) {
        let last = self.0.len() - 1;
        self.0[last].x = multiplier;
    }
}
