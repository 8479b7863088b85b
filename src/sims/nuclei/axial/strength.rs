//! The strength of the pairing force, by the average gap method: it is the strength that gives the empirical gap of
//! 12 / sqrt(A) MeV to the nucleus's smooth Thomas-Fermi spectrum. Takahara, Tajima and Onishi use it with Skyrme
//! forces (arXiv:nucl-th/9803037).

use std::f64::consts::PI;

use super::pairing::{PairingForce, window_weight};
use crate::numerics::roots::bisect;
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};
use crate::sims::nuclei::pairing::WINDOW_CUTOFF;
use crate::sims::nuclei::spherical::basis::{GRID_POINTS, GRID_SPACING, radius_of};
use crate::sims::nuclei::spherical::fields::{cell_volume, initial_densities, mean_fields};

/// The smooth spectrum is summed in steps of this many MeV.
const ENERGY_STEP: f64 = 0.2;
/// No level lies further than this many MeV from the Fermi level, or the Fermi level from zero.
const MAX_DEPTH: f64 = 80.0;
/// The greatest strength in MeV. Below a mass of about 60 a smooth spectrum is a poor guide, and would give up to 2
/// MeV. That pairs even 16O, and makes 20Ne and 24Mg spheres.
const MAX_STRENGTH: f64 = 0.6;
const HALVINGS: usize = 40;
/// The spectrum counts states out to this many fm beyond the surface. Any further out would be those of a free gas.
const SKIN: f64 = 2.0;

/// Each species' pairing force. The spectrum is that of the sphere that a solve starts from, so every shape of a
/// nucleus has the same force, and their energies can be compared.
pub fn pairing_forces(nuclide: &Nuclide, model: &Model) -> [PairingForce; SPECIES_COUNT] {
    let fields = mean_fields(&initial_densities(nuclide), nuclide, model);
    let inside = (1..GRID_POINTS - 1).take_while(|&point| radius_of(point) < nuclide.rough_radius() + SKIN);
    [NEUTRONS, PROTONS].map(|species| {
        let fields = &fields[species];
        // The field G acts as a potential of minus its divergence.
        let potential = |point: usize| {
            let slope = (fields[point + 1].gradient - fields[point - 1].gradient) / (2.0 * GRID_SPACING);
            fields[point].central - slope - 2.0 * fields[point].gradient / radius_of(point)
        };
        let pairs_below = |energy: f64| -> f64 {
            let in_cell = |point: usize| {
                let squared_wave_number = ((energy - potential(point)) / fields[point].inertia).max(0.0);
                cell_volume(point) * squared_wave_number * squared_wave_number.sqrt() / (6.0 * PI * PI)
            };
            inside.clone().map(in_cell).sum()
        };
        let is_overfull = |energy| 2.0 * pairs_below(energy) > nuclide.counts[species].into();
        let [fermi_level, _] = bisect([-MAX_DEPTH, MAX_DEPTH], HALVINGS, f64::midpoint, is_overfull);

        let continuum = (1..GRID_POINTS - 1).map(potential).fold(0.0, f64::max);
        let mut susceptibility = 0.0;
        let mut counted = 0.0;
        for step in 0..((MAX_DEPTH + WINDOW_CUTOFF) / ENERGY_STEP) as usize {
            let height = (step as f64 + 0.5) * ENERGY_STEP - MAX_DEPTH;
            let pairs = pairs_below(fermi_level + height + ENERGY_STEP / 2.0);
            let weight = window_weight(height, fermi_level, continuum);
            let energy = (height * height + weight * nuclide.average_gap().powi(2)).sqrt();
            susceptibility += (pairs - counted) * weight / (2.0 * energy);
            counted = pairs;
        }
        PairingForce { strength: susceptibility.recip().min(MAX_STRENGTH), continuum }
    })
}
