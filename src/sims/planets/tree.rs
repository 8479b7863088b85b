//! The bounding volume hierarchy that finds both gravity and neighbours. `planets/merge.wgsl` builds it on the GPU, and
//! `planets/walk.wgsl` walks it there.
//!
//! Particles are sorted along Hilbert's curve. A leaf holds the next 16, and a node the next 8 nodes of the level
//! below, each with the true bounds of its particles. So the shape follows from the count alone: node n has the
//! children `8n + 1` to `8n + 8`, nothing is allocated, and a walk needs no stack. Poor sort keys cost only speed.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3Swizzles, Vec4};

use crate::numerics::{Threads, hilbert};

/// The particles in a leaf.
pub const LEAF_SIZE: usize = 16;
/// The children of a node.
pub const BRANCHING: usize = 8;
/// A walk group is this many adjacent particles, which share one walk of the tree.
pub const WALK_GROUP_SIZE: usize = 2 * LEAF_SIZE;
/// If a group's box is wider than this multiple of its smallest support radius, its particles each walk alone.
pub const MAX_GROUP_WIDTH: f32 = 6.0;
/// Barnes and Hut's theta: a node stands in for its particles if its radius is at most this fraction of its distance.
pub const OPENING_ANGLE: f32 = 0.7;
/// Sort keys tell apart this many cells in a unit of length, out to 64 units from the main body.
pub const CELLS_PER_UNIT: f32 = 512.0;
const NODES_PER_CHUNK: usize = 64;

/// The moments and the bounds of some particles, each of unit mass.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Node {
    /// The centre of mass.
    pub centre: Vec3,
    /// The number of particles. Once a walk meets an empty node, all that follow are empty too.
    pub count: f32,
    /// The second moments xx, yy and zz about the centre.
    pub diagonal_moments: Vec3,
    /// No particle is further than this from the centre.
    pub radius: f32,
    /// The second moments xy, yz and zx about the centre.
    pub off_diagonal_moments: Vec3,
    pub padding: f32,
    pub box_min: Vec3,
    /// The smallest support radius of any of the particles.
    pub min_support: f32,
    pub box_max: Vec3,
    /// The largest support radius of any of the particles.
    pub max_support: f32,
}

/// The position along Hilbert's curve of a particle at `offset` from the main body.
pub fn sort_key(offset: Vec3) -> u64 {
    let cells = (1 << hilbert::BITS) as f32;
    let cell = (offset * CELLS_PER_UNIT + 0.5 * cells).max(Vec3::ZERO).min(Vec3::splat(cells - 1.0));
    hilbert::key(cell.as_uvec3())
}

/// The index of the first leaf among the nodes of a tree for `capacity` particles.
pub fn first_leaf(capacity: usize) -> usize {
    let mut first = 0;
    while first * BRANCHING + 1 - first < capacity.div_ceil(LEAF_SIZE) {
        first = first * BRANCHING + 1;
    }
    first
}

/// The nodes of a tree for `capacity` particles, with the empty leaves that complete the last parent's children.
pub fn node_count(capacity: usize) -> usize {
    first_leaf(capacity) + capacity.div_ceil(LEAF_SIZE).next_multiple_of(BRANCHING)
}

/// The nodes that may hold particles at each level, from the leaves up.
pub fn levels(capacity: usize) -> impl Iterator<Item = Range<usize>> {
    let leaves = first_leaf(capacity)..first_leaf(capacity) + capacity.div_ceil(LEAF_SIZE);
    let parents = |level: &Range<usize>| {
        let first = level.start.checked_sub(1)? / BRANCHING;
        Some(first..first + level.len().div_ceil(BRANCHING))
    };
    std::iter::successors(Some(leaves), parents)
}

impl Node {
    /// A node for one particle, whose `position` has its support radius in `w`.
    fn from_particle(position: &Vec4) -> Self {
        let centre = position.truncate();
        Self {
            centre,
            count: 1.0,
            box_min: centre,
            box_max: centre,
            min_support: position.w,
            max_support: position.w,
            ..Self::default()
        }
    }

    /// The node that holds all the particles of `children`.
    fn merged(children: impl Iterator<Item = Self> + Clone) -> Self {
        let children = children.filter(|child| child.count > 0.0);
        let Some(first) = children.clone().next() else { return Self::default() };
        let count: f32 = children.clone().map(|child| child.count).sum();
        let shift: Vec3 = children.clone().map(|child| child.count * (child.centre - first.centre)).sum();
        let centre = first.centre + shift / count;

        let mut node = Self { centre, count, diagonal_moments: Vec3::ZERO, off_diagonal_moments: Vec3::ZERO, ..first };
        for child in children {
            let offset = child.centre - centre;
            node.diagonal_moments += child.diagonal_moments + child.count * offset * offset;
            node.off_diagonal_moments += child.off_diagonal_moments + child.count * offset * offset.yzx();
            node.radius = node.radius.max(offset.length() + child.radius);
            node.box_min = node.box_min.min(child.box_min);
            node.box_max = node.box_max.max(child.box_max);
            node.min_support = node.min_support.min(child.min_support);
            node.max_support = node.max_support.max(child.max_support);
        }

        let furthest_corner = (centre - node.box_min).max(node.box_max - centre).length();
        Self { radius: node.radius.min(furthest_corner), ..node }
    }

    /// Within this distance of the centre, the node's moments are too coarse and its children must be used.
    #[inline(always)]
    pub fn opening_distance(&self) -> f32 {
        self.radius * (1.0 / OPENING_ANGLE)
    }
}

/// An axis-aligned bounding box.
#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// The squared distance to `point`, which is zero inside the box.
    #[inline(always)]
    pub fn distance_squared_to(&self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length_squared()
    }
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    first_leaf: usize,
    count: usize,
}

impl Tree {
    /// Builds the tree over the sorted `positions`, each with its support radius in `w`.
    pub fn rebuild(&mut self, positions: &[Vec4], threads: Threads) {
        if self.count != positions.len() {
            let count = positions.len();
            *self = Self { nodes: vec![Node::default(); node_count(count)], first_leaf: first_leaf(count), count };
        }

        let leaves = self.nodes[self.first_leaf..].chunks_mut(NODES_PER_CHUNK);
        threads.each(leaves.zip(positions.chunks(NODES_PER_CHUNK * LEAF_SIZE)), |(leaves, positions)| {
            for (leaf, positions) in leaves.iter_mut().zip(positions.chunks(LEAF_SIZE)) {
                *leaf = Node::merged(positions.iter().map(Node::from_particle));
            }
        });

        for parent in levels(self.count).skip(1).flatten() {
            self.nodes[parent] = Node::merged(self.nodes[BRANCHING * parent + 1..][..BRANCHING].iter().copied());
        }
    }

    /// The box round the walk group that `particle` is in, or `None` if that is too wide to share a walk.
    pub fn walk_group_bounds(&self, particle: usize) -> Option<Aabb> {
        let leaf = self.first_leaf + particle / WALK_GROUP_SIZE * (WALK_GROUP_SIZE / LEAF_SIZE);
        let first = &self.nodes[leaf];
        let next = &self.nodes[leaf + 1];
        let second = if next.count > 0.0 { next } else { first };

        let bounds = Aabb { min: first.box_min.min(second.box_min), max: first.box_max.max(second.box_max) };
        let max_width = MAX_GROUP_WIDTH * first.min_support.min(second.min_support);
        (bounds.min.distance(bounds.max) <= max_width).then_some(bounds)
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk { tree: self, index: Some(0), depth: 0 }
    }
}

/// A cursor in a depth-first walk from the root.
pub struct Walk<'a> {
    tree: &'a Tree,
    /// The current node, or `None` once the walk has left the tree.
    index: Option<usize>,
    pub depth: usize,
}

impl<'a> Walk<'a> {
    /// The current node, or `None` at the end of the walk.
    #[inline(always)]
    pub fn node(&self) -> Option<&'a Node> {
        self.tree.nodes.get(self.index?).filter(|node| node.count > 0.0)
    }

    /// Moves past the current node and all below it.
    #[inline(always)]
    pub fn skip(&mut self) {
        let mut index = self.index.unwrap_or(0);
        while index != 0 && index.is_multiple_of(BRANCHING) {
            index = index / BRANCHING - 1;
            self.depth -= 1;
        }
        self.index = (index != 0).then_some(index + 1);
    }

    /// Moves to the current node's first child. At a leaf it moves past it, and returns the indices of its particles.
    #[inline(always)]
    pub fn open(&mut self) -> Option<Range<usize>> {
        let index = self.index?;
        let Some(leaf) = index.checked_sub(self.tree.first_leaf) else {
            self.index = Some(BRANCHING * index + 1);
            self.depth += 1;
            return None;
        };
        self.skip();
        Some(leaf * LEAF_SIZE..((leaf + 1) * LEAF_SIZE).min(self.tree.count))
    }
}
