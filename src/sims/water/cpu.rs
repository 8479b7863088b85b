//! Water on the CPU. Serial and parallel run the same chunks, so they give the same bits.

use std::sync::Arc;

use glam::Vec3;
use pulp::{Arch, Simd, WithSimd};

use super::clusters::{Clusters, Neighbour};
use super::constants::Constants;
use super::setup::Tank;
use super::state::{self, Particle, Peaks};
use super::{measure, pairs};
use crate::gpu::Pending;
use crate::model::{Batch, Cancelled, Edit, Frame, Params, Report, State, Stepper, Task, Values};
use crate::numerics::Threads;
use crate::numerics::cell_sort::CellSort;

const PARTICLES_PER_CHUNK: usize = 256;

pub struct CpuWater {
    tank: Arc<Tank>,
    constants: Constants,
    threads: Threads,
    arch: Arch,
    step: u64,
    ticks: u64,
    peaks: Peaks,
    /// The last whole step. Nothing writes to it until the next step is whole too.
    particles: Vec<Particle>,
    sort: CellSort,
    clusters: Vec<Clusters>,
    sorted: Vec<Neighbour>,
    kicked: Vec<Neighbour>,
    drifted: Vec<Particle>,
}

impl CpuWater {
    pub fn new(tank: Arc<Tank>, threads: Threads, state: &State, params: &Params) -> Self {
        let constants = Constants::new(&tank.lattice, params);
        let particles = state::particles(state).to_vec();
        let count = particles.len();
        Self {
            tank,
            constants,
            threads,
            arch: Arch::new(),
            step: state.step,
            ticks: state::ticks(state),
            peaks: state::peaks(state),
            sort: CellSort::new(constants.grid, count),
            clusters: (0..count.div_ceil(PARTICLES_PER_CHUNK)).map(|_| Clusters::default()).collect(),
            sorted: vec![Neighbour::default(); count],
            kicked: vec![Neighbour::default(); count],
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
        let ticks = self.constants.step_ticks(self.peaks).into();
        let dt = state::seconds(ticks) as f32;
        self.sort_by_cell();
        let peaks = self.kick(dt, task)?;
        self.drift(dt, task)?;
        std::mem::swap(&mut self.particles, &mut self.drifted);
        (self.step, self.ticks, self.peaks) = (self.step + 1, self.ticks + ticks, peaks);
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
        self.sort.sort(self.threads, &self.particles, locate, &mut self.sorted, convert);
    }

    fn kick(&mut self, dt: f32, task: &Task) -> Result<Peaks, Cancelled> {
        let pass = Pass { constants: &self.constants, sort: &self.sort, input: &self.sorted, dt };
        let chunks = self.kicked.chunks_mut(PARTICLES_PER_CHUNK).zip(&mut self.clusters).enumerate();
        let peaks = self.threads.map(chunks, |(chunk, (output, clusters))| {
            task.check()?;
            Ok(self.arch.dispatch(Kick { pass, first: chunk * PARTICLES_PER_CHUNK, clusters, output }))
        });
        peaks.into_iter().try_fold(Peaks::default(), |all, chunk| Ok(all.max(chunk?)))
    }

    fn drift(&mut self, dt: f32, task: &Task) -> Result<(), Cancelled> {
        let pass = Pass { constants: &self.constants, sort: &self.sort, input: &self.kicked, dt };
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
        let Self { pass: Pass { constants, sort, input, dt }, first, clusters, output } = self;
        clusters.rebuild(sort, input, first..first + output.len(), S::F32_LANES, constants.tank);
        let mut squared = Peaks::default();
        for cluster in &clusters.clusters {
            let [x, y, z] = pairs::accelerations(simd, constants, input, clusters, cluster);
            for (lane, index) in cluster.particles.clone().enumerate() {
                let acceleration = Vec3::new(x[lane], y[lane], z[lane]);
                let velocity = input[index].velocity + dt * acceleration;
                let derived = pairs::excess_compression(constants, &input[index]);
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
        let Self { pass: Pass { constants, sort, input, dt }, first, clusters, output } = self;
        let (low, high) = (Vec3::splat(constants.wall_margin), constants.tank - constants.wall_margin);
        for cluster in &clusters.clusters {
            let rates = pairs::compression_rates(simd, constants, input, clusters, cluster);
            for (rate, index) in rates.into_iter().zip(cluster.particles.clone()) {
                let Neighbour { position, compression, velocity, .. } = input[index];
                let free = position + dt * velocity;
                let position = free.max(low).min(high);
                output[index - first] = Particle {
                    position,
                    compression: compression + dt * rate,
                    // A wall that stops a particle takes its velocity along that axis.
                    velocity: Vec3::select(position.cmpeq(free), velocity, Vec3::ZERO),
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
            if self.ticks >= stop_tick || self.constants.fault(self.peaks).is_some() || self.step(task).is_err() {
                break;
            }
            if self.step.is_multiple_of(measure::STEPS_PER_SAMPLE) {
                rows.push(measure::sample(
                    &self.tank.lattice,
                    &self.constants,
                    state::seconds(self.ticks),
                    &self.particles,
                ));
            }
        }
        let (time, fault) = (state::seconds(self.ticks), self.constants.fault(self.peaks));
        Pending::ready(Report { step: self.step, time, rows, events: Vec::new(), fault })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.constants = Constants::new(&self.tank.lattice, params);
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(state::pack(self.step, self.ticks, self.particles.iter().copied(), self.peaks))
    }

    fn frame(&mut self) -> Frame {
        let positions: Vec<[f32; 4]> =
            self.particles.iter().map(|particle| particle.position.extend(0.0).into()).collect();
        let field = |field: usize| {
            Values::from(
                self.particles.iter().map(|particle| particle.fields(&self.constants)[field]).collect::<Vec<_>>(),
            )
        };
        self.tank.frame(positions.into_flattened().into(), std::array::from_fn(field))
    }
}
