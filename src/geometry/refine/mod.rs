//! Adaptive refinement: the longest edges are halved first, and edges within a flat face flip to stay Delaunay.
//!
//! CAD tools mesh a face with a few long triangles, which give the shape exactly and a field on it badly. Halving
//! every edge multiplies such slivers. With flips, the vertices grow only with the area and the length of the creases.
//! Edges shorten towards re-entrant corners and the borders of regions, where fields are steep, and those borders get
//! vertices of their own.

mod splitter;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, BinaryHeap};
use std::f64::consts::{PI, TAU};

use anyhow::{Result, ensure};
use glam::DVec3;

use self::splitter::Splitter;
use super::{Cancelled, Mesh, Progress, Region, Topology};

/// At a region's border, an edge is at most these shares of the usual limit and of the region's width.
const BORDER_SHARE: f64 = 0.25;
const REGION_SHARE: f64 = 0.125;
/// However small a region, edges need be no shorter than this share of the usual limit.
const MIN_SHARE: f64 = 1e-3;
/// How fast the limit grows with the distance from a region.
const REGION_GRADING: f64 = 0.2;
/// At a re-entrant corner, the limit is this share of the usual one. It grows at the second rate.
const CORNER_SHARE: f64 = 1.0 / 32.0;
const CORNER_GRADING: f64 = 0.6;
/// A corner is re-entrant if its angles add up to this much more than on a flat surface or a straight rim.
const CORNER_EXCESS: f64 = PI / 4.0;
/// Only so many of the sharpest corners are graded.
const MAX_CORNERS: usize = 128;
/// A border that crosses an edge within this share of an end gets no vertex nearer than that.
const MIN_CUT_SHARE: f64 = 0.1;
/// A region that holds less than this share of an edge only touches its end.
const MAX_TOUCHING_SHARE: f64 = 1e-3;
/// A cut leaves new edges, which may cross the border in turn.
const CUTTING_ROUNDS: usize = 2;
/// In a flat face flipping ends. This stops it on a face that is only nearly flat.
const MAX_FLIPS_PER_TRIANGLE: usize = 200;
const SPLITS_BETWEEN_REPORTS: usize = 1 << 12;

/// Its lower vertex comes first.
type Edge = [u32; 2];

fn edge(a: u32, b: u32) -> Edge {
    [a.min(b), a.max(b)]
}

/// Each edge, once for each of its triangles.
fn sides(mesh: &Mesh) -> impl Iterator<Item = Edge> {
    mesh.triangles.iter().flat_map(|&[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)])
}

/// Where an added vertex lies: at `share` of the way between two earlier ones.
#[derive(Clone, Copy)]
pub(super) struct Parents {
    pub ends: [u32; 2],
    pub share: f64,
}

/// How fine a problem needs its mesh, which lies within the unit ball.
#[derive(Clone, Default)]
pub struct Resolution {
    /// The limit on an edge's length, away from corners and regions.
    pub max_edge: f64,
    /// A mesh is left alone while its typical edge is within this many times the limit, and none is twice that.
    pub slack: f64,
    /// Regions whose borders matter.
    pub regions: Vec<Region>,
    /// Whether the mesh's own edges stay, so that values given at its vertices are interpolated as they were.
    pub keeps_edges: bool,
}

impl Resolution {
    fn limit(&self, [from, to]: [DVec3; 2]) -> f64 {
        let near = |region: &Region| {
            let at_border = (BORDER_SHARE * self.max_edge).min(REGION_SHARE * region.width());
            at_border.max(MIN_SHARE * self.max_edge) + REGION_GRADING * region.distance(from.midpoint(to))
        };
        let bordering = self.regions.iter().filter(|region| !(region.contains(from) && region.contains(to)));
        bordering.map(near).fold(self.max_edge, f64::min)
    }

    /// Whether `mesh` is too coarse. A cloud never is, since nothing can be added to it.
    pub fn finds_coarse(&self, mesh: &Mesh) -> bool {
        let mut weighted_sum = 0.0;
        for &triangle in &mesh.triangles {
            let [a, b, c] = mesh.corners(triangle);
            let excess = |ends: [DVec3; 2]| ends[0].distance(ends[1]) / self.limit(ends);
            if [[a, b], [b, c], [c, a]].into_iter().any(|ends| excess(ends) > 2.0 * self.slack) {
                return true;
            }
            weighted_sum += mesh.area_vector(triangle).length() * a.distance(b).max(b.distance(c)).max(c.distance(a));
        }
        weighted_sum > self.slack * self.max_edge * mesh.area()
    }
}

/// Appends vertices to `mesh`, at most `max_added`, and says where each lies. After an error it is of no further use.
pub(super) fn refine(
    mesh: &mut Mesh,
    resolution: &Resolution,
    max_added: usize,
    progress: Progress,
) -> Result<Vec<Parents>> {
    let is_coarse = resolution.finds_coarse(mesh);
    if !is_coarse && resolution.regions.is_empty() {
        return Ok(Vec::new());
    }
    let mut splitter = Splitter::new(mesh, resolution.keeps_edges);
    if is_coarse {
        Bisection::new(&mut splitter, resolution).run(max_added, progress)?;
    }
    for &region in &resolution.regions {
        for _ in 0..CUTTING_ROUNDS {
            cut_at_border(&mut splitter, region);
        }
    }
    Ok(splitter.parents)
}

struct Bisection<'a, 'b> {
    splitter: &'a mut Splitter<'b>,
    resolution: &'a Resolution,
    /// For each vertex, the limit that the corners set there.
    corner_limits: Vec<f64>,
    /// Edges that are too long. Fixed ones come first, since flips then remove most of the others.
    queue: BinaryHeap<(bool, u32, Edge)>,
    flips: usize,
}

impl<'a, 'b> Bisection<'a, 'b> {
    fn new(splitter: &'a mut Splitter<'b>, resolution: &'a Resolution) -> Self {
        let mut corner_limits = vec![f64::INFINITY; splitter.mesh.positions.len()];
        for corner in re_entrant_corners(splitter.mesh) {
            corner_limits[corner] = CORNER_SHARE * resolution.max_edge;
        }
        Self { splitter, resolution, corner_limits, queue: BinaryHeap::new(), flips: 0 }
    }

    fn run(mut self, max_added: usize, progress: Progress) -> Result<()> {
        let mut edges: Vec<Edge> = sides(self.splitter.mesh).collect();
        edges.sort_unstable();
        edges.dedup();
        edges.retain(|&edge| self.enqueue_if_long(edge));
        self.restore_delaunay(edges);

        while let Some(entry @ (is_fixed, _, long)) = self.queue.pop() {
            if self.splitter.wings(long).is_empty() {
                continue;
            }
            let added = self.splitter.parents.len();
            ensure!(added < max_added, "refining it would add over {max_added} vertices; set refine=false");
            ensure!(!added.is_multiple_of(SPLITS_BETWEEN_REPORTS) || progress(0.0), Cancelled);
            let first = if is_fixed { long } else { self.longest_edge_from(long) };
            if first != long {
                self.queue.push(entry);
            }
            self.halve(first);
        }
        Ok(())
    }

    fn length(&self, edge: Edge) -> f64 {
        let [from, to] = self.splitter.ends(edge);
        from.distance(to)
    }

    /// Orders edges by length, but so coarsely that other units break no tie another way.
    fn rank(&self, edge: Edge) -> u32 {
        const DROPPED_BITS: u32 = 6;
        ((self.length(edge) as f32).to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS
    }

    /// The end of the path from `start` to ever longer edges (Rivara 1997). Halving that one first makes no slivers.
    fn longest_edge_from(&self, start: Edge) -> Edge {
        let mut longest = start;
        loop {
            let wings = self.splitter.wings(longest);
            let sides = wings.iter().flat_map(|&(_, apex)| longest.map(|end| edge(end, apex)));
            match sides.max_by_key(|&side| (self.rank(side), side)) {
                Some(side) if self.rank(side) > self.rank(longest) => longest = side,
                _ => return longest,
            }
        }
    }

    fn enqueue_if_long(&mut self, edge: Edge) -> bool {
        let length = self.length(edge);
        let at_nearer_end = self.corner_limits[edge[0] as usize].min(self.corner_limits[edge[1] as usize]);
        let limit = self.resolution.limit(self.splitter.ends(edge)).min(at_nearer_end + CORNER_GRADING * length / 2.0);
        let is_long = length > limit * (1.0 + f64::from(f32::EPSILON));
        if is_long {
            self.queue.push((self.splitter.is_fixed(edge), self.rank(edge), edge));
        }
        is_long
    }

    fn halve(&mut self, long: Edge) {
        let (middle, apexes) = self.splitter.split(long, 0.5);
        let neighbours = || long.into_iter().chain(apexes.iter().copied());
        let limit_from =
            |other: u32| self.corner_limits[other as usize] + CORNER_GRADING * self.length([other, middle]);
        let corner_limit = neighbours().map(limit_from).fold(f64::INFINITY, f64::min);
        self.corner_limits.push(corner_limit);

        for neighbour in neighbours() {
            self.enqueue_if_long(edge(neighbour, middle));
        }
        self.restore_delaunay(apexes.iter().flat_map(|&apex| long.map(|end| edge(end, apex))).collect());
    }

    /// Lawson's flips, starting from the `suspects`.
    fn restore_delaunay(&mut self, mut suspects: Vec<Edge>) {
        let max_flips = MAX_FLIPS_PER_TRIANGLE * self.splitter.mesh.triangles.len();
        while let Some(old) = suspects.pop().filter(|_| self.flips < max_flips) {
            if let Some(new) = self.splitter.flip_if_better(old) {
                self.flips += 1;
                self.enqueue_if_long(new);
                suspects.extend(old.into_iter().flat_map(|end| new.map(|apex| edge(end, apex))));
            }
        }
    }
}

/// The sum of the triangles' angles at each vertex.
fn angle_sums(mesh: &Mesh) -> Vec<f64> {
    let mut sums = vec![0.0; mesh.positions.len()];
    for &[a, b, c] in &mesh.triangles {
        for triangle in [[a, b, c], [b, c, a], [c, a, b]] {
            let [corner, left, right] = mesh.corners(triangle);
            let [left, right] = [left - corner, right - corner];
            sums[triangle[0] as usize] += libm::atan2(left.cross(right).length(), left.dot(right));
        }
    }
    sums
}

/// Whether `region` meets `mesh` only in whole sides of its rim, from corner to corner or all round a hole.
/// A steady field is smooth beside such a border.
pub fn covers_whole_sides(mesh: &Mesh, region: Region) -> bool {
    let contains = |vertex: u32| region.contains(mesh.positions[vertex as usize]);
    let mut met: Vec<Edge> =
        sides(mesh).filter(|edge| region.crossing(edge.map(|end| mesh.positions[end as usize])).is_some()).collect();
    met.sort_unstable();
    let angles = angle_sums(mesh);
    let fits = |copies: &[Edge]| {
        let (edge, is_on_rim) = (copies[0], copies.len() == 1);
        match edge.map(contains) {
            [true, true] => is_on_rim,
            [false, false] => false,
            [is_first, _] => {
                let within = region.crossing(edge.map(|end| mesh.positions[end as usize]));
                let is_only_touched = within.is_none_or(|[enters, leaves]| leaves - enters < MAX_TOUCHING_SHARE);
                let angle = angles[edge[usize::from(!is_first)] as usize];
                is_only_touched && (!is_on_rim || angle < PI / 2.0 + CORNER_EXCESS)
            }
        }
    };
    let has_side = met.iter().any(|edge| edge.map(contains) == [true; 2]);
    has_side && met.chunk_by(PartialEq::eq).all(fits)
}

fn re_entrant_corners(mesh: &Mesh) -> Vec<usize> {
    let mut excess = Vec::from_iter(angle_sums(mesh).into_iter().map(|sum| sum - TAU));
    for vertex in Topology::of(mesh).rim(mesh).collect::<BTreeSet<_>>() {
        excess[vertex as usize] += PI;
    }
    // Whole degrees, so that rounding decides neither which corners count nor their order.
    let degrees = |vertex: usize| excess[vertex].to_degrees().round() as i64;
    let mut corners: Vec<usize> =
        (0..excess.len()).filter(|&vertex| degrees(vertex) >= CORNER_EXCESS.to_degrees() as i64).collect();
    corners.sort_by_key(|&vertex| -degrees(vertex));
    corners.truncate(MAX_CORNERS);
    corners
}

/// Puts a vertex, just within `region`, on each edge that crosses its border.
fn cut_at_border(splitter: &mut Splitter, region: Region) {
    let mut crossing: Vec<Edge> =
        sides(splitter.mesh).filter(|&edge| cut_share(splitter.ends(edge), region).is_some()).collect();
    crossing.sort_unstable();
    crossing.dedup();
    for edge in crossing {
        if let Some(share) = cut_share(splitter.ends(edge), region) {
            splitter.split(edge, share);
        }
    }
}

/// Where along an edge to cut it, if the border of `region` crosses it and no end will do.
fn cut_share(ends: [DVec3; 2], region: Region) -> Option<f64> {
    /// The cut moves inwards by this share of the edge's part within the region, so that rounding leaves it inside.
    const INSET: f64 = 1e-6;
    let [enters, leaves] = region.crossing(ends)?;
    let inset = INSET * (leaves - enters);
    let border = match ends.map(|end| region.contains(end)) {
        [true, true] => return None,
        [true, false] => Some(leaves - inset).filter(|share| *share > MIN_CUT_SHARE)?,
        [false, true] => Some(enters + inset).filter(|share| *share < 1.0 - MIN_CUT_SHARE)?,
        [false, false] => enters + inset,
    };
    let away_from_ends = border.clamp(MIN_CUT_SHARE, 1.0 - MIN_CUT_SHARE);
    Some(if (enters..leaves).contains(&away_from_ends) { away_from_ends } else { border })
}
