//! Neighbour lists for the CPU, one per cluster of particles rather than one per particle.
//!
//! A cluster is as many consecutive particles of a grid row as there are SIMD lanes. Its list holds every particle
//! within reach of the cluster's bounding box, and each of those is then paired with all lanes at once: no gathers, no
//! ragged ends and no sums across lanes. A listed particle out of a lane's reach adds exactly zero to it, so results
//! do not depend on how the clusters fall.
//!
//! Walls are mirrors. Rather than mirror the neighbours, a cluster is mirrored and gets one more list per image.
//! The obstacles' boundary particles follow the water in the sorted array, and get a list of their own.

use std::ops::Range;

use glam::{Vec3, Vec3A, Vec4};

use crate::numerics::cell_sort::CellSort;
use crate::sims::water::constants::Constants;
use crate::sims::water::particle::Neighbour;

/// In thin water a cluster is cut off after this many search radii, so that its list stays short.
const MAX_CLUSTER_RADII: u32 = 3;

/// A reflection in up to three walls: `image = sign * position + offset`.
#[derive(Clone, Copy, PartialEq)]
pub struct Mirror {
    pub sign: Vec3,
    pub offset: Vec3,
}

impl Mirror {
    pub const IDENTITY: Self = Self { sign: Vec3::ONE, offset: Vec3::ZERO };

    #[inline(always)]
    pub fn reflect(&self, position: Vec3) -> Vec3 {
        self.sign * position + self.offset
    }
}

/// The particles among which neighbours are looked for, and their cells.
#[derive(Clone, Copy)]
pub struct NeighbourSearch<'a> {
    pub constants: &'a Constants,
    pub water_sort: &'a CellSort,
    pub boundary_sort: Option<&'a CellSort>,
    /// The water in order of cell, followed by the boundary particles.
    pub particles: &'a [Neighbour],
}

pub struct Cluster {
    /// The cluster's indices in the sorted particles.
    pub particles: Range<usize>,
    /// The cluster's indices in [`NeighbourLists::lists`].
    lists: Range<usize>,
}

/// The clusters of one chunk of sorted particles, with their lists. Both passes of a step use them.
#[derive(Default)]
pub struct NeighbourLists {
    pub clusters: Vec<Cluster>,
    /// Each list's mirror, and its range in `indices`. See [`Self::lists_of`] for what the mirror means.
    lists: Vec<(Option<Mirror>, Range<usize>)>,
    /// The sorted particles' indices, list after list. Beyond the first `used` is room to write into without a branch.
    indices: Vec<u32>,
    used: usize,
}

impl NeighbourLists {
    /// The lists of `cluster`, each with a mirror and the indices of sorted particles.
    ///
    /// The first list is of ordinary water, and has no mirror. The rest are boundaries, as the cluster's image in the
    /// mirror sees them. Boundary particles that no wall reflects come with [`Mirror::IDENTITY`].
    #[inline(always)]
    pub fn lists_of(&self, cluster: &Cluster) -> impl Iterator<Item = (Option<&Mirror>, &[u32])> {
        self.lists[cluster.lists.clone()].iter().map(|(mirror, range)| (mirror.as_ref(), &self.indices[range.clone()]))
    }

    /// Splits `chunk` of the sorted water into clusters of at most `lanes` particles, and lists their neighbours.
    #[inline(always)]
    pub fn rebuild(&mut self, search: NeighbourSearch, chunk: Range<usize>, lanes: usize) {
        let NeighbourSearch { water_sort: sort, particles, .. } = search;
        self.clusters.clear();
        self.lists.clear();
        self.used = 0;

        let mut first = chunk.start;
        while first < chunk.end {
            let cells = sort.grid().cells_along_row(sort.cell_of(first), MAX_CLUSTER_RADII);
            let end = sort.points_in(cells.start as usize..cells.end as usize).end.min(first + lanes).min(chunk.end);

            let mut low = Vec3A::INFINITY;
            let mut high = Vec3A::NEG_INFINITY;
            for particle in &particles[first..end] {
                low = low.min(position_of(particle));
                high = high.max(position_of(particle));
            }

            let first_list = self.lists.len();
            self.list_all_images(search, low.into(), high.into());
            self.clusters.push(Cluster { particles: first..end, lists: first_list..self.lists.len() });
            first = end;
        }
    }

    /// Adds the lists of the cluster that lies between `low` and `high`, and those of its image in each nearby wall,
    /// edge and corner of the tank.
    #[inline(always)]
    fn list_all_images(&mut self, search: NeighbourSearch, low: Vec3, high: Vec3) {
        let radius = search.water_sort.grid().radius();
        let tank_size = search.constants.tank_size;
        // The sign and offset, along one axis, of no reflection and of each wall within reach.
        let reflections = |axis: usize| {
            let low_wall = (low[axis] < radius).then_some((-1.0, 0.0));
            let high_wall = (tank_size[axis] - high[axis] < radius).then_some((-1.0, 2.0 * tank_size[axis]));
            [Some((1.0, 0.0)), low_wall, high_wall].into_iter().flatten()
        };
        for (sign_x, offset_x) in reflections(0) {
            for (sign_y, offset_y) in reflections(1) {
                for (sign_z, offset_z) in reflections(2) {
                    let sign = Vec3::new(sign_x, sign_y, sign_z);
                    let offset = Vec3::new(offset_x, offset_y, offset_z);
                    let mirror = Mirror { sign, offset };
                    let corner = mirror.reflect(low);
                    let opposite = mirror.reflect(high);
                    self.list_image(search, mirror, corner.min(opposite), corner.max(opposite));
                }
            }
        }
    }

    /// Adds the lists of one image of a cluster, which lies between `low` and `high`.
    #[inline(always)]
    fn list_image(&mut self, search: NeighbourSearch, mirror: Mirror, low: Vec3, high: Vec3) {
        let NeighbourSearch { constants, water_sort, boundary_sort, particles } = search;
        let mut start = self.used;
        self.append_near_box(water_sort, particles, 0, low, high);
        if mirror == Mirror::IDENTITY {
            self.lists.push((None, start..self.used));
            start = self.used;
        }

        if let Some(boundary_sort) = boundary_sort
            && low.cmplt(constants.boundary_max).all()
            && high.cmpgt(constants.boundary_min).all()
        {
            self.append_near_box(boundary_sort, particles, constants.particle_count as usize, low, high);
        }
        if self.used > start {
            self.lists.push((Some(mirror), start..self.used));
        }
    }

    /// Appends the indices of the particles within reach of a box. It looks among the particles of `sort`, which begin
    /// at `first` in `particles`.
    #[inline(always)]
    fn append_near_box(&mut self, sort: &CellSort, particles: &[Neighbour], first: usize, low: Vec3, high: Vec3) {
        let radius_squared = sort.grid().radius().powi(2);
        let box_low = Vec3A::from(low);
        let box_high = Vec3A::from(high);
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

                // Every index is written, and one that is out of reach is then overwritten. That avoids a branch.
                let spare = &mut self.indices[self.used..];
                let mut kept = 0;
                for (particle, index) in particles[run.clone()].iter().zip(run.start as u32..) {
                    let position = position_of(particle);
                    spare[kept] = index;
                    let nearest_in_box = position.max(box_low).min(box_high);
                    kept += usize::from(position.distance_squared(nearest_in_box) < radius_squared);
                }
                self.used += kept;
            },
        );
    }
}

/// Fetches the position with one load, which takes the compression along as an ignored fourth lane.
#[inline(always)]
fn position_of(particle: &Neighbour) -> Vec3A {
    Vec3A::from_vec4(Vec4::from((particle.position, particle.compression)))
}
