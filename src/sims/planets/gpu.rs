//! The GPU backend. The device builds and walks the tree, chooses each step's length and stops at the stop time by
//! itself, so a batch is one compute pass and one small readback.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use glam::Vec3;

use super::clock::{self, Clock};
use super::constants::Constants;
use super::kernels::{Buffers, Kernels, SAMPLE_SLOTS, Sample};
use super::particle::Particle;
use super::state::{self, PlanetState};
use super::system::System;
use super::tools::{Brush, THROW};
use crate::gpu::{Gpu, Pending, Read, first, join, split};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

pub struct GpuStepper {
    gpu: Gpu,
    system: Arc<System>,
    constants: Constants,
    buffers: Buffers,
    kernels: Kernels,
    /// Where the main body was at the end of the last batch, which is where the cut-away is drawn.
    body_centre: Arc<Mutex<Vec3>>,
}

impl GpuStepper {
    pub fn new(system: Arc<System>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let constants = system.constants(params, PlanetState::of(state).particles().len());
        let buffers = Buffers::new(gpu, &constants, state, system.projectile_size())?;
        let kernels = Kernels::new(gpu, &constants, system.method, &buffers)?;
        let body_centre = Arc::new(Mutex::new(PlanetState::of(state).clock().body_centre));
        Ok(Self { gpu: gpu.clone(), system, constants, buffers, kernels, body_centre })
    }

    fn count(&self) -> usize {
        self.constants.count as usize
    }

    fn set_constants(&mut self, constants: Constants) {
        self.constants = constants;
        self.gpu.write(&self.buffers.constants, &[constants]);
    }
}

impl Stepper for GpuStepper {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let units = self.system.units;
        let particle_mass = self.constants.particle_mass;
        let first_step = batch.first_step;
        let body_centre = Arc::clone(&self.body_centre);

        self.gpu.write(&self.buffers.stop_tick, &[split(clock::stop_tick(batch.stop_time, units))]);
        let mut work = self.gpu.work("planet steps");
        for _ in 0..batch.steps {
            self.kernels.encode_step(&mut work, &self.constants);
        }

        let reads =
            [Read::of::<Clock>(&self.buffers.clock, 1), Read::of::<Sample>(&self.buffers.samples, SAMPLE_SLOTS)];
        work.submit_and_read(reads, move |[clock, samples]| {
            let clock: Clock = first(&clock);
            *body_centre.lock().unwrap_or_else(PoisonError::into_inner) = clock.body_centre;
            let samples: Vec<Sample> = bytemuck::pod_collect_to_vec(&samples);
            let taken = (first_step + 1..=join(clock.step)).map(|step| samples[step as usize % SAMPLE_SLOTS]);
            let rows = taken.map(|sample| sample.sums.series_row(sample.clock.time(units), particle_mass, units));
            clock.report(units, rows.collect())
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.set_constants(self.system.constants(params, self.count())),
            Edit::Action(action) if action.tool == THROW => {
                let thrown = self.system.projectile_particles(action, &self.constants);
                if !thrown.is_empty() {
                    self.gpu.write(&self.buffers.projectile, &thrown);
                    self.set_constants(Constants { count: (self.count() + thrown.len()) as u32, ..self.constants });
                    self.gpu.run_each(&self.kernels.throw, self.count());
                }
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                self.gpu.write(&self.buffers.brush, &[Brush::new(action, &self.constants, self.system.units)]);
                self.gpu.run_each(&self.kernels.brush, self.count());
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let capacity = self.constants.capacity;
        let units = self.system.units;
        let reads =
            [Read::of::<Clock>(&self.buffers.clock, 1), Read::of::<Particle>(&self.buffers.particles, self.count())];
        self.gpu.work("planet state").submit_and_read(reads, move |[clock, particles]| {
            state::pack(first(&clock), bytemuck::cast_slice(&particles), capacity, units)
        })
    }

    fn frame(&mut self) -> Frame {
        self.gpu.run_each(&self.kernels.fields, self.count());
        let Buffers { drawn_points, fields, .. } = &self.buffers;
        let positions = Values::Device(drawn_points.clone());
        let body_centre = *self.body_centre.lock().unwrap_or_else(PoisonError::into_inner);
        self.system.frame(&self.constants, body_centre, positions, fields.clone().map(Values::Device))
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        SAMPLE_SLOTS as u64
    }
}
