//! Synapses, stored by source so that work follows spikes. Each is one word: its target, its delay and a weight's code.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::model::{Cancelled, Task};
use crate::select::grouped;

/// Each range of targets needs its own count for every source, so few ranges are used.
const MOST_RANGES: usize = 16;
/// In steps. The ring of future input is this deep.
pub const LONGEST_DELAY: u32 = 1000;

/// How a synapse's word is divided, from its lowest bit up. The code has the rest.
#[derive(Clone, Copy)]
pub struct Packing {
    pub target_bits: u32,
    pub delay_bits: u32,
    /// In steps.
    pub shortest_delay: u32,
    pub longest_delay: u32,
}

fn bits_for(highest: u32) -> u32 {
    u32::BITS - highest.leading_zeros()
}

impl Packing {
    pub fn new(neurons: usize, [shortest_delay, longest_delay]: [u32; 2]) -> Result<Self> {
        let (target_bits, delay_bits) =
            (bits_for(u32::try_from(neurons - 1).unwrap_or(u32::MAX)), bits_for(longest_delay - shortest_delay));
        ensure!(
            target_bits + delay_bits < u32::BITS,
            "{} neurons with so wide a range of delays do not fit; narrow the delays or lower the size",
            grouped(neurons as u64)
        );
        Ok(Self { target_bits, delay_bits, shortest_delay, longest_delay })
    }

    /// How many weights a word can tell apart.
    pub fn codes(self) -> usize {
        1 << (u32::BITS - self.target_bits - self.delay_bits)
    }

    /// A word without its target.
    #[inline(always)]
    pub fn traits(self, delay: u32, code: u32) -> u32 {
        (code << self.delay_bits | (delay - self.shortest_delay)) << self.target_bits
    }

    #[inline(always)]
    pub fn target(self, word: u32) -> u32 {
        word & ((1 << self.target_bits) - 1)
    }

    #[inline(always)]
    pub fn delay(self, word: u32) -> u32 {
        self.shortest_delay + (word >> self.target_bits & ((1 << self.delay_bits) - 1))
    }

    #[inline(always)]
    pub fn code(self, word: u32) -> usize {
        (word >> (self.target_bits + self.delay_bits)) as usize
    }
}

pub struct Wiring {
    pub packing: Packing,
    /// Where each source's row begins, and then where the last one ends.
    pub starts: Vec<u32>,
    /// Each row in rising order of target. A pair of neurons may be joined more than once.
    pub words: Vec<u32>,
    /// One for each synapse where codes are too few, or where they learn and these are their start. Otherwise empty.
    pub own_weights: Vec<i32>,
    /// Whether all synapses of a source share their delay and their weight.
    pub is_alike_by_source: bool,
}

/// Appends the source and the [`Packing::traits`] of each synapse onto a target. It gives the same at every call.
pub type Inputs<'a> = &'a (dyn Fn(u32, &mut Vec<[u32; 2]>) + Sync);

impl Wiring {
    pub fn new(packing: Packing, starts: Vec<u32>, words: Vec<u32>, own_weights: Vec<i32>) -> Self {
        let is_alike = |ends: &[u32]| {
            let row = &words[ends[0] as usize..ends[1] as usize];
            row.iter().fold(0, |differing, word| differing | (word ^ row[0])) >> packing.target_bits == 0
        };
        Self {
            is_alike_by_source: own_weights.is_empty() && starts.par_windows(2).all(is_alike),
            packing,
            starts,
            words,
            own_weights,
        }
    }

    /// A counting sort of the synapses by source. They are drawn twice rather than stored twice.
    pub fn from_inputs(neurons: usize, packing: Packing, inputs: Inputs, task: &Task) -> Result<Self> {
        let length = neurons.div_ceil(rayon::current_num_threads().min(MOST_RANGES));
        let ranges: Vec<_> =
            (0..neurons).step_by(length).map(|first| first as u32..neurons.min(first + length) as u32).collect();
        let each_target = |range: &Range<u32>, visit: &mut dyn FnMut(u32, &[[u32; 2]])| -> Result<(), Cancelled> {
            let mut synapses = Vec::new();
            for target in range.clone() {
                task.check()?;
                synapses.clear();
                inputs(target, &mut synapses);
                visit(target, &synapses);
            }
            Ok(())
        };
        task.begin("Counting synapses")?;
        let count = |range: &Range<u32>| {
            let mut counts = vec![0u32; neurons];
            each_target(range, &mut |_, synapses| synapses.iter().for_each(|[source, _]| counts[*source as usize] += 1))
                .map(|()| counts)
        };
        let mut cursors: Vec<Vec<u32>> = ranges.par_iter().map(count).collect::<Result<_, _>>()?;
        let (mut starts, mut total) = (vec![0], 0u64);
        for source in 0..neurons {
            for cursor in &mut cursors {
                total += u64::from(std::mem::replace(&mut cursor[source], total as u32));
            }
            starts.push(total as u32);
        }
        ensure!(
            total <= u32::MAX.into(),
            "a network has at most {} synapses; lower the size or the inputs",
            grouped(u32::MAX.into())
        );

        task.begin("Wiring")?;
        // Every slot has one writer. The atomics only let threads share the array.
        let words: Vec<AtomicU32> = (0..total as usize).into_par_iter().map(|_| AtomicU32::new(0)).collect();
        ranges.par_iter().zip(cursors).try_for_each(|(range, mut cursor)| {
            let mut slots = Vec::new();
            each_target(range, &mut |target, synapses| {
                // Two short loops keep more cache misses in flight than one long one.
                slots.clear();
                slots.extend(synapses.iter().map(|&[source, _]| {
                    cursor[source as usize] += 1;
                    cursor[source as usize] - 1
                }));
                slots
                    .iter()
                    .zip(synapses)
                    .for_each(|(&slot, [_, traits])| words[slot as usize].store(traits | target, Ordering::Relaxed));
            })
        })?;
        Ok(Self::new(packing, starts, words.into_iter().map(AtomicU32::into_inner).collect(), Vec::new()))
    }

    pub fn neurons(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn row(&self, source: usize) -> Range<usize> {
        self.starts[source] as usize..self.starts[source + 1] as usize
    }

    /// The part of a row that ends among `targets`.
    #[inline(always)]
    pub fn row_onto(&self, source: usize, targets: &Range<usize>) -> Range<usize> {
        let row = self.row(source);
        let before = |neuron: usize| match neuron {
            0 => row.start,
            _ if neuron == self.neurons() => row.end,
            _ => {
                row.start
                    + self.words[row.clone()].partition_point(|&word| (self.packing.target(word) as usize) < neuron)
            }
        };
        before(targets.start)..before(targets.end)
    }

    /// The synapses by target, which learning needs.
    pub fn incoming(&self) -> Incoming {
        let mut entries: Vec<[u32; 2]> = (0..self.neurons())
            .flat_map(|source| self.row(source).map(move |synapse| [synapse as u32, source as u32]))
            .collect();
        let target = |[synapse, _]: &[u32; 2]| self.packing.target(self.words[*synapse as usize]);
        entries.par_sort_by_key(target);
        let starts = (0..=self.neurons() as u32)
            .map(|neuron| entries.partition_point(|entry| target(entry) < neuron) as u32)
            .collect();
        Incoming { starts, entries }
    }
}

pub struct Incoming {
    pub starts: Vec<u32>,
    /// A synapse, and its source.
    pub entries: Vec<[u32; 2]>,
}
