//! The k nearest neighbours in a cloud. `markov/search.wgsl` is the same search on the GPU, with equal results.
//!
//! That is why distances are compared as integers: in floats, the ties of a regular grid would fall differently on
//! each backend. A search scales differences to 15 bits of its own radius, so it is exact to about 1e-4 of that.
//! The points are in Morton order, so a binary tree of boxes over runs of them needs no building.

use std::collections::BinaryHeap;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, IVec4, Vec4Swizzles};
use rayon::prelude::*;

/// The most neighbours that the GPU's search has room for.
pub const MAX_NEIGHBOURS: usize = 64;
const LEAF_POINTS: usize = 16;
/// Scaled differences stop at two to this power, so that three squares fit in 32 bits.
const KEY_BITS: u32 = 15;

/// The bounding box of the points under one node of the tree. Where there are none, `low` is above `high`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    low: IVec4,
    high: IVec4,
}

/// A bounding volume hierarchy over a cloud, in fixed-point coordinates.
pub struct NeighbourTree {
    /// The points, in units of [`Self::UNIT`]. The fourth number is padding.
    pub points: Vec<IVec4>,
    /// Node 1 is the root, and node n has children 2n and 2n + 1. The second half are the leaves.
    pub nodes: Vec<Node>,
}

impl NeighbourTree {
    /// The length that is 1 in fixed-point coordinates.
    pub const UNIT: f64 = 1.0 / (1 << 29) as f64;

    /// Builds the tree over `points`, which lie within the unit ball, in Morton order.
    pub fn new(points: &[DVec3]) -> Self {
        let points: Vec<IVec4> = points.par_iter().map(|point| (point / Self::UNIT).as_ivec3().extend(0)).collect();
        let leaves = points.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let empty = Node { low: IVec4::splat(1 << 30), high: IVec4::splat(-(1 << 30)) };
        let union = |a: Node, b: Node| Node { low: a.low.min(b.low), high: a.high.max(b.high) };

        let mut nodes = vec![empty; 2 * leaves];
        for (leaf, points) in nodes[leaves..].iter_mut().zip(points.chunks(LEAF_POINTS)) {
            *leaf = points.iter().map(|&point| Node { low: point, high: point }).fold(empty, union);
        }
        for node in (1..leaves).rev() {
            nodes[node] = union(nodes[2 * node], nodes[2 * node + 1]);
        }
        Self { points, nodes }
    }

    /// The squared distance between two points, in the units that they were given in.
    pub fn distance_squared(&self, a: usize, b: usize) -> f32 {
        ((self.points[a] - self.points[b]).xyz().as_vec3() * Self::UNIT as f32).length_squared()
    }

    /// The `count` points nearest to point `query`, without itself, in ascending order of index.
    /// The tree must hold more than `count` points.
    pub fn nearest(&self, query: usize, count: usize) -> Vec<u32> {
        let position = self.points[query].xyz();
        let shift = self.key_shift(query, count);
        let leaves = self.nodes.len() / 2;
        // A key orders by squared distance, and equal distances by index.
        let key = |gap: IVec3, index: usize| {
            let scaled = (gap >> shift).as_uvec3().min(glam::UVec3::splat(1 << KEY_BITS));
            u64::from(scaled.length_squared()) << 32 | index as u64
        };

        // The keys of the nearest points so far, with the furthest on top.
        let mut found = BinaryHeap::from(vec![u64::MAX; count]);
        let mut search_subtree = |root: usize| {
            let mut node = root;
            loop {
                // Descend while the node's box could hold a nearer point.
                let Node { low, high } = self.nodes[node];
                let first_point = ((node << (leaves.ilog2() - node.ilog2())) - leaves) * LEAF_POINTS;
                let gap = (low.xyz() - position).max(position - high.xyz()).max(IVec3::ZERO);
                let is_near = first_point < self.points.len() && Some(&key(gap, first_point)) < found.peek();
                if is_near && node < leaves {
                    node *= 2;
                    continue;
                }

                let end = if is_near { self.points.len().min(first_point + LEAF_POINTS) } else { first_point };
                for other in (first_point..end).filter(|other| *other != query) {
                    let candidate = key((self.points[other].xyz() - position).abs(), other);
                    if let Some(mut furthest) = found.peek_mut()
                        && candidate < *furthest
                    {
                        *furthest = candidate;
                    }
                }

                // Climb out of finished right children, and move on to the next sibling.
                while node != root && node % 2 == 1 {
                    node /= 2;
                }
                if node == root {
                    return;
                }
                node += 1;
            }
        };

        // Search from the query's own leaf outwards, so that near points come first and rule out most of the tree.
        let mut node = leaves + query / LEAF_POINTS;
        search_subtree(node);
        while node > 1 {
            search_subtree(node ^ 1);
            node /= 2;
        }

        let mut nearest: Vec<u32> = found.into_iter().map(|key| key as u32).collect();
        nearest.sort_unstable();
        nearest
    }

    /// The low bits to drop from differences of coordinates, so that those within the search's radius fit a key.
    ///
    /// The `count` points before `query`, or the `count` after it, bound that radius.
    fn key_shift(&self, query: usize, count: usize) -> u32 {
        let radius_of_run = |first: usize| {
            let run = &self.points[first..=first + count];
            run.iter().map(|point| (point - self.points[query]).abs().max_element()).max().unwrap_or(0) as u32
        };
        let radius_before = radius_of_run(query.saturating_sub(count));
        let radius_after = radius_of_run(query.min(self.points.len() - 1 - count));
        let radius = radius_before.min(radius_after);
        // One bit more covers the diagonal.
        (u32::BITS - radius.leading_zeros() + 1).saturating_sub(KEY_BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{RepairOptions, RepairedMesh, Shape};
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("markov/search.wgsl", Node { low, high });
        let shared = ["LEAF_POINTS", "KEY_BITS", "MAX_NEIGHBOURS"].map(|name| constant("markov/search.wgsl", name));
        assert_eq!(shared, [LEAF_POINTS as f64, KEY_BITS.into(), MAX_NEIGHBOURS as f64]);
    }

    #[test]
    fn the_search_finds_what_brute_force_finds_where_density_varies() {
        let points = RepairedMesh::new(Shape::Shell.mesh(1500).into(), RepairOptions::DEFAULT).unwrap().mesh.positions;
        let tree = NeighbourTree::new(&points);
        for (query, position) in points.iter().enumerate() {
            let mut distances: Vec<f64> = points.iter().map(|other| other.distance(*position)).collect();
            let found = tree.nearest(query, 20);
            assert!(found.is_sorted_by(|a, b| a < b) && !found.contains(&(query as u32)));
            let furthest = found.iter().map(|&other| distances[other as usize]).fold(0.0, f64::max);
            distances.sort_by(f64::total_cmp);
            assert!(furthest / distances[20] < 1.001, "{query}");
        }
    }
}
