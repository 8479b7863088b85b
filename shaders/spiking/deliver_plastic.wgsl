// Adds the spikes of a plastic network's one step to their targets' future input. A synapse with STDP is then depressed
// by its target's trace.
#include "spiking/plasticity.wgsl"
#include "spiking/send.wgsl"

@group(0) @binding(8) var<storage, read> rules: array<Rule>;
@group(0) @binding(9) var<storage, read> terminals: array<Terminal>;
// For each synapse of all shards, its weight's magnitude if it has STDP.
@group(0) @binding(10) var<storage, read_write> learnt: array<i32>;

// What a spike of `source` delivers through the synapse that has this index among all, and this word.
fn transmit(source: u32, synapse: u32, word: u32) -> i32 {
    let rule_index = rule_of_code(code_of(word));
    if rule_index == constants.rules {
        return weights[code_of(word)];
    }
    let rule = rules[rule_index];

    var magnitude = u32(abs(weights[code_of(word)]));
    if rule.stdp.max_weight > 0 {
        let before = learnt[synapse];
        // A trace's lowest bit marks a spike in this very step, which does not count.
        let trace = terminals[target_terminal(rule, target_of(word))].trace;
        let earlier_trace = trace - (trace & 1) * TRACE_UNIT;
        learnt[synapse] = clamp(before - mul_fixed(earlier_trace, rule.stdp.depression), 0, rule.stdp.max_weight);
        magnitude = mul_factor(u32(before), rule.stdp.gain);
    }
    if rule.short_term.utilisation != 0u {
        let terminal = terminals[source_terminal(rule, source)];
        magnitude = mul_factor(magnitude, mul_factor(terminal.resources, terminal.utilisation));
    }
    return rule.sign * i32(magnitude);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = fired_range(thread);
    for (var entry = entries.start; entry < entries.end; entry += shard.concurrent_rows) {
        let source = fired.list[entry].x;
        let spike_mask = fired.list[entry].y;
        let row = synapse_range(thread, source);
        for (var synapse = row.start; synapse < row.end && spike_mask != 0u; synapse += shard.threads_per_row) {
            let word = synapses[synapse];
            send(word, transmit(source, shard.first_synapse + synapse, word), spike_mask);
        }
    }
}
