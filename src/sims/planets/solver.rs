//! A step on the CPU. Serial and parallel run the same chunks, so they give the same bits.

use glam::Vec4;
use pulp::Arch;
use rayon::slice::ParallelSliceMut;

use super::constants::Constants;
use super::density::{Density, Matter, Neighbours, Surroundings};
use super::force::Force;
use super::gravity::{Method, Pull};
use super::measure::Sums;
use super::state::{Clock, Particle};
use super::tree::{self, TEAM_SIZE, Tree};
use crate::model::{Cancelled, Task, pass};
use crate::numerics::Threads;
use crate::numerics::simd::widest;

const CHUNK: usize = 4 * TEAM_SIZE;

pub struct Solver {
    pub constants: Constants,
    pub method: Method,
    pub clock: Clock,
    /// The last whole step. Nothing writes to it until the next step is whole too.
    pub particles: Vec<Particle>,
    threads: Threads,
    arch: Arch,
    /// Keys and particle numbers. Everything below is in this order.
    order: Vec<(u64, u32)>,
    sorted: Vec<Particle>,
    places: Vec<Vec4>,
    motions: Vec<Vec4>,
    pulls: Vec<Vec4>,
    matter: Vec<Matter>,
    neighbours: Vec<Neighbours>,
    tree: Tree,
}

impl Solver {
    pub fn new(constants: Constants, method: Method, clock: Clock, particles: Vec<Particle>, threads: Threads) -> Self {
        Self {
            constants,
            method,
            clock,
            particles,
            threads,
            arch: Arch::new(),
            order: Vec::new(),
            sorted: Vec::new(),
            places: Vec::new(),
            motions: Vec::new(),
            pulls: Vec::new(),
            matter: Vec::new(),
            neighbours: Vec::new(),
            tree: Tree::default(),
        }
    }

    pub fn step(&mut self, task: &Task) -> Result<Sums, Cancelled> {
        let mut clock = self.clock;
        let sums = self.advance_by(clock.tick(&self.constants), task)?;
        sums.update(&mut clock);
        self.clock = clock;
        Ok(sums)
    }

    /// Kick and drift; tree, gravity, density and forces; kick. With a `dt` of zero it only finds the rates.
    pub fn advance_by(&mut self, dt: f32, task: &Task) -> Result<Sums, Cancelled> {
        task.check()?;
        self.make_room();
        pass("sort", || self.drift_and_sort(dt));
        pass("tree", || self.tree.rebuild(&self.places, self.threads));
        if self.constants.gravity > 0.0 {
            pass("gravity", || self.find_pulls(task))?;
        }
        pass("density", || self.find_densities(task))?;
        pass("force", || self.kick(dt, task))?;
        Ok(pass("measure", || {
            for (&(_, number), particle) in self.order.iter().zip(&self.sorted) {
                self.particles[number as usize] = *particle;
            }
            Sums::of(&self.sorted, &self.constants, &self.clock, self.threads)
        }))
    }

    /// The count grows when an impactor is thrown.
    fn make_room(&mut self) {
        let count = self.particles.len();
        self.order.resize(count, (0, 0));
        self.sorted.resize(count, Particle::default());
        self.matter.resize(count, Matter::default());
        self.neighbours.resize(count.div_ceil(CHUNK), Neighbours::default());
        for vectors in [&mut self.places, &mut self.motions, &mut self.pulls] {
            vectors.resize(count, Vec4::ZERO);
        }
    }

    fn drift_and_sort(&mut self, dt: f32) {
        const LONG_CHUNK: usize = 8 * CHUNK;
        let Self { constants, particles, order, threads, clock, .. } = self;
        threads.each(
            order.chunks_mut(LONG_CHUNK).zip(particles.chunks(LONG_CHUNK)).enumerate(),
            |(chunk, (order, particles))| {
                widest(
                    #[inline(always)]
                    || {
                        for (index, (entry, particle)) in order.iter_mut().zip(particles).enumerate() {
                            let key = tree::key(particle.drifted(dt, constants).position - clock.centre);
                            *entry = (key, (chunk * LONG_CHUNK + index) as u32);
                        }
                    },
                )
            },
        );
        match threads {
            Threads::One => order.sort_unstable(),
            Threads::Pool => order.par_sort_unstable(),
        }
        let vectors = self.places.chunks_mut(LONG_CHUNK).zip(self.motions.chunks_mut(LONG_CHUNK));
        let chunks = order.chunks(LONG_CHUNK).zip(self.sorted.chunks_mut(LONG_CHUNK)).zip(vectors);
        threads.each(chunks, |((order, sorted), (places, motions))| {
            for (index, &(_, number)) in order.iter().enumerate() {
                sorted[index] = particles[number as usize].drifted(dt, constants);
                let predicted = sorted[index].kicked(0.5 * dt);
                (places[index], motions[index]) = (predicted.place(), predicted.velocity.extend(predicted.energy));
            }
        });
    }

    fn find_pulls(&mut self, task: &Task) -> Result<(), Cancelled> {
        let (method, softening, tree, places) = (self.method, self.constants.softening, &self.tree, &self.places);
        for_chunks(self.threads, task, self.pulls.chunks_mut(CHUNK), |first, pulls| {
            self.arch.dispatch(Pull { method, softening, tree, places, first, pulls })
        })
    }

    fn find_densities(&mut self, task: &Task) -> Result<(), Cancelled> {
        let surroundings = Surroundings { constants: &self.constants, places: &self.places, motions: &self.motions };
        let chunks = self.sorted.chunks_mut(CHUNK).zip(self.matter.chunks_mut(CHUNK)).zip(&mut self.neighbours);
        for_chunks(self.threads, task, chunks, |first, ((particles, matter), neighbours)| {
            self.arch.dispatch(Density { surroundings, tree: &self.tree, first, neighbours, particles, matter })
        })
    }

    fn kick(&mut self, dt: f32, task: &Task) -> Result<(), Cancelled> {
        let surroundings = Surroundings { constants: &self.constants, places: &self.places, motions: &self.motions };
        let (matter, pulls) = (&self.matter, &self.pulls);
        for_chunks(
            self.threads,
            task,
            self.sorted.chunks_mut(CHUNK).zip(&self.neighbours),
            |first, (particles, neighbours)| {
                self.arch.dispatch(Force { surroundings, matter, pulls, dt, first, neighbours, particles })
            },
        )
    }
}

/// Gives `work` each chunk with the index of its first particle, until the task is cancelled.
fn for_chunks<T: Send>(
    threads: Threads,
    task: &Task,
    chunks: impl Iterator<Item = T>,
    work: impl Fn(usize, T) + Sync + Send,
) -> Result<(), Cancelled> {
    let results = threads.map(chunks.enumerate(), |(index, chunk)| task.check().map(|()| work(index * CHUNK, chunk)));
    results.into_iter().collect()
}
