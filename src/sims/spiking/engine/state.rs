//! The arrays that make up a network's state, and the names that they are saved under.

use super::neuron::Neuron;
use super::spike_stats::SpikeStats;
use crate::model::State;

const NEURONS: &str = "cells";
const SPIKE_STATS: &str = "histories";
const RING: &str = "ring";
const PLASTIC_WEIGHTS: &str = "weights";

#[derive(Clone, Copy)]
pub struct Arrays<'a> {
    pub neurons: &'a [Neuron],
    pub spike_stats: &'a [SpikeStats],
    /// The ring buffer of input on its way: for each step modulo the slots, and each channel, a sum for each neuron.
    pub ring: &'a [i32],
    /// One for each synapse in a plastic network, and otherwise empty.
    pub plastic_weights: &'a [i32],
}

impl<'a> Arrays<'a> {
    pub fn of(state: &'a State) -> Self {
        Self {
            neurons: state.array(NEURONS),
            spike_stats: state.array(SPIKE_STATS),
            ring: state.array(RING),
            plastic_weights: state.array(PLASTIC_WEIGHTS),
        }
    }

    /// Copies the arrays into `state`.
    pub fn pack(self, state: State) -> State {
        state
            .with(NEURONS, self.neurons)
            .with(SPIKE_STATS, self.spike_stats)
            .with(RING, self.ring)
            .with(PLASTIC_WEIGHTS, self.plastic_weights)
    }
}

/// Gives `state` its ring buffer without copying it. With long delays it is by far the largest array.
pub fn with_ring(mut state: State, ring: Vec<i32>) -> State {
    state.arrays.insert(RING.to_owned(), bytemuck::cast_vec(ring));
    state
}
