//! Adding spikes to a partition's future input. A thread delivers only to its own neurons, so it needs no atomics.

use std::ops::Range;

use super::partition::Partition;
use super::window::Window;
use crate::numerics::simd::{WORDS_PER_CACHE_LINE, prefetch};
use crate::sims::spiking::engine::wiring::Wiring;

/// Storing the ends of row segments with fewer synapses than this would add over a quarter to their memory.
const MIN_CACHED_SEGMENT: usize = 8;

/// The synapses of each source that end in one partition.
pub struct RowSegments {
    targets: Range<usize>,
    /// A range for each source, which spares a search at each spike. Empty if that is not worth storing.
    cached: Vec<Range<u32>>,
}

impl RowSegments {
    pub fn new(wiring: &Wiring, targets: Range<usize>) -> Self {
        let mean_length = wiring.synapses.len() / wiring.neurons() * targets.len() / wiring.neurons();
        let is_worth_storing = targets.len() < wiring.neurons() && mean_length >= MIN_CACHED_SEGMENT;
        let cached = (0..if is_worth_storing { wiring.neurons() } else { 0 })
            .map(|source| wiring.row_onto(source, &targets))
            .map(|segment| segment.start as u32..segment.end as u32)
            .collect();
        Self { targets, cached }
    }

    /// The indices of the synapses of `source` that end in the partition.
    #[inline(always)]
    pub fn of(&self, wiring: &Wiring, source: u32) -> Range<usize> {
        match self.cached.get(source as usize) {
            Some(segment) => segment.start as usize..segment.end as usize,
            None => wiring.row_onto(source as usize, &self.targets),
        }
    }
}

impl Partition {
    /// Adds the spikes of each step of the window to this partition's future input. `spiking/deliver.wgsl` mirrors it.
    ///
    /// `weight_of` gives a synapse's weight from its source, its index and its word.
    #[inline(always)]
    pub fn deliver(&mut self, window: Window, sent_by_step: &[Vec<u32>], weight_of: impl Fn(u32, usize, u32) -> i32) {
        let wiring = window.context.wiring;
        let packing = wiring.packing;
        let slots = window.context.constants.ring_slots as usize;
        let channels = window.context.constants.channels as usize;
        let lanes = &mut self.lanes;
        let first_neuron = lanes.neurons.start;
        let stride = lanes.ring.stride;
        let mut columns = Vec::new();

        for (sources, offset) in sent_by_step.iter().zip(0..) {
            let sent_slot = window.slot(offset);
            let ring_row_start = |word: u32, weight: i32| {
                let unwrapped = sent_slot + packing.delay(word) as usize;
                let slot = if unwrapped >= slots { unwrapped - slots } else { unwrapped };
                let channel = if weight < 0 { channels - 1 } else { 0 };
                (slot * channels + channel) * stride
            };

            let segments: Vec<_> = sources.iter().map(|&source| self.row_segments.of(wiring, source)).collect();
            for (index, (segment, &source)) in segments.iter().cloned().zip(sources).enumerate() {
                let next_words = segments.get(index + 1).map_or(&[][..], |next| &wiring.synapses[next.clone()]);
                let words = &wiring.synapses[segment.clone()];
                if lanes.is_sparse() {
                    // Finding all places first lets the cache misses of both loops overlap.
                    next_words.chunks(WORDS_PER_CACHE_LINE).for_each(prefetch);
                    columns.clear();
                    columns.extend(words.iter().map(|&word| lanes.wake(window.context, packing.target(word) as usize)));
                    let ring = lanes.ring.values.as_mut_slice();
                    for ((synapse, &word), column) in segment.zip(words).zip(&columns) {
                        let weight = weight_of(source, synapse, word);
                        ring[ring_row_start(word, weight) + column] += weight;
                    }
                    continue;
                }

                let ring = lanes.ring.values.as_mut_slice();
                if let Some(&word) = words.first()
                    && wiring.has_uniform_rows
                {
                    let weight = weight_of(source, segment.start, word);
                    // The words differ only in their targets, so one subtraction turns each into a column.
                    let base = word - packing.target(word) + first_neuron as u32;
                    add_to_each(words, next_words, base, weight, &mut ring[ring_row_start(word, weight)..]);
                    continue;
                }
                next_words.chunks(WORDS_PER_CACHE_LINE).for_each(prefetch);
                for (synapse, &word) in segment.zip(words) {
                    let weight = weight_of(source, synapse, word);
                    ring[ring_row_start(word, weight) + packing.target(word) as usize - first_neuron] += weight;
                }
            }
        }
    }
}

/// Adds `weight` to `row[word - base]` for each of `words`, and prefetches `next_words` meanwhile.
#[inline(always)]
fn add_to_each(words: &[u32], next_words: &[u32], base: u32, weight: i32, row: &mut [i32]) {
    let (lines, rest) = words.as_chunks::<WORDS_PER_CACHE_LINE>();
    let mut next_lines = next_words.chunks(WORDS_PER_CACHE_LINE);
    let mut add = |word: &u32| row[(word - base) as usize] += weight;
    // Fixed groups are unrolled, which the bounds checks would otherwise prevent.
    for line in lines {
        if let Some(next_line) = next_lines.next() {
            prefetch(next_line);
        }
        line.iter().for_each(&mut add);
    }
    rest.iter().for_each(add);
}
