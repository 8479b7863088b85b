//! Neighbour lists for the CPU, one per cluster of particles rather than one per particle.
//!
//! A cluster is as many consecutive particles of a grid row as there are SIMD lanes. Its list holds every particle
//! within reach of the cluster's bounding box, and each of those is then met by all lanes at once: no gathers, no
//! ragged ends and no sums across lanes. A listed particle out of a lane's reach adds exactly zero to it, so results
//! do not depend on how the clusters fall.
//!
//! Walls are mirrors. Rather than mirror the neighbours, a cluster is mirrored and gets one more list per image.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};

use crate::numerics::cell_sort::CellSort;

/// In thin water a cluster is cut off after this many search radii, so that its list stays short.
const LONGEST_CLUSTER: u32 = 3;

/// A particle as its neighbours see it during one pass.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Neighbour {
    pub position: Vec3,
    pub compression: f32,
    pub velocity: Vec3,
    /// A function of the above that the pass would otherwise compute for every pair.
    pub derived: f32,
}

/// A reflection in up to three walls: `image = sign * position + offset`.
#[derive(Clone, Copy, PartialEq)]
pub struct Mirror {
    pub sign: Vec3,
    pub offset: Vec3,
}

impl Mirror {
    pub const NONE: Self = Self { sign: Vec3::ONE, offset: Vec3::ZERO };

    #[inline(always)]
    pub fn reflect(&self, position: Vec3) -> Vec3 {
        self.sign * position + self.offset
    }
}

pub struct Cluster {
    /// Indices into the sorted particles.
    pub particles: Range<usize>,
    lists: Range<usize>,
}

/// The clusters of one chunk of sorted particles, with their lists. Both passes of a step use them.
#[derive(Default)]
pub struct Clusters {
    pub clusters: Vec<Cluster>,
    /// An image of a cluster, and its part of `indices`.
    lists: Vec<(Mirror, Range<usize>)>,
    /// Only the first `used` count. The rest is room to write into without a branch.
    indices: Vec<u32>,
    used: usize,
}

impl Clusters {
    /// The cluster's own list, and then one for each of its images that has neighbours.
    #[inline(always)]
    pub fn lists_of(&self, cluster: &Cluster) -> impl Iterator<Item = (&Mirror, &[u32])> {
        self.lists[cluster.lists.clone()].iter().map(|(mirror, part)| (mirror, &self.indices[part.clone()]))
    }

    /// Splits `chunk` of the `sorted` particles into clusters of at most `lanes`, and lists their neighbours.
    #[inline(always)]
    pub fn rebuild(&mut self, sort: &CellSort, sorted: &[Neighbour], chunk: Range<usize>, lanes: usize, tank: Vec3) {
        self.clusters.clear();
        self.lists.clear();
        self.used = 0;
        let mut first = chunk.start;
        while first < chunk.end {
            let stretch = sort.grid().stretch(sort.cell_of(first), LONGEST_CLUSTER);
            let end =
                sort.points_in(stretch.start as usize..stretch.end as usize).end.min(first + lanes).min(chunk.end);
            let (mut low, mut high) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
            for particle in &sorted[first..end] {
                (low, high) = (low.min(position_of(particle)), high.max(position_of(particle)));
            }
            let first_list = self.lists.len();
            self.list_images(sort, sorted, low.into(), high.into(), tank);
            self.clusters.push(Cluster { particles: first..end, lists: first_list..self.lists.len() });
            first = end;
        }
    }

    #[inline(always)]
    fn list_images(&mut self, sort: &CellSort, sorted: &[Neighbour], low: Vec3, high: Vec3, tank: Vec3) {
        let radius = sort.grid().radius();
        // The sign and offset, along one axis, of no mirror and of each wall within reach.
        let walls = |axis: usize| {
            let near = (low[axis] < radius).then_some((-1.0, 0.0));
            let far = (tank[axis] - high[axis] < radius).then_some((-1.0, 2.0 * tank[axis]));
            [Some((1.0, 0.0)), near, far].into_iter().flatten()
        };
        for x in walls(0) {
            for y in walls(1) {
                for z in walls(2) {
                    let mirror = Mirror { sign: Vec3::new(x.0, y.0, z.0), offset: Vec3::new(x.1, y.1, z.1) };
                    let (a, b, start) = (mirror.reflect(low), mirror.reflect(high), self.used);
                    self.list_near(sort, sorted, a.min(b), a.max(b));
                    if self.used > start {
                        self.lists.push((mirror, start..self.used));
                    }
                }
            }
        }
    }

    /// Appends the particles within reach of a box.
    #[inline(always)]
    fn list_near(&mut self, sort: &CellSort, sorted: &[Neighbour], low: Vec3, high: Vec3) {
        let reach_squared = sort.grid().radius().powi(2);
        let (box_low, box_high) = (Vec3A::from(low), Vec3A::from(high));
        sort.grid().runs_near(
            low,
            high,
            #[inline(always)]
            |cells| {
                let run = sort.points_in(cells);
                if self.indices.len() < self.used + run.len() {
                    self.indices.resize(self.used + run.len(), 0);
                }
                let (room, mut kept) = (&mut self.indices[self.used..], 0);
                for (particle, index) in sorted[run.clone()].iter().zip(run.start as u32..) {
                    let position = position_of(particle);
                    room[kept] = index;
                    kept += usize::from(position.distance_squared(position.max(box_low).min(box_high)) < reach_squared);
                }
                self.used += kept;
            },
        );
    }
}

/// One load fetches the position, with the compression as an ignored fourth lane.
#[inline(always)]
fn position_of(particle: &Neighbour) -> Vec3A {
    Vec3A::from_vec4(Vec4::from((particle.position, particle.compression)))
}
