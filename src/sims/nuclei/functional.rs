//! Skyrme's energy density functional, and the mean fields that are its derivatives. Coulomb exchange is in Slater's
//! approximation.
//! `docs/nuclei.md` has the equations, and `nuclei/fields.wgsl` and `energy.wgsl` do the same on the GPU.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::basis::{GRID_POINTS, GRID_SPACING, radius_of};
use super::model::Model;
use super::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};

/// The square of the elementary charge, in MeV fm.
pub const CHARGE_SQUARED: f64 = 1.439978;
/// Mixing can overshoot to a density below zero, so no density counts as less than this.
pub const MIN_DENSITY: f64 = 1e-20;
/// The names of the terms of the energy, apart from pairing.
pub const ENERGY_TERMS: [&str; 8] =
    ["kinetic", "t0", "t3", "effective_mass", "surface", "spin_orbit", "coulomb", "exchange"];

/// The densities at one site, which is one species at one grid point.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct LocalDensities {
    /// The particle density rho.
    pub density: f64,
    /// The radial derivative of rho.
    pub derivative: f64,
    /// The kinetic density tau.
    pub kinetic: f64,
    /// The spin-orbit density J.
    pub spin_orbit: f64,
}

/// All the densities of one nucleus.
pub type Densities = [[LocalDensities; GRID_POINTS]; SPECIES_COUNT];

/// The coefficients of the single-particle Hamiltonian, for one species at one grid point.
#[derive(Clone, Copy)]
pub struct MeanField {
    /// M: hbar squared over twice the effective mass.
    pub inertia: f64,
    /// U: the central potential.
    pub central: f64,
    /// G: multiplies the radial derivative of a product of two orbitals.
    pub gradient: f64,
    /// S: multiplies `kappa / r`.
    pub spin_orbit: f64,
}

/// What the mean fields and the energy both need at one grid point.
struct PointValues {
    species: [LocalDensities; SPECIES_COUNT],
    total: LocalDensities,
    /// The total density to the power alpha.
    density_to_alpha: f64,
    /// The electrostatic potential of the protons, in MeV.
    coulomb_direct: f64,
    /// Slater's exchange potential, in MeV.
    coulomb_exchange: f64,
}

impl PointValues {
    fn sum_over_species(&self, product: impl Fn(&LocalDensities) -> f64) -> f64 {
        self.species.iter().map(product).sum()
    }
}

/// The densities that the first iteration starts from: a Fermi shape, with the kinetic density of a Fermi gas.
pub fn initial_densities(nuclide: &Nuclide) -> Densities {
    /// The thickness of the surface, in fm.
    const DIFFUSENESS: f64 = 0.55;
    let edge = nuclide.rough_radius();
    let shape: [f64; GRID_POINTS] =
        std::array::from_fn(|point| 1.0 / (1.0 + libm::exp((radius_of(point) - edge) / DIFFUSENESS)));
    let volume: f64 = (0..GRID_POINTS).map(|point| cell_volume(point) * shape[point]).sum();
    nuclide.counts.map(|count| {
        shape.map(|fraction| {
            let density = f64::from(count) * fraction / volume;
            LocalDensities {
                density,
                derivative: -density * (1.0 - fraction) / DIFFUSENESS,
                kinetic: 0.6 * libm::cbrt(3.0 * PI * PI * density).powi(2) * density,
                spin_orbit: 0.0,
            }
        })
    })
}

/// The volume of a grid point's spherical shell, by the midpoint rule.
fn cell_volume(point: usize) -> f64 {
    4.0 * PI * radius_of(point).powi(2) * GRID_SPACING
}

fn point_values(densities: &Densities, model: &Model) -> [PointValues; GRID_POINTS] {
    let floored = |species: usize, point: usize| {
        let site = densities[species][point];
        LocalDensities { density: site.density.max(MIN_DENSITY), ..site }
    };

    // The Coulomb potential needs two running sums: of rho r² inside the point, and of rho r from it outwards.
    let density_times_radius = |point| floored(PROTONS, point).density * radius_of(point);
    let mut inner = 0.0;
    let mut outer: f64 = (0..GRID_POINTS).map(density_times_radius).sum();
    std::array::from_fn(|point| {
        let species @ [neutrons, protons] = [NEUTRONS, PROTONS].map(|species| floored(species, point));
        // The midpoint rule misses this much at the kink within the point's own cell.
        let own_cell = GRID_SPACING * protons.density / 12.0;
        let coulomb_direct = 4.0 * PI * CHARGE_SQUARED * GRID_SPACING * (inner / radius_of(point) + outer - own_cell);
        inner += density_times_radius(point) * radius_of(point);
        outer -= density_times_radius(point);

        let total = LocalDensities {
            density: neutrons.density + protons.density,
            derivative: neutrons.derivative + protons.derivative,
            kinetic: neutrons.kinetic + protons.kinetic,
            spin_orbit: neutrons.spin_orbit + protons.spin_orbit,
        };
        let coulomb_exchange = -CHARGE_SQUARED * libm::cbrt(3.0 / PI * protons.density);
        PointValues {
            species,
            total,
            density_to_alpha: libm::pow(total.density, model.alpha),
            coulomb_direct,
            coulomb_exchange,
        }
    })
}

/// The mean field that each species moves in, at each grid point.
pub fn mean_fields(
    densities: &Densities,
    nuclide: &Nuclide,
    model: &Model,
) -> [[MeanField; GRID_POINTS]; SPECIES_COUNT] {
    let Model { b, b_prime, alpha, half_w0, .. } = *model;
    let points = point_values(densities, model);
    [NEUTRONS, PROTONS].map(|species| {
        points.each_ref().map(|here| {
            let total = here.total;
            let own = here.species[species];
            let squares = here.sum_over_species(|site| site.density.powi(2));
            let t0 = b[0] * total.density - b_prime[0] * own.density;
            let t3 = b[3] * (alpha + 2.0) * total.density
                - b_prime[3] * (2.0 * own.density + alpha * squares / total.density);
            let coulomb = if species == PROTONS { here.coulomb_direct + here.coulomb_exchange } else { 0.0 };
            MeanField {
                inertia: nuclide.kinetic_coefficient() + b[1] * total.density - b_prime[1] * own.density,
                central: t0 + b[1] * total.kinetic - b_prime[1] * own.kinetic
                    + here.density_to_alpha * t3 / 3.0
                    + coulomb,
                gradient: b[2] * total.derivative - b_prime[2] * own.derivative
                    + half_w0 * (total.spin_orbit + own.spin_orbit),
                spin_orbit: half_w0 * (total.derivative + own.derivative),
            }
        })
    })
}

/// The terms of the energy in MeV, in the order of [`ENERGY_TERMS`].
pub fn energy_terms(densities: &Densities, nuclide: &Nuclide, model: &Model) -> [f64; ENERGY_TERMS.len()] {
    let Model { b, b_prime, half_w0, .. } = *model;
    let mut sums = [0.0; ENERGY_TERMS.len()];
    for (point, here) in point_values(densities, model).iter().enumerate() {
        let LocalDensities { density, derivative, kinetic, spin_orbit } = here.total;
        let squares = here.sum_over_species(|site| site.density.powi(2));
        let protons = here.species[PROTONS].density;
        let terms = [
            nuclide.kinetic_coefficient() * kinetic,
            (b[0] * density * density - b_prime[0] * squares) / 2.0,
            here.density_to_alpha * (b[3] * density * density - b_prime[3] * squares) / 3.0,
            b[1] * density * kinetic - b_prime[1] * here.sum_over_species(|site| site.density * site.kinetic),
            (b[2] * derivative * derivative - b_prime[2] * here.sum_over_species(|site| site.derivative.powi(2))) / 2.0,
            half_w0 * (spin_orbit * derivative + here.sum_over_species(|site| site.spin_orbit * site.derivative)),
            here.coulomb_direct * protons / 2.0,
            0.75 * here.coulomb_exchange * protons,
        ];
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += cell_volume(point) * term;
        }
    }
    sums
}

/// Each species' root mean square radius, in fm.
pub fn radii(densities: &Densities, nuclide: &Nuclide) -> [f64; SPECIES_COUNT] {
    [NEUTRONS, PROTONS].map(|species| {
        let moment = |point| cell_volume(point) * radius_of(point).powi(2) * densities[species][point].density;
        ((0..GRID_POINTS).map(moment).sum::<f64>() / f64::from(nuclide.counts[species])).sqrt()
    })
}
