//! An estimate of a network's host memory, so that one that cannot fit is refused before it is wired.

/// The states that exist at once: a stepper's, a probe's, and three snapshots.
const STATE_COPIES: f64 = 5.5;
/// A neuron and its spike statistics in each copy of the state, a frame, and the counts used while wiring.
const BYTES_PER_NEURON: f64 = 560.0;
/// A synapse is one word. The parallel backend also stores where each partition's segment of a row lies.
const WORDS_PER_SYNAPSE: f64 = 1.1;

/// `ring_depth` is the longest delay in steps, times the number of currents.
pub fn network_bytes(neurons: f64, synapses: f64, ring_depth: f64) -> f64 {
    let words = WORDS_PER_SYNAPSE * synapses + STATE_COPIES * neurons * ring_depth;
    neurons * BYTES_PER_NEURON + words * size_of::<u32>() as f64
}
