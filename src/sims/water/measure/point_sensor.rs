//! A sensor of the pressure or the velocity at a point.
//!
//! The pressure is a mean over all the space round it that water could fill, and air counts as none.
//! A mean over the water alone would take the few particles at the front of a wave for a full column of them, and read
//! far more than the wall bears.

use glam::{DVec3, IVec2, IVec4, Vec3, Vec4Swizzles};

use crate::sims::water::bodies::Bodies;
use crate::sims::water::constants::Constants;
use crate::sims::water::lattice::Lattice;

/// The integer that stands for 1 in a sensor's sums. They are integers so that the GPU can add them in any order.
pub const SENSOR_FIXED_POINT_SCALE: f32 = (1 << 26) as f32;
/// A sensor with less than this fraction of its full weight round it is dry, and reads zero.
const DRY_FRACTION: f64 = 0.1;

pub struct PointSensor {
    /// The sum of the kernel's weights round the sensor when water fills every site that is open to it.
    full_weight: f64,
}

impl PointSensor {
    pub fn new(position: Vec3, lattice: &Lattice, bodies: &Bodies, constants: &Constants) -> Self {
        let radius = constants.support_radius();
        let open_sites = lattice
            .sites_between([position - radius, position + radius])
            .filter(|&site| bodies.is_clear(lattice, site));
        let full_weight: f32 = open_sites.map(|site| constants.kernel_weight(position - lattice.centre_of(site))).sum();
        Self { full_weight: f64::from(full_weight * SENSOR_FIXED_POINT_SCALE) }
    }

    /// The water's velocity, from the sums of the particles' weights and of their weighted Mach numbers along each axis.
    pub fn velocity(&self, sums: IVec4, constants: &Constants) -> DVec3 {
        let weight = f64::from(sums.x);
        if weight <= DRY_FRACTION * self.full_weight {
            return DVec3::ZERO;
        }
        f64::from(constants.sound_speed) * sums.yzw().as_dvec3() / weight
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
