//! A conduction step on the GPU.
//!
//! The host has to know how many iterations to record, so the CPU solves a hard problem for a few lengths of step
//! beforehand. A solve that still falls short spoils the field on purpose, so that the run stops and says so.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::cpu::step_nodes;
use super::scheme::ConductionScheme;
use super::system::{System, TOLERANCE, inertia_scale};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Table, Work};
use crate::model::Params;
use crate::numerics::Threads;
use crate::numerics::multigrid::{CpuSolver, GpuSolver, HELD_SHIFT};
use crate::numerics::random::uniform_signed;
use crate::sims::fields::evolving::{FieldBuffers, FieldData, GpuScheme, Steps};
use crate::sims::fields::heat::addition::GpuAddition;

/// The iterations are counted at every so many levels, and the levels between take the next count.
const LEVELS_PER_TRIAL: usize = 4;
/// The GPU records this many times the iterations of the trial, and [`SPARE_ITERATIONS`] more.
const ITERATION_MARGIN: f64 = 1.3;
const SPARE_ITERATIONS: usize = 3;

/// For every [`LEVELS_PER_TRIAL`]th level, how many iterations to record. `start` is the field at time 0.
pub fn plan_iterations(system: &System, start: &FieldData, range: [f64; 2]) -> Result<Vec<usize>> {
    let mut solver = CpuSolver::new(&system.hierarchy, Threads::Pool);
    let rows = start.values.as_flattened().len() / 2;
    let mut counts = Vec::new();
    for trial in 0..=(system.max_level as usize).div_ceil(LEVELS_PER_TRIAL) {
        // The first step starts from noise, and the second from the smooth field that is then left.
        let mut field = FieldData { values: start.values.clone(), free: start.free.clone() };
        for (row, value) in field.values.as_flattened_mut()[..rows].iter_mut().enumerate() {
            *value += ((range[1] - range[0]) * uniform_signed([0, 0], [row as u32, 0])) as f32;
        }
        let step = Steps { count: 1, level: (trial * LEVELS_PER_TRIAL) as u32, fraction: 1.0, start_time: 0.0 };
        let mut most = counts.last().copied().unwrap_or(0);
        for _ in 0..2_usize.div_ceil(system.passes()) {
            most = most.max(step_nodes(system, &mut solver, &mut field, step, Threads::Pool, &|_| true)?);
        }
        counts.push(most);
    }
    Ok(counts.into_iter().map(|count| (ITERATION_MARGIN * count as f64) as usize + SPARE_ITERATIONS).collect())
}

/// The uniforms of `heat/assemble.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct AssembleUniforms {
    rows: u32,
    first_row: u32,
    inertia_scale: f32,
    held_shift: f32,
}

pub struct GpuStep {
    scheme: Arc<ConductionScheme>,
    iterations: Vec<usize>,
    solver: GpuSolver,
    assemble: Kernel,
    vouch: Kernel,
    addition: GpuAddition,
    /// For a solid, the kernels that sample its vertices and write them into the field.
    show: Option<[Kernel; 2]>,
}

impl GpuStep {
    pub fn new(scheme: Arc<ConductionScheme>, iterations: Vec<usize>, gpu: &Gpu, field: &FieldBuffers) -> Result<Self> {
        let system = &scheme.system;
        let solver = GpuSolver::new(&system.hierarchy, gpu, TOLERANCE)?;
        let stride = system.first_row + system.rows();
        let of_level = |level: u32| AssembleUniforms {
            rows: system.rows() as u32,
            first_row: system.first_row as u32,
            inertia_scale: inertia_scale(level),
            held_shift: HELD_SHIFT,
        };
        let levels = Table::new(gpu, "levels", &Vec::from_iter((0..=system.max_level).map(of_level)))?;
        let assemble_binds = [
            Input(&solver.matrix[0]),
            Input(&solver.matrix[1]),
            Input(&field.values),
            levels.bind(),
            Input(&field.free),
            Input(&gpu.upload("node terms", &system.terms)?),
            Output(&solver.shift),
            Output(&solver.rhs),
        ];

        let mut show = None;
        if let Some(sampling) = &scheme.vertices {
            let (sample, rises) = sampling.on_gpu(gpu, &field.values, stride)?;
            let uniforms =
                gpu.upload("shown rows", &[system.first_row as u32, stride as u32, scheme.reference().to_bits(), 0])?;
            show = Some([
                sample,
                gpu.kernel("heat/show.wgsl", &[Uniform(&uniforms), Input(&rises), Output(&field.values)])?,
            ]);
        }
        let not_a_number = gpu.upload("NaN", &[f32::NAN])?;
        Ok(Self {
            assemble: gpu.kernel("heat/assemble.wgsl", &assemble_binds)?,
            vouch: gpu.kernel(
                "heat/vouch.wgsl",
                &[Uniform(&not_a_number), Input(&solver.progress), Output(&solver.solution)],
            )?,
            addition: GpuAddition::new(gpu, field, system.first_row..stride, &solver.solution)?,
            scheme,
            iterations,
            solver,
            show,
        })
    }
}

impl GpuScheme for GpuStep {
    fn encode(&mut self, work: &mut Work, Steps { count, level, fraction, .. }: Steps, _: &Params) -> Result<()> {
        let system = &self.scheme.system;
        for _ in 0..count as usize * system.passes() {
            work.each_with_row(&self.assemble, system.rows(), level as usize);
            self.solver.begin(work);
            self.solver.iterate(work, self.iterations[(level as usize).div_ceil(LEVELS_PER_TRIAL)]);
            work.each(&self.vouch, 1);
            self.addition.encode(work, fraction);
        }
        for kernel in self.show.iter().flatten() {
            work.each(kernel, system.first_row);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::system::NodeTerms;
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layouts() {
        assert_layout!("heat/assemble.wgsl", AssembleUniforms { rows, first_row, inertia_scale, held_shift });
        assert_layout!("heat/assemble.wgsl", NodeTerms { inertia, sink, target_temperature, source });
    }
}
