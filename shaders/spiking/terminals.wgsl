// After a window of one step, decays each terminal's trace, and notes a spike of its neuron.
#include "spiking/plasticity.wgsl"
#include "spiking/protocol.wgsl"

@group(0) @binding(2) var<storage, read> rules: array<Rule>;
@group(0) @binding(3) var<storage, read> spike_stats: array<SpikeStats>;
@group(0) @binding(4) var<storage, read> protocol: array<u32>;
@group(0) @binding(5) var<storage, read_write> terminals: array<Terminal>;

// A source's terminal once it has sent a spike in the window's step, but for its trace.
fn after_spike(short_term: ShortTerm, terminal: Terminal) -> Terminal {
    let gap = window.first_step - terminal.last_spike;
    let missing = ONE - terminal.resources + mul_factor(terminal.resources, terminal.utilisation);
    let facilitated = mul_factor(terminal.utilisation, ONE - short_term.utilisation);
    let utilisation = short_term.utilisation + mul_factor(facilitated, power(short_term.facilitation, gap));
    let resources = ONE - mul_factor(missing, power(short_term.recovery, gap));
    return Terminal(terminal.trace, utilisation, resources, window.first_step);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= constants.terminals {
        return;
    }
    let rule = rules[rule_of_terminal(index)];
    let first_target_terminal = target_terminal(rule, rule.targets.x);
    let is_source = index < first_target_terminal;
    let neuron = index + select(rule.targets.x - first_target_terminal, rule.sources.x - rule.first_terminal, is_source);

    var notes_spike = spike_stats[neuron].spikes > 0u && spike_stats[neuron].last_spike == window.first_step + 1u;
    if notes_spike && is_source {
        notes_spike = !effect_on(neuron).is_silenced;
    }

    var terminal = terminals[index];
    if rule.stdp.max_weight > 0 {
        let decay = select(rule.stdp.target_decay, rule.stdp.source_decay, is_source);
        terminal.trace = 2 * decayed(terminal.trace / 2, decay, window.first_step) + select(0, TRACE_UNIT + 1, notes_spike);
    }
    if notes_spike && is_source && rule.short_term.utilisation != 0u {
        terminal = after_spike(rule.short_term, terminal);
    }
    terminals[index] = terminal;
}
