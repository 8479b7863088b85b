//! A kick-drift-kick step on the CPU. The serial and parallel backends run the same chunks, so they give the same bits.

use glam::Vec4;
use pulp::Arch;
use rayon::slice::ParallelSliceMut;

use super::clock::Clock;
use super::constants::Constants;
use super::density::{DensityPass, ForceInputs, Predicted};
use super::force::ForcePass;
use super::gravity::{GravityMethod, GravityPass};
use super::measure::Sums;
use super::neighbours::NeighbourLists;
use super::particle::Particle;
use super::tree::{self, Tree, WALK_GROUP_SIZE};
use crate::model::{Cancelled, Task, pass};
use crate::numerics::Threads;
use crate::numerics::simd::with_widest_simd;

/// The particles in one piece of work for a thread, in the gravity, density and force passes.
const CHUNK_SIZE: usize = 4 * WALK_GROUP_SIZE;
/// The particles in one piece of work for a thread, in the cheaper passes before and after the sort.
const SORT_CHUNK_SIZE: usize = 8 * CHUNK_SIZE;

pub struct Solver {
    pub constants: Constants,
    pub method: GravityMethod,
    pub clock: Clock,
    /// The particles after the last complete step. A step writes them last, so a cancelled one changes nothing.
    pub particles: Vec<Particle>,
    threads: Threads,
    arch: Arch,
    /// Each particle's sort key and its index in `particles`, sorted. The scratch buffers are all in this order.
    order: Vec<(u64, u32)>,
    sorted: Vec<Particle>,
    /// Each has the support radius in `w`.
    positions: Vec<Vec4>,
    /// Predicted for the end of the step. Each has the internal energy in `w`.
    velocities: Vec<Vec4>,
    /// The acceleration, and in `w` the potential, for particles of unit mass.
    gravity_fields: Vec<Vec4>,
    force_inputs: Vec<ForceInputs>,
    /// One for each chunk.
    neighbours: Vec<NeighbourLists>,
    tree: Tree,
}

impl Solver {
    pub fn new(
        constants: Constants,
        method: GravityMethod,
        clock: Clock,
        particles: Vec<Particle>,
        threads: Threads,
    ) -> Self {
        Self {
            constants,
            method,
            clock,
            particles,
            threads,
            arch: Arch::new(),
            order: Vec::new(),
            sorted: Vec::new(),
            positions: Vec::new(),
            velocities: Vec::new(),
            gravity_fields: Vec::new(),
            force_inputs: Vec::new(),
            neighbours: Vec::new(),
            tree: Tree::default(),
        }
    }

    /// Takes the longest stable step, and advances the clock.
    pub fn step(&mut self, task: &Task) -> Result<Sums, Cancelled> {
        let mut clock = self.clock;
        let dt = clock.tick(self.constants.max_dt);
        let sums = self.advance_by(dt, task)?;
        sums.update_clock(&mut clock);
        self.clock = clock;
        Ok(sums)
    }

    /// Advances the particles by `dt`, but not the clock. With a `dt` of zero it only finds the rates.
    pub fn advance_by(&mut self, dt: f32, task: &Task) -> Result<Sums, Cancelled> {
        task.check()?;
        self.resize_buffers();

        pass("sort", || self.drift_and_sort(dt));
        pass("tree", || self.tree.rebuild(&self.positions, self.threads));
        if self.constants.gravity > 0.0 {
            pass("gravity", || self.compute_gravity(task))?;
        }
        pass("density", || self.compute_densities(task))?;
        pass("force", || self.compute_forces_and_kick(dt, task))?;

        Ok(pass("measure", || {
            for (&(_, original_index), particle) in self.order.iter().zip(&self.sorted) {
                self.particles[original_index as usize] = *particle;
            }
            Sums::of(&self.sorted, &self.constants, &self.clock, self.threads)
        }))
    }

    /// Fits the scratch buffers to the number of particles, which grows when a projectile is thrown.
    fn resize_buffers(&mut self) {
        let count = self.particles.len();
        self.order.resize(count, (0, 0));
        self.sorted.resize(count, Particle::default());
        self.force_inputs.resize(count, ForceInputs::default());
        self.neighbours.resize(count.div_ceil(CHUNK_SIZE), NeighbourLists::default());
        for vectors in [&mut self.positions, &mut self.velocities, &mut self.gravity_fields] {
            vectors.resize(count, Vec4::ZERO);
        }
    }

    /// Fills the scratch buffers with the drifted particles, in their order along Hilbert's curve.
    fn drift_and_sort(&mut self, dt: f32) {
        let Self { constants, particles, order, threads, clock, .. } = self;
        threads.each(
            order.chunks_mut(SORT_CHUNK_SIZE).zip(particles.chunks(SORT_CHUNK_SIZE)).enumerate(),
            |(chunk, (order, particles))| {
                with_widest_simd(
                    #[inline(always)]
                    || {
                        for (index, (entry, particle)) in order.iter_mut().zip(particles).enumerate() {
                            let position = particle.drifted(dt, constants.max_support).position;
                            let key = tree::sort_key(position - clock.body_centre);
                            *entry = (key, (chunk * SORT_CHUNK_SIZE + index) as u32);
                        }
                    },
                )
            },
        );

        match threads {
            Threads::One => order.sort_unstable(),
            Threads::Pool => order.par_sort_unstable(),
        }

        let vectors = self.positions.chunks_mut(SORT_CHUNK_SIZE).zip(self.velocities.chunks_mut(SORT_CHUNK_SIZE));
        let chunks = order.chunks(SORT_CHUNK_SIZE).zip(self.sorted.chunks_mut(SORT_CHUNK_SIZE)).zip(vectors);
        threads.each(chunks, |((order, sorted), (positions, velocities))| {
            for (index, &(_, original_index)) in order.iter().enumerate() {
                sorted[index] = particles[original_index as usize].drifted(dt, constants.max_support);
                let predicted = sorted[index].kicked(0.5 * dt);
                positions[index] = predicted.position_and_support();
                velocities[index] = predicted.velocity.extend(predicted.energy);
            }
        });
    }

    fn compute_gravity(&mut self, task: &Task) -> Result<(), Cancelled> {
        let method = self.method;
        let softening = self.constants.softening;
        let tree = &self.tree;
        let positions = &self.positions;
        for_each_chunk(self.threads, task, self.gravity_fields.chunks_mut(CHUNK_SIZE), |first, gravity_fields| {
            self.arch.dispatch(GravityPass { method, softening, tree, positions, first, gravity_fields })
        })
    }

    fn compute_densities(&mut self, task: &Task) -> Result<(), Cancelled> {
        let predicted =
            Predicted { constants: &self.constants, positions: &self.positions, velocities: &self.velocities };
        let chunks =
            self.sorted.chunks_mut(CHUNK_SIZE).zip(self.force_inputs.chunks_mut(CHUNK_SIZE)).zip(&mut self.neighbours);
        for_each_chunk(self.threads, task, chunks, |first, ((particles, force_inputs), neighbours)| {
            self.arch.dispatch(DensityPass { predicted, tree: &self.tree, first, neighbours, particles, force_inputs })
        })
    }

    fn compute_forces_and_kick(&mut self, dt: f32, task: &Task) -> Result<(), Cancelled> {
        let predicted =
            Predicted { constants: &self.constants, positions: &self.positions, velocities: &self.velocities };
        let force_inputs = &self.force_inputs;
        let gravity_fields = &self.gravity_fields;
        let chunks = self.sorted.chunks_mut(CHUNK_SIZE).zip(&self.neighbours);
        for_each_chunk(self.threads, task, chunks, |first, (particles, neighbours)| {
            self.arch.dispatch(ForcePass { predicted, force_inputs, gravity_fields, dt, first, neighbours, particles })
        })
    }
}

/// Gives `work` each chunk with the index of its first particle, until the task is cancelled.
fn for_each_chunk<T: Send>(
    threads: Threads,
    task: &Task,
    chunks: impl Iterator<Item = T>,
    work: impl Fn(usize, T) + Sync + Send,
) -> Result<(), Cancelled> {
    let results = threads.map(chunks.enumerate(), |(index, chunk)| {
        task.check()?;
        work(index * CHUNK_SIZE, chunk);
        Ok(())
    });
    results.into_iter().collect()
}
