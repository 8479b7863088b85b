//! The time step on the CPU: a symplectic Euler step of delta-SPH.
//!
//! Serial and parallel run the same chunks of particles through the same code, so they give the same bits.

use std::sync::Arc;

use pulp::Arch;

use super::clusters::NeighbourLists;
use super::equations;
use super::integration::{Drift, Kick, PassInputs};
use crate::gpu::Pending;
use crate::model::{Batch, Cancelled, Edit, Frame, Params, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::numerics::cell_sort::CellSort;
use crate::sims::water::clock::{self, Clock, StepMaxima, ticks_to_seconds};
use crate::sims::water::constants::Constants;
use crate::sims::water::measure::Sums;
use crate::sims::water::motion::BodyForces;
use crate::sims::water::paddle::Paddle;
use crate::sims::water::particle::{Neighbour, Particle};
use crate::sims::water::state;
use crate::sims::water::tank::Tank;

const PARTICLES_PER_CHUNK: usize = 256;

pub struct CpuWater {
    tank: Arc<Tank>,
    constants: Constants,
    threads: Threads,
    arch: Arch,
    clock: Clock,
    /// The body forces of the latest step.
    body_forces: BodyForces,
    /// The water after the last whole step. A step that is cancelled half way leaves it untouched.
    particles: Vec<Particle>,
    sort: CellSort,
    /// The neighbour lists of each chunk, which the kick builds and the drift uses again.
    neighbour_lists: Vec<NeighbourLists>,
    /// The water in order of cell, followed by the boundary particles.
    sorted: Vec<Neighbour>,
    /// The sorted water with its new velocities, followed by the boundary particles.
    kicked: Vec<Neighbour>,
    /// The water at the end of the step in progress.
    drifted: Vec<Particle>,
}

impl CpuWater {
    pub fn new(tank: Arc<Tank>, threads: Threads, state: &State, params: &Params) -> Self {
        let constants = tank.constants(params);
        let particles = state::particles(state).to_vec();
        let count = particles.len();
        let mut sorted = vec![Neighbour::default(); count];
        sorted.extend(tank.obstacles.boundary_particles());
        Self {
            tank,
            constants,
            threads,
            arch: Arch::new(),
            clock: state::clock(state),
            body_forces: BodyForces::default(),
            sort: CellSort::new(constants.grid, count),
            neighbour_lists: (0..count.div_ceil(PARTICLES_PER_CHUNK)).map(|_| NeighbourLists::default()).collect(),
            kicked: sorted.clone(),
            sorted,
            drifted: particles.clone(),
            particles,
        }
    }

    #[cfg(test)]
    pub fn with_arch(self, arch: Arch) -> Self {
        Self { arch, ..self }
    }

    /// Takes one time step. The continuity equation must see the new velocities: with the old ones, the water explodes.
    fn step(&mut self, task: &Task) -> Result<(), Cancelled> {
        task.check()?;
        let step_ticks = self.constants.time_step_ticks(self.clock.maxima);
        let dt = ticks_to_seconds(step_ticks.into()) as f32;
        self.body_forces = self.constants.body_forces(self.clock.phase);

        pass("sort", || self.sort_by_cell());
        pass("boundary", || self.extrapolate_boundary_pressure());
        let maxima = pass("force", || self.momentum_equation_and_kick(dt, task))?;
        pass("density", || self.continuity_equation_and_drift(dt, task))?;

        std::mem::swap(&mut self.particles, &mut self.drifted);
        self.clock = Clock {
            step: self.clock.step + 1,
            ticks: self.clock.ticks + u64::from(step_ticks),
            phase: self.constants.motion.phase_after(self.clock.phase, step_ticks),
            maxima,
        };
        Ok(())
    }

    /// Fills the water's part of `sorted` from `particles`.
    fn sort_by_cell(&mut self) {
        let locate = |particle: &Particle| (particle.position, particle.id);
        let convert = |&Particle { position, compression, velocity, .. }: &Particle| Neighbour {
            position,
            compression,
            velocity,
            precomputed: equations::relative_volume(compression),
        };
        self.sort.sort(self.threads, &self.particles, locate, &mut self.sorted[..self.particles.len()], convert);
    }

    /// Gives each boundary particle in `sorted` the compression, and so the pressure, of the water round it.
    fn extrapolate_boundary_pressure(&mut self) {
        let (water, boundary_particles) = self.sorted.split_at_mut(self.particles.len());
        self.threads.each(boundary_particles.chunks_mut(PARTICLES_PER_CHUNK), |chunk| {
            for particle in chunk {
                particle.compression = equations::extrapolated_compression(
                    &self.constants,
                    self.body_forces.hydrostatic_gradient,
                    &self.sort,
                    water,
                    particle.position,
                );
            }
        });
    }

    /// Builds the neighbour lists, and fills `kicked` from `sorted` with the new velocities.
    fn momentum_equation_and_kick(&mut self, dt: f32, task: &Task) -> Result<StepMaxima, Cancelled> {
        let inputs = PassInputs {
            constants: &self.constants,
            body_forces: &self.body_forces,
            obstacles: &self.tank.obstacles,
            sort: &self.sort,
            particles: &self.sorted,
            dt,
        };
        let outputs = self.kicked[..self.particles.len()].chunks_mut(PARTICLES_PER_CHUNK);
        let chunks = outputs.zip(&mut self.neighbour_lists).enumerate();
        let maxima = self.threads.map(chunks, |(chunk, (output, lists))| {
            task.check()?;
            Ok(self.arch.dispatch(Kick { inputs, first: chunk * PARTICLES_PER_CHUNK, lists, output }))
        });
        maxima.into_iter().try_fold(StepMaxima::default(), |all, chunk| Ok(all.max(chunk?)))
    }

    /// Fills `drifted` from `kicked` with the new compressions and positions.
    fn continuity_equation_and_drift(&mut self, dt: f32, task: &Task) -> Result<(), Cancelled> {
        let inputs = PassInputs {
            constants: &self.constants,
            body_forces: &self.body_forces,
            obstacles: &self.tank.obstacles,
            sort: &self.sort,
            particles: &self.kicked,
            dt,
        };
        let chunks = self.drifted.chunks_mut(PARTICLES_PER_CHUNK).zip(&self.neighbour_lists).enumerate();
        let results = self.threads.map(chunks, |(chunk, (output, lists))| {
            task.check()?;
            self.arch.dispatch(Drift { inputs, first: chunk * PARTICLES_PER_CHUNK, lists, output });
            Ok(())
        });
        results.into_iter().collect()
    }
}

impl Stepper for CpuWater {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let stop_tick = clock::stop_tick(batch.stop_time);
        let mut rows = Vec::new();
        for _ in 0..batch.steps {
            if self.clock.ticks >= stop_tick || self.constants.fault(self.clock.maxima).is_some() {
                break;
            }
            if let Err(Cancelled) = self.step(task) {
                break;
            }
            if self.clock.step.is_multiple_of(self.constants.steps_per_sample.into()) {
                let sums = pass("measure", || Sums::of(&self.particles, &self.constants, &self.body_forces));
                rows.push(sums.row(ticks_to_seconds(self.clock.ticks), &self.constants, &self.tank.instruments));
            }
        }
        Pending::ready(self.constants.report(self.clock, rows))
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.constants = self.tank.constants(params),
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let paddle = Paddle::new(action, &self.constants);
                for particle in &mut self.particles {
                    particle.velocity = paddle.velocity_after(particle.position, particle.velocity);
                }
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.tank.pack(self.clock, self.particles.iter().copied()))
    }

    fn frame(&mut self) -> Frame {
        let positions: Vec<[f32; 4]> =
            self.particles.iter().map(|particle| particle.position.extend(0.0).into()).collect();
        let fields = std::array::from_fn(|field| {
            let values = self.particles.iter().map(|particle| self.constants.field_values(particle)[field]);
            Values::from(values.collect::<Vec<_>>())
        });
        self.tank.frame(&self.constants, self.clock.phase, positions.into_flattened().into(), fields)
    }
}
