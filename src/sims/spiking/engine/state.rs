//! The arrays that make up a network's state, and the names that they are saved under.

use std::borrow::Cow;

use super::neuron::Neuron;
use super::spike_stats::SpikeStats;
use crate::model::state_struct;

state_struct! {
    pub struct NetworkState<'a> {
        pub neurons: &'a [Neuron] = "cells",
        pub spike_stats: &'a [SpikeStats] = "histories",
        /// The ring buffer of input on its way: for each step modulo the slots, and each channel, a
        /// sum for each neuron.
        /// With long delays it is by far the largest array, so an owned one is moved into the state.
        pub ring: Cow<'a, [i32]> = "ring",
        /// One for each synapse in a plastic network, and otherwise empty.
        pub plastic_weights: &'a [i32] = "weights",
    }
}
