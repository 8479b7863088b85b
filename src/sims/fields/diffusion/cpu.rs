//! Diffusion's increment on the CPU. `fields/begin.wgsl` and `fields/iterate.wgsl` are the twins.

use super::{Chebyshev, Diffusion, Solver, factorise};
use crate::model::{Cancelled, Task, pass};
use crate::numerics::Threads;
use crate::numerics::cholesky::Cholesky;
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
    /// The direct solver for when values are held, and which were free when it was made.
    with_held: Option<(Vec<Slice>, Vec<Cholesky>)>,
}

impl CpuDiffusion {
    pub fn new(diffusion: &Diffusion, threads: Threads) -> Self {
        let slices = diffusion.ts.len() * diffusion.laplacian.rows().div_ceil(SLICE_ROWS);
        let [drive, increment, earlier] = [(); 3].map(|()| vec![Slice::default(); slices]);
        Self { threads, drive, increment, earlier, with_held: None }
    }

    pub fn increment(&mut self, diffusion: &Diffusion, sheet: &Sheet, task: &Task) -> Result<&[Slice], Cancelled> {
        match &diffusion.solver {
            Solver::Chebyshev(chebyshev) => pass("iterate", || self.iterate(chebyshev, sheet, task))?,
            Solver::Direct(all_free) => pass("solve", || self.solve(diffusion, all_free, sheet)),
        }
        Ok(&self.increment)
    }

    fn solve(&mut self, Diffusion { laplacian, ts, .. }: &Diffusion, all_free: &[Cholesky], sheet: &Sheet) {
        let free = &sheet.free.as_flattened()[..laplacian.rows()];
        if self.with_held.as_ref().is_none_or(|(made_for, _)| *made_for != sheet.free) {
            // Holding values only adds to a diagonal that has been factorised before.
            let solvers = free.contains(&0.0).then(|| factorise(laplacian, ts, |row| free[row] != 0.0).ok()).flatten();
            self.with_held = solvers.map(|solvers| (sheet.free.clone(), solvers));
        }
        let solvers = self.with_held.as_ref().map_or(all_free, |(_, solvers)| solvers);
        let slices = sheet.values.len() / ts.len();
        for ((values, increment), (t, cholesky)) in
            sheet.values.chunks(slices).zip(self.increment.chunks_mut(slices)).zip(ts.iter().zip(solvers))
        {
            let u: Vec<f64> = values.as_flattened().iter().map(|&u| u.into()).collect();
            let mut solved: Vec<f64> = (0..laplacian.rows()).map(|row| -t * laplacian.apply_row(row, &u)).collect();
            cholesky.solve(&mut solved);
            for ((slot, value), free) in increment.as_flattened_mut().iter_mut().zip(solved).zip(free) {
                *slot = free * value as f32;
            }
        }
    }

    fn iterate(
        &mut self,
        Chebyshev { matrix, mass_share, factors, .. }: &Chebyshev,
        Sheet { values, free }: &Sheet,
        task: &Task,
    ) -> Result<(), Cancelled> {
        let Self { threads, drive, increment, earlier, .. } = self;
        sweep(
            *threads,
            drive,
            #[inline(always)]
            |slice, _| {
                let inflow = matrix.inflow(slice, values);
                std::array::from_fn(|lane| free[slice][lane] * inflow[lane])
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
                    let (latest, inflow) = (increment[slice], matrix.inflow(slice, increment));
                    let (drive, mass_share, free) = (drive[slice], mass_share[slice], free[slice]);
                    let mut next = Slice::default();
                    for lane in 0..SLICE_ROWS {
                        let residual = drive[lane] + inflow[lane] - mass_share[lane] * latest[lane];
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
