//! What an experiment does to which neurons, and when. `spiking/protocol.wgsl` mirrors this file.
//!
//! A protocol is one array of words, which both the CPU and the GPU read. It starts with a word for each neuron: where
//! that neuron's list of treatments is, or 0 for none. A list is its length, and then [`TREATMENT_WORDS`] for each:
//! the kind, the first step, the step after the last, and a value. Neurons that are treated alike share a list.
//!
//! No window spans the start or the stop of a treatment, so a treatment applies to all of a window or to none.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub const TREATMENT_WORDS: usize = 4;
/// A probability of firing in a step has this many bits after the point, so that 1 fits in a word.
pub const PROBABILITY_BITS: u32 = 31;

// The kinds of treatment.

pub const RATE: u32 = 0;
pub const CURRENT: u32 = 1;
pub const SILENCE: u32 = 2;
pub const RECORD: u32 = 3;
/// In place of its steps, this kind has the range of the words that list the steps in which the neuron fires.
pub const TIMES: u32 = 4;

#[derive(Clone)]
pub enum Operation {
    /// Fires the neuron with this probability in each step, and takes away its refractory period.
    Rate(u32),
    /// Adds this to the neuron's bias.
    Current(i32),
    /// Keeps the neuron's spikes from its synapses.
    Silence,
    /// Records the neuron's potential in this place among a step's potentials.
    Record(u32),
    /// Fires the neuron in the steps with these numbers, which rise.
    Times(Vec<u32>),
}

/// An operation on some neurons, for some steps.
#[derive(Clone)]
pub struct Treatment {
    /// No neuron is listed twice.
    pub neurons: Vec<u32>,
    pub steps: Range<u32>,
    pub operation: Operation,
}

/// The sum of one neuron's treatments in one window.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    /// A bit for each step of the window in which a list of times fires the neuron.
    pub timed_spikes: u32,
    /// The probability that the neuron is fired in each step. See [`PROBABILITY_BITS`].
    pub probability: u32,
    pub current: i32,
    pub is_silenced: bool,
    /// The neuron's place among a step's potentials, or 0 if it is not recorded.
    pub recorded_as: u32,
}

#[derive(Default)]
pub struct Protocol {
    /// Empty if no neuron is treated.
    words: Vec<u32>,
    /// How many of the first words belong to neurons.
    neurons: usize,
    /// The steps at which a treatment starts or stops, in rising order.
    boundaries: Vec<u32>,
    /// The neurons that may fire in consecutive steps, whatever their refractory period.
    pub forced_neurons: usize,
}

/// A list of treatments as the last of them, and the index of the list of those before.
#[derive(Clone, Copy)]
struct ListNode {
    treatment: usize,
    earlier: usize,
}

/// Gives each neuron the index of its list among the nodes. Index 0 is the empty list.
fn shared_lists(neurons: usize, treatments: &[Treatment]) -> (Vec<usize>, Vec<ListNode>) {
    let mut list_of = vec![0; neurons];
    let mut nodes = vec![ListNode { treatment: 0, earlier: 0 }];
    for (index, treatment) in treatments.iter().enumerate() {
        let mut extended = FxHashMap::default();
        for &neuron in &treatment.neurons {
            let earlier = list_of[neuron as usize];
            list_of[neuron as usize] = *extended.entry(earlier).or_insert_with(|| {
                nodes.push(ListNode { treatment: index, earlier });
                nodes.len() - 1
            });
        }
    }
    (list_of, nodes)
}

/// The words of a treatment in a list. Its times, if it has any, are appended to `words`.
fn encode(treatment: &Treatment, words: &mut Vec<u32>) -> [u32; TREATMENT_WORDS] {
    let Range { start, end } = treatment.steps;
    match &treatment.operation {
        Operation::Rate(probability) => [RATE, start, end, *probability],
        Operation::Current(current) => [CURRENT, start, end, *current as u32],
        Operation::Silence => [SILENCE, start, end, 0],
        Operation::Record(place) => [RECORD, start, end, *place],
        Operation::Times(steps) => {
            words.extend(steps);
            [TIMES, (words.len() - steps.len()) as u32, words.len() as u32, 0]
        }
    }
}

impl Protocol {
    pub fn new(neurons: usize, treatments: &[Treatment]) -> Self {
        if treatments.is_empty() {
            return Self::default();
        }
        let mut words = vec![0; neurons];
        let encoded: Vec<_> = treatments.iter().map(|treatment| encode(treatment, &mut words)).collect();

        let (list_of, nodes) = shared_lists(neurons, treatments);
        let mut offsets = vec![0; nodes.len()];
        for (neuron, list) in list_of.into_iter().enumerate().filter(|(_, list)| *list != 0) {
            if offsets[list] == 0 {
                offsets[list] = words.len() as u32;
                let members = std::iter::successors(Some(list), |&node| Some(nodes[node].earlier));
                let members = members.take_while(|&node| node != 0);
                words.push(members.clone().count() as u32);
                words.extend(members.flat_map(|node| encoded[nodes[node].treatment]));
            }
            words[neuron] = offsets[list];
        }

        let mut boundaries: Vec<u32> =
            treatments.iter().flat_map(|treatment| [treatment.steps.start, treatment.steps.end]).collect();
        boundaries.retain(|&step| step != 0 && step != u32::MAX);
        boundaries.sort_unstable();
        boundaries.dedup();

        let mut protocol = Self { words, neurons, boundaries, forced_neurons: 0 };
        let is_forced = |&neuron: &usize| protocol.list(neuron).iter().any(|[kind, ..]| matches!(*kind, RATE | TIMES));
        protocol.forced_neurons = (0..neurons).filter(is_forced).count();
        protocol
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn boundaries(&self) -> &[u32] {
        &self.boundaries
    }

    /// A number that is equal for neurons that are treated alike, and 0 for one that is not treated.
    pub fn list_id(&self, neuron: usize) -> u32 {
        self.words.get(neuron).copied().unwrap_or(0)
    }

    fn list(&self, neuron: usize) -> &[[u32; TREATMENT_WORDS]] {
        match self.list_id(neuron) as usize {
            0 => &[],
            offset => &self.words[offset + 1..].as_chunks().0[..self.words[offset] as usize],
        }
    }

    /// The first neuron that has each list of treatments.
    pub fn one_neuron_of_each_list(&self) -> impl Iterator<Item = usize> {
        // Lists are stored in the order of their first neurons, so a new one has the highest offset so far.
        let mut highest = 0;
        (0..self.neurons).filter(move |&neuron| {
            let is_new = self.list_id(neuron) > highest;
            highest = highest.max(self.list_id(neuron));
            is_new
        })
    }

    /// The largest magnitude that the values of a neuron's [`RATE`] or [`CURRENT`] treatments add up to at one time.
    pub fn peak_sum(&self, neuron: usize, wanted_kind: u32) -> u64 {
        let mut changes = Vec::new();
        for &[kind, start, end, value] in self.list(neuron).iter().filter(|[kind, ..]| *kind == wanted_kind) {
            let value = if kind == CURRENT { i64::from(value as i32) } else { i64::from(value) };
            changes.extend([(start, value), (end, -value)]);
        }
        changes.sort_unstable();

        let mut sum = 0;
        let mut peak = 0;
        for simultaneous in changes.chunk_by(|a, b| a.0 == b.0) {
            sum += simultaneous.iter().map(|(_, change)| change).sum::<i64>();
            peak = peak.max(sum.unsigned_abs());
        }
        peak
    }

    /// What is done to `neuron` in the window of so many `steps` that starts after `first_step` steps.
    pub fn effect(&self, neuron: usize, first_step: u32, steps: u32) -> Effect {
        let mut effect = Effect::default();
        for &[kind, start, end, value] in self.list(neuron) {
            match kind {
                TIMES => {
                    let times = &self.words[start as usize..end as usize];
                    let upcoming = &times[times.partition_point(|&step| step < first_step)..];
                    for offset in upcoming.iter().map(|step| step - first_step).take_while(|&offset| offset < steps) {
                        effect.timed_spikes |= 1 << offset;
                    }
                }
                _ if !(start..end).contains(&first_step) => {}
                RATE => effect.probability += value,
                CURRENT => effect.current = effect.current.wrapping_add(value as i32),
                SILENCE => effect.is_silenced = true,
                _ => effect.recorded_as = value,
            }
        }
        effect
    }
}
