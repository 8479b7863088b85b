//! Solves a diffusion step on the CPU. `fields/begin.wgsl` and `fields/iterate.wgsl` do the same iterations on the GPU.

use anyhow::Result;

use super::system::{Diffusion, ScaledSystem, Solver, factorise, step_scale};
use crate::model::{Task, pass};
use crate::numerics::Threads;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::sliced::{SLICE_ROWS, Slice, flush_to_zero, sweep};
use crate::sims::fields::evolving::FieldData;

/// One stepper's workspace for solving a [`Diffusion`].
pub struct CpuDiffusion {
    threads: Threads,
    /// The system's right-hand side.
    rhs: Vec<Slice>,
    /// The latest iterate of the increment.
    increment: Vec<Slice>,
    /// The iterate before `increment`.
    previous: Vec<Slice>,
    factorisation: Option<Factorisation>,
}

/// A direct solver for each species. They are valid while the level and the held vertices stay the same.
struct Factorisation {
    solvers: Vec<Cholesky>,
    level: u32,
    free: Vec<f32>,
}

impl CpuDiffusion {
    pub fn new(diffusion: &Diffusion, threads: Threads) -> Self {
        let slices = diffusion.diffusion_times.len() * diffusion.laplacian.rows().div_ceil(SLICE_ROWS);
        let zeros = || vec![Slice::default(); slices];
        Self { threads, rhs: zeros(), increment: zeros(), previous: zeros(), factorisation: None }
    }

    /// Solves a step of `level` from `field`, and returns the change in each value.
    pub fn increment(&mut self, diffusion: &Diffusion, level: u32, field: &FieldData, task: &Task) -> Result<&[Slice]> {
        match (&diffusion.solver, diffusion.relaxation_factors(level, diffusion.max_cpu_iterations)) {
            (Solver::Chebyshev(system), Some(factors)) => {
                pass("iterate", || self.iterate(system, &factors, level, field, task))?;
            }
            _ => pass("solve", || self.solve_directly(diffusion, level, field))?,
        }
        Ok(&self.increment)
    }

    fn solve_directly(&mut self, diffusion: &Diffusion, level: u32, field: &FieldData) -> Result<()> {
        let Diffusion { laplacian, diffusion_times, .. } = diffusion;
        let free = &field.free.as_flattened()[..laplacian.rows()];
        let solvers = match (&diffusion.solver, &mut self.factorisation) {
            (Solver::Direct(all_free), _) if level == 0 && !free.contains(&0.0) => all_free,
            (_, Some(cached)) if cached.level == level && cached.free == free => &cached.solvers,
            (_, cache) => {
                // The old factors are dropped before the new ones are made, so that only one set is in memory.
                let pattern = match cache.take() {
                    Some(stale) => Pattern::reusing(laplacian, &stale.solvers[0]),
                    None => Pattern::of(laplacian)?,
                };
                let solvers = factorise(&pattern, laplacian, diffusion_times, level, |row| free[row] != 0.0)?;
                &cache.insert(Factorisation { solvers, level, free: free.to_vec() }).solvers
            }
        };

        let (values, remainders) = field.values.as_flattened().split_at(self.increment.len() * SLICE_ROWS);
        let stride = values.len() / diffusion_times.len();
        let species = values.chunks(stride).zip(self.increment.as_flattened_mut().chunks_mut(stride));
        for ((values, increment), (t, cholesky)) in species.zip(diffusion_times.iter().zip(solvers)) {
            let mut u: Vec<f64> = values.iter().map(|&u| u.into()).collect();
            for (u, &remainder) in u.iter_mut().zip(remainders) {
                *u += f64::from(remainder);
            }

            let t = t * step_scale(level);
            let mut solved: Vec<f64> = (0..laplacian.rows()).map(|row| -t * laplacian.apply_row(row, &u)).collect();
            cholesky.solve(&mut solved);
            for ((increment, value), free) in increment.iter_mut().zip(solved).zip(free) {
                *increment = free * value as f32;
            }
        }
        Ok(())
    }

    /// Runs one Jacobi sweep from zero, and then one Chebyshev iteration for each of `factors`.
    fn iterate(
        &mut self,
        system: &ScaledSystem,
        factors: &[f32],
        level: u32,
        field: &FieldData,
        task: &Task,
    ) -> Result<()> {
        let Self { threads, rhs, increment, previous, .. } = self;
        let ScaledSystem { matrix, mass_ratio, .. } = system;
        let free = &field.free;
        let (values, remainders) = field.values.split_at(rhs.len());
        let mass_scale = (1.0 / step_scale(level)) as f32;

        sweep(
            *threads,
            rhs,
            #[inline(always)]
            |slice, _| {
                let inflow = matrix.inflow(slice, values);
                let remainder_inflow =
                    if remainders.is_empty() { Slice::default() } else { matrix.inflow(slice, remainders) };
                std::array::from_fn(|lane| {
                    free[slice][lane]
                        * flush_to_zero(
                            (inflow[lane] + remainder_inflow[lane]) / (1.0 + mass_scale * mass_ratio[slice][lane]),
                        )
                })
            },
        );
        if factors.is_empty() {
            increment.copy_from_slice(rhs);
        }

        // The first two iterates are zero and `rhs`. They are read in place, since a copy would run on one thread.
        for (iteration, &factor) in factors.iter().enumerate() {
            task.check()?;
            let latest: &[Slice] = if iteration == 0 { rhs } else { increment };
            sweep(
                *threads,
                previous,
                #[inline(always)]
                |slice, stored| {
                    let inflow = matrix.inflow(slice, latest);
                    let [latest, rhs, mass_ratio, free] = [latest, rhs, mass_ratio, free].map(|block| block[slice]);
                    let old = match iteration {
                        0 => Slice::default(),
                        1 => rhs,
                        _ => stored,
                    };
                    let mut next = Slice::default();
                    for lane in 0..SLICE_ROWS {
                        let mass_ratio = mass_scale * mass_ratio[lane];
                        let residual = rhs[lane] + (inflow[lane] - mass_ratio * latest[lane]) / (1.0 + mass_ratio);
                        next[lane] =
                            free[lane] * flush_to_zero(old[lane] + factor * (latest[lane] - old[lane] + residual));
                    }
                    next
                },
            );
            std::mem::swap(increment, previous);
        }
        Ok(())
    }
}
