//! Neighbour lists for the CPU, one per cluster of particles rather than one per particle.
//!
//! A cluster is as many consecutive particles of a grid row as there are SIMD lanes. Its list holds every particle
//! within reach of the cluster's bounding box, and each of those is then met by all lanes at once: no gathers, no
//! ragged ends and no sums across lanes. A listed particle out of a lane's reach adds exactly zero to it, so results
//! do not depend on how the clusters fall.
//!
//! Walls are mirrors. Rather than mirror the neighbours, a cluster is mirrored and gets one more list per image.
//! An obstacle's fixed particles follow the water in the sorted array, and get a list of their own.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};

use super::constants::Constants;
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

/// Where neighbours are looked for.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub constants: &'a Constants,
    pub water: &'a CellSort,
    pub lining: Option<&'a CellSort>,
    /// The water in order of cell, and then the fixed particles.
    pub sorted: &'a [Neighbour],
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
    /// Parts of `indices`: of plain water with no mirror, or else of a boundary, as seen by an image of the cluster.
    lists: Vec<(Option<Mirror>, Range<usize>)>,
    /// Only the first `used` count. The rest is room to write into without a branch.
    indices: Vec<u32>,
    used: usize,
}

impl Clusters {
    /// The cluster's list of water, and then its lists of boundaries that are not empty.
    #[inline(always)]
    pub fn lists_of(&self, cluster: &Cluster) -> impl Iterator<Item = (Option<&Mirror>, &[u32])> {
        self.lists[cluster.lists.clone()].iter().map(|(mirror, part)| (mirror.as_ref(), &self.indices[part.clone()]))
    }

    /// Splits `chunk` of the sorted water into clusters of at most `lanes`, and lists their neighbours.
    #[inline(always)]
    pub fn rebuild(&mut self, search: Search, chunk: Range<usize>, lanes: usize) {
        let Search { water: sort, sorted, .. } = search;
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
            self.list_images(search, low.into(), high.into());
            self.clusters.push(Cluster { particles: first..end, lists: first_list..self.lists.len() });
            first = end;
        }
    }

    #[inline(always)]
    fn list_images(&mut self, search: Search, low: Vec3, high: Vec3) {
        let (radius, tank) = (search.water.grid().radius(), search.constants.tank);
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
                    let (a, b) = (mirror.reflect(low), mirror.reflect(high));
                    self.list_image(search, mirror, a.min(b), a.max(b));
                }
            }
        }
    }

    #[inline(always)]
    fn list_image(
        &mut self,
        Search { constants, water, lining, sorted }: Search,
        mirror: Mirror,
        low: Vec3,
        high: Vec3,
    ) {
        let mut start = self.used;
        self.list_near(water, sorted, 0, low, high);
        if mirror == Mirror::NONE {
            self.lists.push((None, start..self.used));
            start = self.used;
        }
        if let Some(lining) =
            lining.filter(|_| low.cmplt(constants.lining_high).all() && high.cmpgt(constants.lining_low).all())
        {
            self.list_near(lining, sorted, constants.count as usize, low, high);
        }
        if self.used > start {
            self.lists.push((Some(mirror), start..self.used));
        }
    }

    /// Appends the particles within reach of a box, among those of `sort`, which begin at `first` in `sorted`.
    #[inline(always)]
    fn list_near(&mut self, sort: &CellSort, sorted: &[Neighbour], first: usize, low: Vec3, high: Vec3) {
        let reach_squared = sort.grid().radius().powi(2);
        let (box_low, box_high) = (Vec3A::from(low), Vec3A::from(high));
        sort.grid().runs_near(
            low,
            high,
            #[inline(always)]
            |cells| {
                let run = sort.points_in(cells);
                let run = first + run.start..first + run.end;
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
