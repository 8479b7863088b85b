//! The buffers and the passes of a step on the GPU.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec3, Vec4};

use super::constants::{Constants, FIELDS};
use super::density::Matter;
use super::gravity::{Method, SLICE};
use super::measure::Sums;
use super::state::{self, Clock, Particle};
use super::tools::Brush;
use super::tree::{self, Node};
use crate::gpu::Bind::{self, Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu, Kernel, Sort, Table, Work};
use crate::model::State;

/// The samples of so many steps are kept on the device.
pub const SAMPLE_SLOTS: usize = 64;
/// A thread of direct summation works for so many particles.
pub const TARGETS_PER_THREAD: usize = 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sample {
    pub sums: Sums,
    pub clock: Clock,
}

/// Those that the host writes, reads or draws.
pub struct Buffers {
    pub constants: wgpu::Buffer,
    pub stop_tick: wgpu::Buffer,
    pub clock: wgpu::Buffer,
    pub particles: wgpu::Buffer,
    pub samples: wgpu::Buffer,
    pub brush: wgpu::Buffer,
    pub missile: wgpu::Buffer,
    pub drawn: wgpu::Buffer,
    pub fields: [wgpu::Buffer; FIELDS],
}

impl Buffers {
    pub fn new(gpu: &Gpu, constants: &Constants, state: &State, missile_size: usize) -> Result<Self> {
        let capacity = constants.capacity as usize;
        Ok(Self {
            constants: gpu.upload("constants", &[*constants])?,
            stop_tick: gpu.zeroed::<UVec2>("stop tick", 1),
            clock: gpu.upload("clock", &[Clock::of(state)])?,
            particles: gpu.upload("particles", state::with_spares(state))?,
            samples: gpu.zeroed::<Sample>("samples", SAMPLE_SLOTS),
            brush: gpu.zeroed::<Brush>("brush", 1),
            missile: gpu.zeroed::<Particle>("missile", missile_size.max(1)),
            drawn: gpu.zeroed::<Vec4>("drawn", capacity),
            fields: std::array::from_fn(|_| gpu.zeroed::<f32>("field", capacity)),
        })
    }
}

pub struct Kernels {
    method: Method,
    tick: Kernel,
    drift: Kernel,
    sort: Sort,
    gather: Kernel,
    leaves: Kernel,
    parents: Kernel,
    /// The nodes of each level, from the leaves up.
    levels: Vec<Range<usize>>,
    gravity: Kernel,
    density: Kernel,
    force: Kernel,
    measure: Kernel,
    sample: Kernel,
    pub brush: Kernel,
    pub throw: Kernel,
    pub fields: Kernel,
}

impl Kernels {
    pub fn new(gpu: &Gpu, constants: &Constants, method: Method, buffers: &Buffers) -> Result<Self> {
        let (capacity, particles) = (constants.capacity as usize, &buffers.particles);
        let places = &gpu.zeroed::<Vec4>("places", capacity.next_multiple_of(tree::LEAF_SIZE));
        let [motions, pulls] = &["motions", "pulls"].map(|label| gpu.zeroed::<Vec4>(label, capacity));
        let (order, matter) = (&gpu.zeroed::<UVec3>("order", capacity), &gpu.zeroed::<Matter>("matter", capacity));
        let nodes = &gpu.zeroed::<Node>("nodes", tree::node_count(capacity));
        let partial_sums = &gpu.zeroed::<Sums>("partial sums", capacity.div_ceil(GROUP_SIZE));
        let ranges = |label, ranges: &[Range<usize>]| {
            Table::new(
                gpu,
                label,
                &ranges.iter().map(|range| [range.start as u32, range.end as u32]).collect::<Vec<_>>(),
            )
        };
        let levels: Vec<_> = tree::levels(capacity).collect();
        let slices: Vec<_> = (0..capacity).step_by(SLICE).map(|start| start..start + SLICE).collect();
        let (level_rows, slice_rows) = (ranges("levels", &levels)?, ranges("slices", &slices)?);

        let pass = |path, binds: &[Bind]| {
            gpu.kernel(path, &[&[Uniform(&buffers.constants), Uniform(&buffers.clock)], binds].concat())
        };
        let clocked = |path, binds: &[Bind]| {
            gpu.kernel(path, &[&[Uniform(&buffers.constants), Output(&buffers.clock)], binds].concat())
        };
        let walk = |path, binds: &[Bind]| pass(path, &[&[Input(nodes), Input(places)], binds].concat());
        let shown = [Input(particles), Output(&buffers.drawn)].into_iter().chain(buffers.fields.iter().map(Output));
        Ok(Self {
            method,
            tick: clocked("planets/tick.wgsl", &[Uniform(&buffers.stop_tick)])?,
            drift: pass("planets/drift.wgsl", &[Output(particles), Output(order)])?,
            sort: Sort::new(gpu, order, capacity)?,
            gather: pass("planets/gather.wgsl", &[Input(particles), Input(order), Output(places), Output(motions)])?,
            leaves: pass("planets/leaves.wgsl", &[Output(nodes), Input(places)])?,
            parents: pass("planets/parents.wgsl", &[Output(nodes), level_rows.bind()])?,
            levels,
            gravity: match method {
                Method::Tree => walk("planets/gravity.wgsl", &[Output(pulls)])?,
                Method::Direct => pass("planets/direct.wgsl", &[slice_rows.bind(), Input(places), Output(pulls)])?,
            },
            density: walk("planets/density.wgsl", &[Input(motions), Input(order), Output(particles), Output(matter)])?,
            force: walk(
                "planets/force.wgsl",
                &[Input(motions), Input(order), Output(particles), Input(matter), Input(pulls)],
            )?,
            measure: pass("planets/measure.wgsl", &[Input(particles), Output(partial_sums)])?,
            sample: clocked("planets/sample.wgsl", &[Input(partial_sums), Output(&buffers.samples)])?,
            brush: pass("planets/brush.wgsl", &[Uniform(&buffers.brush), Output(particles)])?,
            throw: pass("planets/throw.wgsl", &[Input(&buffers.missile), Output(particles)])?,
            fields: pass("planets/fields.wgsl", &shown.collect::<Vec<_>>())?,
        })
    }

    /// Kick and drift; tree, gravity, density and forces; kick.
    pub fn step(&self, work: &mut Work, constants: &Constants) {
        let count = constants.count as usize;
        work.groups(&self.tick, 1);
        work.each(&self.drift, constants.capacity as usize);
        self.sort.encode(work);
        work.each(&self.gather, count);
        work.each(&self.leaves, self.levels[0].len());
        for (row, level) in self.levels.iter().enumerate().skip(1) {
            work.each_with_row(&self.parents, level.len(), row);
        }
        match self.method {
            _ if constants.gravity == 0.0 => {}
            Method::Tree => work.each(&self.gravity, count),
            Method::Direct => (0..count.div_ceil(SLICE))
                .for_each(|slice| work.each_with_row(&self.gravity, count.div_ceil(TARGETS_PER_THREAD), slice)),
        }
        work.each(&self.density, count);
        work.each(&self.force, count);
        work.each(&self.measure, count);
        work.groups(&self.sample, 1);
    }
}
