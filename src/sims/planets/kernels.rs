//! The buffers and kernels of the GPU backend, and the order in which a step dispatches them.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec3, Vec4};

use super::clock::Clock;
use super::constants::{Constants, FIELD_COUNT};
use super::density::ForceInputs;
use super::gravity::{DIRECT_SLICE_SIZE, GravityMethod};
use super::measure::Sums;
use super::particle::Particle;
use super::state::PlanetState;
use super::tools::Brush;
use super::tree::{self, Node};
use crate::gpu::Bind::{self, Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu, Kernel, Sort, Table, Work};
use crate::model::State;

/// The device keeps the samples of this many steps, in a ring, so a batch can be no longer.
pub const SAMPLE_SLOTS: usize = 64;
/// A thread of direct summation finds the gravity at this many particles.
pub const TARGETS_PER_THREAD: usize = 2;
/// The reference time of a workgroup whose threads each walk the tree.
const TREE_WALK_GROUP_NANOS: f64 = 600.0;
/// The reference time of one pair in direct summation.
const NANOS_PER_PAIR: f64 = 5.5e-4;

/// What the host needs of one step for a row of the series.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sample {
    pub sums: Sums,
    pub clock: Clock,
}

/// The buffers that the host writes, reads or draws. The scratch buffers belong to the [`Kernels`].
pub struct Buffers {
    pub constants: wgpu::Buffer,
    pub stop_tick: wgpu::Buffer,
    pub clock: wgpu::Buffer,
    pub particles: wgpu::Buffer,
    pub samples: wgpu::Buffer,
    pub brush: wgpu::Buffer,
    pub projectile: wgpu::Buffer,
    projectile_size: wgpu::Buffer,
    pub drawn_points: wgpu::Buffer,
    pub fields: [wgpu::Buffer; FIELD_COUNT],
}

impl Buffers {
    pub fn new(gpu: &Gpu, constants: &Constants, state: &State, projectile_size: usize) -> Result<Self> {
        let capacity = constants.capacity as usize;
        Ok(Self {
            constants: gpu.upload("constants", &[*constants])?,
            stop_tick: gpu.zeroed::<UVec2>("stop tick", 1),
            clock: gpu.upload("clock", &[PlanetState::of(state).clock()])?,
            particles: gpu.upload("particles", PlanetState::of(state).slots)?,
            samples: gpu.zeroed::<Sample>("samples", SAMPLE_SLOTS),
            brush: gpu.zeroed::<Brush>("brush", 1),
            projectile: gpu.zeroed::<Particle>("projectile", projectile_size.max(1)),
            projectile_size: gpu.upload("projectile size", &[projectile_size as u32])?,
            drawn_points: gpu.zeroed::<Vec4>("drawn", capacity),
            fields: std::array::from_fn(|_| gpu.zeroed::<f32>("field", capacity)),
        })
    }
}

/// One kernel for each shader of the same name in `shaders/planets/`, with its buffers bound.
pub struct Kernels {
    method: GravityMethod,
    tick: Kernel,
    drift: Kernel,
    sort: Sort,
    gather: Kernel,
    leaves: Kernel,
    parents: Kernel,
    /// The nodes of each level of the tree, from the leaves up.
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
    pub fn new(gpu: &Gpu, constants: &Constants, method: GravityMethod, buffers: &Buffers) -> Result<Self> {
        let capacity = constants.capacity as usize;
        let particles = &buffers.particles;
        let order = &gpu.zeroed::<UVec3>("order", capacity);
        let positions = &gpu.zeroed::<Vec4>("positions", capacity.next_multiple_of(tree::LEAF_SIZE));
        let velocities = &gpu.zeroed::<Vec4>("velocities", capacity);
        let gravity_fields = &gpu.zeroed::<Vec4>("gravity fields", capacity);
        let force_inputs = &gpu.zeroed::<ForceInputs>("force inputs", capacity);
        let nodes = &gpu.zeroed::<Node>("nodes", tree::node_count(capacity));
        let partial_sums = &gpu.zeroed::<Sums>("partial sums", capacity.div_ceil(GROUP_SIZE));

        let levels: Vec<_> = tree::levels(capacity).collect();
        let slices: Vec<_> =
            (0..capacity).step_by(DIRECT_SLICE_SIZE).map(|start| start..start + DIRECT_SLICE_SIZE).collect();
        let level_rows = range_table(gpu, "levels", &levels)?;
        let slice_rows = range_table(gpu, "slices", &slices)?;

        // Every kernel binds the constants and then the clock, which only a `clock_pass` may write.
        let pass = |path, binds: &[Bind]| {
            gpu.kernel(path, &[&[Uniform(&buffers.constants), Uniform(&buffers.clock)], binds].concat())
        };
        let clock_pass = |path, binds: &[Bind]| {
            gpu.kernel(path, &[&[Uniform(&buffers.constants), Output(&buffers.clock)], binds].concat())
        };
        let unchecked_pass = |path, binds: &[Bind]| {
            gpu.unchecked_kernel(path, &[&[Uniform(&buffers.constants), Uniform(&buffers.clock)], binds].concat())
        };
        // Unchecked: a walk only moves forwards through the nodes, whose indices follow from the count whatever the
        // positions are; the sort permutes valid indices; `positions` holds whole leaves; and the host checks each
        // particle's layer.
        let tree_pass = |path, binds: &[Bind]| {
            let kernel = unchecked_pass(path, &[&[Input(nodes), Input(positions)], binds].concat())?;
            anyhow::Ok(kernel.with_group_nanos(TREE_WALK_GROUP_NANOS))
        };
        let mut field_binds = vec![Input(particles), Output(&buffers.drawn_points)];
        field_binds.extend(buffers.fields.iter().map(Output));

        Ok(Self {
            method,
            tick: clock_pass("planets/tick.wgsl", &[Uniform(&buffers.stop_tick)])?,
            drift: pass("planets/drift.wgsl", &[Output(particles), Output(order)])?,
            sort: Sort::new(gpu, order, capacity)?,
            gather: pass(
                "planets/gather.wgsl",
                &[Input(particles), Input(order), Output(positions), Output(velocities)],
            )?,
            leaves: pass("planets/leaves.wgsl", &[Output(nodes), Input(positions)])?,
            parents: pass("planets/parents.wgsl", &[Output(nodes), level_rows.bind()])?,
            levels,
            gravity: match method {
                GravityMethod::Tree => tree_pass("planets/gravity.wgsl", &[Output(gravity_fields)])?,
                // Unchecked: the loops are bounded by the slice, and every index is clamped to the count or checked
                // against it.
                GravityMethod::Direct => unchecked_pass(
                    "planets/direct.wgsl",
                    &[slice_rows.bind(), Input(positions), Output(gravity_fields)],
                )?
                .with_group_nanos(
                    NANOS_PER_PAIR * (TARGETS_PER_THREAD * GROUP_SIZE * capacity.min(DIRECT_SLICE_SIZE)) as f64,
                ),
            },
            density: tree_pass(
                "planets/density.wgsl",
                &[Input(velocities), Input(order), Output(particles), Output(force_inputs)],
            )?,
            force: tree_pass(
                "planets/force.wgsl",
                &[Input(velocities), Input(order), Output(particles), Input(force_inputs), Input(gravity_fields)],
            )?,
            measure: pass("planets/measure.wgsl", &[Input(particles), Output(partial_sums)])?,
            sample: clock_pass("planets/sample.wgsl", &[Input(partial_sums), Output(&buffers.samples)])?,
            brush: pass("planets/brush.wgsl", &[Uniform(&buffers.brush), Output(particles)])?,
            throw: pass(
                "planets/throw.wgsl",
                &[Uniform(&buffers.projectile_size), Input(&buffers.projectile), Output(particles)],
            )?,
            fields: pass("planets/fields.wgsl", &field_binds)?,
        })
    }

    /// Encodes one kick-drift-kick step. Its kernels do nothing once the clock has stopped.
    pub fn encode_step(&self, work: &mut Work, constants: &Constants) {
        let count = constants.count as usize;
        work.groups(&self.tick, 1);
        work.each(&self.drift, constants.capacity as usize);

        self.sort.encode(work);
        work.each(&self.gather, count);
        work.each(&self.leaves, self.levels[0].len());
        for (row, level) in self.levels.iter().enumerate().skip(1) {
            work.each_with_row(&self.parents, level.len(), row);
        }

        if constants.gravity != 0.0 {
            self.encode_gravity(work, count);
        }
        work.each(&self.density, count);
        work.each(&self.force, count);

        work.each(&self.measure, count);
        work.groups(&self.sample, 1);
    }

    fn encode_gravity(&self, work: &mut Work, count: usize) {
        match self.method {
            GravityMethod::Tree => work.each(&self.gravity, count),
            GravityMethod::Direct => {
                for slice in 0..count.div_ceil(DIRECT_SLICE_SIZE) {
                    work.each_with_row(&self.gravity, count.div_ceil(TARGETS_PER_THREAD), slice);
                }
            }
        }
    }
}

/// A table with the start and the end of a range in each row.
fn range_table(gpu: &Gpu, label: &str, ranges: &[Range<usize>]) -> Result<Table<[u32; 2]>> {
    let rows: Vec<_> = ranges.iter().map(|range| [range.start as u32, range.end as u32]).collect();
    Table::new(gpu, label, &rows)
}
