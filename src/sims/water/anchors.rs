//! Anchors: where the particles were when their neighbours were last listed. Lists are kept for about ten steps, as in
//! dual time stepping (Zhang, Rezavand and Hu 2020).
//!
//! Two particles are neighbours if their anchors are within the kernel's reach. The state holds the anchors and not the
//! lists, so every backend finds the same neighbours in the same order, however the run is batched or resumed.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::constants::Constants;
use crate::numerics::Threads;
use crate::numerics::cell_sort::CellSort;
use crate::numerics::grid::Grid;

/// Only every so many steps can end with new lists. A GPU decides by itself, and is sent the passes at each of those.
pub const STEPS_BETWEEN_CHANCES: u64 = 4;
/// Lists are used until the fastest particle has moved this many spacings. At 1.5, a dam break loses energy.
pub const MAX_LIST_TRAVEL: f32 = 1.0;
pub const MAX_LIST_STEPS: u32 = 20;
/// A particle that is more than this many spacings outside the tank is left out of the sort.
pub const MAX_OUTSIDE: f32 = 2.0;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Anchor {
    pub position: Vec3,
    /// A water particle's id, or a boundary particle's index. It orders the particles within a cell.
    pub id: u32,
}

/// How stale the neighbour lists are. `water/tick.wgsl` keeps the same account on the GPU.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct ListAge {
    /// How many spacings the fastest particle can have moved from its anchor.
    pub travel: f32,
    /// The steps since the anchors were set.
    pub steps: u32,
}

impl ListAge {
    /// The age after step number `step`, in which the fastest particle moves `travel` spacings. It is zero if the lists
    /// would not last until the next chance, and so are due now.
    pub fn after_step(self, step: u64, travel: f32) -> Self {
        let age = Self { travel: self.travel + travel, steps: self.steps + 1 };
        let travel_at_last_use = age.travel + (STEPS_BETWEEN_CHANCES - 1) as f32 * travel;
        let is_stale = travel_at_last_use > MAX_LIST_TRAVEL || age.steps >= MAX_LIST_STEPS;
        if is_stale && step.is_multiple_of(STEPS_BETWEEN_CHANCES) { Self::default() } else { age }
    }

    /// Whether the anchors were set at the end of the latest step.
    pub fn is_new(self) -> bool {
        self.steps == 0
    }
}

/// The anchors of those boundary particles that can come into the tank before the next are set. `positions` has all.
pub fn boundary_anchors(positions: &[Vec3], constants: &Constants) -> Vec<Anchor> {
    let margin = MAX_OUTSIDE * constants.spacing;
    let is_near_tank = |anchor: &Anchor| constants.walls().clamp(anchor.position, -margin) == anchor.position;
    positions.iter().zip(0..).map(|(&position, id)| Anchor { position, id }).filter(is_near_tank).collect()
}

/// Anchors in order of cell and then of id.
pub struct SortedAnchors {
    pub anchors: Vec<Anchor>,
    pub cells: CellSort,
}

impl SortedAnchors {
    pub fn new(grid: Grid) -> Self {
        Self { anchors: Vec::new(), cells: CellSort::new(grid) }
    }

    pub fn sort(&mut self, threads: Threads, anchors: &[Anchor]) {
        self.anchors.resize(anchors.len(), Anchor::default());
        self.cells.sort(threads, anchors, |anchor| (anchor.position, anchor.id), &mut self.anchors, |anchor| *anchor);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_step_uses_lists_that_are_more_than_a_spacing_or_twenty_steps_old() {
        for (travel, expected_lifetime) in [(0.0, 20), (0.06, 16), (0.09, 12), (0.1, 8), (0.3, 4)] {
            let mut age = ListAge::default();
            let mut lifetime = 0;
            while lifetime == 0 || !age.is_new() {
                assert!(age.travel <= MAX_LIST_TRAVEL);
                lifetime += 1;
                age = age.after_step(lifetime, travel);
            }
            assert_eq!(lifetime, expected_lifetime, "{travel}");
        }
    }
}
