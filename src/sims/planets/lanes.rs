//! Adjacent particles side by side in SIMD lanes. Each lane adds up its own sum, so no sum depends on their number.

use glam::{Vec3, Vec4};
use pulp::Simd;

use crate::numerics::simd::{Floats, MOST_LANES, Vectors};

/// One value from each of `items`. Spare lanes repeat the last.
#[inline(always)]
pub fn across<S: Simd, T>(simd: S, items: &[T], value: impl Fn(&T) -> f32) -> Floats<S> {
    Floats::load(simd, &std::array::from_fn(|lane| value(&items[lane.min(items.len() - 1)])))
}

/// The first three components of each.
#[inline(always)]
pub fn vectors_across<S: Simd>(simd: S, items: &[Vec4]) -> Vectors<S> {
    Vectors([
        across(simd, items, |item| item.x),
        across(simd, items, |item| item.y),
        across(simd, items, |item| item.z),
    ])
}

#[inline(always)]
pub fn vector_in(lane: usize, [x, y, z]: &[[f32; MOST_LANES]; 3]) -> Vec3 {
    Vec3::new(x[lane], y[lane], z[lane])
}
