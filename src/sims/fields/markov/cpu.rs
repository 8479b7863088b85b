//! Builds and applies the transition matrix on the CPU.
//! `markov/search.wgsl` and `markov/step.wgsl` do the same on the GPU.

use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::chain::MarkovChain;
use crate::model::{Cancelled, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::{SLICE_ROWS, Slice, SlicedMatrix, flush_to_zero, sweep};
use crate::sims::fields::evolving::{CpuScheme, FieldData, Steps};

const POINTS_PER_CHUNK: usize = 1024;
/// A weight is a whole number, and a point's weight for itself is this. That matches the GPU, which stores weights in
/// 16 bits so that a step has less to read.
const WEIGHT_SCALE: f32 = u16::MAX as f32;

/// `P` without its diagonal. The first CPU stepper of a run builds it, and the others share it.
pub type SharedMatrix = Arc<OnceLock<SlicedMatrix>>;

pub struct CpuStep {
    chain: Arc<MarkovChain>,
    matrix: SharedMatrix,
    threads: Threads,
    /// The buffer that a step writes, and then swaps with the field's values.
    next: Vec<Slice>,
}

impl CpuStep {
    pub fn new(chain: Arc<MarkovChain>, matrix: SharedMatrix, threads: Threads) -> Self {
        let next = vec![Slice::default(); chain.points().div_ceil(SLICE_ROWS)];
        Self { chain, matrix, threads, next }
    }
}

/// Fills `row` with the neighbours of `point`, each with its transition probability.
fn fill_row(chain: &MarkovChain, point: usize, row: &mut [(u32, f32)]) {
    for (entry, neighbour) in row.iter_mut().zip(chain.tree.nearest(point, chain.neighbours)) {
        let weight = libm::expf(-chain.tree.distance_squared(point, neighbour as usize) * chain.inverse_t());
        *entry = (neighbour, (WEIGHT_SCALE * weight).round());
    }
    let sum = WEIGHT_SCALE + row.iter().map(|(_, weight)| weight).sum::<f32>();
    for (_, weight) in row {
        *weight /= sum;
    }
}

impl CpuScheme for CpuStep {
    fn prepare(&mut self, task: &Task) {
        let chain = &*self.chain;
        let neighbours = chain.neighbours;
        // Another stepper may finish the same matrix first.
        let is_wanted = || !task.is_cancelled() && self.matrix.get().is_none();
        if !is_wanted() {
            return;
        }

        let mut entries = vec![(0, 0.0); chain.points() * neighbours];
        self.threads.each(entries.chunks_mut(POINTS_PER_CHUNK * neighbours).enumerate(), |(chunk, rows)| {
            if is_wanted() {
                for (row, point) in rows.chunks_mut(neighbours).zip(chunk * POINTS_PER_CHUNK..) {
                    fill_row(chain, point, row);
                }
            }
        });
        if is_wanted() {
            self.matrix.get_or_init(|| {
                SlicedMatrix::new(chain.points(), |row| entries[row * neighbours..][..neighbours].iter().copied())
            });
        }
    }

    fn step(&mut self, FieldData { values, .. }: &mut FieldData, _: Steps, _: &Params, _: &Task) -> Result<()> {
        let matrix = self.matrix.get().ok_or(Cancelled)?;
        pass("step", || {
            sweep(
                self.threads,
                &mut self.next,
                #[inline(always)]
                |slice, _| {
                    let inflow = matrix.inflow(slice, values);
                    std::array::from_fn(|lane| flush_to_zero(values[slice][lane] + inflow[lane]))
                },
            )
        });
        std::mem::swap(values, &mut self.next);
        Ok(())
    }
}
