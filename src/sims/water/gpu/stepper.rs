//! The GPU's stepper. The device chooses each step's length and stops at the stop time by itself,
//! so a batch of any length is one compute pass and one small readback.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use glam::Vec4;

use super::buffers::{Buffers, DeviceClock, SAMPLE_SLOTS, Sample};
use super::kernels::Kernels;
use crate::gpu::{Gpu, Pending, Read, first, join, split};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};
use crate::sims::water::clock::{self, StepMaxima, ticks_to_seconds};
use crate::sims::water::constants::Constants;
use crate::sims::water::paddle::Paddle;
use crate::sims::water::particle::Particle;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;

pub struct GpuWater {
    gpu: Gpu,
    tank: Arc<Tank>,
    constants: Constants,
    buffers: Buffers,
    kernels: Kernels,
    /// The phase of the tank's motion as of the last report, which is recent enough to draw the tank by.
    phase: Arc<AtomicU32>,
}

impl GpuWater {
    pub fn new(tank: Arc<Tank>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let constants = tank.constants(params);
        let buffers = Buffers::new(gpu, &constants, state)?;
        let kernels = Kernels::new(gpu, &constants, &tank.obstacles, &buffers)?;
        let phase = Arc::new(AtomicU32::new(state::clock(state).phase));
        Ok(Self { gpu: gpu.clone(), tank, constants, buffers, kernels, phase })
    }

    fn particle_count(&self) -> usize {
        self.constants.particle_count as usize
    }
}

impl Stepper for GpuWater {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        self.gpu.write(&self.buffers.stop_tick, &[split(clock::stop_tick(batch.stop_time))]);
        let mut work = self.gpu.work("water steps");
        for step in batch.first_step + 1..=batch.first_step + batch.steps {
            self.kernels.step(&mut work);
            if step.is_multiple_of(self.constants.steps_per_sample.into()) {
                self.kernels.take_sample(&mut work);
            }
        }

        let constants = self.constants;
        let first_step = batch.first_step;
        let phase = Arc::clone(&self.phase);
        let tank = Arc::clone(&self.tank);
        let reads = [
            Read::of::<DeviceClock>(&self.buffers.clock, 1),
            Read::of::<StepMaxima>(&self.buffers.maxima, 1),
            Read::of::<Sample>(&self.buffers.samples, SAMPLE_SLOTS),
        ];
        work.submit_and_read(reads, move |[clock, maxima, samples]| {
            let clock = first::<DeviceClock>(&clock).to_clock(first(&maxima));
            phase.store(clock.phase, Ordering::Relaxed);

            // The ring still holds samples of earlier batches, and may have wrapped during this one.
            let mut samples: Vec<Sample> = bytemuck::pod_collect_to_vec(&samples);
            samples.retain(|sample| join(sample.step) > first_step);
            samples.sort_unstable_by_key(|sample| join(sample.step));
            let rows = samples
                .iter()
                .map(|sample| sample.sums.row(ticks_to_seconds(join(sample.ticks)), &constants, &tank.instruments));
            constants.report(clock, rows.collect())
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => {
                self.constants = self.tank.constants(params);
                self.gpu.write(&self.buffers.constants, &[self.constants]);
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                self.gpu.write(&self.buffers.paddle, &[Paddle::new(action, &self.constants)]);
                self.gpu.run_each(&self.kernels.apply_paddle, self.particle_count());
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let tank = Arc::clone(&self.tank);
        let reads = [
            Read::of::<DeviceClock>(&self.buffers.clock, 1),
            Read::of::<StepMaxima>(&self.buffers.maxima, 1),
            Read::of::<Vec4>(&self.buffers.positions, self.particle_count()),
            Read::of::<Vec4>(&self.buffers.velocities, self.particle_count()),
        ];
        self.gpu.work("water state").submit_and_read(reads, move |[clock, maxima, positions, velocities]| {
            let halves = positions.as_chunks::<4>().0.iter().zip(velocities.as_chunks::<4>().0);
            let particles = halves.map(|(&position, &velocity)| bytemuck::cast::<_, Particle>([position, velocity]));
            tank.pack(first::<DeviceClock>(&clock).to_clock(first(&maxima)), particles)
        })
    }

    fn frame(&mut self) -> Frame {
        self.gpu.run_each(&self.kernels.compute_fields, self.particle_count());
        let positions = Values::Device(self.buffers.positions.clone());
        let fields = self.buffers.fields.clone().map(Values::Device);
        self.tank.frame(&self.constants, self.phase.load(Ordering::Relaxed), positions, fields)
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        SAMPLE_SLOTS as u64 * u64::from(self.constants.steps_per_sample)
    }
}
