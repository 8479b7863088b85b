//! Distributes one species' particles among its levels: by BCS pairing with a fixed gap, or from the lowest level up
//! for a closed shell. `nuclei/spherical/occupy.wgsl` does the same on the GPU.

use super::basis::{BASIS_SIZE, Basis, CHANNEL_COUNT, Channel, GRID_POINTS};
use super::orbitals::{Orbitals, hamiltonian};
use crate::sims::nuclei::functional::MeanField;
use crate::sims::nuclei::pairing::{PairedLevel, WINDOW_CUTOFF, windowed};

/// The Fermi level is sought within this many MeV of zero.
pub const MAX_FERMI_LEVEL: f64 = 200.0;
pub const BISECTIONS: u32 = 50;

/// How one species fills its levels.
pub struct Occupations {
    /// The number of particles in each level of each channel.
    pub particles: [[f64; BASIS_SIZE]; CHANNEL_COUNT],
    pub fermi_level: f64,
    pub pairing_energy: f64,
}

impl Occupations {
    const EMPTY: Self = Self { particles: [[0.0; BASIS_SIZE]; CHANNEL_COUNT], fermi_level: 0.0, pairing_energy: 0.0 };

    /// Fills the levels with `count` particles. With a `gap`, the Fermi level is found by bisection.
    pub fn new(channels: &[Orbitals], count: u32, gap: f64) -> Self {
        if gap == 0.0 {
            return Self::lowest_first(channels, count.into());
        }
        let mut occupations = Self::paired(channels, 0.0, gap);
        let mut step = MAX_FERMI_LEVEL;
        for _ in 1..BISECTIONS {
            step /= 2.0;
            let is_short = occupations.particles.as_flattened().iter().sum::<f64>() < count.into();
            occupations = Self::paired(channels, occupations.fermi_level + if is_short { step } else { -step }, gap);
        }
        occupations
    }

    /// The BCS occupations for a given Fermi level, however many particles that makes.
    fn paired(channels: &[Orbitals], fermi_level: f64, full_gap: f64) -> Self {
        let mut occupations = Self { fermi_level, ..Self::EMPTY };
        for (channel, orbitals) in channels.iter().enumerate() {
            let degeneracy = Channel(channel).degeneracy();
            let heights = orbitals.levels.iter().map(|level| level - fermi_level);
            for (level, height) in heights.take_while(|&height| height <= WINDOW_CUTOFF).enumerate() {
                let gap = windowed(full_gap, height);
                let PairedLevel { energy, occupation, .. } = PairedLevel::new(height, gap);
                occupations.particles[channel][level] = degeneracy * occupation;
                occupations.pairing_energy -= degeneracy * gap * gap / (4.0 * energy);
            }
        }
        occupations
    }

    /// Fills the levels from the lowest up, with no pairing. The Fermi level is the one that takes the last particle.
    fn lowest_first(channels: &[Orbitals], mut remaining: f64) -> Self {
        let mut occupations = Self::EMPTY;
        let mut filled = [0; CHANNEL_COUNT];
        while remaining > 0.0 {
            let lowest_empty = (0..CHANNEL_COUNT)
                .filter_map(|channel| Some((channel, *channels[channel].levels.get(filled[channel])?)));
            let Some((channel, energy)) = lowest_empty.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let taken = remaining.min(Channel(channel).degeneracy());
            occupations.particles[channel][filled[channel]] = taken;
            occupations.fermi_level = energy;
            filled[channel] += 1;
            remaining -= taken;
        }
        occupations
    }
}

/// The orbitals of one species in every channel, and how its particles fill them.
pub fn fill(fields: &[MeanField; GRID_POINTS], basis: &Basis, count: u32, gap: f64) -> (Vec<Orbitals>, Occupations) {
    let solve = |channel| Orbitals::of(hamiltonian(fields, basis, Channel(channel)).as_ref());
    let channels: Vec<Orbitals> = (0..CHANNEL_COUNT).map(solve).collect();
    let occupations = Occupations::new(&channels, count, gap);
    (channels, occupations)
}
