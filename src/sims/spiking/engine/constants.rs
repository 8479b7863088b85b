//! The numbers that a step reads and never writes.

use bytemuck::{Pod, Zeroable};

use super::neuron::Population;
use super::plasticity::Rule;

/// A neuron's spikes in a window are the bits of one word.
const MAX_WINDOW_STEPS: u32 = u32::BITS;

/// What a model's live parameters decide. The host computes it with `libm`, so that no platform rounds it differently.
#[derive(Clone, Default)]
pub struct Coefficients {
    pub populations: Vec<Population>,
    /// The weight for each weight code that a synapse can have.
    pub weights: Vec<i32>,
    /// One for each plastic projection.
    pub rules: Vec<Rule>,
}

/// What every pass of one trial needs to know. On the GPU it is a uniform buffer.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Constants {
    /// The Threefry key of the external Poisson input.
    pub drive_key: [u32; 2],
    /// The Threefry key of the spikes that stimuli cause at random.
    pub stimulus_key: [u32; 2],
    pub neurons: u32,
    /// The steps of future input that the ring buffer holds, which is the maximum delay.
    pub ring_slots: u32,
    /// 2 where inhibition has a current of its own, and otherwise 1.
    pub channels: u32,
    /// In steps.
    pub min_delay: u32,
    /// The bits of a packed synapse that hold its target.
    pub target_bits: u32,
    /// The bits of a packed synapse that hold its delay.
    pub delay_bits: u32,
    /// 1 where each synapse has its own weight rather than a code.
    pub has_individual_weights: u32,
    /// Spikes up to this step are left out of the rates and the intervals.
    pub settle_steps: u32,
    /// The neuron whose potential is recorded as a series.
    pub watched_neuron: u32,
    /// 0 cuts all synapses.
    pub delivers_spikes: u32,
    /// The number of plastic projections.
    pub rules: u32,
    /// The number of all their terminals.
    pub terminals: u32,
    /// The trial's index. Only the first trial's potentials are recorded.
    pub trial: u32,
    /// 1 in a trial of the control, whose spikes are left out of the series and the events.
    pub is_control: u32,
    /// The potentials that each step records: the watched neuron's, and then those of the experiment.
    pub recorded_potentials: u32,
    /// 1 if the trial's protocol treats any neuron.
    pub has_protocol: u32,
}

impl Constants {
    pub fn is_plastic(&self) -> bool {
        self.rules > 0
    }

    /// The steps that neurons take between two deliveries of spikes. Plastic synapses change at every step.
    pub fn window_steps(&self) -> u32 {
        if self.is_plastic() { 1 } else { self.min_delay.min(MAX_WINDOW_STEPS) }
    }

    /// The words of the ring buffer for each neuron.
    pub fn ring_depth(&self) -> usize {
        (self.ring_slots * self.channels) as usize
    }
}
