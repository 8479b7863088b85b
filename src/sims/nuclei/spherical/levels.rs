//! The single-particle levels of a nucleus. A state does not store them, so they are found again from its densities.

use super::basis::Channel;
use super::fields::mean_fields;
use super::nuclide_set::NuclideSet;
use super::occupations::fill;
use super::state::NucleiState;
use crate::gpu::Precision;
use crate::model::{Params, State};
use crate::sims::nuclei::level_scheme::{LevelMark, is_listed};
use crate::sims::nuclei::model::Model;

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

impl Level {
    /// The level in a scheme whose columns are the orbital angular momenta.
    pub fn mark(&self) -> LevelMark {
        let &Self { species, energy, occupation, .. } = self;
        LevelMark { species, column: self.channel.l() as f64, energy, occupation }
    }
}

/// The levels of the first nucleus that are bound or hold particles, in rising order for each species.
pub fn levels(set: &NuclideSet, state: &State, params: &Params) -> Vec<Level> {
    let nuclide = &set.nuclides[0];
    let densities = NucleiState::of(state).densities(0);
    let fields = mean_fields(&densities, nuclide, &Model::new(params, Precision::Double));

    let mut levels = Vec::new();
    for (species, fields) in fields.iter().enumerate() {
        let (channels, occupations) = fill(fields, set.basis(0), nuclide.counts[species], nuclide.pairing_gap(species));
        for (channel, (orbitals, particles)) in channels.iter().zip(occupations.particles).enumerate() {
            let channel = Channel(channel);
            for (index, (&energy, count)) in orbitals.levels.iter().zip(particles).enumerate() {
                levels.push(Level { species, channel, index, energy, occupation: count / channel.degeneracy() });
            }
        }
    }

    levels.retain(|level| is_listed(level.energy, level.occupation));
    levels.sort_by(|a, b| a.species.cmp(&b.species).then(a.energy.total_cmp(&b.energy)));
    levels
}
