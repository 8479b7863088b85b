//! Moves adjacent particles into and out of SIMD lanes. Each lane adds up the sums of its own particle, so no result
//! depends on the width of a vector.

use glam::{Vec3, Vec4};
use pulp::Simd;

use crate::numerics::simd::{Floats, MAX_LANES, Vectors};

/// Loads one value from each of `items`. Spare lanes repeat the last item.
#[inline(always)]
pub fn gather<S: Simd, T>(simd: S, items: &[T], value: impl Fn(&T) -> f32) -> Floats<S> {
    Floats::load(simd, &std::array::from_fn(|lane| value(&items[lane.min(items.len() - 1)])))
}

/// Loads the first three components of each of `items`.
#[inline(always)]
pub fn gather_xyz<S: Simd>(simd: S, items: &[Vec4]) -> Vectors<S> {
    Vectors([
        gather(simd, items, |item| item.x),
        gather(simd, items, |item| item.y),
        gather(simd, items, |item| item.z),
    ])
}

#[inline(always)]
pub fn vector_in_lane(lane: usize, [x, y, z]: &[[f32; MAX_LANES]; 3]) -> Vec3 {
    Vec3::new(x[lane], y[lane], z[lane])
}
