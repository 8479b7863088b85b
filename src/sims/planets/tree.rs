//! The tree that finds both gravity and neighbours. `planets/merge.wgsl` and `walk.wgsl` are the twins.
//!
//! Particles are sorted along Hilbert's curve. A leaf holds the next 16, and a node the next 8 nodes of the level
//! below, each with the true bounds of its particles. So the shape follows from the count alone: node n has the
//! children `8n + 1` to `8n + 8`, nothing is allocated, and a walk needs no stack. Keys affect only its speed.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3Swizzles, Vec4};

use crate::numerics::{Threads, hilbert};

pub const LEAF_SIZE: usize = 16;
pub const BRANCHES: usize = 8;
/// So many adjacent particles share a walk.
pub const TEAM_SIZE: usize = 2 * LEAF_SIZE;
/// A team whose box is wider than this many of its least reach is loose: its particles each walk for themselves.
pub const LOOSE: f32 = 6.0;
/// A node stands in for its particles where its radius is at most this share of its distance from a team's box.
pub const OPENING: f32 = 0.7;
/// Keys tell apart so many cells in a unit of length, out to 64 units from the main body.
pub const CELLS_PER_UNIT: f32 = 512.0;
const NODES_PER_CHUNK: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Node {
    /// Of mass.
    pub centre: Vec3,
    /// Zero for an empty node. All that a walk would meet after one are empty too.
    pub count: f32,
    /// The second moments about the centre: xx, yy and zz.
    pub squares: Vec3,
    /// No particle is further from the centre.
    pub radius: f32,
    /// xy, yz and zx.
    pub products: Vec3,
    pub padding: f32,
    pub low: Vec3,
    pub least_reach: f32,
    pub high: Vec3,
    pub reach: f32,
}

pub fn key(offset: Vec3) -> u64 {
    let cells = (1 << hilbert::BITS) as f32;
    hilbert::key((offset * CELLS_PER_UNIT + 0.5 * cells).max(Vec3::ZERO).min(Vec3::splat(cells - 1.0)).as_uvec3())
}

pub fn first_leaf(capacity: usize) -> usize {
    let mut first = 0;
    while first * BRANCHES + 1 - first < capacity.div_ceil(LEAF_SIZE) {
        first = first * BRANCHES + 1;
    }
    first
}

/// With room for the empty leaves that complete the last family.
pub fn node_count(capacity: usize) -> usize {
    first_leaf(capacity) + capacity.div_ceil(LEAF_SIZE).next_multiple_of(BRANCHES)
}

/// The nodes that may hold particles at each level, from the leaves up.
pub fn levels(capacity: usize) -> impl Iterator<Item = Range<usize>> {
    let leaves = first_leaf(capacity)..first_leaf(capacity) + capacity.div_ceil(LEAF_SIZE);
    let parents = |level: &Range<usize>| {
        let first = level.start.checked_sub(1)? / BRANCHES;
        Some(first..first + level.len().div_ceil(BRANCHES))
    };
    std::iter::successors(Some(leaves), parents)
}

impl Node {
    fn of_particle(place: &Vec4) -> Self {
        let (centre, reach) = (place.truncate(), place.w);
        Self { centre, count: 1.0, low: centre, high: centre, least_reach: reach, reach, ..Self::default() }
    }

    fn over(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let parts = parts.filter(|part| part.count > 0.0);
        let Some(first) = parts.clone().next() else { return Self::default() };
        let count: f32 = parts.clone().map(|part| part.count).sum();
        let shift: Vec3 = parts.clone().map(|part| part.count * (part.centre - first.centre)).sum();
        let centre = first.centre + shift / count;
        let mut node = Self { centre, count, squares: Vec3::ZERO, products: Vec3::ZERO, ..first };
        for part in parts {
            let offset = part.centre - centre;
            node.squares += part.squares + part.count * offset * offset;
            node.products += part.products + part.count * offset * offset.yzx();
            node.radius = node.radius.max(offset.length() + part.radius);
            (node.low, node.high) = (node.low.min(part.low), node.high.max(part.high));
            (node.least_reach, node.reach) = (node.least_reach.min(part.least_reach), node.reach.max(part.reach));
        }
        Self { radius: node.radius.min((centre - node.low).max(node.high - centre).length()), ..node }
    }

    #[inline(always)]
    pub fn opening_distance(&self) -> f32 {
        self.radius * (1.0 / OPENING)
    }
}

/// The box of some particles.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: Vec3,
    pub high: Vec3,
}

impl Span {
    /// The squared distance to another box.
    #[inline(always)]
    pub fn gap_squared(&self, low: Vec3, high: Vec3) -> f32 {
        (self.low - high).max(low - self.high).max(Vec3::ZERO).length_squared()
    }
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    first_leaf: usize,
    count: usize,
}

impl Tree {
    /// `places` has the sorted positions and reaches.
    pub fn rebuild(&mut self, places: &[Vec4], threads: Threads) {
        if self.count != places.len() {
            let count = places.len();
            *self = Self { nodes: vec![Node::default(); node_count(count)], first_leaf: first_leaf(count), count };
        }
        let leaves = self.nodes[self.first_leaf..].chunks_mut(NODES_PER_CHUNK);
        threads.each(leaves.zip(places.chunks(NODES_PER_CHUNK * LEAF_SIZE)), |(leaves, places)| {
            for (leaf, places) in leaves.iter_mut().zip(places.chunks(LEAF_SIZE)) {
                *leaf = Node::over(places.iter().map(Node::of_particle));
            }
        });
        for parent in levels(self.count).skip(1).flatten() {
            self.nodes[parent] = Node::over(self.nodes[BRANCHES * parent + 1..][..BRANCHES].iter().copied());
        }
    }

    /// The box of the team that `particle` is in, unless that is loose.
    pub fn team_span(&self, particle: usize) -> Option<Span> {
        let leaf = self.first_leaf + particle / TEAM_SIZE * (TEAM_SIZE / LEAF_SIZE);
        let first = &self.nodes[leaf];
        let second = Some(&self.nodes[leaf + 1]).filter(|second| second.count > 0.0).unwrap_or(first);
        let span = Span { low: first.low.min(second.low), high: first.high.max(second.high) };
        (span.low.distance(span.high) <= LOOSE * first.least_reach.min(second.least_reach)).then_some(span)
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk { tree: self, index: Some(0), depth: 0 }
    }
}

/// A place in a walk from the root, depth first.
pub struct Walk<'a> {
    tree: &'a Tree,
    index: Option<usize>,
    pub depth: usize,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn node(&self) -> Option<&'a Node> {
        self.tree.nodes.get(self.index?).filter(|node| node.count > 0.0)
    }

    /// Moves past the node and all below it.
    #[inline(always)]
    pub fn skip(&mut self) {
        let mut index = self.index.unwrap_or(0);
        while index != 0 && index.is_multiple_of(BRANCHES) {
            (index, self.depth) = (index / BRANCHES - 1, self.depth - 1);
        }
        self.index = (index != 0).then_some(index + 1);
    }

    /// Moves to the node's first child. For a leaf it moves on, and gives the leaf's particles.
    #[inline(always)]
    pub fn open(&mut self) -> Option<Range<usize>> {
        let index = self.index?;
        let Some(leaf) = index.checked_sub(self.tree.first_leaf) else {
            (self.index, self.depth) = (Some(BRANCHES * index + 1), self.depth + 1);
            return None;
        };
        self.skip();
        Some(leaf * LEAF_SIZE..((leaf + 1) * LEAF_SIZE).min(self.tree.count))
    }
}
