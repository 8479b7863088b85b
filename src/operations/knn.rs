//! Each point's nearest neighbours, exactly as `f64` orders them, on either backend.
//!
//! The GPU searches in `f32`, for one neighbour more than is wanted. Where two of a point's distances are so close that
//! rounding could have swapped them, it leaves that point to the CPU.

use anyhow::Result;
use rayon::prelude::*;

use super::device_tree::{DeviceTree, PointKernel};
use super::tree::{Bounds, LEAF_SIZE, Tree, extent};
use super::unit_near;
use crate::gpu::Gpu;
use crate::model::Task;
use crate::numerics::simd::with_widest_simd;

/// The most neighbours that `operations/knn.wgsl` has room for.
pub const MAX_GPU_NEIGHBOURS: usize = 128;
/// Stands for the first neighbour of a point that has yet to be searched on the CPU.
const UNDECIDED: u32 = u32::MAX;
/// The reference time of a point's search on the GPU, for each neighbour.
const GPU_NANOS_PER_NEIGHBOUR: f64 = 0.5;
/// A thread searches for about this many neighbours at a time.
const NEIGHBOURS_PER_CHUNK: usize = 1 << 13;

/// One point's search. It keeps the nearest points so far in order.
struct Search<'a> {
    tree: &'a Tree,
    leaves: usize,
    own: usize,
    distances: &'a mut [f64],
    indices: &'a mut [u32],
    /// How many of those slots are filled.
    filled: usize,
    /// The squared distance that a point must be within to count.
    furthest: f64,
}

impl Search<'_> {
    #[inline(always)]
    fn insert(&mut self, distance_squared: f64, index: usize) {
        let last = self.distances.len() - 1;
        let mut slot = self.filled.min(last);
        while slot > 0 && self.distances[slot - 1] > distance_squared {
            self.distances[slot] = self.distances[slot - 1];
            self.indices[slot] = self.indices[slot - 1];
            slot -= 1;
        }
        self.distances[slot] = distance_squared;
        self.indices[slot] = index as u32;
        self.filled += 1;
        if self.filled > last {
            self.furthest = self.distances[last];
        }
    }

    #[inline(always)]
    fn scan_leaf(&mut self, node: usize) {
        let points = self.tree.leaf_points(node - self.leaves);
        let position = self.tree.points[self.own];
        // Finding the candidates first takes no branch that cannot be predicted.
        let mut distances = [0.0; LEAF_SIZE];
        let mut candidates = 0u32;
        for (lane, (distance, point)) in distances.iter_mut().zip(&self.tree.points[points.clone()]).enumerate() {
            *distance = point.distance_squared(position);
            candidates |= u32::from(*distance < self.furthest) << lane;
        }
        while candidates != 0 {
            let lane = candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            if distances[lane] < self.furthest && points.start + lane != self.own {
                self.insert(distances[lane], points.start + lane);
            }
        }
    }

    /// Searches from the point's own leaf outwards, and the nearer child of a node first. `stack` is scratch space.
    #[inline(always)]
    fn run(&mut self, stack: &mut Vec<(f64, usize)>) {
        let own = Bounds::at(self.tree.points[self.own]);
        let tree = self.tree;
        let with_gap = |node: usize| (tree.bounds[node].gap_squared(&own), node);
        let mut ancestor = self.leaves + self.own / LEAF_SIZE;
        self.insert(0.0, self.own);
        self.scan_leaf(ancestor);

        while ancestor > 1 {
            let mut next = Some(with_gap(ancestor ^ 1));
            while let Some((gap, node)) = next {
                if gap < self.furthest && node < self.leaves {
                    let (lower, upper) = (with_gap(2 * node), with_gap(2 * node + 1));
                    let (near, far) = if lower.0 <= upper.0 { (lower, upper) } else { (upper, lower) };
                    stack.push(far);
                    next = Some(near);
                    continue;
                }
                if gap < self.furthest {
                    self.scan_leaf(node);
                }
                next = stack.pop();
            }
            ancestor /= 2;
        }
    }
}

/// Fills in each row of `neighbours` that is undecided, or with `is_blank` every row. All is in the tree's order.
fn search_on_cpu(tree: &Tree, k: usize, neighbours: &mut [u32], is_blank: bool, task: &Task) -> Result<()> {
    let chunk_points = NEIGHBOURS_PER_CHUNK.div_ceil(k);
    let counter = task.counter(tree.points.len().div_ceil(chunk_points));
    neighbours.par_chunks_mut(chunk_points * k).enumerate().try_for_each(|(chunk, rows)| {
        let distances = &mut vec![0.0; k];
        let mut stack = Vec::new();
        with_widest_simd(
            #[inline(always)]
            || {
                for (indices, own) in rows.chunks_mut(k).zip(chunk * chunk_points..) {
                    if is_blank || indices[0] == UNDECIDED {
                        let leaves = tree.leaves();
                        Search { tree, leaves, own, distances, indices, filled: 0, furthest: f64::INFINITY }
                            .run(&mut stack);
                    }
                }
            },
        );
        counter.count_one()
    })?;
    Ok(())
}

/// For each of `points`, the indices of the `k` nearest: itself, and then the others in order of distance.
pub fn nearest(points: &[[f64; 3]], k: usize, gpu: Option<&Gpu>, task: &Task) -> Result<Vec<usize>> {
    let tree = Tree::new(points, unit_near(extent(points)), task)?;
    task.begin("Searching")?;
    let mut neighbours = match gpu {
        Some(gpu) => {
            let nanos = GPU_NANOS_PER_NEIGHBOUR * (k + LEAF_SIZE) as f64;
            let kernel = PointKernel { path: "operations/knn.wgsl", width: k, setting: 0.0, nanos, inputs: &[] };
            DeviceTree::new(gpu, &tree, |_| [0.0; 2])?.run(&kernel, task)?
        }
        None => vec![0; points.len() * k],
    };
    search_on_cpu(&tree, k, &mut neighbours, gpu.is_none(), task)?;

    task.begin("Ordering")?;
    neighbours.par_iter_mut().for_each(|neighbour| *neighbour = tree.order[*neighbour as usize]);
    let mut rows = vec![0; neighbours.len()];
    rows.par_chunks_mut(k).zip(tree.places()).for_each(|(row, place)| {
        for (index, &neighbour) in row.iter_mut().zip(&neighbours[place as usize * k..]) {
            *index = neighbour as usize;
        }
    });
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shader_shares_the_constants() {
        let shared = ["MAX_NEIGHBOURS", "UNDECIDED"].map(|name| constant("operations/knn.wgsl", name));
        assert_eq!(shared, [MAX_GPU_NEIGHBOURS as f64, UNDECIDED.into()]);
    }
}
