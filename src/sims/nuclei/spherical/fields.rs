//! The functional on the radial grid: the starting densities, the Coulomb potential, the mean fields and the energy.
//! `nuclei/spherical/fields.wgsl` and `energy.wgsl` do the same on the GPU.

use std::f64::consts::PI;

use super::basis::{GRID_POINTS, GRID_SPACING, radius_of};
use crate::sims::nuclei::functional::{
    CHARGE_SQUARED, DIFFUSENESS, ENERGY_TERMS, LocalDensities, MeanField, PointValues, VectorForm, integrate_energy,
};
use crate::sims::nuclei::mixing::{HISTORY_SLOTS, HistoryEntry, Mixer};
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};

/// All the densities of one nucleus.
pub type Densities = [[LocalDensities; GRID_POINTS]; SPECIES_COUNT];

/// The last iterations of one nucleus, in a ring.
pub type History = [[HistoryEntry; SPECIES_COUNT * GRID_POINTS]; HISTORY_SLOTS];

/// Linear mixing adds this fraction of the residual. With 0.7 it diverges.
pub const MIXING_FRACTION: f64 = 0.45;

/// Moves `densities` towards those that were `found` from them. `iteration` counts from 0.
pub fn mix(densities: &mut Densities, found: &Densities, history: &mut History, iteration: usize, model: &Model) {
    let mixer = Mixer { fraction: MIXING_FRACTION, history_length: model.history_length as usize, descends: false };
    mixer.mix(bytemuck::cast_slice_mut(densities), bytemuck::cast_slice(found), history.as_flattened_mut(), iteration);
}

/// The densities that the first iteration starts from: a Fermi shape, with the kinetic density of a Fermi gas.
pub fn initial_densities(nuclide: &Nuclide) -> Densities {
    let edge = nuclide.rough_radius();
    let shape: [f64; GRID_POINTS] =
        std::array::from_fn(|point| 1.0 / (1.0 + libm::exp((radius_of(point) - edge) / DIFFUSENESS)));
    let volume: f64 = (0..GRID_POINTS).map(|point| cell_volume(point) * shape[point]).sum();
    nuclide.counts.map(|count| {
        shape.map(|fraction| {
            let density = f64::from(count) * fraction / volume;
            LocalDensities::of_fermi_gas(density, -density * (1.0 - fraction) / DIFFUSENESS)
        })
    })
}

/// The volume of a grid point's spherical shell, by the midpoint rule.
pub fn cell_volume(point: usize) -> f64 {
    4.0 * PI * radius_of(point).powi(2) * GRID_SPACING
}

fn point_values(densities: &Densities, model: &Model) -> [PointValues; GRID_POINTS] {
    // The Coulomb potential needs two running sums: of rho r² inside the point, and of rho r from it outwards.
    let protons_at = |point: usize| densities[PROTONS][point].floored().density;
    let density_times_radius = |point| protons_at(point) * radius_of(point);
    let mut inner = 0.0;
    let mut outer: f64 = (0..GRID_POINTS).map(density_times_radius).sum();
    std::array::from_fn(|point| {
        // The midpoint rule misses this much at the kink within the point's own cell.
        let own_cell = GRID_SPACING * protons_at(point) / 12.0;
        let coulomb_direct = 4.0 * PI * CHARGE_SQUARED * GRID_SPACING * (inner / radius_of(point) + outer - own_cell);
        inner += density_times_radius(point) * radius_of(point);
        outer -= density_times_radius(point);
        PointValues::new(VectorForm::Radial, densities.each_ref().map(|sites| sites[point]), coulomb_direct, model)
    })
}

/// The mean field that each species moves in, at each grid point.
pub fn mean_fields(
    densities: &Densities,
    nuclide: &Nuclide,
    model: &Model,
) -> [[MeanField; GRID_POINTS]; SPECIES_COUNT] {
    let points = point_values(densities, model);
    [NEUTRONS, PROTONS]
        .map(|species| points.each_ref().map(|here| here.mean_field(species, nuclide.kinetic_coefficient(), model)))
}

/// The terms of the energy in MeV, in the order of [`ENERGY_TERMS`].
pub fn energy_terms(densities: &Densities, nuclide: &Nuclide, model: &Model) -> [f64; ENERGY_TERMS.len()] {
    let points = (0..GRID_POINTS).map(cell_volume).zip(point_values(densities, model));
    integrate_energy(points, nuclide.kinetic_coefficient(), model)
}

/// Each species' root mean square radius, in fm.
pub fn radii(densities: &Densities, nuclide: &Nuclide) -> [f64; SPECIES_COUNT] {
    [NEUTRONS, PROTONS].map(|species| {
        let moment = |point| cell_volume(point) * radius_of(point).powi(2) * densities[species][point].density;
        ((0..GRID_POINTS).map(moment).sum::<f64>() / f64::from(nuclide.counts[species])).sqrt()
    })
}
