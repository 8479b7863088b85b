//! What all partitions of a trial read, and the steps between two deliveries of spikes.

use crate::sims::spiking::engine::constants::{Coefficients, Constants};
use crate::sims::spiking::engine::protocol::Protocol;
use crate::sims::spiking::engine::wiring::Wiring;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub constants: &'a Constants,
    pub coefficients: &'a Coefficients,
    pub wiring: &'a Wiring,
    pub protocol: &'a Protocol,
}

impl Context<'_> {
    /// The index of the population that a neuron belongs to.
    pub fn population_of(&self, neuron: usize) -> usize {
        self.coefficients.populations.partition_point(|population| population.end as usize <= neuron)
    }

    /// Whether a neuron is treated or watched.
    pub fn is_marked(&self, neuron: usize) -> bool {
        self.protocol.list_id(neuron) != 0 || neuron == self.constants.watched_neuron as usize
    }
}

#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub context: Context<'a>,
    pub first_step: u64,
    pub steps: u32,
}

impl Window<'_> {
    /// The ring buffer's slot for the step that is `offset` after the window's first.
    #[inline(always)]
    pub fn slot(&self, offset: u32) -> usize {
        ((self.first_step + u64::from(offset)) % u64::from(self.context.constants.ring_slots)) as usize
    }

    /// The low word of the number of the step that is `offset` after the window's first.
    #[inline(always)]
    pub fn step(&self, offset: u32) -> u32 {
        (self.first_step as u32).wrapping_add(offset)
    }
}
