//! The tufted cover of a mesh, flipped to its intrinsic Delaunay triangulation (Sharp and Crane 2020).
//!
//! The cover has a front and a back copy of each triangle, glued so that every edge has exactly two sides,
//! whatever the mesh's holes, winding and fins. Only edge lengths are kept, so a flip does not move the surface.

use std::collections::VecDeque;

use glam::DVec3;

use super::Mesh;

/// Every triangle inequality is made to hold by this share of the mean edge length.
const MOLLIFICATION: f64 = 1e-5;
/// An edge is flipped when its cotangent sum is below minus this, so that rounding cannot flip it back.
const DELAUNAY_TOLERANCE: f64 = 1e-9;
/// Flipping always ends, but on needle-shaped triangles only after very many flips.
const MOST_FLIPS_PER_HALFEDGE: usize = 200;
const EDGES_BETWEEN_CHECKS: usize = 1 << 16;

/// Triangle `t` owns halfedges `3t`, `3t + 1` and `3t + 2`, each running to the start of the next.
pub(super) struct Cover {
    pub start: Vec<u32>,
    pub twin: Vec<u32>,
    length: Vec<f64>,
}

pub(super) fn next(halfedge: usize) -> usize {
    if halfedge % 3 == 2 { halfedge - 2 } else { halfedge + 1 }
}

fn previous(halfedge: usize) -> usize {
    next(next(halfedge))
}

impl Cover {
    /// `None` if `cancelled` says so first.
    pub fn delaunay(mesh: &Mesh, cancelled: &dyn Fn() -> bool) -> Option<Self> {
        let start: Vec<u32> = mesh.triangles.iter().flat_map(|&[a, b, c]| [a, b, c, c, b, a]).collect();
        let position = |halfedge: usize| mesh.positions[start[halfedge] as usize];
        let length = (0..start.len()).map(|halfedge| position(halfedge).distance(position(next(halfedge)))).collect();
        let mut cover = Self { twin: glue(&start, &mesh.positions), start, length };
        cover.mollify();
        cover.flip_to_delaunay(cancelled).then_some(cover)
    }

    /// Adds one constant to all lengths, so that no triangle is degenerate.
    fn mollify(&mut self) {
        let mean = self.length.iter().sum::<f64>() / self.length.len() as f64;
        let slack = |halfedge| self.length[next(halfedge)] + self.length[previous(halfedge)] - self.length[halfedge];
        let least_slack = (0..self.length.len()).map(slack).fold(f64::INFINITY, f64::min);
        let extra = (MOLLIFICATION * mean - least_slack).max(0.0);
        self.length.iter_mut().for_each(|length| *length += extra);
    }

    /// The area of the triangle that `halfedge` belongs to, by Kahan's stable form of Heron's formula.
    pub fn area(&self, halfedge: usize) -> f64 {
        let [x, y, z] = [halfedge, next(halfedge), previous(halfedge)].map(|side| self.length[side]);
        let (a, b, c) = (x.max(y).max(z), x.min(y).max(x.max(y).min(z)), x.min(y).min(z));
        ((a + (b + c)) * (c - (a - b)) * (c + (a - b)) * (a + (b - c))).max(f64::MIN_POSITIVE).sqrt() / 4.0
    }

    /// The sum of the cotangents of the two angles that face the edge of `halfedge`.
    pub fn cotangent_sum(&self, halfedge: usize) -> f64 {
        let cotangent = |side: usize| {
            let [facing, left, right] = [side, next(side), previous(side)].map(|side| self.length[side].powi(2));
            (left + right - facing) / (4.0 * self.area(side))
        };
        cotangent(halfedge) + cotangent(self.twin[halfedge] as usize)
    }

    /// Returns whether it finished.
    fn flip_to_delaunay(&mut self, cancelled: &dyn Fn() -> bool) -> bool {
        let mut is_queued: Vec<bool> = self.twin.iter().zip(0..).map(|(&twin, halfedge)| halfedge < twin).collect();
        let mut queue: VecDeque<u32> =
            (0..self.twin.len() as u32).filter(|&halfedge| is_queued[halfedge as usize]).collect();
        let mut flips_left = MOST_FLIPS_PER_HALFEDGE * self.twin.len();
        for visited in 0.. {
            let Some(halfedge) = queue.pop_front().filter(|_| flips_left > 0) else { break };
            if visited % EDGES_BETWEEN_CHECKS == 0 && cancelled() {
                return false;
            }
            let (halfedge, twin) = (halfedge as usize, self.twin[halfedge as usize] as usize);
            is_queued[halfedge] = false;
            // An edge with one triangle on both sides cannot be flipped, and never needs to be.
            if halfedge / 3 == twin / 3 || self.cotangent_sum(halfedge) >= -DELAUNAY_TOLERANCE {
                continue;
            }
            self.flip(halfedge, twin);
            flips_left -= 1;
            for side in [next(halfedge), previous(halfedge), next(twin), previous(twin)] {
                if !std::mem::replace(&mut is_queued[side], true) {
                    queue.push_back(side as u32);
                }
            }
        }
        true
    }

    /// Replaces the diagonal of two triangles by the other diagonal.
    fn flip(&mut self, halfedge: usize, twin: usize) {
        // Lay both triangles flat, with the old diagonal on the x axis from the start of `halfedge`.
        let diagonal = self.length[halfedge];
        let foot = |from_start: usize, from_end: usize| {
            (diagonal.powi(2) + self.length[from_start].powi(2) - self.length[from_end].powi(2)) / (2.0 * diagonal)
        };
        let along = foot(previous(halfedge), next(halfedge)) - foot(next(twin), previous(twin));
        let across = 2.0 * (self.area(halfedge) + self.area(twin)) / diagonal;
        let new_diagonal = (along * along + across * across).sqrt();

        // The four outer sides each move one place round the quadrilateral.
        let from = [previous(halfedge), next(twin), previous(twin), next(halfedge)];
        let to = [next(halfedge), previous(halfedge), next(twin), previous(twin)];
        let moved = |side: usize| from.iter().position(|&old| old == side).map_or(side, |index| to[index]);
        let sides = from.map(|side| (self.start[side], self.length[side], moved(self.twin[side] as usize)));

        (self.start[halfedge], self.start[twin]) = (self.start[previous(twin)], self.start[previous(halfedge)]);
        (self.length[halfedge], self.length[twin]) = (new_diagonal, new_diagonal);
        for (side, (start, length, opposite)) in to.into_iter().zip(sides) {
            (self.start[side], self.length[side]) = (start, length);
            (self.twin[side], self.twin[opposite]) = (opposite as u32, side as u32);
        }
    }
}

/// Pairs the halfedges: round each edge, every side of a triangle is glued to the side that it faces.
fn glue(start: &[u32], positions: &[DVec3]) -> Vec<u32> {
    // Each triangle at an edge has one halfedge that runs from the edge's lower vertex to its higher.
    let ends = |halfedge: usize| (start[halfedge], start[next(halfedge)]);
    let mut rising: Vec<((u32, u32), u32)> = (0..start.len())
        .map(|halfedge| (ends(halfedge), halfedge as u32))
        .filter(|((from, to), _)| from < to)
        .collect();
    rising.sort_unstable();

    // The same edge in the triangle's other copy: a, b, c is followed by c, b, a.
    const REVERSED: [u32; 6] = [4, 3, 5, 1, 0, 2];
    let reversed = |halfedge: u32| halfedge - halfedge % 6 + REVERSED[halfedge as usize % 6];

    let mut twin = vec![0; start.len()];
    for fan in rising.chunk_by_mut(|a, b| a.0 == b.0) {
        if fan.len() > 2 {
            let [from, to] = [fan[0].0.0, fan[0].0.1].map(|vertex| positions[vertex as usize]);
            let axis = (to - from).normalize_or(DVec3::X);
            let first = axis.any_orthonormal_vector();
            let angle = |halfedge: u32| {
                let apex = positions[start[previous(halfedge as usize)] as usize] - from;
                libm::atan2(apex.dot(axis.cross(first)), apex.dot(first))
            };
            fan.sort_by(|a, b| angle(a.1).total_cmp(&angle(b.1)));
        }
        for (index, &(_, halfedge)) in fan.iter().enumerate() {
            let facing = reversed(fan[(index + 1) % fan.len()].1);
            (twin[halfedge as usize], twin[facing as usize]) = (facing, halfedge);
        }
    }
    twin
}
