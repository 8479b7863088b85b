//! The arrays that make up the state of one trial, and the names that they are saved under.

use std::borrow::Cow;

use super::neuron::Neuron;
use super::plasticity::Terminal;
use super::spike_stats::SpikeStats;
use crate::model::state_struct;

pub const NEURONS_ARRAY: &str = "cells";
pub const SPIKE_STATS_ARRAY: &str = "histories";

state_struct! {
    pub struct NetworkState<'a> {
        pub neurons: &'a [Neuron] = NEURONS_ARRAY,
        pub spike_stats: &'a [SpikeStats] = SPIKE_STATS_ARRAY,
        /// The ring buffer of input on its way: for each step modulo the slots, and each channel, a
        /// sum for each neuron.
        /// With long delays it is by far the largest array, so an owned one is moved into the state.
        pub ring: Cow<'a, [i32]> = "ring",
        /// In a network with STDP, one for each synapse: its weight's magnitude if it learns. Otherwise empty.
        pub plastic_weights: &'a [i32] = "weights",
        /// Present in a plastic network.
        pub terminals: Option<&'a [Terminal]> = "terminals",
    }
}
