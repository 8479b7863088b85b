//! Water's buffers on the device.
//!
//! A particle is split in two: its position with its compression, and its velocity with its id. Each array has room for
//! the water's capacity, and then the boundary particles.

use anyhow::Result;
use glam::{UVec2, UVec4, Vec4};

use super::array_layout::{ArrayLayout, SortedState};
use super::body_buffers::BodyBuffers;
use super::device_clock::DeviceClock;
use super::samples::ring_len;
use crate::gpu::Gpu;
use crate::model::State;
use crate::sims::water::constants::Constants;
use crate::sims::water::measure::FRONT_BINS;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::sims::water::tools::Touch;

/// The most workgroups that share the measuring.
pub const MAX_MEASURE_WORKGROUPS: usize = 1024;

pub struct Buffers {
    pub constants: wgpu::Buffer,
    pub arrays: wgpu::Buffer,
    pub stop_tick: wgpu::Buffer,
    pub touch: wgpu::Buffer,
    pub clock: wgpu::Buffer,
    pub maxima: wgpu::Buffer,
    /// Each particle's position and compression. The renderer draws from this.
    pub positions: wgpu::Buffer,
    /// Each particle's velocity and id.
    pub velocities: wgpu::Buffer,
    /// The positions after the kick or after the sort, from which the next pass reads them.
    pub spare_positions: wgpu::Buffer,
    /// The velocities after the kick or after the sort, from which the next pass reads them.
    pub spare_velocities: wgpu::Buffer,
    pub anchors: wgpu::Buffer,
    pub scan_blocks: wgpu::Buffer,
    pub cell_counts: wgpu::Buffer,
    /// `water/search.wgsl` says what this holds. The start after the water's last cell is the number of its particles.
    pub cell_starts: wgpu::Buffer,
    /// The index and id of the particle in each slot of the sorted order.
    pub order: wgpu::Buffer,
    pub lists: wgpu::Buffer,
    pub probes: wgpu::Buffer,
    /// The histogram of the surge front, followed by the probes' sums.
    pub counters: wgpu::Buffer,
    /// Each measuring workgroup's energy and largest compression.
    pub partial_sums: wgpu::Buffer,
    pub samples: wgpu::Buffer,
    /// Each particle's speed, pressure and density, for drawing.
    pub fields: [wgpu::Buffer; 3],
    pub bodies: BodyBuffers,
}

impl Buffers {
    /// Uploads `state` as the device's own sort would have left it, so that only the lists remain to be made.
    pub fn new(gpu: &Gpu, tank: &Tank, constants: &Constants, state: &State) -> Result<Self> {
        let layout = ArrayLayout::new(gpu, constants);
        let bodies = state::bodies(state);
        let sorted = SortedState::new(constants, &layout, state, &bodies.anchors);
        let clock = state::clock(state);
        let probes = &tank.columns.probe_points;

        Ok(Self {
            constants: gpu.upload("water constants", &[*constants])?,
            arrays: gpu.upload("array layout", &[layout])?,
            stop_tick: gpu.zeroed::<UVec2>("stop tick", 1),
            touch: gpu.zeroed::<Touch>("touch", 1),
            clock: gpu.upload("clock", &[DeviceClock::new(&clock, constants, state::particles(state).len())])?,
            maxima: gpu.upload("maxima", &[clock.maxima])?,
            positions: gpu.upload("positions", &sorted.positions)?,
            velocities: gpu.upload("velocities", &sorted.velocities)?,
            spare_positions: gpu.upload("spare positions", &sorted.positions)?,
            spare_velocities: gpu.upload("spare velocities", &sorted.velocities)?,
            anchors: gpu.upload("anchors", &sorted.anchors)?,
            scan_blocks: gpu.zeroed::<u32>("scan blocks", 1),
            cell_counts: gpu.zeroed::<u32>("cell counts", layout.first_boundary_member as usize),
            cell_starts: gpu.upload("cell starts", &sorted.cell_starts)?,
            order: gpu.zeroed::<UVec2>("order", sorted.anchors.len()),
            lists: gpu.zeroed::<UVec4>("neighbour lists", layout.list_rows as usize * layout.list_columns as usize),
            probes: gpu.upload("probes", probes)?,
            counters: gpu.zeroed::<UVec4>("front histogram and probes", FRONT_BINS / 4 + probes.len().max(1)),
            partial_sums: gpu.zeroed::<Vec4>("partial sums", MAX_MEASURE_WORKGROUPS),
            samples: gpu.zeroed::<UVec4>("samples", ring_len(constants)),
            fields: ["speed", "pressure", "density"].map(|label| gpu.zeroed::<f32>(label, constants.capacity as usize)),
            bodies: BodyBuffers::new(gpu, tank, &bodies)?,
        })
    }
}
