//! Ordering points along a space-filling curve, so that neighbours in space are neighbours in memory.

use glam::DVec3;

const BITS_PER_AXIS: u32 = 16;

/// The indices of `points` in Morton order. The points lie within the unit ball.
pub(super) fn morton_order(points: &[DVec3]) -> Vec<u32> {
    let mut keyed: Vec<(u64, u32)> = points.iter().map(|&point| morton_key(point)).zip(0..).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, index)| index).collect()
}

fn morton_key(point: DVec3) -> u64 {
    let cell = ((point + 1.0) / 2.0 * f64::from((1 << BITS_PER_AXIS) - 1)).as_u64vec3();
    (0..BITS_PER_AXIS).rev().fold(0, |key, bit| {
        let octant = (cell >> bit) & 1;
        key << 3 | octant.x << 2 | octant.y << 1 | octant.z
    })
}
