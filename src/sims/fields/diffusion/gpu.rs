//! Diffusion's increment on the GPU: one dispatch for each Chebyshev iteration.

use anyhow::{Context, Result, bail};
use bytemuck::{Pod, Zeroable};

use super::{Diffusion, Solver, length_of};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Table, Work};
use crate::sims::fields::evolving::SheetBuffers;

/// What differs from one iteration to another.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Iteration {
    factor: f32,
    /// The first step's length over this one's.
    inertia_scale: f32,
}

pub struct GpuDiffusion {
    /// Of all species together.
    pub rows: usize,
    /// Where [`Self::encode`] leaves its result.
    pub increment: wgpu::Buffer,
    gpu: Gpu,
    /// The starts of the slices, their entries, and each row's inertia.
    system: [wgpu::Buffer; 3],
    sheet: SheetBuffers,
    /// The rows, and where their remainders start, or 0.
    layout: wgpu::Buffer,
    drive: wgpu::Buffer,
    other_estimate: wgpu::Buffer,
    level: Option<Level>,
}

/// The kernels for steps of one length.
struct Level {
    number: u32,
    iterations: usize,
    begin: Kernel,
    /// The two estimates of the increment swap roles at each iteration.
    iterate: [Kernel; 2],
}

impl GpuDiffusion {
    pub fn new(diffusion: &Diffusion, gpu: &Gpu, sheet: &SheetBuffers) -> Result<Self> {
        let Solver::Chebyshev(chebyshev) = &diffusion.solver else { bail!("this mesh is solved on the CPU") };
        let system = chebyshev.on_device.get_or_upload(gpu, || {
            Ok([
                gpu.upload("slice starts", &chebyshev.matrix.starts)?,
                gpu.upload("weights", &chebyshev.matrix.entries)?,
                gpu.upload("inertia", &chebyshev.inertia)?,
            ])
        })?;
        let rows = chebyshev.inertia.as_flattened().len();
        let first_remainder = if diffusion.has_remainders { rows } else { 0 };
        let mut made = Self {
            rows,
            increment: gpu.zeroed::<f32>("increment", rows),
            gpu: gpu.clone(),
            system,
            sheet: sheet.clone(),
            layout: gpu.upload("rows", &[rows as u32, first_remainder as u32])?,
            drive: gpu.zeroed::<f32>("drive", rows),
            other_estimate: gpu.zeroed::<f32>("increment", rows),
            level: None,
        };
        // This compiles the shaders, which must not wait for the runner's thread.
        made.level = Some(made.plan(diffusion, 0)?);
        Ok(made)
    }

    fn plan(&self, diffusion: &Diffusion, number: u32) -> Result<Level> {
        let max_iterations = diffusion.max_gpu_iterations;
        let factors = diffusion.relaxation_factors(number, max_iterations).with_context(|| {
            format!(
                "the steps have grown so long that each would take over {max_iterations} iterations; \
                 use the CPU from here, or set time_step"
            )
        })?;
        let inertia_scale = (1.0 / length_of(number)) as f32;
        let rows: Vec<_> = factors.iter().map(|&factor| Iteration { factor, inertia_scale }).collect();
        let table = Table::new(&self.gpu, "iterations", &rows)?;

        let [starts, entries, inertia] = &self.system;
        let sweep = |path, x, binds: &[_]| {
            let shared = [Input(starts), Input(entries), Input(x), Uniform(&self.layout), Input(&self.sheet.free)];
            self.gpu.kernel(path, &[&shared[..], &[table.bind(), Input(inertia)], binds].concat())
        };
        let iterate = |latest, before| sweep("fields/iterate.wgsl", latest, &[Input(&self.drive), Output(before)]);
        // They start so that the last iteration writes to `increment`.
        let (first, second) = if factors.len().is_multiple_of(2) {
            (&self.increment, &self.other_estimate)
        } else {
            (&self.other_estimate, &self.increment)
        };
        Ok(Level {
            number,
            iterations: factors.len(),
            begin: sweep(
                "fields/begin.wgsl",
                &self.sheet.values,
                &[Output(&self.drive), Output(first), Output(second)],
            )?,
            iterate: [iterate(first, second)?, iterate(second, first)?],
        })
    }

    /// Fails if a step of `level` is too long to solve by iterating.
    pub fn encode(&mut self, diffusion: &Diffusion, level: u32, work: &mut Work) -> Result<()> {
        let planned = match self.level.take() {
            Some(planned) if planned.number == level => planned,
            _ => self.plan(diffusion, level)?,
        };
        work.each_with_row(&planned.begin, self.rows, 0);
        for iteration in 0..planned.iterations {
            work.each_with_row(&planned.iterate[iteration % 2], self.rows, iteration);
        }
        self.level = Some(planned);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("fields/system.wgsl", Iteration { factor, inertia_scale });
    }
}
