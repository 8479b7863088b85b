//! Sorting points in Morton order and items by their edge, so that neighbours in space are neighbours in memory.

use glam::DVec3;
use rayon::prelude::*;

use super::Mesh;
use super::halfedge::next;

const BITS_PER_AXIS: u32 = 21;
/// Shifts and masks that move bit `n` of a coordinate to bit `3n`, for interleaving.
const SPREAD_STEPS: [(u32, u64); 5] = [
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

/// The interleaved bits of the coordinates of a point within the unit ball.
fn morton_key(point: DVec3) -> u64 {
    let cell = ((point + 1.0) / 2.0 * f64::from((1 << BITS_PER_AXIS) - 1)).as_u64vec3();
    let spread = |bits: u64| SPREAD_STEPS.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask);
    spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z)
}

/// Each side of each triangle with its edge's two vertices, the lower first, sorted by those.
/// Side `3t + k` of triangle `t` runs from its corner `k` to the next.
pub(super) fn sides_by_edge(mesh: &Mesh) -> Vec<([u32; 2], u32)> {
    let corners = mesh.triangles.as_flattened();
    let ends = |side: usize| [corners[side].min(corners[next(side)]), corners[side].max(corners[next(side)])];
    sort_by_edge((0..corners.len()).map(|side| (ends(side), side as u32)), mesh.positions.len())
}

/// Sorts `(edge, value)` pairs by the edge's two vertices, which are below `vertex_count`. The sort is stable.
///
/// A counting sort by the first vertex leaves only short runs to sort by the second.
pub(super) fn sort_by_edge(
    items: impl Iterator<Item = ([u32; 2], u32)> + Clone,
    vertex_count: usize,
) -> Vec<([u32; 2], u32)> {
    let mut cursors = vec![0; vertex_count + 1];
    items.clone().for_each(|([first, _], _)| cursors[first as usize + 1] += 1);
    for vertex in 0..vertex_count {
        cursors[vertex + 1] += cursors[vertex];
    }

    let mut sorted = vec![([0; 2], 0); cursors[vertex_count]];
    for (edge, value) in items {
        let cursor = &mut cursors[edge[0] as usize];
        sorted[*cursor] = (edge, value);
        *cursor += 1;
    }

    for run in sorted.chunk_by_mut(|(a, _), (b, _)| a[0] == b[0]) {
        run.sort_by_key(|(edge, _)| edge[1]);
    }
    sorted
}
