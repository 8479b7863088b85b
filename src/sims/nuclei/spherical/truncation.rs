//! How much binding a truncated oscillator basis loses. A sphere is solved twice: in the truncated basis, and in this
//! solver's own, which is all but complete.

use super::basis::Basis;
use super::fields::{Densities, History, energy_terms, initial_densities, mean_fields, mix};
use super::occupations::fill;
use super::orbitals::densities;
use crate::sims::nuclei::functional::largest_change;
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{NEUTRONS, Nuclide, PROTONS};
use crate::sims::nuclei::outcome::{MAX_DENSITY_CHANGE, MAX_ITERATIONS, Status};

/// With no density changing by this much, the loss is within 0.01 MeV of its limit.
const TOLERANCE: f64 = 3e-5;

/// The binding in MeV that a sphere loses in the lowest `shells` of an oscillator of this `length`. If either solve
/// fails, the error says how.
pub fn truncation_loss(nuclide: &Nuclide, length: f64, shells: usize, model: &Model) -> Result<f64, Status> {
    let mut sites = initial_densities(nuclide);
    let complete = solve(nuclide, &Basis::new(nuclide.mass_number()), &mut sites, model)?;
    let truncated = solve(nuclide, &Basis::truncated(length, shells), &mut sites, model)?;
    Ok(truncated - complete)
}

/// Iterates from `sites` until they have converged, and returns the energy.
fn solve(nuclide: &Nuclide, basis: &Basis, sites: &mut Densities, model: &Model) -> Result<f64, Status> {
    let mut history: Box<History> = bytemuck::zeroed_box();
    for iteration in 0..MAX_ITERATIONS {
        let fields = mean_fields(sites, nuclide, model);
        let mut pairing_energy = 0.0;
        let found = [NEUTRONS, PROTONS].map(|species| {
            let (channels, occupations) =
                fill(&fields[species], basis, nuclide.counts[species], nuclide.pairing_gap(species));
            pairing_energy += occupations.pairing_energy;
            densities(&channels, &occupations.particles, basis)
        });

        match largest_change(sites.as_flattened(), found.as_flattened()) {
            ..TOLERANCE => return Ok(energy_terms(&found, nuclide, model).iter().sum::<f64>() + pairing_energy),
            ..=MAX_DENSITY_CHANGE => {}
            _ => return Err(Status::Diverged),
        }
        mix(sites, &found, &mut history, iteration, model);
    }
    Err(Status::Stalled)
}
