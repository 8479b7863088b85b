//! Solves a diffusion step on the GPU, with one dispatch for each Chebyshev iteration.

use anyhow::{Context, Result, bail};
use bytemuck::{Pod, Zeroable};

use super::system::{Diffusion, Solver, step_scale};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Table, Work};
use crate::sims::fields::evolving::FieldBuffers;

/// The uniforms that differ from one iteration to another.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Iteration {
    /// The Chebyshev relaxation factor.
    factor: f32,
    /// The first step's length over this one's.
    mass_scale: f32,
}

/// One stepper's buffers and kernels for solving a [`Diffusion`].
pub struct GpuDiffusion {
    /// The number of rows of all species together, with padding.
    pub rows: usize,
    /// Where [`Self::encode`] leaves its result.
    pub increment: wgpu::Buffer,
    gpu: Gpu,
    /// The starts of the matrix's slices, its entries, and the mass ratios.
    system: [wgpu::Buffer; 3],
    field: FieldBuffers,
    /// The number of rows, and the offset of their remainders or 0.
    uniforms: wgpu::Buffer,
    rhs: wgpu::Buffer,
    spare_iterate: wgpu::Buffer,
    kernels: Option<LevelKernels>,
}

/// The kernels for steps of one length.
struct LevelKernels {
    level: u32,
    iterations: usize,
    begin: Kernel,
    /// The two iterates of the increment swap roles at each iteration.
    iterate: [Kernel; 2],
}

impl GpuDiffusion {
    pub fn new(diffusion: &Diffusion, gpu: &Gpu, field: &FieldBuffers) -> Result<Self> {
        let Solver::Chebyshev(chebyshev) = &diffusion.solver else { bail!("this mesh is solved on the CPU") };
        let system = chebyshev.on_device.get_or_upload(gpu, || {
            Ok([
                gpu.upload("slice starts", &chebyshev.matrix.starts)?,
                gpu.upload("weights", &chebyshev.matrix.entries)?,
                gpu.upload("inertia", &chebyshev.mass_ratio)?,
            ])
        })?;

        let rows = chebyshev.mass_ratio.as_flattened().len();
        let remainder_offset = if diffusion.has_remainders { rows } else { 0 };
        let mut solver = Self {
            rows,
            increment: gpu.zeroed::<f32>("increment", rows),
            gpu: gpu.clone(),
            system,
            field: field.clone(),
            uniforms: gpu.upload("rows", &[rows as u32, remainder_offset as u32])?,
            rhs: gpu.zeroed::<f32>("drive", rows),
            spare_iterate: gpu.zeroed::<f32>("increment", rows),
            kernels: None,
        };
        // The shaders are compiled now, so that the first step does not hold up the thread that runs it.
        solver.kernels = Some(solver.kernels_for(diffusion, diffusion.first_level)?);
        Ok(solver)
    }

    fn kernels_for(&self, diffusion: &Diffusion, level: u32) -> Result<LevelKernels> {
        let max_iterations = diffusion.max_gpu_iterations;
        let factors = diffusion.relaxation_factors(level, max_iterations).with_context(|| {
            format!(
                "the steps have grown so long that each would take over {max_iterations} iterations; \
                 use the CPU from here, or set time_step"
            )
        })?;
        let mass_scale = (1.0 / step_scale(level)) as f32;
        let rows: Vec<_> = factors.iter().map(|&factor| Iteration { factor, mass_scale }).collect();
        let table = Table::new(&self.gpu, "iterations", &rows)?;

        let [starts, entries, mass_ratio] = &self.system;
        let sweep = |path, x, binds: &[_]| {
            let shared = [Input(starts), Input(entries), Input(x), Uniform(&self.uniforms), Input(&self.field.free)];
            self.gpu.kernel(path, &[&shared[..], &[table.bind(), Input(mass_ratio)], binds].concat())
        };
        let iterate = |latest, previous| sweep("fields/iterate.wgsl", latest, &[Input(&self.rhs), Output(previous)]);
        // The two buffers start in the order that makes the last iteration write to `increment`.
        let (first, second) = if factors.len().is_multiple_of(2) {
            (&self.increment, &self.spare_iterate)
        } else {
            (&self.spare_iterate, &self.increment)
        };
        Ok(LevelKernels {
            level,
            iterations: factors.len(),
            begin: sweep("fields/begin.wgsl", &self.field.values, &[Output(&self.rhs), Output(first), Output(second)])?,
            iterate: [iterate(first, second)?, iterate(second, first)?],
        })
    }

    /// Records the dispatches of one step of `level`. Fails if that is too long to solve by iterating.
    pub fn encode(&mut self, diffusion: &Diffusion, level: u32, work: &mut Work) -> Result<()> {
        let kernels = match self.kernels.take() {
            Some(kernels) if kernels.level == level => kernels,
            _ => self.kernels_for(diffusion, level)?,
        };
        work.each_with_row(&kernels.begin, self.rows, 0);
        for iteration in 0..kernels.iterations {
            work.each_with_row(&kernels.iterate[iteration % 2], self.rows, iteration);
        }
        self.kernels = Some(kernels);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("fields/system.wgsl", Iteration { factor, mass_scale });
    }
}
