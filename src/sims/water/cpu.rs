//! Water on the CPU. Serial and parallel run the same chunks, so they give the same bits.

use std::sync::Arc;

use glam::Vec3;
use pulp::{Arch, Simd, WithSimd};

use super::clusters::{Clusters, Neighbour, Search};
use super::constants::Constants;
use super::measure::Sums;
use super::motion::Forcing;
use super::obstacles::Obstacles;
use super::paddle::Paddle;
use super::pairs;
use super::setup::Tank;
use super::state::{self, Clockwork, Particle, Peaks};
use crate::gpu::Pending;
use crate::model::{Batch, Cancelled, Edit, Frame, Params, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::numerics::cell_sort::CellSort;

const PARTICLES_PER_CHUNK: usize = 256;

pub struct CpuWater {
    tank: Arc<Tank>,
    constants: Constants,
    threads: Threads,
    arch: Arch,
    clockwork: Clockwork,
    /// Of the latest step.
    forcing: Forcing,
    /// The last whole step. Nothing writes to it until the next step is whole too.
    particles: Vec<Particle>,
    sort: CellSort,
    clusters: Vec<Clusters>,
    /// These two end in the fixed particles.
    sorted: Vec<Neighbour>,
    kicked: Vec<Neighbour>,
    drifted: Vec<Particle>,
}

impl CpuWater {
    pub fn new(tank: Arc<Tank>, threads: Threads, state: &State, params: &Params) -> Self {
        let (constants, particles) = (tank.constants(params), state::particles(state).to_vec());
        let count = particles.len();
        let mut sorted = vec![Neighbour::default(); count];
        sorted.extend(tank.obstacles.fixed_particles());
        Self {
            tank,
            constants,
            threads,
            arch: Arch::new(),
            clockwork: Clockwork::of(state),
            forcing: Forcing::default(),
            sort: CellSort::new(constants.grid, count),
            clusters: (0..count.div_ceil(PARTICLES_PER_CHUNK)).map(|_| Clusters::default()).collect(),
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

    /// Sort; force and kick; density from the new velocities, and drift. Density from the old ones explodes.
    fn step(&mut self, task: &Task) -> Result<(), Cancelled> {
        task.check()?;
        let Clockwork { step, ticks, phase, peaks } = self.clockwork;
        let step_ticks = self.constants.step_ticks(peaks);
        let dt = state::seconds(step_ticks.into()) as f32;
        self.forcing = Forcing::at(phase, &self.constants);
        pass("sort", || self.sort_by_cell());
        pass("lining", || self.compress_lining());
        let peaks = pass("force", || self.kick(dt, task))?;
        pass("density", || self.drift(dt, task))?;
        std::mem::swap(&mut self.particles, &mut self.drifted);
        let phase = self.constants.motion.advance(phase, step_ticks);
        self.clockwork = Clockwork { step: step + 1, ticks: ticks + u64::from(step_ticks), phase, peaks };
        Ok(())
    }

    fn sort_by_cell(&mut self) {
        let locate = |particle: &Particle| (particle.position, particle.id);
        let convert = |&Particle { position, compression, velocity, .. }: &Particle| Neighbour {
            position,
            compression,
            velocity,
            derived: pairs::relative_volume(compression),
        };
        self.sort.sort(self.threads, &self.particles, locate, &mut self.sorted[..self.particles.len()], convert);
    }

    fn compress_lining(&mut self) {
        let (water, lining) = self.sorted.split_at_mut(self.particles.len());
        self.threads.each(lining.chunks_mut(PARTICLES_PER_CHUNK), |lining| {
            for fixed in lining {
                fixed.compression = pairs::extrapolated_compression(
                    &self.constants,
                    self.forcing.lapse,
                    &self.sort,
                    water,
                    fixed.position,
                );
            }
        });
    }

    fn kick(&mut self, dt: f32, task: &Task) -> Result<Peaks, Cancelled> {
        let pass = Pass {
            constants: &self.constants,
            forcing: &self.forcing,
            obstacles: &self.tank.obstacles,
            sort: &self.sort,
            input: &self.sorted,
            dt,
        };
        let chunks =
            self.kicked[..self.particles.len()].chunks_mut(PARTICLES_PER_CHUNK).zip(&mut self.clusters).enumerate();
        let peaks = self.threads.map(chunks, |(chunk, (output, clusters))| {
            task.check()?;
            Ok(self.arch.dispatch(Kick { pass, first: chunk * PARTICLES_PER_CHUNK, clusters, output }))
        });
        peaks.into_iter().try_fold(Peaks::default(), |all, chunk| Ok(all.max(chunk?)))
    }

    fn drift(&mut self, dt: f32, task: &Task) -> Result<(), Cancelled> {
        let pass = Pass {
            constants: &self.constants,
            forcing: &self.forcing,
            obstacles: &self.tank.obstacles,
            sort: &self.sort,
            input: &self.kicked,
            dt,
        };
        let chunks = self.drifted.chunks_mut(PARTICLES_PER_CHUNK).zip(&self.clusters).enumerate();
        let results = self.threads.map(chunks, |(chunk, (output, clusters))| {
            task.check()?;
            self.arch.dispatch(Drift { pass, first: chunk * PARTICLES_PER_CHUNK, clusters, output });
            Ok(())
        });
        results.into_iter().collect()
    }
}

/// What every chunk of a pass reads.
#[derive(Clone, Copy)]
struct Pass<'a> {
    constants: &'a Constants,
    forcing: &'a Forcing,
    obstacles: &'a Obstacles,
    sort: &'a CellSort,
    input: &'a [Neighbour],
    dt: f32,
}

/// Lists the neighbours of the chunk that starts at `first`, and gives its particles their new velocities.
struct Kick<'a> {
    pass: Pass<'a>,
    first: usize,
    clusters: &'a mut Clusters,
    output: &'a mut [Neighbour],
}

impl WithSimd for Kick<'_> {
    type Output = Peaks;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Peaks {
        let Self { pass: Pass { constants, forcing, obstacles, sort, input, dt }, first, clusters, output } = self;
        let search =
            Search { constants, water: sort, lining: obstacles.lining.as_ref().map(|(_, sort)| sort), sorted: input };
        clusters.rebuild(search, first..first + output.len(), S::F32_LANES);
        let mut squared = Peaks::default();
        for cluster in &clusters.clusters {
            let [x, y, z] = pairs::accelerations(simd, constants, forcing.lapse, input, clusters, cluster);
            for (lane, index) in cluster.particles.clone().enumerate() {
                let Neighbour { position, velocity, .. } = input[index];
                let acceleration = Vec3::new(x[lane], y[lane], z[lane])
                    + forcing.acceleration(position - constants.tank / 2.0, velocity);
                let velocity = velocity + dt * acceleration;
                let derived = pairs::excess_compression(forcing.lapse, &input[index]);
                output[index - first] = Neighbour { velocity, derived, ..input[index] };
                squared = squared
                    .max(Peaks { speed: velocity.length_squared(), acceleration: acceleration.length_squared() });
            }
        }
        Peaks { speed: squared.speed.sqrt(), acceleration: squared.acceleration.sqrt() }
    }
}

/// Gives the particles of the chunk that starts at `first` their new compressions and positions.
struct Drift<'a> {
    pass: Pass<'a>,
    first: usize,
    clusters: &'a Clusters,
    output: &'a mut [Particle],
}

impl WithSimd for Drift<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { pass: Pass { constants, obstacles, sort, input, dt, .. }, first, clusters, output } = self;
        let (low, high) = (Vec3::splat(constants.wall_margin), constants.tank - constants.wall_margin);
        for cluster in &clusters.clusters {
            let rates = pairs::compression_rates(simd, constants, input, clusters, cluster);
            for (rate, index) in rates.into_iter().zip(cluster.particles.clone()) {
                let Neighbour { position, compression, velocity, .. } = input[index];
                let within_walls = |position: Vec3| position.max(low).min(high);
                let free = position + dt * velocity;
                // A wall that stops a particle takes its velocity along that axis.
                let velocity = Vec3::select(within_walls(free).cmpeq(free), velocity, Vec3::ZERO);
                let (position, velocity) =
                    obstacles.keep_out(position, within_walls(free), velocity, constants.wall_margin, within_walls);
                output[index - first] = Particle {
                    position,
                    compression: constants.floored(compression + dt * rate),
                    velocity,
                    id: sort.id_of(index),
                };
            }
        }
    }
}

impl Stepper for CpuWater {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let (mut rows, stop_tick) = (Vec::new(), state::stop_tick(batch.stop_time));
        for _ in 0..batch.steps {
            let Clockwork { ticks, peaks, .. } = self.clockwork;
            if ticks >= stop_tick || self.constants.fault(peaks).is_some() || self.step(task).is_err() {
                break;
            }
            if self.clockwork.step.is_multiple_of(self.constants.steps_per_sample.into()) {
                let sums = pass("measure", || Sums::of(&self.particles, &self.constants, &self.forcing));
                rows.push(sums.row(state::seconds(self.clockwork.ticks), &self.constants, &self.tank.instruments));
            }
        }
        Pending::ready(self.clockwork.report(&self.constants, rows))
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.constants = self.tank.constants(params),
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let paddle = Paddle::new(action, &self.constants);
                self.particles
                    .iter_mut()
                    .for_each(|particle| particle.velocity = paddle.moved(particle.position, particle.velocity));
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.tank.pack(self.clockwork, self.particles.iter().copied()))
    }

    fn frame(&mut self) -> Frame {
        let positions: Vec<[f32; 4]> =
            self.particles.iter().map(|particle| particle.position.extend(0.0).into()).collect();
        let field = |field: usize| {
            Values::from(
                self.particles.iter().map(|particle| particle.fields(&self.constants)[field]).collect::<Vec<_>>(),
            )
        };
        self.tank.frame(
            &self.constants,
            self.clockwork.phase,
            positions.into_flattened().into(),
            std::array::from_fn(field),
        )
    }
}
