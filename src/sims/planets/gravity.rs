//! Gravity on the CPU, with Plummer's softening: by the tree with quadrupoles, or over all pairs.
//! `planets/gravity.wgsl` and `planets/direct.wgsl` are the twins.

use std::ops::Range;

use glam::{Vec3, Vec4};
use pulp::{Simd, WithSimd};

use super::lanes::{vector_in, vectors_across};
use super::tree::{Node, Span, TEAM_SIZE, Tree};
use crate::numerics::simd::{Floats, Vectors};

/// Direct summation adds up so many sources at a time, which keeps the sum's digits and a dispatch short.
pub const SLICE: usize = 16_384;
/// Enough for any count of 32 bits.
const MOST_LEVELS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Tree,
    Direct,
}

/// The field of unit masses at the particles in the lanes.
#[derive(Clone, Copy)]
struct Field<S: Simd> {
    position: Vectors<S>,
    softening_squared: Floats<S>,
    /// The opposites of the acceleration and of the potential.
    push: Vectors<S>,
    depth: Floats<S>,
}

impl<S: Simd> Field<S> {
    #[inline(always)]
    fn new(simd: S, places: &[Vec4], softening: f32) -> Self {
        Self {
            position: vectors_across(simd, places),
            softening_squared: Floats::splat(simd, softening * softening),
            push: Vectors::zero(simd),
            depth: Floats::splat(simd, 0.0),
        }
    }

    /// The offset from `source`, and the inverse of the softened distance.
    #[inline(always)]
    fn seen_from(&self, source: Vec3) -> (Vectors<S>, Floats<S>) {
        let offset @ Vectors([x, y, z]) = self.position - source;
        (offset, x.mul_add(x, y.mul_add(y, z.mul_add(z, self.softening_squared))).inverse_sqrt())
    }

    /// Here and below, the field is left alone in the lanes where `live` is zero.
    #[inline(always)]
    fn add_particles(&mut self, sources: &[Vec4], live: Option<Floats<S>>) {
        for source in sources {
            let (offset, mut inverse) = self.seen_from(source.truncate());
            if let Some(live) = live {
                inverse = inverse * live;
            }
            self.push = offset.mul_add(inverse * inverse * inverse, self.push);
            self.depth = self.depth + inverse;
        }
    }

    /// The softened potential to second order about the node's centre.
    #[inline(always)]
    fn add_node(&mut self, node: &Node, live: Option<Floats<S>>) {
        let (offset, mut inverse) = self.seen_from(node.centre);
        if let Some(live) = live {
            inverse = inverse * live;
        }
        let ([xx, yy, zz], [xy, yz, zx]) = (node.squares.to_array(), node.products.to_array());
        let turned = Vectors([
            offset.along(Vec3::new(xx, xy, zx)),
            offset.along(Vec3::new(xy, yy, yz)),
            offset.along(Vec3::new(zx, yz, zz)),
        ]);
        let square = inverse * inverse;
        let (cube, projected, trace) = (square * inverse, turned.dot(offset) * square, xx + yy + zz);
        let radial = projected.affine(7.5, -1.5 * trace) * square + node.count;
        self.push = offset.mul_add(radial * cube, turned.mul_add(cube * square * -3.0, self.push));
        self.depth = inverse.mul_add(projected.affine(1.5, -0.5 * trace) * square + node.count, self.depth);
    }

    /// Each lane opens the nodes that it needs for itself.
    #[inline(always)]
    fn add_for_each(&mut self, simd: S, tree: &Tree, places: &[Vec4]) {
        let (mut walk, mut live) = (tree.walk(), [Floats::splat(simd, 1.0); MOST_LEVELS]);
        while let Some(node) = walk.node() {
            let offset = self.position - node.centre;
            let near =
                live[walk.depth].where_positive(offset.dot(offset).affine(-1.0, node.opening_distance().powi(2)));
            let far = live[walk.depth] - near;
            if far.any_positive() {
                self.add_node(node, Some(far));
            }
            if !near.any_positive() {
                walk.skip();
            } else if let Some(particles) = walk.open() {
                self.add_particles(&places[particles], Some(near));
            } else {
                live[walk.depth] = near;
            }
        }
    }

    /// Adds the acceleration and the potential to each of `pulls`.
    #[inline(always)]
    fn add_to(&self, pulls: &mut [Vec4]) {
        let (push, depth) = (self.push.to_arrays(), self.depth.to_array());
        for (lane, pull) in pulls.iter_mut().enumerate() {
            *pull -= vector_in(lane, &push).extend(depth[lane]);
        }
    }
}

/// What a team's walk has met.
#[derive(Default)]
struct Sources<'a> {
    nodes: Vec<&'a Node>,
    leaves: Vec<Range<usize>>,
}

impl<'a> Sources<'a> {
    #[inline(always)]
    fn find(&mut self, tree: &'a Tree, team: Span) {
        self.nodes.clear();
        self.leaves.clear();
        let mut walk = tree.walk();
        while let Some(node) = walk.node() {
            if team.gap_squared(node.centre, node.centre) < node.opening_distance().powi(2) {
                self.leaves.extend(walk.open());
            } else {
                self.nodes.push(node);
                walk.skip();
            }
        }
    }
}

/// Finds the pull of unit masses on the particles from `first`, which starts a team: its acceleration and its
/// potential, the particle's own included.
pub struct Pull<'a> {
    pub method: Method,
    pub softening: f32,
    pub tree: &'a Tree,
    pub places: &'a [Vec4],
    pub first: usize,
    pub pulls: &'a mut [Vec4],
}

impl WithSimd for Pull<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { method, softening, tree, places, first, pulls } = self;
        let mut sources = Sources::default();
        pulls.fill(Vec4::ZERO);
        for (pulls, start) in pulls.chunks_mut(S::F32_LANES).zip((first..).step_by(S::F32_LANES)) {
            let mut field = Field::new(simd, &places[start..][..pulls.len()], softening);
            if method == Method::Direct {
                for slice in places.chunks(SLICE) {
                    let mut part = field;
                    part.add_particles(slice, None);
                    part.add_to(pulls);
                }
            } else if let Some(team) = tree.team_span(start) {
                if start.is_multiple_of(TEAM_SIZE) {
                    sources.find(tree, team);
                }
                for node in &sources.nodes {
                    field.add_node(node, None);
                }
                for leaf in &sources.leaves {
                    field.add_particles(&places[leaf.clone()], None);
                }
            } else {
                field.add_for_each(simd, tree, places);
            }
            field.add_to(pulls);
        }
    }
}
