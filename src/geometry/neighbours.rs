//! The k nearest neighbours in a cloud. `markov/search.wgsl` is the twin, and finds the very same ones.
//!
//! That is why distances are compared as integers: in floats, the ties of a regular grid would fall differently on
//! each backend. A search scales differences to 15 bits of its own reach, so it is exact to about 1e-4 of that.
//! The points are in Morton order, so a binary tree of boxes over runs of them needs no building.

use std::collections::BinaryHeap;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, IVec4, Vec4Swizzles};
use rayon::prelude::*;

pub const MOST_NEIGHBOURS: usize = 64;
const LEAF_POINTS: usize = 16;
/// Scaled differences stop at two to this power, so that three squares fit in 32 bits.
const KEY_BITS: u32 = 15;

/// It is inside out where it holds no point.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    low: IVec4,
    high: IVec4,
}

pub struct NeighbourTree {
    /// In units of [`Self::UNIT`]. The fourth number is padding.
    pub points: Vec<IVec4>,
    /// Node 1 is the root, and node n has children 2n and 2n + 1. The second half are the leaves.
    pub nodes: Vec<Node>,
}

impl NeighbourTree {
    pub const UNIT: f64 = 1.0 / (1 << 29) as f64;

    /// `points` lie within the unit ball.
    pub fn new(points: &[DVec3]) -> Self {
        let points: Vec<IVec4> = points.par_iter().map(|point| (point / Self::UNIT).as_ivec3().extend(0)).collect();
        let leaves = points.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let empty = Node { low: IVec4::splat(1 << 30), high: IVec4::splat(-(1 << 30)) };
        let around = |a: Node, b: Node| Node { low: a.low.min(b.low), high: a.high.max(b.high) };
        let mut nodes = vec![empty; 2 * leaves];
        for (leaf, points) in nodes[leaves..].iter_mut().zip(points.chunks(LEAF_POINTS)) {
            *leaf = points.iter().map(|&point| Node { low: point, high: point }).fold(empty, around);
        }
        for node in (1..leaves).rev() {
            nodes[node] = around(nodes[2 * node], nodes[2 * node + 1]);
        }
        Self { points, nodes }
    }

    /// In units of the unit ball.
    pub fn distance_squared(&self, a: usize, b: usize) -> f32 {
        ((self.points[a] - self.points[b]).xyz().as_vec3() * Self::UNIT as f32).length_squared()
    }

    /// The `count` points nearest to point `own`, without itself, in rising order of index. There must be that many.
    pub fn nearest(&self, own: usize, count: usize) -> Vec<u32> {
        let (position, shift, leaves) = (self.points[own].xyz(), self.shift(own, count), self.nodes.len() / 2);
        // Equal distances are told apart by index.
        let key = |gap: IVec3, index: usize| {
            let scaled = (gap >> shift).as_uvec3().min(glam::UVec3::splat(1 << KEY_BITS));
            u64::from(scaled.length_squared()) << 32 | index as u64
        };
        let mut found = BinaryHeap::from(vec![u64::MAX; count]);
        let mut search = |root: usize| {
            let mut node = root;
            loop {
                let Node { low, high } = self.nodes[node];
                let first = ((node << (leaves.ilog2() - node.ilog2())) - leaves) * LEAF_POINTS;
                let gap = (low.xyz() - position).max(position - high.xyz()).max(IVec3::ZERO);
                let is_near = first < self.points.len() && Some(&key(gap, first)) < found.peek();
                if is_near && node < leaves {
                    node *= 2;
                    continue;
                }
                let end = if is_near { self.points.len().min(first + LEAF_POINTS) } else { first };
                for other in (first..end).filter(|other| *other != own) {
                    let offered = key((self.points[other].xyz() - position).abs(), other);
                    if let Some(mut furthest) = found.peek_mut().filter(|furthest| offered < **furthest) {
                        *furthest = offered;
                    }
                }
                while node != root && node % 2 == 1 {
                    node /= 2;
                }
                if node == root {
                    return;
                }
                node += 1;
            }
        };
        // From its own leaf outwards, so that near points come first and rule out most of the tree.
        let mut node = leaves + own / LEAF_POINTS;
        search(node);
        while node > 1 {
            search(node ^ 1);
            node /= 2;
        }
        let mut nearest: Vec<u32> = found.into_iter().map(|key| key as u32).collect();
        nearest.sort_unstable();
        nearest
    }

    /// The bits to drop from a difference. The points before or after this one bound the search's reach.
    fn shift(&self, own: usize, count: usize) -> u32 {
        let reach = |first: usize| {
            let gaps =
                self.points[first..=first + count].iter().map(|point| (point - self.points[own]).abs().max_element());
            gaps.max().unwrap_or(0) as u32
        };
        let reach = reach(own.saturating_sub(count)).min(reach(own.min(self.points.len() - 1 - count)));
        // One bit more covers the diagonal.
        (u32::BITS - reach.leading_zeros() + 1).saturating_sub(KEY_BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Mended, Mending, Shape};
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("markov/search.wgsl", Node { low, high });
        let shared = ["LEAF_POINTS", "KEY_BITS", "MOST_NEIGHBOURS"].map(|name| constant("markov/search.wgsl", name));
        assert_eq!(shared, [LEAF_POINTS as f64, KEY_BITS.into(), MOST_NEIGHBOURS as f64]);
    }

    #[test]
    fn it_finds_what_brute_force_finds_where_density_varies() {
        let points = Mended::new(Shape::Shell.mesh(1500).into(), Mending::USUAL).unwrap().mesh.positions;
        let tree = NeighbourTree::new(&points);
        for (own, position) in points.iter().enumerate() {
            let mut distances: Vec<f64> = points.iter().map(|other| other.distance(*position)).collect();
            let found = tree.nearest(own, 20);
            assert!(found.is_sorted_by(|a, b| a < b) && !found.contains(&(own as u32)));
            let furthest = found.iter().map(|&other| distances[other as usize]).fold(0.0, f64::max);
            distances.sort_by(f64::total_cmp);
            assert!(furthest / distances[20] < 1.001, "{own}");
        }
    }
}
