//! The outlines of the solid on one side of a cell: closed loops, whose areas are where heat can pass.

use glam::DVec3;

use crate::geometry::convex;

/// Ends that are closer than this, squared, are one point that two computations have rounded differently.
const SAME_POINT: f64 = 1e-24;

/// A straight piece of an outline, with the solid on its left as seen from outside the cell.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub ends: [DVec3; 2],
    /// The patch or the stretch of the cell's edge that it runs along, as the cell numbers them.
    pub element: usize,
}

/// A closed loop on the side of a cell. It runs anticlockwise round solid, and clockwise round a hole.
pub(super) struct Outline {
    pub axis: usize,
    pub is_upper: bool,
    pub corners: Vec<DVec3>,
    /// One of the cell's elements that it runs along, until the cell's pieces are known. Then the index of its piece.
    pub owner: usize,
}

impl Outline {
    /// The area, which is negative for a hole.
    pub fn area(&self) -> f64 {
        convex::area_vector(&self.corners)[self.axis] * if self.is_upper { 1.0 } else { -1.0 }
    }

    /// A point that the same loop has in both of its cells.
    pub fn marker(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / self.corners.len() as f64
    }
}

/// Joins `segments` end to start into loops. Where a seam leaves a gap, an end takes the nearest start that is left.
pub(super) fn chain(segments: &[Segment]) -> Vec<Vec<Segment>> {
    let mut successors = vec![None; segments.len()];
    let mut is_taken = vec![false; segments.len()];
    for reach in [SAME_POINT, f64::INFINITY] {
        for (segment, successor) in segments.iter().zip(&mut successors).filter(|(_, successor)| successor.is_none()) {
            let gap = |next: &usize| segment.ends[1].distance_squared(segments[*next].ends[0]);
            let free = (0..segments.len()).filter(|&next| !is_taken[next]);
            if let Some(next) = free.min_by(|a, b| gap(a).total_cmp(&gap(b))).filter(|next| gap(next) <= reach) {
                *successor = Some(next);
                is_taken[next] = true;
            }
        }
    }

    let mut loops = Vec::new();
    for first in 0..segments.len() {
        let mut members = Vec::new();
        let mut at = first;
        while let Some(next) = successors[at].take() {
            members.push(segments[at]);
            at = next;
        }
        if !members.is_empty() {
            loops.push(members);
        }
    }
    loops
}
