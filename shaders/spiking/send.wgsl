// What the two passes that deliver spikes share: the synapses' words, and the sum into their targets' future input.
#include "spiking/rows.wgsl"

@group(0) @binding(5) var<storage, read> synapses: array<u32>;
// The weight for each code or, where the codes are too few, for each synapse of the shard.
@group(0) @binding(6) var<storage, read> weights: array<i32>;
@group(0) @binding(7) var<storage, read_write> ring: array<atomic<i32>>;

fn target_of(word: u32) -> u32 {
    return extractBits(word, 0u, constants.target_bits);
}

fn code_of(word: u32) -> u32 {
    return word >> (constants.target_bits + constants.delay_bits);
}

// Sends `weight` down the synapse that has this word, for each step of the window whose bit is set in `spike_mask`.
fn send(word: u32, weight: i32, spike_mask: u32) {
    let delay = constants.min_delay + extractBits(word, constants.target_bits, constants.delay_bits);
    let channel = select(0u, constants.channels - 1u, weight < 0);
    for (var left = spike_mask; left != 0u; left &= left - 1u) {
        let sent_slot = window.first_slot + firstTrailingBit(left);
        let slot = select(sent_slot, sent_slot - constants.ring_slots, sent_slot >= constants.ring_slots);
        atomicAdd(&ring[ring_index(slot + delay, channel, target_of(word))], weight);
    }
}
