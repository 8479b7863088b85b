//! The water's neighbour lists for the CPU, one per cluster of particles rather than one per particle.
//!
//! A cluster is as many consecutive particles of a grid row as there are SIMD lanes. Its list holds every neighbour of
//! any of them, and each of those is then paired with all lanes at once: no gathers, no ragged ends and no sums across
//! lanes. A mask says whose neighbour it is, and it adds exactly zero to the other lanes. So results do not depend on
//! how the clusters fall.
//!
//! Walls are mirrors. Rather than mirror the neighbours, a cluster is mirrored and gets more lists for each image.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use pulp::{Simd, WithSimd};

use crate::numerics::simd::{MAX_LANES, Vectors};
use crate::sims::water::anchors::SortedAnchors;
use crate::sims::water::particle::Neighbour;
use crate::sims::water::walls::{Mirror, Walls};

/// In thin water a cluster is cut off after this many search radii, so that its list stays short.
const MAX_CLUSTER_RADII: u32 = 3;

/// The anchors among which neighbours are looked for, and the walls as they stood when those were set.
#[derive(Clone, Copy)]
pub struct NeighbourSearch<'a> {
    pub water: &'a SortedAnchors,
    pub boundary: Option<&'a SortedAnchors>,
    pub walls: Walls,
}

/// What a list of a cluster's walls holds: water or boundary particles, as the cluster's image in `mirror` sees them.
#[derive(Clone, Copy)]
pub struct WallKind {
    pub mirror: Mirror,
    pub is_boundary: bool,
}

impl WallKind {
    /// The volume of one of the list's particles, over a water particle's.
    #[inline(always)]
    pub fn weight_of(self, other: &Neighbour) -> f32 {
        if self.is_boundary { other.precomputed } else { 1.0 }
    }
}

/// One neighbour of a cluster.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// The index among the sorted water, or among the boundary particles.
    pub index: u32,
    /// A bit for each lane whose neighbour it is.
    pub lanes: u32,
}

pub struct Cluster {
    /// The cluster's indices in the sorted particles.
    pub particles: Range<usize>,
    /// The cluster's list of water, in [`ClusterLists::entries`].
    water: Range<usize>,
    /// The cluster's indices in [`ClusterLists::walls`].
    walls: Range<usize>,
}

/// The clusters of one chunk of sorted particles, with their lists.
#[derive(Default)]
pub struct ClusterLists {
    pub clusters: Vec<Cluster>,
    /// The kind of each list of walls, and its range in `entries`.
    walls: Vec<(WallKind, Range<usize>)>,
    /// List after list. Beyond the first `used` is room to write into without a branch.
    entries: Vec<Entry>,
    used: usize,
}

impl ClusterLists {
    #[inline(always)]
    pub fn water_of(&self, cluster: &Cluster) -> &[Entry] {
        &self.entries[cluster.water.clone()]
    }

    #[inline(always)]
    pub fn walls_of(&self, cluster: &Cluster) -> impl Iterator<Item = (WallKind, &[Entry])> {
        self.walls[cluster.walls.clone()].iter().map(|(kind, range)| (*kind, &self.entries[range.clone()]))
    }

    /// Adds the lists of the sorted `particles`, and those of their image in each nearby wall, edge and corner.
    #[inline(always)]
    fn add_cluster<S: Simd>(&mut self, simd: S, search: NeighbourSearch, particles: Range<usize>) {
        // Spare lanes repeat the last particle.
        let members = &search.water.anchors[particles.clone()];
        let mut coordinates = [[0.0; MAX_LANES]; 3];
        let mut low = Vec3::INFINITY;
        let mut high = Vec3::NEG_INFINITY;
        for lane in 0..S::F32_LANES {
            let position = members[lane.min(members.len() - 1)].position;
            low = low.min(position);
            high = high.max(position);
            for axis in 0..3 {
                coordinates[axis][lane] = position[axis];
            }
        }
        let lanes = Vectors::load(simd, &coordinates);

        let water = self.add_list(search.water, false, lanes, [low, high]);
        let first_wall = self.walls.len();
        for mirror in search.walls.mirrors_near(low, high, search.water.cells.grid().radius()) {
            let reflection = search.walls.reflection(mirror);
            let image = lanes.affine(reflection.sign, reflection.offset);
            let corner = reflection.position(low);
            let opposite = reflection.position(high);
            let bounds = [corner.min(opposite), corner.max(opposite)];

            let mirrored_water = (mirror != Mirror::NONE).then_some(search.water);
            for (others, is_boundary) in [(mirrored_water, false), (search.boundary, true)] {
                let Some(others) = others else { continue };
                let list = self.add_list(others, is_boundary, image, bounds);
                if !list.is_empty() {
                    self.walls.push((WallKind { mirror, is_boundary }, list));
                }
            }
        }
        self.clusters.push(Cluster { particles, water, walls: first_wall..self.walls.len() });
    }

    /// Lists those of `others` that are within reach of any of `lanes`, which lie within `bounds`.
    #[inline(always)]
    fn add_list<S: Simd>(
        &mut self,
        others: &SortedAnchors,
        is_boundary: bool,
        lanes: Vectors<S>,
        bounds: [Vec3; 2],
    ) -> Range<usize> {
        let start = self.used;
        self.append_near_box(others, bounds);

        let radius_squared = others.cells.grid().radius().powi(2);
        let candidates = start..self.used;
        self.used = start;
        for candidate in candidates {
            let slot = self.entries[candidate].index;
            let anchor = others.anchors[slot as usize];
            let offset = lanes - anchor.position;
            let lanes = offset.dot(offset).affine(-1.0, radius_squared).positive_lanes();
            let index = if is_boundary { anchor.id } else { slot };
            self.entries[self.used] = Entry { index, lanes };
            self.used += usize::from(lanes != 0);
        }
        start..self.used
    }

    /// Appends the sorted indices of those of `others` that are within reach of a box.
    #[inline(always)]
    fn append_near_box(&mut self, others: &SortedAnchors, [low, high]: [Vec3; 2]) {
        let radius_squared = others.cells.grid().radius().powi(2);
        let box_low = Vec3A::from(low);
        let box_high = Vec3A::from(high);
        others.cells.grid().runs_near(
            low,
            high,
            #[inline(always)]
            |cells| {
                let run = others.cells.points_in(cells);
                if self.entries.len() < self.used + run.len() {
                    self.entries.resize(self.used + run.len(), Entry::default());
                }

                // Every index is written, and one that is out of reach is then overwritten. That avoids a branch.
                let spare = &mut self.entries[self.used..];
                let mut kept = 0;
                for (anchor, index) in others.anchors[run.clone()].iter().zip(run.start as u32..) {
                    let position = Vec3A::from(anchor.position);
                    spare[kept].index = index;
                    let nearest_in_box = position.max(box_low).min(box_high);
                    kept += usize::from(position.distance_squared(nearest_in_box) < radius_squared);
                }
                self.used += kept;
            },
        );
    }
}

/// Splits `chunk` of the sorted water into clusters, and lists their neighbours.
pub struct ListClusters<'a> {
    pub search: NeighbourSearch<'a>,
    pub chunk: Range<usize>,
    pub lists: &'a mut ClusterLists,
}

impl WithSimd for ListClusters<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { search, chunk, lists } = self;
        lists.clusters.clear();
        lists.walls.clear();
        lists.used = 0;

        let sort = &search.water.cells;
        let mut first = chunk.start;
        while first < chunk.end {
            let cells = sort.grid().cells_along_row(sort.cell_of(first), MAX_CLUSTER_RADII);
            let row_end = sort.points_in(cells.start as usize..cells.end as usize).end;
            let end = row_end.min(first + S::F32_LANES).min(chunk.end);
            lists.add_cluster(simd, search, first..end);
            first = end;
        }
    }
}
