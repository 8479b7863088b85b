//! Longest-edge bisection (Rivara 1997), with Lawson's flips after each split to keep flat faces Delaunay.

use std::collections::BinaryHeap;

use anyhow::{Result, ensure};

use super::corners::re_entrant_corners;
use super::edge::{Edge, edge, triangle_sides};
use super::resolution::Resolution;
use super::splitter::Splitter;
use crate::geometry::{Cancelled, Progress};

/// At a re-entrant corner, the limit on an edge's length is this fraction of [`Resolution::max_edge`].
const CORNER_EDGE_FRACTION: f64 = 1.0 / 32.0;
/// How much the limit on an edge's length grows for each unit of distance from a re-entrant corner.
const CORNER_GRADING: f64 = 0.6;
/// A limit on flips. In a flat face flipping ends by itself; this stops it on a face that is only nearly flat.
const MAX_FLIPS_PER_TRIANGLE: usize = 200;
const SPLITS_BETWEEN_REPORTS: usize = 1 << 12;

/// An edge that is too long. The order of the fields is the order of priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LongEdge {
    /// Whether the edge may not flip. Such edges come first, since flips then remove most of the others.
    is_fixed: bool,
    length_rank: u32,
    edge: Edge,
}

/// The state of halving a mesh's edges until none is too long.
pub(super) struct Bisection<'a, 'b> {
    splitter: &'a mut Splitter<'b>,
    resolution: &'a Resolution,
    /// For each vertex, the limit on an edge's length that the re-entrant corners set there.
    corner_limits: Vec<f64>,
    /// The edges to halve. Some may since have been split or flipped away.
    queue: BinaryHeap<LongEdge>,
    flip_count: usize,
}

impl<'a, 'b> Bisection<'a, 'b> {
    pub fn new(splitter: &'a mut Splitter<'b>, resolution: &'a Resolution) -> Self {
        let mut corner_limits = vec![f64::INFINITY; splitter.mesh.positions.len()];
        for corner in re_entrant_corners(splitter.mesh) {
            corner_limits[corner] = CORNER_EDGE_FRACTION * resolution.max_edge;
        }
        Self { splitter, resolution, corner_limits, queue: BinaryHeap::new(), flip_count: 0 }
    }

    /// Halves edges until none is too long. Fails if that needs more than `max_added` vertices, or is cancelled.
    pub fn run(mut self, max_added: usize, progress: Progress) -> Result<()> {
        let mut edges: Vec<Edge> = triangle_sides(self.splitter.mesh).collect();
        edges.sort_unstable();
        edges.dedup();
        edges.retain(|&edge| self.enqueue_if_long(edge));
        self.restore_delaunay(edges);

        while let Some(long) = self.queue.pop() {
            if self.splitter.adjacent_triangles(long.edge).is_empty() {
                continue;
            }
            let added = self.splitter.added_vertices.len();
            ensure!(added < max_added, "refining it would add over {max_added} vertices; set refine=false");
            ensure!(!added.is_multiple_of(SPLITS_BETWEEN_REPORTS) || progress(0.0), Cancelled);

            let first = if long.is_fixed { long.edge } else { self.terminal_edge(long.edge) };
            if first != long.edge {
                self.queue.push(long);
            }
            self.halve(first);
        }
        Ok(())
    }

    fn length(&self, edge: Edge) -> f64 {
        let [from, to] = self.splitter.ends(edge);
        from.distance(to)
    }

    /// A key that orders edges by length. It is rounded, so that a change of the model's units breaks no tie another
    /// way.
    fn length_rank(&self, edge: Edge) -> u32 {
        const DROPPED_BITS: u32 = 6;
        ((self.length(edge) as f32).to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS
    }

    /// The end of the path from `start` to ever longer edges (Rivara 1997). Halving that one first makes no slivers.
    fn terminal_edge(&self, start: Edge) -> Edge {
        let mut longest = start;
        loop {
            let adjacent = self.splitter.adjacent_triangles(longest);
            let sides = adjacent.iter().flat_map(|&(_, apex)| longest.map(|end| edge(end, apex)));
            match sides.max_by_key(|&side| (self.length_rank(side), side)) {
                Some(side) if self.length_rank(side) > self.length_rank(longest) => longest = side,
                _ => return longest,
            }
        }
    }

    /// Queues `edge` if it is longer than its limit, and returns whether it is.
    fn enqueue_if_long(&mut self, edge: Edge) -> bool {
        let length = self.length(edge);
        let at_nearer_end = self.corner_limits[edge[0] as usize].min(self.corner_limits[edge[1] as usize]);
        let limit =
            self.resolution.edge_limit(self.splitter.ends(edge)).min(at_nearer_end + CORNER_GRADING * length / 2.0);
        let is_long = length > limit * (1.0 + f64::from(f32::EPSILON));
        if is_long {
            self.queue.push(LongEdge {
                is_fixed: self.splitter.is_fixed(edge),
                length_rank: self.length_rank(edge),
                edge,
            });
        }
        is_long
    }

    /// Splits an edge at its midpoint, queues the new edges that are too long, and flips the edges round it as needed.
    fn halve(&mut self, long: Edge) {
        let (midpoint, apexes) = self.splitter.split(long, 0.5);
        let neighbours = || long.into_iter().chain(apexes.iter().copied());
        let limit_from =
            |other: u32| self.corner_limits[other as usize] + CORNER_GRADING * self.length([other, midpoint]);
        let corner_limit = neighbours().map(limit_from).fold(f64::INFINITY, f64::min);
        self.corner_limits.push(corner_limit);

        for neighbour in neighbours() {
            self.enqueue_if_long(edge(neighbour, midpoint));
        }
        self.restore_delaunay(apexes.iter().flat_map(|&apex| long.map(|end| edge(end, apex))).collect());
    }

    /// Flips those of `suspects` that are not Delaunay, and then checks the four edges round each flip in turn.
    fn restore_delaunay(&mut self, mut suspects: Vec<Edge>) {
        let max_flips = MAX_FLIPS_PER_TRIANGLE * self.splitter.mesh.triangles.len();
        while let Some(old) = suspects.pop()
            && self.flip_count < max_flips
        {
            if let Some(new) = self.splitter.flip_if_not_delaunay(old) {
                self.flip_count += 1;
                self.enqueue_if_long(new);
                suspects.extend(old.into_iter().flat_map(|end| new.map(|apex| edge(end, apex))));
            }
        }
    }
}
