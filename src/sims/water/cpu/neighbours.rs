//! All the neighbour lists of the CPU's stepper. They follow from the anchors, and are rebuilt when those change.

use glam::Vec3;
use pulp::Arch;

use super::PARTICLES_PER_CHUNK;
use super::boundary::BoundaryLists;
use super::clusters::{ClusterLists, ListClusters, NeighbourSearch};
use crate::model::{Cancelled, Task};
use crate::numerics::Threads;
use crate::numerics::grid::Grid;
use crate::sims::water::anchors::{Anchor, SortedAnchors, boundary_anchors};
use crate::sims::water::constants::Constants;
use crate::sims::water::particle::Neighbour;
use crate::sims::water::walls::Walls;

pub struct Neighbours {
    /// The lists of each chunk of the sorted water.
    pub of_water: Vec<ClusterLists>,
    /// The lists of each chunk of the boundary particles.
    pub of_boundary: Vec<BoundaryLists>,
    water: SortedAnchors,
    /// `None` if there are no boundary particles.
    boundary: Option<SortedAnchors>,
}

impl Neighbours {
    pub fn new(grid: Grid, has_boundary: bool) -> Self {
        Self {
            of_water: Vec::new(),
            of_boundary: Vec::new(),
            water: SortedAnchors::new(grid),
            boundary: has_boundary.then(|| SortedAnchors::new(grid)),
        }
    }

    /// Puts `anchors` in order of cell, and fills `sorted` with their `particles` in that order.
    pub fn sort_water(
        &mut self,
        threads: Threads,
        anchors: &mut Vec<Anchor>,
        particles: &[Neighbour],
        sorted: &mut Vec<Neighbour>,
    ) {
        self.water.sort(threads, anchors);
        anchors.clone_from(&self.water.anchors);

        sorted.resize(particles.len(), Neighbour::default());
        threads.each(sorted.chunks_mut(PARTICLES_PER_CHUNK).enumerate(), |(chunk, sorted)| {
            for (particle, slot) in sorted.iter_mut().zip(chunk * PARTICLES_PER_CHUNK..) {
                *particle = particles[self.water.cells.input_index_of(slot)];
            }
        });
    }

    /// Lists the neighbours of the water that was last sorted, and those of the boundary particles.
    pub fn list(
        &mut self,
        threads: Threads,
        arch: Arch,
        all_boundary_anchors: &[Vec3],
        constants: &Constants,
        walls: Walls,
        task: &Task,
    ) -> Result<(), Cancelled> {
        if let Some(boundary) = &mut self.boundary {
            boundary.sort(threads, &boundary_anchors(all_boundary_anchors, constants));
        }
        let search = NeighbourSearch { water: &self.water, boundary: self.boundary.as_ref(), walls };

        let chunks = all_boundary_anchors.chunks(PARTICLES_PER_CHUNK);
        self.of_boundary.resize_with(chunks.len(), BoundaryLists::default);
        threads.each(chunks.zip(&mut self.of_boundary), |(anchors, lists)| lists.rebuild(search, anchors));

        let count = self.water.anchors.len();
        self.of_water.resize_with(count.div_ceil(PARTICLES_PER_CHUNK), ClusterLists::default);
        let results = threads.map(self.of_water.iter_mut().enumerate(), |(chunk, lists)| {
            task.check()?;
            let first = chunk * PARTICLES_PER_CHUNK;
            arch.dispatch(ListClusters { search, chunk: first..count.min(first + PARTICLES_PER_CHUNK), lists });
            Ok(())
        });
        results.into_iter().collect()
    }
}
