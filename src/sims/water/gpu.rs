//! Water on the GPU. The device chooses each step's length and stops at the stop time by itself,
//! so a batch of any length is one compute pass and one small readback.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;

use glam::Vec4;

use super::constants::Constants;
use super::kernels::{Buffers, Clock, Kernels, SAMPLE_SLOTS, Sample};
use super::paddle::Paddle;
use super::setup::Tank;
use super::state::{self, Clockwork, Particle, Peaks};
use crate::gpu::{Gpu, Pending, Read, first, join, split};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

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
        Ok(Self {
            gpu: gpu.clone(),
            tank,
            constants,
            buffers,
            kernels,
            phase: Arc::new(Clockwork::of(state).phase.into()),
        })
    }

    fn count(&self) -> usize {
        self.constants.count as usize
    }
}

impl Stepper for GpuWater {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let Buffers { stop_tick, clock, peaks, samples, .. } = &self.buffers;
        self.gpu.write(stop_tick, &[split(state::stop_tick(batch.stop_time))]);
        let mut work = self.gpu.work("water steps");
        for step in batch.first_step + 1..=batch.first_step + batch.steps {
            self.kernels.step(&mut work);
            if step.is_multiple_of(self.constants.steps_per_sample.into()) {
                self.kernels.take_sample(&mut work);
            }
        }

        let (constants, phase, first_step) = (self.constants, Arc::clone(&self.phase), batch.first_step);
        let tank = Arc::clone(&self.tank);
        let reads =
            [Read::of::<Clock>(clock, 1), Read::of::<Peaks>(peaks, 1), Read::of::<Sample>(samples, SAMPLE_SLOTS)];
        work.submit_and_read(reads, move |[clock, peaks, samples]| {
            let clockwork = first::<Clock>(&clock).clockwork(first(&peaks));
            phase.store(clockwork.phase, Ordering::Relaxed);
            let mut samples: Vec<Sample> = bytemuck::pod_collect_to_vec(&samples);
            samples.retain(|sample| join(sample.step) > first_step);
            samples.sort_unstable_by_key(|sample| join(sample.step));
            let rows = samples
                .iter()
                .map(|sample| sample.sums.row(state::seconds(join(sample.ticks)), &constants, &tank.instruments));
            clockwork.report(&constants, rows.collect())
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
                self.gpu.run_each(&self.kernels.paddle, self.count());
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let (tank, Buffers { clock, peaks, places, motions, .. }) = (Arc::clone(&self.tank), &self.buffers);
        let [places, motions] = [places, motions].map(|buffer| Read::of::<Vec4>(buffer, self.count()));
        let reads = [Read::of::<Clock>(clock, 1), Read::of::<Peaks>(peaks, 1), places, motions];
        self.gpu.work("water state").submit_and_read(reads, move |[clock, peaks, places, motions]| {
            let halves = places.as_chunks::<4>().0.iter().zip(motions.as_chunks::<4>().0);
            let particles = halves.map(|(&place, &motion)| bytemuck::cast::<_, Particle>([place, motion]));
            tank.pack(first::<Clock>(&clock).clockwork(first(&peaks)), particles)
        })
    }

    fn frame(&mut self) -> Frame {
        self.gpu.run_each(&self.kernels.fields, self.count());
        let (positions, fields) =
            (Values::Device(self.buffers.places.clone()), self.buffers.fields.clone().map(Values::Device));
        self.tank.frame(&self.constants, self.phase.load(Ordering::Relaxed), positions, fields)
    }

    fn largest_batch(&self, _: bool) -> u64 {
        SAMPLE_SLOTS as u64 * u64::from(self.constants.steps_per_sample)
    }
}
