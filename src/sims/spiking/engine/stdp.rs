//! Spike-timing-dependent plasticity (STDP) over all pairs of spikes, through one decaying trace for each neuron.
//!
//! A trace rises by [`Stdp::TRACE_UNIT`] at each spike, and its lowest bit says that the neuron has just fired. That
//! lets two spikes of the same step count as the presynaptic one coming first.

use bytemuck::{Pod, Zeroable};

use super::fixed_point::{decayed, mul_fixed};

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Stdp {
    /// The fraction that a trace loses in a step, in fixed point.
    pub trace_decay: i32,
    /// What a weight gains for each unit of its source's trace, in fixed point.
    pub potentiation: i32,
    /// What a weight loses for each unit of its target's trace, in fixed point.
    pub depression: i32,
    /// Zero in a network with no plasticity.
    pub max_weight: i32,
}

impl Stdp {
    pub const TRACE_UNIT: i32 = 1 << 20;

    /// A neuron's trace one step later.
    #[inline(always)]
    pub fn next_trace(&self, trace: i32, fires: bool, step: u32) -> i32 {
        2 * decayed(trace / 2, self.trace_decay, step) + if fires { Self::TRACE_UNIT + 1 } else { 0 }
    }

    /// A synapse's weight after its source has fired. A spike of the target in the same step does not count.
    #[inline(always)]
    pub fn depressed(&self, weight: i32, target_trace: i32) -> i32 {
        let earlier_trace = target_trace - (target_trace & 1) * Self::TRACE_UNIT;
        (weight - mul_fixed(earlier_trace, self.depression)).max(0)
    }

    /// A synapse's weight after its target has fired.
    #[inline(always)]
    pub fn potentiated(&self, weight: i32, source_trace: i32) -> i32 {
        (weight + mul_fixed(source_trace, self.potentiation)).min(self.max_weight)
    }
}
