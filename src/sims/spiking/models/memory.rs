//! An estimate of a network's host memory, so that one that cannot fit is refused before it is wired.

use crate::sims::spiking::engine::network::Network;
use crate::sims::spiking::engine::neuron::Neuron;
use crate::sims::spiking::engine::plasticity::Terminal;
use crate::sims::spiking::engine::spike_stats::SpikeStats;

/// The states that exist at once: a stepper's, a probe's, and three snapshots.
const STATE_COPIES: f64 = 5.5;
/// Where most neurons rest, only a stepper's state and a probe's take their full room.
const QUIET_STATE_COPIES: f64 = 2.5;
/// A neuron and its spike statistics in each copy of the state, a frame, and the counts used while wiring.
const BYTES_PER_NEURON: f64 = 560.0;
/// A synapse is one word. The parallel backend also stores where each partition's segment of a row lies.
const WORDS_PER_SYNAPSE: f64 = 1.1;

/// With STDP: a synapse's word and weight, six copies of the weight in states, and its entry among its target's inputs.
pub const WORDS_PER_LEARNING_SYNAPSE: f64 = 10.0;

/// `ring_depth` is the longest delay in steps, times the number of currents.
pub fn network_bytes(neurons: f64, synapses: f64, ring_depth: f64) -> f64 {
    let words = WORDS_PER_SYNAPSE * synapses + STATE_COPIES * neurons * ring_depth;
    neurons * BYTES_PER_NEURON + words * size_of::<u32>() as f64
}

/// What each trial after the first adds. In a network that `is_quiet`, a state holds little of it.
pub fn later_trial_bytes(network: &Network, is_quiet: bool) -> f64 {
    let constants = &network.base_constants;
    let per_neuron = size_of::<Neuron>() + size_of::<SpikeStats>() + constants.ring_depth() * size_of::<i32>();
    let weights =
        if network.incoming.is_some() { size_of_val(network.wiring.individual_weights.as_slice()) } else { 0 };
    let bytes = network.neurons() * per_neuron + weights + constants.terminals as usize * size_of::<Terminal>();
    bytes as f64 * if is_quiet { QUIET_STATE_COPIES } else { STATE_COPIES }
}
