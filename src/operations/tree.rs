//! A k-d tree with no pointers. Node 1 is the root, node n has the children 2n and 2n + 1, and the second half of the
//! nodes are the leaves. Each leaf holds the next 16 of the sorted points, so the last ones may be empty.

use std::array::from_fn;
use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use crate::model::{Cancelled, Task};

pub const LEAF_SIZE: usize = 16;
/// The widest axis of a node is found from about this many of its points.
const AXIS_SAMPLES: usize = 64;
/// A node with fewer points is sorted by one thread.
const MIN_SHARED_POINTS: usize = 2048;

/// One value for each point of a leaf. Loops over these compile to SIMD.
pub type Lanes = [f64; LEAF_SIZE];

/// An axis-aligned box. An empty one has `min` above `max`.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn at(point: DVec3) -> Self {
        Self { min: point, max: point }
    }

    pub fn around(points: impl Iterator<Item = DVec3>) -> Self {
        points.map(Self::at).fold(Self::EMPTY, Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The squared distance between the nearest points of the two boxes. It is infinite if one is empty.
    #[inline(always)]
    pub fn gap_squared(&self, other: &Self) -> f64 {
        (self.min - other.max).max(other.min - self.max).max(DVec3::ZERO).length_squared()
    }
}

pub struct Tree {
    /// The points in the tree's order and units.
    pub points: Vec<DVec3>,
    /// The index that each of those had in the input.
    pub order: Vec<u32>,
    /// The box round each node's points.
    pub bounds: Vec<Bounds>,
}

/// Orders `items` so that each subtree of a node with room for `capacity` points lies on its own side of a plane.
fn partition(items: &mut [(DVec3, u32)], capacity: usize, task: &Task) {
    let half = capacity / 2;
    if capacity <= LEAF_SIZE || task.is_cancelled() {
        return;
    }
    if items.len() <= half {
        return partition(items, half, task);
    }

    let sample = Bounds::around(items.iter().step_by(items.len().div_ceil(AXIS_SAMPLES)).map(|item| item.0));
    let axis = (sample.max - sample.min).max_position();
    items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (lower, upper) = items.split_at_mut(half);
    if half >= MIN_SHARED_POINTS {
        rayon::join(|| partition(lower, half, task), || partition(upper, half, task));
    } else {
        partition(lower, half, task);
        partition(upper, half, task);
    }
}

impl Tree {
    /// The tree of `points`, which must not be empty, measured in `unit`.
    pub fn new(points: &[[f64; 3]], unit: f64, task: &Task) -> Result<Self, Cancelled> {
        task.begin("Sorting")?;
        let item = |(index, point): (usize, &[f64; 3])| (DVec3::from_array(*point) / unit, index as u32);
        let mut items: Vec<_> = points.par_iter().enumerate().map(item).collect();
        let leaves = points.len().div_ceil(LEAF_SIZE).next_power_of_two();
        partition(&mut items, leaves * LEAF_SIZE, task);
        task.check()?;

        let (points, order): (Vec<DVec3>, Vec<u32>) = items.into_par_iter().unzip();
        let of_leaf = |points: Range<usize>, all: &[DVec3]| Bounds::around(all[points].iter().copied());
        let mut tree = Self { points, order, bounds: Vec::new() };
        tree.bounds = tree.summarise(|points| of_leaf(points, &tree.points), Bounds::union);
        Ok(tree)
    }

    /// The number of leaves, which is also the index of the first.
    pub fn leaves(&self) -> usize {
        self.points.len().div_ceil(LEAF_SIZE).next_power_of_two()
    }

    /// The points of the leaf with this number, counted from 0.
    #[inline(always)]
    pub fn leaf_points(&self, leaf: usize) -> Range<usize> {
        (leaf * LEAF_SIZE).min(self.points.len())..((leaf + 1) * LEAF_SIZE).min(self.points.len())
    }

    /// A value for each node: `of_leaf` makes a leaf's from its points, and `merge` a parent's from its children's.
    pub fn summarise<T: Copy + Send>(
        &self,
        of_leaf: impl Fn(Range<usize>) -> T + Sync,
        merge: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let leaves = self.leaves();
        let start_value = |node: usize| of_leaf(node.checked_sub(leaves).map_or(0..0, |leaf| self.leaf_points(leaf)));
        let mut values: Vec<T> = (0..2 * leaves).into_par_iter().map(start_value).collect();
        for node in (1..leaves).rev() {
            values[node] = merge(values[2 * node], values[2 * node + 1]);
        }
        values
    }

    /// Walks the tree depth first. It enters the nodes that `opens`, and lists the leaves among those in `found`.
    #[inline(always)]
    pub fn walk(&self, found: &mut Vec<Range<usize>>, mut opens: impl FnMut(usize) -> bool) {
        let leaves = self.leaves();
        let mut node = 1;
        found.clear();
        loop {
            if opens(node) {
                if node < leaves {
                    node *= 2;
                    continue;
                }
                found.push(self.leaf_points(node - leaves));
            }
            // This climbs out of finished right children, and moves on to the next sibling.
            node = (node + 1) >> (node + 1).trailing_zeros();
            if node == 1 {
                return;
            }
        }
    }

    /// The value of each point of a leaf that is not empty. Spare lanes repeat the last.
    #[inline(always)]
    pub fn lanes(&self, leaf: usize, value: impl Fn(usize) -> f64) -> Lanes {
        from_fn(|lane| value((leaf * LEAF_SIZE + lane).min(self.points.len() - 1)))
    }

    /// The coordinates of a leaf's points, by axis.
    #[inline(always)]
    pub fn position_lanes(&self, leaf: usize) -> [Lanes; 3] {
        from_fn(|axis| self.lanes(leaf, |point| self.points[point][axis]))
    }

    /// `N` sums for each point, in the tree's order, of which `sum_leaf` gives a leaf's at a time.
    pub fn sum_by_leaf<const N: usize>(
        &self,
        task: &Task,
        sum_leaf: impl Fn(usize) -> [Lanes; N] + Sync,
    ) -> Result<Vec<[f64; N]>, Cancelled> {
        let mut sums = vec![[0.0; N]; self.points.len()];
        let counter = task.counter(sums.len().div_ceil(LEAF_SIZE));
        sums.par_chunks_mut(LEAF_SIZE).enumerate().try_for_each(|(leaf, sums)| {
            let by_lane = sum_leaf(leaf);
            for (lane, sums) in sums.iter_mut().enumerate() {
                *sums = from_fn(|sum| by_lane[sum][lane]);
            }
            counter.count_one()
        })?;
        Ok(sums)
    }

    /// What `value` gives for each index of the input, in the tree's order.
    pub fn gather<T: Send>(&self, value: impl Fn(usize) -> T + Sync) -> Vec<T> {
        self.order.par_iter().map(|&index| value(index as usize)).collect()
    }

    /// For each point of the input, its place in the tree's order.
    pub fn places(&self) -> Vec<u32> {
        let mut places = vec![0; self.order.len()];
        for (&index, place) in self.order.iter().zip(0..) {
            places[index as usize] = place;
        }
        places
    }

    /// `sums` in the input's order, and multiplied by `unit`.
    pub fn scatter<const N: usize>(&self, sums: &[[f64; N]], unit: f64) -> Vec<[f64; N]> {
        self.places().into_par_iter().map(|place| sums[place as usize].map(|sum| sum * unit)).collect()
    }
}

/// The longest side of the box round `points`.
pub fn extent(points: &[[f64; 3]]) -> f64 {
    let bounds = points.par_iter().map(|point| Bounds::at((*point).into())).reduce(|| Bounds::EMPTY, Bounds::union);
    (bounds.max - bounds.min).max_element()
}
