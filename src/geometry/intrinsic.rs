//! The tufted cover of a mesh, flipped to its intrinsic Delaunay triangulation (Sharp and Crane 2020).
//!
//! The cover has a front and a back copy of each triangle, glued so that every edge has exactly two sides,
//! whatever the mesh's holes, winding and fins. Only edge lengths are kept, so a flip does not move the surface.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};

use rayon::prelude::*;

use super::ordering::by_edge;
use super::{Laplacian, Mesh, NeighbourTree, Progress, cloud};

/// Every triangle inequality is made to hold by this share of the mean edge length.
const MOLLIFICATION: f64 = 1e-5;
/// An edge is flipped when its cotangent sum is below minus this, so that rounding cannot flip it back.
const DELAUNAY_TOLERANCE: f64 = 1e-9;
/// Flipping always ends, but on needle-shaped triangles only after very many flips.
const MOST_FLIPS_PER_HALFEDGE: usize = 200;
const EDGES_BETWEEN_CHECKS: usize = 1 << 16;
/// A point with no triangle is tied to so many neighbours, and has at least this mass.
const TIES: usize = 2;
const LEAST_MASS: f64 = 1e-12;

const HALFEDGES_PER_CHUNK: usize = 3 << 13;

/// A triangle, known by its side lengths alone. Side `k` runs from vertex `k` to the next.
#[derive(Clone, Copy)]
pub struct Facet {
    pub vertices: [u32; 3],
    pub lengths: [f64; 3],
}

impl Facet {
    /// The triangles of `mesh` as they are, but with no side too short to compute with.
    pub fn of(mesh: &Mesh) -> Vec<Self> {
        let lengths = side_lengths(mesh.triangles.as_flattened(), &mesh.positions);
        mesh.triangles
            .iter()
            .zip(lengths.as_chunks().0)
            .map(|(&vertices, &lengths)| Self { vertices, lengths })
            .collect()
    }

    /// By Kahan's stable form of Heron's formula.
    #[inline]
    pub fn area(&self) -> f64 {
        let [x, y, z] = self.lengths;
        let ordered = |x: f64, y: f64| if x < y { (y, x) } else { (x, y) };
        let (x, y) = ordered(x, y);
        let (a, z) = ordered(x, z);
        let (b, c) = ordered(y, z);
        ((a + (b + c)) * (c - (a - b)) * (c + (a - b)) * (a + (b - c))).max(f64::MIN_POSITIVE).sqrt() / 4.0
    }

    /// Of the angle that faces `side`.
    #[inline]
    fn cotangent(&self, side: usize) -> f64 {
        self.sharpness(side) / (4.0 * self.area())
    }

    /// Negative where the angle that faces `side` is obtuse.
    #[inline]
    fn sharpness(&self, side: usize) -> f64 {
        let [a, b, c] = self.lengths;
        a * a + b * b + c * c - 2.0 * self.lengths[side] * self.lengths[side]
    }

    /// The gradient of each vertex's hat function, with the triangle laid flat and its first side along x.
    pub fn hat_gradients(&self) -> [DVec2; 3] {
        let height = 2.0 * self.area() / self.lengths[0];
        let corners = [DVec2::ZERO, DVec2::new(self.lengths[0], 0.0), height * DVec2::new(self.cotangent(1), 1.0)];
        [0, 1, 2].map(|corner| (corners[previous(corner)] - corners[next(corner)]).perp() / (height * self.lengths[0]))
    }
}

/// Triangle `t` owns halfedges `3t`, `3t + 1` and `3t + 2`, each running to the start of the next.
pub struct Cover {
    start: Vec<u32>,
    twin: Vec<u32>,
    length: Vec<f64>,
    /// How many times the triangles cover the surface.
    pub sheets: f64,
    /// A cloud's points that no triangle reaches are tied to their nearest neighbours instead.
    pub ties: Vec<[u32; 2]>,
}

#[inline]
pub(super) fn next(halfedge: usize) -> usize {
    if halfedge % 3 == 2 { halfedge - 2 } else { halfedge + 1 }
}

#[inline]
fn previous(halfedge: usize) -> usize {
    next(next(halfedge))
}

/// With one constant added to all, so that no triangle is degenerate.
fn side_lengths(start: &[u32], positions: &[DVec3]) -> Vec<f64> {
    let position = |halfedge: usize| positions[start[halfedge] as usize];
    let mut lengths: Vec<f64> = (0..start.len())
        .into_par_iter()
        .map(|halfedge| position(halfedge).distance(position(next(halfedge))))
        .collect();
    let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
    let slack = |&[a, b, c]: &[f64; 3]| (a + b - c).min(b + c - a).min(c + a - b);
    let extra = (MOLLIFICATION * mean - lengths.as_chunks().0.iter().map(slack).fold(f64::INFINITY, f64::min)).max(0.0);
    lengths.iter_mut().for_each(|length| *length += extra);
    lengths
}

impl Cover {
    pub const TIE_WEIGHT: f64 = 0.5;

    /// The cover of a mesh's triangles, or of a cloud's fans over so many `neighbours`. `None` if `progress` says to stop.
    pub fn delaunay(mesh: &Mesh, neighbours: usize, progress: Progress) -> Option<Self> {
        let both_faces = |triangles: &[[u32; 3]]| {
            triangles.iter().map(|&[a, b, c]| [a, b, c, c, b, a]).collect::<Vec<_>>().into_flattened()
        };
        let (start, sheets, ties) = if mesh.is_cloud() {
            let tree = NeighbourTree::new(&mesh.positions);
            let start = both_faces(&cloud::fans(&mesh.positions, &tree, neighbours, progress)?);
            let ties = ties(&start, &tree);
            (start, 6.0, ties)
        } else {
            (both_faces(&mesh.triangles), 2.0, Vec::new())
        };
        let twin = glue(&start, &mesh.positions);
        let mut cover = Self { length: side_lengths(&start, &mesh.positions), twin, start, sheets, ties };
        cover.flip_to_delaunay(progress).then_some(cover)
    }

    #[inline]
    fn facet(&self, triangle: usize) -> Facet {
        Facet { vertices: self.start.as_chunks().0[triangle], lengths: self.length.as_chunks().0[triangle] }
    }

    pub fn facets(&self) -> impl ExactSizeIterator<Item = Facet> {
        self.facets_from(0)
    }

    pub fn facets_from(&self, first: usize) -> impl ExactSizeIterator<Item = Facet> {
        (first..self.start.len() / 3).map(|triangle| self.facet(triangle))
    }

    fn area(&self, halfedge: usize) -> f64 {
        self.facet(halfedge / 3).area()
    }

    /// The sum of the cotangents of the two angles that face the edge of `halfedge`.
    #[inline]
    fn cotangent_sum(&self, halfedge: usize) -> f64 {
        let cotangent = |side: usize| self.facet(side / 3).cotangent(side % 3);
        cotangent(halfedge) + cotangent(self.twin[halfedge] as usize)
    }

    /// Two acute angles never need a flip, and that is cheap to see.
    #[inline]
    fn needs_flip(&self, halfedge: usize) -> bool {
        let is_obtuse = |side: usize| self.facet(side / 3).sharpness(side % 3) < 0.0;
        (is_obtuse(halfedge) || is_obtuse(self.twin[halfedge] as usize))
            && self.cotangent_sum(halfedge) < -DELAUNAY_TOLERANCE
    }

    /// Cotangent weights and barycentric masses. `positions` are those that the cover was made from.
    pub fn laplacian(&self, positions: &[DVec3]) -> Laplacian {
        let mut mass = vec![0.0; positions.len()];
        for facet in self.facets() {
            let share = facet.area() / 3.0 / self.sheets;
            facet.vertices.into_iter().for_each(|vertex| mass[vertex as usize] += share);
        }
        let edge = |halfedge: usize| {
            let ends = [self.start[halfedge], self.start[next(halfedge)]];
            let weight = (ends[0] < ends[1]).then(|| self.cotangent_sum(halfedge) / 2.0 / self.sheets)?;
            (weight > 0.0).then_some((ends, weight))
        };
        // The sheets repeat each edge nearby, so merging within a chunk saves most of the memory.
        let chunk = |first: usize| {
            Laplacian::merged((first..self.start.len().min(first + HALFEDGES_PER_CHUNK)).filter_map(edge).collect())
        };
        let mut edges =
            (0..self.start.len()).into_par_iter().step_by(HALFEDGES_PER_CHUNK).map(chunk).collect::<Vec<_>>().concat();
        for &[from, to] in &self.ties {
            // As in a row of squares.
            mass[from as usize] +=
                positions[from as usize].distance_squared(positions[to as usize]).max(LEAST_MASS) / TIES as f64;
            edges.push(([from, to], Self::TIE_WEIGHT));
        }
        Laplacian::new(mass, &edges)
    }

    /// Returns whether it finished.
    fn flip_to_delaunay(&mut self, progress: Progress) -> bool {
        let is_bad = |halfedge: usize| halfedge < self.twin[halfedge] as usize && self.needs_flip(halfedge);
        let mut is_queued: Vec<bool> = (0..self.twin.len()).into_par_iter().map(is_bad).collect();
        let mut queue: VecDeque<u32> =
            (0..self.twin.len() as u32).filter(|&halfedge| is_queued[halfedge as usize]).collect();
        let mut flips_left = MOST_FLIPS_PER_HALFEDGE * self.twin.len();
        for visited in 0.. {
            let Some(halfedge) = queue.pop_front().filter(|_| flips_left > 0) else { break };
            if visited % EDGES_BETWEEN_CHECKS == 0 && !progress(visited as f32 / (visited + queue.len() + 1) as f32) {
                return false;
            }
            let (halfedge, twin) = (halfedge as usize, self.twin[halfedge as usize] as usize);
            is_queued[halfedge] = false;
            // An edge with one triangle on both sides cannot be flipped, and never needs to be.
            if halfedge / 3 == twin / 3 || !self.needs_flip(halfedge) {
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

/// From each point that `start` does not name to its nearest neighbours.
fn ties(start: &[u32], tree: &NeighbourTree) -> Vec<[u32; 2]> {
    let mut is_reached = vec![false; tree.points.len()];
    start.iter().for_each(|&point| is_reached[point as usize] = true);
    let tie = |point: usize| {
        tree.nearest(point, TIES.min(tree.points.len() - 1)).into_iter().map(move |other| [point as u32, other])
    };
    (0..is_reached.len()).filter(|&point| !is_reached[point]).flat_map(tie).collect()
}

/// Pairs the halfedges: round each edge, every side of a triangle is glued to the side that it faces.
fn glue(start: &[u32], positions: &[DVec3]) -> Vec<u32> {
    // Each triangle at an edge has one halfedge that runs from the edge's lower vertex to its higher.
    let rising = (0..start.len()).filter(|&halfedge| start[halfedge] < start[next(halfedge)]);
    let mut rising =
        by_edge(rising.map(|halfedge| ([start[halfedge], start[next(halfedge)]], halfedge as u32)), positions.len());

    // The same edge in the triangle's other copy: a, b, c is followed by c, b, a.
    const REVERSED: [u32; 6] = [4, 3, 5, 1, 0, 2];
    let reversed = |halfedge: u32| halfedge - halfedge % 6 + REVERSED[halfedge as usize % 6];

    let mut twin = vec![0; start.len()];
    for fan in rising.chunk_by_mut(|a, b| a.0 == b.0) {
        if fan.len() > 2 {
            let [from, to] = fan[0].0.map(|vertex| positions[vertex as usize]);
            let axis = (to - from).normalize_or(DVec3::X);
            let first = axis.any_orthonormal_vector();
            let angle = |halfedge: u32| {
                let apex = positions[start[previous(halfedge as usize)] as usize] - from;
                libm::atan2(apex.dot(axis.cross(first)), apex.dot(first))
            };
            fan.sort_by_cached_key(|(_, halfedge)| (angle(*halfedge) + std::f64::consts::PI).to_bits());
        }
        for (index, &(_, halfedge)) in fan.iter().enumerate() {
            let facing = reversed(fan[(index + 1) % fan.len()].1);
            (twin[halfedge as usize], twin[facing as usize]) = (facing, halfedge);
        }
    }
    twin
}
