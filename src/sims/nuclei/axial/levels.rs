//! The single-particle levels of a nucleus. A state does not store them, so they are found again from its densities.

use super::basis::Block;
use super::iteration::Solver;
use super::orbitals::Orbitals;
use super::problem::{Densities, Problem};
use crate::sims::nuclei::level_scheme::{LevelMark, is_listed};

/// An orbital and its image under time reversal.
pub struct Level {
    pub species: usize,
    pub twice_omega: usize,
    pub is_even: bool,
    /// Nilsson's label of the level's largest component, such as `5/2[6 2 2]` for Omega, N, nz and Lambda.
    pub name: String,
    /// In MeV.
    pub energy: f64,
    /// From 0 for an empty level to 1 for one with two particles.
    pub occupation: f64,
}

impl Level {
    /// The level in a scheme whose columns are the angular momenta Omega.
    pub fn mark(&self) -> LevelMark {
        let &Self { species, energy, occupation, .. } = self;
        LevelMark { species, column: self.twice_omega as f64 / 2.0, energy, occupation }
    }
}

fn nilsson_label(block: &Block, orbitals: &Orbitals, level: usize) -> String {
    let components = orbitals.vectors[level..].iter().step_by(block.states.len()).map(|component| component.abs());
    let largest = block.states.iter().zip(components).max_by(|a, b| a.1.total_cmp(&b.1));
    largest.map_or(String::new(), |(state, _)| {
        format!("{}/2[{} {} {}]", block.twice_omega, state.shell(), state.axial_nodes, state.lambda)
    })
}

/// The levels that are bound or hold particles, in rising order for each species.
pub fn levels(solver: Solver, problem: &Problem, densities: &Densities) -> Vec<Level> {
    let blocks = &solver.basis.blocks;
    let spectrum = solver.spectra(&[(problem, densities)]).remove(0);
    let mut levels = Vec::new();
    for (species, (orbitals, occupations)) in
        spectrum.orbitals.chunks(blocks.len()).zip(&spectrum.occupations).enumerate()
    {
        for (block, orbitals) in blocks.iter().zip(orbitals) {
            let &Block { twice_omega, is_even, .. } = block;
            for (level, (&energy, &occupation)) in
                orbitals.levels.iter().zip(&occupations.levels[block.levels.clone()]).enumerate()
            {
                if is_listed(energy, occupation) {
                    let name = nilsson_label(block, orbitals, level);
                    levels.push(Level { species, twice_omega, is_even, name, energy, occupation });
                }
            }
        }
    }
    levels.sort_by(|a, b| a.species.cmp(&b.species).then(a.energy.total_cmp(&b.energy)));
    levels
}
