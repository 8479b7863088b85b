//! Water on the GPU. The device chooses each step's length and stops at the stop time by itself,
//! so a batch of any length is one compute pass and one small readback.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};

use super::constants::Constants;
use super::measure::{self, FRONT_BINS, STEPS_PER_SAMPLE};
use super::setup::Tank;
use super::state::{self, Particle, Peaks};
use crate::gpu::Bind::{Read as Input, Uniform, Write as Output};
use crate::gpu::{Gpu, Kernel, Pending, Read, Scan, Work};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

/// Slots in the ring of samples, which bounds a batch.
const SAMPLE_SLOTS: usize = 64;
/// The most workgroups that share the summing of the energy.
const MEASURE_GROUPS: usize = 512;
const PARTICLES_PER_MEASURE_GROUP: usize = 1024;

/// The device's record of time. 64-bit counts are split into their low and high words.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Clock {
    step: UVec2,
    ticks: UVec2,
    dt: f32,
    /// Zero once the stop time is reached or the water has blown up; every pass then does nothing.
    running: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sample {
    step: UVec2,
    ticks: UVec2,
    specific_energy: f32,
    front_bin: u32,
}

fn split(count: u64) -> UVec2 {
    UVec2::new(count as u32, (count >> 32) as u32)
}

fn join(words: UVec2) -> u64 {
    u64::from(words.y) << 32 | u64::from(words.x)
}

/// The first value of words read back.
fn first<T: Pod>(words: &[u32]) -> T {
    bytemuck::cast_slice(words)[0]
}

struct Buffers {
    constants: wgpu::Buffer,
    stop_tick: wgpu::Buffer,
    clock: wgpu::Buffer,
    peaks: wgpu::Buffer,
    /// Position and compression. The renderer draws from this.
    places: wgpu::Buffer,
    /// Velocity and id.
    motions: wgpu::Buffer,
    samples: wgpu::Buffer,
    fields: [wgpu::Buffer; 3],
}

/// One kernel for each file in `shaders/water/`, in the order of a step.
struct Kernels {
    tick: Kernel,
    count: Kernel,
    scan: Scan,
    place: Kernel,
    reorder: Kernel,
    force: Kernel,
    density: Kernel,
    measure: Kernel,
    sample: Kernel,
    fields: Kernel,
}

impl Kernels {
    fn new(gpu: &Gpu, constants: &Constants, buffers: &Buffers) -> Result<Self> {
        let (count, cells) = (constants.count as usize, Scan::padded(constants.grid.cell_count() + 1));
        let [counts, starts] = ["cell counts", "cell starts"].map(|label| gpu.zeroed::<u32>(label, cells));
        let order = gpu.zeroed::<UVec2>("order", count);
        let [sorted_places, sorted_motions, kicked] =
            ["sorted places", "sorted motions", "kicked motions"].map(|label| gpu.zeroed::<Vec4>(label, count));
        let histogram = gpu.zeroed::<u32>("front histogram", FRONT_BINS);
        let energies = gpu.zeroed::<f32>("energies", MEASURE_GROUPS);

        let Buffers { stop_tick, clock, peaks, places, motions, samples, fields: [speed, pressure, density], .. } =
            buffers;
        let pass =
            |path, binds: &[_]| gpu.kernel(path, &[&[Uniform(&buffers.constants), Uniform(clock)], binds].concat());
        Ok(Self {
            tick: gpu.kernel(
                "water/tick.wgsl",
                &[Uniform(&buffers.constants), Uniform(stop_tick), Output(clock), Output(peaks)],
            )?,
            count: pass("water/count.wgsl", &[Input(places), Output(&counts)])?,
            scan: Scan::new(gpu, &counts, &starts)?,
            place: pass(
                "water/place.wgsl",
                &[Input(places), Input(motions), Input(&starts), Output(&counts), Output(&order)],
            )?,
            reorder: pass(
                "water/reorder.wgsl",
                &[
                    Input(places),
                    Input(motions),
                    Input(&starts),
                    Input(&order),
                    Output(&sorted_places),
                    Output(&sorted_motions),
                ],
            )?,
            force: pass(
                "water/force.wgsl",
                &[Input(&starts), Input(&sorted_places), Input(&sorted_motions), Output(&kicked), Output(peaks)],
            )?,
            density: pass(
                "water/density.wgsl",
                &[Input(&starts), Input(&sorted_places), Input(&kicked), Output(places), Output(motions)],
            )?,
            measure: pass(
                "water/measure.wgsl",
                &[Input(places), Input(motions), Output(&histogram), Output(&energies)],
            )?,
            sample: pass("water/sample.wgsl", &[Input(&energies), Output(&histogram), Output(samples)])?,
            fields: pass(
                "water/fields.wgsl",
                &[Input(places), Input(motions), Output(speed), Output(pressure), Output(density)],
            )?,
        })
    }

    fn step(&self, work: &mut Work, particles: usize) {
        work.groups(&self.tick, 1);
        work.each(&self.count, particles);
        self.scan.encode(work);
        work.each(&self.place, particles);
        work.each(&self.reorder, particles);
        work.each(&self.force, particles);
        work.each(&self.density, particles);
    }
}

pub struct GpuWater {
    gpu: Gpu,
    tank: Arc<Tank>,
    constants: Constants,
    buffers: Buffers,
    kernels: Kernels,
}

impl GpuWater {
    pub fn new(tank: Arc<Tank>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let constants = Constants::new(&tank.lattice, params);
        let halves: &[[[u32; 4]; 2]] = bytemuck::cast_slice(state::particles(state));
        let half =
            |label, half: usize| gpu.upload(label, &halves.iter().map(|particle| particle[half]).collect::<Vec<_>>());
        let clock = Clock { step: split(state.step), ticks: split(state::ticks(state)), dt: 0.0, running: 0 };
        let buffers = Buffers {
            constants: gpu.upload("water constants", &[constants])?,
            stop_tick: gpu.zeroed::<UVec2>("stop tick", 1),
            clock: gpu.upload("clock", &[clock])?,
            peaks: gpu.upload("peaks", &[state::peaks(state)])?,
            places: half("places", 0)?,
            motions: half("motions", 1)?,
            samples: gpu.zeroed::<Sample>("samples", SAMPLE_SLOTS),
            fields: ["speed", "pressure", "density"].map(|label| gpu.zeroed::<f32>(label, halves.len())),
        };
        let kernels = Kernels::new(gpu, &constants, &buffers)?;
        Ok(Self { gpu: gpu.clone(), tank, constants, buffers, kernels })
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
            self.kernels.step(&mut work, self.count());
            if step.is_multiple_of(STEPS_PER_SAMPLE) {
                work.groups(
                    &self.kernels.measure,
                    MEASURE_GROUPS.min(self.count().div_ceil(PARTICLES_PER_MEASURE_GROUP)),
                );
                work.groups(&self.kernels.sample, 1);
            }
        }

        let (constants, lattice, first_step) = (self.constants, self.tank.lattice, batch.first_step);
        let reads =
            [Read::of::<Clock>(clock, 1), Read::of::<Peaks>(peaks, 1), Read::of::<Sample>(samples, SAMPLE_SLOTS)];
        work.submit_and_read(reads, move |[clock, peaks, samples]| {
            let clock: Clock = first(&clock);
            let mut samples: Vec<Sample> = bytemuck::pod_collect_to_vec(&samples);
            samples.retain(|sample| join(sample.step) > first_step);
            samples.sort_unstable_by_key(|sample| join(sample.step));
            let row = |sample: &Sample| {
                let time = state::seconds(join(sample.ticks));
                measure::row(&lattice, time, sample.front_bin as usize, sample.specific_energy.into())
            };
            Report {
                step: join(clock.step),
                time: state::seconds(join(clock.ticks)),
                rows: samples.iter().map(row).collect(),
                events: Vec::new(),
                fault: constants.fault(first(&peaks)),
            }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.constants = Constants::new(&self.tank.lattice, params);
            self.gpu.write(&self.buffers.constants, &[self.constants]);
        }
    }

    fn state(&mut self) -> Pending<State> {
        let Buffers { clock, peaks, places, motions, .. } = &self.buffers;
        let [places, motions] = [places, motions].map(|buffer| Read::of::<Vec4>(buffer, self.count()));
        let reads = [Read::of::<Clock>(clock, 1), Read::of::<Peaks>(peaks, 1), places, motions];
        self.gpu.work("water state").submit_and_read(reads, |[clock, peaks, places, motions]| {
            let clock: Clock = first(&clock);
            let halves = places.as_chunks::<4>().0.iter().zip(motions.as_chunks::<4>().0);
            let particles = halves.map(|(&place, &motion)| bytemuck::cast::<_, Particle>([place, motion]));
            state::pack(join(clock.step), join(clock.ticks), particles, first(&peaks))
        })
    }

    fn frame(&mut self) -> Frame {
        let mut work = self.gpu.work("water fields");
        work.each(&self.kernels.fields, self.count());
        work.submit();
        self.tank.frame(Values::Device(self.buffers.places.clone()), self.buffers.fields.clone().map(Values::Device))
    }

    fn largest_batch(&self, _: bool) -> u64 {
        SAMPLE_SLOTS as u64 * STEPS_PER_SAMPLE
    }
}

#[cfg(test)]
mod tests {
    use super::super::constants::{ACOUSTIC_LIMIT, FORCE_LIMIT, REST_DENSITY, TICKS_PER_SECOND};
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layouts_and_constants() {
        assert_layout!("water/types.wgsl", Clock { step, ticks, dt, running });
        assert_layout!("water/types.wgsl", Sample { step, ticks, specific_energy, front_bin });
        assert_layout!("water/tick.wgsl", Peaks { speed, acceleration });
        assert_layout!(
            "water/types.wgsl",
            Constants {
                grid,
                tank,
                count,
                gravity,
                sound_speed,
                lapse,
                smoothing_length,
                inverse_support,
                softening,
                viscosity,
                diffusion,
                gradient_scale,
                wall_margin,
                floor_layer,
                front_rank,
            }
        );
        for (file, name, value) in [
            ("water/tick.wgsl", "ACOUSTIC_LIMIT", ACOUSTIC_LIMIT.into()),
            ("water/tick.wgsl", "FORCE_LIMIT", FORCE_LIMIT.into()),
            ("water/tick.wgsl", "TICKS_PER_SECOND", TICKS_PER_SECOND),
            ("water/fields.wgsl", "REST_DENSITY", REST_DENSITY.into()),
            ("water/types.wgsl", "FRONT_BINS", FRONT_BINS as f64),
            ("water/sample.wgsl", "SAMPLE_SLOTS", SAMPLE_SLOTS as f64),
            ("water/sample.wgsl", "STEPS_PER_SAMPLE", STEPS_PER_SAMPLE as f64),
        ] {
            assert_eq!(constant(file, name), value, "{name}");
        }
    }
}
