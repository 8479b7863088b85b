//! Wendland's C2 kernel in 3D, which all SPH here uses. `numerics/wendland.wgsl` is its GPU version.
//!
//! It is written in the nearness `1 - r / reach`, where the reach, or support radius, is twice the
//! smoothing length h.

use std::f32::consts::PI;
use std::ops::{Add, Mul};

/// The smoothing length in particle spacings. The reach then holds about 75 neighbours.
pub const SMOOTHING: f32 = 1.3;
/// A particle's volume times the kernel is this times [`shape`].
pub const WEIGHT_SCALE: f32 = weight_scale(SMOOTHING);
/// The derivative of [`shape`] by `q = r / reach` is minus this times `q nearness³`.
pub const STEEPNESS: f32 = 20.0;

/// A particle's volume times the kernel, over [`shape`], for a smoothing length of so many spacings.
pub const fn weight_scale(smoothing: f32) -> f32 {
    21.0 / (16.0 * PI * smoothing * smoothing * smoothing)
}

/// The kernel without its normalisation: 1 at the centre, and 0 at the reach. `T` is a float, or SIMD lanes of them.
#[inline(always)]
pub fn shape<T>(nearness: T) -> T
where
    T: Copy + Mul<Output = T> + Mul<f32, Output = T> + Add<f32, Output = T>,
{
    (nearness * nearness) * (nearness * nearness) * (nearness * -4.0 + 5.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_integrates_to_one_and_has_the_stated_slope() {
        const SHELLS: u16 = 1000;
        let reach = 2.0 * SMOOTHING;
        let width = 1.0 / f32::from(SHELLS);
        let middles = (0..SHELLS).map(|shell| (f32::from(shell) + 0.5) * width);
        let total: f32 = middles.map(|q| 4.0 * PI * reach.powi(3) * q * q * width * shape(1.0 - q)).sum();
        assert!((WEIGHT_SCALE * total - 1.0).abs() < 1e-5);

        let fall = (shape(0.701_f32) - shape(0.699_f32)) / 0.002;
        assert!((fall - STEEPNESS * 0.3 * 0.7_f32.powi(3)).abs() < 1e-3);
    }
}
