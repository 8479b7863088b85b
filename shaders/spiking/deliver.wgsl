// Adds a window's spikes to their targets' future input. A plastic synapse is then depressed by its target's trace.
#include "spiking/rows.wgsl"

@group(0) @binding(8) var<storage, read> synapses: array<u32>;
@group(0) @binding(9) var<storage, read_write> ring: array<atomic<i32>>;

// Sends a spike down one synapse for each step of the window whose bit is set in `spike_mask`.
fn deliver(synapse: u32, spike_mask: u32) {
    let word = synapses[synapse];
    let neuron = extractBits(word, 0u, constants.target_bits);
    let delay = constants.min_delay + extractBits(word, constants.target_bits, constants.delay_bits);
    let code = word >> (constants.target_bits + constants.delay_bits);
    let weight = weights[select(code, synapse, constants.has_individual_weights != 0u)];
    let channel = select(0u, constants.channels - 1u, weight < 0);

    for (var left = spike_mask; left != 0u; left &= left - 1u) {
        let sent_slot = window.first_slot + firstTrailingBit(left);
        let slot = select(sent_slot, sent_slot - constants.ring_slots, sent_slot >= constants.ring_slots);
        atomicAdd(&ring[ring_index(slot + delay, channel, neuron)], weight);
    }

    if constants.stdp.max_weight > 0 {
        // A trace's lowest bit marks a spike in this very step, which does not count.
        let earlier_trace = neurons[neuron].trace - (neurons[neuron].trace & 1) * TRACE_UNIT;
        weights[synapse] = max(weight - mul_fixed(earlier_trace, constants.stdp.depression), 0);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = fired_range(thread);
    for (var entry = entries.start; entry < entries.end; entry += shard.concurrent_rows) {
        let row = synapse_range(thread, fired[entry].x);
        for (var synapse = row.start; synapse < row.end; synapse += shard.threads_per_row) {
            deliver(synapse, fired[entry].y);
        }
    }
}
