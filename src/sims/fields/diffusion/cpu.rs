//! Diffusion's increment on the CPU. `fields/begin.wgsl` and `fields/iterate.wgsl` are the twins.

use anyhow::Result;

use super::{Chebyshev, Diffusion, Solver, factorise, length_of};
use crate::model::{Task, pass};
use crate::numerics::Threads;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::sliced::{SLICE_ROWS, Slice, flushed, sweep};
use crate::sims::fields::evolving::Sheet;

/// Room to work in.
pub struct CpuDiffusion {
    threads: Threads,
    /// The system's right-hand side.
    drive: Vec<Slice>,
    /// The latest estimate of the increment, and the one before it.
    increment: Vec<Slice>,
    earlier: Vec<Slice>,
    factorised: Option<Factorised>,
}

/// The direct solver of each species, and what it was made for.
struct Factorised {
    solvers: Vec<Cholesky>,
    level: u32,
    free: Vec<f32>,
}

impl CpuDiffusion {
    pub fn new(diffusion: &Diffusion, threads: Threads) -> Self {
        let slices = diffusion.ts.len() * diffusion.laplacian.rows().div_ceil(SLICE_ROWS);
        let [drive, increment, earlier] = [(); 3].map(|()| vec![Slice::default(); slices]);
        Self { threads, drive, increment, earlier, factorised: None }
    }

    pub fn increment(&mut self, diffusion: &Diffusion, level: u32, sheet: &Sheet, task: &Task) -> Result<&[Slice]> {
        match (&diffusion.solver, diffusion.relaxation_factors(level, diffusion.max_cpu_iterations)) {
            (Solver::Chebyshev(system), Some(factors)) => {
                pass("iterate", || self.iterate(system, &factors, level, sheet, task))?;
            }
            _ => pass("solve", || self.solve(diffusion, level, sheet))?,
        }
        Ok(&self.increment)
    }

    fn solve(&mut self, diffusion: &Diffusion, level: u32, sheet: &Sheet) -> Result<()> {
        let Diffusion { laplacian, ts, .. } = diffusion;
        let free = &sheet.free.as_flattened()[..laplacian.rows()];
        let solvers = match (&diffusion.solver, &mut self.factorised) {
            (Solver::Direct(all_free), _) if level == 0 && !free.contains(&0.0) => all_free,
            (_, Some(known)) if known.level == level && known.free == free => &known.solvers,
            (_, slot) => {
                // The last factors are dropped before the next are made.
                let pattern = match slot.take() {
                    Some(earlier) => Pattern::reusing(laplacian, &earlier.solvers[0]),
                    None => Pattern::of(laplacian)?,
                };
                let solvers = factorise(&pattern, laplacian, ts, level, |row| free[row] != 0.0)?;
                &slot.insert(Factorised { solvers, level, free: free.to_vec() }).solvers
            }
        };

        let (values, remainders) = sheet.values.as_flattened().split_at(self.increment.len() * SLICE_ROWS);
        let stride = values.len() / ts.len();
        let species = values.chunks(stride).zip(self.increment.as_flattened_mut().chunks_mut(stride));
        for ((values, increment), (t, cholesky)) in species.zip(ts.iter().zip(solvers)) {
            let mut u: Vec<f64> = values.iter().map(|&u| u.into()).collect();
            for (u, &remainder) in u.iter_mut().zip(remainders) {
                *u += f64::from(remainder);
            }
            let t = t * length_of(level);
            let mut solved: Vec<f64> = (0..laplacian.rows()).map(|row| -t * laplacian.apply_row(row, &u)).collect();
            cholesky.solve(&mut solved);
            for ((slot, value), free) in increment.iter_mut().zip(solved).zip(free) {
                *slot = free * value as f32;
            }
        }
        Ok(())
    }

    fn iterate(&mut self, system: &Chebyshev, factors: &[f32], level: u32, sheet: &Sheet, task: &Task) -> Result<()> {
        let Self { threads, drive, increment, earlier, .. } = self;
        let Chebyshev { matrix, inertia, .. } = system;
        let free = &sheet.free;
        let (values, remainders) = sheet.values.split_at(drive.len());
        let inertia_scale = (1.0 / length_of(level)) as f32;
        sweep(
            *threads,
            drive,
            #[inline(always)]
            |slice, _| {
                let inflow = matrix.inflow(slice, values);
                let rest = if remainders.is_empty() { Slice::default() } else { matrix.inflow(slice, remainders) };
                std::array::from_fn(|lane| {
                    free[slice][lane]
                        * flushed((inflow[lane] + rest[lane]) / (1.0 + inertia_scale * inertia[slice][lane]))
                })
            },
        );
        increment.copy_from_slice(drive);
        earlier.fill(Slice::default());
        for &factor in factors {
            task.check()?;
            sweep(
                *threads,
                earlier,
                #[inline(always)]
                |slice, before| {
                    let inflow = matrix.inflow(slice, increment);
                    let [latest, drive, inertia, free] = [&**increment, drive, inertia, free].map(|block| block[slice]);
                    let mut next = Slice::default();
                    for lane in 0..SLICE_ROWS {
                        let inertia = inertia_scale * inertia[lane];
                        let residual = drive[lane] + (inflow[lane] - inertia * latest[lane]) / (1.0 + inertia);
                        next[lane] =
                            free[lane] * flushed(before[lane] + factor * (latest[lane] - before[lane] + residual));
                    }
                    next
                },
            );
            std::mem::swap(increment, earlier);
        }
        Ok(())
    }
}
