//! Diffusion's increment on the GPU: one dispatch for each Chebyshev iteration.

use anyhow::{Result, bail};

use super::{Diffusion, Solver};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Table, Work};
use crate::sims::fields::evolving::SheetBuffers;

pub struct GpuDiffusion {
    /// Of all species together.
    pub rows: usize,
    /// Where [`Self::encode`] leaves its result.
    pub increment: wgpu::Buffer,
    iterations: usize,
    begin: Kernel,
    /// The two estimates of the increment swap roles at each iteration.
    iterate: [Kernel; 2],
}

impl GpuDiffusion {
    pub fn new(diffusion: &Diffusion, gpu: &Gpu, SheetBuffers { values, free }: &SheetBuffers) -> Result<Self> {
        let Solver::Chebyshev(chebyshev) = &diffusion.solver else { bail!("this mesh is solved on the CPU") };
        let [starts, entries, mass_share] = &chebyshev.on_device.get_or_upload(gpu, || {
            Ok([
                gpu.upload("slice starts", &chebyshev.matrix.starts)?,
                gpu.upload("weights", &chebyshev.matrix.entries)?,
                gpu.upload("mass shares", &chebyshev.mass_share)?,
            ])
        })?;
        let (rows, iterations) = (chebyshev.mass_share.as_flattened().len(), chebyshev.factors.len());
        let row_count = gpu.upload("rows", &[rows as u32])?;
        let [drive, first, second] = ["drive", "increment", "increment"].map(|label| gpu.zeroed::<f32>(label, rows));
        let factors = Table::new(gpu, "relaxation factors", &chebyshev.factors)?;
        let sweep = |path, x, binds: &[_]| {
            gpu.kernel(
                path,
                &[&[Input(starts), Input(entries), Input(x), Uniform(&row_count), Input(free)], binds].concat(),
            )
        };
        let iterate = |latest, before| {
            sweep("fields/iterate.wgsl", latest, &[factors.bind(), Input(&drive), Input(mass_share), Output(before)])
        };
        Ok(Self {
            rows,
            iterations,
            begin: sweep("fields/begin.wgsl", values, &[Output(&drive), Output(&first), Output(&second)])?,
            iterate: [iterate(&first, &second)?, iterate(&second, &first)?],
            increment: if iterations.is_multiple_of(2) { first } else { second },
        })
    }

    pub fn encode(&self, work: &mut Work) {
        work.each(&self.begin, self.rows);
        for iteration in 0..self.iterations {
            work.each_with_row(&self.iterate[iteration % 2], self.rows, iteration);
        }
    }
}
