//! A pressure sensor. It averages over all the space round it that water could fill, and air counts as no pressure.
//!
//! A mean over the water alone would take the few particles at the front of a wave for a full column of them, and read
//! far more than the wall bears.

use glam::{IVec2, Vec3};

use crate::sims::water::constants::Constants;
use crate::sims::water::lattice::Lattice;
use crate::sims::water::obstacles::Obstacles;

/// The integer that stands for 1 in a sensor's sums. They are integers so that the GPU can add them in any order.
pub const SENSOR_FIXED_POINT_SCALE: f32 = (1 << 26) as f32;
/// A sensor with less than this fraction of its full weight round it is dry, and reads zero.
const DRY_FRACTION: f64 = 0.1;

pub struct PressureSensor {
    /// The sum of the kernel's weights round the sensor when water fills every site that is open to it.
    full_weight: f64,
}

impl PressureSensor {
    pub fn new(position: Vec3, lattice: &Lattice, obstacles: &Obstacles, constants: &Constants) -> Self {
        let radius = constants.support_radius();
        let open_sites = obstacles.open_sites(lattice, [position - radius, position + radius]);
        let full_weight: f32 = open_sites.map(|site| constants.kernel_weight(position - lattice.centre_of(site))).sum();
        Self { full_weight: f64::from(full_weight * SENSOR_FIXED_POINT_SCALE) }
    }

    /// The pressure in pascals, from the sums of the particles' weights and of their weighted compressions.
    pub fn pressure(&self, sums: IVec2, constants: &Constants) -> f64 {
        let [weight, weighted_compression] = sums.as_dvec2().to_array();
        if weight <= DRY_FRACTION * self.full_weight {
            return 0.0;
        }
        let compression = weighted_compression / weight.max(self.full_weight);
        f64::from(constants.bulk_modulus()) * compression.max(constants.min_compression.into())
    }
}
