//! The tufted cover of a mesh, flipped to its intrinsic Delaunay triangulation (Sharp and Crane 2020).
//!
//! The cover has a front and a back copy of each triangle, glued so that every edge has exactly two sides,
//! whatever the mesh's holes, winding and fins. Only edge lengths are kept, so a flip does not move the surface.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use glam::DVec3;
use rayon::prelude::*;

use super::cloud_triangulation::delaunay_fans;
use super::halfedge::{next, previous};
use super::intrinsic_triangle::mollified_lengths;
use super::laplacian::merge_repeated_edges;
use super::ordering::sort_by_edge;
use super::{Facet, Laplacian, Mesh, NeighbourTree, Progress};

/// An edge is flipped when its cotangent sum is below minus this, so that rounding cannot flip it back.
const DELAUNAY_TOLERANCE: f64 = 1e-9;
/// A limit on flips. Flipping always ends, but on needle-shaped triangles only after very many flips.
const MAX_FLIPS_PER_HALFEDGE: usize = 200;
const EDGES_BETWEEN_REPORTS: usize = 1 << 16;
const HALFEDGES_PER_CHUNK: usize = 3 << 13;
/// A point that no triangle reaches is tied to this many of its nearest neighbours.
const TIES_PER_POINT: usize = 2;
/// The least mass of a point that no triangle reaches.
const MIN_TIED_MASS: f64 = 1e-12;
/// The cover of a mesh has a front and a back sheet.
const MESH_SHEETS: f64 = 2.0;
/// A cloud's fans cover the surface three times, each with a front and a back.
const CLOUD_SHEETS: f64 = 6.0;

impl Laplacian {
    /// The robust Laplacian of Sharp and Crane (2020), whose weights are never negative.
    ///
    /// In a cloud, each point looks at `neighbours` others. Returns `None` if `progress` says to stop.
    pub fn robust(mesh: &Mesh, neighbours: usize, progress: Progress) -> Option<Self> {
        Some(TuftedCover::delaunay(mesh, neighbours, progress)?.laplacian(&mesh.positions))
    }
}

/// A tufted cover as a halfedge mesh. Triangle `t` owns halfedges `3t`, `3t + 1` and `3t + 2`.
pub struct TuftedCover {
    /// The vertex at which each halfedge starts. It ends where the next halfedge of its triangle starts.
    start: Vec<u32>,
    /// For each halfedge, the one that is glued to it and runs the other way.
    twin: Vec<u32>,
    /// The length of each halfedge.
    length: Vec<f64>,
    /// How many times the triangles cover the surface.
    pub sheets: f64,
    /// Extra edges, each from a point of a cloud that no triangle reaches to one of its nearest neighbours.
    pub ties: Vec<[u32; 2]>,
}

impl TuftedCover {
    /// The weight in the Laplacian of each of [`Self::ties`].
    pub const TIE_WEIGHT: f64 = 0.5;

    /// Builds the cover of a mesh's triangles, or of a cloud's fans, and flips it until it is Delaunay.
    ///
    /// In a cloud, each point looks at `neighbours` others. Returns `None` if `progress` says to stop.
    pub fn delaunay(mesh: &Mesh, neighbours: usize, progress: Progress) -> Option<Self> {
        let mut cover = if mesh.is_cloud() {
            let tree = NeighbourTree::new(&mesh.positions);
            let start = front_and_back(&delaunay_fans(&mesh.positions, &tree, neighbours, progress)?);
            let ties = tie_isolated_points(&start, &tree);
            // Free the tree before gluing allocates.
            drop(tree);
            Self { ties, ..Self::glued(start, &mesh.positions, CLOUD_SHEETS) }
        } else {
            Self::glued(front_and_back(&mesh.triangles), &mesh.positions, MESH_SHEETS)
        };
        cover.flip_to_delaunay(progress).then_some(cover)
    }

    /// The cover of the halfedges from [`front_and_back`], before any flip and with no ties.
    fn glued(start: Vec<u32>, positions: &[DVec3], sheets: f64) -> Self {
        let twin = find_twins(&start, positions);
        let length = mollified_lengths(&start, positions);
        Self { start, twin, length, sheets, ties: Vec::new() }
    }

    #[inline]
    fn facet(&self, triangle: usize) -> Facet {
        Facet { vertices: self.start.as_chunks().0[triangle], lengths: self.length.as_chunks().0[triangle] }
    }

    /// The triangles of all sheets.
    pub fn facets(&self) -> impl ExactSizeIterator<Item = Facet> {
        self.facets_from(0)
    }

    /// The triangles of all sheets, from index `first` on.
    pub fn facets_from(&self, first: usize) -> impl ExactSizeIterator<Item = Facet> {
        (first..self.start.len() / 3).map(|triangle| self.facet(triangle))
    }

    /// The area of the triangle that owns `halfedge`.
    fn area(&self, halfedge: usize) -> f64 {
        self.facet(halfedge / 3).area()
    }

    /// The sum of the cotangents of the two angles that face the edge of `halfedge`.
    #[inline]
    fn cotangent_sum(&self, halfedge: usize) -> f64 {
        let cotangent = |side: usize| self.facet(side / 3).cotangent(side % 3);
        cotangent(halfedge) + cotangent(self.twin[halfedge] as usize)
    }

    /// Whether the edge of `halfedge` is not Delaunay. Two acute angles never need a flip, and that is cheap to see.
    #[inline]
    fn needs_flip(&self, halfedge: usize) -> bool {
        let is_obtuse = |side: usize| self.facet(side / 3).cosine_numerator(side % 3) < 0.0;
        (is_obtuse(halfedge) || is_obtuse(self.twin[halfedge] as usize))
            && self.cotangent_sum(halfedge) < -DELAUNAY_TOLERANCE
    }

    /// The Laplacian with cotangent weights and barycentric masses. `positions` are those that the cover was made from.
    pub fn laplacian(&self, positions: &[DVec3]) -> Laplacian {
        let mut mass = vec![0.0; positions.len()];
        for facet in self.facets() {
            let corner_mass = facet.area() / 3.0 / self.sheets;
            for vertex in facet.vertices {
                mass[vertex as usize] += corner_mass;
            }
        }

        // Of an edge's two halfedges, only the one from the lower vertex counts.
        let weighted_edge = |halfedge: usize| {
            let ends = [self.start[halfedge], self.start[next(halfedge)]];
            if ends[0] >= ends[1] {
                return None;
            }
            let weight = self.cotangent_sum(halfedge) / 2.0 / self.sheets;
            (weight > 0.0).then_some((ends, weight))
        };
        // The sheets repeat each edge nearby, so merging within a chunk saves most of the memory.
        let edges_of_chunk = |first: usize| {
            let end = self.start.len().min(first + HALFEDGES_PER_CHUNK);
            merge_repeated_edges((first..end).filter_map(weighted_edge).collect())
        };
        let chunk_starts = (0..self.start.len()).into_par_iter().step_by(HALFEDGES_PER_CHUNK);
        let mut edges = chunk_starts.map(edges_of_chunk).collect::<Vec<_>>().concat();

        for &[from, to] in &self.ties {
            // A tied point has the mass that it would have in a row of squares.
            let square = positions[from as usize].distance_squared(positions[to as usize]);
            mass[from as usize] += square.max(MIN_TIED_MASS) / TIES_PER_POINT as f64;
            edges.push(([from, to], Self::TIE_WEIGHT));
        }
        Laplacian::new(mass, &edges)
    }

    /// Flips edges until all are Delaunay or the limit on flips is reached. Returns `false` if `progress` says to stop.
    fn flip_to_delaunay(&mut self, progress: Progress) -> bool {
        let starts_queued = |halfedge: usize| halfedge < self.twin[halfedge] as usize && self.needs_flip(halfedge);
        let mut is_queued: Vec<bool> = (0..self.twin.len()).into_par_iter().map(starts_queued).collect();
        let mut queue: VecDeque<u32> =
            (0..self.twin.len() as u32).filter(|&halfedge| is_queued[halfedge as usize]).collect();

        let mut flips_left = MAX_FLIPS_PER_HALFEDGE * self.twin.len();
        for visited in 0.. {
            let Some(halfedge) = queue.pop_front() else { break };
            if flips_left == 0 {
                break;
            }
            if visited % EDGES_BETWEEN_REPORTS == 0 && !progress(visited as f32 / (visited + queue.len() + 1) as f32) {
                return false;
            }

            let halfedge = halfedge as usize;
            let twin = self.twin[halfedge] as usize;
            is_queued[halfedge] = false;
            // An edge with one triangle on both sides cannot be flipped, and never needs to be.
            if halfedge / 3 == twin / 3 || !self.needs_flip(halfedge) {
                continue;
            }

            self.flip(halfedge, twin);
            flips_left -= 1;
            for side in [next(halfedge), previous(halfedge), next(twin), previous(twin)] {
                if !is_queued[side] {
                    is_queued[side] = true;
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
        let apex_x = |from_start: usize, from_end: usize| {
            (diagonal.powi(2) + self.length[from_start].powi(2) - self.length[from_end].powi(2)) / (2.0 * diagonal)
        };
        let along = apex_x(previous(halfedge), next(halfedge)) - apex_x(next(twin), previous(twin));
        let across = 2.0 * (self.area(halfedge) + self.area(twin)) / diagonal;
        let new_diagonal = (along * along + across * across).sqrt();

        // The four outer sides each move one place round the quadrilateral.
        let from = [previous(halfedge), next(twin), previous(twin), next(halfedge)];
        let to = [next(halfedge), previous(halfedge), next(twin), previous(twin)];
        let moved = |side: usize| from.iter().position(|&old| old == side).map_or(side, |index| to[index]);
        let sides = from.map(|side| (self.start[side], self.length[side], moved(self.twin[side] as usize)));

        self.start[halfedge] = self.start[previous(twin)];
        self.start[twin] = self.start[previous(halfedge)];
        self.length[halfedge] = new_diagonal;
        self.length[twin] = new_diagonal;
        for (side, (start, length, opposite)) in to.into_iter().zip(sides) {
            self.start[side] = start;
            self.length[side] = length;
            self.twin[side] = opposite as u32;
            self.twin[opposite] = side as u32;
        }
    }
}

/// The starting vertex of each halfedge of a cover, in which each triangle `a, b, c` is followed by its back `c, b, a`.
fn front_and_back(triangles: &[[u32; 3]]) -> Vec<u32> {
    triangles.iter().map(|&[a, b, c]| [a, b, c, c, b, a]).collect::<Vec<_>>().into_flattened()
}

/// Edges to the nearest neighbours of each point at which no halfedge starts.
fn tie_isolated_points(start: &[u32], tree: &NeighbourTree) -> Vec<[u32; 2]> {
    let mut is_reached = vec![false; tree.points.len()];
    for &point in start {
        is_reached[point as usize] = true;
    }

    let mut ties = Vec::new();
    for point in (0..is_reached.len()).filter(|&point| !is_reached[point]) {
        for other in tree.nearest(point, TIES_PER_POINT.min(tree.points.len() - 1)) {
            ties.push([point as u32, other]);
        }
    }
    ties
}

/// Pairs the halfedges from [`front_and_back`]: round each edge, each triangle's copy is glued to the one that it
/// faces.
fn find_twins(start: &[u32], positions: &[DVec3]) -> Vec<u32> {
    // Each triangle at an edge has one halfedge that runs from the edge's lower vertex to its higher.
    let rising = (0..start.len()).filter(|&halfedge| start[halfedge] < start[next(halfedge)]);
    let mut rising = sort_by_edge(
        rising.map(|halfedge| ([start[halfedge], start[next(halfedge)]], halfedge as u32)),
        positions.len(),
    );

    // The same edge in the triangle's other copy: a, b, c is followed by c, b, a.
    const REVERSED: [u32; 6] = [4, 3, 5, 1, 0, 2];
    let reversed = |halfedge: u32| halfedge - halfedge % 6 + REVERSED[halfedge as usize % 6];

    let mut twin = vec![0; start.len()];
    for fan in rising.chunk_by_mut(|a, b| a.0 == b.0) {
        // At a non-manifold edge, sort the triangles by their angle round it.
        if fan.len() > 2 {
            let [from, to] = fan[0].0.map(|vertex| positions[vertex as usize]);
            let axis = (to - from).normalize_or(DVec3::X);
            let reference = axis.any_orthonormal_vector();
            let angle = |halfedge: u32| {
                let apex = positions[start[previous(halfedge as usize)] as usize] - from;
                libm::atan2(apex.dot(axis.cross(reference)), apex.dot(reference))
            };
            // Floats that are not negative sort as their bits do.
            fan.sort_by_cached_key(|(_, halfedge)| (angle(*halfedge) + std::f64::consts::PI).to_bits());
        }
        for (index, &(_, halfedge)) in fan.iter().enumerate() {
            let facing = reversed(fan[(index + 1) % fan.len()].1);
            twin[halfedge as usize] = facing;
            twin[facing as usize] = halfedge;
        }
    }
    twin
}
