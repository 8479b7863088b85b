//! Heat on the CPU. Each row is a gather, so serial and parallel give the same bits.

use std::sync::Arc;

use pulp::Arch;

use super::setup::HeatedSurface;
use super::solver::{Chebyshev, Solver, flushed};
use crate::gpu::Pending;
use crate::model::{Batch, Cancelled, Edit, Frame, Report, Setup, State, Stepper, Task};
use crate::numerics::Threads;
use crate::numerics::sliced::{SLICE_ROWS, Slice};

const SLICES_PER_CHUNK: usize = 256;

pub struct CpuHeat {
    setup: Arc<HeatedSurface>,
    threads: Threads,
    step: u64,
    u: Vec<Slice>,
    /// The system's right-hand side.
    drive: Vec<Slice>,
    /// The latest estimate of the increment, and the one before it.
    increment: Vec<Slice>,
    earlier: Vec<Slice>,
}

impl CpuHeat {
    pub fn new(setup: Arc<HeatedSurface>, threads: Threads, state: &State) -> Self {
        let u = setup.unpack(state);
        let [drive, increment, earlier] = [(); 3].map(|()| vec![Slice::default(); u.len()]);
        Self { setup, threads, step: state.step, u, drive, increment, earlier }
    }

    fn step(&mut self, task: &Task) -> Result<(), Cancelled> {
        task.check()?;
        match &Arc::clone(&self.setup).solver {
            Solver::Chebyshev(chebyshev) => self.iterate(chebyshev, task)?,
            Solver::Direct { laplacian, t, cholesky } => {
                let u: Vec<f64> = self.u.as_flattened().iter().map(|&u| u.into()).collect();
                let mut increment: Vec<f64> =
                    (0..laplacian.rows()).map(|row| -t * laplacian.apply_row(row, &u)).collect();
                cholesky.solve(&mut increment);
                self.increment
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(increment)
                    .for_each(|(slot, value)| *slot = value as f32);
            }
        }
        for (u, increment) in self.u.as_flattened_mut().iter_mut().zip(self.increment.as_flattened()) {
            *u = flushed(*u + increment);
        }
        self.step += 1;
        Ok(())
    }

    /// Leaves the step's increment in `self.increment`. `heat/begin.wgsl` and `heat/iterate.wgsl` are the twins.
    fn iterate(&mut self, Chebyshev { matrix, mass_share, factors }: &Chebyshev, task: &Task) -> Result<(), Cancelled> {
        let Self { threads, u, drive, increment, earlier, .. } = self;
        sweep(
            *threads,
            drive,
            #[inline(always)]
            |slice, _| matrix.inflow(slice, u),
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
                    let (latest, inflow, drive, mass_share) =
                        (increment[slice], matrix.inflow(slice, increment), drive[slice], mass_share[slice]);
                    let mut next = Slice::default();
                    for lane in 0..SLICE_ROWS {
                        let residual = drive[lane] + inflow[lane] - mass_share[lane] * latest[lane];
                        next[lane] = flushed(before[lane] + factor * (latest[lane] - before[lane] + residual));
                    }
                    next
                },
            );
            std::mem::swap(increment, earlier);
        }
        Ok(())
    }
}

/// Replaces each slice of `values` by `update` of its index and itself, compiled for this CPU's SIMD.
fn sweep(threads: Threads, values: &mut [Slice], update: impl Fn(usize, Slice) -> Slice + Sync) {
    threads.each(values.chunks_mut(SLICES_PER_CHUNK).enumerate(), |(chunk, values)| {
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for (value, slice) in values.iter_mut().zip(chunk * SLICES_PER_CHUNK..) {
                    *value = update(slice, *value);
                }
            },
        );
    });
}

impl Stepper for CpuHeat {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let mut rows = Vec::new();
        for _ in 0..batch.fixed_steps(self.step, self.setup.outline().step_time) {
            if self.step(task).is_err() {
                break;
            }
            rows.push(self.setup.sample(self.step, &self.u));
        }
        Pending::ready(Report { step: self.step, time: self.setup.time_at(self.step), rows, ..Report::default() })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Action(action) = edit
            && let Some(dab) = self.setup.dab(action)
        {
            for (u, &position) in self.u.as_flattened_mut().iter_mut().zip(&self.setup.surface.positions) {
                *u = dab.paint(position, *u);
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.setup.pack(self.step, self.u.as_flattened()))
    }

    fn frame(&mut self) -> Frame {
        self.setup.frame(self.u.as_flattened().to_vec().into())
    }
}
