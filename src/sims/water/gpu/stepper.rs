//! The GPU's stepper. The device chooses each step's length and stops at the stop time by itself,
//! so a batch of any length is one compute pass and one small readback.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use bytemuck::pod_collect_to_vec;
use glam::{UVec4, Vec3, Vec4};

use super::buffers::Buffers;
use super::device_clock::DeviceClock;
use super::kernels::Kernels;
use super::samples::{SAMPLE_SLOTS, ring_len, rows_after};
use crate::error::lock;
use crate::gpu::{Gpu, Pending, Read, first, split};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};
use crate::sims::water::bodies::{BodyState, StoppedMomentum};
use crate::sims::water::clock::{self, Clock, StepMaxima};
use crate::sims::water::constants::Constants;
use crate::sims::water::inlets::LAYERS;
use crate::sims::water::particle::Particle;
use crate::sims::water::scenery::Moment;
use crate::sims::water::state::{self, BodyStates};
use crate::sims::water::tank::Tank;
use crate::sims::water::tools::{GRAB, Touch};

/// What the host knows of the device's state as of the last report. That is recent enough to draw by.
struct Latest {
    clock: Clock,
    particle_count: usize,
    bodies: Vec<BodyState>,
}

impl Latest {
    /// Decodes the words of [`GpuWater::reads_of_latest`].
    fn new([clock, maxima, count, bodies]: [Vec<u32>; 4]) -> Self {
        Self {
            clock: first::<DeviceClock>(&clock).to_clock(first(&maxima)),
            particle_count: count[0] as usize,
            bodies: pod_collect_to_vec(&bodies),
        }
    }
}

pub struct GpuWater {
    gpu: Gpu,
    tank: Arc<Tank>,
    constants: Constants,
    buffers: Buffers,
    kernels: Kernels,
    /// Whether the first neighbour lists have been asked for.
    has_started: bool,
    /// The last step that has been submitted.
    last_step: u64,
    latest: Arc<Mutex<Latest>>,
}

impl GpuWater {
    pub fn new(tank: Arc<Tank>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let constants = tank.constants(params);
        let buffers = Buffers::new(gpu, &tank, &constants, state)?;
        let latest = Latest {
            clock: state::clock(state),
            particle_count: state::particles(state).len(),
            bodies: state::bodies(state).states,
        };
        Ok(Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, &tank, &buffers)?,
            tank,
            constants,
            buffers,
            has_started: false,
            last_step: state.step,
            latest: Arc::new(Mutex::new(latest)),
        })
    }

    /// An upper bound on the slots that the water takes in any step that has been submitted.
    fn water_slots(&self) -> usize {
        let latest = lock(&self.latest);
        let constants = &self.constants;
        let seconds = self.last_step.saturating_sub(latest.clock.step) as f64 * f64::from(constants.step_bound());
        let inflow: f64 = constants.inlets().iter().map(|inlet| inlet.particles_per_second()).sum();
        // A buffer's worth may have been due already, and each release needs slots for one more.
        let spare = 2 * LAYERS * constants.inlet_sites;
        (latest.particle_count + (seconds * inflow) as usize + spare as usize).min(constants.capacity as usize)
    }

    /// Submits the first lists, which must come before anything else touches the particles.
    fn start(&mut self) {
        if !self.has_started {
            let mut work = self.gpu.work("water lists");
            self.kernels.start(&mut work, self.water_slots());
            work.submit();
            self.has_started = true;
        }
    }

    fn reads_of_latest(&self) -> [Read<'_>; 4] {
        let cell_count = self.constants.grid.cell_count();
        [
            Read::of::<DeviceClock>(&self.buffers.clock, 1),
            Read::of::<StepMaxima>(&self.buffers.maxima, 1),
            Read::part::<u32>(&self.buffers.cell_starts, cell_count..cell_count + 1),
            Read::of::<BodyState>(&self.buffers.bodies.states, self.constants.body_count as usize),
        ]
    }
}

/// The first three words of each vector of four.
fn points(words: &[u32]) -> Vec<Vec3> {
    words.as_chunks::<4>().0.iter().map(|&[x, y, z, _]| bytemuck::cast([x, y, z])).collect()
}

impl Stepper for GpuWater {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        self.start();
        self.last_step = self.last_step.max(batch.first_step + batch.steps);
        let water_slots = self.water_slots();

        self.gpu.write(&self.buffers.stop_tick, &[split(clock::stop_tick(batch.stop_time))]);
        let mut work = self.gpu.work("water steps");
        for step in batch.first_step + 1..=batch.first_step + batch.steps {
            self.kernels.step(&mut work, step, water_slots);
            if step.is_multiple_of(self.constants.steps_per_sample.into()) {
                self.kernels.take_sample(&mut work);
            }
        }

        let constants = self.constants;
        let first_step = batch.first_step;
        let shared = Arc::clone(&self.latest);
        let tank = Arc::clone(&self.tank);
        let [clock, maxima, count, bodies] = self.reads_of_latest();
        let ring = Read::of::<UVec4>(&self.buffers.samples, ring_len(&constants));
        work.submit_and_read([ring, clock, maxima, count, bodies], move |[ring, latest @ ..]| {
            let latest = Latest::new(latest);
            let rows = rows_after(first_step, &ring, &tank.columns, &constants);
            let report = tank.report(&constants, &latest.clock, latest.particle_count, rows);
            *lock(&shared) = latest;
            report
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
                self.start();
                self.gpu.write(&self.buffers.touch, &[Touch::new(action, &self.constants)]);
                if action.tool != GRAB {
                    self.gpu.run_each(&self.kernels.apply_paddle, self.water_slots());
                } else if let Some(grab) = self.kernels.grab() {
                    self.gpu.run_each(grab, 1);
                }
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let tank = Arc::clone(&self.tank);
        let buffers = &self.buffers;
        let slots = self.water_slots();
        let first_boundary = self.constants.capacity as usize;
        let [clock, maxima, count, bodies] = self.reads_of_latest();
        let reads = [
            Read::of::<Vec4>(&buffers.positions, slots),
            Read::of::<Vec4>(&buffers.velocities, slots),
            Read::of::<Vec4>(&buffers.anchors, slots),
            Read::part::<Vec4>(
                &buffers.anchors,
                first_boundary..first_boundary + self.constants.boundary_count as usize,
            ),
            Read::of::<StoppedMomentum>(&buffers.bodies.stopped, self.constants.body_count as usize),
            clock,
            maxima,
            count,
            bodies,
        ];
        let decode = move |[positions, velocities, anchors, boundary_anchors, stopped, latest @ ..]: [Vec<u32>; 9]| {
            let Latest { clock, particle_count, bodies } = Latest::new(latest);
            let halves = positions.as_chunks::<4>().0.iter().zip(velocities.as_chunks::<4>().0).take(particle_count);
            let particles: Vec<Particle> =
                halves.map(|(&position, &velocity)| bytemuck::cast([position, velocity])).collect();
            drop((positions, velocities));

            let bodies = BodyStates {
                states: bodies,
                stopped: pod_collect_to_vec(&stopped),
                anchors: points(&boundary_anchors),
            };
            tank.pack(clock, &particles, &points(&anchors), &bodies)
        };
        self.gpu.work("water state").submit_and_read(reads, decode)
    }

    fn frame(&mut self) -> Frame {
        self.start();
        let water_slots = self.water_slots();
        let mut work = self.gpu.work("water fields");
        self.kernels.prepare_frame(&mut work, water_slots);
        work.submit();

        let mut skin_pressures = Vec::new();
        let mut first_vertex = 0;
        for skin in &self.tank.scenery.skins {
            skin_pressures.push((Values::Device(self.buffers.bodies.skin_pressures.clone()), first_vertex));
            first_vertex += skin.vertices.len();
        }

        let latest = lock(&self.latest);
        let moment = Moment {
            constants: &self.constants,
            phase: latest.clock.phase,
            piston_x: self.constants.walls_at(&latest.clock).low.x,
            bodies: &latest.bodies,
            time: clock::ticks_to_seconds(latest.clock.ticks),
            positions: Values::Device(self.buffers.positions.clone()),
            velocities: Values::Device(self.buffers.velocities.clone()),
            particle_count: water_slots,
            fields: self.buffers.fields.clone().map(Values::Device),
            skin_pressures,
        };
        self.tank.scenery.frame(self.tank.bodies(), moment)
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        SAMPLE_SLOTS as u64 * u64::from(self.constants.steps_per_sample)
    }
}
