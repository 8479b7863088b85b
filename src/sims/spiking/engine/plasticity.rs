//! Synapses that change with use. `spiking/plasticity.wgsl` mirrors this file.
//!
//! Spike-timing-dependent plasticity (STDP) counts all pairs of spikes, through a decaying trace at each end. A trace
//! rises by [`TRACE_UNIT`] at each spike, and its lowest bit says that the neuron has just fired. That lets two spikes
//! of the same step count as the presynaptic one coming first.
//!
//! Short-term plasticity is that of Tsodyks and Markram. All synapses of one source in one projection share its state.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::fixed_point::{ONE, decayed, mul_factor, mul_fixed, power};
use super::wiring::Wiring;

pub const TRACE_UNIT: i32 = 1 << 20;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Stdp {
    /// The fraction that a source's trace loses in a step, in fixed point.
    pub source_decay: i32,
    /// The fraction that a target's trace loses in a step, in fixed point.
    pub target_decay: i32,
    /// What a weight gains for each unit of its source's trace, in fixed point.
    pub potentiation: i32,
    /// What a weight loses for each unit of its target's trace, in fixed point.
    pub depression: i32,
    /// The most that a weight's magnitude can be. Zero in a projection with no STDP.
    pub max_weight: i32,
    /// The factor between a weight that is learnt and the one that is delivered: `g` if it inhibits, and otherwise 1.
    pub gain: u32,
}

/// Each member is a factor.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct ShortTerm {
    /// The paper's `U`: the share of the resources that a first spike uses. Zero in a projection with none.
    pub utilisation: u32,
    /// What is left after a step of the resources that are missing.
    pub recovery: u32,
    /// What is left after a step of the utilisation.
    pub facilitation: u32,
}

/// A plastic projection: which synapses it has, and how they change.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Rule {
    /// The first source, and one past the last.
    pub sources: [u32; 2],
    /// The first target, and one past the last.
    pub targets: [u32; 2],
    /// The first weight code, and one past the last. No other projection has these codes.
    pub codes: [u32; 2],
    /// The index of the first source's terminal. The other sources' follow it, and then the targets'.
    pub first_terminal: u32,
    /// 1 if the projection excites, and -1 if it inhibits.
    pub sign: i32,
    pub stdp: Stdp,
    pub short_term: ShortTerm,
    pub padding: u32,
}

/// What a plastic projection remembers of the spikes of one of its sources or targets.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Terminal {
    pub trace: i32,
    /// The factor `u` at a source's latest spike.
    pub utilisation: u32,
    /// The factor `R` at a source's latest spike.
    pub resources: u32,
    /// The low word of the steps that were done before a source's latest spike.
    pub last_spike: u32,
}

impl Terminal {
    /// The terminal of a neuron that has never fired.
    pub const RESTED: Self = Self { trace: 0, utilisation: 0, resources: ONE, last_spike: 0 };
}

impl Stdp {
    pub fn is_on(&self) -> bool {
        self.max_weight > 0
    }

    /// What a spike adds to a trace that has just decayed.
    pub fn trace_rise(&self) -> i32 {
        if self.is_on() { TRACE_UNIT + 1 } else { 0 }
    }

    /// A weight's magnitude after its source has fired. A spike of the target in the same step does not count.
    #[inline(always)]
    pub fn depressed(&self, weight: i32, target_trace: i32) -> i32 {
        let earlier_trace = target_trace - (target_trace & 1) * TRACE_UNIT;
        (weight - mul_fixed(earlier_trace, self.depression)).clamp(0, self.max_weight)
    }

    /// A weight's magnitude after its target has fired.
    #[inline(always)]
    pub fn potentiated(&self, weight: i32, source_trace: i32) -> i32 {
        (weight + mul_fixed(source_trace, self.potentiation)).clamp(0, self.max_weight)
    }
}

impl ShortTerm {
    /// A source's terminal once it has sent a spike in step number `step`, but for its trace.
    pub fn after_spike(&self, terminal: Terminal, step: u32) -> Terminal {
        if self.utilisation == 0 {
            return terminal;
        }
        let gap = step.wrapping_sub(terminal.last_spike);
        let missing = ONE - terminal.resources + mul_factor(terminal.resources, terminal.utilisation);
        let facilitated = mul_factor(terminal.utilisation, ONE - self.utilisation);
        Terminal {
            utilisation: self.utilisation + mul_factor(facilitated, power(self.facilitation, gap)),
            resources: ONE - mul_factor(missing, power(self.recovery, gap)),
            last_spike: step,
            ..terminal
        }
    }
}

/// A trace one step later, if its neuron does not fire. `decay` is the fraction that it loses.
#[inline(always)]
pub fn decayed_trace(trace: i32, decay: i32, step: u32) -> i32 {
    2 * decayed(trace / 2, decay, step)
}

impl Rule {
    /// The rule whose synapses have this weight code, if any.
    #[inline(always)]
    pub fn of_code(rules: &[Self], code: usize) -> Option<&Self> {
        rules.iter().find(|rule| (rule.codes[0]..rule.codes[1]).contains(&(code as u32)))
    }

    /// The rule that the terminal with this index belongs to.
    pub fn of_terminal(rules: &[Self], terminal: u32) -> &Self {
        &rules[rules.partition_point(|rule| rule.first_terminal <= terminal) - 1]
    }

    /// The indices of the sources' terminals, and those of the targets'.
    pub fn terminals(&self) -> [Range<usize>; 2] {
        let middle = self.source_terminal(self.sources[1]);
        [self.first_terminal as usize..middle, middle..self.target_terminal(self.targets[1])]
    }

    #[inline(always)]
    pub fn source_terminal(&self, source: u32) -> usize {
        (self.first_terminal + source - self.sources[0]) as usize
    }

    #[inline(always)]
    pub fn target_terminal(&self, target: u32) -> usize {
        self.source_terminal(self.sources[1]) + (target - self.targets[0]) as usize
    }

    /// The weight of a synapse with STDP that has learnt this magnitude.
    #[inline(always)]
    pub fn learnt_weight(&self, magnitude: i32) -> i32 {
        self.sign * mul_factor(magnitude as u32, self.stdp.gain) as i32
    }

    /// What a synapse of this `weight` delivers, given its source's terminal after the spike.
    #[inline(always)]
    pub fn delivered(&self, weight: i32, source: Terminal) -> i32 {
        if self.short_term.utilisation == 0 {
            return weight;
        }
        self.sign * mul_factor(weight.unsigned_abs(), mul_factor(source.resources, source.utilisation)) as i32
    }
}

/// The synapses with STDP, in compressed sparse rows by target.
pub struct Incoming {
    /// Where each target's row begins, and then where the last row ends.
    pub row_starts: Vec<u32>,
    /// Pairs of an index into [`Wiring::synapses`] and the index of the terminal of that synapse's source.
    pub entries: Vec<[u32; 2]>,
}

impl Incoming {
    /// `None` if no rule has STDP.
    pub fn new(wiring: &Wiring, rules: &[Rule]) -> Option<Self> {
        if !rules.iter().any(|rule| rule.stdp.is_on()) {
            return None;
        }
        let mut entries = Vec::new();
        for source in 0..wiring.neurons() {
            for synapse in wiring.row(source) {
                let rule = Rule::of_code(rules, wiring.packing.code(wiring.synapses[synapse]));
                if let Some(rule) = rule.filter(|rule| rule.stdp.is_on()) {
                    entries.push([synapse as u32, rule.source_terminal(source as u32) as u32]);
                }
            }
        }

        let target = |[synapse, _]: &[u32; 2]| wiring.packing.target(wiring.synapses[*synapse as usize]);
        entries.par_sort_by_key(target);
        let row_starts = (0..=wiring.neurons() as u32)
            .map(|neuron| entries.partition_point(|entry| target(entry) < neuron) as u32)
            .collect();
        Some(Self { row_starts, entries })
    }

    pub fn row(&self, target: usize) -> &[[u32; 2]] {
        &self.entries[self.row_starts[target] as usize..self.row_starts[target + 1] as usize]
    }
}
