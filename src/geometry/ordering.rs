//! Orders in which neighbours in space are neighbours in memory.

use glam::DVec3;
use rayon::prelude::*;

const BITS_PER_AXIS: u32 = 21;
/// Shifts and masks that move each of those bits to three times its place.
const SPREADS: [(u32, u64); 5] = [
    (32, 0x001f_0000_0000_ffff),
    (16, 0x001f_0000_ff00_00ff),
    (8, 0x100f_00f0_0f00_f00f),
    (4, 0x10c3_0c30_c30c_30c3),
    (2, 0x1249_2492_4924_9249),
];

/// The indices of `points` in Morton order. The points lie within the unit ball.
pub(super) fn morton_order(points: &[DVec3]) -> Vec<u32> {
    let mut keyed: Vec<(u64, u32)> =
        points.par_iter().enumerate().map(|(index, &point)| (morton_key(point), index as u32)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, index)| index).collect()
}

fn morton_key(point: DVec3) -> u64 {
    let cell = ((point + 1.0) / 2.0 * f64::from((1 << BITS_PER_AXIS) - 1)).as_u64vec3();
    let spread = |bits: u64| SPREADS.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask);
    spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z)
}

/// Sorts things that lie on an edge, given by its two ends. Counting by the first end leaves only short runs to sort.
pub(super) fn by_edge(things: impl Iterator<Item = ([u32; 2], u32)> + Clone, vertices: usize) -> Vec<([u32; 2], u32)> {
    let mut starts = vec![0; vertices + 1];
    things.clone().for_each(|([first, _], _)| starts[first as usize + 1] += 1);
    (0..vertices).for_each(|vertex| starts[vertex + 1] += starts[vertex]);
    let mut sorted = vec![([0; 2], 0); starts[vertices]];
    for thing in things {
        let slot = &mut starts[thing.0[0] as usize];
        sorted[*slot] = thing;
        *slot += 1;
    }
    sorted.chunk_by_mut(|a, b| a.0[0] == b.0[0]).for_each(|run| run.sort_by_key(|thing| thing.0[1]));
    sorted
}
