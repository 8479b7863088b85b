//! Random wiring with a fixed in-degree, stored by source so that work follows spikes rather than synapses.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use super::neuron::{Stream, excitatory_share};
use crate::model::{Cancelled, Task};
use crate::numerics::random::{below, threefry};

/// Each range of targets needs its own count for every source, so few ranges are used.
const MOST_RANGES: usize = 16;

pub struct Wiring {
    /// Where each source's row begins, and then where the last one ends.
    pub starts: Vec<u32>,
    /// Each row in ascending order. A pair of neurons may be joined more than once.
    pub targets: Vec<u32>,
}

impl Wiring {
    /// A counting sort of the synapses by source. They are drawn twice rather than stored twice.
    pub fn random(neurons: usize, in_degree: usize, seed: u32, task: &Task) -> Result<Self, Cancelled> {
        let draw = Draw { neurons, in_degree, key: Stream::Wiring.key(seed) };
        let range_length = neurons.div_ceil(rayon::current_num_threads().min(MOST_RANGES));
        let ranges: Vec<_> =
            (0..neurons).step_by(range_length).map(|first| first..neurons.min(first + range_length)).collect();

        let count = |range: &Range<usize>| {
            let mut counts = vec![0u32; neurons];
            draw.each_synapse(range, task, |source, _| counts[source] += 1).map(|()| counts)
        };
        let mut cursors: Vec<Vec<u32>> = ranges.par_iter().map(count).collect::<Result<_, _>>()?;
        let (mut starts, mut total) = (vec![0], 0);
        for source in 0..neurons {
            for cursor in &mut cursors {
                total += std::mem::replace(&mut cursor[source], total);
            }
            starts.push(total);
        }

        // Every slot has one writer. The atomics only let threads share the array.
        let targets: Vec<AtomicU32> = (0..total).into_par_iter().map(|_| AtomicU32::new(0)).collect();
        ranges.par_iter().zip(cursors).try_for_each(|(range, mut cursor)| {
            draw.each_synapse(range, task, |source, target| {
                targets[cursor[source] as usize].store(target, Ordering::Relaxed);
                cursor[source] += 1;
            })
        })?;
        Ok(Self { starts, targets: targets.into_iter().map(AtomicU32::into_inner).collect() })
    }

    #[inline(always)]
    pub fn row(&self, source: u32) -> &[u32] {
        &self.targets[self.starts[source as usize] as usize..self.starts[source as usize + 1] as usize]
    }
}

/// The sources of each target, as a function of the seed.
struct Draw {
    neurons: usize,
    in_degree: usize,
    key: [u32; 2],
}

impl Draw {
    /// Calls `visit` with the source and target of each synapse onto `targets`.
    fn each_synapse(
        &self,
        targets: &Range<usize>,
        task: &Task,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<(), Cancelled> {
        let mut sources = vec![0; self.in_degree];
        for target in targets.start as u32..targets.end as u32 {
            task.check()?;
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || self.sources(target, &mut sources),
            );
            sources.iter().for_each(|&source| visit(source as usize, target));
        }
        Ok(())
    }

    #[inline(always)]
    fn sources(&self, target: u32, sources: &mut [u32]) {
        let (excitatory, excitatory_inputs) = (excitatory_share(self.neurons) as u32, excitatory_share(self.in_degree));
        let inhibitory = self.neurons as u32 - excitatory;
        for (input, source) in sources.iter_mut().enumerate() {
            let [word, _] = threefry(self.key, [target, input as u32]);
            let (first, count) = if input < excitatory_inputs { (0, excitatory) } else { (excitatory, inhibitory) };
            *source = first + below(word, count);
        }
    }
}
