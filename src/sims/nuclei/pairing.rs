//! Sharing out the particles of one species among its levels.

use super::basis::{CHANNELS, Channel, SIDE};
use super::orbitals::Orbitals;

/// Pairing fades out at this height above the Fermi level, and over this width.
pub const WINDOW: f64 = 5.0;
pub const WINDOW_EDGE: f64 = 0.5;
/// A level this high would hold less than 1e-17 of a particle.
pub const WINDOW_END: f64 = 15.0;
pub const WIDEST_FERMI_LEVEL: f64 = 200.0;
pub const BISECTIONS: u32 = 50;

pub struct Filling {
    /// In each level of each channel.
    pub particles: [[f64; SIDE]; CHANNELS],
    pub fermi_level: f64,
    pub pairing_energy: f64,
}

impl Filling {
    const EMPTY: Self = Self { particles: [[0.0; SIDE]; CHANNELS], fermi_level: 0.0, pairing_energy: 0.0 };

    pub fn new(channels: &[Orbitals], count: u32, gap: f64) -> Self {
        if gap == 0.0 {
            return Self::lowest_first(channels, count.into());
        }
        let (mut filling, mut reach) = (Self::paired(channels, 0.0, gap), WIDEST_FERMI_LEVEL);
        for _ in 1..BISECTIONS {
            reach /= 2.0;
            let is_short = filling.particles.as_flattened().iter().sum::<f64>() < count.into();
            filling = Self::paired(channels, filling.fermi_level + if is_short { reach } else { -reach }, gap);
        }
        filling
    }

    fn paired(channels: &[Orbitals], fermi_level: f64, full_gap: f64) -> Self {
        let mut filling = Self { fermi_level, ..Self::EMPTY };
        for (channel, orbitals) in channels.iter().enumerate() {
            let capacity = Channel(channel).capacity();
            let heights = orbitals.levels.iter().map(|level| level - fermi_level);
            for (level, height) in heights.take_while(|&height| height <= WINDOW_END).enumerate() {
                let gap = full_gap / (1.0 + libm::exp((height - WINDOW) / WINDOW_EDGE));
                let energy = (height * height + gap * gap).sqrt();
                // The smaller of u² and v², in a form that does not cancel.
                let smaller = gap * gap / (2.0 * energy * (energy + height.abs()));
                filling.particles[channel][level] = capacity * if height > 0.0 { smaller } else { 1.0 - smaller };
                filling.pairing_energy -= capacity * gap * gap / (4.0 * energy);
            }
        }
        filling
    }

    /// The Fermi level is the one that takes the last particle.
    fn lowest_first(channels: &[Orbitals], mut left: f64) -> Self {
        let (mut filling, mut filled) = (Self::EMPTY, [0; CHANNELS]);
        while left > 0.0 {
            let open =
                (0..CHANNELS).filter_map(|channel| Some((channel, *channels[channel].levels.get(filled[channel])?)));
            let Some((channel, energy)) = open.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let taken = left.min(Channel(channel).capacity());
            (filling.particles[channel][filled[channel]], filling.fermi_level) = (taken, energy);
            filled[channel] += 1;
            left -= taken;
        }
        filling
    }
}
