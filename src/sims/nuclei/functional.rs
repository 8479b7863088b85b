//! Skyrme's energy density functional at one point, and the mean fields that are its derivatives. Coulomb exchange is
//! in Slater's approximation.
//! `docs/nuclei.md` has the equations, and `nuclei/functional.wgsl` does the same on the GPU.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::model::Model;
use super::nuclide::{PROTONS, SPECIES_COUNT};

/// The square of the elementary charge, in MeV fm.
pub const CHARGE_SQUARED: f64 = 1.439978;
/// Mixing can overshoot to a density below zero, so no density counts as less than this.
pub const MIN_DENSITY: f64 = 1e-20;
/// The thickness in fm of the surface of the Fermi shape that a nucleus starts from.
pub const DIFFUSENESS: f64 = 0.55;
/// The names of the terms of the energy, apart from pairing.
pub const ENERGY_TERMS: [&str; 8] =
    ["kinetic", "t0", "t3", "effective_mass", "surface", "spin_orbit", "coulomb", "exchange"];

/// How a solver holds the two vectors of the functional: the gradient of rho, and the spin-orbit density J.
#[derive(Clone, Copy)]
pub enum VectorForm {
    /// By their radial components, which are their only ones in a sphere.
    Radial,
    /// By their divergences. The terms that hold them are then integrated by parts.
    Divergence,
}

/// The densities at one site, which is one species at one grid point.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct LocalDensities {
    /// The particle density rho.
    pub density: f64,
    /// The gradient of rho, in the solver's [`VectorForm`].
    pub derivative: f64,
    /// The kinetic density tau.
    pub kinetic: f64,
    /// The spin-orbit density J, in the solver's [`VectorForm`].
    pub spin_orbit: f64,
}

impl LocalDensities {
    /// A site with the kinetic density of a Fermi gas, and no spin-orbit density.
    pub fn of_fermi_gas(density: f64, derivative: f64) -> Self {
        let kinetic = 0.6 * libm::cbrt(3.0 * PI * PI * density).powi(2) * density;
        Self { density, derivative, kinetic, spin_orbit: 0.0 }
    }

    /// The site with a density of at least [`MIN_DENSITY`].
    pub fn floored(self) -> Self {
        Self { density: self.density.max(MIN_DENSITY), ..self }
    }
}

/// The coefficients of the single-particle Hamiltonian, for one species at one grid point.
#[derive(Clone, Copy)]
pub struct MeanField {
    /// M: hbar squared over twice the effective mass.
    pub inertia: f64,
    /// U: the central potential.
    pub central: f64,
    /// G: a vector in the solver's [`VectorForm`], which multiplies the gradient of a product of two orbitals.
    pub gradient: f64,
    /// S: multiplies an orbital's spin-orbit density, in the solver's [`VectorForm`].
    pub spin_orbit: f64,
}

/// What the mean fields and the energy both need at one grid point.
pub struct PointValues {
    form: VectorForm,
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
    /// `coulomb_direct` is the electrostatic potential of the protons, in MeV.
    pub fn new(form: VectorForm, sites: [LocalDensities; SPECIES_COUNT], coulomb_direct: f64, model: &Model) -> Self {
        let species @ [neutrons, protons] = sites.map(LocalDensities::floored);
        let total = LocalDensities {
            density: neutrons.density + protons.density,
            derivative: neutrons.derivative + protons.derivative,
            kinetic: neutrons.kinetic + protons.kinetic,
            spin_orbit: neutrons.spin_orbit + protons.spin_orbit,
        };
        Self {
            form,
            species,
            total,
            density_to_alpha: libm::pow(total.density, model.alpha),
            coulomb_direct,
            coulomb_exchange: -CHARGE_SQUARED * libm::cbrt(3.0 / PI * protons.density),
        }
    }

    fn sum_over_species(&self, product: impl Fn(&LocalDensities) -> f64) -> f64 {
        self.species.iter().map(product).sum()
    }

    /// What a vector is multiplied by, to stand for its dot product with the gradient of the `site`'s density.
    fn gradient_factor(&self, site: &LocalDensities) -> f64 {
        match self.form {
            VectorForm::Radial => site.derivative,
            VectorForm::Divergence => -site.density,
        }
    }

    /// The mean field that one `species` moves in.
    pub fn mean_field(&self, species: usize, kinetic_coefficient: f64, model: &Model) -> MeanField {
        let Model { b, b_prime, alpha, half_w0, .. } = *model;
        let total = self.total;
        let own = self.species[species];
        let squares = self.sum_over_species(|site| site.density.powi(2));
        let t0 = b[0] * total.density - b_prime[0] * own.density;
        let t3 =
            b[3] * (alpha + 2.0) * total.density - b_prime[3] * (2.0 * own.density + alpha * squares / total.density);
        let coulomb = if species == PROTONS { self.coulomb_direct + self.coulomb_exchange } else { 0.0 };
        MeanField {
            inertia: kinetic_coefficient + b[1] * total.density - b_prime[1] * own.density,
            central: t0 + b[1] * total.kinetic - b_prime[1] * own.kinetic + self.density_to_alpha * t3 / 3.0 + coulomb,
            gradient: b[2] * total.derivative - b_prime[2] * own.derivative
                + half_w0 * (total.spin_orbit + own.spin_orbit),
            spin_orbit: half_w0 * (self.gradient_factor(&total) + self.gradient_factor(&own)),
        }
    }

    /// The densities of the terms of the energy in MeV per fm³, in the order of [`ENERGY_TERMS`].
    pub fn energy_densities(&self, kinetic_coefficient: f64, model: &Model) -> [f64; ENERGY_TERMS.len()] {
        let Model { b, b_prime, half_w0, .. } = *model;
        let LocalDensities { density, derivative, kinetic, spin_orbit } = self.total;
        let squares = self.sum_over_species(|site| site.density.powi(2));
        let factor = self.gradient_factor(&self.total);
        let own_surface = self.sum_over_species(|site| site.derivative * self.gradient_factor(site));
        let own_spin_orbit = self.sum_over_species(|site| site.spin_orbit * self.gradient_factor(site));
        let protons = self.species[PROTONS].density;
        [
            kinetic_coefficient * kinetic,
            (b[0] * density * density - b_prime[0] * squares) / 2.0,
            self.density_to_alpha * (b[3] * density * density - b_prime[3] * squares) / 3.0,
            b[1] * density * kinetic - b_prime[1] * self.sum_over_species(|site| site.density * site.kinetic),
            (b[2] * derivative * factor - b_prime[2] * own_surface) / 2.0,
            half_w0 * (spin_orbit * factor + own_spin_orbit),
            self.coulomb_direct * protons / 2.0,
            0.75 * self.coulomb_exchange * protons,
        ]
    }
}

/// Adds up the terms of the energy in MeV, over `points` that come with their volumes.
pub fn integrate_energy(
    points: impl Iterator<Item = (f64, PointValues)>,
    kinetic_coefficient: f64,
    model: &Model,
) -> [f64; ENERGY_TERMS.len()] {
    let mut sums = [0.0; ENERGY_TERMS.len()];
    for (volume, here) in points {
        for (sum, term) in sums.iter_mut().zip(here.energy_densities(kinetic_coefficient, model)) {
            *sum += volume * term;
        }
    }
    sums
}

/// The largest change of the density at any site, from those that an iteration was `given` to those that it `found`.
pub fn largest_change(given: &[LocalDensities], found: &[LocalDensities]) -> f64 {
    let changes = found.iter().zip(given).map(|(found, given)| (found.density - given.density).abs());
    changes.max_by(f64::total_cmp).unwrap_or_default()
}
