//! Water's kernels, one for each entry point in `shaders/water/`, and the order in which a time step runs them.

use anyhow::Result;

use super::buffers::{Buffers, MAX_MEASURE_WORKGROUPS, ScratchBuffers};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Scan, Work};
use crate::sims::water::constants::Constants;
use crate::sims::water::obstacles::Obstacles;

const PARTICLES_PER_MEASURE_WORKGROUP: usize = 512;
/// Boundary particles are too few to fill a large device, so this many threads work for each.
pub const THREADS_PER_BOUNDARY_PARTICLE: usize = 16;
/// The reference time of a workgroup that sums over its particles' neighbours.
const NEIGHBOUR_GROUP_NANOS: f64 = 75.0;
/// The reference time to measure one particle.
const MEASURE_NANOS_PER_PARTICLE: f64 = 0.05;

pub struct Kernels {
    particle_count: usize,
    boundary_count: usize,
    measure_workgroups: usize,
    choose_time_step: Kernel,
    count_per_cell: Kernel,
    scan_cell_counts: Scan,
    assign_slots: Kernel,
    reorder: Kernel,
    extrapolate_boundary_pressure: Kernel,
    momentum_equation_and_kick: Kernel,
    continuity_equation_and_drift: Kernel,
    measure: Kernel,
    finish_sample: Kernel,
    pub compute_fields: Kernel,
    pub apply_paddle: Kernel,
}

impl Kernels {
    pub fn new(gpu: &Gpu, constants: &Constants, obstacles: &Obstacles, buffers: &Buffers) -> Result<Self> {
        let ScratchBuffers {
            cell_counts,
            cell_starts,
            order,
            sorted_positions,
            sorted_velocities,
            kicked_velocities,
            distances,
            counters,
            partial_sums,
        } = &ScratchBuffers::new(gpu, constants, obstacles)?;
        let Buffers { stop_tick, paddle, clock, maxima, positions, velocities, samples, fields, .. } = buffers;
        let [speed, pressure, density] = fields;

        let particle_count = constants.particle_count as usize;
        let measure_workgroups = particle_count.div_ceil(PARTICLES_PER_MEASURE_WORKGROUP).min(MAX_MEASURE_WORKGROUPS);
        let workgroup_count = &gpu.upload("measuring workgroups", &[measure_workgroups as u32])?;

        // These put first the bindings that `water/pass.wgsl` and `water/neighbours.wgsl` declare.
        let common = [Uniform(&buffers.constants), Uniform(clock)];
        let pass = |path, binds: &[_]| gpu.kernel(path, &[&common, binds].concat());
        let unchecked_pass = |path, binds: &[_]| gpu.unchecked_kernel(path, &[&common, binds].concat());
        // Unchecked: every loop is bounded by the grid or by `MAX_RUN_LENGTH`. Cells are clamped to the grid as
        // integers, even for NaN, and `cell_starts` is a prefix sum over exactly the particles in `sorted_positions`,
        // so every index is in range.
        let neighbour_pass = |path, binds: &[_]| {
            let kernel = unchecked_pass(path, &[&[Input(cell_starts), Input(sorted_positions)], binds].concat())?;
            anyhow::Ok(kernel.with_group_nanos(NEIGHBOUR_GROUP_NANOS))
        };

        Ok(Self {
            particle_count,
            measure_workgroups,
            boundary_count: constants.boundary_count as usize,
            choose_time_step: gpu.kernel(
                "water/tick.wgsl",
                &[Uniform(&buffers.constants), Uniform(stop_tick), Output(clock), Output(maxima)],
            )?,
            count_per_cell: pass("water/count.wgsl", &[Input(positions), Output(cell_counts)])?,
            scan_cell_counts: Scan::new(gpu, cell_counts, cell_starts)?,
            assign_slots: pass(
                "water/place.wgsl",
                &[Input(positions), Input(velocities), Input(cell_starts), Output(cell_counts), Output(order)],
            )?,
            reorder: pass(
                "water/reorder.wgsl",
                &[
                    Input(positions),
                    Input(velocities),
                    Input(cell_starts),
                    Input(order),
                    Output(sorted_positions),
                    Output(sorted_velocities),
                ],
            )?,
            // Unchecked: its loops and indices are bounded as those of `neighbour_pass` are.
            extrapolate_boundary_pressure: unchecked_pass(
                "water/boundary.wgsl",
                &[Input(cell_starts), Output(sorted_positions)],
            )?,
            momentum_equation_and_kick: neighbour_pass(
                "water/force.wgsl",
                &[Input(sorted_velocities), Output(kicked_velocities), Output(maxima)],
            )?,
            continuity_equation_and_drift: neighbour_pass(
                "water/density.wgsl",
                &[Input(kicked_velocities), Output(positions), Output(velocities), Input(distances)],
            )?,
            measure: pass(
                "water/measure.wgsl",
                &[
                    Uniform(workgroup_count),
                    Input(positions),
                    Input(velocities),
                    Output(counters),
                    Output(partial_sums),
                ],
            )?
            .with_group_nanos(MEASURE_NANOS_PER_PARTICLE * (particle_count / measure_workgroups.max(1)) as f64),
            // Unchecked: its loops and indices are bounded by the sizes of the arrays.
            finish_sample: unchecked_pass(
                "water/sample.wgsl",
                &[Uniform(workgroup_count), Input(partial_sums), Output(counters), Output(samples)],
            )?,
            compute_fields: pass(
                "water/fields.wgsl",
                &[Input(positions), Input(velocities), Output(speed), Output(pressure), Output(density)],
            )?,
            apply_paddle: pass("water/paddle.wgsl", &[Uniform(paddle), Input(positions), Output(velocities)])?,
        })
    }

    /// Records one time step.
    pub fn step(&self, work: &mut Work) {
        work.groups(&self.choose_time_step, 1);
        self.sort_by_cell(work);
        if self.boundary_count > 0 {
            work.each(&self.extrapolate_boundary_pressure, THREADS_PER_BOUNDARY_PARTICLE * self.boundary_count);
        }
        work.each(&self.momentum_equation_and_kick, self.particle_count);
        work.each(&self.continuity_equation_and_drift, self.particle_count);
    }

    /// Records a counting sort of the water into the sorted arrays.
    fn sort_by_cell(&self, work: &mut Work) {
        work.each(&self.count_per_cell, self.particle_count);
        self.scan_cell_counts.encode(work);
        work.each(&self.assign_slots, self.particle_count);
        work.each(&self.reorder, self.particle_count);
    }

    /// Records the sums for one row of the series, which go into the ring of samples.
    pub fn take_sample(&self, work: &mut Work) {
        work.groups(&self.measure, self.measure_workgroups);
        work.groups(&self.finish_sample, 1);
    }
}
