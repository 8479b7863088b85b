//! Water's kernels, one for each entry point in `shaders/water/`, and the order in which a time step runs them.
//!
//! Only the device knows how much water inlets and outlets have left. So the host gives each pass threads for an upper
//! bound on that, which is called `water_slots` here.

use anyhow::Result;

use super::body_kernels::BodyKernels;
use super::buffers::{Buffers, MAX_MEASURE_WORKGROUPS};
use super::kernel_builder::{KernelBuilder, TEAM_SIZE};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Scan, Work};
use crate::sims::water::anchors::STEPS_BETWEEN_CHANCES;
use crate::sims::water::tank::Tank;

const PARTICLES_PER_MEASURE_WORKGROUP: usize = 512;
/// The reference time to measure one particle.
const MEASURE_NANOS_PER_PARTICLE: f64 = 0.05;
/// The reference time to hold one particle against one probe.
const PROBE_NANOS_PER_PARTICLE: f64 = 0.002;

/// The kernel that starts a step. Only with `may_anchor` can it decide that the step ends with new anchors.
fn tick_kernel(builder: &KernelBuilder, may_anchor: bool) -> Result<Kernel> {
    let Buffers { constants, arrays, stop_tick, clock, maxima, scan_blocks, cell_starts, .. } = builder.buffers;
    let may_anchor = &builder.gpu.upload("may anchor", &[u32::from(may_anchor)])?;
    let uniforms = [constants, arrays, stop_tick, may_anchor].map(Uniform);
    let storage = [Output(clock), Output(maxima), Output(scan_blocks), Input(cell_starts)];
    builder.gpu.kernel("water/tick.wgsl", &[uniforms, storage].concat())
}

/// The kernels that anchor the particles, sort them by cell and list their neighbours.
struct Listing {
    count_per_cell: Kernel,
    scan_cell_counts: Scan,
    assign_slots: Kernel,
    reorder: Kernel,
    list_neighbours: Kernel,
}

impl Listing {
    fn new(builder: &KernelBuilder) -> Result<Self> {
        let Buffers { positions, velocities, spare_positions, spare_velocities, anchors, .. } = builder.buffers;
        let Buffers { cell_counts, cell_starts, scan_blocks, order, lists, .. } = builder.buffers;
        Ok(Self {
            count_per_cell: builder
                .pass("water/count.wgsl", &[Input(positions), Output(cell_counts), Output(anchors)])?,
            scan_cell_counts: Scan::gated(builder.gpu, cell_counts, cell_starts, scan_blocks)?,
            assign_slots: builder.pass(
                "water/place.wgsl",
                &[Input(positions), Input(velocities), Input(cell_starts), Output(cell_counts), Output(order)],
            )?,
            reorder: builder.pass(
                "water/reorder.wgsl",
                &[
                    Input(positions),
                    Input(velocities),
                    Input(order),
                    Output(cell_starts),
                    Output(spare_positions),
                    Output(spare_velocities),
                    Output(anchors),
                ],
            )?,
            list_neighbours: builder.search_pass(
                "water/list.wgsl",
                &[
                    Output(lists),
                    Input(spare_positions),
                    Input(spare_velocities),
                    Output(positions),
                    Output(velocities),
                ],
            )?,
        })
    }

    fn encode(&self, work: &mut Work, item_count: usize) {
        work.each(&self.count_per_cell, item_count);
        self.scan_cell_counts.encode(work);
        work.each(&self.assign_slots, item_count);
        work.each(&self.reorder, item_count);
        work.each(&self.list_neighbours, item_count);
    }
}

/// The kernels that make the sums for one row of the series.
struct Sampling {
    workgroups: usize,
    measure: Kernel,
    finish_sample: Kernel,
}

impl Sampling {
    fn new(builder: &KernelBuilder, tank: &Tank) -> Result<Self> {
        let Buffers { positions, velocities, probes, counters, partial_sums, cell_starts, samples, bodies, .. } =
            builder.buffers;
        let capacity = tank.geometry.capacity as usize;
        let workgroups = capacity.div_ceil(PARTICLES_PER_MEASURE_WORKGROUP).clamp(1, MAX_MEASURE_WORKGROUPS);
        let count = &builder.gpu.upload("measuring workgroups", &[workgroups as u32])?;

        let measure = [
            Uniform(count),
            Input(positions),
            Input(velocities),
            Input(probes),
            Output(counters),
            Output(partial_sums),
        ];
        let particle_nanos =
            MEASURE_NANOS_PER_PARTICLE + PROBE_NANOS_PER_PARTICLE * f64::from(tank.geometry.probe_count);
        let finish = [
            Uniform(count),
            Input(partial_sums),
            Input(cell_starts),
            Input(&bodies.states),
            Output(counters),
            Output(samples),
        ];
        Ok(Self {
            workgroups,
            measure: builder
                .pass("water/measure.wgsl", &measure)?
                .with_group_nanos(particle_nanos * (capacity / workgroups) as f64),
            // Unchecked: its loops and indices are bounded by the sizes of the arrays.
            finish_sample: builder.gpu.unchecked_kernel("water/sample.wgsl", &builder.after_common(&finish))?,
        })
    }
}

pub struct Kernels {
    boundary_count: usize,
    choose_time_step: Kernel,
    choose_time_step_and_anchoring: Kernel,
    momentum_equation_and_kick: Kernel,
    continuity_equation_and_drift: Kernel,
    /// `None` if there are neither bodies nor outlets.
    confine: Option<Kernel>,
    /// `None` if there are no bodies.
    bodies: Option<BodyKernels>,
    listing: Listing,
    sampling: Sampling,
    compute_fields: Kernel,
    pub apply_paddle: Kernel,
}

impl Kernels {
    pub fn new(gpu: &Gpu, tank: &Tank, buffers: &Buffers) -> Result<Self> {
        let builder = KernelBuilder { gpu, buffers };
        let Buffers { positions, velocities, spare_positions, spare_velocities, lists, maxima, touch, .. } = buffers;
        let [speed, pressure, density] = &buffers.fields;
        let geometry = &tank.geometry;

        let confine = || {
            let binds =
                [Input(spare_positions), Output(positions), Output(velocities), Output(&buffers.bodies.stopped)];
            builder.field_pass("water/confine.wgsl", &binds)
        };
        Ok(Self {
            boundary_count: geometry.boundary_count as usize,
            choose_time_step: tick_kernel(&builder, false)?,
            choose_time_step_and_anchoring: tick_kernel(&builder, true)?,
            momentum_equation_and_kick: builder.search_pass(
                "water/force.wgsl",
                &[
                    Input(lists),
                    Input(positions),
                    Input(velocities),
                    Output(spare_positions),
                    Output(spare_velocities),
                    Output(maxima),
                ],
            )?,
            continuity_equation_and_drift: builder.search_pass(
                "water/density.wgsl",
                &[Input(lists), Input(spare_positions), Input(spare_velocities), Output(positions), Output(velocities)],
            )?,
            confine: (geometry.body_count > 0 || geometry.outlet_count > 0).then(confine).transpose()?,
            bodies: (geometry.body_count > 0).then(|| BodyKernels::new(&builder, tank)).transpose()?,
            listing: Listing::new(&builder)?,
            sampling: Sampling::new(&builder, tank)?,
            compute_fields: builder.pass(
                "water/fields.wgsl",
                &[Input(positions), Input(velocities), Output(speed), Output(pressure), Output(density)],
            )?,
            apply_paddle: builder.pass("water/paddle.wgsl", &[Uniform(touch), Input(positions), Output(velocities)])?,
        })
    }

    /// Records the first lists and boundary pressures, which are made from the state that was uploaded.
    pub fn start(&self, work: &mut Work, water_slots: usize) {
        work.each(&self.listing.list_neighbours, self.boundary_count + water_slots);
        if let Some(bodies) = &self.bodies {
            bodies.extrapolate_boundary(work);
        }
    }

    /// Records the time step that has the number `step`.
    pub fn step(&self, work: &mut Work, step: u64, water_slots: usize) {
        let may_anchor = step.is_multiple_of(STEPS_BETWEEN_CHANCES);
        work.groups(if may_anchor { &self.choose_time_step_and_anchoring } else { &self.choose_time_step }, 1);
        if let Some(bodies) = &self.bodies {
            bodies.step(work);
        }
        work.each(&self.momentum_equation_and_kick, TEAM_SIZE * water_slots);
        work.each(&self.continuity_equation_and_drift, TEAM_SIZE * water_slots);
        if let Some(confine) = &self.confine {
            work.each(confine, water_slots);
        }

        if may_anchor {
            if let Some(bodies) = &self.bodies {
                bodies.move_and_release(work);
            }
            self.listing.encode(work, self.boundary_count + water_slots);
        }
    }

    /// Records the sums for one row of the series, which go into the ring of samples.
    pub fn take_sample(&self, work: &mut Work) {
        work.groups(&self.sampling.measure, self.sampling.workgroups);
        work.groups(&self.sampling.finish_sample, 1);
    }

    /// Records what fills the buffers that are drawn.
    pub fn prepare_frame(&self, work: &mut Work, water_slots: usize) {
        work.each(&self.compute_fields, water_slots);
        if let Some(bodies) = &self.bodies {
            bodies.compute_skin_pressures(work);
        }
    }

    /// The kernel of the Grab tool, if there is a body to grab.
    pub fn grab(&self) -> Option<&Kernel> {
        self.bodies.as_ref()?.grab.as_ref()
    }
}
