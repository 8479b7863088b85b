//! Gravity on the CPU, with Plummer's softening: by Barnes and Hut's tree with quadrupoles, or by direct summation over
//! all pairs. `planets/gravity.wgsl` and `planets/direct.wgsl` do the same on the GPU.

use std::ops::Range;

use glam::{Vec3, Vec4};
use pulp::{Simd, WithSimd};

use super::lanes::{gather_xyz, vector_in_lane};
use super::tree::{Aabb, Node, Tree, WALK_GROUP_SIZE};
use crate::model::choice;
use crate::numerics::simd::{Floats, Vectors};

/// Direct summation adds up this many sources at a time, which limits rounding error and keeps a dispatch short.
pub const DIRECT_SLICE_SIZE: usize = 16_384;
/// Deep enough for any number of particles that fits in 32 bits.
const MAX_TREE_DEPTH: usize = 12;

choice! {
    /// How gravity is summed: by Barnes and Hut's tree, or over every pair of particles.
    pub enum GravityMethod { Tree = "tree", Direct = "direct" }
}

/// The gravitational field of unit masses, summed at one particle in each SIMD lane.
#[derive(Clone, Copy)]
struct GravitySums<S: Simd> {
    position: Vectors<S>,
    softening_squared: Floats<S>,
    minus_acceleration: Vectors<S>,
    minus_potential: Floats<S>,
}

impl<S: Simd> GravitySums<S> {
    #[inline(always)]
    fn new(simd: S, positions: &[Vec4], softening: f32) -> Self {
        Self {
            position: gather_xyz(simd, positions),
            softening_squared: Floats::splat(simd, softening * softening),
            minus_acceleration: Vectors::zero(simd),
            minus_potential: Floats::splat(simd, 0.0),
        }
    }

    /// Each lane's offset from `source`, and one over the softened distance.
    #[inline(always)]
    fn offset_from(&self, source: Vec3) -> (Vectors<S>, Floats<S>) {
        let offset @ Vectors([x, y, z]) = self.position - source;
        (offset, x.mul_add(x, y.mul_add(y, z.mul_add(z, self.softening_squared))).inverse_sqrt())
    }

    /// Adds the field of point masses, except in the lanes where `mask` is zero.
    #[inline(always)]
    fn add_particles(&mut self, sources: &[Vec4], mask: Option<Floats<S>>) {
        for source in sources {
            let (offset, mut inverse_distance) = self.offset_from(source.truncate());
            if let Some(mask) = mask {
                inverse_distance = inverse_distance * mask;
            }
            self.minus_acceleration =
                offset.mul_add(inverse_distance * inverse_distance * inverse_distance, self.minus_acceleration);
            self.minus_potential = self.minus_potential + inverse_distance;
        }
    }

    /// Adds a node's monopole and quadrupole, except in the lanes where `mask` is zero.
    #[inline(always)]
    fn add_node(&mut self, node: &Node, mask: Option<Floats<S>>) {
        let (offset, mut inverse_distance) = self.offset_from(node.centre);
        if let Some(mask) = mask {
            inverse_distance = inverse_distance * mask;
        }

        let [xx, yy, zz] = node.diagonal_moments.to_array();
        let [xy, yz, zx] = node.off_diagonal_moments.to_array();
        let moments_times_offset = Vectors([
            offset.dot_splat(Vec3::new(xx, xy, zx)),
            offset.dot_splat(Vec3::new(xy, yy, yz)),
            offset.dot_splat(Vec3::new(zx, yz, zz)),
        ]);
        let inverse_square = inverse_distance * inverse_distance;
        let inverse_cube = inverse_square * inverse_distance;
        let projected = moments_times_offset.dot(offset) * inverse_square;
        let trace = xx + yy + zz;

        let radial = projected.affine(7.5, -1.5 * trace) * inverse_square + node.count;
        self.minus_acceleration =
            moments_times_offset.mul_add(inverse_cube * inverse_square * -3.0, self.minus_acceleration);
        self.minus_acceleration = offset.mul_add(radial * inverse_cube, self.minus_acceleration);
        let effective_mass = projected.affine(1.5, -0.5 * trace) * inverse_square + node.count;
        self.minus_potential = inverse_distance.mul_add(effective_mass, self.minus_potential);
    }

    /// Adds the field of the whole tree, with each lane opening only the nodes that are near its own particle.
    #[inline(always)]
    fn walk_per_lane(&mut self, simd: S, tree: &Tree, positions: &[Vec4]) {
        let mut walk = tree.walk();
        // At each depth, 1 in the lanes that opened the parent node, and 0 in the others.
        let mut mask = [Floats::splat(simd, 1.0); MAX_TREE_DEPTH];
        while let Some(node) = walk.node() {
            let offset = self.position - node.centre;
            let near =
                mask[walk.depth].where_positive(offset.dot(offset).affine(-1.0, node.opening_distance().powi(2)));
            let far = mask[walk.depth] - near;
            if far.any_positive() {
                self.add_node(node, Some(far));
            }
            if !near.any_positive() {
                walk.skip();
            } else if let Some(particles) = walk.open() {
                self.add_particles(&positions[particles], Some(near));
            } else {
                mask[walk.depth] = near;
            }
        }
    }

    /// Adds each lane's acceleration, and in `w` its potential, to its entry of `gravity_fields`.
    #[inline(always)]
    fn add_to(&self, gravity_fields: &mut [Vec4]) {
        let minus_acceleration = self.minus_acceleration.to_arrays();
        let minus_potential = self.minus_potential.to_array();
        for (lane, gravity_field) in gravity_fields.iter_mut().enumerate() {
            *gravity_field -= vector_in_lane(lane, &minus_acceleration).extend(minus_potential[lane]);
        }
    }
}

/// The sources of gravity for one walk group: far nodes, and the particles of near leaves.
#[derive(Default)]
struct InteractionList<'a> {
    nodes: Vec<&'a Node>,
    leaves: Vec<Range<usize>>,
}

impl<'a> InteractionList<'a> {
    /// Replaces the list with that of the group whose particles lie in the box `group`.
    #[inline(always)]
    fn find(&mut self, tree: &'a Tree, group: Aabb) {
        self.nodes.clear();
        self.leaves.clear();
        let mut walk = tree.walk();
        while let Some(node) = walk.node() {
            if group.distance_squared_to(node.centre) < node.opening_distance().powi(2) {
                if let Some(leaf) = walk.open() {
                    self.leaves.push(leaf);
                }
            } else {
                self.nodes.push(node);
                walk.skip();
            }
        }
    }
}

/// Finds the gravitational field at one chunk of the sorted particles, as if every particle had unit mass.
pub struct GravityPass<'a> {
    pub method: GravityMethod,
    pub softening: f32,
    pub tree: &'a Tree,
    pub positions: &'a [Vec4],
    /// The index of the chunk's first particle, which must start a walk group.
    pub first: usize,
    /// For each particle of the chunk: the acceleration, and in `w` the potential, which includes its own.
    pub gravity_fields: &'a mut [Vec4],
}

impl WithSimd for GravityPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { method, softening, tree, positions, first, gravity_fields } = self;
        let mut interactions = InteractionList::default();
        gravity_fields.fill(Vec4::ZERO);
        for (gravity_fields, start) in gravity_fields.chunks_mut(S::F32_LANES).zip((first..).step_by(S::F32_LANES)) {
            let mut sums = GravitySums::new(simd, &positions[start..][..gravity_fields.len()], softening);
            if method == GravityMethod::Direct {
                for slice in positions.chunks(DIRECT_SLICE_SIZE) {
                    let mut slice_sums = sums;
                    slice_sums.add_particles(slice, None);
                    slice_sums.add_to(gravity_fields);
                }
            } else if let Some(group) = tree.walk_group_bounds(start) {
                if start.is_multiple_of(WALK_GROUP_SIZE) {
                    interactions.find(tree, group);
                }
                for node in &interactions.nodes {
                    sums.add_node(node, None);
                }
                for leaf in &interactions.leaves {
                    sums.add_particles(&positions[leaf.clone()], None);
                }
            } else {
                sums.walk_per_lane(simd, tree, positions);
            }
            sums.add_to(gravity_fields);
        }
    }
}
