//! Water's buffers on the device, and the kernels over them: one for each file in `shaders/water/`.
//!
//! The obstacles' fixed particles follow the water in the sorted arrays, and their cells follow the water's.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};

use super::constants::Constants;
use super::measure::{FRONT_BINS, MOST_PROBES, Sums};
use super::motion::Forcing;
use super::obstacles::Obstacles;
use super::paddle::Paddle;
use super::state::{self, Clockwork, Peaks};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Scan, Work, join, split};
use crate::model::State;

/// Slots in the ring of samples, which bounds a batch.
pub const SAMPLE_SLOTS: usize = 64;
/// The most workgroups that share the measuring.
const MEASURE_GROUPS: usize = 1024;
const PARTICLES_PER_MEASURE_GROUP: usize = 512;
/// The threads that work for each fixed particle.
const LINING_TEAM_SIZE: usize = 16;

/// The device's record of time. 64-bit counts are split into their low and high words.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Clock {
    pub forcing: Forcing,
    pub step: UVec2,
    pub ticks: UVec2,
    pub phase: u32,
    pub dt: f32,
    /// Zero once the stop time is reached or the water has blown up; every pass then does nothing.
    pub running: u32,
    /// Where the cells of the fixed particles begin.
    pub fixed_cells: u32,
}

impl Clock {
    pub fn clockwork(&self, peaks: Peaks) -> Clockwork {
        Clockwork { step: join(self.step), ticks: join(self.ticks), phase: self.phase, peaks }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sample {
    pub step: UVec2,
    pub ticks: UVec2,
    pub sums: Sums,
}

fn water_cells(constants: &Constants) -> usize {
    Scan::padded(constants.grid.cell_count() + 1)
}

pub fn cell_starts_needed(constants: &Constants) -> usize {
    water_cells(constants) * if constants.fixed_count > 0 { 2 } else { 1 }
}

/// The buffers that the host reads or writes.
pub struct Buffers {
    pub constants: wgpu::Buffer,
    pub stop_tick: wgpu::Buffer,
    pub paddle: wgpu::Buffer,
    pub clock: wgpu::Buffer,
    pub peaks: wgpu::Buffer,
    /// Position and compression. The renderer draws from this.
    pub places: wgpu::Buffer,
    /// Velocity and id.
    pub motions: wgpu::Buffer,
    pub samples: wgpu::Buffer,
    pub fields: [wgpu::Buffer; 3],
}

impl Buffers {
    pub fn new(gpu: &Gpu, constants: &Constants, state: &State) -> Result<Self> {
        let halves: &[[[u32; 4]; 2]] = bytemuck::cast_slice(state::particles(state));
        let half =
            |label, half: usize| gpu.upload(label, &halves.iter().map(|particle| particle[half]).collect::<Vec<_>>());
        let Clockwork { step, ticks, phase, peaks } = Clockwork::of(state);
        let clock = Clock {
            step: split(step),
            ticks: split(ticks),
            phase,
            fixed_cells: water_cells(constants) as u32,
            ..Clock::default()
        };
        Ok(Self {
            constants: gpu.upload("water constants", &[*constants])?,
            stop_tick: gpu.zeroed::<UVec2>("stop tick", 1),
            paddle: gpu.zeroed::<Paddle>("paddle", 1),
            clock: gpu.upload("clock", &[clock])?,
            peaks: gpu.upload("peaks", &[peaks])?,
            places: half("places", 0)?,
            motions: half("motions", 1)?,
            samples: gpu.zeroed::<Sample>("samples", SAMPLE_SLOTS),
            fields: ["speed", "pressure", "density"].map(|label| gpu.zeroed::<f32>(label, halves.len())),
        })
    }
}

pub struct Kernels {
    particles: usize,
    fixed_particles: usize,
    tick: Kernel,
    count: Kernel,
    scan: Scan,
    place: Kernel,
    reorder: Kernel,
    lining: Kernel,
    force: Kernel,
    density: Kernel,
    measure: Kernel,
    sample: Kernel,
    pub fields: Kernel,
    pub paddle: Kernel,
}

/// The cells' starts and the sorted places, each with the fixed particles' part filled in behind the water's.
fn sorted_arrays(gpu: &Gpu, constants: &Constants, obstacles: &Obstacles) -> Result<[wgpu::Buffer; 2]> {
    let (count, cells) = (constants.count as usize, water_cells(constants));
    let Some((fixed, sort)) = &obstacles.lining else {
        return Ok([gpu.zeroed::<u32>("cell starts", cells), gpu.zeroed::<Vec4>("sorted places", count)]);
    };
    let mut starts = vec![0; cells];
    starts.extend(sort.starts().iter().map(|start| start + constants.count));
    starts.resize(cell_starts_needed(constants), 0);
    let mut places = vec![Vec4::ZERO; count];
    places.extend(fixed.iter().map(|fixed| fixed.position.extend(0.0)));
    Ok([gpu.upload("cell starts", &starts)?, gpu.upload("sorted places", &places)?])
}

impl Kernels {
    pub fn new(gpu: &Gpu, constants: &Constants, obstacles: &Obstacles, buffers: &Buffers) -> Result<Self> {
        let (particles, fixed_particles) = (constants.count as usize, constants.fixed_count as usize);
        let [starts, sorted_places] = &sorted_arrays(gpu, constants, obstacles)?;
        let [sorted_motions, kicked] =
            &["sorted motions", "kicked motions"].map(|label| gpu.zeroed::<Vec4>(label, particles + fixed_particles));
        let counts = &gpu.zeroed::<u32>("cell counts", water_cells(constants));
        let order = &gpu.zeroed::<UVec2>("order", particles);
        let distances = &gpu.upload("obstacle distances", &obstacles.field.distances)?;
        let tallies = &gpu.zeroed::<u32>("front histogram and probes", FRONT_BINS + 2 * MOST_PROBES);
        let partials = &gpu.zeroed::<Vec4>("partial sums", MEASURE_GROUPS);

        let Buffers {
            constants,
            stop_tick,
            paddle,
            clock,
            peaks,
            places,
            motions,
            samples,
            fields: [speed, pressure, density],
        } = buffers;
        let pass = |path, binds: &[_]| gpu.kernel(path, &[&[Uniform(constants), Uniform(clock)], binds].concat());
        let over_neighbours = |path, binds: &[_]| pass(path, &[&[Input(starts), Input(sorted_places)], binds].concat());
        Ok(Self {
            particles,
            fixed_particles,
            tick: gpu
                .kernel("water/tick.wgsl", &[Uniform(constants), Uniform(stop_tick), Output(clock), Output(peaks)])?,
            count: pass("water/count.wgsl", &[Input(places), Output(counts)])?,
            scan: Scan::new(gpu, counts, starts)?,
            place: pass(
                "water/place.wgsl",
                &[Input(places), Input(motions), Input(starts), Output(counts), Output(order)],
            )?,
            reorder: pass(
                "water/reorder.wgsl",
                &[
                    Input(places),
                    Input(motions),
                    Input(starts),
                    Input(order),
                    Output(sorted_places),
                    Output(sorted_motions),
                ],
            )?,
            lining: pass("water/lining.wgsl", &[Input(starts), Output(sorted_places)])?,
            force: over_neighbours("water/force.wgsl", &[Input(sorted_motions), Output(kicked), Output(peaks)])?,
            density: over_neighbours(
                "water/density.wgsl",
                &[Input(kicked), Output(places), Output(motions), Input(distances)],
            )?,
            measure: pass("water/measure.wgsl", &[Input(places), Input(motions), Output(tallies), Output(partials)])?,
            sample: pass("water/sample.wgsl", &[Input(partials), Output(tallies), Output(samples)])?,
            fields: pass(
                "water/fields.wgsl",
                &[Input(places), Input(motions), Output(speed), Output(pressure), Output(density)],
            )?,
            paddle: pass("water/paddle.wgsl", &[Uniform(paddle), Input(places), Output(motions)])?,
        })
    }

    pub fn step(&self, work: &mut Work) {
        work.groups(&self.tick, 1);
        work.each(&self.count, self.particles);
        self.scan.encode(work);
        work.each(&self.place, self.particles);
        work.each(&self.reorder, self.particles);
        if self.fixed_particles > 0 {
            work.each(&self.lining, LINING_TEAM_SIZE * self.fixed_particles);
        }
        work.each(&self.force, self.particles);
        work.each(&self.density, self.particles);
    }

    pub fn take_sample(&self, work: &mut Work) {
        work.groups(&self.measure, MEASURE_GROUPS.min(self.particles.div_ceil(PARTICLES_PER_MEASURE_GROUP)));
        work.groups(&self.sample, 1);
    }
}

#[cfg(test)]
mod tests {
    use super::super::constants::{ACOUSTIC_LIMIT, BLOWN_UP, FORCE_LIMIT, REST_DENSITY, TICKS_PER_SECOND};
    use super::super::motion::Motion;
    use super::super::obstacles::LEAST_CLEARANCE;
    use super::super::sensor::PROBE_UNIT;
    use super::*;
    use crate::geometry::FieldGrid;
    use crate::gpu::testing::{assert_layout, constant};
    use crate::numerics::wendland::WEIGHT_SCALE;

    #[test]
    fn the_shaders_share_the_layouts_and_constants() {
        assert_layout!("water/types.wgsl", Clock { forcing, step, ticks, phase, dt, running, fixed_cells });
        assert_layout!("water/types.wgsl", Forcing { gravity, spin, lapse, spin_rate });
        assert_layout!("water/types.wgsl", Motion { tilt, shake, angular_frequency, phase_per_tick });
        assert_layout!("water/types.wgsl", FieldGrid { origin, cell, nodes, node_count });
        assert_layout!("water/sample.wgsl", Sample { step, ticks, sums });
        assert_layout!("water/sample.wgsl", Sums { probes, specific_energy, front_bin, largest_compression });
        assert_layout!("water/tick.wgsl", Peaks { speed, acceleration });
        assert_layout!("water/paddle.wgsl", Paddle { origin, radius, direction, grip, velocity, swirl });
        assert_layout!(
            "water/types.wgsl",
            Constants {
                grid,
                field,
                motion,
                probes,
                tank,
                count,
                gravity,
                sound_speed,
                lining_low,
                fixed_count,
                lining_high,
                probe_count,
                smoothing_length,
                inverse_support,
                softening,
                viscosity,
                diffusion,
                gradient_scale,
                wall_margin,
                floor_layer,
                front_rank,
                steps_per_sample,
                depth,
                spacing,
                min_compression,
            }
        );
        for (file, name, value) in [
            ("water/tick.wgsl", "ACOUSTIC_LIMIT", ACOUSTIC_LIMIT),
            ("water/tick.wgsl", "FORCE_LIMIT", FORCE_LIMIT),
            ("water/tick.wgsl", "BLOWN_UP", BLOWN_UP),
            ("water/tick.wgsl", "TICKS_PER_SECOND", TICKS_PER_SECOND as f32),
            ("water/fields.wgsl", "REST_DENSITY", REST_DENSITY),
            ("water/density.wgsl", "LEAST_CLEARANCE", LEAST_CLEARANCE),
            ("water/lining.wgsl", "TEAM_SIZE", LINING_TEAM_SIZE as f32),
            ("water/pass.wgsl", "WEIGHT_SCALE", WEIGHT_SCALE),
            ("water/measure.wgsl", "PROBE_UNIT", PROBE_UNIT),
            ("water/types.wgsl", "FRONT_BINS", FRONT_BINS as f32),
            ("water/sample.wgsl", "SAMPLE_SLOTS", SAMPLE_SLOTS as f32),
        ] {
            assert!((constant(file, name) / f64::from(value) - 1.0).abs() < 1e-6, "{name}");
        }
    }
}
