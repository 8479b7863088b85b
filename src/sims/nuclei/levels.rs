//! The single-particle levels of a nucleus. A state does not store them, so they are found again from its densities.

use super::basis::{CHANNEL_COUNT, Channel};
use super::functional::mean_fields;
use super::model::Model;
use super::nuclide_set::NuclideSet;
use super::orbitals::{Orbitals, hamiltonian};
use super::pairing::Occupations;
use super::state::NucleiState;
use crate::gpu::Precision;
use crate::model::{Params, State};

/// An unbound level is listed only if its occupation is above this.
const MIN_OCCUPATION: f64 = 1e-3;

pub struct Level {
    pub species: usize,
    pub channel: Channel,
    /// The level's place within its channel, from 0 for the lowest.
    pub index: usize,
    /// In MeV.
    pub energy: f64,
    /// From 0 for an empty level to 1 for a full one.
    pub occupation: f64,
}

/// The levels of the first nucleus that are bound or hold particles, in rising order for each species.
pub fn levels(set: &NuclideSet, state: &State, params: &Params) -> Vec<Level> {
    let nuclide = &set.nuclides[0];
    let densities = NucleiState::of(state).densities(0);
    let fields = mean_fields(&densities, nuclide, &Model::new(params, Precision::Double));

    let mut levels = Vec::new();
    for (species, fields) in fields.iter().enumerate() {
        let solve = |channel| Orbitals::of(hamiltonian(fields, set.basis(0), Channel(channel)).as_ref());
        let channels: Vec<Orbitals> = (0..CHANNEL_COUNT).map(solve).collect();
        let occupations = Occupations::new(&channels, nuclide.counts[species], nuclide.pairing_gap(species));
        for (channel, (orbitals, particles)) in channels.iter().zip(occupations.particles).enumerate() {
            let channel = Channel(channel);
            for (index, (&energy, count)) in orbitals.levels.iter().zip(particles).enumerate() {
                levels.push(Level { species, channel, index, energy, occupation: count / channel.degeneracy() });
            }
        }
    }

    levels.retain(|level| level.energy.is_finite() && (level.energy < 0.0 || level.occupation > MIN_OCCUPATION));
    levels.sort_by(|a, b| a.species.cmp(&b.species).then(a.energy.total_cmp(&b.energy)));
    levels
}
