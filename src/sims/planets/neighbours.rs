//! Neighbour lists for the CPU's two SPH sums, found by a walk of the tree. The particles in one SIMD vector share a
//! list, so that each neighbour is loaded once for all of them.

use glam::{Vec3A, Vec4};
use pulp::Simd;

use super::lanes::{gather, gather_xyz};
use super::tree::Tree;
use crate::numerics::simd::{Floats, Vectors};

/// The neighbour lists of one chunk of particles, end to end.
///
/// A list has every particle that is within the support radius of one of its owners, or has one within its own. It may
/// have others too, for which the kernel is zero.
#[derive(Clone, Default)]
pub struct NeighbourLists {
    indices: Vec<u32>,
    /// Where each list ends in `indices`.
    ends: Vec<usize>,
}

impl NeighbourLists {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.indices.clear();
        self.ends.clear();
    }

    /// The neighbours of the chunk's SIMD vector number `list`, as indices of the sorted particles.
    pub fn get(&self, list: usize) -> &[u32] {
        let start = if list == 0 { 0 } else { self.ends[list - 1] };
        &self.indices[start..self.ends[list]]
    }

    /// Appends the list of `owners`, which fit in one SIMD vector. Each position has its support radius in `w`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, tree: &Tree, positions: &[Vec4], owners: &[Vec4]) {
        let Vectors([x, y, z]) = gather_xyz(simd, owners);
        let own_support = gather(simd, owners, |owner| owner.w);
        let (min, max) = owners.iter().fold((Vec4::MAX, Vec4::MIN), |(min, max), &at| (min.min(at), max.max(at)));

        let mut walk = tree.walk();
        while let Some(node) = walk.node() {
            let gap = Vectors([
                offset_from_interval(x, node.box_min.x, node.box_max.x),
                offset_from_interval(y, node.box_min.y, node.box_max.y),
                offset_from_interval(z, node.box_min.z, node.box_max.z),
            ]);
            let support = own_support.at_least(node.max_support);
            if !(support * support - gap.dot(gap)).any_positive() {
                walk.skip();
            } else if let Some(leaf) = walk.open() {
                // Writing every index and keeping only some avoids a branch that cannot be predicted.
                let mut kept = self.indices.len();
                self.indices.resize(kept + leaf.len(), 0);
                for (position, index) in positions[leaf.clone()].iter().zip(leaf) {
                    let gap = Vec3A::from_vec4((min - *position).max(*position - max).max(Vec4::ZERO));
                    self.indices[kept] = index as u32;
                    kept += usize::from(gap.length_squared() < max.w.max(position.w).powi(2));
                }
                self.indices.truncate(kept);
            }
        }
        self.ends.push(self.indices.len());
    }
}

/// How far each lane lies outside an interval, with either sign.
#[inline(always)]
fn offset_from_interval<S: Simd>(value: Floats<S>, min: f32, max: f32) -> Floats<S> {
    value - value.at_least(min).at_most(max)
}
