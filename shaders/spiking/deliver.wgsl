// Adds a window's spikes to their targets' future input. A synapse that learns is then weakened by its target's trace.
// Trusted: the loops are bounded by the list and by a row, and the host has built every synapse's target, delay and
// code within range.
#include "spiking/teams.wgsl"

@group(0) @binding(8) var<storage, read> synapses: array<u32>;
@group(0) @binding(9) var<storage, read_write> ring: array<atomic<i32>>;

fn deliver(synapse: u32, spikes: u32) {
    let word = synapses[synapse];
    let neuron = extractBits(word, 0u, constants.target_bits);
    let delay = constants.shortest_delay + extractBits(word, constants.target_bits, constants.delay_bits);
    let code = word >> (constants.target_bits + constants.delay_bits);
    let weight = weights[select(code, synapse, constants.has_own_weights != 0u)];
    let channel = select(0u, constants.channels - 1u, weight < 0);
    for (var left = spikes; left != 0u; left &= left - 1u) {
        let sent = window.first_slot + firstTrailingBit(left);
        let slot = select(sent, sent - constants.slots, sent >= constants.slots);
        atomicAdd(&ring[ring_index(slot + delay, channel, neuron)], weight);
    }
    if constants.learning.heaviest > 0 {
        let earlier = cells[neuron].trace - (cells[neuron].trace & 1) * TRACE_UNIT;
        weights[synapse] = max(weight - scale(earlier, constants.learning.loss), 0);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = entries_of(thread);
    for (var entry = entries.x; entry < entries.y; entry += shard.teams) {
        let own = synapses_of(thread, fired[entry].x);
        for (var synapse = own.x; synapse < own.y; synapse += shard.team_size) {
            deliver(synapse, fired[entry].y);
        }
    }
}
