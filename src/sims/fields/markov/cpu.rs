//! The chain on the CPU. `markov/search.wgsl` and `markov/step.wgsl` are the twins.

use std::sync::Arc;

use super::{Chain, WEIGHT_STEPS};
use crate::model::{Cancelled, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::{SLICE_ROWS, Slice, SlicedMatrix, flushed, sweep};
use crate::sims::fields::evolving::{CpuLaw, Sheet, Stride};

const POINTS_PER_CHUNK: usize = 1024;

pub struct OnCpu {
    chain: Arc<Chain>,
    threads: Threads,
    next: Vec<Slice>,
}

impl OnCpu {
    pub fn new(chain: Arc<Chain>, threads: Threads) -> Self {
        Self { next: vec![Slice::default(); chain.tree.points.len().div_ceil(SLICE_ROWS)], chain, threads }
    }
}

impl Chain {
    fn fill_row(&self, point: usize, row: &mut [(u32, f32)]) {
        for (entry, other) in row.iter_mut().zip(self.tree.nearest(point, self.others)) {
            *entry = (
                other,
                (WEIGHT_STEPS * libm::expf(-self.tree.distance_squared(point, other as usize) * self.inverse_t()))
                    .round(),
            );
        }
        let sum = WEIGHT_STEPS + row.iter().map(|entry| entry.1).sum::<f32>();
        row.iter_mut().for_each(|entry| entry.1 /= sum);
    }
}

impl CpuLaw for OnCpu {
    fn prepare(&mut self, task: &Task) {
        let (chain, others) = (&*self.chain, self.chain.others);
        // Another stepper may finish the same graph first.
        let is_wanted = || !task.is_cancelled() && chain.on_host.get().is_none();
        if !is_wanted() {
            return;
        }
        let mut entries = vec![(0, 0.0); chain.tree.points.len() * others];
        self.threads.each(entries.chunks_mut(POINTS_PER_CHUNK * others).enumerate(), |(chunk, rows)| {
            if is_wanted() {
                rows.chunks_mut(others)
                    .zip(chunk * POINTS_PER_CHUNK..)
                    .for_each(|(row, point)| chain.fill_row(point, row));
            }
        });
        if is_wanted() {
            chain.on_host.get_or_init(|| {
                SlicedMatrix::new(chain.tree.points.len(), |row| entries[row * others..][..others].iter().copied())
            });
        }
    }

    fn step(&mut self, Sheet { values, .. }: &mut Sheet, _: Stride, _: &Params, _: &Task) -> anyhow::Result<()> {
        let matrix = self.chain.on_host.get().ok_or(Cancelled)?;
        pass("step", || {
            sweep(
                self.threads,
                &mut self.next,
                #[inline(always)]
                |slice, _| {
                    let inflow = matrix.inflow(slice, values);
                    std::array::from_fn(|lane| flushed(values[slice][lane] + inflow[lane]))
                },
            )
        });
        std::mem::swap(values, &mut self.next);
        Ok(())
    }
}
