//! Synapses in compressed sparse rows, with a row for each source, so that the work follows the spikes.
//!
//! Each synapse is packed into one word: its target, its delay, and a code that indexes a table of weights.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::error::ErrorKind;
use crate::model::{Cancelled, Task};
use crate::select::format_count;

/// While wiring, each thread's range of targets needs its own count for every source, so few ranges are used.
const MAX_TARGET_RANGES: usize = 16;
/// In steps. The ring buffer of future input is as deep as a network's longest delay.
pub const MAX_DELAY: u32 = 1000;

/// How a synapse's word is divided. From its lowest bit up, it holds the target, the delay and the weight code.
#[derive(Clone, Copy)]
pub struct Packing {
    pub target_bits: u32,
    pub delay_bits: u32,
    /// In steps. A word holds its delay less this.
    pub min_delay: u32,
    /// In steps.
    pub max_delay: u32,
}

fn bits_for(max_value: u32) -> u32 {
    u32::BITS - max_value.leading_zeros()
}

impl Packing {
    pub fn new(neurons: usize, [min_delay, max_delay]: [u32; 2]) -> Result<Self> {
        let target_bits = bits_for(u32::try_from(neurons - 1).unwrap_or(u32::MAX));
        let delay_bits = bits_for(max_delay - min_delay);
        ensure!(
            target_bits + delay_bits < u32::BITS,
            "{} neurons with so wide a range of delays do not fit; narrow the delays or lower the size",
            format_count(neurons as u64)
        );
        Ok(Self { target_bits, delay_bits, min_delay, max_delay })
    }

    /// How many weights a word can tell apart.
    pub fn code_count(self) -> usize {
        1 << (u32::BITS - self.target_bits - self.delay_bits)
    }

    /// A synapse's word, with the bits of its target left zero.
    #[inline(always)]
    pub fn delay_and_code(self, delay: u32, code: u32) -> u32 {
        (code << self.delay_bits | (delay - self.min_delay)) << self.target_bits
    }

    #[inline(always)]
    pub fn target(self, word: u32) -> u32 {
        word & ((1 << self.target_bits) - 1)
    }

    #[inline(always)]
    pub fn delay(self, word: u32) -> u32 {
        self.min_delay + (word >> self.target_bits & ((1 << self.delay_bits) - 1))
    }

    #[inline(always)]
    pub fn code(self, word: u32) -> usize {
        (word >> (self.target_bits + self.delay_bits)) as usize
    }
}

pub struct Wiring {
    pub packing: Packing,
    /// Where each source's row begins, and then where the last row ends.
    pub row_starts: Vec<u32>,
    /// The packed words, each row in rising order of target. A pair of neurons may be joined more than once.
    pub synapses: Vec<u32>,
    /// A weight for each synapse where the codes are too few, or the initial weights of a network with STDP.
    /// Otherwise empty.
    pub individual_weights: Vec<i32>,
    /// Whether all synapses of each source have one delay and one weight, which makes delivery faster.
    pub has_uniform_rows: bool,
}

/// Appends the source and the [`Packing::delay_and_code`] of each synapse onto a target. It must be repeatable.
pub type InputsFn<'a> = &'a (dyn Fn(u32, &mut Vec<[u32; 2]>) + Sync);

/// Calls `visit` with each of `targets` and the synapses onto it.
fn for_each_target(
    targets: &Range<u32>,
    inputs: InputsFn,
    task: &Task,
    mut visit: impl FnMut(u32, &[[u32; 2]]),
) -> Result<(), Cancelled> {
    let mut synapses = Vec::new();
    for target in targets.clone() {
        task.check()?;
        synapses.clear();
        inputs(target, &mut synapses);
        visit(target, &synapses);
    }
    Ok(())
}

/// Turns the counts of synapses, by range of targets and by source, into the index of the first of each.
/// Returns the row starts.
fn counts_to_cursors(counts: &mut [Vec<u32>], neurons: usize) -> Result<Vec<u32>> {
    let mut row_starts = vec![0];
    let mut total = 0u64;
    for source in 0..neurons {
        for by_source in &mut *counts {
            total += u64::from(std::mem::replace(&mut by_source[source], total as u32));
        }
        row_starts.push(total as u32);
    }
    check_synapse_count(total as f64)?;
    Ok(row_starts)
}

/// Fails if so many `synapses` could not be indexed by `u32`.
pub fn check_synapse_count(synapses: f64) -> Result<()> {
    let limit = format_count(u32::MAX.into());
    let message = format!("a network has at most {limit} synapses; lower the size or the inputs");
    ensure!(synapses <= u32::MAX.into(), ErrorKind::TooLarge.error(message));
    Ok(())
}

impl Wiring {
    pub fn new(packing: Packing, row_starts: Vec<u32>, synapses: Vec<u32>, individual_weights: Vec<i32>) -> Self {
        let is_uniform = |ends: &[u32]| {
            let row = &synapses[ends[0] as usize..ends[1] as usize];
            let differing_bits = row.iter().fold(0, |differing, word| differing | (word ^ row[0]));
            differing_bits >> packing.target_bits == 0
        };
        let has_uniform_rows = individual_weights.is_empty() && row_starts.par_windows(2).all(is_uniform);
        Self { packing, row_starts, synapses, individual_weights, has_uniform_rows }
    }

    /// This wiring with a weight for each synapse, or with none if `weights` is empty.
    pub fn with_individual_weights(self, weights: Vec<i32>) -> Self {
        Self { has_uniform_rows: self.has_uniform_rows && weights.is_empty(), individual_weights: weights, ..self }
    }

    /// Sorts the synapses by source, with a counting sort. They are generated twice rather than stored twice.
    pub fn from_inputs(neurons: usize, packing: Packing, inputs: InputsFn, task: &Task) -> Result<Self> {
        let length = neurons.div_ceil(rayon::current_num_threads().min(MAX_TARGET_RANGES));
        let target_ranges: Vec<_> =
            (0..neurons).step_by(length).map(|first| first as u32..neurons.min(first + length) as u32).collect();

        task.begin("Counting synapses")?;
        let count_by_source = |targets: &Range<u32>| -> Result<Vec<u32>, Cancelled> {
            let mut counts = vec![0u32; neurons];
            for_each_target(targets, inputs, task, |_, synapses| {
                for &[source, _] in synapses {
                    counts[source as usize] += 1;
                }
            })?;
            Ok(counts)
        };
        let mut cursors: Vec<Vec<u32>> = target_ranges.par_iter().map(count_by_source).collect::<Result<_, _>>()?;
        let row_starts = counts_to_cursors(&mut cursors, neurons)?;

        task.begin("Wiring")?;
        // Every slot has one writer. The atomics only let threads share the array.
        let words: Vec<AtomicU32> =
            (0..row_starts[neurons] as usize).into_par_iter().map(|_| AtomicU32::new(0)).collect();
        target_ranges.par_iter().zip(cursors).try_for_each(|(targets, mut cursor)| {
            let mut slots = Vec::new();
            for_each_target(targets, inputs, task, |target, synapses| {
                // Two short loops keep more cache misses in flight than one long one.
                slots.clear();
                slots.extend(synapses.iter().map(|&[source, _]| {
                    cursor[source as usize] += 1;
                    cursor[source as usize] - 1
                }));
                for (&slot, [_, delay_and_code]) in slots.iter().zip(synapses) {
                    words[slot as usize].store(delay_and_code | target, Ordering::Relaxed);
                }
            })
        })?;
        Ok(Self::new(packing, row_starts, words.into_iter().map(AtomicU32::into_inner).collect(), Vec::new()))
    }

    pub fn neurons(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The neuron that the synapse with this index leaves.
    pub fn source_of(&self, synapse: usize) -> usize {
        self.row_starts.partition_point(|&start| start as usize <= synapse) - 1
    }

    /// The indices of the synapses that leave `source`.
    #[inline(always)]
    pub fn row(&self, source: usize) -> Range<usize> {
        self.row_starts[source] as usize..self.row_starts[source + 1] as usize
    }

    /// The indices of the synapses that leave `source` and end among `targets`.
    #[inline(always)]
    pub fn row_onto(&self, source: usize, targets: &Range<usize>) -> Range<usize> {
        let row = self.row(source);
        let lower_bound = |target: usize| match target {
            0 => row.start,
            _ if target == self.neurons() => row.end,
            _ => {
                let words = &self.synapses[row.clone()];
                row.start + words.partition_point(|&word| (self.packing.target(word) as usize) < target)
            }
        };
        lower_bound(targets.start)..lower_bound(targets.end)
    }
}
