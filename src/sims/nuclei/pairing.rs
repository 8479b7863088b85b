//! Distributes one species' particles among its levels: by BCS pairing with a fixed gap, or from the lowest level up
//! for a closed shell. `nuclei/occupy.wgsl` does the same on the GPU.

use super::basis::{BASIS_SIZE, CHANNEL_COUNT, Channel};
use super::orbitals::Orbitals;

/// The pairing gap has fallen to half at this many MeV above the Fermi level.
pub const PAIRING_WINDOW: f64 = 5.0;
/// The width in MeV over which the gap fades out at the top of the window.
pub const WINDOW_DIFFUSENESS: f64 = 0.5;
/// Levels more than this many MeV above the Fermi level are left empty. They would hold under 1e-17 of a particle.
pub const WINDOW_CUTOFF: f64 = 15.0;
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
                let gap = full_gap / (1.0 + libm::exp((height - PAIRING_WINDOW) / WINDOW_DIFFUSENESS));
                let energy = (height * height + gap * gap).sqrt();
                // The smaller of u² and v², in a form that does not cancel.
                let smaller = gap * gap / (2.0 * energy * (energy + height.abs()));
                occupations.particles[channel][level] = degeneracy * if height > 0.0 { smaller } else { 1.0 - smaller };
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
