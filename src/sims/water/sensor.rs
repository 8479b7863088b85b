//! A sensor of pressure. It averages over all the space round it that water could fill, and air counts as no pressure.
//!
//! A mean over the water alone would take the few particles at the front of a wave for a full column of them. It reads
//! far more than the wall bears.

use glam::{IVec2, Vec3};

use super::constants::Constants;
use super::layout::Lattice;
use super::obstacles::Obstacles;

/// A sensor adds up integers, in which the GPU can add in any order. This is one whole weight, or unit of compression.
pub const PROBE_UNIT: f32 = (1 << 26) as f32;
/// A sensor with less than this share of its full weight round it is dry, and reads zero.
const DRY_SHARE: f64 = 0.1;

pub struct PressureSensor {
    /// The weight of the water round the sensor when it fills every site of the lattice that is open to it.
    full_weight: f64,
}

impl PressureSensor {
    pub fn new(position: Vec3, lattice: &Lattice, obstacles: &Obstacles, constants: &Constants) -> Self {
        let reach = constants.inverse_support.recip();
        let open_sites = obstacles.open_sites(lattice, [position - reach, position + reach]);
        let full_weight: f32 = open_sites.map(|site| constants.weight(position - lattice.centre_of(site))).sum();
        Self { full_weight: f64::from(full_weight * PROBE_UNIT) }
    }

    /// The pressure in pascals, from the sums of the particles' weights and of their weighted compressions.
    pub fn pressure(&self, sums: IVec2, constants: &Constants) -> f64 {
        let [weight, weighted_compression] = sums.as_dvec2().to_array();
        if weight <= DRY_SHARE * self.full_weight {
            return 0.0;
        }
        let compression = weighted_compression / weight.max(self.full_weight);
        f64::from(constants.stiffness()) * compression.max(constants.min_compression.into())
    }
}
