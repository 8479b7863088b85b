//! Water's buffers on the device.
//!
//! A particle is split in two: its position with its compression, and its velocity with its id. In the sorted arrays
//! the obstacles' boundary particles follow the water, and their cells follow the water's cells.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};

use crate::gpu::{Gpu, Scan, join, split};
use crate::model::State;
use crate::sims::water::clock::{Clock, StepMaxima};
use crate::sims::water::constants::Constants;
use crate::sims::water::layout::MAX_PROBES;
use crate::sims::water::measure::{FRONT_BINS, Sums};
use crate::sims::water::motion::BodyForces;
use crate::sims::water::obstacles::{Boundary, Obstacles};
use crate::sims::water::paddle::Paddle;
use crate::sims::water::state;

/// The number of slots in the ring of samples. A batch may take no more samples than this.
pub const SAMPLE_SLOTS: usize = 64;
/// The most workgroups that share the measuring.
pub const MAX_MEASURE_WORKGROUPS: usize = 1024;

/// The device's record of time, which `water/tick.wgsl` advances. A 64-bit count is split into its low and high words.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct DeviceClock {
    pub body_forces: BodyForces,
    pub step: UVec2,
    pub ticks: UVec2,
    pub phase: u32,
    pub dt: f32,
    /// Zero once the stop time is reached or the water has blown up; every pass then does nothing.
    pub running: u32,
    /// The index in the cell starts at which the cells of the boundary particles begin.
    pub first_boundary_cell: u32,
}

impl DeviceClock {
    pub fn to_clock(self, maxima: StepMaxima) -> Clock {
        Clock { step: join(self.step), ticks: join(self.ticks), phase: self.phase, maxima }
    }
}

/// The sums for one row of the series, with the step and time at which they were taken.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sample {
    pub step: UVec2,
    pub ticks: UVec2,
    pub sums: Sums,
}

/// The length of the water's part of the cell starts: one for each cell and one for the end, padded for the scan.
fn water_cell_starts_len(constants: &Constants) -> usize {
    Scan::padded(constants.grid.cell_count() + 1)
}

/// The length of the cell starts, for the water and any boundary particles together.
pub fn cell_starts_len(constants: &Constants) -> usize {
    water_cell_starts_len(constants) * if constants.boundary_count > 0 { 2 } else { 1 }
}

/// The buffers that the host reads or writes.
pub struct Buffers {
    pub constants: wgpu::Buffer,
    pub stop_tick: wgpu::Buffer,
    pub paddle: wgpu::Buffer,
    pub clock: wgpu::Buffer,
    pub maxima: wgpu::Buffer,
    /// Each particle's position and compression. The renderer draws from this.
    pub positions: wgpu::Buffer,
    /// Each particle's velocity and id.
    pub velocities: wgpu::Buffer,
    pub samples: wgpu::Buffer,
    /// Each particle's speed, pressure and density, for drawing.
    pub fields: [wgpu::Buffer; 3],
}

impl Buffers {
    pub fn new(gpu: &Gpu, constants: &Constants, state: &State) -> Result<Self> {
        let particles: &[[[u32; 4]; 2]] = bytemuck::cast_slice(state::particles(state));
        let upload_half = |label, half: usize| {
            gpu.upload(label, &particles.iter().map(|particle| particle[half]).collect::<Vec<_>>())
        };
        let Clock { step, ticks, phase, maxima } = state::clock(state);
        let clock = DeviceClock {
            step: split(step),
            ticks: split(ticks),
            phase,
            first_boundary_cell: water_cell_starts_len(constants) as u32,
            ..DeviceClock::default()
        };
        Ok(Self {
            constants: gpu.upload("water constants", &[*constants])?,
            stop_tick: gpu.zeroed::<UVec2>("stop tick", 1),
            paddle: gpu.zeroed::<Paddle>("paddle", 1),
            clock: gpu.upload("clock", &[clock])?,
            maxima: gpu.upload("maxima", &[maxima])?,
            positions: upload_half("positions", 0)?,
            velocities: upload_half("velocities", 1)?,
            samples: gpu.zeroed::<Sample>("samples", SAMPLE_SLOTS),
            fields: ["speed", "pressure", "density"].map(|label| gpu.zeroed::<f32>(label, particles.len())),
        })
    }
}

/// The buffers that only kernels use. Their bind groups keep them alive.
pub struct ScratchBuffers {
    pub cell_counts: wgpu::Buffer,
    pub cell_starts: wgpu::Buffer,
    /// The index and id of the particle in each slot of the sorted arrays.
    pub order: wgpu::Buffer,
    pub sorted_positions: wgpu::Buffer,
    pub sorted_velocities: wgpu::Buffer,
    /// The sorted velocities after the kick.
    pub kicked_velocities: wgpu::Buffer,
    /// The nodes of the obstacles' distance field.
    pub distances: wgpu::Buffer,
    /// The histogram of the surge front, followed by the probes' sums.
    pub counters: wgpu::Buffer,
    /// Each measuring workgroup's energy and largest compression.
    pub partial_sums: wgpu::Buffer,
}

impl ScratchBuffers {
    pub fn new(gpu: &Gpu, constants: &Constants, obstacles: &Obstacles) -> Result<Self> {
        let water_count = constants.particle_count as usize;
        let total_count = water_count + constants.boundary_count as usize;
        let (cell_starts, sorted_positions) = match &obstacles.boundary {
            Some(boundary) => (
                gpu.upload("cell starts", &cell_starts_with(boundary, constants))?,
                gpu.upload("sorted positions", &sorted_positions_with(boundary, water_count))?,
            ),
            None => (
                gpu.zeroed::<u32>("cell starts", cell_starts_len(constants)),
                gpu.zeroed::<Vec4>("sorted positions", water_count),
            ),
        };
        Ok(Self {
            cell_starts,
            sorted_positions,
            sorted_velocities: gpu.zeroed::<Vec4>("sorted velocities", total_count),
            kicked_velocities: gpu.zeroed::<Vec4>("kicked velocities", total_count),
            cell_counts: gpu.zeroed::<u32>("cell counts", water_cell_starts_len(constants)),
            order: gpu.zeroed::<UVec2>("order", water_count),
            distances: gpu.upload("obstacle distances", &obstacles.field.distances)?,
            counters: gpu.zeroed::<u32>("front histogram and probes", FRONT_BINS + 2 * MAX_PROBES),
            partial_sums: gpu.zeroed::<Vec4>("partial sums", MAX_MEASURE_WORKGROUPS),
        })
    }
}

/// The cell starts, with zeros for the water and the boundary particles' part filled in.
fn cell_starts_with(boundary: &Boundary, constants: &Constants) -> Vec<u32> {
    let mut starts = vec![0; water_cell_starts_len(constants)];
    starts.extend(boundary.sort.starts().iter().map(|start| start + constants.particle_count));
    starts.resize(cell_starts_len(constants), 0);
    starts
}

/// The sorted positions, with zeros for the water and the boundary particles' part filled in.
fn sorted_positions_with(boundary: &Boundary, water_count: usize) -> Vec<Vec4> {
    let mut positions = vec![Vec4::ZERO; water_count];
    positions.extend(boundary.particles.iter().map(|particle| particle.position.extend(0.0)));
    positions
}
