//! One trial's plastic synapses on the CPU. A network that has any takes windows of one step.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::partition::{Fired, Partition};
use super::window::Window;
use crate::numerics::simd::with_widest_simd;
use crate::sims::spiking::engine::plasticity::{Incoming, Rule, Terminal, decayed_trace};
use crate::sims::spiking::engine::state::NetworkState;

pub struct PlasticSynapses {
    /// Each is changed only by the partition that holds its target. The atomics only let threads share the array.
    weights: Vec<AtomicI32>,
    /// The terminals, whose own traces are out of date.
    terminals: Vec<Terminal>,
    /// The terminals' traces, side by side so that their decay compiles to SIMD.
    traces: Vec<i32>,
}

impl PlasticSynapses {
    pub fn new(state: &NetworkState) -> Self {
        let terminals = state.terminals.unwrap_or_default();
        Self {
            weights: state.plastic_weights.iter().copied().map(AtomicI32::new).collect(),
            terminals: terminals.to_vec(),
            traces: terminals.iter().map(|terminal| terminal.trace).collect(),
        }
    }

    pub fn weights(&self) -> Vec<i32> {
        self.weights.iter().map(|weight| weight.load(Relaxed)).collect()
    }

    pub fn terminals(&self) -> Vec<Terminal> {
        self.terminals.iter().zip(&self.traces).map(|(&terminal, &trace)| Terminal { trace, ..terminal }).collect()
    }

    /// Decays the traces, and notes the window's spikes at their terminals. `spiking/terminals.wgsl` mirrors it.
    pub fn update_terminals<'a>(&mut self, window: Window, fired: impl Iterator<Item = &'a Fired> + Clone) {
        let step = window.step(0);
        for rule in &window.context.coefficients.rules {
            let rise = rule.stdp.trace_rise();
            if rule.stdp.is_on() {
                for (terminals, decay) in
                    rule.terminals().into_iter().zip([rule.stdp.source_decay, rule.stdp.target_decay])
                {
                    let traces = &mut self.traces[terminals];
                    with_widest_simd(
                        #[inline(always)]
                        || {
                            for trace in traces {
                                *trace = decayed_trace(*trace, decay, step);
                            }
                        },
                    );
                }
            }

            for &Fired { neuron, is_silenced, .. } in fired.clone() {
                if (rule.sources[0]..rule.sources[1]).contains(&neuron) && !is_silenced {
                    let index = rule.source_terminal(neuron);
                    self.terminals[index] = rule.short_term.after_spike(self.terminals[index], step);
                    self.traces[index] += rise;
                }
                if (rule.targets[0]..rule.targets[1]).contains(&neuron) {
                    self.traces[rule.target_terminal(neuron)] += rise;
                }
            }
        }
    }

    /// What a spike of `source` delivers through the synapse that has this index and this word.
    /// With STDP the synapse is then depressed. `spiking/deliver_plastic.wgsl` mirrors it.
    #[inline(always)]
    pub fn transmit(&self, window: Window, source: u32, synapse: usize, word: u32) -> i32 {
        let coefficients = window.context.coefficients;
        let packing = window.context.wiring.packing;
        let mut weight = coefficients.weights[packing.code(word)];
        let Some(rule) = Rule::of_code(&coefficients.rules, packing.code(word)) else { return weight };

        if rule.stdp.is_on() {
            let magnitude = self.weights[synapse].load(Relaxed);
            let target_trace = self.traces[rule.target_terminal(packing.target(word))];
            self.weights[synapse].store(rule.stdp.depressed(magnitude, target_trace), Relaxed);
            weight = rule.learnt_weight(magnitude);
        }
        rule.delivered(weight, self.terminals[rule.source_terminal(source)])
    }

    /// Potentiates the synapses onto the neurons of `partition` that fired. `spiking/learn.wgsl` mirrors it.
    pub fn potentiate(&self, window: Window, partition: &Partition, incoming: &Incoming) {
        for fired in &partition.fired {
            for &[synapse, terminal] in incoming.row(fired.neuron as usize) {
                let stdp = &Rule::of_terminal(&window.context.coefficients.rules, terminal).stdp;
                let weight = &self.weights[synapse as usize];
                weight.store(stdp.potentiated(weight.load(Relaxed), self.traces[terminal as usize]), Relaxed);
            }
        }
    }
}
